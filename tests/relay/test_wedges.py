"""Whatever gets stuck, crashes for good or comes from a newer version, the rest goes on."""

import itertools
import json
import math

import pytest

from bridge.features.approvals import card
from bridge.relay.turns import lifecycle
from bridge.relay.turns import run as turn_run
from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import named_space, thread_of
from tests.scenes import PAT, converse, gate, say
from tests.simulation.world import World
from tests.story import assert_whole, flowing, live, numbers, text_of, upto, wait_for_text

pytestmark = pytest.mark.both_wakers


@pytest.fixture
def buggy(logs, queue):
    """A world in which bugs are expected."""
    with World(tasks=queue) as world:
        yield world


def seconds_to_reply(world, event):
    """Whether with a 200 or not."""
    began, over = world.now(), []
    world.post(event, world.process, refused=lambda: over.append(True), answered=lambda: over.append(True))
    world.run_until(lambda: over)
    return world.now() - began


@pytest.mark.parametrize("lost", ["request", "reply"])
@pytest.mark.parametrize("after", range(0, 60, 7))
def test_an_answer_is_whole_within_a_minute_of_a_connection_going_silent(world, after, lost):
    world.ask(flowing())
    trips, silence = itertools.count(), (math.inf, 0) if lost == "request" else (0, math.inf)
    world.store_delay = lambda: silence if next(trips) == after else (0.001, 0.001)
    world.settle(limit=60)
    assert next(trips) > after
    assert_whole(world, 100)


def test_a_worker_that_hangs_loses_its_job_to_another(world, monkeypatch):
    world.ask(flowing())
    wait_for_text(world)

    def hang(*_):
        monkeypatch.undo()
        world.process.runtime.signal().wait()

    monkeypatch.setattr(turn_run, "render", hang)
    world.settle(limit=60)
    assert_whole(world, 100)


@pytest.mark.parametrize("slow", ["database", "google", "both"])
@pytest.mark.parametrize("after", range(14))
def test_a_webhook_replies_in_time_whenever_things_fall_silent(world, slow, after):
    world.start()
    world.run(0.5)
    steps = itertools.count()

    def is_silent(what):
        return next(steps) >= after and slow in (what, "both")

    world.store_delay = lambda: (math.inf, 0) if is_silent("database") else (0, 0)
    world.delay = lambda call: (0.05, 1000) if is_silent("google") else (0.05, 0.05)
    assert seconds_to_reply(world, world.events.message("Hello")) < 26


def test_a_stop_waits_for_no_sweep(world):
    world.ask(flowing(5000, 500))
    world.run(290)  # the next sweep is yet to be planned
    world.start()
    world.delay = lambda call: (0.05, 1000 if "cloudtasks" in call.url else 0.05)
    world.post(world.events.stop(wait_for_text(world)), world.serving[-1])
    world.run(1.5)
    assert world.assistant.turns[0].cancel_hit


def test_a_turn_that_cannot_even_be_read_is_tried_ever_less_often_and_ends_in_words(buggy, logs):
    buggy.post(event := buggy.events.message("Hello"), buggy.process)
    buggy.store_delay = lambda: (0.01, 0.01)
    buggy.run_until(lambda: buggy.rows("UPDATE turns SET request = '{' RETURNING id"), step=0.001)
    thread = thread_of(event)
    times = []
    buggy.run_until(
        lambda: times.extend([buggy.now()] * (len(logs("bug")) - len(times))) or logs("job_given_up")
    )
    pauses = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert pauses == sorted(pauses)
    assert pauses[-1] > 10
    buggy.rest()
    [ended] = [line for line in logs("turn_ended") if line["outcome"] == "bug"]
    assert buggy.answers[-1].readable.endswith(f"Reference: {ended['turn']}")
    assert buggy.answer_to(Script().say("Next."), thread=thread)[-1].readable == "Next."


def test_a_turn_that_kills_every_process_that_runs_it_ends_in_words(world, monkeypatch):
    fold, kills = turn_run.Answer.fold, []

    def fatal(answer, content, now):
        if "w50x" in repr(content):
            kills.append(victim := world.process)
            victim.kill()
            world.after(0, world.start)
            victim.runtime.park()
        fold(answer, content, now)

    monkeypatch.setattr(turn_run.Answer, "fold", fatal)
    world.ask(flowing())
    world.settle(limit=120)
    assert len(kills) < 6
    assert live(world) == []
    assert numbers(*world.answers)[:30] == upto(30)
    assert "Something went wrong" in world.answers[-1].readable


def test_a_card_that_crashes_its_job_ends_in_words_and_holds_no_message(buggy, monkeypatch):
    monkeypatch.setattr(card, "_details", lambda *_: 1 / 0)
    buggy.settings["approvers"] = PAT["email"]
    buggy.ask(Script().confirm())
    buggy.run(120)
    assert "I can't go on with this" in buggy.answers[-1].readable
    assert buggy.answer_to(Script().say("Next."), thread=buggy.answers[0].thread)[-1].readable == "Next."


def test_a_turn_that_cannot_be_concluded_does_not_block_its_conversation(buggy, monkeypatch):
    monkeypatch.setattr(lifecycle, "_release_cards", lambda *_: 1 / 0)
    buggy.ask(Script().say("Whole."))
    buggy.rest(limit=60)
    assert buggy.rows("SELECT ending FROM turns WHERE finished_at IS NOT NULL") == [{"ending": "bug"}]
    assert "Reference:" in text_of(buggy.answers)


@pytest.mark.parametrize("what", ["answer", "card"])
def test_after_an_hour_of_failing_writes_the_bridge_gives_up(world, what):
    def fails(method, request):
        is_write = request.method != "GET" and (what == "answer" or "Approval" in json.dumps(request.body))
        return Fault(503) if is_write else None

    world.settings["approvers"] = "pat@example.com"
    world.chat.fault = fails
    world.ask(Script().confirm() if what == "card" else Script().say("Hello."))
    world.run(3800)
    attempts = len(world.chat.calls)
    world.run(200)
    assert len(world.chat.calls) == attempts
    assert world.chat.calls[-1].time - world.chat.calls[0].time > 3600


@pytest.mark.parametrize("moment", ["before DELETE", "after DELETE"])
def test_a_message_during_forget_begins_a_new_conversation(world, moment):
    thread = converse(world, Script().say("One."))
    delete = world.events.click(say(world, "/forget", thread=thread), "Delete")
    world.assistant.queue(Script().say("Two."))

    def interrupt(process, point):
        if point.startswith(moment):
            world.at_point = lambda process, point: None
            world.post(world.events.message("And now?", thread=thread), process)
            process.runtime.sleep(0.2)

    world.at_point = interrupt
    assert "has been deleted" in world.deliver(delete)
    world.rest()
    first, second = world.assistant.turns
    assert first.session != second.session
    assert "Two." in text_of(world.answers)
    assert [row["name"] for row in world.rows("SELECT name FROM sessions")] == [second.session]


def test_a_conversation_that_google_could_not_delete_goes_on(world):
    thread = converse(world, Script().say("One."))
    world.assistant.fail_next("sessions.delete", 503)
    assert "didn't work" in world.deliver(world.events.click(say(world, "/forget", thread=thread), "Delete"))
    converse(world, Script().say("Two."), thread=thread)
    assert len({turn.session for turn in world.assistant.turns}) == 1


@pytest.mark.parametrize("story", ["turn", "approval", "stop", "forget"])
def test_a_kill_at_any_point_loses_no_audit_line(logs, queue, story):
    events = {
        "turn": "turn_ended",
        "approval": "card_answered",
        "stop": "stop_stored",
        "forget": "session_deleted",
    }
    for target in itertools.count():
        with World(tasks=queue, approvers=PAT["email"]) as world:
            if story == "turn":
                world.assistant.queue(Script().confirm())
                event = world.events.message("Change it")
            elif story == "approval":
                event = world.events.click(gate(world), "Approve", user=PAT)
            elif story == "stop":
                world.ask(flowing(300, 30))
                event = world.events.stop(wait_for_text(world))
            else:
                thread = converse(world, Script().say("One."))
                event = world.events.click(say(world, "/forget", thread=thread), "Delete")
            earlier, points = len(logs(events[story])), itertools.count()
            world.at_point = lambda process, point, n=points, t=target: next(n) == t and process.kill()
            world.post(event, victim := world.process)
            world.run(4 if story == "turn" else 0.2)
            if victim.serving:
                assert target > 4
                return
            world.at_point = lambda process, point: None
            world.post(event, world.start())
            world.run_until(lambda n=earlier: logs(events[story])[n:], step=1, limit=400)
            assert len({line["audit_id"] for line in logs(events[story])[earlier:]}) == 1, target


def test_rows_of_a_newer_version_are_left_alone_and_hinder_nothing(world):
    thread = converse(world, Script().operation(Plan(seconds=9000)).say("Started."))
    world.process.kill()
    world.connection.execute(
        """UPDATE notices SET body = replace(body, '"kind":"operation"', '"kind":"new"')"""
    )
    for key, due_at in (("watch:spaces/Team", world.now()), ("digest/1", "NULL")):
        world.connection.execute(
            f"INSERT INTO jobs (key, due_at, lease_number, lease_until) VALUES ('{key}', {due_at}, 0, 0)"
        )
    theirs = "SELECT * FROM jobs LEFT JOIN notices ON id = key WHERE key NOT LIKE 'projects%' ORDER BY key"
    before = world.rows(theirs)
    world.start()
    world.ask(Script().say("Still here."), thread=thread)
    world.run(700)
    assert (world.answers[-1].readable, len(before)) == ("Still here.", 3)
    assert [row for row in world.rows(theirs) if row in before] == before


def test_a_slow_space_holds_up_no_other(world):
    world.ask(flowing(300, 30))
    world.ask(flowing(300, 30), space=named_space("Other"))
    wait_for_text(world)
    with_lock = world.start()

    def dawdle():
        with with_lock.services.database.transaction("spaces/Team") as tx:
            for _ in range(8):
                lifecycle.sessions.find(tx, "none")
                with_lock.runtime.sleep(0.5)

    with_lock.runtime.spawn("dawdler", dawdle)
    before = len(world.chat.calls)
    world.run(4)
    written = [call.space for call in world.chat.calls[before:]]
    assert written.count("spaces/Team") <= 1
    assert written.count("spaces/Other") >= 3
