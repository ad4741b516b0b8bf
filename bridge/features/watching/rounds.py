"""Runs one round of a watch: gets the app's activity, posts any news, and schedules the next round.

A *watch* is a Chat space's subscription to an app, begun with /watch. Its timer calls `run_round` every few
minutes. A *digest* is the message that sums up new changes and evaluation runs. Changes that were made from
the same space are left out, since their threads already show them. A *credit* names the people behind a
change that was made through the bridge, and a *move* is a release or a rollback.

The watch is stored in a *record*, a database row with a timer. The timer's function returns an `Update`: a
function that stores the result in a transaction.
"""

from dataclasses import replace
from functools import partial

from bridge.api import Background, Record, Services, Transaction, Update
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import derived_id
from bridge.chat.quota import spread
from bridge.features.changes.credits import awaited_paths, credits_for
from bridge.features.releases.decisions import own_move_for
from bridge.features.releases.history import own_moves
from bridge.features.releases.state import Move
from bridge.features.watching import news, sharing
from bridge.features.watching.activity import LAG_SECONDS, AppActivity, SeenChange
from bridge.features.watching.digest import DIGEST, digest_of
from bridge.features.watching.news import QUIET_SECONDS, ROUND_SECONDS, STAGGER_SECONDS, Byline, Watch
from bridge.model.records import Delivery

RETRY_REFUSAL_SECONDS = 120  # when Google refuses a read, it is retried once after this long

NO_RIGHTS = (
    "I may not read its changelog and evaluation runs. Run chat-bridge doctor to see which role I need"
)


def run_round(background: Background, record: Record[Watch]) -> Update[Watch]:
    """Get the app's activity, and return the update that reports it, waits, or ends the watch."""
    services = background.services
    watch = record.value
    now = services.runtime.now()
    stop = partial(_stop, title=services.app_names.of(watch.app))
    if why := _why_it_must_end(services, record, watch):
        return partial(stop, why=why)
    try:
        seen = sharing.current_activity(background, watch)
    except SignInNeeded:
        return partial(stop, why=f"the sign-in of {record.origin.asker_name} has ended")
    except GoogleError:
        if watch.refused or not watch.checked:  # refused twice in a row, or in the watch's first round
            return partial(stop, why=NO_RIGHTS)
        return partial(_sleep_until, watch=replace(watch, refused=True), at=now + RETRY_REFUSAL_SECONDS)
    if isinstance(seen, sharing.NotReadYet):
        return partial(_sleep_until, watch=watch, at=seen.ask_again_at)
    if news.untold_changes(watch, seen) or news.untold_runs(watch, seen):
        services.learn_app_names()
    return partial(_report_news, seen=seen, now=now)


def _report_news(tx: Transaction, record: Record[Watch], seen: AppActivity, now: float) -> None:
    """Store a digest of what is new to the space, and record how far the watch has now reported."""
    watch, space = record.value, record.origin.space
    # `spread` gives each watch a fixed offset, so that they don't all wake at once.
    next_round = news.round_of(now) + ROUND_SECONDS + STAGGER_SECONDS * spread(record.id)
    if not _last_digest_arrived(tx, record, watch):
        _sleep_until(tx, record, watch, next_round)
        return
    first = not watch.checked
    changes = news.untold_changes(watch, seen)
    runs = news.untold_runs(watch, seen)
    credits = credits_for(tx, watch.app, seen.changes) if changes else {}
    moves = _moves_from_chat(tx, watch.app, changes)
    held_back: set[str] = set()
    if not first:  # the first digest sums up the whole day, wherever its changes were made
        made_here = {entry_id for entry_id, each in (credits | moves).items() if each.space == space}
        changes = [each for each in changes if each.id not in made_here]
        held_back = _perhaps_made_here(tx, changes)
        changes = [each for each in changes if each.id not in held_back]
        if news.should_wait_for_quiet(changes, now):
            _sleep_until(tx, record, watch, now + QUIET_SECONDS)
            return
    if first or changes or runs:
        bylines = {entry_id: Byline(each.words, each.link(space)) for entry_id, each in credits.items()}
        bylines |= {entry_id: Byline(move.by) for entry_id, move in moves.items()}
        headlines = {entry_id: move.headline for entry_id, move in moves.items() if move.headline}
        changes = [replace(each, what=headlines.get(each.id, each.what)) for each in changes]
        lines = news.describe_changes(changes, bylines)
        digest = digest_of(watch.app, runs, lines, first=first)
        # The first digest replies to /watch, and each later one starts a new thread.
        origin = record.origin if first else replace(record.origin, thread="")
        tx.with_origin(origin).add(DIGEST, digest, record_id=derived_id(record.id, watch.digests))
        watch = replace(watch, digests=watch.digests + 1)
    _sleep_until(tx, record, news.caught_up(watch, seen, held_back), next_round)


def _moves_from_chat(tx: Transaction, app: str, changes: list[SeenChange]) -> dict[str, Move]:
    """Return the releases and rollbacks that were decided in Chat, by the ids of their entries."""
    moves = {}
    for change in changes:
        if change.versions:
            old_version, new_version = change.versions
            deployment_id = change.path.rpartition("/")[2]
            own = own_moves(tx, app, deployment_id)
            if move := own_move_for(old_version, new_version, change.time, own):
                moves[change.id] = move
    return moves


def _last_digest_arrived(tx: Transaction, record: Record[Watch], watch: Watch) -> bool:
    """Return whether the previous digest has been posted. If posting it was abandoned, queue it again."""
    last = tx.find(DIGEST, derived_id(record.id, watch.digests - 1))
    if last is None or last.details.is_posted:
        return True
    if last.details.delivery is Delivery.OVER:
        tx.post_again(last)
    return False


def _perhaps_made_here(tx: Transaction, changes: list[SeenChange]) -> set[str]:
    """Return the recent entries that a thread in this space may be about to report as its own."""
    # An entry that is held back must be reported before it is LAG_SECONDS old, when watches stop seeing it.
    recent = [each for each in changes if each.time > tx.now - LAG_SECONDS / 2]
    awaited = awaited_paths(tx, {each.path for each in recent}) if recent else set()
    return {each.id for each in recent if each.path in awaited}


def _why_it_must_end(services: Services, record: Record[Watch], watch: Watch) -> str:
    """Return the reason why the space may no longer be told about the app, or an empty string."""
    if watch.app not in services.settings.app:
        return "it is no longer one of my apps"
    if bool(watch.owner) != services.uses_sign_in:
        return "the way that I sign in has changed"
    if watch.external and record.origin.space not in services.settings.external_spaces:
        return "people outside your organization can join this space"
    if watch.personal:  # it depends on one person's access
        email = record.origin.asker_email
        services.directory.learn_allowed(email)  # looks the person up in the allowed groups
        # A group that couldn't be read may include the person, so that doesn't end the watch.
        if not (services.directory.allows(email) or services.directory.unchecked_allow_groups(email)):
            return f"{record.origin.asker_name}, who typed /watch, may no longer use me"
    return ""


def _sleep_until(tx: Transaction, record: Record[Watch], watch: Watch, at: float) -> None:
    """Store the watch, with the time of its next round."""
    # Reset `created_at`, or a downgrade to version 0.2 would delete any watch that is over a week old.
    tx.update(replace(record, value=watch, due_at=at, created_at=tx.now))


def _stop(tx: Transaction, record: Record[Watch], title: str, why: str) -> None:
    tx.delete(record)
    sentence = f"This space no longer follows {title}: {why}. Use /watch to begin again."
    tx.with_origin(replace(record.origin, thread="")).say(sentence)
