"""Answers a replaying bridge's calls to Google with the responses in the recording, at the recorded times.

Each call is matched to a recorded call by its content, and then by the nearest time. The assistant's answers
are not handled here but in `scripts`. A stream is a Chat message that the bridge writes piece by piece.
"""

import json
import math
import re
from collections import defaultdict
from typing import NamedTuple

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Json, Refusal, Reply, parse_time
from bridge.sandbox.chat.envelope import object_at, string_at
from bridge.sandbox.replaying.case import Case, SavedCall, SavedTurn
from bridge.sandbox.testbed.harness import Harness

# How far a call may be from its recorded time. The /watch command staggers its polls by a generated id, which
# differs in a replay.
NEAR_SECONDS = 30
LATE_READ_SECONDS = 2  # how late the recorded bridge may have been in reading the suggested replies
_AT_ONCE = 0  # a time of arrival that has always passed


class Key(NamedTuple):
    """Identifies a call, so that a replayed call can be matched to a recorded call."""

    call: str  # the method, path, query and body, as JSON
    # The time in the call's filter, or 0. It tells apart reads of the changelog that cover different periods.
    since: float


class RecordedResponses:
    """Answers calls from a recording. Calls that the recording lacks are left to the sandbox's fakes."""

    def __init__(self, case: Case, harness: Harness) -> None:
        self.played: list[tuple[Script, SavedTurn]] = []  # the player adds each turn as it begins
        self._harness = harness
        self._calls: dict[Key, list[SavedCall]] = defaultdict(list)
        self._used: dict[Key, int] = defaultdict(int)  # how many of a key's calls are used or skipped
        for saved in sorted(case.calls, key=lambda saved: saved.time):
            if not _opens_stream(saved.call):
                self._calls[_key(saved.call)].append(saved)
        # The recorded requests to open a stream, which show whether Chat accepted each.
        self._stream_requests = [each for each in case.calls if _opens_stream(each.call)]
        # The recording shows which streams Chat refused, so the fake must not add refusals of its own.
        if self._stream_requests:
            harness.chat.switches.one_stream_per = "unlimited"
        listed = (entry for saved in case.calls for entry in saved.answer.get("changelogs", ()))
        self._changelog_entries = {}  # by the end of each entry's name: /changelogs/ID
        for entry in listed:
            entry_id = string_at(entry, "name").rpartition("/")[2]
            self._changelog_entries[f"/changelogs/{entry_id}"] = entry
        for fake in (harness.assistant, harness.studio, harness.chat):
            fake.recorded = self._answer  # each fake tries this function before it answers a call itself

    @property
    def awaited_until(self) -> float:
        """The time until which the bridge may still make a recorded call that it hasn't made yet."""
        left = (calls[-1].time for key, calls in self._calls.items() if self._used[key] < len(calls))
        return max(left, default=-math.inf) + NEAR_SECONDS

    def _answer(self, call: Call) -> Reply | None:
        """Return the recorded response that is nearest in time, or None to let the fake answer."""
        if call.method == "sessions.get":
            return self._with_suggestions(call)
        if call.method == "streams.create":
            return self._stream_refusal(call)
        request = call.request
        asked = _key(
            {"method": request.method, "path": request.path, "query": request.query, "body": request.body}
        )
        keys = [each for each in self._calls if each.call == asked.call]
        if not keys:
            # An older recording lacks the call that gets one changelog entry, but may list that entry.
            entry_id = request.path.rpartition("/changelogs/")[2]
            entry = self._changelog_entries.get(f"/changelogs/{entry_id}")
            return Reply(200, entry) if entry else None
        key = min(keys, key=lambda each: abs(each.since - asked.since))
        calls = self._calls[key]
        unused = calls[self._used[key] :]
        near = [each for each in unused if abs(each.time - call.time) <= NEAR_SECONDS]
        if near:
            saved = min(near, key=lambda each: abs(each.time - call.time))
            self._used[key] += unused.index(saved) + 1  # this skips the unused calls before `saved` too
        elif request.method == "GET":  # a read that wasn't recorded gets the latest earlier response
            earlier = (each for each in reversed(calls) if each.time <= call.time)
            saved = next(earlier, calls[0])
        else:
            return None
        # The fake Chat must know of the direct chat, or it would refuse the bridge's messages there.
        if call.method == "spaces.findDirectMessage" and saved.status == 200:
            space = {"name": ""} | saved.answer
            user = {"name": request.query.get("name")}
            self._harness.chat.install(space, user)
        refusal = Refusal(saved.status, "Google refused this when it was recorded.")
        body = saved.answer if saved.status == 200 else refusal.reply().body
        # The bridge reads an app's name whenever its cache lacks it, so that response isn't delayed.
        is_delayed = bool(near) and call.method != "apps.get"
        return _arriving(saved.time if is_delayed else _AT_ONCE, saved.status, body)

    def _stream_refusal(self, call: Call) -> Reply | None:
        """Refuse a stream if Chat refused it in the recording. Otherwise the fake opens it."""
        anchor = string_at(call.request.body, "referencedMessage")  # the message that the stream replies to
        same = [
            each
            for each in self._stream_requests
            if string_at(each.call, "body", "referencedMessage") == anchor
        ]
        saved = min(same, key=lambda each: abs(each.time - call.time), default=None)
        if saved is None or saved.status == 200:
            return None
        raise Refusal(400, "Chat refused this when it was recorded.", "FAILED_PRECONDITION", cause="injected")

    def _with_suggestions(self, call: Call) -> Reply | None:
        """Return the fake's session with the recorded suggested replies, or None if none are due yet."""
        assistant = self._harness.assistant
        session = assistant.sessions.get(call.space)  # for this API, `space` holds the session's name
        if not session or not session.turns:
            return None
        latest_script = session.turns[-1].script
        saved_turn = next((turn for script, turn in self.played if script is latest_script), None)
        reads = saved_turn.suggestions if saved_turn else []
        due = [(time, texts) for time, texts in reads if time <= call.time + LATE_READ_SECONDS]
        if not due:
            return None
        time, texts = min(due, key=lambda read: abs(read[0] - call.time))  # the read nearest in time
        offered = {"userResponseSuggestions": {"suggestions": texts}}
        return _arriving(time, 200, session.resource(call.time, assistant.switches) | offered)


def _opens_stream(call: Json) -> bool:
    return string_at(call, "path").endswith("/streamMessages")


def _arriving(time: float, status: int, body: Json | str) -> Reply:
    """Return a reply that the replaying bridge holds back until `time`."""
    return Reply(status, body, headers={"X-Sandbox-Time": repr(time)})


def _key(call: Json) -> Key:
    """Return a call's key. It leaves out the id of a `/try` session, which is new in each run."""
    path = re.sub(r"/sessions/[^/:]+", "/sessions/-", string_at(call, "path"))
    varying = {"filter", "fields", "pageSize"}  # the last two differ between versions of the bridge
    if "/versions/" in path:
        varying.remove("fields")  # an app's version is read both with and without its snapshot
    query = {name: value for name, value in object_at(call, "query").items() if name not in varying}
    body = call.get("body") if call.get("method") == "PATCH" else None
    # A filter ends with a quoted time, as in: create_time > "2026-01-31T09:00:00Z"
    quoted_time = string_at(call, "query", "filter").rstrip('"').rpartition('"')[2]
    try:
        since = parse_time(quoted_time).timestamp()
    except Refusal:  # the call has no such filter
        since = 0.0
    return Key(json.dumps([call.get("method"), path, query, body], sort_keys=True), since)
