"""Finds all that reaches the bridge from Chat and from Google, and the space that it belongs to."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import requests
from flask import Flask, Response, g, has_request_context, request

from bridge.base.logs import Log
from bridge.base.values import Json
from bridge.chat.events import EventKind, parse_event
from bridge.relay.feature import Feature
from bridge.relay.services import Services
from bridge.relay.turns.lifecycle import Conclusion
from bridge.relay.waking.worker import job_home
from bridge.store import grants, notices, people, sessions
from bridge.store.database import Transaction
from bridge.store.turns import Turn
from bridge.web.recorder import facts
from bridge.web.recorder.disguise import Disguise, folder_key
from bridge.web.recorder.folder import Folder
from bridge.web.recorder.tap import Tap, mend_seams, now

_SESSION_CALL = re.compile(r"/v1beta/(.+/assistantSessions/[^/:]+)(?::(\w+))?")
# Those whose answers a replay can't work out: all about an app, and what Chat knows beyond the events.
_KEPT_CALL = re.compile(
    r"\w+ /v1beta/(?!.*/assistantSessions$).+|GET /v1/spaces(:findDirectMessage|/[^/]+(/messages)?)"
)


class Recorder:
    def __init__(self, folder: Path, services: Services, google: requests.Session) -> None:
        self._services, self._disguise = services, Disguise(folder_key(folder))
        self._folder = Folder(folder, self._disguise, facts.settings_of(services.settings, self._disguise))
        self.feature = Feature(on_end=self._on_end)
        with _harmless(), services.database.reading() as tx:  # an answer may name someone from before
            self._disguise([{"name": "users/0", "displayName": name} for name in people.names(tx)])
        with _harmless():
            self._folder.announce()
        google.hooks["response"].append(self._after_call)
        Log().warning("recording", "Saving conversations, with their text.", folder=folder)

    def attach(self, app: Flask) -> None:
        app.before_request(self._note_arrival)
        app.after_request(self._after_request)

    def _note_arrival(self) -> None:
        g.arrival, g.recorded, g.calls, g.signed_out = time.time(), {"time": now()}, [], False

    def _after_request(self, response: Response) -> Response:
        with _harmless():
            if request.endpoint == "webhook" and response.status_code == 200:  # only a verified event gets it
                self._after_event()
            elif request.endpoint == "callback" and response.status_code < 400:
                with self._services.database.reading() as tx:
                    fresh = [each for each in grants.everyones(tx) if each.created_at >= g.arrival]
                for grant in fresh:
                    self._after_grant(grant.person)
        return response

    def _after_event(self) -> None:
        services = self._services
        parsed, event = parse_event(request.get_data()), json.loads(request.get_data())
        space = parsed.space.name or parsed.stream.partition("/streamMessages/")[0]
        listed = (each for call in g.calls for each in call["response"].get("messages", ()))
        others = {each.get("sender", {}).get("name", "") for each in listed}
        spaces = {space}
        if parsed.kind in (EventKind.CLICK, EventKind.DIALOG_SUBMIT, EventKind.DIALOG_CANCEL):
            event = _with_only_buttons(event)
            others |= set(services.settings.approvers.emails)
            with services.database.reading() as tx:
                if (notice := notices.find(tx, parsed.parameters.get("id", ""))) and notice.shows_in(space):
                    spaces.add(notice.origin.space)  # a click on a mirror acts where the card is at home
        user = people.Person(parsed.user.name, parsed.user.email.lower(), parsed.user.display_name)
        sender = facts.about(services, user) | ({"signedIn": "yes"} if g.signed_out else {})
        known = [sender] * (len(sender) > 1) + facts.about_others(
            services, others - {user.person, user.email}
        )
        for each in spaces:
            self._write(each, g.recorded | {"event": event} | ({"people": known} if known else {}))
        for call in g.calls:
            self._write(space, call)
        if g.signed_out:
            self._after_grant(user.person)

    def _after_grant(self, person: str) -> None:
        """It bears on their work in every space. Elsewhere their next event tells of it."""
        with self._services.database.reading() as tx:
            spaces = set(sessions.with_work_left(tx, person).values())
        entry = {"time": now(), "people": facts.about_others(self._services, [person])}
        for space in spaces:
            self._write(space, entry)

    def _on_end(self, tx: Transaction, turn: Turn, _end: Conclusion) -> None:
        """Chat lags behind the assistant, and until now a message would have had to wait."""

        def write() -> None:
            with _harmless():
                session = turn.session.rpartition("/")[2]
                self._write(turn.origin.space, {"time": now(), "session": session, "ended": True})

        tx.then(write)

    def _after_call(self, response: requests.Response, **_: Any) -> None:
        path, in_request = unquote(urlsplit(response.url).path), has_request_context()
        with _harmless():
            if path.endswith(":generateOnboardingSuggestions"):
                if response.ok and in_request:
                    g.recorded["starters"] = response.json().get("suggestions", [])
            elif match := _SESSION_CALL.fullmatch(path):
                self._after_session_call(response, *match.groups())
            elif path == "/revoke" and in_request:
                g.signed_out = True
            elif _KEPT_CALL.fullmatch(f"{response.request.method} {path}"):
                if home := job_home.get():
                    self._write(home, _call(response, path))
                elif in_request:
                    g.calls.append(_call(response, path))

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
        if space.startswith("spaces/"):
            self._folder.append(space, entry, self._services.app_names.titles)


@contextmanager
def _harmless() -> Iterator[None]:
    """A fault in recording must never cost anyone their answer."""
    try:
        yield
    except requests.RequestException:
        pass  # whoever made the call reports it
    except OSError as error:
        Log().error("recording_failed", "Couldn't write to BRIDGE_RECORD's folder.", reason=error.strerror)
    except Exception:
        Log().bug("Recording failed.")


def _call(response: requests.Response, path: str) -> Json:
    sent, query = response.request, dict(parse_qsl(urlsplit(response.url).query))
    if "filter" in query:  # a replay needs only its time, which comes last
        query["filter"] = query["filter"].rpartition(" AND ")[2]
    call = {"method": sent.method, "path": path, "query": query}
    call |= {"body": json.loads(sent.body or "{}")} if sent.method == "PATCH" else {}
    answer = response.json() if response.ok else {}  # an error's words can quote anything
    return {"time": now(), "call": call, "status": response.status_code, "response": answer}


def _with_only_buttons(value: Any) -> Any:
    """A click repeats our own message, which may name people whom this process has never seen."""
    if not isinstance(value, dict):
        return value
    if not isinstance(message := value.get("message"), dict):
        return {
            key: inner if key == "formInputs" else _with_only_buttons(inner) for key, inner in value.items()
        }
    kept = {key: message[key] for key in ("name", "sender", "thread", "createTime") if key in message}
    kept["accessoryWidgets"] = [{"buttonList": {"buttons": list(_buttons_in(message))}}]
    action = {"action": {"parameters": value["action"].get("parameters", [])}} if "action" in value else {}
    return value | {"message": kept} | action


def _buttons_in(value: Any) -> Iterator[Json]:
    if isinstance(value, dict) and (action := value.get("onClick", {}).get("action")):
        yield {"text": value.get("text"), "onClick": {"action": {"parameters": action.get("parameters")}}}
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _buttons_in(inner)
