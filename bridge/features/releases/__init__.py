"""/live, /release and /rollback: seeing and changing the version of an app that customers get.

An app has an editable *draft* and saved *versions*. A *deployment* serves one of them to customers. Each
release or rollback is one stored record, shown as one Chat message (its card). The record's timer takes it
through the stages in `state.py`: `preparing.py` chooses and compares the version, `evaluating.py` tests the
version, and `switching.py` makes the deployment serve it.
"""

from bridge.api import Button, Card, CardButton, Command, Feature, Guards, SignIn, Timer, Who
from bridge.features.releases import buttons, card, commands, evaluating, live, mention, stages, switching
from bridge.features.releases.state import LOCK, MOVES, RELEASE

_ONLY_SHOWS = Guards(repeatable=True)  # changes nothing, so a redelivered event may run it again
_BY_THE_APPS_RULE = Guards(Who.ALLOWED)  # the handler checks the app's approval rule itself

FEATURE = Feature(
    states=(RELEASE, MOVES, LOCK, mention.RUN_ENDED),
    cards=(
        Card(RELEASE, card.draw, draw_in_full=card.draw_in_full, decision=card.decision_of),
        Card(mention.RUN_ENDED, mention.draw),
    ),
    timers=(Timer(RELEASE, stages.next_step, effects=(evaluating.START_RUN, switching.PATCH)),),
    commands=(
        Command(14, "/live", "Show which version customers get", live.show, _ONLY_SHOWS),
        Command(15, "/release", "Evaluate the draft and release it to customers", commands.release),
        Command(16, "/rollback", "Go back to the version that was live before", commands.roll_back),
    ),
    buttons=(
        Button("choose_deployment", commands.choose),
        Button("show_release_diff", buttons.show_diff, _ONLY_SHOWS),
        CardButton("retry_release_diff", RELEASE, buttons.retry_diff),
        CardButton("run_evaluations", RELEASE, buttons.run_evaluations),
        CardButton("approve_release", RELEASE, buttons.approve, _BY_THE_APPS_RULE),
        CardButton("release_anyway", RELEASE, buttons.approve_anyway, _BY_THE_APPS_RULE),
        CardButton("investigate_release", RELEASE, buttons.investigate, Guards(Who.ALLOWED)),
        CardButton("cancel_release", RELEASE, buttons.cancel, Guards(Who.OWNER, SignIn.NOT_NEEDED)),
    ),
)
