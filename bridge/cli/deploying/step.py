"""One change to a project, and the ways that a command gives up."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class DeployStep:
    description: str
    take: Callable[[], object]


class Problem(Exception):
    """Its text names the cause and the fix, and holds no secret."""


@dataclass
class Survey:
    """What turns up while a plan is made, so that it can all be said at once."""

    obstacles: list[str] = field(default_factory=list)  # each says who can lift it
    notes: list[str] = field(default_factory=list)
    needs: dict[str, dict[str, str]] = field(default_factory=dict)  # by project: permissions, and ways round

    def block(self, obstacle: str) -> None:
        self.obstacles += [obstacle] * (obstacle not in self.obstacles)

    def note(self, note: str) -> None:
        self.notes += [note] * (note not in self.notes)
