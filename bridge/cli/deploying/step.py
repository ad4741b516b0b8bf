"""The parts of a deploy plan: its steps, the obstacles to it, and the error that stops a command.

The *operator* is the person who runs the command.
"""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class DeployStep:
    """One change to a project. The plan shows its description, and calling `take` makes the change."""

    description: str
    take: Callable[[], object]


class Problem(Exception):
    """Stops a command. Its text is printed, so it must name the cause and the fix, and hold no secret."""


@dataclass
class Preflight:
    """Collects obstacles and notes while a plan is made, so that the operator sees them all at once."""

    obstacles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # For each project id, the permissions that the operator needs there. Each maps to advice on how to deploy
    # without it, or to "".
    needs: dict[str, dict[str, str]] = field(default_factory=dict)

    def block(self, obstacle: str) -> None:
        """Record something that stops the deploy. The text should say who can remove it."""
        if obstacle not in self.obstacles:
            self.obstacles.append(obstacle)

    def note(self, note: str) -> None:
        """Record something that the plan should mention, but that doesn't stop the deploy."""
        if note not in self.notes:
            self.notes.append(note)
