"""Implements the fake Chat's methods that read a space and its members.

A `Refusal` with `cause="circumstance"` is an error that even a correct client can get.
"""

import re

from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.chat.state import Space
from bridge.sandbox.chat.switches import ChatSwitches


def space_resource(space: Space) -> Json:
    """Return a space as the API does, which leaves out any flag that is false."""
    return {key: value for key, value in space.resource.items() if value is not False}


def find_direct_chat(spaces: dict[str, Space], user: str) -> Space:
    """Return a person's direct chat with the app, for spaces.findDirectMessage."""
    if re.fullmatch("users/.+@.+", user):
        raise Refusal(403, "An email stands for a user only under user authentication.")
    if not re.fullmatch("users/[0-9]+", user):
        raise Refusal(400, f"name must be users/{{id}}, not {user!r}.")
    for space in reversed(spaces.values()):
        if space.person == user and space.member:
            return space
    raise Refusal(404, f"The app has no direct message with {user}.", cause="circumstance")


def membership(space: Space, name: str, switches: ChatSwitches) -> Json:
    """Return a person's membership of a space, for spaces.members.get."""
    member = name.rpartition("/")[2]
    if "@" in member and switches.member_by_email == "403":
        raise Refusal(403, "An email can't stand for a member here.", cause="circumstance")
    if "@" not in member and not member.isdecimal():
        raise Refusal(400, f"A member is named by a user's id or email, not {member!r}.")
    if member in space.absent:
        raise Refusal(404, f"No membership {name}.", cause="circumstance")
    return {"name": name, "state": "JOINED", "role": "ROLE_MEMBER"}
