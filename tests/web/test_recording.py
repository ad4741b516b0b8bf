"""A recording's size limit, and what it keeps of a message's styles and chips."""

import json
from types import SimpleNamespace

import pytest

from bridge.base.settings import Settings
from bridge.chat.events import parse_event
from bridge.relay.interactions.asking import request_in
from bridge.sandbox.events import SAM, Events, chip, forwarded
from bridge.sandbox.harness import APP
from bridge.sandbox.replaying.reading import read_cases
from bridge.web.recorder import Disguise, Recorder, recorder

DOC = "https://docs.google.com/document/d/1Hidden_dEf-hIjKlMnOpQrStUvWxYz/edit"


def request_of(event):
    return request_in(parse_event(json.dumps(event).encode()))


@pytest.mark.parametrize("unit", ["utf16", "code_points"])
@pytest.mark.parametrize("format", ["addon", "classic"])
def test_a_disguised_message_asks_what_the_real_one_did(format, unit):
    text = "😀 Sam Example, hidden@example.com, ya29.hidden and Sam Example: mail about Policy now"
    formatted = (
        "😀 _Sam Example_, ~hidden@example.com~, _ya29.hidden_ and `Sam ``Example`: "
        "<mailto:hidden@example.com|mail> about Policy now"
    )
    styled = {"formatted": formatted, "chips": [chip("Policy", DOC)]}
    events = Events(format, offset_unit=unit)
    event = events.message(
        text, user=SAM, before_mention="Sam Example ", forward=forwarded(text, **styled), **styled
    )
    disguise = Disguise(b"key")
    recorded = disguise(event)
    assert [word for word in ("sam", "hidden") if word in json.dumps(recorded).lower()] == []
    real, replayed = request_of(event), request_of(recorded)
    assert (replayed.message, replayed.asides) == (disguise.text(real.message), real.asides)


def test_a_full_recording_stays_full_and_can_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "MOST_BYTES", 5000)
    settings = Settings(app=APP, project_number="1", url="https://a.example/", allow="example.com")
    services = SimpleNamespace(settings=settings, people=None, app_names=SimpleNamespace(titles={}))

    def record(instance, **entry):
        instance._write("spaces/Team", {"time": "2026-01-01T00:00:00Z"} | entry)

    first, events = Recorder(tmp_path, services), Events()
    for answer in ("Short.", "Long. " * 1000):
        record(first, event=events.message("Hello"))
        record(first, request={"message": "Hello"})
        record(first, reply=[{"textChunk": answer}])
    [path] = tmp_path.glob("*.jsonl")
    size = path.stat().st_size
    record(Recorder(tmp_path, services), cancel=True)
    assert path.stat().st_size == size <= 5000
    [case] = read_cases([path])
    assert (len(case.events), [turn.events for turn in case.turns]) == (2, [[{"textChunk": "Short."}]])
    assert "size limit" in case.notes[0]
