"""The assistant breaks off, fails or refuses, and Retry."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import SAM, thread_of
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
    words,
)

FORMS = ["status_then_completed", "status_then_close", "error_object", "error_text", "cut", "silence"]

pytestmark = pytest.mark.both_wakers


def assert_failed(world, logs, sentence):
    """The thread ends in a plain sentence, with Retry and an id that finds the log line."""
    last, line = world.answers[-1], logs("turn_ended")[-1]
    assert sentence in last.readable
    assert last.readable.endswith(f"Reference: {line['turn']}")
    assert line["severity"] == "ERROR"
    assert "Retry" in labels(last)
    assert live(world) == []


def snapshot(text):
    """As a turn's third event, after its metadata and one chunk."""
    return {"resumeSnapshot": {"resolvedSequenceNumber": "3", "events": [{"textChunk": text}]}}


@pytest.mark.parametrize("attach", ["at_cursor", "behind", "ahead"])
@pytest.mark.parametrize("fault", ["handoff", "cut", "silence"])
def test_a_broken_stream_is_resumed_and_nothing_is_said(world, either_path, fault, attach):
    world.assistant.switches.attach_running = attach
    script = flowing(100, 250 if fault == "silence" else 10, Script().tool("list_tools"))
    world.answer_to(getattr(script, fault)(after_event=4))
    assert_whole(world, 100)
    assert "".join(m.readable for m in world.answers if numbers(m)).split() == prose(100).split()
    assert sum(len(message.steps) for message in world.answers) <= 1


def test_a_stream_that_breaks_after_every_event_is_still_whole(world):
    script = flowing(300, 30)
    for second in range(30):
        script.cut(at=second + 0.5)
    world.answer_to(script)
    assert_whole(world, 300)


@pytest.mark.parametrize("ended", ["completed_alone", "400", "404"])
@pytest.mark.parametrize("running", ["unavailable", "400", "501"])
def test_when_it_cannot_attach_the_answer_comes_from_the_history(world, running, ended):
    world.assistant.switches.attach_running, world.assistant.switches.attach_ended = running, ended
    world.answer_to(flowing().cut(at=3.5))
    assert_whole(world, 100)


@pytest.mark.parametrize("history", ["one_message", "several_messages", "late"])
def test_the_history_of_an_earlier_turn_with_the_same_words_is_not_taken(world, history):
    switches = world.assistant.switches
    switches.attach_running, switches.attach_ended = "unavailable", "400"
    thread = thread_of(world.ask(Script().say("The old answer."), "again"))
    world.run(10)
    switches.history = history
    old, new = world.answer_to(flowing().cut(at=3.5), text="again", thread=thread)
    assert old.readable == "The old answer."
    assert numbers(new) == upto(100)
    assert "old" not in new.text


@pytest.mark.parametrize("form", FORMS)
def test_an_error_in_mid_stream_keeps_the_text_and_marks_it(world, logs, either_path, form):
    world.answer_to(flowing().fail(13, "Quotes w999x.", form, at=4.5))
    assert numbers(*world.answers) == upto(50)
    assert_failed(world, logs, "ran into an error")
    assert len(asked(world)) == 1
    assert "w999x" not in repr(logs())


def test_an_abandoned_turn_keeps_the_text_and_marks_it(world, logs):
    world.answer_to(flowing(30, 3).event({"turnCompleted": {"reason": "ABANDONED"}}))
    assert numbers(*world.answers) == upto(30)
    assert_failed(world, logs, "was interrupted")


def test_text_cut_off_inside_a_code_block_does_not_swallow_the_notice(world, either_path):
    last = world.answer_to(Script().say("```python\nw0x = ").wait(3).fail())[-1]
    code, _, notice = last.text.rpartition("```")
    assert "w0x" in code
    assert "ran into an error" in notice


def test_an_assistant_that_stays_out_of_reach_leaves_the_text_marked(world, logs):
    world.ask(flowing().cut(at=4.5))
    wait_for_text(world)
    world.assistant.fault = lambda method, request: Fault(503)
    world.settle(limit=300)
    assert numbers(*world.answers) == upto(50)
    assert_failed(world, logs, "lost contact")


@pytest.mark.parametrize("app", ["empty_turn", "empty_turn_unnumbered", "403", "404"])
def test_a_lone_end_event_or_a_denial_is_a_wrong_app_or_missing_access(world, logs, app):
    world.assistant.switches.app = app
    world.answer_to(Script())
    assert_failed(world, logs, "doesn't exist or I have no access")


def test_the_apps_project_is_named_for_quota(world):
    world.assistant.switches.caller = "needs_user_project"
    world.answer_to(flowing().cut(at=3))
    assert_whole(world, 100)


@pytest.mark.parametrize("status", [401, 429])
def test_a_message_that_was_plainly_refused_is_sent_again(world, status):
    world.assistant.fail_next("stream", status, times=2)
    world.answer_to(flowing())
    assert_whole(world, 100)


def test_a_message_that_could_not_connect_is_sent_again(world):
    back_at = world.now() + 5
    world.delay = lambda call: None if "ces." in call.url and world.now() < back_at else (0.05, 0.05)
    world.answer_to(flowing())
    assert_whole(world, 100)


@pytest.mark.parametrize(("status", "sentence"), [(429, "was not sent"), (400, "refused this request")])
def test_a_lasting_refusal_is_told(world, logs, status, sentence):
    world.assistant.fault = lambda method, request: Fault(status) if method == "stream" else None
    world.answer_to(Script())
    assert_failed(world, logs, sentence)


@pytest.mark.parametrize("status", [None, 500, 504])
def test_a_message_that_arrived_despite_an_error_is_answered_and_not_resent(world, status):
    world.assistant.fail_next("stream", status, applied=True)
    world.answer_to(flowing())
    assert_whole(world, 100)


@pytest.mark.parametrize("status", [None, 500, 504])
def test_a_message_that_may_have_arrived_is_never_resent(world, logs, status):
    thread = thread_of(world.ask(Script().say("The old answer."), "again"))
    world.settle()
    world.assistant.fail_next("stream", status)
    last = world.answer_to(Script(), text="again", thread=thread)[-1]
    assert_failed(world, logs, "can't tell whether")
    assert len(asked(world)) == 1
    assert "old answer" not in last.text


def test_a_snapshot_that_rewrites_uncommitted_text_replaces_it(world, either_path):
    world.ask(Script().say(prose(30, 500)).wait(4).event(snapshot(prose(20))).wait(3).say(prose(10, 20)))
    wait_for_text(world, 30)
    world.settle()
    assert_whole(world, 30)
    assert "Correction" not in text_of(world.answers)


def test_a_snapshot_that_rewrites_a_committed_part_is_a_marked_correction(world, either_path):
    text = prose(10_000)
    revised = text.replace(words(2, 6000), "w6000x indeed w6001x")
    messages = world.answer_to(Script().say(text).wait(10).event(snapshot(revised)).wait(2))
    [at] = [n for n, message in enumerate(messages) if message.readable.startswith("Correction")]
    assert numbers(*messages[at:]) == list(range(numbers(messages[0])[-1] + 1, 10_000))
    assert "indeed" in text_of(messages[at:])
    assert live(world) == []


def test_a_snapshot_that_takes_back_a_committed_part_is_a_marked_correction(world, either_path):
    messages = world.answer_to(Script().say(prose(6000)).wait(10).event(snapshot("Short after all.")).wait(2))
    [correction] = [message for message in messages if message.readable.startswith("Correction")]
    assert correction.readable.endswith("Short after all.")


def test_a_snapshot_that_takes_back_committed_text_and_adds_none_is_told(world, either_path):
    world.answer_to(Script().say(prose(6000)).wait(10).event(snapshot("")).wait(2))
    assert "Correction" in text_of(world.answers)


@pytest.fixture
def failed(world):
    return world.answer_to(Script().say("Half").wait(2).fail(), text="Hello")[-1]


def test_retry_asks_again_in_the_same_session_and_thread(either_format, either_path, world, failed):
    world.assistant.queue(Script().say("Whole."))
    world.deliver(world.events.click(failed, "Retry"))
    world.settle()
    first, second = world.assistant.turns
    assert (second.message, second.session) == ("Hello", first.session)
    assert (world.answers[-1].readable, world.answers[-1].thread) == ("Whole.", failed.thread)


def test_retry_works_once(world, failed):
    click = world.events.click(failed, "Retry")
    world.deliver(click)
    assert "already been done" in world.deliver(click)
    world.settle()
    assert asked(world) == ["Hello", "Hello"]


def test_a_retry_that_fails_can_be_retried(world, failed):
    world.assistant.queue(Script().fail(), Script().say("Whole."))
    for _ in range(2):
        world.deliver(world.events.click(world.answers[-1], "Retry"))
        world.settle()
    assert (asked(world), world.answers[-1].readable) == (["Hello"] * 3, "Whole.")


def test_a_bystander_may_not_retry(world, failed):
    assert "Only the person who asked" in world.deliver(world.events.click(failed, "Retry", user=SAM))
    world.run(5)
    assert len(calls(world.assistant, "stream")) == 1


def test_retry_expires_with_the_stored_message(world, failed):
    world.process.kill()
    world.run(3700)
    world.start()
    world.run(11)
    assert world.rows("SELECT request FROM turns") == [{"request": None}]
    assert "no longer works" in world.deliver(world.events.click(failed, "Retry"))


@pytest.mark.parametrize("way", ["403", "empty_turn", "status"])
def test_a_refusal_of_the_service_account_points_to_sign_in(world, logs, way):
    world.assistant.switches.app = "readable" if way == "status" else way
    world.answer_to(Script().fail(7, form="status_then_completed"))
    [line] = logs("assistant_refused")
    assert "BRIDGE_IDENTITY=user" in line["message"]


def test_time_spent_on_a_silent_connection_is_not_taken_for_an_outage(world):
    world.ask(Script().say(prose(10)).cut().wait(2).silence().wait(200).say(prose(10, 10)))
    world.run(170)
    for _ in range(3):
        world.assistant.fail_next("sessions.get", 503)
    world.settle()
    assert_whole(world, 20)
