"""Decides which of the bridge's writes made each entry of an app's changelog.

An entry doesn't say which turn (one request to the assistant, with its answer) caused it, so this module goes
by evidence. Each tool call of a turn, and each Undo, becomes a *claim*: a write that could have made an entry
for a certain resource in a certain period. Where several claims fit the same entries, they are told apart by
the values that they sent, and then by their order. An entry that still can't be assigned is *contested*.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bridge.features.changes.writes import CLOCK_SECONDS, UNNAMED, ChangeReport, DirectWrite, UndoWrite
from bridge.studio.resources import app_among, path_of
from bridge.turn.changes import is_write
from bridge.turn.resources import words

UNENDED_TURN_SECONDS = 3600  # so that a turn which crashed doesn't claim entries for ever

_ENTRY_VERBS = ("create", "update", "delete")
# How Google's addresses for service accounts end. An alias in a recording has none of these endings.
_ACCOUNT_ENDINGS = (
    ".iam.gserviceaccount.com",
    "@appspot.gserviceaccount.com",
    "@developer.gserviceaccount.com",
)


@dataclass(frozen=True)
class EntryFacts:
    """The facts about a changelog entry that are compared with the claims."""

    id: str
    path: str
    time: float
    author: str
    verb: str = "update"
    kind: str = ""  # the type of the resource, in plain words
    fields: tuple[str, ...] = ()  # the fields that changed; empty if the entry wasn't read in full
    values: tuple[str, ...] = ()  # a digest of each changed field's new value


@dataclass(frozen=True, eq=False)
class WriteClaim:
    """A write that the bridge made or relayed, which may be the cause of a changelog entry."""

    owner: str  # identifies the turn or the Undo that made the write
    call: str  # the id of the tool call; empty if the bridge made the write itself
    tool: str
    path: str
    start: float
    end: float
    caller: str = ""  # the email of the account that made the call; may be empty for the service account
    fields: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    failed: bool = False

    @property
    def verb(self) -> str:
        """The first word of the tool's name, such as "update" for `update_agent`."""
        return words(self.tool).partition(" ")[0]

    @property
    def is_direct(self) -> bool:
        """Whether the bridge made the call itself, and not through the assistant."""
        return self.tool in _ENTRY_VERBS and not self.call

    @property
    def makes_one_entry(self) -> bool:
        """Whether the write makes one entry. A script, an import or a restore can make any number."""
        return self.verb in _ENTRY_VERBS

    @property
    def has_known_resource(self) -> bool:
        """Whether we know which resource the write was for."""
        names_only_the_parent = self.verb == "create" and self.path == ""  # the empty path is the app's
        return self.path != UNNAMED and not names_only_the_parent


@dataclass(frozen=True)
class Verdict:
    """Which of the bridge's writes made a changelog entry, and which could have."""

    made_by: WriteClaim | None  # None if the entry is contested
    claims: tuple[WriteClaim, ...]  # every claim that fits the entry


def turn_claims(
    owner: str, report: ChangeReport, app: str, apps: Sequence[str], caller: str
) -> list[WriteClaim]:
    """Return a claim for each of a turn's calls to `app`.

    `owner` is the id of the turn's report, `apps` lists all configured apps, and `caller` is the email of the
    account that made the calls.
    """
    since = report.since
    until = report.until or since + UNENDED_TURN_SECONDS
    claims = []
    for call in report.calls:
        if app_among(apps, call.resource) != app:
            continue
        # The report's period includes a margin for clock differences, which `could_have_made` adds again.
        start, end = since + CLOCK_SECONDS, until - CLOCK_SECONDS
        if call.called_at is not None and since <= call.called_at <= until:
            start = call.called_at
        # A call that failed by timing out can still take effect later, so its period isn't shortened.
        if call.answered_at is not None and start <= call.answered_at <= until and not call.failed:
            end = call.answered_at
        path = path_of(call.resource)
        claims.append(
            WriteClaim(
                owner, call.call, call.tool, path, start, end, caller, call.fields, call.values, call.failed
            )
        )
    return claims


def undo_claim(owner: str, undo: UndoWrite) -> WriteClaim:
    """Describe an Undo's patch as a write that may have made a changelog entry."""
    return WriteClaim(
        owner,
        call="",
        tool="update",
        path=undo.path,
        start=undo.sent_at,
        end=undo.done_at,
        caller=undo.caller,
        fields=undo.fields,
        values=undo.values,
    )


def direct_claim(write: DirectWrite) -> WriteClaim:
    """Describe another feature's own call as a write that may have made a changelog entry."""
    owner = f"{write.path}@{write.sent_at}"
    return WriteClaim(
        owner,
        call="",
        tool=write.verb,
        path=write.path,
        start=write.sent_at,
        end=write.done_at,
        caller=write.caller,
    )


def could_have_made(claim: WriteClaim, edit: EntryFacts) -> bool:
    """Return whether a write fits a changelog entry, judging by its time, author and resource."""
    if not claim.start - CLOCK_SECONDS <= edit.time <= claim.end + CLOCK_SECONDS:
        return False
    if _is_by_another_person(edit, claim.caller) or _is_by_another_account(edit, claim):
        return False
    if not claim.makes_one_entry:
        # A script can explain any entry but a new version, which an evaluation saves for itself.
        return is_write(claim.tool) or not edit.path.startswith("versions/")
    if claim.verb != edit.verb:
        return False
    if not claim.has_known_resource:
        # The rest of the tool's name is the resource's type, such as "agent" in `update_agent`.
        return edit.kind == words(claim.tool).partition(" ")[2]
    within_update_mask = not claim.fields or set(map(words, edit.fields)) <= set(claim.fields)
    return claim.path == edit.path and within_update_mask


def attribute(edits: Sequence[EntryFacts], claims: Sequence[WriteClaim]) -> dict[str, Verdict]:
    """Return a verdict for each entry that some claim fits, by the entry's id. `edits` come oldest first."""
    verdicts = {}
    candidates: dict[EntryFacts, list[WriteClaim]] = {}
    for edit in edits:
        fitting = [claim for claim in claims if could_have_made(claim, edit)]
        if one_entry_claims := [claim for claim in fitting if claim.makes_one_entry]:
            candidates[edit] = sorted(one_entry_claims, key=_likeliest_first)
        elif fitting:  # only scripts, imports and the like fit
            fitting.sort(key=lambda claim: not is_write(claim.tool))  # known writes come before scripts
            made_by = fitting[0] if _have_one_owner(fitting) else None
            verdicts[edit.id] = Verdict(made_by, tuple(fitting))
    for group in _competing_groups(candidates):
        pairs = _pair_up({edit: candidates[edit] for edit in edits if edit in group})
        verdicts |= {edit.id: Verdict(pairs.get(edit), tuple(candidates[edit])) for edit in group}
    return verdicts


def _likeliest_first(claim: WriteClaim) -> tuple[bool, bool, float]:
    """Return a sort key that prefers claims with a known resource, then successful ones, then early ones."""
    return not claim.has_known_resource, claim.failed, claim.start


def _is_by_another_person(edit: EntryFacts, caller: str) -> bool:
    """Return whether the entry's author is a person other than the one whose rights made the call.

    Google doesn't document who the author of the assistant's edits is, but it can't be an unrelated person.
    """
    author = edit.author.lower()
    return "@" in author and author != caller and not author.endswith(".gserviceaccount.com")


def _is_by_another_account(edit: EntryFacts, claim: WriteClaim) -> bool:
    """Return whether the entry's author is a service account other than the one that made a direct call.

    The assistant's calls are exempt, since Google may make them under an account of its own.
    """
    author = edit.author.lower()
    is_not_the_caller = bool(claim.caller) and author != claim.caller
    return claim.is_direct and is_not_the_caller and author.endswith(_ACCOUNT_ENDINGS)


def _have_one_owner(claims: Sequence[WriteClaim]) -> bool:
    return len({claim.owner for claim in claims}) == 1


def _competing_groups(candidates: dict[EntryFacts, list[WriteClaim]]) -> Iterator[set[EntryFacts]]:
    """Split the entries into groups that have no claim in common."""
    groups: list[tuple[set[EntryFacts], set[WriteClaim]]] = []
    for edit, fitting in candidates.items():
        edits, claims = {edit}, set(fitting)
        # Merge every earlier group that shares a claim with this entry.
        overlapping = [(entries, writes) for entries, writes in groups if not claims.isdisjoint(writes)]
        for group_edits, group_claims in overlapping:
            groups.remove((group_edits, group_claims))
            edits |= group_edits
            claims |= group_claims
        groups.append((edits, claims))
    return (edits for edits, _ in groups)


def _pair_up(candidates: dict[EntryFacts, list[WriteClaim]]) -> dict[EntryFacts, WriteClaim]:
    """Pair as many of a group's entries with their claims as the evidence allows.

    `candidates` maps each entry to the claims that fit it. Three filters are tried in order, and an entry is
    paired as soon as a filter leaves only claims of a single turn or Undo.
    """
    unused_claims = {claim for fitting in candidates.values() for claim in fitting}
    if len(candidates) > len(unused_claims):
        return {}  # there are more entries than writes, so someone else made at least one entry
    pairs: dict[EntryFacts, WriteClaim] = {}
    for narrow in (_with_same_values, _unfiltered, _not_failed):
        for edit, fitting in candidates.items():
            remaining = narrow(edit, [claim for claim in fitting if claim in unused_claims])
            if edit not in pairs and _have_one_owner(remaining):
                pairs[edit] = remaining[0]
                unused_claims.remove(remaining[0])
    # Writes that didn't overlap made their entries in the same order, however the clocks differ.
    unpaired = [edit for edit in candidates if edit not in pairs]
    in_order = sorted(unused_claims, key=lambda claim: claim.start)
    are_sequential = all(one.end < later.start for one, later in pairwise(in_order))
    if len(unpaired) == len(in_order) and are_sequential:
        for edit, claim in zip(unpaired, in_order, strict=True):
            if claim in candidates[edit]:
                pairs[edit] = claim
    return pairs


def _with_same_values(edit: EntryFacts, claims: list[WriteClaim]) -> list[WriteClaim]:
    return [claim for claim in claims if edit.values and set(edit.values) <= set(claim.values)]


def _unfiltered(edit: EntryFacts, claims: list[WriteClaim]) -> list[WriteClaim]:
    return claims


def _not_failed(edit: EntryFacts, claims: list[WriteClaim]) -> list[WriteClaim]:
    return [claim for claim in claims if not claim.failed]
