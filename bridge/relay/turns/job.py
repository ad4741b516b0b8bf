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
        self._run_other_job = work
        self._leased = leased
        self._runs = runs
        self._session = leased.lease.job  # the job's key is the session's name

    def write_early(self) -> bool:
        """Make only the next turn's first write to Chat, from within a webhook, and hand the job over.

        Returns whether the person can see that their message was received.
        """
        leased = self._leased
        is_shown = True
        if next_turn := leased.transact(self._start_next_turn):
            turn, shown = next_turn
            is_acknowledged = turn.request and turn.request.acknowledged  # by the webhook's own reply
            if not turn.started_at and not is_acknowledged:
                is_shown = TurnRun(leased, turn, shown).write_early()
        leased.hand_over()
        return is_shown

    def run(self) -> None:
        """Run turns until none is ready, or until the worker's time is up."""
        leased = self._leased
        if leased.lease.attempts == jobs.MAX_ATTEMPTS:
            leased.transact(self._blame_turn)
        while not leased.leaving:
            next_turn = leased.transact(self._start_next_turn)
            if next_turn is None:
                return
            turn, shown = next_turn
            card_ids = self._run(turn, shown)
            if card_ids is None:  # the turn hasn't finished
                continue
            # A finished turn is progress, so reset the job's counts of failures.
            leased.lease = replace(leased.lease, attempts=0, failing_since=0)
            # Post the cards now, so that they appear before the next turn's answer.
            for card_id in card_ids:
                seconds_left = leased.until - leased.services.runtime.now()
                self._run_other_job(card_id, seconds_left)

    def _blame_turn(self, tx: SqlTransaction) -> None:
        """Mark the turn that keeps crashing as failed, so that the last attempt only tells the person."""
        if turn := turns.current_or_next(tx, self._session):
            turns.set_ending(tx, turn.id, Ending.BUG)

    def give_up(self, tx: SqlTransaction) -> None:
        """End the turn that crashed every attempt, so that the session's later turns can run."""
        if turn := turns.current_or_next(tx, self._session):
            lifecycle.abandon(tx, turn)
        jobs.release(tx, self._leased.lease, due_at=tx.now if turn else None)

    def _start_next_turn(self, tx: SqlTransaction) -> tuple[Turn, Shown] | None:
        """Start the next turn, and return it with its `Shown`. If no turn is ready, release the job."""
        services = self._leased.services
        space = self._leased.home
        spaces.read_stream_refusal_ahead(tx, space)  # batches a query that `shown_so_far` needs below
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
            # If we lost the lease, another thread may have registered its own run of this turn.
            if self._runs.get(turn.id) is run:
                del self._runs[turn.id]
