"""Writes what Chat and the assistant send to one file a space. docs/testing.md describes the format."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from flask import Flask, Response, g, has_request_context, request

from bridge.base.logs import Log
from bridge.base.values import Json
from bridge.chat.events import EventKind, parse_event
from bridge.relay.services import Services
from bridge.store import sessions
from bridge.web.recorder.disguise import Disguise, folder_key, owner_only
from bridge.web.recorder.tap import Tap, mend_seams, now

VERSION = 1
MOST_BYTES = 10 * 2**20  # of one file
FULL = b'{"full": true}\n'

_SESSION_CALL = re.compile(r"/v1beta/(.+/assistantSessions/[^/:]+)(?::(\w+))?")


class Recorder:
    def __init__(self, folder: Path, services: Services) -> None:
        self._folder, self._services = folder, services
        self._disguise = Disguise(folder_key(folder))
        self._begun: set[Path] = set()
        self._titles: dict[Path, dict[str, str]] = {}  # as last written
        self._writing = threading.Lock()

    def attach(self, app: Flask, google: requests.Session) -> None:
        app.before_request(self._note_arrival)
        app.after_request(self._after_request)
        google.hooks["response"].append(self._after_call)
        Log().warning("recording", "Saving conversations, with their text.", folder=self._folder)

    def _note_arrival(self) -> None:
        g.recorded = {"time": now()}

    def _after_request(self, response: Response) -> Response:
        # Only a verified event gets a 200. One that got a sign-in prompt will be delivered again.
        if request.endpoint == "webhook" and response.status_code == 200 and not _is_prompt(response.json):
            with _harmless():
                parsed, event = parse_event(request.get_data()), json.loads(request.get_data())
                if parsed.kind in (EventKind.CLICK, EventKind.DIALOG_SUBMIT):
                    event = _with_only_buttons(event)
                space = parsed.space.name or parsed.stream.partition("/streamMessages/")[0]
                self._write(space, g.recorded | {"event": event})
        return response

    def _after_call(self, response: requests.Response, **_: Any) -> None:
        path = urlsplit(response.url).path
        with _harmless():
            if path.endswith(":generateOnboardingSuggestions") and response.ok and has_request_context():
                g.recorded["starters"] = response.json().get("suggestions", [])
            elif match := _SESSION_CALL.fullmatch(path):
                self._after_session_call(response, *match.groups())

    def _after_session_call(self, response: requests.Response, session: str, method: str | None) -> None:
        with self._services.database.reading() as tx:
            stored = sessions.find(tx, session)
        if stored is None:
            return

        def write(entry: Json) -> None:
            self._write(stored.space, {"time": now(), "session": stored.id} | entry)

        def write_reply(events: list[Json]) -> None:
            with _harmless():
                mend_seams(events, self._disguise.text)
                write({"reply": events})

        if method == "cancelAssistantTurn":
            write({"cancel": True})
        elif method == "streamChatAiAssistant":
            body = json.loads(response.request.body or "{}")
            if not body.get("attachOnly"):
                sent = (datetime.now(UTC) - response.elapsed).isoformat()
                body.pop("attachedGcsUris", None)  # they name the bucket, and replay makes its own
                write({"time": sent, "request": body, "status": response.status_code})
            if response.ok:
                response.raw = Tap(response.raw, response.headers.get("Content-Type", ""), write_reply)
        elif response.ok and (offered := response.json().get("userResponseSuggestions")):
            write({"suggestions": offered.get("suggestions", [])})

    def _write(self, space: str, entry: Json) -> None:
        if not space:
            return
        path = self._folder / f"space-{self._disguise.text(space).removeprefix('spaces/')}.jsonl"
        entries = [self._disguise(entry)]
        with self._writing, open(path, "a+b", buffering=0, opener=owner_only) as file:
            size = file.tell()
            file.seek(max(0, size - len(FULL)))
            if file.read() == FULL:  # a smaller entry might fit, but it would follow a gap
                return
            if path not in self._begun or not size:
                entries.insert(0, {"chatBridgeRecording": VERSION, "settings": self._settings()})
            if (titles := self._services.app_names.titles) != self._titles.get(path, {}):
                self._titles[path] = titles
                apps = [{"name": app, "displayName": title} for app, title in titles.items()]
                entries.append(self._disguise({"time": now(), "apps": apps}))
            lines = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in entries)
            data = lines.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape
            if size + len(data) + len(FULL) > MOST_BYTES:
                advice = "A recording is full. Move it away to begin another."
                Log().warning("recording_full", advice, file=path)
                data = FULL
            file.write(data)  # in one write, so that instances which share the folder don't interleave
            self._begun.add(path)

    def _settings(self) -> dict[str, str]:
        """Those that decide what Chat shows. A replay signs nobody in, so there every asker may approve."""
        settings, disguise = self._services.settings, self._disguise
        approvers = settings.approvers or (settings.allow if self._services.people else settings.approvers)
        lists = {
            "BRIDGE_APP": map(disguise.text, settings.app),
            "BRIDGE_ALLOW": sorted(map(disguise.address, settings.allow.entries)),
            "BRIDGE_APPROVERS": sorted(map(disguise.address, approvers.entries)),
            "BRIDGE_EXTERNAL_SPACES": sorted(map(disguise.text, settings.external_spaces)),
        }
        return {name: ",".join(items) for name, items in lists.items()} | {"BRIDGE_STREAMS": settings.streams}


@contextmanager
def _harmless() -> Iterator[None]:
    """A fault in recording must never cost anyone their answer."""
    try:
        yield
    except OSError as error:
        Log().error("recording_failed", "Couldn't write to BRIDGE_RECORD's folder.", reason=error.strerror)
    except Exception:
        Log().bug("Recording failed.")


def _is_prompt(reply: Any) -> bool:
    return "basicAuthorizationPrompt" in reply or "url" in reply.get("actionResponse", {})


def _with_only_buttons(value: Any) -> Any:
    """A click repeats our own message, which may name people whom this process has never seen."""
    if not isinstance(value, dict):
        return value
    if not isinstance(message := value.get("message"), dict):
        return {key: _with_only_buttons(inner) for key, inner in value.items()}
    kept = {key: message[key] for key in ("name", "sender", "thread") if key in message}
    kept["accessoryWidgets"] = [{"buttonList": {"buttons": list(_buttons_in(message))}}]
    action = {"action": {"parameters": value["action"].get("parameters", [])}} if "action" in value else {}
    return value | {"message": kept} | action


def _buttons_in(value: Any) -> Iterator[Json]:
    if isinstance(value, dict) and (action := value.get("onClick", {}).get("action")):
        yield {"text": value.get("text"), "onClick": {"action": {"parameters": action.get("parameters")}}}
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _buttons_in(inner)
