"""/watch: tells a Chat space about an app's evaluation runs, and about changes that were made elsewhere.

A *watch* is a space's subscription to an app. Every few minutes, rounds.py checks the app and posts a
*digest*, a message that sums up whatever is new.
"""

from bridge.api import Card, CardButton, Command, Feature, Guards, SignIn, Timer, Who
from bridge.features.watching import digest, rounds, watch
from bridge.features.watching.digest import DIGEST
from bridge.features.watching.news import WATCH
from bridge.features.watching.sharing import ACTIVITY

_TO_BEGIN = Guards(Who.APPROVER_IN_SPACES)
_TO_END = Guards(Who.APPROVER_IN_SPACES, SignIn.NOT_NEEDED, among_outsiders=True)

FEATURE = Feature(
    states=(WATCH, DIGEST, ACTIVITY),
    cards=(Card(DIGEST, digest.draw),),
    timers=(Timer(WATCH, rounds.run_round),),
    commands=(
        Command(11, "/watch", "Follow the app's changes and evaluations here", watch.begin, _TO_BEGIN),
        Command(12, "/unwatch", "Stop following the app here", watch.end, _TO_END),
    ),
    buttons=(
        CardButton("investigate", DIGEST, digest.investigate, Guards(Who.ALLOWED), digest.CANNOT_INVESTIGATE),
    ),
    about=watch.about,
)
