"""Bridge processes, one real SQLite database and the fakes, joined by a network that can misbehave.

Everything from the event's parser to the clients is production code. Only threads, time and sockets are not.
"""

import functools
import json
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from greenlet import getcurrent

from bridge.base import deadline
from bridge.base.errors import GoogleError, StoreUnavailable
from bridge.base.settings import Settings
from bridge.base.transport import SILENCE_SECONDS, Download, refusal
from bridge.chat.events import parse_event
from bridge.relay.services import services_over
from bridge.relay.waking.tasks import Tasks
from bridge.relay.waking.threads import Threads
from bridge.relay.waking.waker import NotWoken
from bridge.sandbox.assistant import EventStream, FakeAssistant
from bridge.sandbox.base.wire import Request
from bridge.sandbox.chat import FakeChat
from bridge.sandbox.cloud.groups import FakeGroups
from bridge.sandbox.cloud.storage import Blob, FakeStorage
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

APP = "projects/demo/locations/us/apps/support"


@functools.cache
def _settings(**overrides):
    base = {"app": APP, "project_number": "123", "url": ENDPOINT_URL, "allow": "example.com"}
    return Settings(**base | overrides)


class World:
    """A test changes `at_point` and `delay` to strike at a process, and the fakes to make Google fail."""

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
        self.outage_until = 0.0
        # Called before, within and after each transaction, and around each call to Google.
        self.at_point = lambda process, point: None
        # The seconds that a call takes to get there, and its reply to get back. None: it can't connect.
        self.delay = lambda call: (0.05, 0.05)
        self.store_delay = lambda: (0, 0)  # likewise, for a round trip to the database
        self.late_calls = []  # those that landed when their sender had given up, died or been frozen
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
        self.processes.append(Process(self))
        return self.processes[-1]

    @property
    def studio(self):
        return self.assistant.studio

    @property
    def serving(self):
        return [process for process in self.processes if process.serving]

    @property
    def process(self):
        return self.serving[0] if self.serving else self.start()

    def rows(self, query, *parameters):
        self.store.set_aside()
        cursor = self.connection.execute(
            query.replace("%", "%%").replace("?", "%s") if self.postgresql else query, parameters
        )
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]

    def everything_stored(self):
        return [self.rows(f"SELECT * FROM {table}") for table in metadata.tables]

    def post(self, event, process, answered=lambda: None, refused=lambda: None):
        """Starts a webhook request. `answered` is called if it gets its 200, and `refused` for a 503."""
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
        """Cloud Tasks' part. It is called whenever the queue has changed."""
        for attempt in self.tasks.draw():
            if serving := self.serving:
                serving[len(self.tasks.calls) % len(serving)].serve_task(attempt)
            else:
                self.tasks.finish(attempt, None)
        if (due := self.tasks.next_due) is not None and not self.tasks.clock() < self._dispatch_at <= due:
            self._dispatch_at = due
            self.after(max(0, due - self.tasks.clock()), self.dispatch)

    def deliver(self, event, to=None):
        """Returns the text of the webhook's reply, if it has one."""
        earlier, answered = {message.name for message in self.chat.app_messages()}, []
        self.post(event, to or self.process, lambda: answered.append(True))
        self.run(0)
        self.run_until(lambda: answered, step=0.01, limit=30)
        return next(
            (m.text for m in self.chat.app_messages() if m.synchronous and m.name not in earlier), None
        )

    def run_until(self, condition, *, step=0.1, limit=600):
        give_up_at = self.now() + limit
        while not (found := condition()):
            assert self.now() < give_up_at, f"still waiting after {limit} simulated seconds"
            self.run(step)
        return found

    def settle(self, limit=3 * 3600, step=0.5):
        """Until every turn has ended or is held for an approval."""
        busy = "SELECT 1 FROM jobs WHERE due_at IS NOT NULL AND key LIKE 'projects/%'"
        self.run_until(lambda: not self.rows(busy), step=step, limit=limit)

    def rest(self, horizon=45, limit=13 * 3600):
        """Until no work of any kind is due for a while: operations have ended, and cards are up to date."""
        busy = "SELECT 1 FROM jobs WHERE due_at < ?"
        self.run_until(lambda: not self.rows(busy, self.now() + horizon), step=0.5, limit=limit)

    def ask(self, script, text="What does it do?", **where):
        """Sends a question, and returns its event."""
        self.assistant.queue(script)
        event = self.events.message(text, **where)
        self.deliver(event)
        return event

    def answer_to(self, script, **where):
        self.ask(script, **where)
        self.settle()
        return self.answers

    @property
    def answers(self):
        """What everyone in the space can read from the app."""
        return [message for message in self.chat.app_messages() if not message.private_viewer]


class Process:
    def __init__(self, world):
        self.world = world
        self.runtime = SimulatedRuntime(world.scheduler)
        self.serving = True
        self._attempts = []
        transport = _Network(self)
        database = Database(lambda: store.SimulatedConnection(self), POOL_SIZE, self.runtime)
        settings = _settings(**world.settings)
        people = (
            sign_in.SimulatedPeople(settings, database, transport) if settings.identity == "user" else None
        )
        self.services = services = services_over(
            transport, settings, self.runtime, database, catalog_with(), people
        )
        self.waker = Tasks(services, transport) if world.tasks else Threads(services)
        self.handler = Handler(services, self.waker)

    def serve_task(self, attempt):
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
        self.serving = self.runtime.alive = False
        for attempt in self._attempts:
            self._answer(attempt, None)
        for stream, (process, _) in list(self.world.listening.items()):
            if process is self:
                stream.close()

    def terminate(self):
        """SIGTERM, and SIGKILL two seconds later."""
        self.serving = False
        self.runtime.spawn("shut-down", self.waker.shut_down)
        self.world.after(2, self.kill)

    def freeze(self, seconds):
        self.runtime.frozen_until = self.world.now() + seconds

    def point(self, name):
        """Returns whether the process was frozen here."""
        self.world.at_point(self, name)
        if not self.runtime.alive:
            self.runtime.park()
        if frozen := self.runtime.frozen_until > self.world.now():
            self.runtime.sleep(1e-3)
        return frozen


class _Network:
    def __init__(self, process, token=lambda other_than: sign_in.SERVICE_TOKEN):
        self._process, self._world, self._runtime = process, process.world, process.runtime
        self._token = token

    def with_tokens(self, token):
        return _Network(self._process, token)

    def call(self, call):
        return call.read(iter([json.dumps(self._exchange(call, call.seconds).body).encode()]))

    def download(self, call):
        stream = self._exchange(call, SILENCE_SECONDS)
        if not isinstance(stream, EventStream):
            return Download("", stream.chunks, lambda: None)
        wake = self._runtime.signal()
        self._world.listening[stream] = (self._process, wake)

        def close():
            stream.close()
            self._world.listening.pop(stream, None)
            wake.set()

        return Download("text/event-stream", self._chunks(stream, wake), close)

    def _chunks(self, stream, wake):
        heard_at = self._world.now()
        while stream.state == "open":
            wake.clear()
            if events := stream.poll():
                heard_at = self._world.now()
                yield "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
            elif stream.state == "open":
                timeout = heard_at + SILENCE_SECONDS
                if self._world.now() >= timeout:
                    raise GoogleError(None, "BROKEN_STREAM", "ReadTimeoutError")
                wake.wait(max(1e-4, min(stream.next_due or timeout, timeout) - self._world.now()))
        if stream.state == "cut":
            raise GoogleError(None, "BROKEN_STREAM", "ProtocolError")

    def _exchange(self, call, timeout):
        token = None
        for _ in range(2):
            token = self._token(token)
            headers = {"Authorization": f"Bearer {token}", **call.headers}
            reply = self.exchange(replace(call, headers=headers), timeout)
            if getattr(reply, "status", 200) != 401 or token == sign_in.SERVICE_TOKEN:
                break
        if getattr(reply, "status", 200) >= 300:
            raise refusal(reply.status, json.dumps(reply.body), call.body)
        return reply

    def exchange(self, call, timeout):
        timeout = deadline.left(timeout)
        world, url = self._world, urlsplit(call.url)
        service = {
            "chat": world.chat,
            "ces": world.assistant,
            "storage": world.storage,
            "cloudtasks": world.tasks,
            "cloudidentity": world.groups,
            "oauth2": world.sign_in.google,
        }[url.hostname.split(".")[0]]
        headers = {name.lower(): value for name, value in call.headers.items()}
        body = Blob.of(call.upload()) if call.upload else call.body
        request = Request(call.method, unquote(url.path), dict(call.query), headers, body)
        if service is world.assistant and world.studio.serves(request):
            service = world.studio
        sender, played = getcurrent().name.removeprefix("listen-"), world.assistant.turns
        was_frozen = self._process.point(f"before {call.method} {url.path}")
        if not timeout or (delay := world.delay(call)) is None:
            raise GoogleError(None, "NO_REPLY", "ConnectionError", sent=False)
        there, back = delay
        replies, arrived = [], self._runtime.signal()

        def land():
            reply = service.handle(request)
            if service is world.tasks:
                world.dispatch()
            if played:
                world.played_by.setdefault(played[-1], sender)
            if was_frozen or there > timeout or not self._runtime.alive:
                world.late_calls.append(service.calls[-1])
            if isinstance(reply, EventStream):
                world.listening[reply] = (self._process, self._runtime.signal())
                if not self._runtime.alive:
                    reply.close()
            if service is world.assistant:  # a cancel or a message may have ended a turn early
                for _, wake in world.listening.values():
                    wake.set()
            world.after(back, lambda: (replies.append(reply), arrived.set()))

        world.after(there, land)
        arrived.wait(timeout)
        self._process.point(f"after {call.method} {url.path}")
        if not replies or getattr(replies[0], "lost", False):
            raise GoogleError(None, "NO_REPLY", "ReadTimeout")
        return replies[0]
