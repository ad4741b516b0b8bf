"""Runs a record's background job: its timer when that is due, and any update of its card in Chat.

A record is one of a feature's stored values, and its card is the Chat message that shows the record. The job
compares the card that the record should have with a digest of what Chat shows, and writes if they differ.
When nothing is left to do, it releases its lease (see leased_job.py) until the next due time. A closed
record's value is erased once its card has been written for the last time.
"""

from dataclasses import replace

from bridge.api import Role
from bridge.base.errors import StoreUnavailable
from bridge.base.logs import Log
from bridge.base.values import Json
from bridge.model.records import Delivery, RecordStatus
from bridge.relay.leased_job import RETRY_SECONDS, LeasedJob
from bridge.relay.records.drawing import wanted_body
from bridge.relay.records.timers import run_timer
from bridge.relay.records.writer import CardWriter, digest_of
from bridge.relay.state.questions import close_card
from bridge.store import jobs, records, sessions
from bridge.store.database import SqlTransaction
from bridge.store.records import StoredRecord

CRASHED = "Something went wrong in this Chat app, so I can't go on with this. Ask again. Reference: {}"


class RecordJob:
    """Works on one record until nothing more is due for it."""

    def __init__(self, leased: LeasedJob) -> None:
        self._leased, self._services = leased, leased.services
        self._id = leased.lease.job  # the job's key is the record's id
        self._now = leased.services.runtime.now
        self._writer = CardWriter(leased)

    def run(self) -> None:
        """Run the record's timer and write its card, until nothing more is due."""
        self._work(in_webhook=False)

    def write_early(self) -> bool:
        """Write the card from within a webhook, which has no time to run a timer.

        Returns whether the person who acted has something to see.
        """
        return self._work(in_webhook=True)

    def give_up(self, tx: SqlTransaction) -> None:
        """Close a record whose job keeps crashing.

        The card is replaced by a fixed apology, so that the feature's code needn't run again. A record that
        nobody would miss is simply deleted.
        """
        record = records.find(tx, self._id)
        if record and self._services.catalog.role_of(record) not in (None, Role.EXTRA):
            emptied = replace(record, content=None, request="", answer="")
            if emptied.delivery is Delivery.WAITING:
                emptied = emptied.ready_to_post()
            close_card(tx, emptied, CRASHED.format(record.turn or record.id))
        elif record:
            records.drop(tx, record.id)
        jobs.release(tx, self._leased.lease, due_at=tx.now)

    def _work(self, *, in_webhook: bool) -> bool:
        """Run the timer or write the card until nothing is due, and return what `write_early` returns."""
        while not self._leased.leaving:
            record = self._leased.transact(self._take_or_release)
            if record is None:
                break
            role = self._services.catalog.role_of(record)
            body = self._body_to_write(record)
            # Normally a due timer runs before the card is written, so that an expired question is never
            # shown. A progress card is shown before its first poll, and a webhook shows a note at once.
            card_comes_first = role is Role.PROGRESS or (role is Role.NOTE and in_webhook)
            if self._is_due(record) and not (body and card_comes_first):
                if in_webhook:
                    self._leased.hand_over()  # a background worker will run the timer
                    return self._writer.has_written
                self._run_timer(record)
            elif body:
                self._writer.write(record, body)
        return True

    def _run_timer(self, record: StoredRecord) -> None:
        try:
            run_timer(self._leased, record)
        except StoreUnavailable:
            # A timer's function may read the database, and is safe to run again. The record is still due.
            self._leased.wait(RETRY_SECONDS)

    def _is_due(self, record: StoredRecord) -> bool:
        return record.is_open and record.due_at is not None and record.due_at <= self._now()

    def _body_to_write(self, record: StoredRecord) -> Json | None:
        """Return the message body that the record should have, unless Chat is known to show it already."""
        body = wanted_body(self._services, record)
        # An earlier edit got no reply and could land until `unsure_until`. After that time, write again.
        had_unanswered_edit = record.unsure_until > 0
        may_be_overwritten = had_unanswered_edit and record.unsure_until <= self._now()
        if body and (may_be_overwritten or digest_of(body) != record.shown):
            return body
        return None

    def _take_or_release(self, tx: SqlTransaction) -> StoredRecord | None:
        """Return the record if there is something to do now. Otherwise release the job until there is."""
        record = records.find(tx, self._id)
        if record and (self._is_due(record) or self._body_to_write(record)):
            return record
        due_times = []
        if record and record.is_open and record.due_at is not None:
            due_times.append(record.due_at)
        if record and record.delivery is Delivery.POSTED and record.unsure_until:
            due_times.append(record.unsure_until)
        if record and record.status is RecordStatus.CLOSED and not due_times:
            self._erase(tx, record)
        jobs.release(tx, self._leased.lease, due_at=min(due_times, default=None))
        if self._writer.has_written or not due_times:
            tx.then(lambda: Log(notice=self._id).info("notice_shown", "A card is up to date."))
        return None

    def _erase(self, tx: SqlTransaction, record: StoredRecord) -> None:
        """Erase a closed record's value, or delete its row if no card in a live session refers to it."""
        # A record that a turn created has the name of that turn's session as its `group`.
        if record.shown and sessions.find(tx, record.group):
            # Keep the empty row, so that a late click is told the outcome, and so that the same background
            # operation isn't tracked a second time.
            records.save(tx, record.erased())
        else:
            records.drop(tx, record.id)
