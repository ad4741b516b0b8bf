"""The people who use the Chat app, and where they use it."""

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
    anchor: str  # the message that a stream replies to; empty where streams can't work
    asker: str  # users/ID
    asker_name: str
    asker_email: str

    @property
    def conversation(self) -> str:
        """The name of the thread or, where there are no threads, of the space."""
        return self.conversation_key.partition(" ")[0]

    @property
    def owner(self) -> str:
        """The person whose rights the conversation uses. It is empty for the service account."""
        return self.conversation_key.partition(" ")[2]

    @property
    def audit_fields(self) -> dict[str, object]:
        """The fields by which a log line names the person and the space."""
        return {"user": self.asker, "email": self.asker_email, "space": self.space}


def key_of_conversation(conversation: str, owner: str) -> str:
    """Return the key under which a conversation is stored.

    When people sign in, each has a conversation of their own in a shared thread, so the key names them too.
    """
    return f"{conversation} {owner}".strip()
