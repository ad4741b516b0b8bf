"""Defines the people who use the Chat app, and where in Chat their requests come from.

A conversation is one thread or, where Chat has no threads, a whole space or direct chat. `stored_as` gives a
field's name in the stored JSON.
"""

from dataclasses import dataclass
from typing import Annotated

from bridge.base.values import stored_as


@dataclass(frozen=True)
class Person:
    """Someone who has used the Chat app."""

    id: str  # users/ID
    email: str
    name: str
    direct_chat: str | None = None  # the space of their direct chat with the app, if they have used one


@dataclass(frozen=True)
class Origin:
    """Who asked for something, and where in Chat the reply belongs."""

    space: str
    thread: str
    conversation_key: Annotated[str, stored_as("place")]  # see `key_of_conversation`
    # The message that a streamed answer replies to. It is empty where Chat can't stream.
    anchor: str
    asker: str  # users/ID
    asker_name: str
    asker_email: str

    @property
    def conversation(self) -> str:
        """The name of the thread or, where there are no threads, of the space."""
        conversation, _, _ = self.conversation_key.partition(" ")
        return conversation

    @property
    def owner(self) -> str:
        """The id of the signed-in user whose credentials the conversation uses.

        It is empty if the conversation uses the service account.
        """
        _, _, owner = self.conversation_key.partition(" ")
        return owner

    @property
    def audit_fields(self) -> dict[str, object]:
        """The fields by which a log line names the person and the space."""
        return {"user": self.asker, "email": self.asker_email, "space": self.space}


def key_of_conversation(conversation: str, owner: str) -> str:
    """Return the key under which a conversation is stored.

    When people sign in, each person has a separate conversation in a shared thread, so the key includes
    `owner`, the person's user id. Without sign-in, `owner` is empty.
    """
    return f"{conversation} {owner}".strip()
