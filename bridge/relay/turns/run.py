"""The loop that runs one turn: take in what the assistant said, then make the next write to Chat.

A turn is one request to the assistant, with its answer. An `Ending` says how the turn ended, and a *Stop* is
a person's request to end it early. A long answer is split into *parts*, one for each Chat message. In a
*takeover*, a worker continues a turn whose previous worker died or ran out of time.

Theory of operation
-------------------

A running turn has up to three threads, which meet only in its `Channel`:

- The *listener* sends the request, and puts the assistant's events into the channel's inbox.
- This loop empties the inbox into an `Answer`, and writes to Chat.
- The *canceller* exists only after a Stop or a failure, and cancels the assistant's turn.

So the assistant never waits for Chat, and a Stop waits for neither.

The loop keeps two values. `Answer` is all that the assistant has said, and lives only in memory. `Shown` is
what Chat has confirmed, and is stored around every write. Each `step` asks `bridge.turn`, which does no I/O,
for the one write that best closes the difference, and makes it if Chat's rate limit allows. No write is ever
queued: while we wait for the rate limit the answer grows, and the next step plans a new write.

That is why a takeover needs no code of its own here. The successor loads `Shown`, its listener gets the
answer again from the assistant, and the same steps close whatever difference is left.

A turn is over when the answer has an ending, Chat shows it, and no cancel is still on its way.
"""

from dataclasses import replace
from functools import partial

from bridge.api.hooks import Conclusion
from bridge.assistant.names import app_of
from bridge.base.logs import Log
from bridge.base.values import Json
from bridge.model.turns import Turn, TurnKind
from bridge.relay.leased_job import LeasedJob
from bridge.relay.turns.canceller import Canceller
from bridge.relay.turns.channel import Channel, Heard
from bridge.relay.turns.lifecycle import conclude, store_records, stored_records
from bridge.relay.turns.listener import Listener
from bridge.relay.turns.writer import Writer
from bridge.store import jobs
from bridge.store.database import SqlTransaction
from bridge.store.jobs import LeaseLost
from bridge.turn.answer import Answer
from bridge.turn.closing import only_announces_card
from bridge.turn.endings import Ending
from bridge.turn.frame import Frame
from bridge.turn.next_write import next_write, reconcile, skips_stream
from bridge.turn.pages import has_backlog
from bridge.turn.shown import Part, Shown
from bridge.turn.wanted import Wanted, render

IDLE_SECONDS = 2.0  # the longest sleep, since some writes fall due by time alone
CANCEL_SECONDS = 3.0  # after a Stop, how long the closing line waits to learn whether the cancel worked
CATCH_UP_SECONDS = 15.0  # after a Stop and a takeover, how long to wait for the text so far
SNAPSHOT_SECONDS = 2.0  # after a takeover, how long writes wait for the assistant to resend the text
SNAPSHOT_POLL_SECONDS = 0.25  # how often to check whether that text has come
STOP_POLL_SECONDS = 0.5  # how often a stopped turn checks whether it can end
SENDING_SECONDS = 1  # how long a worker whose time is up waits for the request to finish sending


class TurnRun:
    """One worker's run of one turn, from its start or from where another worker left it."""

    def __init__(self, leased: LeasedJob, turn: Turn, shown: Shown) -> None:
        services = leased.services
        self._services, self._runtime, self._leased, self._turn = services, services.runtime, leased, turn
        self._log = Log(turn=turn.id, space=turn.origin.space)
        is_follow_up = turn.request and turn.request.is_follow_up
        # The facts about the turn that decide how its answer is presented.
        frame = Frame(
            turn=turn.id,
            asker=turn.origin.asker,
            app=app_of(turn.session),
            endpoint=services.settings.url,
            started_at=turn.started_at or self._runtime.now(),
            retriable=turn.kind != TurnKind.ANSWER,
            is_first=turn.kind == TurnKind.MESSAGE and not is_follow_up,
            again=turn.kind == TurnKind.RECALL,
            crowded=bool(turn.request and turn.request.crowded),
        )
        self._began = self._runtime.now()
        self._answer = Answer(frame, services.catalog.hooks)
        # The ending that an earlier worker stored, which the person may already have been shown.
        self._stored_ending = Ending(turn.ending) if turn.ending else None
        # The latest part that an earlier worker finished, or may have.
        self._inherited_part: Part | None = shown.latest_part
        if shown.stream and shown.stream.maybe_committed:  # the call that finishes the stream got no reply
            self._inherited_part = shown.stream.shows
        self._channel = Channel(self._runtime, leased.wake, self._log, sent=turn.sent)
        self._writer = Writer(leased, turn, shown, self._log)
        self._canceller = Canceller(services, leased, turn, self._channel)
        self._stopped_at: float | None = None
        self._text_is_final = False  # the turn was stopped, and we have its text up to the Stop
        # For recordings: the time of each write, and the answer's length at that time.
        self._writes: list[tuple[float, int]] = []

    def run(self) -> tuple[str, ...] | None:
        """Run the turn to its end, and return the ids of the cards to show under the answer.

        Returns None if the worker's time is up first, so that the turn must be handed over.
        """
        turn, leased, channel = self._turn, self._leased, self._channel
        self._log.info("turn_resumed" if turn.sent else "turn_started", "Running a turn.")
        if turn.started_at:
            self._answer.records = leased.transact(partial(stored_records, turn=turn))
        if turn.stop:
            self.begin_stop()
        self._start_listening()
        try:
            while not leased.leaving:
                leased.wake.clear()
                ending_or_wait = self.step()
                if isinstance(ending_or_wait, Ending):
                    return self._finish(ending_or_wait)
                leased.wait(ending_or_wait)
            channel.hold_back()
            if channel.sent:  # leaving with the request half sent would lose it
                channel.settled.wait(SENDING_SECONDS)
            return None
        finally:
            channel.dismiss()
            channel.memory.close()

    def write_early(self) -> bool:
        """Make only the turn's first write, and return whether Chat shows it. The assistant isn't asked.

        That write opens a stream or, where Chat can't stream, posts a draft message that is edited later.
        """
        writer = self._writer
        while not (writer.shown.stream or writer.shown.draft or writer.saw_stop or self._leased.leaving):
            wait = self.step()
            if isinstance(wait, Ending) or writer.shown.done:
                break
            if self._runtime.now() + wait >= self._leased.until:
                break  # the rate limit allows no write in time, and waiting would delay the request
            self._leased.wait(wait)
        return bool(writer.shown.stream or writer.shown.draft)

    def begin_stop(self) -> None:
        """Begin to stop the turn. Any thread may call this, so the cancel needn't wait for a write."""
        self._writer.saw_stop = True
        ending = self._answer.ending or self._stored_ending
        ended_otherwise = ending is not None and not ending.stopped  # then there is nothing left to cancel
        if self._stopped_at is None and not ended_otherwise:
            self._stopped_at = self._runtime.now()
            self._canceller.start()
            self._leased.wake.set()

    def step(self) -> float | Ending:
        """Go through the loop's phases once, making at most one write.

        Returns the turn's ending if it is over, or else the seconds for which there is nothing to do. Raises
        LeaseLost if another worker has the turn.
        """
        if self._leased.lost:
            raise LeaseLost
        now = self._runtime.now()

        # 1. Take in what has happened since the last step.
        if self._writer.saw_stop:
            self.begin_stop()
        self._read_inbox(now)
        self._store_new_records()

        # 2. Decide whether the answer has ended, and how.
        if self._stop_is_unsettled(now):
            return STOP_POLL_SECONDS
        self._decide_ending(now)

        # 3. An answer that was cut short is cancelled, and the turn is over once Chat shows its end.
        ending = self._answer.ending
        if ending and not ending.complete:
            self._canceller.start()
        if ending and self._writer.shown.done:
            return IDLE_SECONDS if self._canceller.pending else ending

        # 4. Otherwise bring Chat closer to the answer.
        if wait := self._seconds_until_write(now):
            return wait
        return self._write(now)

    def _start_listening(self) -> None:
        """Start the listener, unless an earlier worker ended the turn and there is no text to fetch."""
        turn, ending = self._turn, self._stored_ending
        asks_assistant = turn.kind != TurnKind.RECALL and turn.kind not in self._services.catalog.own_turns
        was_never_sent = asks_assistant and not turn.sent
        if ending and (ending is Ending.BUG or was_never_sent):
            self._answer.end(ending)
            self._channel.settled.set()
        else:
            listener = Listener(self._services, self._leased, turn, self._channel)
            self._channel.spawn(f"listen-{turn.id}", listener.run)

    def _read_inbox(self, now: float) -> None:
        """Add the inbox's events to the answer, and end the answer if the inbox holds an ending."""
        inbox = self._channel.inbox
        caught_up = self._channel.heard is not Heard.NOT_ALL  # we have received all of the text so far
        while inbox and not self._text_is_final:
            item = inbox.popleft()
            if not isinstance(item, Ending):
                self._answer.fold(item, now)  # applies the event to the answer
            elif self._stopped_at is not None:
                self._text_is_final = True  # a cancelled turn can end like any other, but counts as stopped
            elif item is Ending.STOPPED:
                self.begin_stop()
            else:
                self._answer.end(self._choose_ending(item))
        if self._stopped_at is not None and (caught_up or now >= self._stopped_at + CATCH_UP_SECONDS):
            self._text_is_final = True

    def _choose_ending(self, from_listener: Ending) -> Ending:
        """Return the ending that an earlier worker stored, if any, since the person may have been told it.

        The exception is a stored success whose answer this run has failed to get again.
        """
        stored = self._stored_ending
        if stored is None or (stored.complete and not from_listener.complete):
            return from_listener
        return stored

    def _store_new_records(self) -> None:
        """Store the features' values from this turn at once, since a successor may not get those events."""
        if records := self._answer.unstored:
            self._leased.transact(lambda tx: store_records(self._services, tx, self._turn, records))
            records.clear()

    def _stop_is_unsettled(self, now: float) -> bool:
        """Return whether a stopped answer still waits for its text, or for the cancel's outcome.

        Once the wait is over, this ends the answer as stopped.
        """
        if self._stopped_at is None or self._answer.ending:
            return False
        awaits_cancel = self._canceller.pending and now - self._stopped_at < CANCEL_SECONDS
        if awaits_cancel or not self._text_is_final:
            return True
        self._answer.end(Ending.STOPPED if self._canceller.sure else Ending.STOPPED_UNSURE)
        return False

    def _decide_ending(self, now: float) -> None:
        """Adjust the answer's ending to what has been written to Chat, and note when the answer ended."""
        answer, shown = self._answer, self._writer.shown
        if answer.ending:
            stopped_after_answering = self._writer.saw_stop and answer.ending.complete
            if stopped_after_answering and has_backlog(answer.manuscript, shown):
                answer.ending = Ending.STOPPED  # the assistant is done, but Chat is far behind
            if answer.frame.ended_at is None:
                request = self._turn.request
                approval_sent = self._channel.sent and bool(request and request.confirms)
                answer.frame = replace(answer.frame, ended_at=now, approval_sent=approval_sent)
            if shown.latest_part is self._inherited_part and shown.latest_part.last:
                # An earlier worker wrote the end, so the person never hears of what went wrong since.
                answer.ending = self._stored_ending or answer.ending
        elif shown.done:  # Chat can't be reached, or an earlier worker wrote the end
            answer.end(self._stored_ending or Ending.UNDELIVERED)

    def _seconds_until_write(self, now: float) -> float:
        """Return how long the next write must wait, or 0 if it may be planned now."""
        if now < self._writer.not_before:
            return self._writer.not_before - now
        awaits_snapshot = self._channel.heard is Heard.NOT_ALL and not self._answer.ending
        if awaits_snapshot and now < self._began + SNAPSHOT_SECONDS:
            return SNAPSHOT_POLL_SECONDS
        return 0

    def _write(self, now: float) -> float:
        """Plan the next write and try to make it. Returns the seconds for which there is nothing to do."""
        answer, writer = self._answer, self._writer
        # The CX Agent Studio app's display name may have been fetched since the last write.
        names = self._services.app_names
        app = answer.frame.app
        answer.frame = replace(
            answer.frame, app_name=names.if_several(app), app_title=names.titles.get(app, "")
        )
        wanted = render(answer, now)
        self._reconcile(wanted)
        write = next_write(wanted, writer.shown, now)
        if write is None:
            return 0 if writer.shown.done else IDLE_SECONDS
        if writer.attempt(write, answer.ending or self._stored_ending):
            self._writes.append((now, answer.length))
            answer.note_write(now)
        return 0

    def _reconcile(self, wanted: Wanted) -> None:
        """Adapt `shown` to the messages that are now wanted, and log if that gives up on streaming."""
        writer, before = self._writer, self._writer.shown
        writer.shown = reconcile(wanted, before)
        if before.streams and not writer.shown.streams:
            if skips_stream(wanted, before):
                self._log.info("crowded", "The space is crowded, so the answer is in ordinary messages.")
            else:
                message = "Streams keep failing, so the answer goes on in ordinary messages."
                self._log.warning("fallback", message, **writer.last_failure)

    def _finish(self, ending: Ending) -> tuple[str, ...]:
        """Store the turn's end, and return the ids of the cards to show under the answer."""
        answer, shown = self._answer, self._writer.shown
        figures: Json = {
            "delivered": not shown.unreachable,
            "parts": len(shown.parts),
            "characters": answer.length,
            "seconds": round(self._runtime.now() - answer.frame.started_at, 3),
        }
        if shown.first_text_at is not None:
            request = self._turn.request
            arrived_at = request.arrived_at if request and request.arrived_at else self._turn.received_at
            # The two times may come from different machines' clocks.
            figures["first_text_seconds"] = round(max(0, shown.first_text_at - arrived_at), 3)
        witnessed = self._channel.heard is Heard.EVERY_EVENT
        end = Conclusion(
            ending=ending,
            title=answer.title,
            witnessed=witnessed,
            shown=shown,
            figures=figures,
            changed=bool(answer.changes),
            # A worker that took over may never have heard the text that Chat already shows.
            only_announces_card=witnessed and only_announces_card(answer),
            writes=tuple(self._writes),
        )

        def store(tx: SqlTransaction) -> tuple[str, ...]:
            jobs.note_progress(tx, self._leased.lease)
            return conclude(self._services, tx, self._turn, end)

        return self._leased.transact(store)
