"""/try: talking to the app's draft agent as a customer would, and running the same lines again."""

from bridge.api import Card, CardButton, Command, Feature, Guards, Timer
from bridge.features.trying import asking, messages, saying
from bridge.features.trying.messages import CAUTION, REPLIES
from bridge.features.trying.trial import TRIAL

# Every button names the conversation's test, and anyone who may ask can take part in it.
_HANDLERS = {
    "try_line": asking.by_box,
    "try_anyway": asking.go_ahead,
    "try_again": asking.run_again,
    "try_afresh": asking.cancel_or_start_over,
    "try_hand_over": asking.hand_over,
}

FEATURE = Feature(
    states=(TRIAL, CAUTION, REPLIES),
    cards=(Card(CAUTION, messages.draw_caution), Card(REPLIES, messages.draw_replies)),
    timers=(Timer(TRIAL, saying.next_step, effects=(saying.SAYING,)),),
    commands=(Command(10, "/try", "Say something to the agent, as a customer", asking.by_command),),
    buttons=[
        CardButton(action, TRIAL, handler, Guards(), when_gone=asking.TEST_IS_OVER)
        for action, handler in _HANDLERS.items()
    ],
)
