"""Records Chat's events and Google's replies, so that a real conversation can be replayed as a test.

The recorder hooks into the Flask app, the HTTP session that calls Google, and the end of each *turn* (one
request to the assistant, with its answer). Each observation becomes an *entry* in the file of the Chat space
that it belongs to, after a `Disguise` has anonymised it. A *session* is one conversation with the assistant.
docs/testing.md describes the format.
"""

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

from bridge import api
from bridge.api.hooks import Conclusion, TurnHooks
from bridge.base.logs import Log
from bridge.base.values import Json
from bridge.chat.events import EventKind, parse_event
from bridge.model.people import Person
from bridge.model.turns import Turn
from bridge.recording import facts
from bridge.recording.disguise import Disguise, folder_key
from bridge.recording.folder import Folder
from bridge.recording.seams import HeldEvents
from bridge.recording.tap import Tap, now, timestamp
from bridge.relay.services import RelayServices
from bridge.relay.waking.worker import job_home
from bridge.store import grants, people, records, sessions

# The path of a call on one of the assistant's sessions. Captures the session's name and the method.
_SESSION_CALL = re.compile(r"/v1beta/(.+/assistantSessions/[^/:]+)(?::(\w+))?")
# The calls whose replies a replay can't simulate: calls about a CX Agent Studio app, and reads from Chat.
_RECORDED_CALL = re.compile(
    r"\w+ /v1beta/(?!.*/assistantSessions$).+|GET /v1/spaces(:findDirectMessage|/[^/]+(/messages)?)"
)


class Recorder:
    """Listens to the web app's requests, to the responses from Google, and to the end of each turn."""

    def __init__(self, folder: Path, services: RelayServices, google: requests.Session) -> None:
        self._services = services
        self._disguise = Disguise(folder_key(folder))
        settings = facts.settings_of(services.settings, self._disguise)
        self._folder = Folder(folder, self._disguise, settings, services.settings.features)
        self._last_writes: dict[str, float] = {}  # when this process last wrote to each space
        self.feature = api.Feature(hooks=TurnHooks(on_end=self._on_end))
        # Teach the disguise the people who are known already, since an answer may name one of them.
        with _logging_failures(), services.database.reading() as tx:
            self._disguise([{"name": "users/0", "displayName": name} for name in people.names(tx)])
        with _logging_failures():
            self._folder.record_start()
        google.hooks["response"].append(self._after_call)
        Log().warning("recording", "Saving conversations, with their text.", folder=folder)

    def attach(self, app: Flask) -> None:
        """Start recording the events that the web app receives."""
        app.before_request(self._note_arrival)
        app.after_request(self._after_request)

    def _note_arrival(self) -> None:
        """Set up the per-request state, in Flask's `g`."""
        g.arrival = time.time()
        g.recorded = {"time": now()}  # the event's entry so far
        g.calls = []  # made while handling the event, and written after it
        g.signed_out = False

    def _after_request(self, response: Response) -> Response:
        """Record a request that was a Chat event, or the OAuth callback that completes a sign-in."""
        with _logging_failures():
            # Only a verified event is answered with 200.
            if request.endpoint == "webhook" and response.status_code == 200:
                self._after_event()
            elif request.endpoint == "callback" and response.status_code < 400:
                with self._services.database.reading() as tx:
                    new_grants = [each for each in grants.find_all(tx) if each.created_at >= g.arrival]
                for grant in new_grants:
                    self._after_sign_in_or_out(grant.person)
        return response

    def _after_event(self) -> None:
        """Write an event, the people whom it involves, and the calls that were made for it."""
        services = self._services
        parsed = parse_event(request.get_data())
        event = json.loads(request.get_data())
        space = parsed.space.name or parsed.stream.partition("/streamMessages/")[0]
        # The senders of any thread messages that were read for this event.
        others = set()
        for call in g.calls:
            for message in call["response"].get("messages", ()):
                others.add(message.get("sender", {}).get("name", ""))
        spaces = {space}
        if parsed.kind in (EventKind.CLICK, EventKind.DIALOG_SUBMIT, EventKind.DIALOG_CANCEL):
            event = _with_only_buttons(event)
            others |= set(services.settings.approvers.emails)
            with services.database.reading() as tx:
                # The clicked card's stored state. A button's target may have a suffix after the id.
                record = records.find(tx, parsed.parameters.get("id", "").partition(".")[0])
            if record and record.is_shown_in(space):
                # The card may be a copy of a card in another space, where the click also has its effect.
                spaces.add(record.origin.space)
        user = Person(parsed.user.name, parsed.user.email.lower(), parsed.user.display_name)
        # If this event signed the person out, record the state that they had before it.
        sender = facts.about(services, user)
        if g.signed_out:
            sender["signedIn"] = "yes"
        known = facts.about_others(services, others - {user.id, user.email})
        if sender.keys() != {"user"}:  # there are facts beyond the name, which the event already has
            known.insert(0, sender)
        entry = g.recorded | {"event": event}
        if known:
            entry["people"] = known
        for affected_space in spaces:
            self._write(affected_space, entry)
        for call in g.calls:
            self._write(space, call)
        if g.signed_out:
            self._after_sign_in_or_out(user.id)

    def _after_sign_in_or_out(self, person: str) -> None:
        """Write a person's new sign-in state in each space where they have unfinished work.

        Other spaces get the state with the person's next event.
        """
        with self._services.database.reading() as tx:
            spaces = set(sessions.with_work_left(tx, person).values())
        entry = {"time": now(), "people": facts.about_others(self._services, [person])}
        for space in spaces:
            self._write(space, entry)

    def _on_end(self, tx: api.Transaction, turn: Turn, end: Conclusion) -> None:
        """Record when a turn ended, and how many characters of the answer each write to Chat covered.

        The time tells a replay whether the next message had to wait. The counts let a replay split a long
        answer, or cut off a stopped answer, at the same place.
        """

        def write() -> None:
            with _logging_failures():
                session = turn.session.rpartition("/")[2]
                writes = [{"time": timestamp(at), "characters": count} for at, count in end.writes]
                entry = {"ended": True, "stopped": end.ending.stopped, "writes": writes}
                self._write(turn.origin.space, {"time": now(), "session": session} | entry)

        tx.after_commit(write)

    def _after_call(self, response: requests.Response, **_: Any) -> None:
        """Record a response from Google, if a replay will need it."""
        path = unquote(urlsplit(response.url).path)
        in_request = has_request_context()
        with _logging_failures():
            if path.endswith(":generateOnboardingSuggestions"):
                if response.ok and in_request:
                    g.recorded["starters"] = response.json().get("suggestions", [])
            elif match := _SESSION_CALL.fullmatch(path):
                self._after_session_call(response, *match.groups())
            elif path == "/revoke" and in_request:
                g.signed_out = True
            elif response.request.method != "GET" and path.startswith("/v1/spaces/"):
                self._after_chat_write(response, path)
            elif _RECORDED_CALL.fullmatch(f"{response.request.method} {path}"):
                # In a background job, `job_home` has the space that the job works for.
                if space := job_home.get():
                    self._write(space, _entry_for_call(response, path))
                elif in_request:
                    g.calls.append(_entry_for_call(response, path))

    def _after_chat_write(self, response: requests.Response, path: str) -> None:
        """Note the time of a write to Chat, and record whether Chat agreed to open a streamed message.

        When two answers start together, Chat may allow a stream for only one. A replay must pick the same
        answer.
        """
        space = "/".join(path.split("/")[2:4])  # spaces/ID, from /v1/spaces/ID/...
        self._last_writes[space] = time.time() - response.elapsed.total_seconds()
        if path.endswith("/streamMessages") and response.status_code in (200, 400):
            anchor = json.loads(response.request.body or "{}").get("referencedMessage", "")
            call = {"method": "POST", "path": path, "query": {}, "body": {"referencedMessage": anchor}}
            self._write(space, {"time": now(), "call": call, "status": response.status_code, "response": {}})

    def _after_session_call(self, response: requests.Response, session: str, method: str | None) -> None:
        """Record a request to the assistant and its reply, a cancellation, or suggested replies."""
        with self._services.database.reading() as tx:
            stored = sessions.find(tx, session)
        if stored is None:
            return

        def write(entry: Json) -> None:
            self._write(stored.space, {"time": now(), "session": stored.id} | entry)

        # Events are held back while their text ends in the middle of something that may need disguising.
        held = HeldEvents(self._disguise.text, self._disguise.unfinished_length)

        def write_reply(events: list[Json], is_last: bool) -> None:
            with _logging_failures():
                ready = held.release(events, is_last=is_last)
                # The connection ended before the turn did.
                is_broken = is_last and not any("turnCompleted" in event for event in ready)
                if is_broken and stored.space in self._last_writes:
                    write({"reply": ready, "lastWrite": timestamp(self._last_writes[stored.space])})
                elif ready:
                    write({"reply": ready})

        if method == "cancelAssistantTurn":
            write({"cancel": True})
        elif method == "streamChatAiAssistant":
            body = json.loads(response.request.body or "{}")
            if not body.get("attachOnly"):  # that only reconnects to a turn, and is not a new request
                sent = (datetime.now(UTC) - response.elapsed).isoformat()
                body.pop("attachedGcsUris", None)  # these reveal the bucket; a replay makes its own
                write({"time": sent, "request": body, "status": response.status_code})
            if response.ok:
                response.raw = Tap(response.raw, response.headers.get("Content-Type", ""), write_reply)
        elif response.ok:  # a read of the session, which may hold suggested replies
            offered = response.json().get("userResponseSuggestions")
            if offered:
                write({"suggestions": offered.get("suggestions", [])})

    def _write(self, space: str, entry: Json) -> None:
        if space.startswith("spaces/"):
            self._folder.append(space, entry, self._services.app_names.titles)


@contextmanager
def _logging_failures() -> Iterator[None]:
    """Log an error and go on, since a fault in recording must never cost anyone their answer."""
    try:
        yield
    except requests.RequestException:
        pass  # the code that made the call reports this error
    except OSError as error:
        Log().error("recording_failed", "Couldn't write to BRIDGE_RECORD's folder.", reason=error.strerror)
    except Exception:
        Log().bug("Recording failed.")


def _entry_for_call(response: requests.Response, path: str) -> Json:
    sent = response.request
    query = dict(parse_qsl(urlsplit(response.url).query))
    if "filter" in query:  # a replay needs only the filter's last clause, which is the time
        query["filter"] = query["filter"].rpartition(" AND ")[2]
    call = {"method": sent.method, "path": path, "query": query}
    if sent.method == "PATCH":
        call["body"] = json.loads(sent.body or "{}")
    answer = response.json() if response.ok else {}  # an error message could quote private text
    return {"time": now(), "call": call, "status": response.status_code, "response": answer}


def _with_only_buttons(value: Any) -> Any:
    """Return a copy of a click event in which the clicked message is reduced to its buttons.

    The event repeats the bridge's own message. That message may name people whom this process has never seen,
    and whose names it therefore can't disguise.
    """
    if not isinstance(value, dict):
        return value
    message = value.get("message")
    if not isinstance(message, dict):
        # Look for the message further in. A form's input may be called "message" too, and is left alone.
        return {
            key: inner if key == "formInputs" else _with_only_buttons(inner) for key, inner in value.items()
        }
    kept = {key: message[key] for key in ("name", "sender", "thread", "createTime") if key in message}
    kept["accessoryWidgets"] = [{"buttonList": {"buttons": list(_buttons_in(message))}}]
    reduced = value | {"message": kept}
    if "action" in value:
        reduced["action"] = {"parameters": value["action"].get("parameters", [])}
    return reduced


def _buttons_in(value: Any) -> Iterator[Json]:
    """Yield each button anywhere in a JSON value, with only its label and its action's parameters."""
    if isinstance(value, list):
        for item in value:
            yield from _buttons_in(item)
    elif isinstance(value, dict):
        action = value.get("onClick", {}).get("action")
        if action:
            yield {"text": value.get("text"), "onClick": {"action": {"parameters": action.get("parameters")}}}
        else:
            yield from _buttons_in(list(value.values()))
