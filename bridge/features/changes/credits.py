"""Looks up who asked for a change and who approved it, for the changelog entries that the bridge made.

The changelog usually names only the service account. A `Credit` names the people instead. Credits come from
the report that is stored, for seven days, about each turn (one request to the assistant, with its answer). A
feature that changes an app with a call of its own uses `note_write` to get a credit too. A *claim* is a write
that may have made an entry; see attribution.py.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from bridge.api import Record, Transaction
from bridge.assistant.names import app_of
from bridge.chat.links import link_to
from bridge.features.changes.attribution import (
    EntryFacts,
    WriteClaim,
    could_have_made,
    direct_claim,
    undo_claim,
)
from bridge.features.changes.writes import (
    CREDITED_WRITES,
    REPORT,
    ChangeReport,
    CreditedWrite,
    CreditedWrites,
    DirectWrite,
    UndoWrite,
)

KEPT_WRITES = 100  # how many writes are remembered for each app


class Listed(Protocol):
    """The fields of a changelog entry that `credits_for` needs."""

    @property
    def id(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def time(self) -> float: ...
    @property
    def author(self) -> str:
        """The entry's author, as the changelog gives it."""

    @property
    def verb(self) -> str: ...


@dataclass(frozen=True)
class Credit:
    """Who had a change made through the bridge, and where."""

    asker: str  # a name
    approver: str  # a name, or empty if no approval covered the change or an Undo needed none
    is_undo: bool
    space: str
    thread: str
    is_direct: bool = False  # the space is someone's direct chat with the bridge
    own_words: str = ""  # the phrase that a feature passed to `note_write`, which replaces the usual one

    @property
    def words(self) -> str:
        """A phrase to follow a change's headline, such as "asked by Alex, approved by Pat"."""
        if self.own_words:
            return self.own_words
        approval = f", approved by {self.approver}" if self.approver else ""
        if self.is_undo:
            return f"an Undo by {self.asker or 'someone in Chat'}{approval}"
        if self.approver == self.asker:
            return f"asked and approved by {self.asker}"
        return f"asked by {self.asker}{approval}"

    def link(self, viewer_space: str) -> str:
        """Return the thread's address, or nothing if it is in a direct chat other than the viewer's."""
        if self.is_direct and viewer_space != self.space:
            return ""
        return link_to(self.thread or self.space, direct=self.is_direct)


def note_write(tx: Transaction, app: str, write: DirectWrite, words: str) -> None:
    """Store a feature's own write, so that its changelog entry is credited to people and to this thread.

    `words` is shown after the entry's headline in place of its author, for example "a release by Pat".
    """
    origin = tx.origin
    is_direct = any(each.direct_chat == origin.space for each in tx.people([origin.asker]).values())
    writes = (*_credited_writes(tx, app), CreditedWrite(write, words, origin.space, origin.thread, is_direct))
    tx.put(CREDITED_WRITES, CreditedWrites(writes[-KEPT_WRITES:]), key=app)


def direct_claims(tx: Transaction, app: str) -> dict[WriteClaim, Credit]:
    """Return a claim and its credit for each write that was given to `note_write`, oldest first."""
    return {direct_claim(each.write): _direct_credit(each) for each in _credited_writes(tx, app)}


def _direct_credit(write: CreditedWrite) -> Credit:
    return Credit(
        asker="",
        approver="",
        is_undo=False,
        space=write.space,
        thread=write.thread,
        is_direct=write.is_direct,
        own_words=write.words,
    )


def _credited_writes(tx: Transaction, app: str) -> tuple[CreditedWrite, ...]:
    record = tx.get(CREDITED_WRITES, app)
    return record.value.writes if record else ()


def credits_for(tx: Transaction, app: str, entries: Iterable[Listed]) -> dict[str, Credit]:
    """Return the credit for each entry that the bridge made, by the entry's id.

    Pass the entries of a period together, since each write is credited with only one of them.
    """
    edits = [
        EntryFacts(each.id, each.path, each.time, each.author, each.verb or "update") for each in entries
    ]
    reports = tx.all_everywhere(REPORT) if edits else []  # the reports of all spaces
    askers = tx.people({record.origin.asker for record in reports})
    direct_chats = {each.direct_chat for each in askers.values() if each.direct_chat}
    noted = direct_claims(tx, app) if edits else {}
    return credit(app, edits, reports, direct_chats, noted)


def awaited_paths(tx: Transaction, paths: Iterable[str]) -> set[str]:
    """Return those of the resource paths for which a turn in this space still expects a changelog entry."""
    reports = [record.value for record in tx.all_in_space(REPORT)]
    return {path for path in paths if any(report.awaits_entry_for(path) for report in reports)}


def credit(
    app: str,
    edits: Sequence[EntryFacts],
    reports: Sequence[Record[ChangeReport]],
    direct: set[str],
    noted: Mapping[WriteClaim, Credit],
) -> dict[str, Credit]:
    """Compute the result of `credits_for` from stored data, without any I/O.

    `direct` holds the spaces that are direct chats, and `noted` the writes that were passed to `note_write`.
    """
    wanted = {edit.id for edit in edits}
    credits = {}
    claims = dict(noted)
    for record in reports:
        report, is_direct = record.value, record.origin.space in direct
        for found in report.ours:
            if found.app == app and found.entry in wanted:
                credits[found.entry] = turn_credit(record, report, found.call, is_direct=is_direct)
        for undo in undos_of(record, report, app):
            claims[undo_claim(owner="", undo=undo)] = undo_credit(record, undo, is_direct=is_direct)
    # Credit each Undo or direct write with the fitting entry that is closest to it in time.
    for claim, its_credit in claims.items():
        fitting = [edit for edit in edits if edit.id not in credits and could_have_made(claim, edit)]
        if fitting:
            _, nearest = min((abs(edit.time - claim.start), edit.id) for edit in fitting)
            credits[nearest] = its_credit
    return credits


def turn_credit(
    record: Record[ChangeReport], report: ChangeReport, call: str, *, is_direct: bool = False
) -> Credit:
    """Return who asked for and who approved the change that one of a turn's calls made."""
    approver = report.approver if call in report.covered_calls(app_of(record.session)) else ""
    origin = record.origin
    return Credit(
        origin.asker_name,
        approver,
        is_undo=False,
        space=origin.space,
        thread=origin.thread,
        is_direct=is_direct,
    )


def undo_credit(record: Record[ChangeReport], undo: UndoWrite, *, is_direct: bool = False) -> Credit:
    """Return who asked for and who approved an Undo's patch."""
    origin = record.origin
    return Credit(
        undo.asker, undo.approver, is_undo=True, space=origin.space, thread=origin.thread, is_direct=is_direct
    )


def undos_of(record: Record[ChangeReport], report: ChangeReport, app: str) -> Iterator[UndoWrite]:
    """Yield the patches that Undos of this report have made to the app."""
    yield from (undo for undo in report.undo_writes if undo.app == app)
    if app_of(record.session) == app:
        # Version 0.2 stored only a path and a time for each Undo.
        yield from (UndoWrite(app, path, sent_at=time, done_at=time) for path, time in report.patched)
