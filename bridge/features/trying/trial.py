"""The stored state of a test. Each conversation has at most one, which its buttons name."""

from dataclasses import dataclass

from bridge.api import State

SESSION_PREFIX = "chat-try-"  # Google logs these sessions among customers'
LINE_CHARACTERS = 1000


@dataclass(frozen=True)
class Line:
    """One line that a person said as the customer, and what the agent did with it."""

    text: str
    by: str  # the speaker's email
    name: str
    reply: str | None = None  # None while the line waits, and empty if the agent gave no text
    route: tuple[str, ...] = ()  # the transfers, guardrails and tools, in order
    seconds: float | None = None  # how long the reply took, or None if none came
    remark: str = ""  # what we tell people about the reply, or about why there is none
    # How the turn ended, as one of the texts in comparing.py. None if it was stored before this was kept.
    ending: str | None = None
    words_digest: str = ""  # of the whole reply, since `reply` may be cut


@dataclass(frozen=True)
class Trial:
    """A test: the lines that have been said or wait to be said, and the agent's session that they go to."""

    app: str
    test: str  # an id, which Start over changes
    run: str  # another, which Run again changes too
    lines: tuple[Line, ...] = ()
    earlier: tuple[Line, ...] = ()  # during Run again, the run to compare with
    earlier_run: str = ""  # its id, if it could go on
    cleared: bool = False  # the app's tools have been checked, and any risk accepted
    in_flight: bool = False  # the first waiting line may have reached the agent
    over: bool = False  # its session takes no more lines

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
