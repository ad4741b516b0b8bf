"""Events and recordings, read from files as people keep them."""

import json

import pytest

from bridge.sandbox.display.transcript import difference
from bridge.sandbox.events import Events
from bridge.sandbox.replaying.files import BadFile
from bridge.sandbox.replaying.reading import read_cases
from bridge.sandbox.replaying.recording import write_expected

FIRST, SECOND = Events().message("né\u2028🙂 {"), Events("classic").message("Two")
HEAD = {"chatBridgeRecording": 1, "settings": {}}
NOON = "2026-01-31T12:00:00Z"
RECORDING = [HEAD, {"time": NOON, "event": FIRST}, {"time": NOON, "event": SECOND}]


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def entries(key, payload):
    """As Cloud Logging exports them: the newest first."""
    return [
        {"insertId": "b", "timestamp": "2026-01-31T12:00:00.223456789Z", key: payload(SECOND)},
        {"insertId": "a", "timestamp": "2026-01-31T12:00:00.123456789Z", key: payload(FIRST)},
    ]


KEPT = {
    "array": json.dumps([FIRST, SECOND], indent=2, ensure_ascii=False),
    "JSON Lines": lines(FIRST) + "\n  " + lines(SECOND),
    "pasted in a row": json.dumps(FIRST, indent=2) + json.dumps(SECOND, indent=2),
    "jsonPayload": json.dumps(entries("jsonPayload", lambda event: event)),
    "inside jsonPayload": lines(*entries("jsonPayload", lambda event: {"type": "INFO", "body": event})),
    "textPayload": json.dumps(entries("textPayload", lambda event: f"Got: {json.dumps(event)}")),
    "printed by Python": json.dumps({"entries": entries("textPayload", lambda event: f"INFO {event}")}),
    "recording": lines(*RECORDING),
    "recording as an array": json.dumps(RECORDING, indent=2),
}


def events_in(*paths):
    [case] = read_cases(paths)
    return [saved.event for saved in case.events]


@pytest.mark.parametrize("form", KEPT)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_events_are_read_however_they_were_kept(tmp_path, form, encoding, newline):
    (tmp_path / "kept").write_text(KEPT[form], encoding, newline=newline)
    assert events_in(tmp_path / "kept") == [FIRST, SECOND]


def test_a_folder_is_read_in_the_order_that_people_count_in(tmp_path):
    for name, text in {
        "10.JSON": lines(SECOND),
        "9.jsonl": lines(FIRST),
        "._9.json": "?",
        "a.txt": "?",
    }.items():
        (tmp_path / name).write_text(text, "utf-8")
    assert events_in(tmp_path) == [FIRST, SECOND]


def test_log_entries_without_an_event_are_listed(tmp_path):
    (path := tmp_path / "logs.json").write_text(lines({"textPayload": "Up"}, {"jsonPayload": SECOND}))
    [case] = read_cases([path])
    assert case.notes == [f"{path}: log entries without a whole Chat event were skipped: line 1."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "top level: expected a Chat event, but found an empty array"),
        ('{"text": "Hi"}', "top level: not a Chat event"),
        (
            '[{"textChunk": "Hi"}]',
            "item 1: this is a turn of the assistant, not a Chat event. Pass it with --turn",
        ),
        (lines(SECOND, 7), "line 2: expected a Chat event, but found a number"),
        (lines(SECOND) + '{"type": "MESS', "line 2, column 10: not valid JSON"),
        (lines({"textPayload": "Got {'type': 'MESS"}), "top level: a log entry, but no jsonPayload"),
        (lines({"jsonPayload": SECOND, "timestamp": "noon"}), "top level: timestamp 'noon' is not a time"),
        (lines({"chatBridgeRecording": 3}), "top level: this recording has version 3"),
        (lines(HEAD, {"time": NOON, "call": {}, "hash": "a"}), "line 2: this call has no response"),
        (lines({"chatBridgeRecording": "1"}), "top level: chatBridgeRecording should be a number"),
        (lines(HEAD, {"time": NOON, "request": {}, "status": 7}), "line 2: status 7 is not an HTTP status"),
        (lines(HEAD), "top level: the recording ends without any Chat event"),
        (lines({"time": NOON, "event": SECOND}, HEAD), "line 1: a recording starts with"),
        (
            lines(HEAD | {"settings": {"BRIDGE_RECORD": "/"}}),
            "top level: settings: BRIDGE_RECORD is not one of",
        ),
        (lines(HEAD, {"event": SECOND}), "line 2: time None is not a time"),
        (lines(HEAD, {"time": NOON, "evnet": SECOND}), "line 2: expected an object with one of the keys"),
        (lines(HEAD, {"expected": "Hi"}), "line 2: expected should be an array, but is a string"),
    ],
    ids=lambda value: "" if value[0] in "[{" else value,
)
def test_a_wrong_file_gets_its_name_the_place_and_the_cause(tmp_path, text, message):
    (path := tmp_path / "wrong.json").write_text(text, "utf-8")
    with pytest.raises(BadFile) as raised:
        read_cases([path])
    assert str(raised.value).startswith(f"{path}: {message}")


@pytest.mark.parametrize("form", ["array", "recording", "recording as an array"])
@pytest.mark.parametrize("shown", [[], [["── thread 1", "né"], ["── thread 2"]]])
def test_expected_messages_are_rewritten_and_the_events_stay(tmp_path, form, shown):
    (tmp_path / "kept.json").write_text(KEPT[form], "utf-8")
    for messages in ([["Old"]], shown):
        write_expected(read_cases([tmp_path])[0], messages)
    assert (read_cases([tmp_path])[0].expected, events_in(tmp_path)) == (shown, [FIRST, SECOND])


@pytest.mark.parametrize(
    ("shown", "differs"),
    [
        (["── thread 1", "▸ Step", "One tw", "Stopped.", "[ Open ]"], False),
        (["── thread 1", "▸ Step", "One too", "Stopped.", "[ Open ]"], True),
        (["── thread 1", "▸ Step", "One two"], True),
        (["── thread 1", "▸ Step", "One two", "Stopped.", "[ Retry ]"], True),
        (["── thread 1", "▸ Step", "One two", "Stopped."], True),
        (["── thread 1", "▸ Step", "Stopped.", "[ Open ]"], True),
        (["── thread 1", "Stopped.", "[ Open ]"], True),
        (["── thread 1, private", "▸ Step", "One two", "Stopped.", "[ Open ]"], True),
    ],
)
def test_an_older_files_stopped_answer_may_only_have_got_more_or_less_far(shown, differs):
    expected = [["── thread 1", "▸ Step", "One two", "Stopped.", "[ Open ]"]]
    assert difference(expected, [shown], "")
    assert bool(difference(expected, [shown], "", exact=False)) is differs
