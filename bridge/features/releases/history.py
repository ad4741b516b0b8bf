"""Finds out which version of an app a deployment served before, and who changed that.

A *move* is one change of a deployment's version. Moves that were made from Chat ("own" moves) are stored in
our database. Any others are read from the app's changelog.
"""

from itertools import islice

from bridge.api import Transaction, cards
from bridge.base.errors import GoogleError
from bridge.base.values import derived_id
from bridge.features.releases import decisions
from bridge.features.releases.state import MOVES, Move, Moves, VersionLabel
from bridge.studio.client import Studio
from bridge.studio.resources import EntryHead
from bridge.studio.versions import DRAFT, AppVersion

KEPT_MOVES = 20  # how many moves are stored for each deployment
MAX_OPENED_ENTRIES = 20  # how many changelog entries are fetched in full, at one call each


def label_of(version: AppVersion) -> VersionLabel:
    """Return the id, title and creation time by which a card names a version."""
    return VersionLabel(version.id, cards.clip(version.title, 60), version.create_time.timestamp())


def read_label(studio: Studio, app: str, version: str) -> VersionLabel:
    """Return a version's label, fetching the version unless it is the draft or has no id."""
    if not version:
        return VersionLabel(id="", title="an unnamed version")
    if version == DRAFT:
        return VersionLabel(DRAFT, "the draft")
    return label_of(studio.version(app, version))


def read_label_or_id(studio: Studio, app: str, version: str) -> VersionLabel:
    """Like `read_label`, but use the version's id as its title if the version can't be read."""
    try:
        return read_label(studio, app, version)
    except GoogleError:
        return VersionLabel(version, cards.clip(version, 60))


def own_moves(tx: Transaction, app: str, deployment: str) -> tuple[Move, ...]:
    """Return a deployment's latest moves that were made from Chat, oldest first."""
    record = tx.get(MOVES, derived_id(app, deployment))
    return record.value.moves if record else ()


def note_move(tx: Transaction, app: str, deployment: str, move: Move) -> None:
    """Record that a deployment changed version. Only the latest few changes are kept."""
    moves = (*own_moves(tx, app, deployment), move)[-KEPT_MOVES:]
    tx.put(MOVES, Moves(moves), key=derived_id(app, deployment))


def read_last_move(
    studio: Studio, app: str, deployment: str, served: str, own: tuple[Move, ...], heads: list[EntryHead]
) -> Move | None:
    """Return the move that made a deployment serve the version `served`, if it can be found.

    `own` holds the moves made from Chat, and `heads` the changelog's list from `Studio.deployment_changes`.
    """
    its_own = (head for head in heads if head.path == f"deployments/{deployment}")
    entries = (studio.entry(app, head.id) for head in islice(its_own, MAX_OPENED_ENTRIES))
    return decisions.last_move(served, decisions.logged_move(served, entries), own)


def headline_of_move(studio: Studio, app: str, deployment_title: str, old: str, new: str) -> str:
    """Describe in one line a move that is known only from the changelog. `old` and `new` are version ids."""
    before, after = (read_label_or_id(studio, app, version) for version in (old, new))
    title = cards.clip(deployment_title, 60)
    if 0 < after.saved_at < before.saved_at:  # 0 means that the version's time is unknown
        return f"Switched {title} from {before.title} to the older version {after.title}"
    return headline(title, before, after, is_rollback=False)


def headline(deployment_title: str, old: VersionLabel, new: VersionLabel, *, is_rollback: bool) -> str:
    """Describe a release or a rollback in one line."""
    if is_rollback:
        return f"Rolled {deployment_title} back from {old.title} to {new.title}"
    return f"Released {new.title} to {deployment_title} in place of {old.title}"
