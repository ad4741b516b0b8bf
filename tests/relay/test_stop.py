"""Every way to stop a turn, at every moment, and who may."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, DM, SAM, person, thread_of
from tests.story import (
    asked,
    assert_whole,
    calls,
    flowing,
    labels,
    live,
    numbers,
    prose,
    text_of,
    upto,
    wait_for_text,
    with_button,
)

OURS = ["button", "/stop", "stop"]

pytestmark = pytest.mark.both_wakers


def stop_event(world, way, showing, user=ALEX):
    if way == "chat":
        return world.events.stop(showing)
    if way == "button":
        return world.events.click(showing, "Stop", user=user)
    if way == "/stop":
        return world.events.slash_command("/stop", 3, thread=showing.thread, user=user)
    return world.events.message(way, thread=showing.thread, user=user)


def running(world, way):
    """Starts a long turn on the path that offers this way, and returns what shows it."""
    world.settings["streams"] = "off" if way == "button" else "auto"
    world.ask(flowing(1000, 50))
    return wait_for_text(world, 30)


def assert_stopped(world):
    world.settle(limit=10)
    [turn] = world.assistant.turns
    assert (turn.ending, live(world)) == ("cancelled", [])
    last = world.answers[-1]
    assert last.readable.endswith("Stopped.")
    assert "Retry" not in labels(last)
    assert numbers(*world.answers) == upto(len(numbers(*world.answers)))


@pytest.mark.parametrize("way", ["chat", *OURS, "Stop.", " STOP! "])
def test_stop_cancels_and_keeps_the_text_so_far(world, either_format, way):
    showing = running(world, way)
    seen = len(numbers(showing))
    world.deliver(stop_event(world, way, showing))
    assert_stopped(world)
    assert seen <= len(numbers(*world.answers)) < 200


@pytest.mark.parametrize("way", ["chat", *OURS])
def test_stop_works_on_another_instance(world, way):
    showing = running(world, way)
    world.deliver(stop_event(world, way, showing), to=world.start())
    assert_stopped(world)


@pytest.mark.parametrize("way", ["chat", *OURS])
def test_stop_outlives_the_instance_that_ran_the_turn(world, way):
    showing = running(world, way)
    seen = len(numbers(showing))
    world.process.kill()
    world.deliver(stop_event(world, way, showing))
    world.run(10)
    assert_stopped(world)
    assert len(numbers(*world.answers)) >= seen


@pytest.mark.parametrize("way", OURS)
def test_a_bystander_may_not_stop(world, logs, way):
    showing = running(world, way)
    assert "Only the person who asked" in world.deliver(stop_event(world, way, showing, SAM))
    world.settle()
    assert_whole(world, 1000)
    assert [(line["audit"], line["email"]) for line in logs("refused")] == [("refusal", SAM["email"])]


@pytest.mark.parametrize("way", OURS)
def test_an_approver_may_stop(world, way):
    world.settings["approvers"] = SAM["email"]
    world.deliver(stop_event(world, way, running(world, way), SAM))
    assert_stopped(world)


@pytest.mark.parametrize("way", OURS)
def test_an_approver_outside_the_allow_list_may_not(world, way):
    world.settings["approvers"] = "example.org"
    event = stop_event(world, way, running(world, way), person("Eve", "eve@example.org"))
    assert "aren't on the list" in world.deliver(event)
    world.run(3)
    assert world.assistant.cancels == []


def test_the_phone_notes_button_stops_the_stream(world):
    world.ask(flowing(1000, 200))
    [note] = world.run_until(lambda: with_button(world, "Stop"))
    world.deliver(world.events.click(note, "Stop"))
    assert_stopped(world)


def test_stop_typed_in_a_dm_reaches_the_turn_in_another_thread(world):
    world.ask(flowing(), space=DM)
    wait_for_text(world)
    world.deliver(world.events.dm("stop"))
    assert_stopped(world)


def test_the_command_typed_outside_the_thread_stops_ones_own_turn(world):
    running(world, "/stop")
    assert "no answer to stop" in world.deliver(world.events.slash_command("/stop", 3, user=SAM))
    world.deliver(world.events.slash_command("/stop", 3))
    assert_stopped(world)


def test_stop_is_an_ordinary_message_while_nothing_runs_or_among_other_words(world):
    thread = thread_of(world.ask(flowing(), "stop"))
    world.ask(Script(), "stop the billing agent", thread=thread)
    world.settle()
    assert (asked(world), world.assistant.cancels) == (["stop", "stop the billing agent"], [])


def test_stop_before_the_reply_that_names_the_stream(world):
    world.delay = lambda call: (0.05, 3) if call.url.endswith("streamMessages") else (0.05, 0.05)
    world.ask(flowing())
    [stream] = world.run_until(lambda: world.chat.open_streams)
    world.deliver(world.events.stop(stream))
    assert_stopped(world)


@pytest.mark.parametrize("after", [0, 0.02, 0.07, 0.5, 1.1, 2.05, 3.3, 3.95, 4.05, 4.3, 5.5])
def test_stop_at_any_moment_ends_that_turn_and_spares_the_next(world, either_path, after):
    thread = thread_of(world.ask(flowing(40, 4), "first"))
    world.run(after)
    world.deliver(world.events.slash_command("/stop", 3, thread=thread))
    stopped_at = world.now()
    world.assistant.responder = lambda body, session: flowing(40, 4)
    world.answer_to(flowing(40, 4), text="second", thread=thread)
    *earlier, second = world.assistant.turns
    assert all(turn.ends < stopped_at + 1 for turn in earlier)
    assert second.message == "second"
    assert second.cancel_hit is False
    assert second.overlapped is False
    assert (numbers(world.answers[-1]), live(world)) == (upto(40), [])


@pytest.mark.parametrize("way", ["chat", *OURS])
def test_a_repeated_stop_never_cancels_the_next_turn(world, way):
    showing = running(world, way)
    event = stop_event(world, way, showing)
    world.ask(flowing(), thread=showing.thread)
    world.deliver(event)
    world.run_until(lambda: len(world.assistant.turns) == 2)
    world.deliver(event)
    world.settle()
    assert [turn.ending for turn in world.assistant.turns] == ["cancelled", "completed"]


@pytest.mark.parametrize("way", ["chat", *OURS])
def test_a_stop_delivered_late_never_cancels_a_later_turn(world, way):
    showing = running(world, way)
    event = stop_event(world, way, showing)
    world.settle()
    world.ask(flowing(), thread=showing.thread)
    wait_for_text(world)
    world.deliver(event)
    world.settle()
    assert [turn.ending for turn in world.assistant.turns] == ["completed", "completed"]


@pytest.mark.parametrize("way", ["/stop", "stop"])
def test_a_stop_delivered_late_never_cancels_the_turn_that_was_waiting(world, way):
    showing = running(world, way)
    world.ask(flowing(), thread=showing.thread)
    world.run(1)
    event = stop_event(world, way, showing)
    world.run_until(lambda: len(world.assistant.turns) == 2)
    world.run(2)
    world.deliver(event)
    world.settle()
    assert [turn.ending for turn in world.assistant.turns] == ["completed", "completed"]


def test_a_cancel_that_lands_late_misses_the_next_turn(world):
    stream = running(world, "chat")
    delays = iter([(25, 0.05)])
    world.delay = lambda call: next(delays, (0.05, 0.05)) if "cancel" in call.url else (0.05, 0.05)
    world.ask(flowing(100, 40), thread=stream.thread)
    world.deliver(world.events.stop(stream))
    world.settle()
    assert len(world.assistant.cancels) == 2
    assert [turn.ending for turn in world.assistant.turns] == ["cancelled", "completed"]


@pytest.mark.parametrize("cancel", ["abandoned", "status"])
def test_however_a_cancelled_turn_ends_it_is_not_shown_as_a_failure(world, cancel):
    world.assistant.switches.cancel = cancel
    world.deliver(world.events.stop(running(world, "chat")))
    assert_stopped(world)


def test_a_failed_cancel_is_tried_again(world):
    world.assistant.fail_next("cancel", 503, times=2)
    world.deliver(world.events.stop(running(world, "chat")))
    assert_stopped(world)


def test_without_cancel_relaying_stops_and_the_next_turn_waits_until_the_assistant_is_idle(world):
    world.assistant.switches.cancel = "501"
    stream = running(world, "chat")
    world.deliver(world.events.stop(stream))
    world.run(5)
    [stopped] = world.answers
    assert "may still be working" in stopped.readable
    world.answer_to(Script().say("Next."), thread=stream.thread)
    first, second = world.assistant.turns
    assert second.received >= first.ends
    assert len(numbers(*world.answers)) < 200
    assert world.answers[-1].readable == "Next."


def test_a_turn_stopped_while_it_waits_for_the_assistant_is_never_sent(world):
    world.assistant.switches.cancel = "501"
    stream = running(world, "chat")
    world.deliver(world.events.stop(stream))
    world.settle()
    world.ask(Script(), "second", thread=stream.thread)
    world.deliver(world.events.stop(*world.run_until(lambda: world.chat.open_streams)))
    world.settle(limit=10)
    assert (len(asked(world)), len(calls(world.assistant, "cancel"))) == (1, 1)
    assert world.answers[-1].readable == "Stopped."


def test_stop_ends_a_long_answer_that_the_assistant_has_finished_but_chat_has_not(world):
    world.settings["writes_per_second"] = 0.2
    thread = thread_of(world.ask(Script().say(prose(20_000))))
    world.run_until(lambda: world.answers)
    assert "Stopping" in world.deliver(world.events.slash_command("/stop", 3, thread=thread))
    world.settle()
    assert "Stopped" in text_of(world.answers)


@pytest.mark.parametrize(
    ("streams", "since_write"),
    [
        ("auto", 0.5),
        ("off", 0.5),
    ],
)
def test_stop_keeps_what_chat_shows_when_a_successor_cannot_get_the_text(world, streams, since_write):
    world.settings["streams"] = streams
    world.assistant.switches.attach_running, world.assistant.switches.attach_ended = "unavailable", "400"
    world.ask(flowing(1000, 100))
    showing = wait_for_text(world, 20)
    world.run_until(lambda: len(numbers(showing)) >= 30, step=0.01)
    world.run(since_write)
    seen = numbers(showing)
    world.process.kill()
    world.assistant.fail_next("sessions.get", 503, times=50)
    world.deliver(stop_event(world, "/stop", showing))
    world.settle(limit=60)
    assert (numbers(*world.answers), live(world)) == (seen, [])
    assert world.assistant.turns[0].ending == "cancelled"
    assert "Stopped" in world.answers[-1].readable


def test_text_that_a_successor_can_neither_keep_nor_get_again_is_announced_as_lost(world):
    world.assistant.switches.attach_running, world.assistant.switches.attach_ended = "unavailable", "400"
    world.ask(flowing(1000, 100))
    showing = wait_for_text(world, 20)
    world.run_until(lambda: len(numbers(showing)) >= 30, step=0.01)
    world.process.kill()  # with the append's reply, and so the stream's token, on its way
    world.assistant.fail_next("sessions.get", 503, times=50)
    world.deliver(stop_event(world, "/stop", showing))
    world.settle(limit=60)
    assert text_of(world.answers).startswith("Some text that was showing was lost")
    assert live(world) == []
