"""Answers a replaying bridge's calls as Google answered them then, and when it did."""

import json
import math
import re
from collections import defaultdict
from typing import NamedTuple

from bridge.sandbox.assistant import Script
from bridge.sandbox.envelope import object_at, string_at
from bridge.sandbox.harness import Harness
from bridge.sandbox.replaying.case import Case, SavedCall, SavedTurn
from bridge.sandbox.service import Call
from bridge.sandbox.wire import Json, Refusal, Reply, parse_time

NEAR_SECONDS = 30  # the rounds of a watch are staggered by an id, which a replay doesn't share
LOOK_SECONDS = 2  # by which a bridge may have been late in looking for suggested replies


class Key(NamedTuple):
    call: str
    since: float  # its filter's time, which tells a watch's read of the changelog from a diff's


class Tape:
    """A call that was never recorded is left to the fakes."""

    def __init__(self, case: Case, harness: Harness) -> None:
        self.played: list[tuple[Script, SavedTurn]] = []
        self._harness = harness
        self._calls: dict[Key, list[SavedCall]] = defaultdict(list)
        self._used: dict[Key, int] = defaultdict(int)  # how many of each are behind us
        for saved in sorted(case.calls, key=lambda saved: saved.time):
            self._calls[_key(saved.call)].append(saved)
        listed = (entry for saved in case.calls for entry in saved.answer.get("changelogs", ()))
        self._entries = {
            f"/changelogs/{string_at(entry, 'name').rpartition('/')[2]}": entry for entry in listed
        }
        for fake in (harness.assistant, harness.studio, harness.chat):
            fake.recorded = self._answer

    @property
    def awaited_until(self) -> float:
        """For how long a recorded call that hasn't been made may still come."""
        left = (calls[-1].time for key, calls in self._calls.items() if self._used[key] < len(calls))
        return max(left, default=-math.inf) + NEAR_SECONDS

    def _answer(self, call: Call) -> Reply | None:
        if call.method == "sessions.get":
            return self._with_suggestions(call)
        request = call.request
        asked = _key(
            {"method": request.method, "path": request.path, "query": request.query, "body": request.body}
        )
        if not (keys := [each for each in self._calls if each.call == asked.call]):
            # An older recording may have a whole entry only in a list of the changelog.
            entry = self._entries.get(f"/changelogs/{request.path.rpartition('/changelogs/')[2]}")
            return Reply(200, entry) if entry else None
        key = min(keys, key=lambda each: abs(each.since - asked.since))
        calls = self._calls[key]
        unused = calls[self._used[key] :]
        if near := [each for each in unused if abs(each.time - call.time) <= NEAR_SECONDS]:
            saved = min(near, key=lambda each: abs(each.time - call.time))
            self._used[key] += unused.index(saved) + 1
        elif request.method == "GET":  # one more than was recorded finds things as they last were
            saved = next((each for each in reversed(calls) if each.time <= call.time), calls[0])
        else:
            return None
        if call.method == "spaces.findDirectMessage" and saved.status == 200:
            self._harness.chat.install({"name": ""} | saved.answer, {"name": request.query.get("name")})
        refusal = Refusal(saved.status, "Google refused this when it was recorded.")
        body = saved.answer if saved.status == 200 else refusal.reply().body
        # A bridge reads an app's name whenever it has forgotten it, so the time of that says nothing.
        return _arriving(saved.time if near and call.method != "apps.get" else 0, saved.status, body)

    def _with_suggestions(self, call: Call) -> Reply | None:
        assistant = self._harness.assistant
        if not ((session := assistant.sessions.get(call.space)) and session.turns):
            return None
        reads = next(
            (turn.suggestions for script, turn in self.played if script is session.turns[-1].script), []
        )
        if not (due := [read for read in reads if read[0] <= call.time + LOOK_SECONDS]):
            return None
        time, texts = min(due, key=lambda read: abs(read[0] - call.time))
        offered = {"userResponseSuggestions": {"suggestions": texts}}
        return _arriving(time, 200, session.resource(call.time, assistant.switches) | offered)


def _arriving(time: float, status: int, body: Json | str) -> Reply:
    return Reply(status, body, headers={"X-Sandbox-Time": repr(time)})


def _key(call: Json) -> Key:
    """Without a test's id, which a replay makes anew. It hits a filter's time only nearly."""
    path = re.sub(r"/sessions/[^/:]+", "/sessions/-", string_at(call, "path"))
    varying = ("filter", "fields", "pageSize")  # the last two differ between versions of the bridge
    query = {name: value for name, value in object_at(call, "query").items() if name not in varying}
    body = call.get("body") if call.get("method") == "PATCH" else None
    try:
        since = parse_time(string_at(call, "query", "filter").rstrip('"').rpartition('"')[2]).timestamp()
    except Refusal:
        since = 0.0
    return Key(json.dumps([call.get("method"), path, query, body], sort_keys=True), since)
