"""On paper: how many people one project's quota serves."""

from benchmarks.results import STREAMS, Results
from bridge.chat.quota import PROJECT_GAP
from bridge.relay.waking.tasks import MOST_HELD
from bridge.relay.waking.threads import MOST_JOBS
from bridge.sandbox.chat import ChatSwitches

QUESTIONS_AN_HOUR = 6  # an assumption: one person, in their busiest hour
_FEWEST_WRITES = 2  # a create and a commit
_PER_MINUTE = 60 / PROJECT_GAP

HEADER = ("Turn", "Writes", "Turns a minute", "People")


def assumptions() -> str:
    return (
        f"Chat allows a project {ChatSwitches().project_writes_per_minute:,} writes a minute, and the bridge "
        f"keeps to {_PER_MINUTE:,.0f}: about {_PER_MINUTE / 60:.0f} answers at full pace at one time. "
        f"A process runs {MOST_JOBS} turns at once on threads and {MOST_HELD} under Cloud Tasks. The last "
        f"column assumes that a person asks {QUESTIONS_AN_HOUR} questions in the busiest hour, spread evenly."
    )


def rows(results: Results) -> list[tuple[str, ...]]:
    cases = {
        "30,000 characters at full pace, as measured": results.median("long", STREAMS, "writes"),
        "3,000 characters at full pace, as measured": results.median("short", STREAMS, "writes"),
        "One part with no live text: a create and a commit": _FEWEST_WRITES,
    }
    return [
        (case, f"{writes:.0f}", f"{_PER_MINUTE / writes:,.0f}", f"{people(writes):,}")
        for case, writes in cases.items()
        if writes
    ]


def people(writes_per_turn: float) -> int:
    return round(60 * _PER_MINUTE / writes_per_turn / QUESTIONS_AN_HOUR)
