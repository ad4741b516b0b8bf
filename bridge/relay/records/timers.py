"""Runs a record's timer and its effects. `bridge.api.timers` describes what features can rely on."""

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

TIMER_SECONDS = 40  # less than it takes a worker to count as stalled


def run_timer(leased: LeasedJob, due: StoredRecord) -> None:
    """Do what is due for a record: run its timer or, if its state has none, let it expire."""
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
        elif intended := self._commit(partial(self._store_intent, attempt=step), self._due):
            self._commit(self._call(step), intended)

    def _update(self, tx: Transaction, record: Record[Any], update: Update[Any] | None) -> None:
        """Apply a timer's update, unless it would make the timer run again and again with no pause."""
        if update is None:
            return
        update(tx, record)
        updated = tx.find(record.state, record.id)
        if updated is None or updated.due_at is None:
            return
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
        if isinstance(error, SignInNeeded) or error.certain:
            return lambda tx, record: attempt.refused(tx, record, error)
        log = Log(turn=self._due.turn, notice=self._due.id, state=self._due.kind)
        log.warning("effect_unclear", "Google gave no clear reply to a change.", **error.for_log())
        return self._settle_later

    def _settle_later(self, tx: Transaction, record: Record[Any]) -> None:
        effect = self._pending_effect(record)
        tx.update(record.with_timer(tx.now + effect.settle_after if effect else tx.now))

    def _commit(self, update: Update[Any], due: StoredRecord) -> StoredRecord | None:
        """Apply an update at most once. Return the updated record, or None if it wasn't applied now."""
        first_seen: list[StoredRecord] = []

        def apply(sql: SqlTransaction) -> StoredRecord | None:
            stored = _if_still_due(sql, due)
            if stored is None:
                return None
            if first_seen and first_seen[0] != stored:
                return None  # this is a repeat, and the commit that seemed to fail may have happened
            first_seen.append(stored)
            stored = replace(stored, due_at=None)
            records.save(sql, stored)
            update(replace(self._background, stored=stored).over(sql), as_record(self._timer.state, stored))
            return records.find(sql, due.id)

        # Lock the record's space too: the job of a shared record otherwise takes only the shared lock.
        return self._leased.transact(apply, space=due.origin.space)
