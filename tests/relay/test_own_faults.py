"""Our own processes die, leave or freeze, and the database goes away."""

import itertools

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import DM, thread_of
from bridge.turn.manuscript import Manuscript
from tests.simulation.world import APP, World
from tests.story import (
    asked,
    assert_whole,
    flowing,
    live,
    numbers,
    prose,
    text_of,
    tools,
    upto,
    wait_for_text,
    with_button,
)

pytestmark = pytest.mark.both_wakers


def struck_at_each_point(strike, streams, queue):
    """Plays one turn again and again, striking one point later each time. Yields it just after the strike."""
    for target in itertools.count():
        with World(streams=streams, tasks=queue) as world:
            victim, points, struck = world.start(), itertools.count(), []
            world.assistant.responder = lambda body, session: flowing(20, 2)
            world.run(0.5)

            def at_point(process, point, victim=victim, points=points, struck=struck, target=target):
                if process is victim and next(points) == target:
                    struck.append(point)
                    strike(process)

            event = world.events.message("Hello", space=DM)
            world.at_point = at_point
            world.post(event, victim)
            world.run_until(
                lambda s=struck, w=world: s or with_button(w, "Open in CX Agent Studio"), step=0.05
            )
            if not struck:
                assert target > 20
                return
            yield world, event, f"point {target}, {struck[0]}"


def assert_answered_or_told(world, where):
    lost_name = [stream for stream in world.chat.open_streams if not stream.text]
    assert [each for each in live(world) if each not in lost_name] == [], where
    if asked(world):
        assert (asked(world), numbers(*world.answers)) == (["Hello"], upto(20)), where
    else:
        assert "can't tell whether" in text_of(with_button(world, "Retry")), where


@pytest.mark.parametrize("streams", ["auto", "off"])
def test_after_a_kill_at_any_point_another_process_finishes_within_20_seconds(streams, queue):
    for world, event, where in struck_at_each_point(lambda process: process.kill(), streams, queue):
        world.post(event, world.start())
        world.run(20)
        assert_answered_or_told(world, where)


@pytest.mark.parametrize("streams", ["auto", "off"])
def test_a_worker_frozen_at_any_point_spoils_no_answer_when_it_wakes(streams, queue):
    for world, event, where in struck_at_each_point(lambda process: process.freeze(14), streams, queue):
        world.post(event, world.start())
        world.run(35)
        assert_answered_or_told(world, where)


@pytest.mark.parametrize("streams", ["auto", "off"])
def test_sigterm_at_any_point_loses_no_question(streams, queue):
    for world, event, where in struck_at_each_point(lambda process: process.terminate(), streams, queue):
        world.post(event, world.start())
        world.run(12)
        assert asked(world) == ["Hello"], where
        assert_answered_or_told(world, where)


@pytest.mark.parametrize("streams", ["auto", "off"])
def test_an_outage_at_any_point_loses_no_stored_turn(streams, queue):
    def outage(process):
        process.world.outage_until = process.world.now() + 3

    for world, event, where in struck_at_each_point(outage, streams, queue):
        world.run(5)
        if queue and not world.answers and world.rows("SELECT 1 FROM turns"):
            world.post(event, world.process)  # it got a 503, and no task
        world.run(15)
        if world.rows("SELECT 1 FROM turns"):
            assert (numbers(*world.answers), live(world), len(asked(world))) == (upto(20), [], 1), where
        else:
            assert "was not received" in text_of(world.chat.app_messages()), where


@pytest.mark.parametrize("contents", ["everything", "text_only"])
def test_a_successor_goes_on_where_its_predecessor_was_killed(world, either_path, contents):
    world.assistant.switches.snapshot_contents = contents
    script = Script().tool("list_tools", response=tools(APP, "lock_card")).say("`lock_card`\n\n")
    world.ask(flowing(400, 40, script))
    wait_for_text(world, 30)
    world.process.kill()
    world.start()
    world.run(20)
    assert len(numbers(*live(world))) >= 200
    world.settle()
    assert_whole(world, 400)
    assert "repeat" not in text_of(world.answers)


def test_parts_that_were_committed_before_a_kill_are_not_sent_again(world, either_path):
    world.ask(Script().say(prose(10_000)).wait(30).say(prose(10, 10_000)))
    world.run(10)
    assert len(numbers(*world.answers)) > 7000
    world.process.kill()
    world.start()
    world.settle()
    assert_whole(world, 10_010)


def test_a_restart_long_after_the_turn_ended_still_delivers_it(world, either_path):
    world.ask(flowing())
    wait_for_text(world)
    world.process.kill()
    world.run(3 * 3600)
    world.start()
    world.settle(limit=20)
    assert_whole(world, 100)


def test_waiting_turns_survive_a_kill_in_order(world):
    thread = thread_of(world.ask(flowing(), "first"))
    for text in ("second", "third"):
        world.ask(Script().say(text), text, thread=thread)
    wait_for_text(world)
    world.process.kill()
    world.start()
    world.settle()
    assert asked(world) == ["first", "second", "third"]
    assert [message.readable for message in world.answers[1:]] == ["second", "third"]


@pytest.mark.parametrize("latency", [0.05, 4], ids=["quick Chat", "a write in flight"])
def test_sigterm_hands_leases_back_within_2_seconds(world, latency):
    world.ask(flowing(300, 30))
    wait_for_text(world)
    world.delay = lambda call: (0.05, latency)
    world.run(1.5)
    held = "SELECT 1 FROM jobs WHERE lease_until > ?"
    assert world.rows(held, world.now())
    world.process.terminate()
    world.run(1.99)
    assert world.rows(held, world.now()) == []
    world.delay = lambda call: (0.05, 0.05)
    world.start()
    world.settle()
    assert_whole(world, 300)
    assert world.assistant.cancels == []


def test_a_live_worker_keeps_its_turn_from_a_second_instance(world, logs):
    world.ask(Script().wait(50).say("Done."))
    world.start()
    world.settle()
    assert (len(logs("turn_started")), logs("turn_resumed")) == (1, [])


@pytest.mark.parametrize("instances", [1, 2])
def test_an_outage_of_59_seconds_loses_no_stored_turn(world, either_path, instances):
    thread = thread_of(world.ask(flowing(), "first"))
    world.ask(Script().say("Second."), "second", thread=thread)
    for _ in range(instances - 1):
        world.start()
    wait_for_text(world)
    world.outage_until = world.now() + 59
    world.settle()
    assert (asked(world), numbers(*world.answers), live(world)) == (["first", "second"], upto(100), [])
    assert world.answers[-1].readable == "Second."


def test_an_unconfirmed_commit_is_left_to_redelivery_and_not_reported_as_lost(world):
    def hide_the_commit(process, point):
        if point == "after transaction" and world.rows("SELECT 1 FROM turns"):
            world.outage_until, world.at_point = world.now() + 1, lambda process, point: None

    world.at_point = hide_the_commit
    world.post(event := world.events.dm("Delete the agent"), world.process)
    world.run(5)
    world.deliver(event)  # the first got a 503
    world.settle()
    assert (asked(world), [m for m in world.chat.app_messages() if m.private_viewer]) == (
        ["Delete the agent"],
        [],
    )


def test_a_worker_that_lost_its_lease_leaves_alone_a_stream_that_its_successor_knows(world):
    def hide_the_commit_and_freeze(process, point):
        if point == "after transaction" and world.rows("SELECT 1 FROM streams"):
            world.outage_until, world.at_point = world.now() + 1, lambda process, point: None
            world.after(0.1, lambda: process.freeze(14))

    world.at_point = hide_the_commit_and_freeze
    world.ask(flowing(300, 30))
    world.start()
    world.settle()
    assert_whole(world, 300)
    assert [stream.state for stream in world.chat.streams] == ["committed"]


@pytest.mark.parametrize("seconds", [30, 400])
def test_a_successor_that_cannot_attach_waits_for_the_history(world, either_path, seconds):
    world.assistant.switches.attach_running, world.assistant.switches.attach_ended = "unavailable", "400"
    world.ask(flowing(200, seconds))
    wait_for_text(world, 30)
    world.process.kill()
    world.start()
    world.settle()
    assert_whole(world, 200)


def test_a_draft_that_may_never_have_got_its_text_is_not_left_spinning(world):
    def kill_before_the_edit(process, point):
        if point.startswith("before PATCH"):
            process.kill()

    world.settings["streams"] = "off"
    world.at_point = kill_before_the_edit
    world.ask(flowing(20, 4))
    world.run_until(lambda: not world.serving)
    world.at_point = lambda process, point: None
    world.assistant.fault = lambda method, request: Fault(403)
    world.start()
    world.settle()
    assert (live(world), len(with_button(world, "Retry"))) == ([], 1)


def test_a_word_that_a_sealed_part_breaks_off_is_whole_in_the_next(world):
    world.assistant.switches.attach_running = "unavailable"
    world.ask(Script().say("One extraord").wait(400).say("inary word."))
    world.run(5)
    world.process.kill()
    world.start()
    world.settle()
    assert [message.readable for message in world.answers[-2:]] == ["One extraord", "extraordinary word."]


@pytest.mark.parametrize("streams", ["auto", "off"])
def test_a_bug_in_the_core_ends_in_a_sentence_and_keeps_the_text(logs, monkeypatch, streams, queue):
    with World(streams=streams, tasks=queue) as world:
        world.ask(flowing(1000, 100))
        seen = numbers(wait_for_text(world, 30))
        monkeypatch.setattr(Manuscript, "extend", lambda self, text: int(text))
        world.settle()
    assert "Something went wrong" in world.answers[-1].readable
    assert logs("bug")[0]["turn"] in world.answers[-1].readable
    assert (numbers(*world.answers)[: len(seen)], live(world)) == (seen, [])
    assert world.assistant.turns[0].ending == "cancelled"
    assert "w30x" not in repr(logs())
