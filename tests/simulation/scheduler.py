"""Simulated time. Each of the bridge's threads is a greenlet, which runs until it waits."""

import heapq
import itertools
import math

from greenlet import getcurrent, greenlet

from bridge.base.runtime import Runtime

EPOCH = 1_800_000_000.0


class NeverRests(BaseException):
    """Raised when the simulation exceeds its budget of work.

    It is not an `Exception`, so the bridge can't swallow it.
    """


class Scheduler:
    """A clock and a queue of actions, which run in order of time."""

    def __init__(self):
        # A budget that ends endless loops. Each action, `run` and reading of the clock costs one unit,
        # so a loop uses it up whether or not it waits.
        self.work_left = math.inf
        self.time = EPOCH
        self._due = []
        self._order = itertools.count()
        self.main = getcurrent()

    def now(self):
        """Return the simulated time."""
        self._count_work()
        return self.time

    def _count_work(self):
        self.work_left -= 1
        if self.work_left < 0:
            self.work_left = math.inf  # so that the world can still be shut down and inspected
            raise NeverRests(f"it is still busy after {self.time - EPOCH:,.0f} simulated seconds")

    def after(self, seconds, action):
        """Schedule an action for this many seconds from now."""
        heapq.heappush(self._due, (self.time + seconds, next(self._order), action))

    def skip(self, seconds):
        """Move the clock forward without running anything, as if every thread had slept."""
        self.time += seconds

    def run(self, seconds):
        """Let this many seconds pass, running the actions that become due."""
        end, spins = self.now() + seconds, 0
        while self._due and self._due[0][0] <= end:
            time, _, action = heapq.heappop(self._due)
            spins = spins + 1 if time <= self.time else 0
            assert spins < 100_000, "something spins without letting time pass"
            self.time = max(self.time, time)
            self._count_work()
            action()
        self.time = end


class SimulatedRuntime(Runtime):
    """The clock and threads of one process.

    A killed process's threads are never resumed, so their `finally` blocks don't run, as after SIGKILL.
    """

    def __init__(self, scheduler):
        self._scheduler = scheduler
        self._threads = set()
        self.alive = True
        self.frozen_until = 0.0

    def now(self):
        """Return the simulated time."""
        return self._scheduler.now()

    def sleep(self, seconds):
        """Pause the current thread."""
        self.signal().wait(seconds)

    def signal(self):
        """Return a new event that threads can wait on."""
        return _Signal(self)

    def spawn(self, name, work):
        """Start a thread."""

        def run():
            work()
            self._threads.discard(thread)

        thread = greenlet(run, parent=self._scheduler.main)
        thread.name = name
        self._threads.add(thread)
        self.resume(0, [thread])

    def resume(self, seconds, parked):
        """Resume a waiting thread after a delay, unless something else resumes it first.

        `parked` is a list that holds the thread. Whoever resumes it empties the list, so that a timeout and a
        signal never both do.
        """

        def action():
            if not parked or not self.alive:
                return
            if self.frozen_until > self.now():
                self._scheduler.after(self.frozen_until - self.now(), action)
            else:
                parked.pop().switch()

        self._scheduler.after(seconds, action)

    def park(self):
        """Hand control back to the scheduler until this thread is resumed."""
        assert getcurrent() is not self._scheduler.main, "only a process's own threads can wait"
        self._scheduler.main.switch()

    def discard(self):
        """End all threads, when a test is over."""
        self.alive = False
        while self._threads:
            self._threads.pop().throw()


class _Signal:
    """A `threading.Event` in simulated time."""

    def __init__(self, runtime):
        self._runtime = runtime
        self._set = False
        self._waiting = []

    def set(self):
        """Set the flag, and wake the waiting threads."""
        self._set = True
        while self._waiting:
            if parked := self._waiting.pop():
                self._runtime.resume(0, parked)

    def clear(self):
        """Clear the flag."""
        self._set = False

    def is_set(self):
        """Return the flag."""
        return self._set

    def wait(self, timeout=None):
        """Wait until the flag is set or the timeout passes, and return the flag."""
        if not self._set and timeout != 0:
            parked = [getcurrent()]
            self._waiting = [*filter(None, self._waiting), parked]
            if timeout is not None:
                self._runtime.resume(timeout, parked)
            self._runtime.park()
        return self._set
