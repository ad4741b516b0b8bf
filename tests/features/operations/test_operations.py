"""Work that outlasts its turn is polled from the store and reported once."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.events import DM, SAM, SPACE
from tests.scenes import click, converse, read, remark, restart, say, saying
from tests.story import asked, calls, flowing


def start(world, plan=None, **details):
    thread = converse(world, Script().operation(plan or Plan(seconds=30), **details).say("Started."))
    return thread, world.answers[-1]


def reported(world):
    return [report.event["status"] for report in world.assistant.reports]


def test_progress_is_edited_in_place_and_the_result_follows_in_the_thread(world, either_path):
    thread, progress = start(world)
    world.assistant.queue(Script().say("Four passed."))
    world.run_until(lambda: "3 of 5 done" in read(progress))
    world.rest()
    own_message = [progress.readable] if either_path == "stream" else []  # a patch could drop the steps
    assert [m.readable for m in world.answers] == ["Started.", *own_message, "Four passed."]
    assert remark(progress) == "The evaluation has finished: 4 of 5 passed."
    assert {message.thread for message in world.answers} == {thread}
    [operation], [report] = world.assistant.operations, world.assistant.reports
    assert report.event["deduplicationToken"]
    assert (report.event["operationName"], report.event["targetResourceName"]) == (
        operation.name,
        operation.run,
    )
    assert report.event["metadata"]["pass_rate"] == 80


def test_an_hours_evaluation_holds_no_lease_and_survives_restarts(world):
    start(world, Plan(seconds=3600))
    for _ in range(3):
        world.run(1000)
        world.run_until(lambda: not world.process.waker.worker.leased_jobs, limit=2)
        restart(world)
    world.run(650)
    assert reported(world) == ["SUCCEEDED"]
    assert len(calls(world.assistant, "operations.get")) < 400


def test_the_conversation_stays_usable_and_a_second_mention_is_not_followed_twice(world):
    name = "projects/demo/locations/us/operations/op1"
    thread, _ = start(world, name=name)
    world.start()
    converse(world, Script().operation(name=name).say("Still going."), "How is it going?", thread=thread)
    assert (asked(world)[-1], reported(world)) == ("How is it going?", [])
    world.rest()
    assert (reported(world), len(saying(world, "The evaluation"))) == (["SUCCEEDED"], 1)


@pytest.mark.parametrize(
    ("ending", "status", "words"),
    [
        ("failed", "FAILED", "The evaluation failed"),
        ("cancelled", "CANCELLED", "The evaluation was cancelled"),
    ],
)
def test_an_operation_that_does_not_succeed(world, ending, status, words):
    _, progress = start(world, Plan(seconds=10, ending=ending))
    world.rest()
    assert reported(world) == [status]
    assert remark(progress).startswith(words)


@pytest.mark.parametrize(("ending", "words"), [("failed", "5 had errors"), ("cancelled", "5 skipped")])
def test_results_that_are_no_failures_are_not_told_as_failures(world, ending, words):
    _, progress = start(world, Plan(seconds=10, ending=ending))
    world.rest()
    assert remark(progress).endswith(f"0 of 5 passed, {words}.")


@pytest.mark.parametrize("where", ["response", "nowhere"])
def test_an_operation_that_names_its_run_late_or_never(world, where):
    world.assistant.switches.run_named_in = where
    start(world)
    world.rest()
    assert reported(world) == ["SUCCEEDED"]


@pytest.mark.parametrize(("ending", "words"), [("succeeded", "has finished"), ("failed", "failed")])
def test_a_detached_job(world, ending, words):
    converse(world, Script().detached_job(Plan(seconds=20, ending=ending)).say("Started."))
    world.rest()
    assert [report.event["operationType"] for report in world.assistant.reports] == ["detached_assistant"]
    assert saying(world, f"The background job {words}.")


@pytest.mark.parametrize(
    "name",
    [
        "projects/other/locations/us/operations/op1",
        "projects/999/locations/us/operations/op1",
        "projects/demo/locations/eu/operations/op1",
        "projects/demo/locations/us/operations/../../../../other/locations/us/operations/op1",
        "projects/demo/locations/us/apps/support/assistantSessions/someone-elses",
        "projects/demo/locations/us/operations/op1?alt=media",
    ],
)
def test_only_operations_under_the_configured_project_are_fetched(world, name):
    _, progress = start(world, name=name)
    world.rest()
    polls = [call.request.path for call in world.assistant.calls if call.method not in ("stream", "apps.get")]
    assert set(polls) <= {"/v1beta/projects/demo/locations/us/operations/op1"} if "999" in name else not polls
    assert "no access to its progress" in remark(progress)


def test_polling_outlasts_passing_failures(world):
    world.assistant.fail_next("operations.get", 503, times=4)
    start(world)
    world.rest()
    assert reported(world) == ["SUCCEEDED"]


def test_an_operation_that_cannot_be_read_says_so(world, logs):
    world.assistant.switches.poll = "403"
    _, progress = start(world)
    world.rest()
    assert "Ask me for the result later." in remark(progress)
    assert len(logs("poll_failed")) == 1


def test_an_operation_is_followed_without_access_to_its_run(world):
    world.assistant.switches.poll = "run_403"
    start(world)
    world.rest()
    assert reported(world) == ["SUCCEEDED"]


def test_a_report_whose_reply_is_lost_is_not_sent_again(world):
    start(world)
    world.assistant.queue(Script().say("Four passed."))
    world.assistant.lose_next_reply("stream")
    world.rest()
    assert (reported(world), len(saying(world, "Four passed."))) == (["SUCCEEDED"], 1)


@pytest.mark.parametrize("how", ["forgotten", "removed"])
def test_nothing_is_reported_for_a_conversation_that_is_gone(world, how):
    thread, _ = start(world)
    if how == "forgotten":
        click(world, say(world, "/forget", thread=thread), "Delete")
    else:
        world.deliver(world.events.removed(space=SPACE))
    world.run(60)
    assert reported(world) == []
    assert world.rows("SELECT * FROM notices") == []


def test_status_shows_what_is_running_in_this_space(world):
    start(world, Plan(seconds=100))
    world.run(45)
    assert "The evaluation that Alex Example started is running: 2 of 5 done." in read(say(world, "/status"))
    assert "evaluation" not in read(say(world, "/status", space=DM))
    world.rest()
    assert "evaluation" not in read(say(world, "/status"))


@pytest.mark.parametrize(("typed", "in_thread"), [("/stop", True), ("stop", True), ("/stop", False)])
def test_stop_ends_the_following_and_says_that_the_work_goes_on(world, typed, in_thread):
    thread, progress = start(world)
    assert "Only the person" in say(world, typed, thread=thread, user=SAM).readable
    assert "it goes on" in say(world, typed, thread=thread if in_thread else "").readable
    polls = len(world.assistant.calls)
    world.run(60)
    assert (reported(world), len(world.assistant.calls)) == ([], polls)
    assert remark(progress).startswith("The evaluation goes on, but Alex Example told me to stop")


def test_stopping_an_answer_leaves_an_operation_followed_and_says_so(world):
    thread, _ = start(world)
    world.ask(flowing(), thread=thread)
    assert "background work goes on" in world.deliver(world.events.message("/stop", thread=thread))
    world.rest()
    assert reported(world) == ["SUCCEEDED"]


def test_after_12_hours_it_is_left_running_and_nothing_is_claimed_of_it(world):
    _, progress = start(world, Plan(seconds=10**6))
    world.process.kill()
    world.run(12 * 3600)
    world.start()
    world.rest()
    assert reported(world) == []
    assert "goes on, but is taking too long" in remark(progress)
