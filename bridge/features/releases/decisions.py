"""The pure logic of releases and rollbacks. Each function takes data that was already read, and does no I/O.

A release patches a deployment so that it serves the *candidate* version in place of the *live* one. Its card
is the Chat message on which someone approves that. A `Move` is one past change of a deployment's version,
known either from the app's changelog or from our own record of the releases made in Chat.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

from bridge.api import cards
from bridge.base.app_settings import WRAPPING
from bridge.features.releases.state import Findings, Move, Release
from bridge.studio.resources import AppDeployment, Entry, EvaluationRun
from bridge.studio.verdicts import compare_runs, has_passed, tally_of, verdicts_of
from bridge.studio.versions import version_id, versions_in

MAX_NAMED_EVALUATIONS = 8  # in one line
SAME_MOVE_SECONDS = 60  # how far a changelog entry's time may be from our own record of the same move

SPLIT = (
    "{deployment} splits its traffic between versions, and changing its version could spoil that experiment. "
    "End the split in CX Agent Studio first."
)
RUN_QUOTA = "Google's quota for evaluations ran out. Try again in ten minutes."


def deployments_named(typed: str, deployments: Sequence[AppDeployment]) -> list[AppDeployment]:
    """Return the deployments that a person may mean by an id, a resource name or a title."""
    wanted = _normalized(typed)
    if not wanted:
        return list(deployments)
    wanted_id = wanted.rpartition("/deployments/")[2]  # all of `wanted`, unless it is a resource name
    by_id = [each for each in deployments if _normalized(each.id) == wanted_id]
    return by_id or [each for each in deployments if _normalized(each.title) == wanted]


def _normalized(name: str) -> str:
    """Return the name in lower case, with single spaces and without any quotes around it."""
    return " ".join(name.strip(WRAPPING + "`").casefold().split())


def why_stale(release: Release, deployment: AppDeployment, moves: Sequence[Move]) -> str:
    """Return why a release's card is out of date and must not be acted on, or an empty string if it isn't."""
    if deployment.is_split:
        return SPLIT.format(deployment=release.deployment_title)
    # Another release and its rollback restore the same version, but the card is still out of date.
    has_moved = any(move.time > release.read_at for move in moves)
    if has_moved or version_id(deployment.app_version) != release.live.id:
        return version_changed_message(release)
    return ""


def version_changed_message(release: Release) -> str:
    """Return the message for a card whose deployment has changed version since it was posted."""
    return (
        f"{release.deployment_title} has changed version since this card was made. Use /{release.noun} again."
    )


class ReadBack(Enum):
    """The result of reading a deployment to see whether a patch took effect."""

    APPLIED = auto()
    NOT_YET = auto()
    OTHER_VERSION = auto()  # the deployment serves neither the old version nor the new one


def read_back(release: Release, deployment: AppDeployment) -> ReadBack:
    """Return whether a release's patch took effect, judging by the version that the deployment serves."""
    served = version_id(deployment.app_version)
    if served == release.candidate.id:
        return ReadBack.APPLIED
    return ReadBack.NOT_YET if served == release.live.id else ReadBack.OTHER_VERSION


def findings_of(
    release: Release, run: EvaluationRun, earlier: Iterable[EvaluationRun], titles: Mapping[str, str]
) -> Findings:
    """Judge an evaluation run that has ended.

    It passes only if it ran every evaluation on the candidate version. `earlier` holds previous runs to
    compare with, and `titles` maps evaluation ids to display names.
    """
    tally = tally_of(run)
    examined = len(verdicts_of(run)) or tally.total  # how many evaluations ran, by their results if listed
    problem = ""
    if run.error_info.error_type == "QUOTA_EXHAUSTED":
        problem = RUN_QUOTA
    elif run.state != "COMPLETED":
        problem = "The run was cancelled." if run.state == "CANCELLED" else "The run ended in an error."
    elif version_id(run.app_version) != release.candidate.id:
        problem = "Google doesn't confirm that the run was on this version."
    elif examined < release.evaluating.count:
        problem = f"Only {examined} of the {release.evaluating.count} evaluations ran."
    lines = []
    for label, evaluations in compare_runs(run, earlier).groups():
        names = [cards.clip(titles.get(each, each), 60) for each in evaluations]
        lines.append(f"{label}: {', '.join(cards.first(names, MAX_NAMED_EVALUATIONS))}")
    return Findings(has_passed(run) and not problem, tally, tuple(lines), problem)


def logged_move(served: str, entries: Iterable[Entry]) -> Move | None:
    """Return the move that made a deployment serve the version `served`, according to its changelog.

    `entries` come newest first, and are consumed only as far as needed. An entry may lack its old or its new
    version, in which case the neighbouring entry supplies it.
    """
    # For example, if the newest entry says only "now v2" and the one before says "now v1", the move from v1
    # to v2 is the newest entry.
    later: Entry | None = None  # the oldest entry so far that may have switched to `served`
    for entry in entries:
        old, new = versions_in(entry)  # None where the entry doesn't say
        if new is not None and new != served:
            if later is None:  # the changelog hasn't caught up with the deployment
                return None
            return _move(old=new, new=served, entry=later)
        if old is not None and old != served:
            return _move(old=old, new=served, entry=entry)
        later = entry
    return None


def _move(old: str, new: str, entry: Entry) -> Move:
    return Move(old, new, entry.time, f"by {cards.clip(entry.author, 80) or 'an unnamed author'}")


def own_move_for(old: str, new: str, time: float, moves: Sequence[Move]) -> Move | None:
    """Return the move made in Chat that matches a changelog entry's versions and time, if there is one."""
    alike = [move for move in moves if (move.old, move.new) == (old, new)]
    return next((move for move in reversed(alike) if abs(move.time - time) < SAME_MOVE_SECONDS), None)


def last_move(served: str, logged: Move | None, own: Sequence[Move]) -> Move | None:
    """Return the latest move to the version `served`, from the changelog or from our own records.

    If both describe the same move, ours is preferred, because it names the people.
    """
    latest_own = own[-1:]  # empty if there is none
    if logged:
        same = own_move_for(logged.old, logged.new, logged.time, latest_own)
        if same:
            return same
    known = [move for move in (logged, *latest_own) if move and move.new == served]
    return max(known, key=lambda move: move.time, default=None)
