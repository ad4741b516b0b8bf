"""Decides what /watch still has to report to a Chat space, when to post it, and in which words.

A *watch* is a space's subscription to an app. It wakes once in each *round*, a fixed period of a few minutes,
and compares the app's cached activity with what it has already reported. Anything new is posted as a
*digest*. A *reading* is one refresh of that cache from Google. This module does no I/O.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeVar

from bridge.api import Scope, State, cards
from bridge.features.watching.activity import LAG_SECONDS, RUN_SECONDS, AppActivity, SeenChange, SeenRun

T = TypeVar("T")

FIRST_DIGEST_SECONDS = 86_400  # how far back a watch's first digest looks
# All watches wake in the first seconds of each round, so that one reading serves them all.
ROUND_SECONDS, STAGGER_SECONDS = 240, 20
FRESH_SECONDS = STAGGER_SECONDS + 5  # how long a finished reading can be reused by other watches
PROMISED_SECONDS = 300  # a change should be reported within this time
QUIET_SECONDS = 30  # a burst of changes is over after this long without another

MAX_CHANGES = 15  # how many lines of a digest describe changes
MAX_RUNS = 5
MAX_COUNTED_AUTHORS = 5
REMEMBERED_RUNS = 300  # how many reported runs a watch remembers, besides those still in the cache

Paragraph = tuple[str, ...]  # a heading, and its lines


@dataclass(frozen=True)
class Watch:
    """A space's subscription to an app, with a record of what has been reported to it so far."""

    app: str
    owner: str  # the id of the signed-in user whose credentials it uses, or empty for the service account
    began: float
    personal: bool  # the watch uses a person's credentials, or is in their direct chat
    external: bool  # outsiders can join its space
    checked: float = 0  # the start of the last round that was reported, or 0 before the first digest
    changes: tuple[str, ...] = ()  # the ids of recent changelog entries that have been dealt with
    runs: tuple[str, ...] = ()  # the ids of the evaluation runs that have been reported
    running: tuple[str, ...] = ()  # the ids of the runs that haven't ended yet
    digests: int = 0  # how many it has posted
    refused: bool = False  # Google refused the last reading

    @property
    def since(self) -> float:
        """The time after which there may be changes that the watch hasn't seen."""
        return self.checked - LAG_SECONDS if self.checked else self.began - FIRST_DIGEST_SECONDS


WATCH = State("watch", Watch, Scope.SPACE)


@dataclass(frozen=True)
class Byline:
    """Who is behind a change."""

    words: str  # such as "by kim@example.com", or "asked by Alex, approved by Pat"
    link: str = ""  # to the thread in which it was made


@dataclass(frozen=True)
class ChangeLine:
    """A digest's line about one or more changes."""

    text: str
    link: str = ""


@dataclass(frozen=True)
class _GroupKey:
    """What changes must have in common to share a line."""

    byline: Byline
    path: str
    what: str


def round_of(time: float) -> float:
    """Return the start of the round that a time falls in."""
    return time // ROUND_SECONDS * ROUND_SECONDS


def is_current(watch: Watch, seen: AppActivity, now: float) -> bool:
    """Return whether the cached activity is recent enough for the watch, so that no new reading is needed.

    Its age counts from the end of its reading. Otherwise a slow reading would never be recent enough.
    """
    just_finished = seen.finished_at >= max(round_of(now), now - FRESH_SECONDS)
    # A reading that was interrupted and then resumed may have begun days before the watch did.
    began_late_enough = seen.at >= watch.began - FRESH_SECONDS
    return seen.covers(watch.since) and just_finished and began_late_enough


def untold_changes(watch: Watch, seen: AppActivity) -> list[SeenChange]:
    """Return the changes that the space hasn't been told of."""
    told = set(watch.changes)
    return [each for each in seen.changes if each.id not in told and each.time > watch.since]


def untold_runs(watch: Watch, seen: AppActivity) -> list[SeenRun]:
    """Return the ended runs that the space hasn't been told of."""
    told, awaited = set(watch.runs), set(watch.running)
    oldest = max(watch.began - FIRST_DIGEST_SECONDS, watch.since - RUN_SECONDS)
    ended = (run for run in seen.runs if run.has_ended and run.id not in told)
    return [run for run in ended if run.time > oldest or run.id in awaited]


def should_wait_for_quiet(changes: Sequence[SeenChange], now: float) -> bool:
    """Whether to delay the digest: more changes may follow, and the first isn't overdue yet."""
    if not changes:
        return False
    times = [each.time for each in changes]
    post_by = min(times) + PROMISED_SECONDS - STAGGER_SECONDS
    can_wait = now + QUIET_SECONDS < post_by
    is_burst_going_on = max(times) > now - QUIET_SECONDS
    return can_wait and is_burst_going_on


def caught_up(watch: Watch, seen: AppActivity, held_back: Collection[str]) -> Watch:
    """Return the watch with all of the activity marked as reported, except the entries that are held back."""
    watch = replace(watch, checked=max(watch.checked, round_of(seen.at)), refused=False)
    changes = (each.id for each in seen.changes if each.time > watch.since and each.id not in held_back)
    ended = dict.fromkeys(run.id for run in seen.runs if run.has_ended)
    no_longer_cached = [run_id for run_id in watch.runs if run_id not in ended]
    reported = (*no_longer_cached[-REMEMBERED_RUNS:], *ended)
    running = (run.id for run in seen.runs if not run.has_ended)
    return replace(watch, changes=tuple(changes), runs=reported, running=tuple(running))


def describe_runs(runs: Sequence[SeenRun]) -> list[Paragraph]:
    """Describe the latest runs, newest first, and count the others."""
    newest_first = sorted(runs, key=lambda run: run.time, reverse=True)
    paragraphs = [_describe_run(run) for run in newest_first[:MAX_RUNS]]
    if rest := newest_first[MAX_RUNS:]:
        outcomes = Counter(map(_outcome_of, rest))
        counted = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        paragraphs.append((cards.more(len(rest), "evaluation run"), f"{counted}."))
    return paragraphs


def describe_changes(changes: Sequence[SeenChange], bylines: Mapping[str, Byline]) -> list[ChangeLine]:
    """Describe the latest changes, newest first, and count the others by their authors.

    Identical changes share a line. The lines are shared out among the authors, so that one person's bulk
    import can't crowd out a colleague's edit. `bylines` is keyed by the id of the changelog entry.
    """
    groups: dict[_GroupKey, list[SeenChange]] = defaultdict(list)
    oldest_first = sorted(changes, key=lambda each: each.time)
    for each in reversed(oldest_first):
        byline = bylines.get(each.id) or Byline(f"by {each.author or 'an unnamed author'}")
        groups[_GroupKey(byline, each.path, each.what)].append(each)
    with_own_line = set(round_robin(groups, lambda key: key.byline.words)[:MAX_CHANGES])
    lines = []
    others: Counter[str] = Counter()  # how many changes have no line, by the words of their byline
    for key, alike in groups.items():
        if key in with_own_line:
            lines.append(_describe_alike(alike, key.byline))
        else:
            others[key.byline.words] += len(alike)
    for words, count in others.most_common(MAX_COUNTED_AUTHORS):
        lines.append(ChangeLine(f"{_more_changes(count)} {words}"))
    remaining = sum(count for _, count in others.most_common()[MAX_COUNTED_AUTHORS:])
    if remaining:
        lines.append(ChangeLine(f"{_more_changes(remaining)} by others"))
    return lines


def round_robin(items: Iterable[T], owner_of: Callable[[T], str]) -> list[T]:
    """Reorder items so that each owner's first comes before anyone's second: a1 a2 b1 becomes a1 b1 a2."""
    queues: dict[str, list[T]] = defaultdict(list)
    for item in items:
        queues[owner_of(item)].append(item)
    return [item for turn in zip_longest(*queues.values()) for item in turn if item is not None]


def _describe_alike(alike: Sequence[SeenChange], byline: Byline) -> ChangeLine:
    text = alike[0].what
    fields = dict.fromkeys(field for each in alike for field in each.fields or ())
    if fields and all(each.fields is not None for each in alike):  # a partial list would mislead
        text = cards.clip(f"{text}: {', '.join(fields)}", 200)
    text += f", {byline.words}"
    if len(alike) > 1:
        text += f" ({len(alike):,} times)"
    return ChangeLine(text, byline.link)


def _more_changes(count: int) -> str:
    return "…and 1 more change" if count == 1 else f"…and {count:,} more changes"


def _describe_run(run: SeenRun) -> Paragraph:
    heading = f"Evaluation run {run.title or run.id}"
    if run.by:
        heading += f", by {run.by}"
    results = run.tally.in_words() if run.total else "It had no results"
    if run.state != "COMPLETED":
        ending = "It was cancelled." if run.state == "CANCELLED" else "It ended in an error."
        if run.passed or run.failed:
            return heading, f"{ending} Until then, {results}."
        return heading, ending
    before = f" Before: {run.before.in_words()}." if run.before else ""
    return heading, f"{results}.{before}", *(run.verdicts or ())


def _outcome_of(run: SeenRun) -> str:
    if run.state == "CANCELLED":
        return "cancelled"
    if run.failed:
        return "with failures"
    if run.errored or run.state == "ERROR":
        return "with errors"
    return "passed" if run.tally.all_passed else "skipped in part or in full"
