"""doctor --live, which runs real turns and writes in a real space."""

import re
from pathlib import Path

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import Events
from tests.deploy.cloud import ACCOUNT, NUMBER, PROJECT


@pytest.fixture
def message(terminal):
    """A deployed bridge, a slow assistant, and the name of a person's message in a space."""
    terminal.first_deploy("cloud-run")
    terminal.sandbox.assistant.queue(Script().think("Counting").wait(600).say("Private words."))
    terminal.sandbox.chat.hear(Events().message("Hello"))
    return terminal.sandbox.chat.messages()[0].name


def live(terminal, place, answers="y\n" * 4):
    """Returns each check's line, by the check's name. With `answers=None`, nobody is at the keyboard."""
    outcome = terminal.run(
        "doctor", "cloud-run", "--live", place, typed=answers, at_keyboard=answers is not None
    )
    lines = [line for line in outcome.text.splitlines() if line.startswith(("ok  ", "FAIL", "skip"))]
    return {line.split()[1]: line for line in lines}


def failed(lines):
    return [check for check, line in lines.items() if line.startswith("FAIL")]


def report():
    return Path("chat-bridge-report.md").read_text()


@pytest.mark.parametrize("odd_anchor", ["400", "works"])
def test_it_tries_each_call_and_leaves_nothing_behind(terminal, message, odd_anchor):
    chat, space = terminal.sandbox.chat, message.split("/messages/")[0]
    chat.switches.odd_anchor = odd_anchor
    path = message.removeprefix("spaces/").replace("/messages", "").replace(".", "/")
    lines = live(terminal, space if odd_anchor == "works" else f"https://chat.google.com/room/{path}?cls=10")
    assert failed(lines) == []
    assert "A turn ran, and was cancelled" in lines["turn"]
    assert lines["tools"].startswith("ok")
    worked = {call.method for call in chat.calls if call.applied}
    assert {f"streams.{verb}" for verb in ("create", "append", "patch", "commit", "delete")} <= worked
    assert {call.caller for call in chat.calls} == {ACCOUNT}
    assert 429 not in [call.status for call in chat.calls]
    assert chat.app_messages() == []
    assert chat.open_streams == []
    assert "| Chat: repeat an append with its old token | 400 INVALID_ARGUMENT" in report()
    assert "| Chat: delete a stream after its commit | 404 NOT_FOUND" in report()
    assert "| Assistant: how the turn ended | COMPLETED |" in report()
    for private in (PROJECT, NUMBER, "support", space[7:], "@", "sandbox-access", "Counting", "Private"):
        assert private not in report()


@pytest.mark.parametrize(
    ("switches", "said", "citations"),
    [
        ({"patched_extras": "kept"}, "can read and patch", "kept"),
        ({"patched_extras": "dropped"}, "The patch dropped its citations", "dropped"),
        ({"own_message_read": "403"}, "can patch its committed answer, but can't read", "can't be told"),
        ({"committed_patch": "403"}, "can read its committed answer, but can't patch", "can't be told"),
    ],
)
def test_it_settles_what_a_patch_does_to_a_committed_answer(terminal, message, switches, said, citations):
    vars(terminal.sandbox.chat.switches).update(switches)
    lines = live(terminal, message)
    assert failed(lines) == []
    assert said in lines["answer"]
    assert f"| Chat: citations after that patch | {citations} |" in report()


def test_an_outage_is_not_taken_for_the_answer_to_that_question(terminal, message):
    terminal.sandbox.chat.fail_next("messages.get", 503)
    assert failed(live(terminal, message)) == ["answer"]


def test_what_the_operator_sees_goes_into_the_report(terminal, message):
    lines = live(terminal, message, answers="Yes\n\nwhat?\nno\nn\n")
    assert "| By eye: the heading stands out | yes |" in report()
    assert "| By eye: the table's columns line up | not answered |" in report()
    assert "| By eye: the diff's lines are readable | no |" in report()
    assert "| By eye: the patched answer still shows its step | no |" in report()
    assert "the diff's lines are readable" in lines["sample"]


def test_with_nobody_to_ask_the_sample_and_the_answer_stay_to_be_looked_at(terminal, message):
    terminal.sandbox.chat.switches.patched_extras = "kept"
    lines = live(terminal, message, answers=None)
    assert lines["sample"].startswith("skip")
    answer, sample = terminal.sandbox.chat.app_messages()
    assert answer.steps
    assert "**Sample heading**" in sample.text
    assert "find_order  1,204" in sample.text
    diff = re.sub("<.*?>", "", str(sample.cards))
    assert "\N{MINUS SIGN} Offer a refund within 30 days" in diff
    assert "+ Offer a refund within 60 days" in diff


@pytest.mark.parametrize("wording", ["restricts", "must_allow"])
def test_it_names_an_administrators_restriction(terminal, message, wording):
    vars(terminal.sandbox.chat.switches).update(restricted=True, restriction_wording=wording)
    lines = live(terminal, message)
    assert failed(lines) == ["messages"]
    assert "A Workspace administrator restricts" in lines["messages"]
    assert "Admin console" in lines["messages"]


def test_it_finds_out_that_the_assistants_tools_are_refused(terminal, message):
    terminal.apis.tools_take.add("contactcenterinsights.conversations.get")
    lines = live(terminal, message)
    assert failed(lines) == ["tools"]
    assert "--conversations grants" in lines["tools"]


@pytest.mark.parametrize("preview", ["403", "404_html", "501"])
def test_it_says_how_to_enrol_and_still_posts_the_sample(terminal, message, preview):
    terminal.sandbox.chat.switches.preview = preview
    lines = live(terminal, message)
    assert failed(lines) == ["streams"]
    assert "developers.google.com/workspace/preview" in lines["streams"]
    assert lines["sample"].startswith("ok")
    assert terminal.sandbox.chat.app_messages() == []


def test_it_cleans_up_after_a_failure(terminal, message):
    terminal.sandbox.chat.fail_next("streams.patch", 503)
    terminal.sandbox.assistant.switches.app = "empty_turn"
    lines = live(terminal, message)
    assert "--identity user" in lines["turn"]
    assert "could not patch" in lines["streams"]
    assert terminal.sandbox.chat.app_messages() == []
    assert terminal.sandbox.chat.open_streams == []
