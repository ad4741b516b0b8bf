"""Renders the app's Chat messages as a transcript, and compares a transcript with an expected one.

A transcript is plain text that stays the same from one run to the next. Replays of recorded conversations use
transcripts to check that the bridge still shows the same messages.
"""

import difflib
import re
from collections.abc import Collection, Sequence

from bridge.sandbox.chat import Message
from bridge.sandbox.display.drawing import draw

Transcript = list[list[str]]  # each message's lines

# Text that differs between runs: error references, versions, expiry times and sign-in links.
_CHANGING = re.compile(
    r"(?<=Reference: )[0-9a-f]{12}|(?<=Version: )\S+|(?<=Expires: ).*|https://accounts\.google\.com/\S+"
)
_STOPPED = "Stopped."  # the line that ends an answer which someone stopped
_NOT_WORDS = re.compile(r"\W|\[\d+]")  # spaces, punctuation and the numbers of citations


def transcript(messages: Sequence[Message]) -> Transcript:
    """Draw the messages, thread by thread."""
    threads = list(dict.fromkeys(message.thread for message in messages))
    return [_lines(message, threads.index(message.thread) + 1) for message in by_thread(messages)]


def by_thread(messages: Sequence[Message]) -> list[Message]:
    """Group messages by thread, since writes to different threads can land in any order."""
    threads = list(dict.fromkeys(message.thread for message in messages))
    return sorted(messages, key=lambda message: threads.index(message.thread))


def _lines(message: Message, thread: int) -> list[str]:
    head = f"── thread {thread}{', private' if message.private_viewer else ''}"
    return [head, *(line.rstrip() for line in _CHANGING.sub("…", draw(message).plain).split("\n"))]


def in_expected_order(shown: Transcript, expected: Transcript, raced: Collection[int]) -> Transcript:
    """Reorder `shown` so that messages whose order is unpredictable are at their expected positions.

    `raced` holds the indexes in `expected` of the messages that were posted concurrently with another.
    """
    rest = list(shown)
    found: list[int] = []
    for index in sorted(raced):
        # Among identical messages, take the message nearest to the expected position. `len(found)` makes up
        # for the messages already removed from `rest`.
        equal = [place for place, message in enumerate(rest) if message == expected[index]]
        if equal:
            del rest[min(equal, key=lambda place: abs(place + len(found) - index))]
            found.append(index)
    for index in found:
        rest.insert(index, expected[index])
    return rest


def difference(expected: Transcript, shown: Transcript, name: str, *, exact: bool = True) -> list[str]:
    """Return a unified diff from the expected messages to the shown messages, or [] if they agree.

    `name` labels the expected side. If `exact` is false, a stopped answer may have more or less text than
    expected.
    """
    if not exact:
        pairs = zip(expected, shown, strict=False)
        # Count a stopped answer that differs only in length as equal, by putting the expected one in.
        surplus = shown[len(expected) :]
        shown = [old if _stopped_alike(old, new) else new for old, new in pairs] + surplus
    return unified_diff(expected, shown, f"expected ({name})", "shown")


def unified_diff(old: Transcript, new: Transcript, old_name: str, new_name: str) -> list[str]:
    """Return the lines of a unified diff between two transcripts."""
    before = [line for message in old for line in message]
    after = [line for message in new for line in message]
    return list(difflib.unified_diff(before, after, old_name, new_name, lineterm=""))


def _stopped_alike(one: list[str], other: list[str]) -> bool:
    """Return whether two messages are the same stopped answer, cut off at possibly different points."""
    if _STOPPED not in one or _STOPPED not in other:
        return False
    # A message's lines are its heading, the answer, and then everything from "Stopped." onwards.
    one_end, other_end = one.index(_STOPPED), other.index(_STOPPED)
    if one[0] != other[0] or one[one_end:] != other[other_end:]:
        return False
    one_answer, other_answer = one[1:one_end], other[1:other_end]
    if any(map(_is_text, one_answer)) != any(map(_is_text, other_answer)):
        return False  # only one of them was stopped before its text began
    shorter, longer = sorted((_words(one_answer), _words(other_answer)), key=len)
    return longer.startswith(shorter)


def _words(lines: list[str]) -> str:
    return _NOT_WORDS.sub("", "".join(lines))


def _is_text(line: str) -> bool:
    """Return whether a line holds answer text, as opposed to being blank or a progress step ("▸ …")."""
    return bool(_words([line])) and not line.startswith("▸ ")
