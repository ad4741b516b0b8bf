"""A recording's size limit, and what it keeps of a message's styles and chips."""

import json

import pytest

from bridge.chat.events import parse_event
from bridge.diff import compare
from bridge.model.requests import request_in
from bridge.recording import Disguise, folder
from bridge.sandbox.events import SAM, Events, chip, forwarded
from bridge.sandbox.replaying.reading import read_cases
from bridge.sandbox.testbed.harness import APP
from bridge.studio.masking import holds_secret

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
    assert (replayed.message, replayed.remarks) == (disguise.text(real.message), real.remarks)


def test_a_full_recording_stays_full_and_can_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "MAX_BYTES", 5000)

    def instance():
        return folder.Folder(tmp_path, Disguise(b"key"), {})

    def record(writer, **entry):
        writer.append("spaces/Team", {"time": "2026-01-01T00:00:00Z"} | entry, {})

    first, events = instance(), Events()
    for answer in ("Short.", "Long. " * 1000):
        record(first, event=events.message("Hello"))
        record(first, request={"message": "Hello"})
        record(first, reply=[{"textChunk": answer}])
    [path] = tmp_path.glob("*.jsonl")
    size = path.stat().st_size
    record(instance(), cancel=True)
    assert path.stat().st_size == size <= 5000
    [case] = read_cases([path])
    assert (len(case.events), [turn.events for turn in case.turns]) == (2, [[{"textChunk": "Short."}]])
    assert "size limit" in case.notes[0]


def tool(secret):
    return {
        "name": f"{APP}/tools/{'a1' * 16}",
        "openApiTool": {"apiAuthentication": {"bearerTokenConfig": {"token": secret}}},
        "customHeaders": {"X-Shop": secret},
        "variableDeclarations": [{"name": "db_password", "schema": {"default": secret}}],
        "code": f'password = "{secret}"\nget("https://shop:{secret}@localhost/?token={secret}9")',
        "instruction": f"Be kind.\nSend Bearer {secret}0123456789abcdef",
    }


@pytest.mark.parametrize("field", [*tool("")][1:])
def test_a_recorded_changelog_has_no_credential_and_gives_the_same_diff(field):
    sides = tool("hush0ne1"), tool("hushTw02")
    entry = {"call": {"path": f"/v1beta/{APP}/changelogs/1"}, "response": {"sides": list(sides)}}
    recorded = Disguise(b"key")(entry)["response"]["sides"]
    assert "hush" not in json.dumps(recorded)
    assert recorded[0]["name"].endswith("a1" * 16)
    real, replayed = (
        compare({field: old[field]}, {field: new[field]}, APP) for old, new in (sides, recorded)
    )
    assert real
    assert replayed == real
    assert holds_secret({field: recorded[0][field]})


def test_a_recording_keeps_references_and_schemas_but_no_headers_value():
    kept = {"token": "$context.variables.token", "properties": {"password": {"type": "STRING"}}}
    response = kept | {"customHeaders": {"X-Shop": "hush"}}
    recorded = Disguise(b"key")({"call": {"path": "/v1beta/x"}, "response": response})["response"]
    assert recorded.pop("customHeaders")["X-Shop"].startswith("REMOVED")
    assert recorded == kept


def test_a_resource_in_a_tools_result_has_no_credential_and_a_table_keeps_its_header():
    events = [{"toolResponse": {"response": tool("hush0ne1")}}, {"toolCall": {"args": {"header": "Score"}}}]
    recorded = json.dumps(Disguise(b"key")({"reply": events}))
    assert "hush" not in recorded
    assert "Score" in recorded


def test_an_evaluations_conversation_is_not_recorded():
    evaluation = {"displayName": "Late return", "golden": {"turns": [{"text": "I live at 1 Elm Road"}]}}
    recorded = json.dumps(Disguise(b"key")({"call": {"path": "/v1beta/x"}, "response": evaluation}))
    assert "Elm" not in recorded
    assert "Late return" in recorded


def test_the_endpoints_address_is_not_recorded():
    event = {"action": {"actionMethodName": "https://hush.example/"}, "function": "https://hush.example/"}
    assert "hush" not in json.dumps(Disguise(b"key")(event))
