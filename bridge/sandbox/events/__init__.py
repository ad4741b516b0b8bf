"""Builds the events that Chat posts to an app, and the people, spaces and attachments in them."""

from bridge.sandbox.events.builder import ENDPOINT_URL, Events, thread_of
from bridge.sandbox.events.content import chip, drive_file, forwarded
from bridge.sandbox.events.people import (
    ALEX,
    DM,
    SAM,
    SPACE,
    THREADED_DM,
    direct_chat,
    direct_message,
    named_space,
    person,
)

__all__ = [
    "ALEX",
    "DM",
    "ENDPOINT_URL",
    "SAM",
    "SPACE",
    "THREADED_DM",
    "Events",
    "chip",
    "direct_chat",
    "direct_message",
    "drive_file",
    "forwarded",
    "named_space",
    "person",
    "thread_of",
]
