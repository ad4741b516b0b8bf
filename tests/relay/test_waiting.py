"""How long the question, the first text and a Stop take, on the simulated clock."""

from statistics import fmean

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import person, thread_of
from tests.story import flowing, numbers, prose, upto, wait_for_text, writes

pytestmark = pytest.mark.both_wakers

WRITE_SECONDS = 0.4
RECEIVED = "Got it. The answer will follow here."


def slow_writes(call):
    is_write = "chat.googleapis.com" in call.url and call.method != "GET"
    return (WRITE_SECONDS / 2,) * 2 if is_write else (0.01, 0.01)


def test_the_assistant_gets_the_question_without_waiting_for_a_write(world):
    world.delay, asked_at = slow_writes, world.now()
    world.answer_to(Script().wait(3).say("Done."))
    assert world.assistant.turns[0].started - asked_at < WRITE_SECONDS / 4
    assert writes(world.chat)[0].time - asked_at < WRITE_SECONDS


def test_the_audit_line_has_the_time_until_chat_had_the_first_text(world, either_path, logs):
    world.delay = slow_writes
    world.answer_to(flowing(100, 10, Script().think("Reading").wait(5)))
    assert logs("turn_ended")[0]["first_text_seconds"] == pytest.approx(5 + WRITE_SECONDS, abs=0.2)


def test_the_time_until_the_first_text_includes_the_wait_before_the_question_is_stored(world, logs):
    def slow_lookup_of_the_space(call):
        is_lookup = call.method == "GET" and call.url.endswith("/spaces/Team")
        return (1.5, 1.5) if is_lookup else (0.01, 0.01)

    world.delay = slow_lookup_of_the_space
    world.answer_to(flowing(100, 10, Script().wait(5)))
    assert logs("turn_ended")[0]["first_text_seconds"] == pytest.approx(3 + 5, abs=0.6)


def test_the_time_of_the_first_text_survives_a_takeover(world, either_path, logs):
    world.ask(flowing(100, 30, Script().wait(5)))
    world.run(10)
    world.process.kill()
    world.start()
    world.settle()
    assert logs("turn_ended")[0]["first_text_seconds"] == pytest.approx(5, abs=0.6)


def test_a_turn_without_text_has_no_time_for_it(world, either_path, logs):
    world.answer_to(Script().wait(3).fail())
    assert "first_text_seconds" not in logs("turn_ended")[0]


@pytest.mark.parametrize("moment", [0.05, 0.3, 0.55, 0.8])
def test_a_stop_that_reaches_another_instance_is_passed_on_well_within_a_second(world, moment):
    instances = [world.start(), world.start()]
    world.ask(Script().say(prose(20)).wait(60))  # then it is silent, so no write finds the Stop
    wait_for_text(world)
    world.run(5 + moment)
    [idle] = [instance for instance in instances if not instance.waker.worker.runs]
    pressed_at = world.now()
    world.deliver(world.events.stop(world.chat.streams[0]), to=idle)
    world.settle()
    [cancel] = [call for call in world.assistant.calls if call.request.path.endswith(":cancelAssistantTurn")]
    assert cancel.time - pressed_at < 0.6


def ask_at_once(world, count, thinking, apart=0):
    events = [world.events.message("Hello", user=person(f"P{number}")) for number in range(count)]
    for event in events:
        world.assistant.queue(flowing(100, 10, Script().think("Reading").wait(thinking)))
        world.post(event, world.process)
        world.run(apart)


@pytest.mark.parametrize("thinking", [0, 3, 8])
@pytest.mark.parametrize("streams_per", ["space", "unlimited"])
def test_ten_turns_in_one_space_get_their_first_text_at_one_write_each(
    world, either_path, logs, streams_per, thinking
):
    world.chat.switches.one_stream_per = streams_per
    ask_at_once(world, 10, thinking)
    world.run(1)
    world.settle()
    ideal = fmean(0.1 + 1.1 * place for place in range(10))
    waits = [line["first_text_seconds"] - thinking for line in logs("turn_ended")]
    # With no time to think, the first two turns still spend a write each on their progress line.
    assert fmean(waits) < (1.25 if thinking else 1.5) * ideal
    assert [numbers(message) for message in world.answers if numbers(message)] == [upto(100)] * 10


@pytest.mark.parametrize("apart", [0, 0.09])
def test_each_of_ten_people_sees_at_once_that_their_message_was_received(world, apart):
    ask_at_once(world, 10, thinking=3, apart=apart)
    world.run(0.5)
    told = [message for message in world.chat.app_messages() if message.text == RECEIVED]
    assert len({message.private_viewer for message in told}) == 9
    assert len(world.chat.open_streams) == 1


def test_a_question_beside_one_running_answer_needs_no_private_message(world):
    world.chat.switches.one_stream_per = "unlimited"
    world.ask(flowing(400, 40))
    world.run(5)
    assert world.deliver(world.events.message("And another thing", user=person("Pat"))) is None


def test_the_one_who_was_not_told_gets_the_first_write_even_if_their_turn_starts_last(world):
    worker = world.process.waker.worker
    claim, claimed = worker.claim, []

    def slow_for_the_first(job, seconds):
        claimed.append(job)
        if len(claimed) == 1:
            world.process.runtime.sleep(0.3)
        return claim(job, seconds)

    worker.claim = slow_for_the_first
    first = world.events.message("First", user=person("First"))
    world.assistant.responder = lambda body, session: flowing(100, 10, Script().wait(3))
    world.post(first, world.process)
    world.run(0.1)
    for number in range(9):
        world.post(world.events.message("Hello", user=person(f"P{number}")), world.process)
    world.run(0.6)
    assert [stream.thread for stream in world.chat.open_streams] == [thread_of(first)]
