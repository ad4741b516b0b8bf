"""Carries out an Undo, by patching each changed resource back to its old values.

An Undo reverts the changes of one turn (one request to the assistant). Each change is a `Found`, an entry of
the app's changelog, whose *sides* are the resource before and after. The Undo's timer calls `next_step`
repeatedly. Each step calls Google, and returns a function that stores the result in a transaction.

A patch names only the fields that the turn changed, and is sent only if nobody has edited them since. It is
stored as `unsettled` before it is sent. If Google's reply is unclear, we read the resource to find out what
happened, and never send the patch again.

The Undo is stored in a *record*, a database row with a timer. Its *decider* is the person who approved it,
and its *report* is the message that lists the turn's changes.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bridge.api import (
    Attempt,
    AuditLine,
    Background,
    Effect,
    Record,
    Services,
    TimerStep,
    Transaction,
    Update,
    policy,
)
from bridge.api.messages import EXPIRED
from bridge.base.deadline import LANDING_SECONDS
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import Json
from bridge.features.changes.calls import value_digests
from bridge.features.changes.checking import POLL_SECONDS, described
from bridge.features.changes.undo import APPROVAL_SECONDS, Patch, Undo, is_under_way, result_of
from bridge.features.changes.writes import CLOCK_SECONDS, REPORT, Found, UndoWrite
from bridge.model.records import Delivery
from bridge.studio.client import Studio
from bridge.studio.resources import same
from bridge.turn.resources import words

MAX_FAILED_CALLS = 8
MAX_CHECKED = 20  # how many changelog entries are read when searching for the one that our patch made

MAX_NAMED_EDITS = 10  # how many resources are named when someone has edited them since
MAX_GROUP_RETRIES = 5  # about half a minute in all

GROUP_UNREAD = "I couldn't check whether {} is in a group that may approve this Undo."
FORBIDDEN = "The app's rules no longer allow this Undo."
NO_RIGHT = (
    "Google doesn't let me make this Undo. Whoever runs this Chat app can see which role it takes with "
    "chat-bridge doctor."
)
UNCLEAR = (
    "I can't tell whether my Undo of this took effect, and I didn't repeat it. Check it in CX Agent Studio."
)
NOT_MADE = "Google gave no clear reply to the Undo, and the old values are not back. I didn't repeat it."
UNCHECKED = (
    "The Undo was made. But an app has no guard against an edit in the same moment, and its changelog didn't "
    "let me rule one out."
)


@dataclass(frozen=True)
class Reversal:
    """What is needed to undo a turn's changes to one resource: the old, new and current values."""

    targets: list[Found]
    before: Json  # each changed field's value before the turn, or None if it had no value
    after: Json  # the same fields after the turn
    now: Json  # the whole resource as it is now
    edited_between: list[str]  # fields that someone edited between two of the turn's writes

    def differences(self, resource: Json, expected: Json) -> list[str]:
        """Return the changed fields whose value in `resource` differs from that in `expected`."""
        return [
            field
            for field in self.after
            if not same(resource.get(field), expected[field], self.targets[0].app)
        ]

    @property
    def is_back(self) -> bool:
        """Whether every changed field has its old value again."""
        return not self.differences(self.now, self.before)

    @property
    def edited_since(self) -> list[str]:
        """The fields in which a patch would overwrite someone else's edit."""
        if self.is_back:
            return []
        return self.edited_between or self.differences(self.now, self.after)


def next_step(background: Background, record: Record[Undo]) -> TimerStep[Undo]:
    """Take the Undo's next step: patch a resource, check the last patch, or end."""
    undo, services = record.value, background.services
    if not undo.decider:  # the timer fired while the Undo was still waiting for approval
        return partial(_finish, outcome=EXPIRED)
    studio, caller = _with_deciders_rights(services, undo)
    remaining = [each for each in undo.targets if each.entry not in undo.done]
    try:
        if not remaining:
            if undo.unchecked:  # the app itself was patched, which needs a check of its own
                return _check_app(studio, undo, undo.unchecked)
            return partial(_finish, outcome="")
        # Look up the approver's groups, to check that they may still approve.
        services.directory.learn(undo.decider)
        if services.directory.is_unsure(undo.decider):
            return partial(_approver_unchecked, has_approvers=bool(services.settings.approvers))
        asker = record.origin.asker_email
        if not all(
            policy.may_approve(services, each.app, undo.decider, asker, undo.excluded) for each in remaining
        ):
            return partial(_finish, outcome=FORBIDDEN)
        return _begin(studio, remaining, services.runtime.now(), caller)
    except (GoogleError, SignInNeeded) as error:
        return partial(_after_failure, error=error)


def _settle(background: Background, record: Record[Undo]) -> Update[Undo]:
    """Find out whether a patch with no clear reply took effect, by reading the resource."""
    undo, patch = record.value, record.value.unsettled
    assert patch is not None
    studio, caller = _with_deciders_rights(background.services, undo)
    try:
        reversal = _read(studio, list(undo.targets), patch.app, patch.path)
    except (GoogleError, SignInNeeded) as error:
        return partial(_after_failure, error=error)
    if reversal.is_back:
        return partial(_done, reversal=reversal, caller=caller)

    def wait_or_end(tx: Transaction, stored: Record[Undo]) -> None:
        seconds_left = patch.sent_at + LANDING_SECONDS - tx.now  # for which the patch may still take effect
        if seconds_left > 0:
            _save(tx, stored, seconds_left)
        else:
            is_as_the_turn_left_it = not reversal.differences(reversal.now, reversal.after)
            _finish(tx, stored, NOT_MADE, settled=is_as_the_turn_left_it)

    return wait_or_end


PATCHING = Effect[Undo](is_pending=lambda undo: undo.unsettled is not None, settle=_settle, settle_after=1)


def _with_deciders_rights(services: Services, undo: Undo) -> tuple[Studio, str]:
    """Return the client that makes the Undo, and the email of the account that it acts as, if known."""
    studio = services.acting_as(undo.decider_id).studio if services.uses_sign_in else services.studio
    return studio, services.caller(undo.decider)


def _approver_unchecked(tx: Transaction, record: Record[Undo], has_approvers: bool) -> None:
    """Retry a failed lookup of the approver's groups. If it keeps failing, ask for a new approval or stop."""
    undo = record.value
    reason = GROUP_UNREAD.format(undo.decider_name)
    if undo.failed_calls < MAX_GROUP_RETRIES:
        _save(tx, record, 2**undo.failed_calls, failed_calls=undo.failed_calls + 1)
    elif has_approvers and not undo.done:
        tx.say(f"{reason} I changed nothing. Approve it on the card again shortly.")
        _save(tx, record, APPROVAL_SECONDS, decider="", decider_id="", decider_name="", failed_calls=0)
    else:
        _finish(tx, record, f"{reason} Choose Undo again shortly.")


def _begin(studio: Studio, remaining: list[Found], read_at: float, caller: str) -> TimerStep[Undo]:
    """Return the attempt to patch the next resource.

    All remaining resources are read first, so that nothing more is patched if someone has edited any of them.
    """
    resources = dict.fromkeys((each.app, each.path) for each in remaining)
    reversals = [_read(studio, remaining, app, path) for app, path in resources]
    edited = [_describe_later_edit(each) for each in reversals if each.edited_since]
    if edited:
        return partial(
            _finish, outcome=f"Someone has edited this since: {'; '.join(edited[:MAX_NAMED_EDITS])}."
        )
    latest = reversals[-1]  # undo the latest change first
    if latest.is_back:
        return partial(_done, reversal=latest, caller=caller)

    def store_patch(tx: Transaction, record: Record[Undo]) -> None:
        patch = Patch(latest.targets[0].app, latest.targets[0].path, read_at, tx.now)
        _save(tx, record, LANDING_SECONDS, unsettled=patch)

    return Attempt(
        intend=store_patch,
        call=partial(_patch, studio, latest),
        succeeded=lambda tx, record, _: _done(tx, record, latest, caller),
        refused=_after_refused_patch,
    )


def _describe_later_edit(reversal: Reversal) -> str:
    """Name the fields that someone has edited since, such as "instruction (the agent Refunds)"."""
    fields = ", ".join(map(words, reversal.edited_since))
    resource = reversal.targets[0].headline.removeprefix("Updated ")
    return f"{fields} ({resource})"


def _read(studio: Studio, among: list[Found], app: str, path: str) -> Reversal:
    """Read one resource and the changelog entries of the turn's changes to it."""
    targets = [each for each in among if (each.app, each.path) == (app, path)]
    before: Json = {}
    after: Json = {}
    edited_between = []
    for target in targets:
        sides = studio.entry(app, target.entry).sides
        if not sides:
            raise GoogleError(404, "ONE_SIDED_ENTRY")
        old, new = sides
        for field in target.fields:
            if field in after and not same(old.get(field), after[field], app):
                edited_between.append(field)
        # If the turn changed a field several times, keep its earliest old value and its latest new one.
        before = {field: old.get(field) for field in target.fields} | before
        after |= {field: new.get(field) for field in target.fields}
    current = studio.get(f"{app}/{path}".rstrip("/"))  # the app's own path is empty
    return Reversal(targets, before, after, current, edited_between)


def _patch(studio: Studio, reversal: Reversal) -> None:
    target = reversal.targets[0]
    values = {field: value for field, value in reversal.before.items() if value is not None}
    # The app itself, whose path is empty, has no etag.
    etag = {"etag": reversal.now["etag"]} if target.path and reversal.now.get("etag") else {}
    update_mask = list(reversal.before)  # a field that is in the mask but has no value is cleared
    studio.patch(target.resource, values | etag, update_mask)


def _after_refused_patch(tx: Transaction, record: Record[Undo], error: GoogleError | SignInNeeded) -> None:
    _after_failure(tx, record.with_value(replace(record.value, unsettled=None)), error)


def _check_app(studio: Studio, undo: Undo, patch: Patch) -> Update[Undo]:
    """Check in the changelog whether our patch of the app itself overwrote someone's edit, and say so.

    Other resources have an etag, which makes Google refuse a patch if they were edited after we read them. An
    app has none.
    """
    reversal = _read(studio, list(undo.targets), patch.app, patch.path)
    entries = studio.changelog(patch.app, patch.read_at - CLOCK_SECONDS)
    other_edits_of_app = [each for each in entries if not each.path and each.id not in undo.done]
    is_found = False
    lost = []  # the fields in which our patch overwrote an edit
    authors = set()  # of the entries that come before ours
    for entry in other_edits_of_app[:MAX_CHECKED]:
        sides = studio.entry(patch.app, entry.id).sides
        if sides:
            old, new = sides
            if not reversal.differences(new, reversal.before):  # this is the entry that our patch made
                is_found = True
                lost = reversal.differences(old, reversal.after)
                break
        if entry.author:
            authors.add(entry.author)

    def change(tx: Transaction, record: Record[Undo]) -> None:
        if lost:
            whose = ", ".join(sorted(authors)) or "someone"
            said = f"⚠️ The Undo overwrote an edit that {whose} made in the same moment"
            tx.say(f"{said}: {', '.join(map(words, lost))}. /changes shows it.")
        next_poll = next((at for at in POLL_SECONDS if patch.sent_at + at > tx.now), None)
        if is_found:
            _save(tx, record, seconds=0, unchecked=None)
        elif next_poll:
            _save(tx, record, patch.sent_at + next_poll - tx.now)
        else:
            _finish(tx, record, outcome="")

    return change


def _after_failure(tx: Transaction, record: Record[Undo], error: GoogleError | SignInNeeded) -> None:
    """Try again later after a transient failure, and otherwise end the Undo with the reason."""
    undo = record.value
    if isinstance(error, SignInNeeded):
        _finish(tx, record, f"The sign-in of {undo.decider_name} has ended.")
        return
    log = Log(turn=record.turn, notice=record.id)
    log.warning("undo_failed", "A call for an Undo failed.", **error.for_log())
    # A 409 is a stale etag: someone edited the resource, perhaps another field of it.
    if (error.transient or error.code == 409) and undo.failed_calls < MAX_FAILED_CALLS:
        _save(tx, record, 2**undo.failed_calls, failed_calls=undo.failed_calls + 1)
    elif error.code == 403:
        _finish(tx, record, NO_RIGHT)
    elif error.code == 404:
        _finish(tx, record, "What was changed, or its changelog entry, is no longer there.")
    else:
        _finish(tx, record, f"Google refused the Undo, or kept failing. Reference: {record.turn}.")


def _save(tx: Transaction, record: Record[Undo], seconds: float, **changes: Any) -> None:
    """Store the Undo with `changes` applied to its fields, and schedule its next step in `seconds`."""
    tx.update(record.with_value(replace(record.value, **changes)).with_timer(tx.now + seconds))


def _done(tx: Transaction, record: Record[Undo], reversal: Reversal, caller: str) -> None:
    """Record that a resource's old values are back, whether or not that took a patch."""
    undo, entries = record.value, tuple(each.entry for each in reversal.targets)
    patch = undo.unsettled
    patched_app_itself = patch is not None and not patch.path
    unchecked = patch if patched_app_itself else undo.unchecked  # see `_check_app`
    already_back = undo.already_back if patch else undo.already_back + entries
    _save(
        tx,
        record,
        seconds=0,
        done=undo.done + entries,
        already_back=already_back,
        unchecked=unchecked,
        unsettled=None,
        failed_calls=0,
    )
    if stored := tx.find(REPORT, undo.report):
        report = stored.value
        writes = (_as_write(undo, patch, reversal, caller, tx.now),) if patch else ()
        report = replace(report, undone=report.undone + entries, undo_writes=report.undo_writes + writes)
        # While the Undo's own message hasn't been posted, the report can show the result in its place.
        if patch and undo.in_report and record.details.delivery is Delivery.DUE:
            report = replace(report, undone_by=undo.decider_name)
        tx.update(stored.with_value(replace(report, undo_failure="")))
    for each in reversal.targets:
        _audit(tx, record, "undone" if patch else "already as before", described(each), key=each.entry)


def _as_write(undo: Undo, patch: Patch, reversal: Reversal, caller: str, now: float) -> UndoWrite:
    """Describe a patch for the report, so that the patch's own changelog entry is credited to this Undo."""
    asker = undo.asker_name or undo.decider_name
    return UndoWrite(
        patch.app,
        patch.path,
        patch.sent_at,
        done_at=min(now, patch.sent_at + LANDING_SECONDS),
        fields=tuple(map(words, reversal.before)),
        values=value_digests(reversal.before, reversal.before, patch.app),
        asker=asker,
        approver="" if undo.decider_name == asker else undo.decider_name,
        caller=caller,
    )


def _finish(tx: Transaction, record: Record[Undo], outcome: str, *, settled: bool = False) -> None:
    """Close the Undo with `outcome` as its message. If all values are back, the success message replaces it.

    `settled` means that the last patch is known to have had no effect, although Google's reply was unclear.
    """
    undo = record.value
    if undo.is_done:
        outcome = result_of(undo)
        if undo.unchecked:
            tx.say(UNCHECKED)
    elif undo.decider:
        unclear = undo.unsettled is not None and not settled
        if unclear:
            outcome = UNCLEAR
        elif len(undo.done) > len(undo.already_back):  # an earlier patch of this Undo succeeded
            outcome += " I changed nothing more."
        else:
            outcome += " I changed nothing."
        _audit(tx, record, "unclear" if unclear else "not undone", {"app": undo.targets[0].app})
        if report := tx.find(REPORT, undo.report):
            tx.update(report.with_value(replace(report.value, undo_failure=outcome)))
    tx.update(record.closed(outcome))


def audit_interruption(tx: Transaction, record: Record[Undo]) -> None:
    """Write the last audit line of an Undo that is cut short because the Chat app leaves its space."""
    undo = record.value
    if is_under_way(record):
        details = {"app": undo.targets[0].app, "reason": "the Chat app was removed from the space"}
        _audit(tx, record, "unclear" if undo.unsettled else "not undone", details)


def _audit(tx: Transaction, record: Record[Undo], outcome: str, details: Json, *, key: str = "") -> None:
    decider = {"user": record.value.decider_id, "email": record.value.decider}
    details = decider | {"thread": record.origin.thread, "turn": record.turn} | details
    tx.audit(AuditLine("undo", "undo_ended", outcome, details=details), key=key)
