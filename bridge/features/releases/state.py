"""Defines what is stored about a release or a rollback: only names and counts, never a version's content.

An app has an editable *draft* and saved *versions*, and a *deployment* serves one of them to customers. A
release saves the draft as a version, runs the app's evaluations on it and, once approved, patches the
deployment to serve it. A rollback returns to the previous version. Either is shown on one Chat message, its
*card*.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from bridge.api import DAY, Scope, State
from bridge.studio.verdicts import Tally
from bridge.studio.versions import DRAFT

WAITING_SECONDS = DAY  # how long a card waits for a click before it expires


class ReleaseStage(StrEnum):
    """How far a release has come. A rollback skips the stages of the evaluations."""

    CHOOSING = "choosing"  # saving the draft, or finding the version to go back to
    COMPARING = "comparing"
    CAUTION = "caution"  # real tools could fire, so the evaluations wait for a click
    STARTING_RUN = "starting_run"
    RUN_SENT = "run_sent"  # the run may have started, and we don't know its name
    RUNNING = "running"
    DECIDING = "deciding"
    APPROVED = "approved"
    PATCH_SENT = "patch_sent"  # the deployment may have changed, and hasn't been read back


@dataclass(frozen=True)
class VersionLabel:
    """Names a version. The id is DRAFT for the draft, and empty if a deployment names no version."""

    id: str = ""
    title: str = ""
    saved_at: float = 0

    @property
    def is_fixed(self) -> bool:
        """Whether this is a saved version, as opposed to the draft or an unknown one."""
        return self.id not in ("", DRAFT)


@dataclass(frozen=True)
class Actor:
    """The person who takes a step. If users sign in to the bridge, the step runs with their credentials."""

    owner: str = ""  # the user's id if users sign in, or empty if the service account is used
    email: str = ""
    name: str = ""


@dataclass(frozen=True)
class Findings:
    """What the evaluations found out about the version."""

    has_passed: bool = False
    tally: Tally = field(default_factory=Tally)
    verdicts: tuple[str, ...] = ()  # lines that name evaluations, such as "Newly failing: Late return"
    problem: str = ""  # why there is no full result


@dataclass(frozen=True)
class Evaluating:
    """The evaluations of one release."""

    count: int = 0  # how many evaluations the app has
    risks: tuple[str, ...] = ()  # a line for each real tool or service that a run could call
    starter: Actor = Actor()
    asked_at: float = 0  # when they were started by a click, if they were
    attempt: int = 0  # how many runs have been started
    sent_at: float = 0
    run: str = ""  # the id of the latest run
    results_done: int = 0
    results_expected: int = 0
    findings: Findings = Findings()


@dataclass(frozen=True)
class Release:
    """A proposal to make one deployment serve another version."""

    app: str
    deployment: str  # the deployment's id
    deployment_title: str
    proposer: Actor
    is_rollback: bool = False
    stage: ReleaseStage = ReleaseStage.CHOOSING
    live: VersionLabel = VersionLabel()  # what the deployment served when it was read
    read_at: float = 0
    candidate: VersionLabel = VersionLabel()  # the version that the deployment would serve instead
    reverses_rollback: bool = False  # the candidate was itself rolled back
    headlines: tuple[str, ...] = ()  # a line for each resource that differs between the versions
    is_uncompared: bool = False  # a rollback went on although the versions couldn't be read
    authors: tuple[str, ...] = ()  # who edited those resources
    diff_retries: int = 0  # how often someone has clicked "Try again" after the diff couldn't be read
    diff_reader: Actor = Actor()  # who clicked it last; the diff is read with their credentials
    evaluating: Evaluating = Evaluating()
    reviewers: tuple[str, ...] = ()
    approver: Actor = Actor()
    approved_at: float = 0
    sent_at: float = 0  # when the deployment's patch was sent
    is_acknowledged: bool = False  # Google answered the patch
    setback: str = ""  # why the last approval couldn't be carried out
    failures: int = 0  # failed calls in a row
    verdict: str = ""  # the opening words of the closed card, such as "Released by Pat"

    @property
    def noun(self) -> str:
        """The word for it in messages: "release" or "rollback"."""
        return "rollback" if self.is_rollback else "release"

    @property
    def has_diff(self) -> bool:
        """Whether the versions differ, or may."""
        return bool(self.headlines) or self.is_uncompared

    @property
    def waits_for_a_person(self) -> bool:
        """Whether nothing more happens until someone clicks a button on the card."""
        return self.stage in (ReleaseStage.CAUTION, ReleaseStage.DECIDING)

    @property
    def is_approved(self) -> bool:
        """Whether it has been approved, so that the deployment is being changed or is about to be."""
        return self.stage in (ReleaseStage.APPROVED, ReleaseStage.PATCH_SENT)

    @property
    def may_run_again(self) -> bool:
        """Whether the evaluations may be run again, because none failed but they didn't all pass."""
        is_inconclusive = self.is_unproven and not self.evaluating.findings.tally.failed
        return self.stage is ReleaseStage.DECIDING and self.evaluating.count > 0 and is_inconclusive

    @property
    def is_unproven(self) -> bool:
        """Whether this is a release, and not a rollback, whose evaluations haven't passed."""
        return not (self.is_rollback or self.evaluating.findings.has_passed)


@dataclass(frozen=True)
class Move:
    """One change of the version that a deployment serves."""

    old: str  # a version's id, or empty if there was none
    new: str
    time: float
    by: str  # words to follow "Released", such as "by Pat, proposed by Alex"
    is_rollback: bool = False
    space: str = ""  # where it was decided, if that was in Chat
    headline: str = ""  # the line that /watch shows for the move, if it was decided in Chat


@dataclass(frozen=True)
class Moves:
    """The latest moves of one deployment that were made from Chat, oldest first."""

    moves: tuple[Move, ...] = ()


@dataclass(frozen=True)
class DeploymentLock:
    """A lock that lets only one release at a time read and change a deployment."""

    release: str  # the record id of the release that holds the lock
    until: float


RELEASE = State("release", Release, Scope.SPACE)
MOVES = State("deployment_moves", Moves, Scope.SHARED, lifetime=90 * DAY)
LOCK = State("deployment_lock", DeploymentLock, Scope.SHARED, lifetime=DAY)
