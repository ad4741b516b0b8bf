"""A session's job: its turns, one after another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bridge.base.logs import Log
from bridge.relay import lifecycle
from bridge.relay.tenure import Tenure
from bridge.relay.turn_run import TurnRun
from bridge.store import jobs, sessions, turns
from bridge.store.database import Transaction
from bridge.store.jobs import LeaseLost
from bridge.store.turns import Turn
from bridge.turn.endings import Ending
from bridge.turn.shown import Shown


class TurnJob:
    def __init__(
        self, tenure: Tenure, runs: dict[str, TurnRun], work: Callable[[str, float], object]
    ) -> None:
        """`runs` is the process's, so that a Stop can find its turn. `work` does another job."""
        self._work = work
        self._tenure, self._runs, self._session = tenure, runs, tenure.lease.job

    def greet(self) -> bool:
        tenure = self._tenure
        taken = tenure.transact(self._take)
        greeted = taken is None or bool(taken[0].started_at) or TurnRun(tenure, *taken).greet()
        tenure.until = 0
        return greeted

    def run(self) -> None:
        tenure = self._tenure
        if tenure.lease.attempts == jobs.MOST_ATTEMPTS:
            tenure.transact(self._blame_turn)
        while not tenure.leaving and (taken := tenure.transact(self._take)):
            if (notices := self._run(*taken)) is not None:
                tenure.lease = replace(tenure.lease, attempts=0, failing_since=0)
                for notice in notices:  # here, so that a card comes before the next answer
                    self._work(notice, tenure.until - tenure.services.runtime.now())

    def _blame_turn(self, tx: Transaction) -> None:
        """Its next run only tells the person, and tidies up."""
        if turn := turns.foremost(tx, self._session):
            turns.set_ending(tx, turn.id, Ending.BUG)

    def give_up(self, tx: Transaction) -> None:
        if turn := turns.foremost(tx, self._session):
            lifecycle.abandon(tx, turn)
        jobs.release(tx, self._tenure.lease, due_at=tx.now if turn else None)

    def _take(self, tx: Transaction) -> tuple[Turn, Shown] | None:
        taken = lifecycle.next_turn(tx, self._session, self._tenure.services)
        if taken is None:
            jobs.release(tx, self._tenure.lease, due_at=None)
            sessions.drop_if_removed(tx, self._session)
        return taken

    def _run(self, turn: Turn, shown: Shown) -> list[str] | None:
        run = self._runs[turn.id] = TurnRun(self._tenure, turn, shown)
        try:
            return run.run()
        except LeaseLost:
            raise
        except Exception:
            Log(turn=turn.id).bug("Running a turn failed.")
            if turn.ending == Ending.BUG:  # it can't even tell the person, and must not block the session
                self._tenure.transact(partial(lifecycle.abandon, turn=turn))
            else:
                self._tenure.transact(partial(turns.set_ending, turn=turn.id, ending=Ending.BUG))
            return None
        finally:
            if self._runs.get(turn.id) is run:
                del self._runs[turn.id]
