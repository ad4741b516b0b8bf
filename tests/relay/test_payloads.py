"""Other people's recorded events, against the table in their INDEX.md."""

import json
import re
from types import SimpleNamespace

import pytest

from bridge.chat.events import parse_event
from tests.simulation.world import World
from tests.story import asked

COLUMNS = ("file", "source", "shows", "kind", "text", "space", "thread", "sender", "also")


@pytest.fixture
def rows(shared):
    folder = shared / "payloads"
    index = (folder / "INDEX.md").read_text("utf-8")
    names = dict(re.findall(r"([A-Z]\w*(?: App)?) = `((?:spaces|users)/\w+)`", index))
    rows = []
    for line in index.splitlines():
        if re.match(r"\| `[\w-]+\.json`", line):
            row = SimpleNamespace(**dict(zip(COLUMNS, map(str.strip, line.split("|")[1:-1]), strict=True)))
            row.file, row.space, row.sender = row.file.strip("`"), names[row.space], names[row.sender]
            row.text = {"-": None, "empty": ""}.get(row.text, row.text.strip("`"))
            row.thread = "" if row.thread == "-" else f"{row.space}/threads/{row.thread}"
            row.body = (folder / row.file).read_bytes()
            rows.append(row)
    assert {row.file for row in rows} == {path.name for path in folder.glob("*.json")}
    return rows


def test_each_event_has_the_kind_text_place_and_sender_of_its_row(rows):
    for row in rows:
        event = parse_event(row.body)
        assert (event.kind.value, event.text, event.space.name, event.thread, event.user.name) == (
            (row.kind, row.text, row.space, row.thread, row.sender)
        ), row.file
        assert event.addon == ("-addon-" in row.file), row.file


def test_each_event_has_the_details_of_its_row(rows):
    for row in rows:
        event = parse_event(row.body)
        if found := re.search(r"command (\d+)(?:, `(/\w+)`)?", row.also):
            assert (event.command_id, event.command) == (int(found[1]), found[2] or ""), row.file
        if found := re.search(r"parameters ([^;]+)", row.also):
            assert event.parameters == dict(pair.split("=") for pair in found[1].split(", ")), row.file
        if found := re.search(r"form (.+)", row.also):
            for name, values in re.findall(r"(\w+)(?:=\[(.*?)\])?", found[1]):
                assert event.form[name] == (tuple(values.split(", ")) if values else event.form[name]), (
                    row.file
                )
        if found := re.search(r"stream `(.+)`", row.also):
            assert event.stream == found[1], row.file
        if found := re.search(r'quote by (.+): "(.+)"', row.also):
            assert (event.quote.sender, event.quote.text) == found.groups(), row.file


def test_each_event_is_answered_welcomed_or_met_with_silence_as_its_row_says(rows, logs):
    for row in rows:
        event = parse_event(row.body)
        if row.kind not in ("message", "added", "removed", "stop") or "attachment" in row.file:
            continue
        with World() as world:
            reply = world.deliver(json.loads(row.body))
            world.settle()
        if re.search("silent|no reply|ignore", row.also) or row.kind == "stop":
            assert (world.chat.app_messages(), asked(world)) == ([], []), row.file
        elif not row.text:
            assert "see the answers" in reply, row.file
            assert asked(world) == [], row.file
        elif not event.user.email:
            assert "aren't on the list" in reply, row.file
            assert asked(world) == [], row.file
        else:
            [question], [answer] = asked(world), world.chat.app_messages()
            assert question.replace("`", "").endswith(row.text), row.file
            assert answer.thread == row.thread, row.file
        assert world.chat.refusals == [], row.file
    assert logs("bug") == []


def test_no_event_of_any_kind_breaks_a_rule_or_hits_a_bug(rows, logs):
    for row in rows:
        with World() as world:
            world.deliver(json.loads(row.body))
            world.settle()
        # The files that these events name were never uploaded to the fake.
        refusals = [call for call in world.chat.refusals if call.method != "media.download"]
        assert refusals + world.assistant.refusals + logs("bug") == [], row.file
