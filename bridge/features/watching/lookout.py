"""What has lately happened to an app, in names. Spaces that watch it with the same rights share one look."""

from contextlib import suppress
from dataclasses import dataclass

from bridge.base.errors import GoogleError
from bridge.base.values import derived_id, to_json
from bridge.chat import cards
from bridge.features.changes.drawing import headline
from bridge.relay.services import Services
from bridge.store import notices
from bridge.store.connection import StoreUnavailable
from bridge.store.notices import Notice
from bridge.store.turns import Origin
from bridge.studio.resources import EvaluationRun
from bridge.turn.resources import words

MOST_RUNS = 30
READING_SECONDS = 20
ENDED = ("COMPLETED", "ERROR", "CANCELLED")


@dataclass(frozen=True)
class SeenChange:
    id: str
    time: float
    path: str
    author: str
    what: str


@dataclass(frozen=True)
class SeenRun:
    id: str
    time: float  # of its start. Google doesn't say when one ended.
    title: str
    by: str
    state: str
    passed: int
    total: int


@dataclass(frozen=True)
class Sighting:
    at: float
    since: float
    changes: tuple[SeenChange, ...]
    runs: tuple[SeenRun, ...]  # that have ended, in the order of their starts
    cut_short: bool = False
    kind: str = "sighting"


def look(services: Services, app: str, owner: str, *, since: float, not_before: float) -> Sighting:
    """Raises GoogleError or SignInNeeded. Sharing only spares calls, so it may fail."""
    name = derived_id(app, owner, Sighting.kind)
    with suppress(StoreUnavailable), services.database.reading() as tx:
        shared = (notice := notices.find(tx, name)) and notice.read(Sighting)
        if shared and shared.at >= not_before and shared.since <= since:
            return shared
    sighting = _sight(services, app, since)
    with suppress(StoreUnavailable), services.database.transaction(name) as tx:
        nowhere = Origin(name, "", "", "", "", "", "")
        notices.save(tx, Notice(name, "", "", nowhere, tx.now, to_json(sighting)))
    return sighting


def _sight(services: Services, app: str, since: float) -> Sighting:
    at, changes, cut_short = services.runtime.now(), [], False
    runs = [_seen(run) for run in services.studio.runs(app, MOST_RUNS) if run.state in ENDED]
    try:
        for entry in services.studio.changes_since(app, since):
            if cut_short := services.runtime.now() > at + READING_SECONDS:
                break
            fields = ", ".join(map(words, entry.changed_fields)) if entry.verb == "update" else ""
            what = cards.clip(": ".join(filter(None, (headline(entry), fields))), 200)
            if entry.is_edit:
                changes.append(
                    SeenChange(entry.id, entry.time, entry.path, cards.clip(entry.author, 80), what)
                )
    except GoogleError as error:
        if not (cut_short := error.code == 413):
            raise
    return Sighting(at, since, tuple(changes), tuple(sorted(runs, key=lambda run: run.time)), cut_short)


def _seen(run: EvaluationRun) -> SeenRun:
    names = cards.clip(run.display_name, 60), cards.clip(run.initiated_by, 80)
    counts = run.progress.passed_count, run.progress.total_count
    return SeenRun(run.name.rpartition("/")[2], run.create_time.timestamp(), *names, run.state, *counts)
