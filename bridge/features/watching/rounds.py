"""What a watch does each time that it is due: look at the app, post a digest if there is news, and rest."""

from dataclasses import replace
from functools import partial

from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import derived_id, to_json
from bridge.chat.quota import spread
from bridge.features.changes.credits import awaited_paths, credits_for
from bridge.features.watching import lookout, news
from bridge.features.watching.digest import digest_of
from bridge.features.watching.news import QUIET_SECONDS, ROUND_SECONDS, STAGGER_SECONDS, Byline, Watch
from bridge.features.watching.sighting import LAG_SECONDS, SeenChange, Sighting
from bridge.relay.feature import Change
from bridge.relay.services import Services
from bridge.store import notices
from bridge.store.database import Transaction
from bridge.store.notices import Delivery, Notice

SECOND_CHANCE_SECONDS = 120  # after a refusal

NO_RIGHTS = (
    "I may not read its changelog and evaluation runs. Run chat-bridge doctor to see which role I need"
)


def when_due(services: Services, notice: Notice) -> Change:
    watch, now = notice.read(Watch), services.runtime.now()
    acting = services.acting_as(watch.owner)
    stop = partial(_stop, title=services.app_names.of(watch.app))
    if why := _why_it_must_end(services, notice, watch):
        return partial(stop, why=why)
    try:
        seen = lookout.look(acting, watch)
    except SignInNeeded:
        return partial(stop, why=f"the sign-in of {notice.origin.asker_name} has ended")
    except GoogleError:
        if watch.refused or not watch.checked:
            return partial(stop, why=NO_RIGHTS)
        return partial(_rest, watch=replace(watch, refused=True), at=now + SECOND_CHANCE_SECONDS)
    if isinstance(seen, lookout.NotReadYet):
        return partial(_rest, watch=watch, at=seen.ask_again_at)
    if news.untold_changes(watch, seen) or news.untold_runs(watch, seen):
        acting.learn_app_names()
    return partial(_tell, seen=seen, now=now)


def _tell(tx: Transaction, notice: Notice, seen: Sighting, now: float) -> None:
    """Store a digest of what the space hasn't been told, together with the watch's new place."""
    watch, space = notice.read(Watch), notice.origin.space
    next_round = news.round_of(now) + ROUND_SECONDS + STAGGER_SECONDS * spread(notice.id)
    if not _last_digest_arrived(tx, notice, watch):
        _rest(tx, notice, watch, next_round)
        return
    first, changes, runs = not watch.checked, news.untold_changes(watch, seen), news.untold_runs(watch, seen)
    credits = credits_for(tx, watch.app, seen.changes) if changes else {}
    held_back: set[str] = set()
    if not first:  # which sums up the whole day, wherever its changes were made
        changes = [each for each in changes if each.id not in credits or credits[each.id].space != space]
        held_back = _perhaps_made_here(tx, space, changes)
        changes = [each for each in changes if each.id not in held_back]
        if news.should_wait_for_quiet(changes, now):
            _rest(tx, notice, watch, now + QUIET_SECONDS)
            return
    if first or changes or runs:
        bylines = {key: Byline(each.words, each.link(space)) for key, each in credits.items()}
        lines = news.describe_changes(changes, bylines)
        content = to_json(digest_of(watch.app, news.describe_runs(runs), lines, first=first))
        origin = notice.origin if first else replace(notice.origin, thread="")
        name = derived_id(notice.id, watch.digests)
        notices.follow_up(tx, Notice(name, notice.session, "", origin, tx.now, content))
        watch = replace(watch, digests=watch.digests + 1)
    _rest(tx, notice, news.caught_up(watch, seen, held_back), next_round)


def _last_digest_arrived(tx: Transaction, notice: Notice, watch: Watch) -> bool:
    """Return whether Chat has the last digest. One that was given up in an outage is posted again."""
    last = notices.find(tx, derived_id(notice.id, watch.digests - 1))
    if last is None or last.content is None or last.shown:
        return True
    if last.delivery is Delivery.OVER:
        notices.change(tx, replace(last.placed(""), created_at=tx.now))
    return False


def _perhaps_made_here(tx: Transaction, space: str, changes: list[SeenChange]) -> set[str]:
    """Return the recent entries that a thread in this space may be about to report as its own."""
    recent = [each for each in changes if each.time > tx.now - LAG_SECONDS / 2]
    awaited = awaited_paths(tx, space, {each.path for each in recent}) if recent else set()
    return {each.id for each in recent if each.path in awaited}


def _why_it_must_end(services: Services, notice: Notice, watch: Watch) -> str:
    """Return the reason why the space may no longer be told about the app, or an empty string."""
    if watch.app not in services.settings.app:
        return "it is no longer one of my apps"
    if bool(watch.owner) != bool(services.people):
        return "the way that I sign in has changed"
    if watch.external and notice.origin.space not in services.settings.external_spaces:
        return "people outside your organization can join this space"
    if watch.personal:
        services.directory.learn_allowed(email := notice.origin.asker_email)
        if not (services.directory.allows(email) or services.directory.doubts(email)):
            return f"{notice.origin.asker_name}, who began that, may no longer use me"
    return ""


def _rest(tx: Transaction, notice: Notice, watch: Watch, at: float) -> None:
    # A notice's age counts from its last use. Version 0.2 deletes one after a week, even if it is due.
    notices.save(tx, replace(notice.holding(watch), look_at=at, created_at=tx.now))


def _stop(tx: Transaction, notice: Notice, title: str, why: str) -> None:
    notices.save(tx, notice.closed(""))
    told = replace(notice, origin=replace(notice.origin, thread=""))
    notices.tell(tx, told, f"This space no longer follows {title}: {why}. Use /watch to begin again.")
