"""Defines what the bridge stores about a session, which is one conversation on the assistant's side."""

from dataclasses import dataclass

from bridge.assistant.history import Baseline


@dataclass(frozen=True)
class Session:
    """A stored session. The assistant keeps the messages, and the bridge keeps only these facts."""

    name: str  # the assistant's resource name for the session
    space: str  # the Chat space where the session began
    starter: str  # the id of the user who began it
    owner: str  # the id of the user whose credentials it uses, or empty for the service account
    title: str
    names_thread: bool  # whether the title is also used as the title of a thread in a direct chat
    baseline: Baseline | None  # where the assistant's history ended before the latest request was sent
    quiet_at: float | None  # when the answer to that request ended
    used: bool  # whether any request may have reached the assistant
    answered: bool  # whether the assistant has certainly stored a request in this session
    removed: bool  # whether /forget or the Chat app's removal from the space is deleting the session
    hold_until: float  # until this time, an earlier request or cancellation may still reach the assistant
    active_at: float  # when the session was last used
    # Everyone who has written in the session since its last approved change, by email or else by user id.
    contributors: tuple[str, ...]

    @property
    def id(self) -> str:
        """The last part of its resource name."""
        return self.name.rpartition("/")[2]
