"""The app's commands. Their ids are part of the Chat app's configuration, so they never change."""

from enum import Enum


class Command(Enum):
    HELP = (1, "How to use this app")
    NEW = (2, "Start a new conversation here")
    STOP = (3, "Stop the current answer")
    SESSIONS = (4, "Go back to an earlier conversation")
    FORGET = (5, "Delete this conversation")
    APP = (6, "Choose the app for new conversations")
    STATUS = (7, "Show the version and whether streams work")
    SIGNOUT = (8, "Sign out, and revoke this app's access")

    def __init__(self, command_id: int, description: str) -> None:
        self.command_id = command_id
        self.description = description

    @property
    def slash(self) -> str:
        return f"/{self.name.lower()}"


def command_in(said: str, command_id: int | None) -> Command | None:
    """A quick command has only its id."""
    word = said.split()[:1]
    return next((c for c in Command if (word == [c.slash] if word else command_id == c.command_id)), None)
