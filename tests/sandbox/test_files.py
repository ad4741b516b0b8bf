import json

import pytest

from bridge.sandbox.replaying.files import BadFile, app_named_in, read_recording, read_values

EVENTS = [{"textChunk": "né\u2028🙂"}, {"somethingNew": {}}, {"turnCompleted": {}}]
ARRAY = json.dumps(EVENTS, indent=2, ensure_ascii=False)
SSE = ": hello\n\ndata:\n\n" + "\n\n".join(f"data: {json.dumps(each, ensure_ascii=False)}" for each in EVENTS)


@pytest.mark.parametrize("text", [ARRAY, SSE])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_recording_is_read_however_it_was_saved(tmp_path, text, encoding, newline):
    (tmp_path / "turn").write_text(text, encoding, newline=newline)
    assert read_recording(tmp_path / "turn") == EVENTS


@pytest.mark.parametrize(
    ("read", "data", "message"),
    [
        (read_values, b"", "the file is empty"),
        (read_values, b'{\n "type": }', "line 2, column 10: not valid JSON"),
        (read_values, b'{"type": "\xe9"}', "byte 10: not utf-8 text"),
        (read_values, b"[" * 100_000, "nested too deeply"),
        (read_recording, b'{"type": "MESSAGE"}', "top level: expected an array"),
        (read_recording, b"[]", "none of the assistant's events"),
        (read_recording, b"[{}, 7]", "event 2: expected an object, but found a number"),
        (read_recording, b'[{"textChunk": null}]', "event 1: textChunk should be a string, but is null"),
        (read_recording, b'[{"eventTime": "noon"}]', "event 1: eventTime 'noon'"),
        (read_recording, b"data: {}\n\ndata: {]\n", "line 3, column 8: not valid JSON"),
        (read_recording, b"data: {}\n\nHTTP/1.1 200\n", "line 3: expected an SSE line"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_gets_its_name_the_place_and_the_cause(tmp_path, read, data, message):
    (path := tmp_path / "wrong.json").write_bytes(data)
    with pytest.raises(BadFile, match=message) as raised:
        read(path)
    assert str(raised.value).startswith(f"{path}: ")


def test_the_app_is_taken_from_tool_events_and_not_from_the_text():
    said = {"textChunk": "projects/p/locations/us/apps/invented"}
    called = {"toolCall": {"args": {"name": "projects/p/locations/us/apps/a/agents/b"}}}
    assert (app_named_in([said]), app_named_in([said, called])) == (None, "projects/p/locations/us/apps/a")
