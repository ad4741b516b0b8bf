"""Polls the app's changelog after a turn, until the entries for the turn's writes have appeared.

A turn is one request to the assistant, with its answer. Its `ChangeReport` is stored in a *record* (a
database row), whose timer runs `search_changelog`. Each poll matches the entries with *claims*, the writes
that could have made them (see attribution.py), and stores the result, from which report.py draws a message.

Listing the changelog gives only each entry's *head*: its resource, author and time. Its *sides*, the resource
before and after the change, take a further call.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from bridge.api import AuditLine, Background, Record, Transaction, Update
from bridge.api.hooks import Conclusion
from bridge.assistant.names import app_of
from bridge.base.deadline import LANDING_SECONDS
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.features.approvals.state import APPROVAL
from bridge.features.changes import credits, undoable
from bridge.features.changes.attribution import (
    EntryFacts,
    Verdict,
    WriteClaim,
    attribute,
    could_have_made,
    turn_claims,
    undo_claim,
)
from bridge.features.changes.calls import value_digests
from bridge.features.changes.drawing import headline
from bridge.features.changes.writes import CLOCK_SECONDS, KEY, REPORT, ChangeReport, Found, Search, Whose
from bridge.model.records import Delivery
from bridge.model.turns import Request, Turn
from bridge.studio.resources import Entry, EntryHead, app_among
from bridge.turn.resources import words

MAX_FOUND = 100  # how many entries a report lists
MAX_READ = 50  # for how many entries of each app the sides are read
# When to poll, in seconds after the turn. Google doesn't document how far the changelog lags.
POLL_SECONDS = (3, 8, 15, 30, 60, 120, 300)
# When to poll once every write has its entry, in case a competing entry shows up late.
RECHECK_SECONDS = (60, 300)
PATIENCE_SECONDS = 15  # how long to wait before telling the thread that nothing has been found yet


@dataclass(frozen=True)
class _Claims:
    """The writes to one app that the bridge knows of."""

    own: list[WriteClaim]  # the writes of this turn
    others: dict[WriteClaim, credits.Credit]  # the writes of other turns, Undos and other features


def on_end(tx: Transaction, turn: Turn, end: Conclusion) -> None:
    """Start polling, if the turn carried an approval or made a call that may have written."""
    report_id = derived_id(turn.id, KEY)
    request = turn.request or Request()
    has_report = report_id in end.cards  # calls.py stored one during the turn
    if not (request.confirms or has_report):
        return
    # This returns the existing record if the turn has already stored a report.
    record = tx.add(REPORT, ChangeReport(), record_id=report_id)
    if record.value.ended_at:  # polling has already begun
        return
    stored_turn = tx.turns.find(turn.id) or turn
    started_at = stored_turn.started_at or turn.received_at
    # A turn that was cut short may still have a write on its way.
    grace = CLOCK_SECONDS if end.ending.complete else LANDING_SECONDS
    report = replace(record.value, since=started_at - CLOCK_SECONDS, until=tx.now + grace, ended_at=tx.now)
    card = tx.find(APPROVAL, request.card)  # the approval card that this turn answered, if any
    decider = tx.people([request.decider]).get(request.decider) if card else None
    if card and request.confirms:
        approver = decider.name if decider else request.decider
        report = replace(report, approved=card.value.request.tool, approver=approver)
    tx.update(record.with_value(report).with_timer(tx.now))
    deciders_chat = decider.direct_chat if decider else None
    if card and deciders_chat and deciders_chat != record.origin.space and card.is_shown_in(deciders_chat):
        # The approver decided on a copy of the card in their direct chat, so show the report there too.
        tx.show_copies(record, [deciders_chat])


def search_changelog(background: Background, record: Record[ChangeReport]) -> Update[ChangeReport]:
    """Read the changelog of each app that the turn may have written to."""
    report, services = record.value, background.services
    apps_of_calls = (app_among(services.settings.app, call.resource) for call in report.calls)
    apps = [app_of(record.session), *(app for app in apps_of_calls if app)]
    found: list[Found] = []
    try:
        for app in dict.fromkeys(apps):
            found += _search(background, record, app)
    except SignInNeeded:
        return partial(_store, found=None, search=Search.SIGNED_OUT)
    except GoogleError as error:
        Log(turn=record.turn).warning("changelog_failed", "Couldn't read a changelog.", **error.for_log())
        may_be_temporary = error.transient or error.code in (404, 413)  # 413: the reply was too large
        return partial(_store, found=None, search=Search.FAILED if may_be_temporary else Search.REFUSED)
    return partial(_store, found=found, search=Search.OVER)


def _search(background: Background, record: Record[ChangeReport], app: str) -> list[Found]:
    """Return one app's changelog entries from the time of the turn, each marked with who made it."""
    report, services = record.value, background.services
    heads = [head for head in services.studio.changelog(app, report.since) if head.is_edit]
    if not heads:
        return []
    claims = _claims(background, record, app)
    # Sides can be megabytes. They are read once, one entry at a time, and only if the entry may be ours.
    known = {each.entry: each for each in report.found if each.app == app and each.sides_read}
    candidates = [head for head in heads if any(could_have_made(c, _facts_of(head)) for c in claims.own)]
    for head in candidates[:MAX_READ]:
        if head.id not in known:
            known[head.id] = _with_sides(app, services.studio.entry(app, head.id))
    facts = [_facts_of(head, known.get(head.id)) for head in heads]
    verdicts = attribute(facts, [*claims.own, *claims.others])
    matched_claims = {verdict.made_by for verdict in verdicts.values()}
    unmatched_paths = {claim.path for claim in claims.own if claim not in matched_claims}
    listed = []
    for head in heads:
        # An entry's timestamp may lag too, so list a later one if a call to its resource is unmatched.
        may_be_late = head.path in unmatched_paths and head.id not in verdicts
        if head.time <= report.until or may_be_late:
            found = known.get(head.id) or _without_sides(app, head)
            listed.append(_with_attribution(found, verdicts.get(head.id), claims))
    return listed


def _claims(background: Background, own: Record[ChangeReport], app: str) -> _Claims:
    """Return all known writes to the app that may overlap with the turn whose report is `own`."""
    services = background.services
    with background.reading() as tx:
        stored = tx.all_everywhere(REPORT)  # the reports of all spaces
        direct = credits.direct_claims(tx, app)
    apps = [app, *(each for each in services.settings.app if each != app)]
    since = own.value.since
    claims = _Claims(own=[], others={})
    for record in [own, *(each for each in stored if each.id != own.id)]:
        report = record.value
        caller = record.origin.asker_email.lower() if services.uses_sign_in else ""
        if record is own:
            claims.own.extend(turn_claims(record.id, report, app, apps, caller))
        elif not report.until or report.until >= since:  # still running, or ended after ours began
            for claim in turn_claims(record.id, report, app, apps, caller):
                claims.others[claim] = credits.turn_credit(record, report, claim.call)
        for number, undo in enumerate(credits.undos_of(record, report, app)):
            if undo.done_at + CLOCK_SECONDS >= since:
                claims.others[undo_claim(f"{record.id}/{number}", undo)] = credits.undo_credit(record, undo)
    claims.others.update(direct)
    return claims


def _facts_of(head: EntryHead, found: Found | None = None) -> EntryFacts:
    fields, values = (found.fields, found.values) if found else ((), ())
    return EntryFacts(
        head.id, head.path, head.time, head.author, head.verb, words(head.resource_type), fields, values
    )


def _without_sides(app: str, head: EntryHead) -> Found:
    return Found(
        app,
        head.id,
        head.path,
        headline(head),
        head.author[:100],
        fields=(),
        whose=Whose.OTHER,
        no_undo=undoable.NOT_READ,
    )


def _with_sides(app: str, entry: Entry) -> Found:
    no_undo = undoable.why_not_undoable(entry)
    return replace(
        _without_sides(app, entry),
        fields=entry.changed_fields,
        values=value_digests(entry.new_resource or {}, entry.changed_fields, entry.resource),
        no_undo=no_undo,
        restores_secret=not no_undo and undoable.restores_secret(entry),
        sides_read=True,
    )


def _with_attribution(found: Found, verdict: Verdict | None, claims: _Claims) -> Found:
    """Return the entry marked as this turn's, as contested, or as someone else's."""
    found = replace(found, whose=Whose.OTHER, call="", credit="")
    if verdict is None:
        return found
    if verdict.made_by is None:
        may_be_ours = not set(verdict.claims).isdisjoint(claims.own)
        return replace(found, whose=Whose.CONTESTED) if may_be_ours else found
    if credit := claims.others.get(verdict.made_by):
        return replace(found, credit=credit.words)
    return replace(found, whose=Whose.OURS, call=verdict.made_by.call)


def with_findings(report: ChangeReport, found: Sequence[Found]) -> ChangeReport:
    """Return the report with these entries. If there are too many, the turn's own are kept first."""
    others_last = sorted(found, key=lambda each: each.whose is Whose.OTHER)
    kept = set(others_last[:MAX_FOUND])
    return replace(
        report, found=tuple(each for each in found if each in kept), unlisted=len(found) - len(kept)
    )


def after_poll(report: ChangeReport, outcome: Search, now: float) -> tuple[ChangeReport, float | None]:
    """Return the report with the state of its search, and the time of the next poll if there is one.

    `outcome` is the state in which the search ends if this poll is its last.
    """
    age = now - report.ended_at
    complete = 0 < len(report.expected_calls) <= len(report.ours)  # every expected write has its entry
    schedule = RECHECK_SECONDS if complete else POLL_SECONDS
    delay = next((seconds for seconds in schedule if seconds > age), None)
    if delay is None or outcome in (Search.REFUSED, Search.SIGNED_OUT):
        return replace(report, search=Search.OVER if complete else outcome), None
    if age >= PATIENCE_SECONDS and not complete:
        report = replace(report, search=Search.SLOW)
    return report, report.ended_at + delay


def _store(tx: Transaction, record: Record[ChangeReport], found: list[Found] | None, search: Search) -> None:
    """Store what a poll found, schedule the next poll, and write audit lines for new findings.

    `found` is None if the changelog couldn't be read.
    """
    before = record.value
    report = before if found is None else with_findings(before, found)
    report, due_at = after_poll(report, search, tx.now)
    record = record.with_value(report).with_timer(due_at)
    is_unposted = record.details.delivery is Delivery.DUE
    if due_at is None and is_unposted and not (report.matched or report.expects_change):
        record = record.closed()  # a script that changed nothing leaves nothing to show or keep
    tx.update(record)
    audited = {(each.entry, each.whose) for each in before.found}
    covered = report.covered_calls(app_of(record.session))
    for each in report.matched:
        if (each.entry, each.whose) not in audited:
            outcome = "changed" if each.whose is Whose.OURS else "changed, perhaps by someone else"
            details = described(each) | {"tool": report.approved, "approved": each.call in covered}
            _audit(tx, record, outcome, details, key=each.entry + outcome)
    if due_at is None and not report.ours:
        if report.search is not Search.OVER:
            _audit(tx, record, "unverified", details={})
        elif report.expects_change:
            _audit(tx, record, "no change recorded", details={})


def described(found: Found) -> Json:
    """Return the fields with which an audit line names a change."""
    return {"app": found.app, "resource": found.resource, "fields": found.fields}


def _audit(
    tx: Transaction, record: Record[ChangeReport], outcome: str, details: Json, *, key: str = ""
) -> None:
    details = {"thread": record.origin.thread, "turn": record.turn} | details
    tx.audit(AuditLine("change", "change_checked", outcome, details=details), key=key)
