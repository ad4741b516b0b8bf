"""The order in which a session's turns run."""

from bridge.relay.services import Services
from bridge.store import turns
from bridge.store.database import Transaction
from bridge.store.turns import Turn, TurnKind


def ready_turns(services: Services, tx: Transaction, session: str) -> list[Turn]:
    """Without those that a feature holds, and those of a kind that only a newer version knows."""
    known = {*TurnKind, *services.own_turns}
    waiting = [turn for turn in turns.unfinished(tx, session) if turn.kind in known]
    held = [turn for feature in services.features if waiting for turn in feature.hold(services, tx, waiting)]
    ready = (turn for turn in waiting if turn not in held)
    return sorted(ready, key=lambda turn: (turn.started_at is None, turn.kind != TurnKind.ANSWER))
