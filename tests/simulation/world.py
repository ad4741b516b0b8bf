"""The simulated world behind the `world` fixture: bridge processes, one real database and the fakes.

Everything from the event's parser to Google's clients is production code. Only threads, time and sockets are
simulated, so an hour passes in moments, and a test can delay a call or kill a process at any point.
"""

import functools
import json
from dataclasses import replace

from bridge.base import deadline
from bridge.base.errors import StoreUnavailable
from bridge.base.settings import Settings
from bridge.chat.events import parse_event
from bridge.relay.services import build_services
from bridge.relay.waking.tasks import Tasks
from bridge.relay.waking.threads import Threads
from bridge.relay.waking.waker import NotWoken
from bridge.sandbox.assistant import FakeAssistant
from bridge.sandbox.chat import FakeChat
from bridge.sandbox.cloud.groups import FakeGroups
from bridge.sandbox.cloud.storage import FakeStorage
from bridge.sandbox.events import ENDPOINT_URL, Events
from bridge.sandbox.identity.oauth import ACCOUNT
from bridge.sandbox.tasks import QUEUE, FakeTasks
from bridge.store.database import Database
from bridge.store.postgresql import POOL_SIZE
from bridge.store.tables import metadata
from bridge.web.core_feature import catalog_with
from bridge.web.handler import REPLY_SECONDS, Handler
from tests.simulation import sign_in, store
from tests.simulation.scheduler import Scheduler, SimulatedRuntime
from tests.simulation.transport import SimulatedTransport

APP = "projects/demo/locations/us/apps/support"


@functools.cache
def _settings(**overrides):
    base = {"app": APP, "project_number": "123", "url": ENDPOINT_URL, "allow": "example.com"}
    return Settings(**base | overrides)


class World:
    """The fakes, the database, the clock and the bridge's processes, with helpers that drive them.

    Time passes only in `run` and in the helpers that wait. To kill, freeze or delay a process, set `at_point`
    or `delay`. To make Google fail, use the fakes. Keyword arguments are the bridge's settings, `tasks` is a
    `TasksSwitches` that turns on Cloud Tasks, and `postgresql` is a URL to use in place of SQLite.
    """

    def __init__(
        self,
        chat_switches=None,
        assistant_switches=None,
        *,
        tasks=None,
        postgresql=None,
        **settings,
    ):
        self.scheduler = Scheduler()
        self.now, self.run, self.after = self.scheduler.now, self.scheduler.run, self.scheduler.after
        self.chat = FakeChat(self.now, chat_switches)
        self.sign_in = sign_in.SignIn(self)
        self.assistant = FakeAssistant(self.now, assistant_switches, self.sign_in.check)
        self.studio.project_numbers["demo"] = "123"
        self.groups = FakeGroups(self.now, self.sign_in.check)
        self.storage = self.assistant.storage = FakeStorage(self.now)
        self.played_by = {}  # each of the assistant's turns, with the id of the stored turn that sent it
        self.events = Events(clock=self.now)
        self.settings = settings
        self.postgresql = postgresql
        self.processes = []
        self._dispatch_at = 0.0
        self.outage_until = 0.0  # the database is down until this time
        # Called before, within and after each transaction, and around each call to Google.
        self.at_point = lambda process, point: None
        # The seconds that a call takes to arrive, and its reply to return. None: it can't connect.
        self.delay = lambda call: (0.05, 0.05)
        self.store_delay = lambda: (0, 0)  # likewise, for a round trip to the database
        self.late_calls = []  # calls that arrived after their sender had given up, died or been frozen
        self.listening = {}  # each open event stream, with its process and what wakes its reader
        self.tasks = tasks and FakeTasks(self.now, tasks)
        if tasks:
            self.settings |= {"tasks_queue": QUEUE, "tasks_account": ACCOUNT}
        self.store = store.server(postgresql)
        self.store.reset()
        self.connection = self.store.raw
        for table in reversed(metadata.sorted_tables):
            self.connection.execute(f"DELETE FROM {table.name}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.at_point = lambda process, point: None
        for process in self.processes:
            process.runtime.discard()

    def start(self):
        """Start another bridge process, and return it."""
        self.processes.append(Process(self))
        return self.processes[-1]

    @property
    def studio(self):
        """The fake CX Agent Studio."""
        return self.assistant.studio

    @property
    def serving(self):
        """The processes that take requests."""
        return [process for process in self.processes if process.serving]

    @property
    def process(self):
        """The first process that takes requests. One is started if there is none."""
        return self.serving[0] if self.serving else self.start()

    def rows(self, query, *parameters):
        """Run SQL with `?` parameters on the committed data, and return the rows as dicts."""
        self.store.set_aside()
        cursor = self.connection.execute(
            query.replace("%", "%%").replace("?", "%s") if self.postgresql else query, parameters
        )
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]

    def everything_stored(self):
        """Return the rows of every table, for tests that search for leaks."""
        return [self.rows(f"SELECT * FROM {table}") for table in metadata.tables]

    def post(self, event, process, answered=lambda: None, refused=lambda: None):
        """Start a webhook request without waiting.

        `answered` is called for a 200, and `refused` for a 503.
        """
        self.chat.hear(event)

        def serve():
            try:
                with deadline.within(REPLY_SECONDS, self.now):
                    reply = process.handler.handle(parse_event(json.dumps(event).encode()))
            except (StoreUnavailable, NotWoken):
                refused()
                return
            self.chat.accept_reply(event, reply)
            answered()

        process.runtime.spawn("webhook", serve)

    def dispatch(self):
        """Send the due tasks to the processes, as Cloud Tasks would, and schedule the next dispatch."""
        for attempt in self.tasks.draw():
            if serving := self.serving:
                serving[len(self.tasks.calls) % len(serving)].serve_task(attempt)
            else:
                self.tasks.finish(attempt, None)
        due = self.tasks.next_due
        if due is None:
            return
        already_scheduled = self.tasks.clock() < self._dispatch_at <= due
        if not already_scheduled:
            self._dispatch_at = due
            self.after(max(0, due - self.tasks.clock()), self.dispatch)

    def deliver(self, event, to=None):
        """Deliver an event, wait for the webhook's 200, and return the text of its reply, if it has one."""
        earlier, answered = {message.name for message in self.chat.app_messages()}, []
        self.post(event, to or self.process, lambda: answered.append(True))
        self.run(0)
        self.run_until(lambda: answered, step=0.01, limit=30)
        return next(
            (m.text for m in self.chat.app_messages() if m.synchronous and m.name not in earlier), None
        )

    def run_until(self, condition, *, step=0.1, limit=600):
        """Let time pass until the condition is true, and return its value. Fail after `limit` seconds."""
        give_up_at = self.now() + limit
        while not (found := condition()):
            assert self.now() < give_up_at, f"still waiting after {limit} simulated seconds"
            self.run(step)
        return found

    def settle(self, limit=3 * 3600, step=0.5):
        """Let time pass until every turn has ended or is waiting for an approval."""
        busy = "SELECT 1 FROM jobs WHERE due_at IS NOT NULL AND key LIKE 'projects/%'"
        self.run_until(lambda: not self.rows(busy), step=step, limit=limit)

    def rest(self, horizon=45, limit=13 * 3600):
        """Let time pass until no work of any kind is due within `horizon` seconds.

        By then operations have ended, and cards are up to date.
        """
        busy = "SELECT 1 FROM jobs WHERE due_at < ?"
        self.run_until(lambda: not self.rows(busy, self.now() + horizon), step=0.5, limit=limit)

    def ask(self, script, text="What does it do?", **where):
        """Deliver a question that the script will answer, and return its event without waiting for the
        answer.
        """
        self.assistant.queue(script)
        event = self.events.message(text, **where)
        self.deliver(event)
        return event

    def answer_to(self, script, **where):
        """Ask a question, wait for the turn to end, and return all of the app's public messages."""
        self.ask(script, **where)
        self.settle()
        return self.answers

    @property
    def answers(self):
        """The app's messages that everyone in their space can read."""
        return [message for message in self.chat.app_messages() if not message.private_viewer]


class Process:
    """One instance of the bridge, which a test can kill, terminate or freeze."""

    def __init__(self, world):
        self.world = world
        self.runtime = SimulatedRuntime(world.scheduler)
        self.serving = True
        self._attempts = []
        transport = SimulatedTransport(self)
        database = Database(lambda: store.SimulatedConnection(self), POOL_SIZE, self.runtime)
        settings = _settings(**world.settings)
        people = (
            sign_in.SimulatedPeople(settings, database, transport) if settings.identity == "user" else None
        )
        services = build_services(transport, settings, self.runtime, database, catalog_with(), people)
        self.services = services = replace(services, account=lambda: ACCOUNT)
        self.waker = Tasks(services, transport) if world.tasks else Threads(services)
        self.handler = Handler(services, self.waker)

    def serve_task(self, attempt):
        """Start handling one attempt of a Cloud Task."""

        def serve():
            body, retries = json.loads(attempt.task.body), attempt.headers["X-CloudTasks-TaskRetryCount"]
            try:
                self.waker.run(body["job"], meant_for=body["at"], retry=retries != "0")
            except (StoreUnavailable, NotWoken):
                self._answer(attempt, 503)
            else:
                self._answer(attempt, 200)

        self._attempts.append(attempt)
        self.runtime.spawn("task", serve)

    def _answer(self, attempt, status):
        self.world.tasks.finish(attempt, status)
        self.world.after(0, self.world.dispatch)

    def kill(self):
        """Stop at once, as SIGKILL does. Open tasks and event streams are dropped."""
        self.serving = self.runtime.alive = False
        for attempt in self._attempts:
            self._answer(attempt, None)
        for stream, (process, _) in list(self.world.listening.items()):
            if process is self:
                stream.close()

    def terminate(self):
        """Shut down as on SIGTERM, and be killed two seconds later."""
        self.serving = False
        self.runtime.spawn("shut-down", self.waker.shut_down)
        self.world.after(2, self.kill)

    def freeze(self, seconds):
        """Run no thread for this long, as when the platform takes the CPU away."""
        self.runtime.frozen_until = self.world.now() + seconds

    def point(self, name):
        """Mark a point where a test may kill or freeze the process, and return whether it was frozen."""
        self.world.at_point(self, name)
        if not self.runtime.alive:
            self.runtime.park()
        if frozen := self.runtime.frozen_until > self.world.now():
            self.runtime.sleep(1e-3)
        return frozen
