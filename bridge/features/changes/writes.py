"""Defines what is stored about a turn's writes: its tool calls, their changelog entries, and their Undos.

A turn is one request to the assistant, with its answer. All of this is kept in the turn's `ChangeReport`,
from which report.py draws a message. The database holds names, times and digests, and never a field's value.
A changelog entry's *sides* are the resource before and after the change.
"""

from dataclasses import dataclass
from enum import StrEnum

from bridge.api import DAY, Scope, State
from bridge.studio.resources import app_among, path_of
from bridge.turn.changes import is_write

KEY = "writes"  # identifies the report among the records that a turn stores
CLOCK_SECONDS = 2  # how far our clock and Google's may differ
UNNAMED = "?"  # stands for the path of a resource that a call doesn't name


@dataclass(frozen=True)
class WritingCall:
    """A call of a tool that writes, or of one that isn't known to be read-only, such as a script."""

    call: str  # the call's id; a call that a script made has the id `SCRIPT/NUMBER`
    tool: str
    resource: str  # the resource's name or, if it is being created, its parent's
    fields: tuple[str, ...] = ()  # the top-level fields of its update mask, in plain words
    failed: bool = False
    values: tuple[str, ...] = ()  # a digest of each value that it sent for those fields
    called_at: float | None = None  # by Google's clock, where the event had a time
    answered_at: float | None = None


class Whose(StrEnum):
    """Whether a changelog entry was made by the turn that the report is about."""

    OURS = "ours"
    CONTESTED = "contested"  # this turn may have made it, but the evidence doesn't settle that
    OTHER = "other"


@dataclass(frozen=True)
class Found:
    """A changelog entry from the time of the turn."""

    app: str
    entry: str  # the entry's id
    path: str
    headline: str
    author: str  # as the changelog has it
    fields: tuple[str, ...]  # the top-level fields that changed, if its sides were read
    whose: Whose
    no_undo: str  # why the change can't be undone, or empty if it can
    call: str = ""  # the id of this turn's call that made it
    credit: str = ""  # who asked for the change, if another turn or an Undo made it
    sides_read: bool = False
    values: tuple[str, ...] = ()  # a digest of each changed field's new value
    restores_secret: bool = False  # an Undo would bring back a value that diffs hide

    @property
    def resource(self) -> str:
        return f"{self.app}/{self.path}".rstrip("/")


@dataclass(frozen=True)
class UndoWrite:
    """A patch that an Undo made. It leaves a changelog entry of its own."""

    app: str
    path: str
    sent_at: float
    done_at: float
    fields: tuple[str, ...] = ()  # in plain words
    values: tuple[str, ...] = ()  # a digest of each value that it put back
    asker: str = ""  # a name
    approver: str = ""  # a name, if a second person approved it
    caller: str = ""  # the email of whoever's rights it used, if that is known


@dataclass(frozen=True)
class DirectWrite:
    """A write that another feature made with a call of its own, such as a release."""

    path: str  # of the resource, within its app
    verb: str  # "create", "update" or "delete"
    sent_at: float
    done_at: float
    caller: str = ""  # the email of whoever's rights it used, if that is known


@dataclass(frozen=True)
class CreditedWrite:
    """A direct write, with the people who asked for it and the thread in which they did."""

    write: DirectWrite
    words: str  # to follow its entry's headline, such as "a release by Pat"
    space: str
    thread: str
    is_direct: bool  # the space is someone's direct chat with the bridge


@dataclass(frozen=True)
class CreditedWrites:
    """The latest direct writes to one app, oldest first."""

    writes: tuple[CreditedWrite, ...] = ()


class Search(StrEnum):
    """The progress of the search for a turn's entries in the changelog."""

    BEGUN = "begun"
    SLOW = "slow"  # still polling, and the thread has been told that nothing has been found yet
    OVER = "over"
    REFUSED = "refused"  # Google doesn't let us read the changelog
    SIGNED_OUT = "signed_out"  # the asker's sign-in has ended
    FAILED = "failed"  # the last poll failed


@dataclass(frozen=True)
class ChangeReport:
    """The writes that one turn attempted, and the changelog entries that were found for them."""

    calls: tuple[WritingCall, ...] = ()
    approved: str = ""  # the tool whose call was approved for this turn, if any
    approver: str = ""  # the name of the person who approved that call
    since: float = 0  # the start of the period in which the turn could write
    until: float = 0  # the end of that period, or zero while the turn runs
    ended_at: float = 0
    search: Search = Search.BEGUN
    found: tuple[Found, ...] = ()
    unlisted: int = 0  # how many entries were left out of `found` for lack of room
    undos: int = 0  # how many Undos have been requested
    undone: tuple[str, ...] = ()  # the ids of the entries that have been undone
    undo_writes: tuple[UndoWrite, ...] = ()
    patched: tuple[tuple[str, float], ...] = ()  # each Undo's path and time, as version 0.2 stored them
    claimed: tuple[str, ...] = ()  # a line for each write that the tool's own result confirmed
    undo_failure: str = ""  # why the latest Undo failed, if it did
    undone_by: str = ""  # who undid the change, if the report shows that in place of a separate message
    asked_assistant: bool = False  # someone has asked the assistant to undo it

    @property
    def ours(self) -> list[Found]:
        """The changelog entries that this turn made."""
        return [each for each in self.found if each.whose is Whose.OURS]

    @property
    def not_undone(self) -> list[Found]:
        """The entries that this turn made, and that have not been undone."""
        return [each for each in self.ours if each.entry not in self.undone]

    @property
    def matched(self) -> list[Found]:
        """The entries that this turn made, or may have made."""
        return [each for each in self.found if each.whose is not Whose.OTHER]

    @property
    def expected_calls(self) -> list[WritingCall]:
        """The calls that should each have an entry, including failed calls that took effect anyway."""
        writes = [call for call in self.calls if is_write(call.tool)]
        paths_written = {path_of(call.resource) for call in writes if not call.failed}
        # These resources have an entry that no successful call explains.
        unexplained_paths = {each.path for each in self.matched} - paths_written
        calls_with_entry = {each.call for each in self.ours}

        def took_effect_anyway(call: WritingCall) -> bool:
            return call.call in calls_with_entry or path_of(call.resource) in unexplained_paths

        return [call for call in writes if not call.failed or took_effect_anyway(call)]

    @property
    def expects_change(self) -> bool:
        """Whether an approval or one of the turn's calls suggests that something changed."""
        return bool(self.approved or self.expected_calls)

    @property
    def lacks_entries(self) -> bool:
        """Whether no entry has been found, or fewer than the turn's calls should have made."""
        return len(self.matched) < max(1, len(self.expected_calls))

    @property
    def is_waiting(self) -> bool:
        """Whether the changelog is still being polled for an expected change."""
        return self.search in (Search.BEGUN, Search.SLOW) and self.expects_change and self.lacks_entries

    def covered_calls(self, app: str) -> set[str]:
        """Return the ids of the calls that the turn's approval covered.

        An approval covers one call of the approved tool in `app`, which is the conversation's app. If that
        call runs a script, the script's own calls are covered too.
        """
        tool = self.approved.rpartition("/")[2]  # without any prefix
        scripts = [call for call in self.calls if not is_write(call.tool)]
        for covered in (*self.expected_calls, *scripts):
            if covered.tool == tool and app_among([app], covered.resource) == app:
                inner_calls = {each.call for each in self.calls if each.call.startswith(f"{covered.call}/")}
                return {covered.call} | inner_calls
        return set()

    def awaits_entry_for(self, path: str) -> bool:
        """Whether an entry for that resource may yet turn out to be this turn's."""
        paths = {path_of(call.resource) for call in self.expected_calls}
        return self.is_waiting and (path in paths or UNNAMED in paths)


REPORT = State("changes", ChangeReport, Scope.SESSION)
CREDITED_WRITES = State("credited_writes", CreditedWrites, Scope.SHARED, lifetime=90 * DAY)
