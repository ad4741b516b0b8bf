"""A session's job: its turns, one after another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bridge.base.logs import Log
from bridge.relay.leased_job import LeasedJob
from bridge.relay.turns import lifecycle
from bridge.relay.turns.run import TurnRun
from bridge.store import jobs, sessions, turns
from bridge.store.database import Transaction
from bridge.store.jobs import LeaseLost
from bridge.store.turns import Turn
from bridge.turn.endings import Ending
from bridge.turn.shown import Shown


class TurnJob:
    def __init__(
        self, leased: LeasedJob, runs: dict[str, TurnRun], work: Callable[[str, float], object]
    ) -> None:
        """`runs` is the process's, so that a Stop can find its turn. `work` does another job."""
        self._work = work
        self._leased, self._runs, self._session = leased, runs, leased.lease.job

    def greet(self) -> bool:
        leased = self._leased
        taken = leased.transact(self._take)
        greeted = taken is None or bool(taken[0].started_at) or TurnRun(leased, *taken).greet()
        leased.until = 0
        return greeted

    def run(self) -> None:
        leased = self._leased
        if leased.lease.attempts == jobs.MOST_ATTEMPTS:
            leased.transact(self._blame_turn)
        while not leased.leaving and (taken := leased.transact(self._take)):
            if (notices := self._run(*taken)) is not None:
                leased.lease = replace(leased.lease, attempts=0, failing_since=0)
                for notice in notices:  # here, so that a card comes before the next answer
                    self._work(notice, leased.until - leased.services.runtime.now())

    def _blame_turn(self, tx: Transaction) -> None:
        """Its next run only tells the person, and tidies up."""
        if turn := turns.foremost(tx, self._session):
            turns.set_ending(tx, turn.id, Ending.BUG)

    def give_up(self, tx: Transaction) -> None:
        if turn := turns.foremost(tx, self._session):
            lifecycle.abandon(tx, turn)
        jobs.release(tx, self._leased.lease, due_at=tx.now if turn else None)

    def _take(self, tx: Transaction) -> tuple[Turn, Shown] | None:
        taken = lifecycle.next_turn(self._leased.services, tx, self._session)
        if taken is None:
            jobs.release(tx, self._leased.lease, due_at=None)
            sessions.drop_if_removed(tx, self._session)
        return taken

    def _run(self, turn: Turn, shown: Shown) -> tuple[str, ...] | None:
        run = self._runs[turn.id] = TurnRun(self._leased, turn, shown)
        try:
            return run.run()
        except LeaseLost:
            raise
        except Exception:
            Log(turn=turn.id).bug("Running a turn failed.")
            if turn.ending == Ending.BUG:  # it can't even tell the person, and must not block the session
                self._leased.transact(partial(lifecycle.abandon, turn=turn))
            else:
                self._leased.transact(partial(turns.set_ending, turn=turn.id, ending=Ending.BUG))
            return None
        finally:
            if self._runs.get(turn.id) is run:
                del self._runs[turn.id]
