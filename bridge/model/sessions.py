"""One of the assistant's sessions, as far as the bridge keeps track of it."""

from dataclasses import dataclass

from bridge.assistant.history import Baseline


@dataclass(frozen=True)
class Session:
    """One conversation with the assistant, which keeps its history. store/tables.py explains each field."""

    name: str
    space: str
    starter: str
    owner: str
    title: str
    names_thread: bool
    baseline: Baseline | None
    quiet_at: float | None
    used: bool
    answered: bool
    removed: bool
    hold_until: float
    active_at: float
    contributors: tuple[str, ...]  # emails, or users' ids where the email wasn't known

    @property
    def id(self) -> str:
        """The last part of its resource name."""
        return self.name.rpartition("/")[2]
