"""The core as a table: what Chat has confirmed, what the assistant has said, and so the next write."""

from dataclasses import replace

import pytest

from bridge.assistant.events import Snapshot, Status, Text
from bridge.chat.quota import Priority
from bridge.turn import outcomes
from bridge.turn.answer import Answer
from bridge.turn.endings import Ending
from bridge.turn.frame import Frame
from bridge.turn.next_write import next_write, reconcile
from bridge.turn.shown import Shown
from bridge.turn.wanted import render
from bridge.turn.writes import (
    Append,
    Commit,
    DeleteMessage,
    DeleteStream,
    Edit,
    OpenStream,
    PatchStream,
    Post,
)

FRAME = Frame("turn", "users/1", "projects/p/locations/us/apps/a", "https://bridge.example", started_at=0)
HELLO, MORE, END = Text(text="Hello.\n\n"), Text(text="More.\n\n"), Ending.ANSWERED
OTHER = Snapshot(2, (Text(text="Other.\n\n"),))
WORKING = Status(message="Working")
# In a history, these stand for the core's next write and what became of it. A number is the time.
DONE, UNCLEAR = "done", "unclear"
URGENT, TEXT, PROGRESS = Priority.URGENT, Priority.TEXT, Priority.PROGRESS


def write_after(history, shown):
    answer, now = Answer(FRAME, ()), 0

    def plan():
        wanted = render(answer, now)
        return next_write(wanted, reconcile(wanted, shown), now)

    for step in history:
        if step is DONE:
            shown = outcomes.succeeded(plan(), name="stream", token="token")
        elif step is UNCLEAR:
            shown = plan().if_unclear
        elif isinstance(step, Ending):
            answer.end(step)
        elif isinstance(step, int):
            now = step
        else:
            answer.fold(step, now)
    return plan()


def summary(write):
    """Its call, its priority, and which of the answer's words it carries."""
    return write and (
        type(write.call),
        write.priority,
        [w for w in ("Hello", "More", "Other") if w in repr(write.call)],
    )


STREAMS = {
    "a stream opens without text": ([HELLO], (OpenStream, URGENT, [])),
    "nothing new, no write": ([DONE], None),
    "progress alone can wait": ([DONE, WORKING], (PatchStream, PROGRESS, [])),
    "the first text is urgent": ([DONE, HELLO], (Append, URGENT, ["Hello"])),
    "chunks between two writes go together": ([DONE, HELLO, MORE], (Append, URGENT, ["Hello", "More"])),
    "later text is appended": ([DONE, HELLO, DONE, MORE], (Append, TEXT, ["More"])),
    "a snapshot that differs replaces": ([DONE, HELLO, DONE, OTHER], (PatchStream, TEXT, ["Other"])),
    "a snapshot that repeats adds nothing": ([DONE, HELLO, DONE, Snapshot(2, (HELLO,))], None),
    "the commit carries the rest": ([DONE, HELLO, DONE, MORE, END], (Commit, URGENT, ["More"])),
    "after the commit, nothing": ([DONE, HELLO, END, DONE], None),
    "an old stream is committed in time": ([DONE, HELLO, MORE, DONE, 261], (Commit, URGENT, [])),
    "and the answer goes on in another": ([DONE, HELLO, MORE, DONE, 261, DONE], (OpenStream, URGENT, [])),
    "a stream in doubt is deleted": ([DONE, HELLO, UNCLEAR], (DeleteStream, URGENT, [])),
    "and written again whole": (
        [DONE, HELLO, UNCLEAR, MORE, DONE, DONE],
        (Append, URGENT, ["Hello", "More"]),
    ),
    "an unclear commit is probed by a delete": ([DONE, HELLO, END, UNCLEAR], (DeleteStream, URGENT, [])),
    "three faults end streaming": ([HELLO, *[DONE, UNCLEAR, DONE] * 3], (Post, URGENT, ["Hello"])),
    "phones get a note after a minute": ([DONE, 61], (Post, URGENT, [])),
}
MESSAGES = {
    "a draft is posted at once": ([], (Post, URGENT, [])),
    "nothing new, no write": ([HELLO, DONE], None),
    "the first text is urgent": ([DONE, HELLO], (Edit, URGENT, ["Hello"])),
    "an edit carries all the text": ([HELLO, DONE, MORE], (Edit, TEXT, ["Hello", "More"])),
    "progress alone can wait": ([HELLO, DONE, WORKING], (Edit, PROGRESS, ["Hello"])),
    "a quick answer ends in its draft": ([DONE, HELLO, END], (Edit, URGENT, ["Hello"])),
    "a slow one ends in a message that notifies": ([DONE, HELLO, 20, END], (Post, URGENT, ["Hello"])),
    "and then its draft is cut down": ([DONE, HELLO, 20, END, DONE], (Edit, TEXT, [])),
    "an unclear post is repeated": ([HELLO, UNCLEAR], (Post, URGENT, ["Hello"])),
    "a draft that a late edit could spoil is deleted": ([DONE, HELLO, UNCLEAR], (DeleteMessage, URGENT, [])),
    "and posted again": ([DONE, HELLO, UNCLEAR, DONE], (Post, URGENT, ["Hello"])),
}


@pytest.mark.parametrize(("history", "expected"), STREAMS.values(), ids=STREAMS)
def test_with_streams(history, expected):
    assert summary(write_after(history, Shown())) == expected


@pytest.mark.parametrize(("history", "expected"), MESSAGES.values(), ids=MESSAGES)
def test_with_ordinary_messages(history, expected):
    assert summary(write_after(history, Shown(streams=False))) == expected


def test_a_repeated_post_keeps_its_id_and_a_replacement_gets_another():
    first, repeated, replaced = (
        write_after(history, Shown(streams=False)).call.id
        for history in ([], [UNCLEAR], [DONE, HELLO, UNCLEAR, DONE])
    )
    assert first == repeated != replaced


def test_nothing_is_written_once_chat_is_out_of_reach():
    assert write_after([HELLO], replace(Shown(), unreachable=True)) is None
