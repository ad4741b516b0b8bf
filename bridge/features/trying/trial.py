"""Defines the stored state of a /try test, in which a person talks to an app's customer-facing agent.

Each Chat conversation has at most one test. A *line* is one message said as the customer. A *run* is one pass
through the lines in one session of the agent, and the button "Run again" starts another.
"""

from dataclasses import dataclass

from bridge.api import State

SESSION_PREFIX = "chat-try-"  # tells tests apart from real customers' sessions in Google's logs
LINE_CHARACTERS = 1000


@dataclass(frozen=True)
class Line:
    """One line that a person said as the customer, and what the agent did with it."""

    text: str
    by: str  # the speaker's email
    name: str  # the speaker's name
    reply: str | None = None  # None while the line waits, and empty if the agent gave no text
    route: tuple[str, ...] = ()  # the transfers, guardrails and tools, in order
    seconds: float | None = None  # how long the reply took, or None if none came
    remark: str = ""  # what we tell people about the reply, or about why there is none
    # HANDED_OVER, ENDED or GOES_ON from comparing.py. None if there was no reply, or in older stored data.
    ending: str | None = None
    words_digest: str = ""  # a digest of the whole reply, since `reply` may be truncated


@dataclass(frozen=True)
class Trial:
    """A test: the lines that have been said or wait to be said, and the agent's session that they go to."""

    app: str
    test: str  # the test's id, which changes with Start over
    run: str  # the run's id, which also changes with Run again
    lines: tuple[Line, ...] = ()
    earlier: tuple[Line, ...] = ()  # during Run again, the lines of the previous run, for comparison
    earlier_run: str = ""  # the previous run's id, if its session can still be continued
    cleared: bool = False  # the app's tools have been checked, and any risk accepted
    in_flight: bool = False  # the first waiting line may have reached the agent
    over: bool = False  # the agent's session takes no more lines

    @property
    def session(self) -> str:
        """The name of the agent's session for this run."""
        return f"{self.app}/sessions/{SESSION_PREFIX}{self.run}"

    @property
    def finished(self) -> tuple[Line, ...]:
        """The lines whose outcome is known."""
        return tuple(line for line in self.lines if line.reply is not None)

    @property
    def waiting(self) -> tuple[Line, ...]:
        """The lines that are still to be said."""
        return self.lines[len(self.finished) :]


TRIAL = State("trial", Trial)
