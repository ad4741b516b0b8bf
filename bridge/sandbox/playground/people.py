"""Defines the people that a visitor to the demo can act as, and the Chat spaces in which they talk."""

from dataclasses import dataclass
from typing import Self

from bridge.sandbox.base.wire import Json
from bridge.sandbox.events import ALEX, SAM, direct_chat, named_space
from bridge.sandbox.events.people import person

JO = person("Jo")
PEOPLE = {"alex": ALEX, "jo": JO, "sam": SAM}
APPROVERS = (ALEX, JO)
TEAM = named_space("Team") | {"displayName": "Agent builders"}


@dataclass(frozen=True)
class Viewer:
    """The person at the page, and the space that they have open."""

    user: Json
    space: Json

    @classmethod
    def of(cls, name: str, chat: str) -> Self:
        """Return a person in the team's space if `chat` is "space", or in their direct chat if it is "dm"."""
        user = PEOPLE[name]
        return cls(user, {"space": TEAM, "dm": direct_chat(user)}[chat])
