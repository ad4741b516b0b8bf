"""A space's watch on an app: beginning it, ending it, and finding what it hasn't been told."""

from dataclasses import dataclass, replace
from functools import partial

from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id, to_json
from bridge.chat import cards
from bridge.chat.quota import spread
from bridge.features.changes.writes import ChangeReport
from bridge.features.watching import digest, lookout
from bridge.features.watching.lookout import SeenChange, Sighting
from bridge.relay.feature import Change
from bridge.relay.interactions.interaction import Interaction, require_approver
from bridge.relay.services import Services
from bridge.store import notices
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.retention import DAY

# All watches wake in the first seconds of each round, so that one of them can look for the rest.
ROUND_SECONDS, STAGGER_SECONDS = 240, 20
LAG_SECONDS = 900  # an entry that shows up this late is still found
PROMISED_SECONDS = 300
QUIET_SECONDS = 30  # a burst that may be going on is waited for, within the promise
MOST_TOLD_RUNS = 300

NO_RIGHTS = "I may not read its changelog and evaluation runs. chat-bridge doctor names the role that takes"


@dataclass(frozen=True)
class Watch:
    app: str
    owner: str
    began: float
    personal: bool  # it runs with its person's rights, or in their direct chat
    external: bool  # outsiders can join its space
    checked: float = 0  # the start of the last round that it saw
    changes: tuple[str, ...] = ()  # those that were told and could be seen again
    runs: tuple[str, ...] = ()
    digests: int = 0
    refused: bool = False  # by Google, the last time
    kind: str = "watch"


def begin(interaction: Interaction) -> Json:
    _require_may_watch(interaction)
    interaction.require_closed_space()
    interaction.require_signed_in()
    interaction.acting.learn_app_names()
    with interaction.transaction() as tx:
        interaction.once(tx)
        app = interaction.app_here(tx)
        name = cards.heading(interaction.services.app_names.of(app))
        if any(each.read(Watch).app == app for each in _watches(tx, interaction.space)):
            return interaction.private("This space already follows this app:", name)
        personal = interaction.is_direct or bool(interaction.owner)
        external = interaction.space in interaction.settings.external_spaces
        watch = to_json(Watch(app, interaction.owner, tx.now, personal, external))
        key = derived_id(interaction.space, app, tx.now)
        notices.follow_up(
            tx, Notice(key, _group(interaction.space), "", interaction.origin, tx.now, watch, look_at=tx.now)
        )
        interaction.audit(tx, "watch", "watch_changed", outcome="begun", app=app)
    return interaction.public(
        "This space now follows this app's changes and evaluations, until /unwatch:", name
    )


def end(interaction: Interaction) -> Json:
    _require_may_watch(interaction)
    with interaction.transaction() as tx:
        interaction.once(tx)
        if not (watches := _watches(tx, interaction.space)):
            return interaction.private("This space follows no app.")
        for each in watches:
            notices.change(tx, each.closed(""))
            interaction.audit(tx, "watch", "watch_changed", outcome="ended", app=each.read(Watch).app)
    return interaction.public("This space no longer follows any app.")


def about(interaction: Interaction, app: str) -> list[Json]:
    with interaction.services.database.reading() as tx:
        followed = any(each.read(Watch).app == app for each in _watches(tx, interaction.space))
    return [cards.paragraph("This space follows it.")] if followed else []


def when_due(services: Services, notice: Notice) -> Change:
    watch, now = notice.read(Watch), services.runtime.now()
    acting, title = services.acting_as(watch.owner), services.app_names.of(watch.app)
    stop = partial(_stop, title=title)
    if why := _lost(services, notice, watch):
        return partial(stop, why=why)
    this_round = now // ROUND_SECONDS * ROUND_SECONDS
    since = watch.checked - LAG_SECONDS if watch.checked else watch.began - DAY
    recently = max(this_round, now - STAGGER_SECONDS - 5)
    try:
        seen = lookout.look(acting, watch.app, watch.owner, since=since, not_before=recently)
        fresh = [run for run in seen.runs if run.id not in watch.runs and run.time > watch.began - DAY]
        results = digest.results_of(acting.studio, watch.app, fresh, seen.runs)
    except SignInNeeded:
        return partial(stop, why=f"the sign-in of {notice.origin.asker_name} has ended")
    except GoogleError as error:
        Log(notice=notice.id).warning("watch_failed", "Couldn't read a watched app.", **error.for_log())
        if not error.passing and (watch.refused or not watch.checked):
            return partial(stop, why=NO_RIGHTS)
        return partial(_rest, watch=replace(watch, refused=not error.passing), at=now + QUIET_SECONDS * 4)
    if fresh or any(each.id not in watch.changes for each in seen.changes):
        acting.learn_app_names()

    def tell(tx: Transaction, stored: Notice) -> None:
        changes, left = _news(tx, stored, seen, since)
        times = [each.time for each in changes]
        in_time = times and now + QUIET_SECONDS < min(times) + PROMISED_SECONDS - STAGGER_SECONDS
        if watch.checked and in_time and max(times) > now - QUIET_SECONDS:
            return _rest(tx, stored, watch, now + QUIET_SECONDS)
        if told := bool(changes or results or not watch.checked):
            content = digest.of(
                watch.app, changes, results, first=not watch.checked, cut_short=seen.cut_short
            )
            origin = stored.origin if content.first else replace(stored.origin, thread="")
            name = derived_id(stored.id, watch.digests)
            notices.follow_up(tx, Notice(name, stored.session, "", origin, tx.now, to_json(content)))
        ids = tuple(
            each.id for each in seen.changes if each not in left and each.time > this_round - LAG_SECONDS
        )
        runs = tuple(dict.fromkeys((*watch.runs, *(run.id for run in fresh))))[-MOST_TOLD_RUNS:]
        after = replace(watch, checked=this_round, changes=ids, runs=runs, refused=False)
        after = replace(after, digests=watch.digests + told)
        return _rest(tx, stored, after, this_round + ROUND_SECONDS + STAGGER_SECONDS * spread(stored.id))

    return tell


def _news(
    tx: Transaction, notice: Notice, seen: Sighting, since: float
) -> tuple[list[SeenChange], list[SeenChange]]:
    """The changes to tell of, and those to leave until it is known whether they were made from here."""
    watch = notice.read(Watch)
    untold = [each for each in seen.changes if each.id not in watch.changes and each.time > since]
    here = notices.open_in(tx, notice.origin.space) if untold else []
    reports = [each.read(ChangeReport) for each in here if each.kind == ChangeReport.kind]
    untold = [
        each
        for each in untold
        if not any(r.has_told(watch.app, each.id, each.path, each.time) for r in reports)
    ]
    left = [
        each
        for each in untold
        if any(r.may_tell(each.path) for r in reports) and each.time > tx.now - LAG_SECONDS / 2
    ]
    return [each for each in untold if each not in left], left


def _lost(services: Services, notice: Notice, watch: Watch) -> str:
    if watch.app not in services.settings.app:
        return "it is no longer one of my apps"
    if bool(watch.owner) != bool(services.people):
        return "the way that I sign in has changed"
    if watch.external and notice.origin.space not in services.settings.external_spaces:
        return "people outside your organization can join this space"
    if watch.personal:
        services.directory.learn(email := notice.origin.asker_email)
        if not (services.directory.allows(email) or services.directory.doubts(email)):
            return f"{notice.origin.asker_name}, who began that, may no longer use me"
    return ""


def _rest(tx: Transaction, notice: Notice, watch: Watch, at: float) -> None:
    notices.save(tx, replace(notice.holding(watch), look_at=at, created_at=tx.now))  # old notices are deleted


def _stop(tx: Transaction, notice: Notice, title: str, why: str) -> None:
    notices.save(tx, notice.closed(""))
    told = replace(notice, origin=replace(notice.origin, thread=""))
    notices.tell(tx, told, f"This space no longer follows {title}: {why}. Use /watch to begin again.")


def _require_may_watch(interaction: Interaction) -> None:
    if not interaction.is_direct:
        require_approver(interaction.services, interaction.email)


def _watches(tx: Transaction, space: str) -> list[Notice]:
    return notices.open_of(tx, _group(space), Watch.kind)


def _group(space: str) -> str:
    return f"watches of {space}"
