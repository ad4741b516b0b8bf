"""Buttons that send a ready-made message to the assistant.

replies.py offers suggested replies under an answer. starters.py offers first questions, called *starters*, on
the welcome message with which the bridge greets people.
"""

from bridge.api import Card, CardButton, Feature, Guards, Role, Timer, Who
from bridge.api.hooks import TurnHooks
from bridge.features.suggestions import replies, starters
from bridge.features.suggestions.choices import NO_LONGER_OFFERED
from bridge.features.suggestions.replies import LAST_OFFER, SUGGESTIONS
from bridge.features.suggestions.starters import STARTERS

FEATURE = Feature(
    states=(SUGGESTIONS, LAST_OFFER, STARTERS),
    cards=(Card(SUGGESTIONS, replies.draw, Role.EXTRA),),
    timers=(Timer(SUGGESTIONS, replies.read_suggestions),),
    buttons=(
        CardButton("choose", SUGGESTIONS, replies.choose, Guards(Who.ALLOWED), when_gone=NO_LONGER_OFFERED),
        CardButton("choose", STARTERS, starters.choose, Guards(Who.ALLOWED), when_gone=NO_LONGER_OFFERED),
    ),
    welcome=starters.offer,
    hooks=TurnHooks(on_send=replies.withdraw, on_end=replies.plan),
)
