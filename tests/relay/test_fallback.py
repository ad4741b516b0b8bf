"""Ordinary messages, edited in place, where streams are refused or switched off."""

import json

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import SPACE, named_space, thread_of
from tests.story import assert_whole, calls, flowing, labels, live, numbers, text_of, upto, wait_for_text

pytestmark = pytest.mark.both_wakers


def test_one_message_grows_with_progress_steps_and_stop(world):
    world.settings["streams"] = "off"
    world.ask(flowing(100, 5, Script().think("Looking").wait(3).tool("list_tools")))
    world.run(2.5)
    [message] = world.answers
    assert "Looking" in message.readable
    assert labels(message) == ["Stop"]
    assert wait_for_text(world) is message
    world.settle()
    assert world.answers == [message]
    assert_whole(world, 100)
    [steps] = [section for section in message.cards[0]["card"]["sections"] if section.get("collapsible")]
    assert "Reading the app's tools" in json.dumps(steps)
    assert calls(world.chat, "streams.create") == []


def test_both_paths_give_the_same_text(world):
    text = "# Plan\n\n1. **One** <b>\n   - `two`\n\n---\n\n| A | B |\n|-|-|\n| 1 | 2 |\n\n![alt](https://e.com/i)"
    world.answer_to(Script().say(text, chunk=5, every=0.3))
    world.chat.switches.preview = "403"
    answers = world.answer_to(Script().say(text, chunk=5, every=0.3))
    assert answers[0].stream
    assert not answers[-1].stream
    assert answers[0].text == answers[-1].text


@pytest.mark.parametrize("preview", ["403", "404", "404_html", "400", "501"])
def test_outside_the_preview_it_needs_no_setting_and_logs_why(world, logs, preview):
    world.chat.switches.preview = preview
    world.answer_to(flowing())
    assert_whole(world, 100)
    [line] = logs("fallback")
    assert line["code"] == int(preview[:3])
    assert line["status"]
    assert preview == "404_html" or "Developer Preview" in line["reason"]


@pytest.mark.parametrize(
    "space",
    [
        named_space("Flat", "UNTHREADED_MESSAGES"),
        named_space("Grouped", "GROUPED_MESSAGES"),
        SPACE | {"spaceType": "GROUP_CHAT"},
    ],
    ids=["unthreaded", "grouped", "group chat"],
)
def test_a_space_without_streams_gets_its_answer(world, space):
    world.answer_to(flowing(), space=space)
    assert_whole(world, 100)


def test_a_refusal_is_remembered_for_a_while_and_for_that_space_alone(world, logs):
    world.chat.fail_next("streams.create", 403)
    world.answer_to(Script().say("One."))
    world.answer_to(Script().say("Two."))
    assert "403 PERMISSION_DENIED" in logs("fallback")[1]["reason"]
    world.answer_to(Script().say("Elsewhere."), space=named_space("Other"))
    world.run(610)
    world.answer_to(Script().say("Later."))
    assert {message.readable for message in world.answers if message.stream} == {"Elsewhere.", "Later."}


def test_a_missing_method_is_remembered_for_the_whole_project(world):
    world.chat.switches.preview = "501"
    world.answer_to(Script().say("One."))
    world.answer_to(Script().say("Two."), space=named_space("Other"))
    assert (len(world.answers), len(calls(world.chat, "streams.create"))) == (2, 1)


def test_a_stream_refused_beside_another_turns_is_not_held_against_the_space(world):
    world.ask(flowing())
    wait_for_text(world)
    world.answer_to(Script().say("Second."))
    answers = world.answer_to(Script().say("Third."))
    assert [message.readable for message in answers if not message.stream] == ["Second."]


def test_a_stream_whose_name_an_earlier_turn_lost_is_not_held_against_the_space(world):
    world.chat.lose_next_reply("streams.create")
    world.answer_to(Script().say("One."))
    world.answer_to(Script().say("Two."))
    world.run(300)
    assert world.answer_to(Script().say("Three."))[-1].stream


def test_a_question_deleted_while_it_waits_is_not_held_against_a_space_where_streams_just_worked(world):
    thread = thread_of(world.ask(flowing()))
    world.ask(Script().say("Two."), thread=thread)
    world.chat.delete_message([m for m in world.chat.messages() if not m.from_app][-1].name)
    world.settle()
    assert world.answer_to(Script().say("Three."))[-1].stream


@pytest.mark.parametrize("status", [400, 403, 404, 409, 500, None])
@pytest.mark.parametrize("method", ["streams.create", "streams.append", "streams.patch", "streams.commit"])
def test_if_streams_keep_failing_the_whole_answer_is_posted(world, logs, method, status):
    world.chat.fault = lambda called, request: Fault(status) if called == method else None
    script = Script()
    for number in range(6):
        script.think(f"Idea {number}").wait(7)
    messages = world.answer_to(flowing(200, 20, script))
    assert_whole(world, 200)
    assert not any(message.stream for message in messages)
    assert logs("fallback")[0]["code"] == status


def test_a_draft_that_someone_deleted_is_posted_again(world):
    world.settings["streams"] = "off"
    world.ask(flowing())
    world.chat.delete_message(wait_for_text(world, 30).name)
    world.settle()
    assert_whole(world, 100)


def test_when_chat_refuses_cards_the_text_still_arrives(world):
    world.settings["streams"] = "off"
    world.chat.fault = lambda method, request: Fault(400) if "cardsV2" in (request.body or {}) else None
    world.answer_to(flowing(script=Script().tool("list_tools")))
    assert_whole(world, 100)


def test_when_chat_refuses_the_text_itself_the_person_is_told(world, logs, either_path):
    world.chat.fault = lambda method, request: Fault(400) if "w50x" in json.dumps(request.body) else None
    messages = world.answer_to(flowing())
    assert "Chat refused to show" in text_of(messages)
    assert logs("turn_ended")[0]["turn"] in messages[-1].text
    assert live(world) == []


def test_when_chat_refuses_later_text_what_it_had_accepted_is_kept(world, either_path):
    world.chat.fault = lambda method, request: Fault(400) if "w50x" in json.dumps(request.body) else None
    assert numbers(*world.answer_to(flowing()))[:30] == upto(30)


def test_when_chat_takes_no_write_the_assistant_is_cancelled_and_the_log_says_so(world, logs):
    world.chat.fault = lambda method, request: Fault(403) if request.method != "GET" else None
    world.answer_to(flowing(100, 100))
    [line] = logs("turn_ended")
    assert line["severity"] == "ERROR"
    assert line["delivered"] is False
    assert world.assistant.turns[0].ending == "cancelled"
