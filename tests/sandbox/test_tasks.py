import pytest

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import Request, timestamp
from bridge.sandbox.tasks import QUEUE, FakeTasks, TasksSwitches
from tests.sandbox.drivers import create_task, error, refused


class Queue:
    def __init__(self, tasks=1, **switches):
        self.now = 1000.0
        self.fake = FakeTasks(lambda: self.now, TasksSwitches(**switches))
        for _ in range(tasks):
            create_task(self.fake)

    def drain(self, status=200):
        """Answers every attempt at once. Returns each one's task number and time."""
        seen = []
        while self.fake.next_due is not None:
            self.now = max(self.now, self.fake.next_due)
            for attempt in self.fake.draw():
                seen.append((self.fake.tasks.index(attempt.task) + 1, self.now - 1000))
                self.fake.finish(attempt, status)
        return seen


def test_a_task_comes_at_its_time_with_its_body():
    queue = Queue(0)
    reply = create_task(queue.fake, {"body": "aGk="}, scheduleTime=timestamp(1005))
    schemas("cloudtasks.v2").check("Task", reply.body)
    assert (queue.fake.draw(), queue.drain()) == ([], [(1, 5)])
    assert [(task.body, task.state) for task in queue.fake.tasks] == [(b"hi", "done")]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": f"{QUEUE}/tasks/a.b"}, "name"),
        ({"name": "a"}, "name"),
        ({"priority": 1}, "Unknown name"),
        ({"dispatchDeadline": "14s"}, "15s to 1800s"),
        ({"dispatchDeadline": "1801s"}, "15s to 1800s"),
        ({"dispatchDeadline": "30m"}, "15s to 1800s"),
        ({"scheduleTime": "1970-01-01T01:00:00"}, "zone"),
        ({"scheduleTime": timestamp(31 * 86400)}, "30 days"),
        ({"http": {"url": "http://bridge.example.com/"}}, "https://"),
        ({"http": {"body": "{}"}}, "base64"),
        ({"http": {"body": "a" * 140_000}}, "at most"),
        ({"http": {"body": "aGk=", "httpMethod": "GET"}}, "cannot have a body"),
        ({"http": {"oauthToken": {}}}, "oauthToken"),
    ],
)
def test_a_malformed_task_is_refused(fields, words):
    fake = Queue(0).fake
    assert refused(create_task(fake, **fields), words)
    assert fake.idle is True
    assert len(fake.refusals) == 1


def test_another_accounts_token_and_app_engine_targets_are_refused():
    fake = Queue(0).fake
    assert create_task(fake, {"oidcToken": {"serviceAccountEmail": "other@example.com"}}).status == 403
    assert create_task(fake, appEngineHttpRequest={}).status == 501


def test_a_name_stays_taken_for_a_day_after_its_task_ran():
    queue = Queue()
    name = queue.fake.tasks[0].name
    assert error(create_task(queue.fake, name=name)) == (409, "ALREADY_EXISTS")
    queue.drain()
    assert (create_task(queue.fake, name=name).status, queue.fake.refusals) == (409, [])
    queue.now += 86400
    assert create_task(queue.fake, name=name).status == 200


@pytest.mark.parametrize(("switch", "status"), [("missing", 404), ("forbidden", 403)])
def test_the_queue_can_be_missing_or_forbidden(switch, status):
    assert create_task(Queue(0, queue=switch).fake).status == status


def test_a_paused_queue_says_so_and_keeps_its_tasks():
    queue = Queue(queue="paused")
    body = queue.fake.handle(Request("GET", f"/v2/{QUEUE}")).body
    schemas("cloudtasks.v2").check("Queue", body)
    assert body["state"] == "PAUSED"
    assert queue.drain() == []
    assert queue.fake.idle is False


def test_anything_but_2xx_is_retried_with_backoff_until_the_attempts_run_out():
    queue = Queue(min_backoff=1, max_backoff=3, max_attempts=4)
    assert [time for _, time in queue.drain(404)] == [0, 1, 3, 6]
    [task] = queue.fake.tasks
    assert (task.state, task.attempts[-1].headers["X-CloudTasks-TaskRetryCount"]) == ("dropped", "3")


@pytest.mark.parametrize(("switches", "deadline"), [({}, 600), ({"request_seconds": 20}, 20)])
def test_a_reply_after_the_deadline_is_not_heard(switches, deadline):
    queue = Queue(min_backoff=1, **switches)
    [slow] = queue.fake.draw()
    assert queue.drain() == [(1, deadline + 1)]
    queue.fake.finish(slow, 200)
    assert slow.status is None


def test_no_more_run_at_once_than_the_cap():
    fake = Queue(3, max_concurrent=2).fake
    first, _ = fake.draw()
    assert fake.draw() == []
    fake.finish(first, 200)
    assert len(fake.draw()) == 1


@pytest.mark.parametrize(
    ("switches", "seen"),
    [
        ({"delivery": "twice"}, [(1, 0), (2, 0), (3, 0), (1, 0), (2, 0), (3, 0)]),
        ({"delivery": "twice_at_once"}, [(1, 0), (1, 0), (2, 0), (2, 0), (3, 0), (3, 0)]),
        ({"order": "swapped"}, [(2, 0), (1, 0.5), (3, 0.5)]),
        ({"late": "every_third"}, [(1, 0), (2, 0), (3, 120)]),
        ({"late": "always"}, [(1, 120), (2, 120), (3, 120)]),
    ],
)
def test_tasks_can_come_twice_out_of_order_or_late(switches, seen):
    assert Queue(3, **switches).drain() == seen


def test_a_test_can_hurry_a_task():
    queue = Queue(late="always")
    queue.fake.hurry()
    assert queue.drain() == [(1, 0)]
