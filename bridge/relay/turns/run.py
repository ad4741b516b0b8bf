"""The loop around the pure core, for one turn: fold what the assistant said, then make the next write."""

from dataclasses import replace
from functools import partial

from bridge.assistant.names import app_of
from bridge.base.logs import Log
from bridge.relay.leased_job import LeasedJob
from bridge.relay.turns.canceller import Canceller
from bridge.relay.turns.channel import Channel, Heard
from bridge.relay.turns.lifecycle import Conclusion, conclude, store_prompts, stored_prompts
from bridge.relay.turns.listener import Listener
from bridge.relay.turns.writer import Writer
from bridge.store import jobs
from bridge.store.database import Transaction
from bridge.store.jobs import LeaseLost
from bridge.store.turns import Turn, TurnKind
from bridge.turn.answer import Answer
from bridge.turn.endings import Ending
from bridge.turn.frame import Frame
from bridge.turn.next_write import next_write, reconcile
from bridge.turn.pages import has_backlog
from bridge.turn.shown import Shown
from bridge.turn.wanted import render

IDLE_SECONDS = 2.0  # some writes fall due by time alone
# After a Stop, how long the closing line waits to learn whether the cancel worked, and, after a takeover,
# how long it waits for the text.
CANCEL_SECONDS = 3.0
CATCH_UP_SECONDS = 15.0
SNAPSHOT_SECONDS = 2.0  # after a takeover, a write made before the snapshot has come would be wasted


class TurnRun:
    def __init__(self, leased: LeasedJob, turn: Turn, shown: Shown) -> None:
        services = leased.services
        self._services, self._runtime, self._leased, self._turn = services, services.runtime, leased, turn
        self._log = Log(turn=turn.id, space=turn.origin.space)
        frame = Frame(
            turn=turn.id,
            asker=turn.origin.asker,
            app=app_of(turn.session),
            endpoint=services.settings.url,
            started_at=turn.started_at or self._runtime.now(),
            retriable=turn.kind != TurnKind.ANSWER,
            again=turn.kind == TurnKind.RECALL,
        )
        self._began = self._runtime.now()
        self._answer = Answer(frame, services.features)
        self._stored_ending = Ending(turn.ending) if turn.ending else None
        stream = shown.stream
        self._inherited_part = stream.shows if stream and stream.maybe_committed else shown.sealed
        self._channel = Channel(self._runtime, leased.wake, self._log, sent=turn.sent)
        self._writer = Writer(leased, turn, shown, self._log)
        self._canceller = Canceller(services, leased, turn, self._channel)
        self._stopped_at: float | None = None
        self._frozen = False  # stopped, with the text so far in hand

    def run(self) -> tuple[str, ...] | None:
        """Returns the notices to show under the answer, or None if it is time to hand the turn over."""
        turn, leased, channel = self._turn, self._leased, self._channel
        self._log.info("turn_resumed" if turn.sent else "turn_started", "Running a turn.")
        if turn.started_at:
            self._answer.prompts = leased.transact(partial(stored_prompts, turn=turn))
        if turn.stop:
            self.notice_stop()
        asks = turn.kind != TurnKind.RECALL and turn.kind not in self._services.own_turns
        if (known := self._stored_ending) and (known is Ending.BUG or (asks and not turn.sent)):
            self._answer.end(known)
            channel.settled.set()
        else:
            self._runtime.spawn(f"listen-{turn.id}", Listener(self._services, leased, turn, channel).run)
        try:
            while not leased.leaving:
                leased.wake.clear()
                if isinstance(wait := self.step(), Ending):
                    return self._finish(wait)
                leased.wait(wait)
            channel.hold_back()
            if channel.sent:  # leaving with the request half sent would lose it
                channel.settled.wait(1)
            return None
        finally:
            channel.dismiss()
            channel.memory.close()

    def greet(self) -> bool:
        """Makes only the first write, which shows that the message was received. Nothing is sent."""
        writer = self._writer
        while not (writer.shown.stream or writer.shown.draft or writer.saw_stop or self._leased.leaving):
            if isinstance(wait := self.step(), Ending) or writer.shown.done:
                break
            if self._runtime.now() + wait >= self._leased.until:
                break  # the slot won't come in time, and waiting would only delay the assistant
            self._leased.wait(wait)
        return bool(writer.shown.stream or writer.shown.draft)

    def notice_stop(self) -> None:
        """May be called from any thread, so that the cancel needn't wait for a write in flight."""
        ending, self._writer.saw_stop = self._answer.ending or self._stored_ending, True
        if self._stopped_at is None and (ending is None or ending.stopped):
            self._stopped_at = self._runtime.now()
            self._canceller.start()
            self._leased.wake.set()

    def step(self) -> float | Ending:
        """Makes at most one write. Returns how long there is nothing to do, unless the turn is over."""
        if self._leased.lost:
            raise LeaseLost
        now, answer, writer = self._runtime.now(), self._answer, self._writer
        if writer.saw_stop:
            self.notice_stop()
        self._absorb(now)
        if answer.unstored:  # at once, since a snapshot may leave them out
            self._leased.transact(lambda tx: store_prompts(self._services, tx, self._turn, answer.unstored))
            answer.unstored.clear()
        if (
            self._stopped_at is not None
            and not answer.ending
            and not self._end_as_stopped(now - self._stopped_at)
        ):
            return 0.5
        if (
            writer.saw_stop
            and answer.ending
            and answer.ending.complete
            and has_backlog(answer.manuscript, writer.shown)
        ):
            answer.ending = Ending.STOPPED  # the assistant is done, but Chat is far behind
        if answer.ending and answer.frame.ended_at is None:
            approval_sent = self._channel.sent and bool(self._turn.request and self._turn.request.confirms)
            answer.frame = replace(answer.frame, ended_at=now, approval_sent=approval_sent)
        if answer.ending and writer.shown.sealed is self._inherited_part and writer.shown.sealed.last:
            # An earlier worker wrote the end. What went wrong since then, the person was never told.
            answer.ending = self._stored_ending or answer.ending
        if writer.shown.done:
            answer.end(self._stored_ending or Ending.UNDELIVERED)
        if answer.ending and not answer.ending.complete:
            self._canceller.start()
        if answer.ending and writer.shown.done:
            if self._canceller.pending:
                return IDLE_SECONDS
            return answer.ending
        if now < writer.not_before:
            return writer.not_before - now
        if (
            self._channel.heard is Heard.NOT_ALL
            and not answer.ending
            and now < self._began + SNAPSHOT_SECONDS
        ):
            return 0.25

        names, app = self._services.app_names, answer.frame.app
        answer.frame = replace(
            answer.frame, app_name=names.if_several(app), app_title=names.titles.get(app, "")
        )
        wanted = render(answer, now)
        streams, writer.shown = writer.shown.streams, reconcile(wanted, writer.shown)
        if streams and not writer.shown.streams:
            message = "Streams keep failing, so the answer goes on in ordinary messages."
            self._log.warning("fallback", message, **writer.last_failure)
        write = next_write(wanted, writer.shown, now)
        if write is None:
            return 0 if writer.shown.done else IDLE_SECONDS
        writer.attempt(write, answer.ending or self._stored_ending)
        return 0

    def _absorb(self, now: float) -> None:
        inbox, caught_up = self._channel.inbox, self._channel.heard is not Heard.NOT_ALL
        while inbox and not self._frozen:
            item = inbox.popleft()
            if not isinstance(item, Ending):
                self._answer.fold(item, now)
            elif self._stopped_at is not None:
                self._frozen = True  # a cancelled turn can end like any other
            elif item is Ending.STOPPED:
                self.notice_stop()
            elif (known := self._stored_ending) and (item.complete or not known.complete):
                self._answer.end(known)  # the person may already have been told
            else:
                self._answer.end(item)
        if self._stopped_at is not None and (caught_up or now >= self._stopped_at + CATCH_UP_SECONDS):
            self._frozen = True

    def _end_as_stopped(self, seconds_ago: float) -> bool:
        if not self._frozen or (self._canceller.pending and seconds_ago < CANCEL_SECONDS):
            return False
        self._answer.end(Ending.STOPPED if self._canceller.sure else Ending.STOPPED_UNSURE)
        return True

    def _finish(self, ending: Ending) -> tuple[str, ...]:
        shown = self._writer.shown
        figures = {
            "delivered": not shown.unreachable,
            "parts": len(shown.parts),
            "characters": self._answer.length,
            "seconds": round(self._runtime.now() - self._answer.frame.started_at, 3),
        }
        witnessed = self._channel.heard is Heard.EVERY_EVENT
        end = Conclusion(ending, self._answer.title, witnessed, shown, figures, bool(self._answer.changes))

        def store(tx: Transaction) -> tuple[str, ...]:
            jobs.note_progress(tx, self._leased.lease)
            return conclude(self._services, tx, self._turn, end)

        return self._leased.transact(store)
