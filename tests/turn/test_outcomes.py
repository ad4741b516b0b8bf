"""What each of Chat's refusals and silences says about what it shows, as a table."""

from dataclasses import replace

import pytest

from bridge.base.errors import GoogleError
from bridge.chat.quota import Priority
from bridge.turn import outcomes
from bridge.turn.shown import Draft, Mark, MessageForm, Part, Shown, Stream
from bridge.turn.writes import Append, Commit, DeleteMessage, DeleteStream, Edit, OpenStream, Post, Write

PART = Part(end=6, digest="hello", last=True)
STREAM = Stream("stream", "token", opened_at=0, progress="", shows=PART)
DRAFT = Draft("draft", part=0, confirmed=True)
IN_DOUBT = Shown(thread="what the write stored as its intent")

OPEN, APPEND, COMMIT = OpenStream(""), Append("stream", "token", [], ""), Commit("stream", "token", [])
DELETE, POST, EDIT = DeleteStream("stream"), Post("draft", {}), Edit("draft", {})
PLAIN = Shown(streams=False)


def streaming(faults=0, **stream):
    return Shown(stream=replace(STREAM, **stream), stream_faults=faults)


def plain(**changes):
    return replace(PLAIN, **changes)


INVALID, GONE = GoogleError(400, "INVALID_ARGUMENT"), GoogleError(404, "NOT_FOUND")
DENIED, BUSY = GoogleError(403, "PERMISSION_DENIED"), GoogleError(429, "RESOURCE_EXHAUSTED")
TIMEOUT, UNSENT = GoogleError(None, "TIMEOUT"), GoogleError(None, "NO_CONNECTION", sent=False)
REPEATED = Shown(mark=Mark.REPEAT)

# Before, the call, its error, after.
TABLE = {
    "no reply leaves the intent": (streaming(), APPEND, TIMEOUT, IN_DOUBT),
    "so does a server error": (PLAIN, POST, GoogleError(500, "INTERNAL"), IN_DOUBT),
    "what was never sent changes nothing": (PLAIN, POST, UNSENT, PLAIN),
    "nor does a full quota": (Shown(), OPEN, BUSY, Shown()),
    "a refused stream means ordinary messages": (Shown(), OPEN, DENIED, PLAIN),
    "an anchor gets time to appear": (Shown(), OPEN, GONE, Shown(stream_faults=1)),
    "but only once": (Shown(stream_faults=1), OPEN, GONE, plain(stream_faults=1)),
    "a 429 may use up the token": (streaming(), APPEND, BUSY, streaming(throttled=True)),
    "which is no fault": (
        streaming(throttled=True),
        APPEND,
        INVALID,
        streaming(throttled=True, unusable=True),
    ),
    "any other refused append is one": (streaming(), APPEND, INVALID, streaming(1, unusable=True)),
    "an invalid commit would be so again": (streaming(), COMMIT, INVALID, streaming(3, unusable=True)),
    "an empty stream that is gone left nothing": (streaming(shows=None), DELETE, GONE, Shown()),
    "one with text may have stayed": (streaming(), DELETE, GONE, REPEATED),
    "a young one was committed": (
        streaming(maybe_committed=True),
        DELETE,
        GONE,
        Shown(parts=(PART,), presumed_commit=True),
    ),
    "unless we deleted it": (streaming(maybe_committed=True, maybe_deleted=True), DELETE, GONE, REPEATED),
    "or it may have expired": (streaming(maybe_committed=True, opened_at=-290), DELETE, GONE, REPEATED),
    "an invalid message is tried smaller": (PLAIN, POST, INVALID, plain(form=MessageForm.HALF_SIZE)),
    "then bare": (plain(form=MessageForm.HALF_SIZE), POST, INVALID, plain(form=MessageForm.TEXT_ONLY)),
    "then halved": (
        plain(form=MessageForm.TEXT_ONLY),
        POST,
        INVALID,
        plain(form=MessageForm.TEXT_ONLY, halvings=1),
    ),
    "a refused apology is the end": (
        plain(form=MessageForm.APOLOGY),
        POST,
        INVALID,
        plain(form=MessageForm.APOLOGY, unreachable=True),
    ),
    "so is a closed space": (PLAIN, POST, DENIED, plain(unreachable=True)),
    "a thread that is gone is replaced": (plain(thread="t"), POST, GONE, plain(thread=outcomes.THREAD_GONE)),
    "so is a deleted draft": (plain(draft=DRAFT), EDIT, GONE, PLAIN),
    "an answer does without the note for phones": (Shown(), POST, DENIED, Shown(phone_note=False)),
    "a leftover that won't go is left": (plain(leftovers=(DRAFT,)), DeleteMessage("draft"), DENIED, PLAIN),
}


@pytest.mark.parametrize(("before", "call", "error", "after"), TABLE.values(), ids=TABLE)
def test_a_failed_write(before, call, error, after):
    write = Write(call, Priority.URGENT, if_done=Shown(thread="done"), if_unclear=IN_DOUBT)
    assert outcomes.failed(before, write, error, now=10) == after


def test_a_post_whose_id_is_taken_had_arrived():
    write = Write(POST, Priority.URGENT, PLAIN, if_unclear=plain(draft=replace(DRAFT, confirmed=False)))
    assert outcomes.failed(PLAIN, write, GoogleError(409, "ALREADY_EXISTS"), now=10) == plain(draft=DRAFT)


@pytest.mark.parametrize(("code", "may_still_land"), [(None, True), (504, True), (500, False)])
def test_an_edit_spoils_its_draft_only_while_it_may_still_land(code, may_still_land):
    write = Write(
        EDIT, Priority.URGENT, PLAIN, if_unclear=plain(draft=replace(DRAFT, late_edit_possible=True))
    )
    after = outcomes.failed(plain(draft=DRAFT), write, GoogleError(code, ""), now=10)
    assert after.draft.late_edit_possible is may_still_land
