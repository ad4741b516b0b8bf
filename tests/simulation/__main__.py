"""python -m tests.simulation --schedules 100000, or --seed N to see one schedule's calls and messages."""

import argparse
import logging
import multiprocessing
import signal
import sys
import time
import traceback
from collections import Counter

from bridge.base.logs import log_to_stdout
from tests.scenes import read
from tests.simulation import promises
from tests.simulation.scheduler import EPOCH, NeverRests

MAX_CPU_SECONDS = 120  # for one schedule


def run_and_check(seed):
    """Like `promises.run_and_check`, but also fails on a loop that never even reads the simulated clock."""

    def give_up(*_):
        raise NeverRests(f"it is still busy after {MAX_CPU_SECONDS} seconds of CPU")

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
    try:
        return promises.run_and_check(seed)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def tally(seed):
    logging.getLogger("bridge").setLevel(logging.ERROR)
    logging.getLogger("bridge").propagate = False
    try:
        schedule = run_and_check(seed)
    except promises.Violation as violation:
        return str(violation), Counter()
    world = schedule.world
    calls = world.chat.calls + world.assistant.calls + world.studio.calls
    return None, Counter(schedule.mishaps) + Counter(
        {
            "turns": len(world.assistant.turns),
            "calls": len(calls),
            "injected faults": sum(call.cause == "injected" for call in calls),
            "Stops": len(schedule.stops),
            "sign-ins": len(world.sign_in.google.grants),
            "releases" if promises.is_release(seed) else "Undos": len(world.studio.patches),
            "tried lines": len(world.studio.said),
            "card answers": len(world.assistant.answers),
            "operation reports": len(world.assistant.reports),
        }
    )


def show(seed):
    log_to_stdout()
    failure = None
    try:
        schedule = run_and_check(seed)
    except promises.Violation as violation:
        traceback.print_exception(violation)
        schedule, failure = violation.schedule, violation
    world = schedule.world
    for call in sorted(
        world.chat.calls
        + world.assistant.calls
        + world.studio.calls
        + (world.tasks.calls if world.tasks else []),
        key=lambda call: call.time,
    ):
        request = call.request
        outcome = f"{call.status} {call.cause or ''} {'applied' if call.applied else ''} {call.reason}"
        print(f"{call.time - EPOCH:8.2f} {call.method}", request.path[-34:], outcome, str(request.body)[:160])
    for message in world.chat.messages():
        print(message.name, "(deleted)" if message.deleted else "", repr(read(message)[:400]))
    print(
        world.chat.switches, world.assistant.switches, schedule.mishaps, failure or "No violation.", sep="\n"
    )
    return bool(failure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seed", type=int)
    arguments = parser.parse_args()
    if arguments.seed is not None:
        return show(arguments.seed)
    began, violations, totals = time.monotonic(), 0, Counter()
    seeds = range(arguments.first, arguments.first + arguments.schedules)
    with multiprocessing.Pool() as pool:
        for done, (violation, counts) in enumerate(pool.imap(tally, seeds, chunksize=50), 1):
            totals += counts
            if violation:
                violations += 1
                print(violation, flush=True)
            if done % 10_000 == 0:
                print(f"{done:,} done", file=sys.stderr)
    print(f"{len(seeds):,} schedules, {violations} violations, {time.monotonic() - began:.0f} s")
    print(", ".join(f"{count:,} {name}" for name, count in totals.most_common()))
    return violations > 0


if __name__ == "__main__":
    sys.exit(main())
