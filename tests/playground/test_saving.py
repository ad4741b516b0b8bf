"""Save as a fixture: the file replays to what Chat showed, whenever it is checked."""

import re
from dataclasses import replace

import pytest

from bridge.sandbox.assistant import Plan, Script
from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Request
from bridge.sandbox.display.transcript import in_expected_order
from bridge.sandbox.events import SAM, Events
from bridge.sandbox.playground.people import Viewer
from bridge.sandbox.playground.playground import Impossible
from bridge.sandbox.playground.saving import raced_messages
from bridge.sandbox.replaying.player import Player
from bridge.sandbox.replaying.reading import read_cases
from bridge.sandbox.replaying.recording import with_expected
from bridge.sandbox.replaying.responses import RecordedResponses
from bridge.sandbox.testbed.harness import Harness
from tests.playground.walks import PRIVATE, Walk, faults_of, playing

pytestmark = pytest.mark.xdist_group("saving")

ALEXS, SAMS = (Viewer.of(person, "dm") for person in ("alex", "sam"))
TEAM = Viewer.of("alex", "space")
SETTINGS = {
    "BRIDGE_ALLOW": "group:leads@example.com",
    "BRIDGE_APPROVERS": "alex@example.com,group:leads@example.com",
    "BRIDGE_RULES": "bike-shop=second-person",
    "BRIDGE_READ_THREADS": "true",
}


class Visit:
    def __init__(self, playground, harness):
        self.playground, self.harness = playground, harness

    def rest(self):
        self.harness.wait_for(self.harness.at_rest)

    def send(self, viewer, text, thread=""):
        thread = self.playground.send(viewer, text, thread, [])
        self.rest()
        return thread

    def click(self, viewer, label):
        messages = self.harness.chat.app_messages(viewer.space["name"])
        *_, message = (each for each in messages if label in [button["text"] for button in each.buttons])
        self.playground.click(viewer, message.name, label, 0, {})
        self.rest()

    def sign_in(self, viewer, url=""):
        self.playground.sign_in(viewer, url or self.harness.chat.prompts[-1].url, "given")
        self.rest()


def review_and_undo(visit):
    visit.send(SAMS, "Change the return window to 60 days.")
    visit.click(SAMS, "Request review")
    visit.click(SAMS, "Send for review")
    visit.click(ALEXS, "Approve")
    visit.click(SAMS, "Undo")
    visit.click(SAMS, "Request review")
    visit.click(SAMS, "Send for review")
    visit.click(ALEXS, "Approve")


def release_and_roll_back(visit):
    visit.send(SAMS, "/release mobile")
    visit.click(SAMS, "Run the evaluations")
    visit.harness.wait_for(lambda: "Release anyway" in str(visit.harness.chat.app_messages()))
    visit.click(SAMS, "Request review")
    visit.click(SAMS, "Send for review")
    visit.click(ALEXS, "Release anyway")
    visit.send(ALEXS, "/live")
    visit.send(ALEXS, "/rollback mobile")
    visit.click(ALEXS, "Roll back")


def look_around(visit):
    welcome = visit.harness.chat.app_messages(TEAM.space["name"])[0]
    visit.click(TEAM, "Add a tool")
    visit.click(TEAM, "Send")
    aside = visit.harness.chat.post_as(SAM, "Returns look odd", welcome.thread)
    visit.send(TEAM, "Hello", welcome.thread)
    visit.playground.use_action(TEAM, aside.name, "Ask about this")
    visit.playground.submit(TEAM, "Ask", 0, {"question": "Is that so?"})
    visit.rest()
    for command in ("/sessions", "/changes", "/watch", "/try I want to return my helmet"):
        visit.send(TEAM, command)
    visit.click(TEAM, "Go ahead")


def die_at_a_card(visit):
    """A kill can come between a card's write and its line in the log."""
    visit.send(TEAM, "Fix the late returns.")
    visit.harness.bridge.kill()
    log = visit.harness.folder / "bridge-1.stdout"
    log.write_text(log.read_text().rpartition('"notice_shown"')[0])


def sign_in_and_out(visit):
    harness = visit.harness
    visit.playground.switch("signIn", True)
    visit.click(TEAM, "Approve")
    visit.send(ALEXS, "Draft handover notes.")
    visit.sign_in(ALEXS)
    visit.click(ALEXS, "Post it here")
    [link] = harness.chat.app_messages(ALEXS.space["name"])[-1].buttons
    visit.sign_in(ALEXS, link["onClick"]["openLink"]["url"])
    visit.click(ALEXS, "Post it here")
    visit.send(Viewer.of("sam", "space"), "/changes")
    visit.sign_in(SAMS)
    visit.send(SAMS, "/signout")


def evaluate(visit):
    assistant = visit.harness.assistant
    assistant.queue(Script().operation(Plan(3600)).say("Started.\n\n").wait(3600))
    visit.playground.send(ALEXS, "Run the evaluations.", "", [])
    [operation] = visit.harness.wait_for(lambda: assistant.operations)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Impossible, match="still being written"):  # noqa: PT012
        patch.setattr("bridge.sandbox.playground.saving.REST_SECONDS", 0)
        visit.playground.recording()
    with visit.harness.sandbox.lock:
        operation.advance(2)
        assistant.turns[-1].hurry()
    visit.rest()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """One visit for all, since each start of a bridge costs seconds."""
    folder = tmp_path_factory.mktemp("saved")
    with playing(**SETTINGS) as (playground, harness):
        visit = Visit(playground, harness)
        review_and_undo(visit)
        sams = max((harness.folder / "recordings").glob("*.jsonl"), key=lambda path: path.stat().st_size)
        (folder / "one-space.jsonl").write_bytes(sams.read_bytes())
        for part in (release_and_roll_back, look_around, die_at_a_card, sign_in_and_out, evaluate):
            part(visit)
        result = playground.recording()
    (folder / "all.jsonl").write_bytes(result.file)
    return result, folder


def text_of(transcript):
    return "\n".join(line for message in transcript for line in message)


def test_the_file_expects_what_chat_showed(saved):
    """A webhook's reply and a worker's message may land in either order."""
    difference = saved[0].difference
    shown, replayed = (sorted(line[1:] for line in difference[2:] if line[0] == sign) for sign in "-+")
    assert shown == replayed, "\n".join(difference)


@pytest.mark.parametrize(
    "pattern",
    [
        pytest.param(
            r"Approval needed: .*\n\n(┃.*\n)*┃ .* in Bike Shop Support, asked by", id="a card that waits"
        ),
        pytest.param(r"Last used \d{4}-", id="/sessions"),
        pytest.param(r"is running: 2 of 5 done", id="an evaluation under way"),
        pytest.param(
            r"\[ Approve \].*(\n┃.*)*\n── .*, private\nSign in so that", id="a click before signing in"
        ),
        pytest.param(r"Sign in with Google \] …\n(?s:.*)from nine to five", id="a document's second sign-in"),
        pytest.param(r"You are signed out", id="/signout"),
        pytest.param(r"\+ 2\. The return window is 60 days", id="a diff"),
        pytest.param(r"Undone by Person", id="Undo"),
        pytest.param(r"needs a second person", id="a rule"),
        pytest.param(r"Sent for review to", id="a review"),
        pytest.param(r"Newly failing: Return too late", id="a digest"),
        pytest.param(r"a shipping label is on its way", id="a try"),
        pytest.param(r"asks about a message from Person", id="a message action"),
        pytest.param(r"I read 1 earlier message", id="a thread"),
    ],
)
def test_the_replay_had(saved, pattern):
    [case] = read_cases([saved[1] / "all.jsonl"])
    assert re.search(pattern, text_of(case.expected))


def test_the_file_names_nobody_and_has_no_sign_in_address(saved):
    assert [each for each in (*PRIVATE, "accounts.google", "leads@") if each in saved[0].file.decode()] == []


def test_a_watch_that_comes_at_another_time_leaves_a_diff_its_changelog(saved):
    """The two reads differ only in their filters, and a replay staggers a watch's rounds anew."""
    [case] = read_cases([saved[1] / "all.jsonl"])
    reads = [each for each in case.calls if each.call["query"].get("orderBy") == "create_time"]
    watchs = min(reads, key=lambda each: each.call["query"]["filter"])
    diffs = min(reads, key=lambda each: each.time)  # the spaces come in any order
    assert watchs.answer != diffs.answer
    case.calls = [replace(watchs, time=0), replace(diffs, time=15)]
    with Harness() as harness:
        RecordedResponses(case, harness)
        for time, read in ((10, watchs), (15, diffs)):
            call = Call(time, "changelogs.list", "", Request(**read.call))
            assert harness.studio.recorded(call).body == read.answer


def test_one_spaces_file_replays_a_review_that_was_decided_in_another(saved):
    [case] = read_cases([saved[1] / "one-space.jsonl"])
    with Harness() as harness:
        player = Player(case, harness)
        player.play()
        assert player.problems == []
        assert player.notes == []
        assert "Undone by Person" in text_of(player.shown)


def test_an_answer_that_is_stopped_after_a_kill_is_saved_with_its_text():
    with playing() as (playground, harness):
        harness.assistant.queue(Script().say("Before the kill.\n\n").wait(3600).say("Never said."))
        playground.send(ALEXS, "Tell me everything", "", [])
        stream = harness.wait_for(lambda: next((s for s in harness.chat.open_streams if s.text), None))
        playground.kill()
        playground.send(ALEXS, "/app", "", [])  # or learning the app's name would race the Stop
        playground.stop(ALEXS, stream.name)
        harness.wait_for(lambda: not harness.chat.open_streams and harness.at_rest())
        result = playground.recording()
    assert not result.difference, "\n".join(result.difference)
    assert b'"Before the kill.", "", "Stopped."' in result.file


def test_a_long_answer_is_split_and_stopped_where_it_was():
    with playing() as (playground, harness):
        script = Script()
        for number in range(500):
            script.say(f"Paragraph {number} says a little more than the one before it, and then it ends.\n\n")
            script.wait(0.004)
        harness.assistant.queue(script.wait(3600))
        playground.send(ALEXS, "Tell me everything", "", [])
        stream = harness.wait_for(
            lambda: next((s for s in harness.chat.open_streams if "Paragraph 420" in s.text), None)
        )
        playground.stop(ALEXS, stream.name)
        harness.wait_for(lambda: not harness.chat.open_streams and harness.at_rest())
        result = playground.recording()
        assert len(harness.chat.streams) == 2
    assert not result.difference, "\n".join(result.difference)


@pytest.mark.parametrize(
    ("replayed", "times", "agrees"),
    [
        ("ACBD", [0, 10, 11, 20], True),
        ("ACBD", [0, 10, 15, 20], False),
        ("DABC", [0, 1, 2, 20], False),
        ("ACXD", [0, 10, 11, 20], False),
    ],
)
def test_only_messages_of_the_same_moment_may_swap(replayed, times, agrees):
    shown, replayed = ([[letter] for letter in letters] for letters in ("ABCD", replayed))
    raced = raced_messages(shown, times, replayed)
    assert (in_expected_order(replayed, shown, raced) == shown) is agrees


def test_a_raced_message_frees_only_its_own_place(tmp_path):
    entries = [{"chatBridgeRecording": 2}, {"time": "2026-01-01T00:00:00Z", "event": Events().message("Hi")}]
    (tmp_path / "raced.jsonl").write_bytes(with_expected(entries, [["A"], ["B"], ["C"]], raced={2}))
    [case] = read_cases([tmp_path])
    assert case.difference([["A"], ["C"], ["B"]]) == []
    assert "+B" in case.difference([["B"], ["A"], ["C"]])
    assert "-C" in case.difference([["A"], ["B"]])


def test_a_random_walk_saves_files_that_pass_a_day_later(tmp_path):
    """`python -m tests.playground.walks` takes many more."""
    [saved] = Walk(seed=4, kind="hasty").files(steps=15, saves=1)
    assert faults_of(saved, tmp_path / "walk.jsonl") == []
