"""Runs the timer of a record, which is one of a feature's stored values.

The timer's function runs outside any transaction, and returns one of two things:

- An `Update`, which is then applied in a transaction at most once.
- An `Attempt`, which is a call to Google that must not be repeated. The intent to call is committed first,
  then the call is made, and then its outcome is committed.

While an intent is stored without an outcome, its `Effect` is "pending", and the effect's `settle` function
runs in place of the timer's to find out what happened. `bridge.api.timers` is the features' view of this.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from bridge.api import Attempt, Effect, Record, Timer, Transaction, Update
from bridge.api.messages import EXPIRED
from bridge.base import deadline
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.relay.leased_job import LeasedJob
from bridge.relay.records.background import RecordBackground
from bridge.relay.state.questions import close_card
from bridge.relay.state.views import as_record
from bridge.store import records
from bridge.store.database import SqlTransaction
from bridge.store.records import StoredRecord

# The time limit of a timer's function. It is below STALL_SECONDS, at which a worker loses its lease.
TIMER_SECONDS = 40
# An attempt rests on what the timer's function has just read from Google. If its intent can't be stored
# within this time, as in a database outage, the attempt is dropped and the function runs again.
ATTEMPT_FRESH_SECONDS = 5


def run_timer(leased: LeasedJob, due: StoredRecord) -> None:
    """Run the timer of the record `due` or, if its state has no timer, close the record as expired."""
    timer = leased.services.catalog.timers.get(due.kind)
    if timer:
        _TimerRun(leased, timer, due).run()
    else:
        leased.transact(partial(_expire, due=due))


def _expire(tx: SqlTransaction, due: StoredRecord) -> None:
    if stored := _if_still_due(tx, due):
        close_card(tx, stored, EXPIRED)


def _if_still_due(tx: SqlTransaction, due: StoredRecord) -> StoredRecord | None:
    """Return the record as it is now, unless it was closed or given another time since it was read."""
    stored = records.find(tx, due.id)
    return stored if stored and stored.is_open and stored.due_at == due.due_at else None


class _TimerRun:
    """One run of one record's timer."""

    def __init__(self, leased: LeasedJob, timer: Timer[Any], due: StoredRecord) -> None:
        self._leased, self._timer, self._due = leased, timer, due
        self._background = RecordBackground.of(leased.services, due)
        self._now = leased.services.runtime.now

    def run(self) -> None:
        record = as_record(self._timer.state, self._due)
        pending = self._pending_effect(record)
        function = pending.settle if pending else self._timer.run
        with deadline.within(TIMER_SECONDS, self._now):
            step = function(self._background, record)
        if not isinstance(step, Attempt):
            self._commit(partial(self._update, update=step), self._due)
            return
        stale_at = self._now() + ATTEMPT_FRESH_SECONDS
        record_with_intent = self._commit(partial(self._store_intent, attempt=step), self._due, stale_at)
        if record_with_intent:
            store_outcome = self._call(step)
            self._commit(store_outcome, record_with_intent)

    def _update(self, tx: Transaction, record: Record[Any], update: Update[Any] | None) -> None:
        """Apply a timer's update, unless it would make the timer run again and again with no pause."""
        if update is None:
            return
        update(tx, record)
        updated = tx.find(record.state, record.id)
        if updated is None or updated.due_at is None:
            return
        # Storing the stale copy of the record would restore the past due time, and so loop forever.
        if updated.due_at == self._due.due_at and updated.due_at < tx.now:
            raise TypeError("An update must store the record that it is given, not the timer function's.")

    def _pending_effect(self, record: Record[Any]) -> Effect[Any] | None:
        return next((effect for effect in self._timer.effects if effect.is_pending(record.value)), None)

    def _store_intent(self, tx: Transaction, record: Record[Any], attempt: Attempt[Any, Any]) -> None:
        """Store that the call is about to be made, and set the timer.

        If this worker then dies, the timer makes another one find out whether the call took effect.
        """
        attempt.intend(tx, record)
        intended = tx.find(record.state, record.id)
        if intended is None or self._pending_effect(intended) is None:
            raise TypeError(f'An attempt must make one of the effects of "{record.state.name}" pending.')
        if intended.due_at is None:
            tx.update(intended.with_timer(tx.now))

    def _call(self, attempt: Attempt[Any, Any]) -> Update[Any]:
        """Make the call once, and return the update that records its outcome."""
        try:
            with deadline.within(TIMER_SECONDS, self._now):
                result = attempt.call()
        except (GoogleError, SignInNeeded) as raised:
            error = raised
        else:
            return lambda tx, record: attempt.succeeded(tx, record, result)
        if isinstance(error, SignInNeeded) or error.certain:  # the call certainly had no effect
            return lambda tx, record: attempt.refused(tx, record, error)
        log = Log(turn=self._due.turn, notice=self._due.id, state=self._due.kind)
        log.warning("effect_unclear", "Google gave no clear reply to a change.", **error.for_log())
        return self._settle_later

    def _settle_later(self, tx: Transaction, record: Record[Any]) -> None:
        """Set the timer, so that the pending effect's `settle` function finds out the call's outcome."""
        effect = self._pending_effect(record)
        delay = effect.settle_after if effect else 0
        tx.update(record.with_timer(tx.now + delay))

    def _commit(
        self, update: Update[Any], due: StoredRecord, stale_at: float = math.inf
    ) -> StoredRecord | None:
        """Apply an update at most once. Return the updated record, or None if it wasn't applied now.

        `due` is the record as it was read. The update is dropped if the record was closed or rescheduled
        since, or if the transaction begins after `stale_at`.
        """
        first_seen: StoredRecord | None = None  # the record as the transaction's first try found it

        def apply(sql: SqlTransaction) -> StoredRecord | None:
            nonlocal first_seen
            stored = _if_still_due(sql, due)
            if stored is None or sql.now > stale_at:
                return None
            if first_seen and first_seen != stored:
                # The transaction is being retried and the record has changed, so the earlier commit may
                # have succeeded after all.
                return None
            first_seen = stored
            stored = replace(stored, due_at=None)
            records.save(sql, stored)
            feature_tx = replace(self._background, stored=stored).over(sql)
            update(feature_tx, as_record(self._timer.state, stored))
            return records.find(sql, due.id)

        # Lock the record's space too: the job of a shared record otherwise takes only the shared lock.
        return self._leased.transact(apply, space=due.origin.space)
