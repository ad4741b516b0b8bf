"""Follows background work that outlasts the assistant's answer, such as an evaluation run.

A message shows the work's progress. When the work ends, the assistant is told, so that it can give the
result.
"""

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
