"""The background job that runs one session's turns, one after another.

A session is one conversation with the assistant, and a turn is one request in it, with its answer. A worker
may run the job only while it holds the job's lease (see leased_job.py). Each turn is run by a `TurnRun`,
starting from a `Shown`, which records what Chat already shows of the answer. A turn can leave cards, which
are further messages such as a request for approval. Each card is posted by a job of its own.
"""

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
        """Prepare to run the leased job.

        `runs` is the process's registry of running turns by id, where a request to stop finds its turn.
        `work` runs another job, given its key and a time limit in seconds.
        """
        self._work = work
        self._leased, self._runs, self._session = leased, runs, leased.lease.job

    def write_early(self) -> bool:
        """Make only the next turn's first write to Chat, from within a webhook, and hand the job over.

        Returns whether the person can see that their message was received.
        """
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
                # A finished turn is progress, so reset the job's counts of failures.
                leased.lease = replace(leased.lease, attempts=0, failing_since=0)
                # Post the cards now, so that they appear before the next turn's answer.
                for card in cards:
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
        """Start the next turn, and return it with its `Shown`. If no turn is ready, release the job."""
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
        """Run one turn and return the ids of its cards, or None if it crashed or must be handed over."""
        run = self._runs[turn.id] = TurnRun(self._leased, turn, shown)
        try:
            return run.run()
        except LeaseLost:
            raise
        except Exception:
            Log(turn=turn.id).bug("Running a turn failed.")
            # After a first crash, the turn runs again only to show an apology. If that crashes too, abandon
            # the turn, so that it doesn't block the session.
            if turn.ending == Ending.BUG:
                self._leased.transact(partial(lifecycle.abandon, turn=turn))
            else:
                self._leased.transact(partial(turns.set_ending, turn=turn.id, ending=Ending.BUG))
            return None
        finally:
            if self._runs.get(turn.id) is run:
                del self._runs[turn.id]
