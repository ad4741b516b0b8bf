"""The format that a bridge records, and the expected messages that are kept in it. See docs/testing.md."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from bridge.sandbox.envelope import object_at, string_at
from bridge.sandbox.files import BadFile, check_assistant_event, kind_of, read_time, read_values
from bridge.sandbox.replaying.case import Case, SavedCall, SavedEvent, SavedTurn
from bridge.sandbox.replaying.kept_events import NOT_AN_EVENT, is_event
from bridge.sandbox.transcript import Transcript
from bridge.sandbox.wire import Json

MARK = "chatBridgeRecording"
VERSION = 2

# A file may come from anyone, so it sets nothing that could reach beyond the sandbox.
SETTINGS = tuple(
    f"BRIDGE_{name}"
    for name in (
        *("APP", "ALLOW", "APPROVERS", "EXTERNAL_SPACES", "STREAMS"),
        *("IDENTITY", "RULES", "TRY", "READ_THREADS", "BUCKET"),
    )
)
_OF_TURNS = ("request", "reply", "cancel", "suggestions", "ended")
_KINDS = (MARK, "event", *_OF_TURNS, "call", "people", "thread", "apps", "saved", "full", "expected")
_FIELDS: dict[str, Any] = {  # an example of each field's shape
    MARK: VERSION,
    "settings": {},
    "session": "",
    "request": {},
    "status": 0,
    "reply": [{}],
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
    return any(MARK in object_at(value) for _, value in values)


def read_case(path: Path, values: Sequence[tuple[str, Any]]) -> Case:
    """The files of several spaces may have been joined, one after the other."""
    case, expected = Case(path, path), []
    head: dict[str, str] | None = None  # one of version 1, which takes the next entry's time
    latest: dict[str, SavedTurn] = {}  # by session
    answers: dict[str, Json] = {}  # by digest
    events: dict[str, SavedEvent] = {}  # a click on a card's copy is in the files of two spaces
    full = False
    for place, entry in values:
        where = f"{path}: {place}"
        if MARK in object_at(entry):
            head = _read_head(entry, where)
        elif head is None and not case.starts:
            raise BadFile(f'{where}: a recording starts with its "{MARK}" line.')
        _check(entry, where)
        full = full or "full" in entry
        expected += [entry["expected"]] if "expected" in entry else []
        if entry.keys() & {"expected", "full", MARK} and "time" not in entry:
            continue
        time, session = read_time(entry.get("time"), f"{where}: time"), entry.get("session", "")
        case.ends, status = max(case.ends, time), int(entry.get("status", 200))
        if head is not None:
            case.starts.append((time, head))
            head = None
        case.people += [(time, facts) for facts in entry.get("people", ())]
        if "event" in entry:
            if not is_event(entry["event"]):
                raise BadFile(f"{where}: event: {NOT_AN_EVENT}")
            saved = SavedEvent(path, place, entry["event"], time, entry.get("starters"))
            events.setdefault(json.dumps([time, saved.event]), saved)
        elif "call" in entry:
            digest = entry.get("hash", "")
            if (answer := entry.get("response", answers.get(digest))) is None:
                raise BadFile(f"{where}: this call has no response, and no earlier one has its hash.")
            answers[digest] = answer
            case.calls.append(SavedCall(time, entry["call"], status, answer))
        elif "thread" in entry:
            case.threads[entry["thread"]] = time
        elif "apps" in entry:
            case.titles |= {string_at(app, "name"): string_at(app, "displayName") for app in entry["apps"]}
        elif "request" in entry:
            latest[session] = SavedTurn(where, [], entry["request"], status, time, time)
            case.turns.append(latest[session])
        elif turn := latest.get(session):  # without one, the turn began before the recording did
            _add_to_turn(turn, entry, time, where)
    if full:
        case.turns = [turn for turn in case.turns if turn.events or turn.status != 200]
        case.notes.append(f"{path} reached its size limit, so its last answers may be scripted ones.")
    case.events = sorted(events.values(), key=lambda saved: saved.time)
    case.expected = list(filter(None, expected)) if expected else None
    return case


def _add_to_turn(turn: SavedTurn, entry: Json, time: float, where: str) -> None:
    turn.cancelled |= "cancel" in entry
    if "suggestions" in entry:
        turn.suggestions.append((time, entry["suggestions"]))
    if entry.keys() & {"reply", "ended"} and not turn.concluded:
        turn.ended, turn.concluded = time, "ended" in entry
    for number, event in enumerate(entry.get("reply", ()), 1):
        _add_event(turn, event, f"{where}: event {number}")


def _add_event(turn: SavedTurn, event: Json, where: str) -> None:
    """Joins a turn's connections into one, as if none had broken."""
    check_assistant_event(event, where)
    if "resumeSnapshot" in event:
        arrival = {"eventTime": event["eventTime"]} if "eventTime" in event else {}
        inner = object_at(event, "resumeSnapshot").get("events", [])
        turn.events = []
        for each in inner if isinstance(inner, list) else [inner]:
            check_assistant_event(each, f"{where}: resumeSnapshot")
            turn.events.append(each | arrival)
    elif "handoff" not in event and event.get("turnCompleted", {}).get("reason") != "RESUME_UNAVAILABLE":
        turn.events.append(event)


def _read_head(entry: Json, where: str) -> dict[str, str]:
    if kind_of(entry[MARK]) == kind_of(VERSION) and entry[MARK] not in range(1, VERSION + 1):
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


def with_expected(entries: Iterable[Json], shown: Transcript) -> bytes:
    """The recording's file. With no message, one empty line says that none is expected."""
    kept = [entry for entry in entries if "expected" not in entry]
    lines = [*kept, *({"expected": message} for message in shown or [[]])]
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return text.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape


def write_expected(case: Case, shown: Transcript) -> None:
    path = case.expected_in
    entries = [entry for _, entry in read_values(path)] if case.recorded else [{MARK: 1}]
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(with_expected(entries, shown))
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        raise BadFile(f"{path}: can't be written: {error.strerror}.") from None
