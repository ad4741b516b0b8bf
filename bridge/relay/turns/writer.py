"""Makes one write of a turn's answer to Chat, and stores the outcome.

A turn is one request to the assistant, with its answer. `Shown` records what Chat shows of that answer, and a
`Write` is the next planned call. The answer goes into a stream, which is a Chat message that grows as text is
appended, or else into ordinary messages. A write has three steps:

- Take the space's slot, which is the lock that enforces Chat's rate limit. In the same transaction, store the
  `Shown` that a successor must assume if this worker dies during the call.
- Call Chat.
- Release the slot, and store the actual `Shown`.
"""

from dataclasses import replace
from functools import partial

from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.chat.quota import Priority
from bridge.model.turns import Turn
from bridge.relay.leased_job import LeasedJob
from bridge.relay.pacer import Pacer
from bridge.store import spaces, stops, turns
from bridge.store.database import SqlTransaction
from bridge.store.jobs import LeaseLost
from bridge.store.tables import PROJECT
from bridge.turn import outcomes, writes
from bridge.turn.endings import Ending
from bridge.turn.shown import Shown
from bridge.turn.writes import Write

STALE_SECONDS = 20  # a write that was planned longer ago than this is planned again
# A turn that the webhook has already acknowledged waits this long before its first write. That lets a turn
# which arrived just before it, and whose asker has seen nothing yet, write first.
GIVE_WAY_SECONDS = 0.8
DELETE_ATTEMPTS = 5


class Writer:
    """Makes a turn's writes, and keeps `shown` up to date with their outcomes."""

    def __init__(self, leased: LeasedJob, turn: Turn, shown: Shown, log: Log) -> None:
        self._chat, self._runtime = leased.services.chat, leased.services.runtime
        self._leased, self._turn, self._log = leased, turn, log
        self._space = turn.origin.space
        self._pacer = Pacer(leased)
        self.shown = shown
        self.not_before = 0.0  # the earliest time for the next write
        if turn.request and turn.request.acknowledged:
            self.not_before = min(turn.received_at, self._runtime.now()) + GIVE_WAY_SECONDS
        self.saw_stop = turn.stop  # whether someone is known to have asked to stop the turn
        self.last_failure: dict[str, object] = {}

    def attempt(self, write: Write, ending: Ending | None) -> bool:
        """Make the write if we get the space's slot, and return whether we did.

        Either way, `not_before` then says when to try the next write. `ending` is stored with the write, if
        the turn has ended.
        """
        begin = partial(self._begin, write=write, ending=ending, planned_at=self._runtime.now())
        if retry_at := self._leased.transact(begin):
            self.not_before = retry_at
            return False
        before = self.shown
        error = None
        try:
            self.shown = self._call(write)
        except GoogleError as failure:
            error = failure
            self.shown = outcomes.failed(before, write, error, self._runtime.now())
            self._report(write, before, error)
        if self.shown.first_text_at is None and self.shown.has_text:
            self.shown = replace(self.shown, first_text_at=self._runtime.now())
        self.not_before = self._pacer.note(error)
        if self._pacer.exhausted:  # writes have kept failing for too long
            self.shown = outcomes.given_up(self.shown)
        end = partial(self._end, write=write, before=before, error=error, ending=ending)
        still_has_lease = self._leased.persist(end)
        if not still_has_lease:
            if isinstance(write.call, writes.OpenStream) and self.shown.stream:
                self._delete_orphan(self.shown.stream.name)
            raise LeaseLost
        return True

    def _begin(self, tx: SqlTransaction, write: Write, ending: Ending | None, planned_at: float) -> float:
        """Take the slot, store the write's intent and return 0, or return the time at which to come back."""
        slot = self._pacer.slot(tx)
        stopped, removed = turns.interruptions(tx, self._turn.id)
        if removed:
            self.shown = outcomes.given_up(self.shown)
        if removed or (stopped and not self.saw_stop):
            self.saw_stop = True
            return tx.now  # plan again, now that the stop or the deletion of the session is known
        if tx.now - planned_at > STALE_SECONDS:
            return tx.now  # the database was down, and the stream may have expired meanwhile
        if retry_at := self._pacer.take(slot, write.priority):
            return retry_at
        # `if_unclear` is the `Shown` to assume if the call's outcome is never learned.
        turns.save(tx, self._turn.id, write.if_unclear.to_json(), ending)
        return 0

    def _end(
        self,
        tx: SqlTransaction,
        write: Write,
        before: Shown,
        error: GoogleError | None,
        ending: Ending | None,
    ) -> bool:
        """Release the slot and store the write's outcome. Returns False if the lease was lost meanwhile."""
        if not self._pacer.release(tx):
            return False
        turns.save(tx, self._turn.id, self.shown.to_json(), ending)
        if isinstance(write.call, writes.OpenStream):
            # Chat's Stop event names only the stream, and may have arrived before we learned that name.
            if self.shown.stream:
                was_stopped = stops.register_stream(tx, self.shown.stream.name, self._turn.id)
                if was_stopped:
                    self.saw_stop = True
            if error and not error.certain:
                # The call may have opened a stream whose name we never learned, so store a placeholder.
                stops.register_stream(tx, f"{self._space}/streamMessages/lost-{self._turn.id}", turn="")
            # Chat refused the stream. Remember that, so that later turns don't try in vain.
            if error and not self.shown.streams:
                if self._turn.request and self._turn.request.by_command:
                    # The refusal may only mean that a stream can't reply to a command.
                    turns.drop_anchor(tx, self._turn.id)
                elif scope := self._scope_without_streams(tx, before, error):
                    spaces.note_stream_refusal(tx, scope, str(error))
        return True

    def _call(self, write: Write) -> Shown:
        """Make the write's call to Chat, and return the new `Shown`."""
        chat = self._chat
        token = ""  # each write to a stream returns a token, which the next write must present
        match write.call:
            case writes.OpenStream(progress):
                name, token = chat.create_stream(self._space, self._turn.origin.anchor, progress)
                return outcomes.succeeded(write, name=name, token=token)
            case writes.Append(stream, last_token, chunks, progress):
                token = chat.append(stream, last_token, chunks, progress)
            case writes.PatchStream(stream, last_token, content, progress):
                token = chat.patch_stream(stream, last_token, content, progress)
            case writes.Commit(stream, last_token, chunks):
                return outcomes.succeeded(write, message=chat.commit(stream, last_token, chunks))
            case writes.DeleteStream(stream):
                chat.delete(stream)
            case writes.Post(message_id, message):
                thread = chat.create_message(self._space, message_id, self.shown.thread, message)
                name = f"{self._space}/messages/{message_id}"
                return outcomes.succeeded(write, message=name, thread=thread)
            case writes.Edit(message_id, message):
                name = f"{self._space}/messages/{message_id}"
                chat.edit_message(name, message)
                return outcomes.succeeded(write, message=name)
            case writes.DeleteMessage(message_id):
                chat.delete(f"{self._space}/messages/{message_id}")
        return outcomes.succeeded(write, token=token)

    def _scope_without_streams(self, tx: SqlTransaction, before: Shown, error: GoogleError) -> str | None:
        """Return where this refusal shows that streams don't work: the project, the space, or None."""
        if error.code == 501 or (error.code == 404 and error.status == "NOT_JSON"):
            return PROJECT  # the method itself is missing
        # The refusal says nothing about the space if the message to reply to is gone (404), if one of this
        # turn's streams failed and may be in the way, or if a stream has worked here before.
        about_this_turn = error.code == 404 or before.stream_faults or stops.has_streamed(tx, self._space)
        return None if about_this_turn else self._space

    def _report(self, write: Write, before: Shown, error: GoogleError) -> None:
        """Log a failed write."""
        event, message = "write_failed", "A write to Chat failed."
        if before.streams and not self.shown.streams:
            event = "fallback"
            message = "Streams don't work here, so the answer goes on in ordinary messages."
        self.last_failure = {"write": type(write.call).__name__, **error.for_log()}
        self._log.warning(event, message, **self.last_failure)

    def _delete_orphan(self, stream: str) -> None:
        """Delete a stream that we opened just as we lost the lease, since our successor can't know of it."""
        if self._leased.persist(partial(stops.is_registered, stream=stream)):
            return  # a commit that seemed to fail had stored it
        pacer = self._pacer
        for _ in range(DELETE_ATTEMPTS):
            while retry_at := self._leased.persist(lambda tx: pacer.take(pacer.slot(tx), Priority.URGENT)):
                self._runtime.sleep(max(0, retry_at - self._runtime.now()))
            error = None
            try:
                self._chat.delete(stream)
            except GoogleError as failure:
                error = failure
            pacer.note(error)
            self._leased.persist(pacer.release)
            if error is None or not error.transient:
                return
