"""A reply's bytes become the same objects, however they are framed and split."""

import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.assistant import framing
from bridge.assistant.framing import read_objects
from bridge.base.errors import GoogleError
from bridge.base.memory import TooLarge
from bridge.sandbox.serving.framing import Framer

SSE = "text/event-stream"
FRAMINGS = ["sse", "sse_crlf", "json_array"]
AWKWARD = st.lists(
    st.sampled_from(["\n\n", "\r", "data: ", '"', "\\", "]", "},", "é", "😀", "\u2028", "\x85", "\x00", "a"])
).map("".join)
EVENTS = st.lists(st.fixed_dictionaries({"textChunk": AWKWARD | st.text(max_size=20)}), max_size=5)
ERROR = {"error": {"code": 503, "message": "Später", "status": "UNAVAILABLE"}}


def framed(form, events):
    framer = Framer(form)
    return framer.content_type, b"".join(map(framer.event, events)) + framer.end()


def pieces(data, size):
    return (data[start : start + size] for start in range(0, len(data), size))


@pytest.mark.parametrize("form", FRAMINGS)
@settings(max_examples=60)
@given(events=EVENTS, data=st.data())
def test_events_survive_any_split(form, events, data):
    content_type, body = framed(form, events)
    cuts = sorted(data.draw(st.sets(st.integers(0, len(body)))) | {0, len(body)})
    chunks = (body[start:end] for start, end in itertools.pairwise(cuts))
    assert list(read_objects(content_type, chunks)) == events
    assert list(read_objects(content_type, pieces(body, 1))) == events


@pytest.mark.parametrize("form", FRAMINGS)
def test_the_recordings_survive_being_split_at_every_byte(shared, form):
    recordings = [json.loads(path.read_bytes()) for path in (shared / "streams").glob("*.json")]
    assert recordings
    for events in recordings:
        content_type, body = framed(form, events)
        assert list(read_objects(content_type, pieces(body, 1))) == events


@pytest.mark.parametrize("form", FRAMINGS)
def test_an_event_is_passed_on_without_waiting_for_the_next(form):
    framer = Framer(form)

    def chunks():
        yield framer.event({"textChunk": "a"})
        pytest.fail("it read on")

    assert next(read_objects(framer.content_type, chunks())) == {"textChunk": "a"}


@pytest.mark.parametrize("form", FRAMINGS)
def test_a_reply_cut_at_any_byte_gives_whole_events_and_at_most_an_unclear_error(form):
    events = [{"textChunk": "é😀"}, {"textChunk": "two"}]
    content_type, body = framed(form, events)
    for end in range(1, len(body)):
        read, errors = [], []
        try:
            read.extend(read_objects(content_type, iter([body[:end]])))
        except GoogleError as error:
            errors.append(error)
        assert read == events[: len(read)]
        assert body[:end].count(b"}") - len(read) <= 1
        assert not any(error.certain for error in errors)


@pytest.mark.parametrize(
    "body",
    [
        b'data:{"a": 1}\n\n',
        b'data: {"a":\ndata: 1}\n\n',
        b': ping\n\nevent: message\nid: 4\nretry: 10\ndata: {"a": 1}\n\n',
        b'data: {"a": 1}\r\r',
        b'data: {"a": 1}',
        b'data: 7\n\ndata: {"a": 1}\n\n',
    ],
)
def test_other_legal_sse_is_read(body):
    assert list(read_objects("Text/Event-Stream; charset=UTF-8", pieces(body, 3))) == [{"a": 1}]


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_error_as_bare_text_after_the_last_event_is_recognised(size, indent):
    body = b'data: {"a": 1}\n\n' + json.dumps(ERROR, indent=indent, ensure_ascii=False).encode() + b"\n"
    assert list(read_objects(SSE, pieces(body, size))) == [{"a": 1}, ERROR]


@pytest.mark.parametrize(("content_type", "body"), [(SSE, b"data: {oops\n\n"), ("text/html", b"<html>")])
def test_what_is_not_json_is_a_broken_stream(content_type, body):
    with pytest.raises(GoogleError, match="BROKEN_STREAM"):
        list(read_objects(content_type, iter([body])))


@pytest.mark.parametrize(
    ("content_type", "start"), [(SSE, b'data: {"a": "'), ("application/json", b'[{"a": "')]
)
def test_an_endless_event_is_refused(monkeypatch, content_type, start):
    monkeypatch.setattr(framing, "EVENT_BYTES", 10_000)
    with pytest.raises(TooLarge):
        list(read_objects(content_type, itertools.chain([start], [b"a" * 1000] * 12)))


@pytest.mark.parametrize("form", FRAMINGS)
def test_the_limit_is_on_one_event_and_not_on_the_reply(monkeypatch, form):
    monkeypatch.setattr(framing, "EVENT_BYTES", 10_000)
    events = [{"textChunk": "a" * 8000}] * 10
    content_type, body = framed(form, events)
    assert list(read_objects(content_type, pieces(body, 1000))) == events
