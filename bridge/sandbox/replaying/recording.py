"""Reads a recording into a `Case` for replay, and writes the recording's expected messages.

A recording is a JSON Lines file in which a bridge logged Chat's events and Google's responses. A header line
holds the settings, and is repeated after each restart. A turn (one request to the assistant and its reply)
spans several lines. The `expected` lines hold the messages that a replay should produce. docs/testing.md
describes the format.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import object_at, string_at
from bridge.sandbox.display.transcript import Transcript
from bridge.sandbox.replaying.bare_events import NOT_AN_EVENT, is_event
from bridge.sandbox.replaying.case import Case, SavedCall, SavedEvent, SavedTurn, SavedWrite
from bridge.sandbox.replaying.files import BadFile, check_assistant_event, kind_of, read_time, read_values

MARK = "chatBridgeRecording"  # the key that identifies a header line; its value is the format's version
VERSION = 2

# The only settings that a recording may set. It may come from anyone, so none can reach beyond the sandbox.
SETTINGS = (
    "BRIDGE_APP",
    "BRIDGE_ALLOW",
    "BRIDGE_APPROVERS",
    "BRIDGE_EXTERNAL_SPACES",
    "BRIDGE_STREAMS",
    "BRIDGE_IDENTITY",
    "BRIDGE_RULES",
    "BRIDGE_TRY",
    "BRIDGE_RELEASE",
    "BRIDGE_READ_THREADS",
    "BRIDGE_BUCKET",
)
# The keys that identify a line's kind.
_TURN_KINDS = ("request", "reply", "cancel", "suggestions", "ended")
_KINDS = (MARK, "event", *_TURN_KINDS, "call", "people", "thread", "apps", "saved", "full", "expected")
_FIELDS: dict[str, Any] = {  # an example of each field's shape
    MARK: VERSION,
    "settings": {},
    "features": [""],
    "session": "",
    "request": {},
    "status": 0,
    "reply": [{}],
    "raced": False,
    "shutdowns": [""],
    "stopped": False,
    "writes": [{}],
    "starters": [{}],
    "suggestions": [""],
    "apps": [{}],
    "call": {},
    "response": {},
    "hash": "",
    "people": [{}],
    "thread": "",
    "expected": [""],
}


def is_recording(values: Sequence[tuple[str, Any]]) -> bool:
    """Return whether a file's values have a recording's header among them."""
    return any(MARK in object_at(value) for _, value in values)


def read_case(path: Path, values: Sequence[tuple[str, Any]]) -> Case:
    """Build a case from a recording's lines, each paired with its position in the file. Raises BadFile.

    The recording may be the files of several spaces, concatenated.
    """
    reader = _Reader(path)
    for place, entry in values:
        reader.read(place, entry)
    return reader.finish()


class _Reader:
    """Builds a case from a recording, line by line."""

    def __init__(self, path: Path) -> None:
        self._case = Case(path, expected_in=path)
        self._expected: Transcript = []
        # The latest header's settings, until a line gives their time. A version 1 header has no time.
        self._new_settings: dict[str, str] | None = None
        self._latest_turns: dict[str, SavedTurn] = {}  # by session
        self._responses: dict[str, Json] = {}  # by hash
        self._events: dict[str, SavedEvent] = {}  # by content, as a click can be in two spaces' files
        self._is_full = False  # whether the recording stopped at its size limit

    def read(self, place: str, entry: Any) -> None:
        """Check one line, and add it to the case. `place` is the line's position, for error messages."""
        case = self._case
        where = f"{case.file}: {place}"
        if MARK in object_at(entry):
            self._new_settings = _read_header(entry, where)
            case.features.update(entry.get("features", ()))
        elif self._new_settings is None and not case.starts:
            raise BadFile(f'{where}: a recording starts with its "{MARK}" line.')
        _check(entry, where)
        if "full" in entry:
            self._is_full = True
        if "expected" in entry:
            # "raced" marks a message whose order isn't checked. Note its index among the messages.
            if entry.get("raced") and entry["expected"]:
                earlier_messages = [message for message in self._expected if message]
                case.raced.add(len(earlier_messages))
            self._expected.append(entry["expected"])
        needs_time = not entry.keys() & {"expected", "full", MARK}
        if needs_time or "time" in entry:
            self._read_timed(entry, read_time(entry.get("time"), f"{where}: time"), place)

    def _read_timed(self, entry: Json, time: float, place: str) -> None:
        """Add a line that has a time, such as an event, a call to Google or a part of a turn."""
        case = self._case
        where = f"{case.file}: {place}"
        session = entry.get("session", "")
        status = int(entry.get("status", 200))
        case.ends = max(case.ends, time)
        if self._new_settings is not None:
            case.starts.append((time, self._new_settings))
            self._new_settings = None
        case.people += [(time, facts) for facts in entry.get("people", ())]
        if "event" in entry:
            if not is_event(entry["event"]):
                raise BadFile(f"{where}: event: {NOT_AN_EVENT}")
            saved = SavedEvent(case.file, place, entry["event"], time, entry.get("starters"))
            self._events.setdefault(json.dumps([time, saved.event]), saved)
        elif "call" in entry:
            digest = entry.get("hash", "")
            # A response that repeats an earlier one is recorded only as its hash.
            response = entry.get("response", self._responses.get(digest))
            if response is None:
                raise BadFile(f"{where}: this call has no response, and no earlier one has its hash.")
            self._responses[digest] = response
            case.calls.append(SavedCall(time, entry["call"], status, response))
        elif "saved" in entry:  # added when the playground (the demo's web page) saves a conversation
            case.shutdowns += [read_time(each, f"{where}: shutdowns") for each in entry.get("shutdowns", ())]
        elif "thread" in entry:
            case.threads[entry["thread"]] = time
        elif "apps" in entry:
            case.titles |= {string_at(app, "name"): string_at(app, "displayName") for app in entry["apps"]}
        elif "request" in entry:
            new_turn = SavedTurn(where, request=entry["request"], status=status, began=time, ended=time)
            self._latest_turns[session] = new_turn
            case.turns.append(new_turn)
        elif turn := self._latest_turns.get(session):  # None if the turn began before the recording
            _add_to_turn(turn, entry, time, where)

    def finish(self) -> Case:
        """Return the finished case, once every line has been read."""
        case = self._case
        if self._is_full:
            # Drop the turns that the assistant accepted, but whose replies no longer fitted in the file.
            case.turns = [turn for turn in case.turns if turn.events or turn.status != 200]
            case.notes.append(
                f"{case.file} reached its size limit, so its last answers may be scripted ones."
            )
        case.events = sorted(self._events.values(), key=lambda saved: saved.time)
        if self._expected:
            case.expected = [message for message in self._expected if message]
        return case


def _add_to_turn(turn: SavedTurn, entry: Json, time: float, where: str) -> None:
    """Add a line that follows a turn's request: a reply, a cancel, suggested replies or its end."""
    if "lastWrite" in entry:
        turn.last_write = read_time(entry["lastWrite"], f"{where}: lastWrite")
    if "cancel" in entry:
        turn.cancelled_at = min(turn.cancelled_at, time)
    if "suggestions" in entry:
        turn.suggestions.append((time, entry["suggestions"]))
    if "writes" in entry and not turn.concluded:
        turn.stopped = entry.get("stopped", False)
        turn.writes = [_read_write(each, f"{where}: writes") for each in entry["writes"]]
    if entry.keys() & {"reply", "ended"} and not turn.concluded:
        turn.ended = time
        turn.concluded = "ended" in entry  # after the "ended" line, later lines don't move the end
    for number, event in enumerate(entry.get("reply", ()), 1):
        _add_event(turn, event, f"{where}: event {number}")


def _read_write(write: Json, where: str) -> SavedWrite:
    characters = write.get("characters")
    if not isinstance(characters, int):
        raise BadFile(f"{where}: characters should be a whole number.")
    return SavedWrite(read_time(write.get("time"), f"{where}: time"), characters)


def _add_event(turn: SavedTurn, event: Json, where: str) -> None:
    """Add one of the assistant's events to a turn, as if the connection had never broken.

    A snapshot, which is sent after a reconnection, replaces all earlier events. Events that only concern the
    connection are dropped.
    """
    check_assistant_event(event, where)
    if "resumeSnapshot" in event:
        arrival = {"eventTime": event["eventTime"]} if "eventTime" in event else {}
        inner = object_at(event, "resumeSnapshot").get("events", [])
        if not isinstance(inner, list):
            inner = [inner]
        turn.events = []
        for each in inner:
            check_assistant_event(each, f"{where}: resumeSnapshot")
            turn.events.append(each | arrival)
    elif "handoff" not in event and event.get("turnCompleted", {}).get("reason") != "RESUME_UNAVAILABLE":
        turn.events.append(event)


def _read_header(entry: Json, where: str) -> dict[str, str]:
    """Check a header's version, and return its settings."""
    is_number = kind_of(entry[MARK]) == kind_of(VERSION)  # `_check` reports any other type
    if is_number and entry[MARK] not in range(1, VERSION + 1):
        raise BadFile(
            f"{where}: this recording has version {json.dumps(entry[MARK])}, and this chat-bridge reads only "
            f"versions up to {VERSION}. Replay it with the release that made it, or a later one."
        )
    _check(entry, where)
    settings: dict[str, str] = entry.get("settings", {})
    for name, value in settings.items():
        if name not in SETTINGS:
            raise BadFile(f"{where}: settings: {name} is not one of {', '.join(SETTINGS)}.")
        if not isinstance(value, str) or not value.isprintable():
            raise BadFile(f"{where}: settings: {name} should be a string of one line.")
    return settings


def _check(entry: Any, where: str) -> None:
    """Raise BadFile unless an entry is of a known kind, and its fields have the right types."""
    if not object_at(entry).keys() & set(_KINDS):
        raise BadFile(f"{where}: expected an object with one of the keys {', '.join(_KINDS)}.")
    for key in _FIELDS.keys() & entry.keys():
        value, example = entry[key], _FIELDS[key]
        if kind_of(value) != kind_of(example):
            raise BadFile(f"{where}: {key} should be {kind_of(example)}, but is {kind_of(value)}.")
        if isinstance(value, list) and not all(isinstance(item, type(example[0])) for item in value):
            raise BadFile(f"{where}: each item of {key} should be {kind_of(example[0])}.")
    if entry.get("status", 200) not in range(200, 600):
        raise BadFile(f"{where}: status {entry['status']} is not an HTTP status, such as 200.")


def with_expected(entries: Iterable[Json], shown: Transcript, raced: Collection[int] = ()) -> bytes:
    """Return the bytes of a recording whose expected messages are replaced by `shown`.

    `raced` holds the indexes of the messages whose order isn't to be checked. If there is no message, one
    empty `expected` line says that none is expected.
    """
    kept = [entry for entry in entries if "expected" not in entry]
    expected: list[Json] = [{"expected": message} for message in shown]
    if not expected:
        expected.append({"expected": []})
    for index in raced:
        expected[index]["raced"] = True
    lines = [*kept, *expected]
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return text.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape


def write_expected(case: Case, shown: Transcript) -> None:
    """Replace a case's expected messages on disk. A failure leaves the old file whole."""
    path = case.expected_in
    # Bare events keep their expected messages in a file of their own, which needs only a version 1 header.
    entries = [entry for _, entry in read_values(path)] if case.recorded else [{MARK: 1}]
    temporary = path.with_name(f".{path.name}.new")
    try:
        temporary.write_bytes(with_expected(entries, shown))
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    except OSError as error:
        raise BadFile(f"{path}: can't be written: {error.strerror}.") from None
