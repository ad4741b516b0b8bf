"""What Chat shows of the app's messages, as lines that stay the same from one run to the next."""

import difflib
import re
from collections.abc import Sequence

from bridge.sandbox.chat import Message
from bridge.sandbox.drawing import draw

Transcript = list[list[str]]  # each message's lines

_CHANGING = re.compile(
    r"(?<=Reference: )[0-9a-f]{12}|(?<=Version: )\S+|(?<=Expires: ).*|https://accounts\.google\.com/\S+"
)
_STOPPED = "Stopped."


def transcript(messages: Sequence[Message]) -> Transcript:
    """Thread by thread, since the order of writes to different threads is chance."""
    threads = list(dict.fromkeys(message.thread for message in messages))
    ordered = sorted(messages, key=lambda message: threads.index(message.thread))
    return [_lines(message, threads.index(message.thread) + 1) for message in ordered]


def _lines(message: Message, thread: int) -> list[str]:
    head = f"── thread {thread}{', private' if message.private_viewer else ''}"
    return [head, *(line.rstrip() for line in _CHANGING.sub("…", draw(message).plain).split("\n"))]


def difference(expected: Transcript, shown: Transcript, name: str) -> list[str]:
    """A unified diff, or nothing if they agree."""
    pairs = zip(expected, shown, strict=False)
    shown = [old if _stopped_alike(old, new) else new for old, new in pairs] + shown[len(expected) :]
    before, after = ([line for message in each for line in message] for each in (expected, shown))
    return list(difflib.unified_diff(before, after, f"expected ({name})", "shown", lineterm=""))


def _stopped_alike(one: list[str], other: list[str]) -> bool:
    """How far an answer has come when a Stop lands is a matter of milliseconds."""
    if _STOPPED not in one or _STOPPED not in other:
        return False
    first, second = (re.sub(r"\W|\[\d+]", "", "".join(m[: m.index(_STOPPED)])) for m in (one, other))
    return first.startswith(second) or second.startswith(first)
