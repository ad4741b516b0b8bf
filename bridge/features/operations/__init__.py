"""Follows work that outlasts its turn, such as an evaluation: shows its progress, and reports its end."""

from bridge.api import Card, Feature, Role, Timer
from bridge.api.hooks import TurnHooks
from bridge.features.operations import following
from bridge.features.operations.following import OPERATION

FEATURE = Feature(
    states=(OPERATION,),
    cards=(Card(OPERATION, following.draw, Role.PROGRESS, summary=following.summary),),
    timers=(Timer(OPERATION, following.check_progress),),
    hooks=TurnHooks(fold=following.fold),
)
