"""The stored state of a test. Each conversation has at most one, which its buttons name."""

from dataclasses import dataclass

from bridge.api import State

SESSION_PREFIX = "chat-try-"  # Google logs these sessions among customers'


@dataclass(frozen=True)
class Spoken:
    """One line that a person said as the customer, and what the agent did with it."""

    text: str
    by: str  # an email
    name: str
    reply: str | None = None  # until the line is settled
    route: tuple[str, ...] = ()
    seconds: float | None = None  # of a reply that was heard
    remark: str = ""
    # How the turn ended, as one of the texts in comparing.py. None if it was stored before this was kept.
    ending: str | None = None
    words_digest: str = ""  # of the whole reply, since `reply` may be cut


@dataclass(frozen=True)
class Trial:
    """A test: the lines that have been said or wait to be said, and the agent's session that they go to."""

    app: str
    test: str  # an id, which Start over changes
    run: str  # another, which Run again changes too
    lines: tuple[Spoken, ...] = ()
    earlier: tuple[Spoken, ...] = ()  # during Run again, the run to compare with
    earlier_run: str = ""  # its id, if it could go on
    cleared: bool = False  # its tools have been looked at, and any risk accepted
    in_flight: bool = False  # the first unsettled line may have reached the agent
    over: bool = False  # its session takes no more lines

    @property
    def session(self) -> str:
        return f"{self.app}/sessions/{SESSION_PREFIX}{self.run}"

    @property
    def settled(self) -> tuple[Spoken, ...]:
        return tuple(line for line in self.lines if line.reply is not None)

    @property
    def waiting(self) -> tuple[Spoken, ...]:
        return self.lines[len(self.settled) :]


TRIAL = State("trial", Trial)
