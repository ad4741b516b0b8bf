"""/try: talking to an app's draft agent as a customer would, and running the same lines again.

The *agent* is the customer-facing bot that the app defines, as opposed to the assistant that edits it. A
*test* is one conversation with the agent, and a *line* is one message in it. asking.py stores what people ask
for, saying.py sends the lines, and messages.py draws the replies.
"""

from bridge.api import Card, CardButton, Command, Feature, Guards, Timer, Who
from bridge.features.trying import asking, messages, saying
from bridge.features.trying.messages import FAKES_NOTED, REPLIES, WARNING
from bridge.features.trying.trial import TRIAL

# Every button refers to the conversation's current test. Anyone allowed to use the bridge may click.
_HANDLERS = {
    "try_line": asking.say_typed_line,
    "try_anyway": asking.go_ahead,
    "try_again": asking.run_again,
    "try_afresh": asking.cancel_or_start_over,
    "try_hand_over": asking.hand_over,
}

FEATURE = Feature(
    states=(TRIAL, WARNING, REPLIES, FAKES_NOTED),
    cards=(Card(WARNING, messages.draw_warning), Card(REPLIES, messages.draw_replies)),
    timers=(Timer(TRIAL, saying.next_step, effects=(saying.SAYING,)),),
    commands=(Command(10, "/try", "Test the draft agent, as a customer", asking.try_command),),
    buttons=[
        CardButton(action, TRIAL, handler, Guards(Who.ALLOWED), when_gone=asking.TEST_IS_OVER)
        for action, handler in _HANDLERS.items()
    ],
)
