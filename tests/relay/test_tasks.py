"""The worker woken by Cloud Tasks."""

import pytest

from bridge.relay.waking import tasks
from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import named_space
from bridge.sandbox.tasks import TasksSwitches
from tests.scenes import PAT, click, gate, outcomes
from tests.story import assert_whole, calls, flowing, live, numbers, text_of, upto, wait_for_text


@pytest.fixture
def queue():
    return TasksSwitches(request_seconds=600, min_backoff=1, max_backoff=10)


def test_a_late_task_delays_the_answer_but_not_the_sign_that_it_was_received(world, either_path):
    world.tasks.switches.late = "always"
    asked_at = world.now()
    world.ask(flowing())
    assert (len(live(world)), world.assistant.turns) == (1, [])
    assert world.now() - asked_at < 1
    world.settle()
    assert_whole(world, 100)


def test_without_a_free_slot_the_webhook_itself_says_that_it_was_received(world):
    world.settings["writes_per_second"], world.tasks.switches.late = 0.1, "always"
    world.ask(flowing())
    assert "Got it" in world.deliver(world.events.message("And another thing"))


def test_a_click_is_acknowledged_by_its_card_alone(world):
    assert click(world, gate(world), "Approve", PAT) is None
    assert outcomes(world) == ["approved"]


@pytest.mark.parametrize("delivery", ["twice", "twice_at_once"])
def test_tasks_that_come_twice_do_no_harm_and_do_not_multiply(world, delivery):
    world.tasks.switches.delivery, world.tasks.switches.order = delivery, "swapped"
    world.ask(flowing(100, 200, Script().operation(Plan(seconds=400))))
    world.rest()
    assert (numbers(*world.answers), len(world.assistant.reports)) == (upto(100), 1)
    assert len(world.tasks.tasks) < 200


def test_a_task_that_only_stands_by_is_not_failed_by_another_jobs_trouble(world):
    world.tasks.switches.delivery, world.delay = "twice_at_once", lambda call: (0.2, 0.2)
    world.ask(flowing(20, 100))
    world.run(5)
    world.tasks.fault = lambda method, request: None if "name" in request.body["task"] else Fault(503)
    for _ in range(150):
        world.process.runtime.spawn("other", lambda: world.process.waker.wake("another-job", 0))
        world.run(0.2)
    statuses = [attempt.status for task in world.tasks.tasks for attempt in task.attempts if attempt.ended]
    assert len(statuses) > 3
    assert set(statuses) == {200}


def test_a_long_turn_is_handed_over_before_the_deadline_and_nobody_sees_it(world):
    world.answer_to(flowing(1000, 1500))
    assert_whole(world, 1000)
    attempts = [attempt for task in world.tasks.tasks for attempt in task.attempts]
    assert {attempt.status for attempt in attempts if attempt.ended} == {200}
    assert calls(world.chat, "streams.delete") == []
    assert "interrupted" not in text_of(world.answers)


def test_after_a_kill_the_queue_brings_the_turn_to_another_instance_within_20_seconds(world):
    world.ask(flowing())
    wait_for_text(world, 30)
    world.process.kill()
    world.start()
    world.settle(limit=20)
    assert_whole(world, 100)


def test_with_no_queue_a_short_turn_is_answered_by_the_webhook_itself(world, logs):
    world.tasks.switches.queue = "forbidden"
    world.ask(flowing(100, 5))
    assert_whole(world, 100)
    assert "doctor" in logs("task_failed")[0]["message"]


def test_a_turn_whose_task_could_not_be_created_is_taken_up_by_the_redelivery(world):
    world.tasks.fault = lambda method, request: Fault(503)
    world.assistant.queue(flowing(100, 60))
    event, answered = world.events.message("Hello"), []
    world.post(event, world.process, lambda: answered.append(True))
    world.run(29)
    assert (answered, world.assistant.turns[0].ending) == ([], None)
    world.tasks.fault = None
    world.deliver(event)
    world.settle(limit=60)
    assert_whole(world, 100)


def test_without_a_redelivery_the_sweep_finds_a_turn_whose_webhook_died(world):
    world.at_point = lambda process, point: world.rows("SELECT 1 FROM turns") and process.kill()
    world.assistant.queue(flowing())
    world.post(world.events.message("Hello"), world.process)
    world.run(1)
    world.at_point = lambda process, point: None
    world.start()
    world.settle(limit=700)
    assert_whole(world, 100)


def test_old_rows_go_with_no_background_thread_and_then_the_sweeps_end(world):
    world.answer_to(Script().fail())
    world.run(3600 + 2 * 300)
    assert world.rows("SELECT request FROM turns") == [{"request": None}]
    world.run(92 * 86400)
    assert world.rows("SELECT 1 FROM sessions") == []
    assert world.tasks.idle is True


def test_an_instance_holds_only_so_many_tasks_and_the_rest_wait_their_turn(world, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_HELD", 2)
    for number in range(4):
        world.ask(flowing(), space=named_space(f"Room{number}"))
    world.run(5)
    assert len(world.assistant.turns) == 2
    world.settle()
    assert [numbers(message) for message in world.answers] == [upto(100)] * 4


@pytest.mark.parametrize("seconds", [3, 7, 45])
def test_tasks_that_come_early_by_our_clock_are_not_dropped(world, seconds):
    world.tasks.clock = lambda: world.now() + seconds
    world.ask(Script().operation(Plan(seconds=20)).say("Started."))
    world.run_until(lambda: world.assistant.reports, limit=20 + 3 * seconds + 20)
    assert len(world.tasks.tasks) < 30


def test_a_click_whose_webhook_died_is_taken_up_by_its_redelivery(world):
    approve = world.events.click(gate(world), "Approve", user=PAT)
    world.at_point = lambda process, point: len(world.rows("SELECT 1 FROM turns")) > 1 and process.kill()
    world.post(approve, world.process)
    world.run(1)
    world.at_point = lambda process, point: None
    world.deliver(approve)
    world.run(5)
    assert outcomes(world) == ["approved"]
