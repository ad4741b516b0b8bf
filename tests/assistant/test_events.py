"""Every kind of event is parsed, and one that can't be is skipped."""

import json
from importlib.resources import files

import pytest

from bridge.assistant import events
from bridge.assistant.events import parse_event
from bridge.base.logs import Log

DOCUMENT = files("googleapiclient") / "discovery_cache" / "documents" / "ces.v1beta.json"
SCHEMAS = json.loads(DOCUMENT.read_bytes())["schemas"]
FIELDS = SCHEMAS["StreamChatAiAssistantResponse"]["properties"]
ENVELOPE = {"eventId", "eventTime", "sequenceNumber", "turnInProgress"}


def example(schema, depth=6):
    """A value with every documented field filled in."""
    schema = SCHEMAS.get(schema.get("$ref"), schema)
    match schema.get("type"):
        case "object":
            fields = schema.get("properties", {}).items()
            return {
                name: example(f, depth - 1) for name, f in fields if depth > 0 or f.get("type") == "string"
            }
        case "array":
            return [example(schema["items"], depth)]
        case "string" if schema.get("format") == "google-datetime":
            return "2026-01-01T00:00:00Z"
        case "string":
            return "7" if schema.get("format") == "int64" else schema.get("enum", ["text"])[-1]
    return True if schema.get("type") == "boolean" else 7


def skipped(caplog):
    return [record.fields["kind"] for record in caplog.records]


@pytest.mark.parametrize("kind", sorted(FIELDS.keys() - ENVELOPE))
def test_every_kind_in_the_discovery_document_is_parsed(caplog, kind):
    event = parse_event({name: example(FIELDS[name]) for name in (kind, *ENVELOPE)}, Log())
    assert (event.number, len(event.contents), skipped(caplog)) == (7, 1, [])


def test_every_recorded_event_is_parsed(shared, caplog):
    recorded = [raw for path in (shared / "streams").glob("*.json") for raw in json.loads(path.read_bytes())]
    assert recorded
    for raw in recorded:
        event = parse_event(raw, Log())
        assert (event.number, len(event.contents)) == (int(raw["sequenceNumber"]), len(raw.keys() - ENVELOPE))
    assert skipped(caplog) == []


def test_an_unknown_kind_is_logged_by_name_alone_and_its_neighbour_is_kept(caplog):
    event = parse_event({"hologram": {"a": "private"}, "textChunk": "a", "sequenceNumber": "10"}, Log())
    assert (event, skipped(caplog)) == (events.StreamEvent(10, (events.Text(text="a"),)), ["hologram"])
    assert "private" not in repr(vars(caplog.records[0]))


@pytest.mark.parametrize(
    "raw", [{"textChunk": 3}, {"toolCall": "a"}, {"status": {"code": "a"}}, {"uiEvent": []}]
)
def test_a_known_kind_in_an_unknown_shape_is_skipped(caplog, raw):
    assert (parse_event(raw, Log()).contents, skipped(caplog)) == ((), list(raw))


@pytest.mark.parametrize("number", [None, ""])
def test_an_event_with_an_unreadable_number_keeps_its_content(number):
    assert parse_event({"textChunk": "a", "sequenceNumber": number}, Log()).contents == (
        events.Text(text="a"),
    )


def test_the_end_applies_after_whatever_came_with_it():
    event = parse_event({"turnCompleted": {}, "textChunk": "a", "turnMetadata": {}}, Log())
    assert [type(content) for content in event.contents] == [
        events.TurnMetadata,
        events.Text,
        events.Completed,
    ]
