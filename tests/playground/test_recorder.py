"""BRIDGE_RECORD: what a recording leaves out, and that it replays."""

import json
import re
import subprocess
import sys

import pytest

from bridge.base.errors import SetupError
from bridge.recording import Disguise, folder_key
from bridge.recording.seams import HeldEvents, mend_seams
from bridge.sandbox.assistant import Script
from bridge.sandbox.display.transcript import transcript
from bridge.sandbox.events import ALEX, SAM, Events, direct_chat, thread_of
from bridge.sandbox.replaying.files import BadFile
from bridge.sandbox.replaying.modes import check
from bridge.sandbox.replaying.reading import read_cases

TOKEN = "ya29.made-up-for-this-test"


def replay(*arguments):
    command = [sys.executable, "-m", "bridge", "replay", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def test_a_running_bridge_records_what_replay_can_update_and_check(chat_bridge, tmp_path):
    chat_bridge.settings["BRIDGE_RECORD"] = str(folder := tmp_path / "recordings")
    harness = chat_bridge.harness
    harness.assistant.switches.framing = "json_array"
    script = Script().tool("get_tool", response={"apiKey": "tool-secret", "weight": 0.5})
    script.say(f"Ask Sam Example at sam@example.com for {TOKEN} first.", chunk=7).cut(after_event=6).wait(0.2)
    chat_bridge.send("Change the greeting", user=SAM, reply=script.confirm())
    second_click = harness.events.click(chat_bridge.messages[-1], "Approve")
    chat_bridge.click("Approve", reply="Changed.")
    harness.deliver(second_click)
    assert harness.deliver(harness.events.message("Unsigned"), token="").status_code == 401
    assert len(harness.logs("recording")) == 1

    [path] = folder.glob("*.jsonl")
    assert [each.stat().st_mode & 0o077 for each in (folder, *folder.iterdir())] == [0, 0, 0]
    [case] = read_cases([path])
    kept = path.read_text("utf-8") + "".join(event.get("textChunk", "") for event in case.turns[0].events)
    private = ["Sam", "Alex", "example.com", "m@ex", "ya29", "tool-secret", "sandbox-", "Team", "Unsigned"]
    private += [ALEX["name"], harness.assistant.turns[0].session.rpartition("/")[2]]
    assert [each for each in private if each in kept] == []
    assert "Change the greeting" in kept

    with pytest.raises(BadFile, match="no expected messages to check"):
        check([case], speed=20)
    assert replay("--update", path) == (0, f"{path}: updated\n")
    _, shown = Disguise(folder_key(folder))([[ALEX, SAM], transcript(chat_bridge.messages)])
    assert read_cases([path])[0].expected == shown

    path.write_text(
        path.read_text("utf-8").replace('"textChunk": "Changed."', '"textChunk": "Broken."'), "utf-8"
    )
    status, output = replay("--check", folder)
    assert status == 1
    assert output.startswith(f"{path}: differs\n")
    assert "\n-Changed.\n+Broken.\n" in output


@pytest.mark.parametrize("format", ["addon", "classic"])
def test_aliases_are_consistent_under_one_key_and_unrelated_under_another(format):
    events = Events(format)
    first = events.message("One")
    second = events.message("Ask Alex Example, ALEX@example.com", thread=thread_of(first), user=SAM)
    disguise = Disguise(b"key")
    one, two = disguise(first), disguise(second)
    alex, sam = (event.get("chat", event)["user"] for event in (one, two))
    assert thread_of(one) == thread_of(two) != thread_of(first)
    assert f"Ask {alex['displayName']}, {alex['email']}" in json.dumps(two)
    assert alex["email"] != sam["email"]
    assert sam["email"].endswith(f"@{disguise.address('example.com')}")
    assert Disguise(b"key")(first) == one != Disguise(b"other")(first)
    assert "sandbox-" not in json.dumps(one)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"use {TOKEN} now", "use REMOVED now"),
        ("Bearer abcdefghijklmnop0123", "Bearer REMOVED"),
        ("at https://accounts.google.com/o/oauth2/v2/auth?client_id=1&state=abc now", "at REMOVED now"),
        ("eyJhbGci.eyJzdWIi.c2ln", "REMOVED"),
        ("https://x.example/?access_token=abc&page=2", "https://x.example/?access_token=REMOVED&page=2"),
        ("-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY----- and", "REMOVED and"),
        ("-----BEGIN PRIVATE KEY-----\\n" + "A" * 64 + "\\n" + "B" * 30, "REMOVED"),
        ("-----BEGIN PRIVATE KEY----- begins a key.", "REMOVED begins a key."),
        ("Use spaces/tabs", "Use spaces/tabs"),
        ("A token of thanks, 1/2 @ noon", "A token of thanks, 1/2 @ noon"),
    ],
)
def test_tokens_are_removed_from_text(text, kept):
    assert Disguise(b"key").text(text) == kept


@pytest.mark.parametrize(
    "text",
    [
        "send(to='hidden@example.com')",
        "-hidden@example.com",
        "josé@hidden-müller.de",
        "?to=hidden%40example.com",
        "in projects/hidden-prod.",
        "/logs?project=hidden-prod&x=1",
        "Ask in spaces/AAhidden1.",
    ],
)
def test_addresses_and_ids_are_disguised_wherever_they_stand(text):
    disguised = Disguise(b"key").text(text)
    assert "hidden" not in disguised
    assert disguised.endswith(".") == text.endswith(".")


def test_only_a_quotes_sender_is_taken_for_a_person():
    values = [{"sender": "support"}, {"quotedMessageSnapshot": {"sender": "Kim Lee"}}, "Kim Lee asks support"]
    assert re.fullmatch(r"Person \w+ asks support", Disguise(b"key")(values)[-1])


def test_a_huge_token_is_not_scanned_again_at_every_cut():
    scanned, disguise = [], Disguise(b"key")
    events = [
        {"textChunk": "?token="},
        *({"textChunk": "a" * 20} for _ in range(2000)),
        {"turnCompleted": {}},
    ]
    mend_seams(events, lambda text: scanned.append(len(text)) or disguise.text(text))
    assert sum(scanned) < 10 * 40_000


@pytest.mark.parametrize("size", [1, 2, 5, 13, 40])
def test_text_is_disguised_wherever_the_stream_cut_it(size):
    text, disguise = f"Write to kim@example.org, with {TOKEN} please. " * 3, Disguise(b"key")
    events = [{"textChunk": text[start : start + size]} for start in range(0, len(text), size)]
    events = [{"resumeSnapshot": {"events": events[:2]}}, *events[2:], {"turnCompleted": {}}]
    mend_seams(events, disguise.text)
    snapshot, *later, _ = disguise(events)
    pieces = [event["textChunk"] for event in snapshot["resumeSnapshot"]["events"] + later]
    assert "".join(pieces) == disguise.text(text)
    assert sum(map(bool, pieces)) > 1


@pytest.mark.parametrize("size", [1, 2, 3, 7, 13, 40])
def test_text_that_is_written_as_it_arrives_is_disguised_like_the_whole(size):
    disguise = Disguise(b"key")
    disguise({"name": "users/1", "displayName": "Kim van Lee"})
    key = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64 + "\n" + "B" * 64 + "\n-----END PRIVATE KEY-----"
    text = f"Ask (Kim van\nLee) at kim@example.org for {TOKEN}, Bearer abcdefghijklmnop0123 or {key} today.\n"
    held, written = HeldEvents(disguise.text, disguise.unfinished_length), ""
    for start in range(0, len(text), size):
        ready = held.release([{"textChunk": text[start : start + size]}], is_last=False)
        written += "".join(event["textChunk"] for event in disguise(ready))
    assert written == disguise.text(text)


def test_a_killed_bridge_has_recorded_what_had_arrived(chat_bridge, tmp_path):
    chat_bridge.settings["BRIDGE_RECORD"] = str(tmp_path)
    harness = chat_bridge.harness
    chat_bridge.send("Go on", reply=Script().say("First.\n\n").wait(600).say("Second."), wait=False)
    harness.wait_for(lambda: any("First." in path.read_text() for path in tmp_path.glob("*.jsonl")), 20)
    harness.bridge.kill()
    [case] = read_cases([tmp_path])
    assert "".join(event.get("textChunk", "") for event in case.turns[0].events) == "First.\n\n"


def test_a_folder_that_cannot_be_made_is_a_mistake_in_the_settings(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="BRIDGE_RECORD: can't write to the folder"):
        folder_key(tmp_path / "file" / "recordings")


def test_a_name_that_is_learned_while_another_value_is_being_read_is_kept():
    disguise = Disguise(b"key")

    class SlowReply(dict):
        def values(self):
            disguise(SAM)  # as another thread would, while this one works through a large reply
            return super().values()

    disguise(SlowReply())
    assert "Sam" not in disguise.text("Ask Sam Example.")


def test_a_release_that_is_approved_on_a_copy_is_in_the_file_of_its_own_space(chat_bridge, tmp_path):
    folder, harness = tmp_path / "recordings", chat_bridge.harness
    app = chat_bridge.settings["BRIDGE_APP"]
    chat_bridge.settings |= {"BRIDGE_RECORD": str(folder), "BRIDGE_RELEASE": app}
    tool = {"name": f"{app}/tools/pay", "displayName": "Pay"}
    harness.studio.seed(tool | {"pythonFunction": {"pythonCode": 'password = "hunter2-Zq81"'}})
    version = harness.studio.save_version(app, "Launch").resource
    harness.studio.create({"name": f"{app}/deployments/web", "displayName": "Website", "appVersion": version})
    harness.studio.edit(tool["name"], {"pythonFunction": {"pythonCode": 'password = "hunter2-Xk47"'}})
    chat_bridge.space = direct_chat(ALEX)
    chat_bridge.send("/help")
    chat_bridge.space, chat_bridge.thread = direct_chat(SAM), ""
    chat_bridge.send("/release Website", user=SAM)
    chat_bridge.click("Request review", user=SAM)
    chat_bridge.click("Send for review", user=SAM)
    copy = [each for each in chat_bridge.messages if each.space == direct_chat(ALEX)["name"]][-1]
    harness.deliver(harness.events.click(copy, "Release anyway"))
    chat_bridge.wait_for("Released by Alex Example")

    recordings = [path.read_text("utf-8") for path in folder.glob("*.jsonl")]
    [sams] = [each for each in recordings if "/release Website" in each]
    assert '"action": "release_anyway"' in sams
    assert "hunter2" not in "".join(recordings)
