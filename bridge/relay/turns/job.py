"""A session's job, which runs its turns one after another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bridge.base.logs import Log, current_trace
from bridge.model.turns import Turn
from bridge.relay.leased_job import LeasedJob
from bridge.relay.turns import lifecycle
from bridge.relay.turns.run import TurnRun
from bridge.store import jobs, sessions, spaces, turns
from bridge.store.database import SqlTransaction
from bridge.store.jobs import LeaseLost
from bridge.turn.endings import Ending
from bridge.turn.shown import Shown


class TurnJob:
    """Runs a session's turns, one after another, while this worker holds the session's lease."""

    def __init__(
        self, leased: LeasedJob, runs: dict[str, TurnRun], work: Callable[[str, float], object]
    ) -> None:
        """`runs` lists the process's running turns, so that a Stop can find one. `work` does another job."""
        self._work = work
        self._leased, self._runs, self._session = leased, runs, leased.lease.job

    def write_early(self) -> bool:
        """Make the next turn's first write, and return whether the person knows that it was received."""
        leased, is_shown = self._leased, True
        if taken := leased.transact(self._take):
            turn, shown = taken
            if not (turn.started_at or (turn.request and turn.request.acknowledged)):
                is_shown = TurnRun(leased, turn, shown).write_early()
        leased.until = 0
        return is_shown

    def run(self) -> None:
        """Run turns until none is ready, or until the worker's time is up."""
        leased = self._leased
        if leased.lease.attempts == jobs.MAX_ATTEMPTS:
            leased.transact(self._blame_turn)
        while not leased.leaving and (taken := leased.transact(self._take)):
            if (cards := self._run(*taken)) is not None:
                leased.lease = replace(leased.lease, attempts=0, failing_since=0)
                for card in cards:  # here, so that a card comes before the next answer
                    self._work(card, leased.until - leased.services.runtime.now())

    def _blame_turn(self, tx: SqlTransaction) -> None:
        """Mark the turn that keeps crashing as failed, so that the last attempt only tells the person."""
        if turn := turns.current_or_next(tx, self._session):
            turns.set_ending(tx, turn.id, Ending.BUG)

    def give_up(self, tx: SqlTransaction) -> None:
        """End the turn that crashed every attempt, so that the session's later turns can run."""
        if turn := turns.current_or_next(tx, self._session):
            lifecycle.abandon(tx, turn)
        jobs.release(tx, self._leased.lease, due_at=tx.now if turn else None)

    def _take(self, tx: SqlTransaction) -> tuple[Turn, Shown] | None:
        """Start the next turn and return it with what Chat shows. With no turn left, release the job."""
        services = self._leased.services
        spaces.read_stream_refusal_ahead(tx, self._leased.home)
        turn = lifecycle.next_turn(services, tx, self._session)
        if turn is None:
            jobs.release(tx, self._leased.lease, due_at=None)
            sessions.drop_if_removed(tx, self._session)
            return None
        current_trace.set(turn.request.trace if turn.request else "")  # until the next turn, or the job's end
        return turn, lifecycle.shown_so_far(services, tx, turn)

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
