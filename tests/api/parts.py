"""Parts for the small features that these tests declare."""

from dataclasses import dataclass

from bridge import api
from tests.scenes import say


@dataclass(frozen=True)
class Note:
    text: str
    count: int = 0


def command(handler, guards=None):
    """Declare /do, with the default guards unless others are given."""
    return api.Command(100, "/do", "Do it", handler, *([guards] if guards else []))


def adding(state, *, due_in=None):
    """Declare /do as a command that adds a note with the person's words."""

    def add(interaction):
        with interaction.transaction() as tx:
            tx.add(state, Note(interaction.words), due_at=None if due_in is None else tx.now + due_in)

    return command(add)


def draw_note(services, record):
    if not record.is_open:
        return api.message(record.outcome)
    return api.message(f"{record.value.text}: {record.value.count}", services.buttons(record.id, bump="Bump"))


def bump(_interaction, tx, record):
    tx.update(record.with_value(Note(record.value.text, record.value.count + 1)))


class Console:
    """Runs a test's own function in the transaction of a real command."""

    def __init__(self, world):
        self._world = world
        self.command = api.Command(101, "/console", "Run a function", self._handle)

    def __call__(self, work, **where):
        self._work, self._results = work, []
        self.reply = say(self._world, "/console", **where)
        return self._results[0] if self._results else None

    def _handle(self, interaction):
        with interaction.transaction() as tx:
            self._results.append(self._work(tx))


def texts(records):
    return [record.value.text for record in records]


def shown(world):
    return [message.readable for message in world.answers]


def skip_time(world, seconds):
    """Let a long time pass quickly, with no process running, and then start a new one."""
    for process in world.serving:
        process.kill()
    world.run(seconds)
    world.start()
    world.run(20)


def at_nth_point(world, number, action):
    """Call `action` with the process at its nth step around transactions and calls. Returns the steps."""
    points = []

    def at_point(process, point):
        points.append(point)
        if len(points) == number:
            action(process)

    world.at_point = at_point
    return points
