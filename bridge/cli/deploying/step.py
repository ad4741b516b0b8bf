"""One change to a project, and the way that a command gives up."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class DeployStep:
    description: str
    take: Callable[[], object]


class Problem(Exception):
    """Its text names the cause and the fix, and holds no secret."""
