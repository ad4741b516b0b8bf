"""Builds the timeline in the demo's inspector panel: Chat's events, the bridge's API calls, and notes."""

from dataclasses import dataclass
from typing import Any

from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.cloud.storage import Blob
from bridge.sandbox.testbed.harness import Delivered, Harness

MAX_ROWS = 300

# The label for each fake's calls, by the fake's class name.
_TARGETS = {
    "FakeChat": "Chat",
    "FakeAssistant": "Assistant",
    "FakeStudio": "Studio",
    "FakeStorage": "Storage",
    "FakeSignIn": "OAuth",
}


@dataclass(frozen=True)
class Note:
    """Something that the playground itself did, such as killing the bridge."""

    time: float
    text: str


class Timeline:
    """Merges what the sandbox has seen into one list, by time. Use it under the sandbox's lock."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self.notes: list[Note] = []
        self._began = harness.sandbox.clock()

    def note(self, text: str) -> None:
        """Add a note at the current time."""
        self.notes.append(Note(self._harness.sandbox.clock(), text))

    def rows(self) -> list[Json]:
        """Return a summary of each of the latest entries, oldest first."""
        rows = []
        for source, entries in self._sources().items():
            first_shown = max(0, len(entries) - MAX_ROWS)
            for number in range(first_shown, len(entries)):
                entry = entries[number]
                row = {"id": f"{source}-{number}", "time": entry.time - self._began, "source": source}
                rows.append(row | _row(entry))
        return sorted(rows, key=lambda row: row["time"])[-MAX_ROWS:]

    def detail(self, row: str) -> Json:
        """Return the body of a row. Headers are left out, because they hold tokens."""
        source, _, number = row.partition("-")
        if not number.isdecimal():
            raise KeyError(row)
        entry = self._sources()[source][int(number)]
        if isinstance(entry, Delivered):
            return entry.event
        if isinstance(entry, Note):
            return {"note": entry.text}
        request = entry.request
        body = f"{request.body.size} bytes" if isinstance(request.body, Blob) else request.body
        # If the call asked the assistant something, show the events of its answer (turn) too.
        turn = next((each for each in self._harness.assistant.turns if each.request is request.body), None)
        detail = {
            "request": f"{request.method} {request.path}",
            "query": request.query,
            "body": body,
            "events": turn.events if turn else None,
        }
        return {key: value for key, value in detail.items() if value}

    def _sources(self) -> dict[str, list[Any]]:
        """Return the lists of events, notes and calls, by the label that the page shows for each."""
        calls = {
            _TARGETS.get(type(s).__name__, "Google"): s.calls
            for s in self._harness.sandbox.services
            if s.calls
        }
        return {"Event": self._harness.deliveries, "Note": self.notes, **calls}


def _row(entry: Delivered | Note | Call) -> Json:
    """Return the fields that summarise one entry on the page."""
    if isinstance(entry, Note):
        return {"title": entry.text}
    if isinstance(entry, Delivered):
        envelope = Envelope.of(entry.event)
        person = string_at(envelope.user, "displayName")
        event_format = envelope.format.replace("addon", "add-on")
        about = f"{person}, {event_format}" if person else event_format
        refused = entry.status not in (None, 200)
        return {"title": envelope.kind, "about": about, "status": entry.status or "…", "refused": refused}
    body = object_at(entry.request.body)
    return {
        "title": "stream (attach)" if body.get("attachOnly") else entry.method,
        "status": "lost" if entry.lost else entry.status,
        "tokenSent": body.get("chunkToken") or body.get("nextChunkToken"),
        "tokenGot": entry.next_token,
        "refused": entry.cause is not None,
        "cause": entry.cause,
        "about": entry.reason,
    }
