"""Writes whose outcome is unclear or refused, and Show again."""

import itertools

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import ALEX
from tests.story import (
    asked,
    assert_whole,
    calls,
    flowing,
    live,
    numbers,
    prose,
    text_of,
    upto,
    wait_for_text,
    with_button,
    writes,
)

UNCLEAR = [(None, True), (None, False), (500, True), (503, False)]

pytestmark = pytest.mark.both_wakers


def states(world):
    return [stream.state for stream in world.chat.streams]


@pytest.mark.parametrize(("status", "applied"), [*UNCLEAR, (400, False), (409, False)])
@pytest.mark.parametrize("method", ["streams.append", "streams.patch"])
def test_an_append_or_patch_in_doubt_replaces_the_stream(world, method, status, applied):
    world.ask(flowing(50, 5).wait(2).think("Checking").wait(4).say(prose(10, 50)))
    wait_for_text(world, 20)
    world.chat.fail_next(method, status, applied)
    world.settle()
    assert_whole(world, 60)
    assert states(world) == ["deleted", "committed"]
    assert "repeat" not in text_of(world.answers)


@pytest.mark.parametrize("status", [None, 503])
def test_a_commit_that_did_not_happen_is_sent_again_unmarked(world, status):
    world.chat.fail_next("streams.commit", status)
    world.answer_to(flowing())
    assert_whole(world, 100)
    assert (states(world), len(world.chat.app_messages())) == (["deleted", "committed"], 1)
    assert "repeat" not in text_of(world.answers)


@pytest.mark.parametrize("ended", ["NOT_FOUND", "FAILED_PRECONDITION"])
def test_a_commit_whose_reply_is_lost_is_presumed_and_show_again_is_offered_privately(world, ended):
    world.chat.switches.ended_stream = ended
    world.chat.lose_next_reply("streams.commit")
    [answer] = world.answer_to(flowing())
    assert_whole(world, 100)
    [offer] = with_button(world, "Show again")
    assert (offer.private_viewer, offer.thread) == (ALEX["name"], answer.thread)


def test_a_commit_that_stays_in_doubt_is_repeated_under_a_mark(world):
    world.chat.lose_next_reply("streams.commit")
    world.chat.fail_next("streams.delete", None)
    first, second = world.answer_to(flowing())
    assert numbers(first) == numbers(second) == upto(100)
    assert "may repeat" in second.readable


@pytest.fixture
def offer(world):
    world.chat.lose_next_reply("streams.commit")
    world.answer_to(flowing())
    return with_button(world, "Show again")[0]


def test_show_again_shows_that_answer_and_asks_nothing(either_format, world, offer):
    world.answer_to(Script().say("A later answer."), text="later", thread=offer.thread)
    world.deliver(world.events.click(offer, "Show again"))
    world.settle()
    again = world.answers[-1]
    assert again.readable.startswith("Shown again")
    assert numbers(again) == upto(100)
    assert "later" not in again.text
    assert len(asked(world)) == 2


def test_show_again_works_once(world, offer):
    world.deliver(world.events.click(offer, "Show again"))
    assert "already been done" in world.deliver(world.events.click(offer, "Show again"))
    world.settle()
    assert len(world.answers) == 2


def test_show_again_says_when_the_history_is_gone(world, offer):
    world.assistant.sessions.clear()
    world.deliver(world.events.click(offer, "Show again"))
    world.settle()
    assert "couldn't read that answer" in world.answers[-1].readable
    assert live(world) == []


def test_a_failed_turn_can_be_retried_after_it_was_shown_again(world):
    world.chat.lose_next_reply("streams.commit")
    [failed] = world.answer_to(flowing().fail(at=4.5))
    world.deliver(world.events.click(*with_button(world, "Show again"), "Show again"))
    world.settle()
    world.deliver(world.events.click(failed, "Retry"))
    world.settle()
    assert len(asked(world)) == 2


def test_a_partial_answer_that_is_shown_again_is_still_marked_as_partial(world):
    world.chat.lose_next_reply("streams.commit")
    world.answer_to(flowing().fail(at=4.5))
    world.deliver(world.events.click(*with_button(world, "Show again"), "Show again"))
    world.settle()
    again = world.answers[-1]
    assert numbers(again) == upto(50)
    assert not again.readable.endswith("w49x.")


@pytest.mark.parametrize("one_stream_per", ["space", "unlimited"])
def test_a_stream_whose_name_is_lost_holds_no_text_and_costs_only_this_turn_its_stream(world, one_stream_per):
    world.chat.switches.one_stream_per = one_stream_per
    world.chat.lose_next_reply("streams.create")
    world.answer_to(flowing())
    assert (numbers(*world.answers), world.chat.streams[0].text) == (upto(100), "")
    world.run(300)
    assert world.answer_to(Script().say("Next."))[-1].stream


@pytest.mark.parametrize(("status", "applied"), UNCLEAR)
@pytest.mark.parametrize("nth", [0, 1], ids=["the draft", "the final message"])
def test_a_message_create_in_doubt_is_repeated_under_the_same_id(world, nth, status, applied):
    world.settings["streams"], count = "off", itertools.count()
    world.chat.fault = lambda method, request: (
        Fault(status, applied) if method == "messages.create" and next(count) == nth else None
    )
    assert len(world.answer_to(flowing(100, 20))) == 2
    assert_whole(world, 100)
    first, repeat = calls(world.chat, "messages.create")[nth : nth + 2]
    assert first.request.query["requestId"] == repeat.request.query["requestId"]


@pytest.mark.parametrize(("status", "applied"), UNCLEAR)
def test_an_edit_in_doubt_doubles_nothing(world, status, applied):
    world.settings["streams"] = "off"
    world.ask(flowing())
    wait_for_text(world, 20)
    world.chat.fail_next("messages.patch", status, applied)
    world.settle()
    assert_whole(world, 100)


def test_an_edit_that_lands_after_the_end_spoils_nothing(world):
    world.settings["streams"] = "off"
    world.ask(flowing())
    wait_for_text(world, 20)
    delays = iter([(30, 0.05)])
    world.delay = lambda call: next(delays, (0.05, 0.05))
    world.run(60)
    assert world.late_calls
    assert_whole(world, 100)


@pytest.mark.parametrize("token", ["kept", "spent"])
def test_429_backs_off_and_never_drops_text_or_falls_back(world, logs, token):
    world.chat.switches.failed_call_token = token
    world.ask(flowing(100, 30))
    wait_for_text(world)
    before, until = len(writes(world.chat)), world.now() + 40
    world.chat.fault = lambda method, request: Fault(429) if world.now() < until else None
    world.settle()
    refused = [call.time for call in writes(world.chat)[before:] if call.status == 429]
    gaps = [later - earlier for earlier, later in itertools.pairwise(refused)]
    assert gaps == sorted(gaps)
    assert gaps[-1] > 4 * gaps[0]
    assert_whole(world, 100)
    assert world.answers[-1].stream
    assert logs("fallback") == []


def test_ten_minutes_without_chat_lose_no_word(world, either_path):
    world.ask(flowing())
    wait_for_text(world, 20)
    until = world.now() + 600
    world.chat.fault = lambda method, request: Fault(503) if world.now() < until else None
    world.settle()
    assert_whole(world, 100)
