"""A turn's writing calls, and which changelog entries are theirs. Only names are stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import islice

from bridge.assistant import events
from bridge.assistant.names import app_of
from bridge.base.deadline import LANDING_SECONDS
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id, from_json
from bridge.features.changes.diff import holds_credential
from bridge.features.changes.drawing import headline
from bridge.relay.feature import Change
from bridge.relay.notices.cards import confirmation_of
from bridge.relay.services import Services
from bridge.relay.turns.lifecycle import Conclusion
from bridge.store import audit, notices, people, turns
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.turns import Turn
from bridge.studio.resources import Entry, app_among, path_of
from bridge.turn.answer import Answer, Arrival
from bridge.turn.changes import change_by, succeeded
from bridge.turn.resources import RESOURCE_NAME, words
from bridge.turn.steps import HOUSEKEEPING, unwrap

KEY = "writes"
MOST_WRITES = 50
MOST_ENTRIES = 100
CLOCK_SECONDS = 2  # by which Google's may differ from ours
LOOKS = (3, 8, 15, 30, 60, 120, 300)  # seconds after the turn. The changelog's lag is not documented.
CHECKS = (60, 300)  # once every write has its entry, for a rival that shows up late
PATIENCE_SECONDS = 15  # before the thread is told that there is nothing yet


@dataclass(frozen=True)
class WritingCall:
    call: str
    tool: str
    resource: str  # or, for one that is being created, its parent
    fields: tuple[str, ...] = ()  # of its mask, at the top level and in plain words
    failed: bool = False


class Whose(StrEnum):
    OURS = "ours"
    CONTESTED = "contested"  # more entries fit our calls than there were calls
    OTHER = "other"


@dataclass(frozen=True)
class Found:
    app: str
    entry: str
    path: str
    headline: str
    author: str
    fields: tuple[str, ...]
    whose: Whose
    no_undo: str  # why not


class Search(StrEnum):
    BEGUN = "begun"
    SLOW = "slow"
    OVER = "over"
    REFUSED = "refused"
    SIGNED_OUT = "signed_out"
    FAILED = "failed"


@dataclass(frozen=True)
class ChangeReport:
    calls: tuple[WritingCall, ...] = ()
    approved: str = ""  # the tool that the turn's card named
    since: float = 0
    until: float = 0
    ended_at: float = 0
    search: Search = Search.BEGUN
    found: tuple[Found, ...] = ()
    undos: int = 0  # that have been asked for
    undone: tuple[str, ...] = ()  # entries
    patched: tuple[tuple[str, float], ...] = ()  # by an Undo: each path, and when
    kind: str = "changes"

    @property
    def live_calls(self) -> list[WritingCall]:
        """A call that reported an error, such as a timeout, may have landed all the same."""
        sure = {path_of(call.resource) for call in self.calls if not call.failed}
        landed = {each.path for each in self.found if each.whose is not Whose.OTHER} - sure
        return [call for call in self.calls if not call.failed or path_of(call.resource) in landed]

    @property
    def is_expected(self) -> bool:
        return bool(self.approved or self.live_calls)

    @property
    def is_lacking(self) -> bool:
        """It is still looking for a change that it expects."""
        searching = self.search in (Search.BEGUN, Search.SLOW) and self.is_expected
        return searching and sum(each.whose is not Whose.OTHER for each in self.found) < max(
            1, len(self.live_calls)
        )

    @property
    def ours(self) -> list[Found]:
        return [each for each in self.found if each.whose is Whose.OURS]

    def has_patched(self, path: str, time: float) -> bool:
        return any(path == ours and abs(time - at) <= CLOCK_SECONDS + 1 for ours, at in self.patched)

    def has_told(self, app: str, entry: str, path: str, time: float) -> bool:
        return self.has_patched(path, time) or any((e.app, e.entry) == (app, entry) for e in self.ours)

    def may_tell(self, path: str) -> bool:
        return self.is_lacking and any(path_of(call.resource) == path for call in self.live_calls)


def fold(answer: Answer, arrival: Arrival) -> None:
    if not isinstance(arrival, events.ToolCall | events.ToolResponse):
        return
    if KEY not in answer.scratch:  # after a takeover, a snapshot may leave out what is stored
        stored = answer.prompts.get(answer.frame.notice_id(KEY))
        answer.scratch[KEY] = {each.call: each for each in from_json(ChangeReport, stored or {}).calls}
    calls: dict[str, WritingCall] = answer.scratch[KEY]
    if isinstance(arrival, events.ToolCall):
        if len(calls) < MOST_WRITES and (call := _writing(arrival, answer.frame.app)):
            calls.setdefault(call.call, call)
    elif call := calls.get(arrival.id):
        made = next(_names(arrival.response or {}), "") if call.tool.startswith("create") else ""
        resource = made if path_of(made) and path_of(call.resource) in ("", "?") else call.resource
        calls[call.call] = replace(call, resource=resource, failed=succeeded(arrival.response or {}) is False)
    if calls:
        answer.prompt(KEY, ChangeReport(tuple(calls.values())))


def on_end(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    name, approves = derived_id(turn.id, KEY), bool(turn.request and turn.request.confirms)
    if not (approves or name in end.notices):
        return
    stored, card = notices.find(tx, name), notices.find(tx, turn.request.card) if turn.request else None
    notice = stored or notices.new(tx, turn, name, ChangeReport()).placed("")
    if (report := notice.read(ChangeReport)).ended_at:
        return
    request = confirmation_of(card) if card and approves else None
    started_at = (turns.find(tx, turn.id) or turn).started_at or turn.received_at
    until = tx.now + (CLOCK_SECONDS if end.ending.complete else LANDING_SECONDS)  # a cancel may come too late
    approved = request.tool if request else ""
    report = replace(
        report, approved=approved, since=started_at - CLOCK_SECONDS, until=until, ended_at=tx.now
    )
    deciders = (
        people.known(tx, [turn.request.decider]).values() if card and card.mirrors and turn.request else ()
    )
    chats = [each.direct for each in deciders if card and each.direct and card.shows_in(each.direct)]
    elsewhere = [chat for chat in chats if chat != notice.origin.space]  # where it was approved
    notices.mirror(tx, replace(notice.holding(report), look_at=tx.now), elsewhere)


def when_due(services: Services, notice: Notice) -> Change:
    report, apps = notice.read(ChangeReport), services.settings.app
    named = [app_of(notice.session), *(app_among(apps, call.resource) for call in report.calls)]
    asker = notice.origin.asker_email.lower() if services.people else ""
    found: list[Found] = []
    try:
        for app in dict.fromkeys(filter(None, named)):
            listed = islice(services.studio.changes_since(app, report.since), MOST_ENTRIES)
            entries = sorted(
                (each for each in listed if each.is_edit and not report.has_patched(each.path, each.time)),
                key=lambda e: (e.sequence_number, e.time),
            )
            calls = [call for call in report.calls if app_among(apps, call.resource) == app]
            found += attribute(app, entries, calls, report.until, asker)
    except SignInNeeded:
        return partial(_store, found=None, search=Search.SIGNED_OUT)
    except GoogleError as error:
        Log(turn=notice.turn).warning("changelog_failed", "Couldn't read a changelog.", **error.for_log())
        return partial(_store, found=None, search=Search.FAILED if error.passing else Search.REFUSED)
    return partial(_store, found=tuple(found), search=Search.OVER)


def attribute(
    app: str, entries: Sequence[Entry], calls: Sequence[WritingCall], until: float, asker: str
) -> list[Found]:
    """An entry is ours only if a writing call named its resource in time, and no other competes for that."""
    rivals: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        if (
            entry.time <= until
            and not _is_colleagues(entry, asker)
            and any(_fits(call, entry) for call in calls)
        ):
            rivals[entry.path, entry.verb].append(entry)
    whose: dict[str, Whose] = {}
    for group in rivals.values():
        enough = sum(any(_fits(call, entry) for entry in group) for call in calls) >= len(group)
        whose |= {entry.id: Whose.OURS if enough else Whose.CONTESTED for entry in group}
    unmatched = {path_of(call.resource) for call in calls} - {path for path, _ in rivals}
    return [
        Found(
            app,
            e.id,
            e.path,
            headline(e),
            e.author[:100],
            e.changed_fields,
            whose.get(e.id, Whose.OTHER),
            _no_undo(e),
        )
        for e in entries
        if e.time <= until or e.path in unmatched  # its time may lag too
    ]


def _is_colleagues(entry: Entry, asker: str) -> bool:
    """Google doesn't say who the assistant's edits are by. It can hardly be one whose rights it lacks."""
    author = entry.author.lower()
    return "@" in author and author != asker and not author.endswith(".gserviceaccount.com")


def _fits(call: WritingCall, entry: Entry) -> bool:
    within_mask = not call.fields or set(map(words, entry.changed_fields)) <= set(call.fields)
    return path_of(call.resource) == entry.path and call.tool.startswith(entry.verb) and within_mask


def _no_undo(entry: Entry) -> str:
    reasons = {
        f"it is a {entry.verb[:20] or 'change of unknown kind'}": entry.verb != "update",
        "it is a deployment": entry.path.startswith("deployments/"),
        "it is not part of the agent's draft": entry.path.startswith(
            ("evaluation", "versions/", "scheduled")
        ),
        "the changelog lacks one side of it": not entry.sides,
        "other resources changed with it": bool(entry.dependent_resources),
        "no field differs": not entry.changed_fields,
        "a field that it changed holds a credential": holds_credential(entry),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _store(tx: Transaction, notice: Notice, found: tuple[Found, ...] | None, search: Search) -> None:
    """`search` is how it stands if this look is the last."""
    before = notice.read(ChangeReport)
    report = before if found is None else replace(before, found=found)
    age, whole = tx.now - report.ended_at, 0 < len(report.live_calls) <= len(report.ours)
    next_look = next((at for at in (CHECKS if whole else LOOKS) if at > age), None)
    if next_look is None or search in (Search.REFUSED, Search.SIGNED_OUT):
        report, next_look = replace(report, search=Search.OVER if whole else search), None
    elif age >= PATIENCE_SECONDS and not whole:
        report = replace(report, search=Search.SLOW)
    look_at = None if next_look is None else report.ended_at + next_look
    notices.share(tx, replace(notice.holding(report), look_at=look_at))
    for each in report.found:
        if each.whose is not Whose.OTHER and each not in before.found:
            outcome = "changed" if each.whose is Whose.OURS else "changed, perhaps by someone else"
            record(tx, notice, each.entry + outcome, outcome, **described(each), tool=report.approved)
    if look_at is None and report.is_expected and not report.ours:
        record(tx, notice, "", "no change recorded" if report.search is Search.OVER else "unverified")


def described(found: Found) -> Json:
    return {"app": found.app, "resource": f"{found.app}/{found.path}".rstrip("/"), "fields": found.fields}


def record(tx: Transaction, notice: Notice, key: str, outcome: str, **details: object) -> None:
    origin = notice.origin
    who = origin.who | {"thread": origin.thread}
    line = {"audit": "change", **who, "app": app_of(notice.session), "turn": notice.turn, "outcome": outcome}
    audit.record(tx, derived_id(notice.id, key), "change_checked", f"Change: {outcome}.", line | details)


def _writing(call: events.ToolCall, app: str) -> WritingCall | None:
    tool, arguments = unwrap(call)
    if not change_by(call, {}) or HOUSEKEEPING.fullmatch(tool):
        return None
    resource = next(_names(arguments), f"{app}/?")  # unnamed, it is flagged and matches no entry
    mask = arguments.get("update_mask") or arguments.get("updateMask") or ()
    mask = mask.get("paths", ()) if isinstance(mask, dict) else mask
    paths = mask.split(",") if isinstance(mask, str) else mask if isinstance(mask, list) else ()
    fields = tuple(words(str(path).partition(".")[0][:80]) for path in paths[:50])
    return WritingCall(call.id or derived_id(call), tool[:80], resource, () if "*" in fields else fields)


def _names(values: Json) -> Iterator[str]:
    """The resources that arguments or a result name, the one that they are about first."""
    holders = [values, *(value for value in values.values() if isinstance(value, dict))]
    own = [holder.get("name") for holder in holders]
    others = sorted((value for value in values.values() if isinstance(value, str)), key=len, reverse=True)
    return (name for name in (*own, *others) if isinstance(name, str) and RESOURCE_NAME.fullmatch(name))
