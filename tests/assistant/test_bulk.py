"""What is kept of a reply that is too large to hold, and what it may cost."""

import json
import tracemalloc
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.assistant import reader
from bridge.assistant.client import Assistant
from bridge.assistant.framing import read_objects
from bridge.assistant.history import JOB_STATUS, Baseline
from bridge.assistant.pending import Pending, pending_in
from bridge.assistant.reader import Reader
from bridge.base import memory
from bridge.base.errors import GoogleError
from bridge.base.memory import Claim, TooLarge
from bridge.turn import answer

SESSION = "projects/demo/locations/us/apps/support/assistantSessions/a"
PENDING = {"status": "PENDING", "operation": "operations/1"}
TEXT = st.text('"\\[]{},a\né😀\ud83d', max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
)
BULK = {
    "a string": lambda size: '"' + "a" * size + '"',
    "emoji": lambda size: '"' + "😀 and words " * (size // 15) + '"',
    "tiny values": lambda size: "[" + "{}," * (size // 3) + "0]",
    "keys": lambda size: "{" + "".join(f'"{n:060}":0,' for n in range(size // 65)) + '"z":0}',
}


def pieces(text, size=65536):
    data = text.encode(errors="backslashreplace")
    return (data[start : start + size] for start in range(0, len(data), size))


def read_event(event):
    [read] = read_objects("application/json", pieces(json.dumps([event])))
    return read


def assistant_with(reply):
    return Assistant(SimpleNamespace(call=lambda call: call.read(pieces(json.dumps(reply)))))


def said(role, *chunks):
    return {"role": role, "chunks": list(chunks)}


@settings(max_examples=150)
@given(skipped=VALUES, kept=VALUES, size=st.integers(1, 40), escaped=st.booleans(), depth=st.integers(0, 8))
def test_values_are_skipped_and_read_as_json_reads_them(skipped, kept, size, escaped, depth):
    first, second = (json.dumps(value, ensure_ascii=escaped) for value in (skipped, kept))
    source = Reader(pieces(f"{'[' * depth}{first}{']' * depth} {second} {second}", size), Claim(), 10**6)
    source.skip()
    assert (source.whole(), source.abridged(), source.peek()) == (kept, kept, "")


@pytest.mark.parametrize("bulk", BULK)
@pytest.mark.parametrize(
    ("content_type", "form"),
    [("text/event-stream", "data: %s\n\n"), ("application/json", '[{"resumeSnapshot":{"events":[%s]}}]')],
    ids=["event", "snapshot"],
)
def test_bulk_is_not_held_and_what_follows_it_is(monkeypatch, bulk, content_type, form):
    monkeypatch.setattr(memory, "SHARED_BYTES", 0)  # as when other turns have it all
    result = (
        '{"toolResponse":{"response":{"a":' + BULK[bulk](4_000_000) + "," + json.dumps(PENDING)[1:] + "}}"
    )
    chunks = list(pieces(form % result))
    tracemalloc.start()
    try:
        [event] = read_objects(content_type, iter(chunks))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    [event] = event.get("resumeSnapshot", {}).get("events", [event])
    assert list(pending_in(event["toolResponse"]["response"])) == [Pending("operations/1", "")]
    assert peak < 2_500_000


def test_a_scripts_last_line_survives_a_long_output():
    response = {"stdout": "noise\n" * 100_000 + json.dumps(PENDING)}
    assert (
        len(
            list(pending_in(read_event({"toolResponse": {"response": response}})["toolResponse"]["response"]))
        )
        == 1
    )


def test_a_large_ordinary_result_is_whole():
    event = {"toolResponse": {"response": {"agents": [{"instruction": "a" * 20_000}] * 100}}}
    assert read_event(event) == event


def test_text_is_whole_for_as_far_as_an_answer_goes_and_is_seen_to_go_on():
    text = "".join(f"{n} " for n in range(200_000))
    read = read_event({"textChunk": text})["textChunk"]
    assert read.startswith(text[: answer.MAX_CHARACTERS + 1])
    assert len(read) < len(text)


def test_a_card_is_never_thinned_out():
    card = {"confirmationRequest": {"confirmationId": "a", "targets": [{"action": "DELETE"}] * 100}}
    snapshot = {"resumeSnapshot": {"events": [{"toolResponse": {"response": {"a": [{}] * 20_000}}}, card]}}
    assert read_event(snapshot)["resumeSnapshot"]["events"][1] == card
    with pytest.raises(TooLarge):
        read_event({"confirmationRequest": {"targets": [{}] * 20_000}})


def test_the_largest_claims_give_way_and_small_ones_always_fit():
    third = memory.SHARED_BYTES // 3
    with Claim() as first, Claim() as second, Claim() as third_one:
        first.add(third)
        second.add(third)
        with pytest.raises(TooLarge):
            third_one.add(third)
        third_one.add(third // 4)
        first.close()
        first.add(third)  # by a thread that hasn't noticed
        third_one.resize(third)


def test_a_long_history_is_read_in_outline_up_to_the_baseline(monkeypatch):
    monkeypatch.setattr(memory, "SHARED_BYTES", 0)
    job = {"typedPayload": {"type": JOB_STATUS, "value": {"job_id": "j", "status": "DONE"}}}
    bulk = [{"text": "😀" * 5000}, {"toolResponse": {"response": {"a": [{}] * 2000}}}]
    earlier = [said("model", *bulk)] * 50 + [said("model", job), said("model", job, *bulk)]
    reply = {"messages": [*earlier, said("user", {"text": "Why?"}), said("model", bulk[1], {"text": "So."})]}
    session = assistant_with(reply).read(SESSION, since := Baseline(52))
    assert (session.baseline.count, session.job_status("j")["status"]) == (54, "DONE")
    assert [message.is_job_status for message in session.messages[49:52]] == [False, True, False]
    assert session.exchange(since, "Why?").reply[0].text == "So."


def test_a_history_counts_for_as_long_as_it_is_held(monkeypatch):
    monkeypatch.setattr(memory, "SHARED_BYTES", 1_500_000)
    assistant = assistant_with({"messages": [said("model", {"text": "a" * 30_000})] * 35})
    held = assistant.read(SESSION, Baseline())
    with pytest.raises(GoogleError, match="REPLY_TOO_LARGE"):
        assistant.read(SESSION, Baseline())
    del held
    assert len(assistant.read(SESSION, Baseline()).messages) == 35


def test_a_copy_is_verbatim_or_refused():
    def call(call):
        posted.append(call.body)
        return call.read(pieces(json.dumps({"messages": messages})))

    posted, messages = (
        [],
        [said("model", {"text": "a" * 2 * reader.MAX_TEXT_CHARACTERS, "unknown": [1.5, None]})],
    )
    Assistant(SimpleNamespace(call=call)).copy(SESSION, SESSION + "2")
    assert posted[-1]["assistantSessionMessages"] == messages
    messages *= 5
    with pytest.raises(GoogleError, match="REPLY_TOO_LARGE"):
        Assistant(SimpleNamespace(call=call)).copy(SESSION, SESSION + "3")
    assert posted[-1] is None
