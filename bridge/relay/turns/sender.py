"""Sends a turn's request to the assistant, at most once, and only when its session is idle.

A request has no idempotency key. So the turn is marked as sent before the call, and the mark is removed only
if Google certainly refused it. A successor that finds the mark never sends the request again.
"""

from dataclasses import replace
from functools import partial

from bridge.api import policy
from bridge.assistant import events
from bridge.assistant.client import EventStream
from bridge.assistant.history import Baseline
from bridge.assistant.names import app_of
from bridge.base.app_settings import Rule
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import Json
from bridge.model.records import RecordStatus
from bridge.model.sessions import Session
from bridge.model.turns import Request, Turn, TurnKind
from bridge.relay.leased_job import LeasedJob
from bridge.relay.services import RelayServices
from bridge.relay.state.questions import close_other_cards
from bridge.relay.state.transaction import RelayTransaction
from bridge.relay.turns.channel import Channel, Phase, pauses
from bridge.relay.turns.uploads import upload_files
from bridge.store import records, sessions, turns
from bridge.store.database import SqlTransaction
from bridge.store.jobs import LeaseLost
from bridge.turn.answer import Remark
from bridge.turn.endings import Ending

BUSY_SECONDS = 3600  # how long to wait for an earlier request to end
REFUSED_SECONDS = 30  # how long to retry a request that is refused for a transient reason
STRANGER_SECONDS = 30  # a reply stored this long after our turn ended is somebody else's

WAITING = events.Status(message="Waiting for the assistant to finish an earlier request")
AFRESH = "The assistant no longer has this conversation's history, so it started afresh."
FILES_ALONE = "Please look at the attached files."


class Sender:
    """Prepares and sends one turn's request."""

    def __init__(self, services: RelayServices, leased: LeasedJob, turn: Turn, channel: Channel) -> None:
        self._services, self._runtime = services, services.runtime
        self._leased, self._turn, self._channel = leased, turn, channel
        self._request = turn.request or Request()
        self._moved_on = False  # someone else has used the session since our last request, or it expired
        self.baseline: Baseline | None = None

    def send(self) -> EventStream | Ending | None:
        """Upload the files, wait until the session is idle, and send the request.

        Returns the stream of the answer, or the turn's ending if the request was not sent, or None if we
        can't tell whether it arrived.
        """
        uris, skipped = upload_files(self._services, self._turn, self._request.files, self._channel)
        for remark in skipped:
            self._remark(remark)
        body = {"message": self._request.message, **(self._request.fields or {})}
        if uris:
            body |= {"message": self._request.message or FILES_ALONE, "attachedGcsUris": uris}
        elif self._request.files and not self._request.message:
            return Ending.NO_FILES
        ours = self._leased.read(partial(sessions.find, session=self._turn.session))
        if ours is None:
            raise LeaseLost
        if self._request.context_token and not ours.used:
            body["contextToken"] = self._request.context_token
        return self._wait_until_idle(ours) or self._send(body)

    def _wait_until_idle(self, ours: Session) -> Ending | None:
        """Wait until the session can take a request. Returns an ending only if we have to give up.

        It also sets `baseline` to the history's end, so that our exchange can be told from earlier ones.
        """
        channel, began, failures = self._channel, self._turn.started_at or self._runtime.now(), 0
        if not ours.used:
            self.baseline = Baseline()
            return None
        for pause in pauses():
            if self._runtime.now() >= ours.hold_until:
                try:
                    history = self._services.assistant.read(ours.name)
                except GoogleError as error:
                    channel.trouble("read", error)
                    if not error.transient:
                        break  # a turn can run without the history, though it can't be recovered from it
                    if (failures := failures + 1) > 10:
                        return Ending.UNAVAILABLE
                    channel.pause(pause)
                    continue
                if not history.busy:
                    self.baseline = history.baseline
                    expired = ours.answered and history.update_time is None and not history.messages
                    last = ours.baseline and history.exchange(ours.baseline)
                    # A request without words may leave nothing but its reply.
                    later = ours.quiet_at and history.has_reply_after(ours.quiet_at + STRANGER_SECONDS)
                    self._moved_on = bool(expired or later or (last and not last.latest))
                    if expired and self._turn.kind != TurnKind.ANSWER:
                        self._remark(Remark(AFRESH))
                    break
            if self._runtime.now() - began > BUSY_SECONDS:
                return Ending.STILL_BUSY
            channel.deliver(WAITING)
            channel.pause(pause)
        return None

    def _send(self, body: Json) -> EventStream | Ending | None:
        channel, give_up_at, waits = self._channel, self._runtime.now() + REFUSED_SECONDS, pauses()
        while True:
            if self._request.confirms and not self._look_up_approver():
                return Ending.UNCHECKED
            channel.pause(0)
            channel.move_to(Phase.IN_FLIGHT)
            if refusal := self._leased.transact(self._store_intent):
                channel.move_to(Phase.UNSENT)
                return refusal
            try:
                return self._services.assistant.ask(self._turn.session, body, channel.log)
            except SignInNeeded:
                self._mark_unsent()
                raise
            except GoogleError as error:
                channel.trouble("send", error)
                if not error.certain:
                    if not error.in_flight:
                        channel.move_to(Phase.UNCERTAIN)
                    return None
                self._mark_unsent()
                if not error.transient:
                    return Ending.NO_ACCESS if error.code in (403, 404) else Ending.REFUSED
                if self._runtime.now() > give_up_at:
                    return Ending.NO_ACCESS if error.code == 401 else Ending.UNAVAILABLE
                channel.pause(next(waits))

    def _look_up_approver(self) -> bool:
        """Return whether we know if the approval's decider may still approve. A failed lookup is repeated."""
        directory, decider = self._services.directory, self._request.decider
        give_up_at, waits = self._runtime.now() + REFUSED_SECONDS, pauses()
        while True:
            directory.learn(decider)
            if not directory.is_unsure(decider):
                return True
            if self._runtime.now() > give_up_at:
                return False
            self._channel.pause(next(waits))

    def _mark_unsent(self) -> None:
        self._leased.transact(partial(turns.undo_sending, turn=self._turn.id))
        self._channel.move_to(Phase.UNSENT)

    def _store_intent(self, tx: SqlTransaction) -> Ending | None:
        """Mark the turn as sent, or return the ending that says why it must not be sent after all."""
        turn = self._turn
        records.read_group_ahead(tx, turn.session)
        if self._moved_on:
            close_other_cards(self._services, tx, turn)
        if turn.kind == TurnKind.ANSWER and not (self.baseline and self._card_is_current(tx)):
            turns.undo_sending(tx, turn.id)  # this transaction may be a repeat
            return Ending.STALE_CARD
        if self._request.confirms and not self._approval_stands(tx):
            turns.undo_sending(tx, turn.id)
            return Ending.FORBIDDEN
        if not turns.begin_sending(tx, turn.id, self._request, self.baseline):
            turns.undo_sending(tx, turn.id)
            return Ending.STOPPED
        asker = [turn.origin.asker_email] if turn.kind == TurnKind.MESSAGE else []
        for person in (*asker, *self._request.contributors):
            sessions.add_contributor(tx, turn.session, person)
        for hooks in self._services.catalog.hooks:
            if hooks.on_send:
                hooks.on_send(RelayTransaction.for_turn(self._services, tx, turn), turn)
        sessions.note_request(tx, turn.session, self.baseline)
        if turn.kind != TurnKind.ANSWER:  # the assistant takes it as the reply to every open card
            close_other_cards(self._services, tx, turn)
        return None

    def _approval_stands(self, tx: SqlTransaction) -> bool:
        """Return whether the app's rule still lets the person who approved do so."""
        app, asker, decider = app_of(self._turn.session), self._turn.origin.asker_email, self._request.decider
        if not decider:  # version 0.1 stored approvals without the approver
            return self._services.settings.rule_of(app) is Rule.APPROVER
        excluded = sessions.contributors(tx, self._turn.session, asker)
        return policy.may_approve(self._services, app, decider, asker, excluded)

    def _card_is_current(self, tx: SqlTransaction) -> bool:
        """Return whether the card that this turn answers has neither closed nor expired.

        Confirmation ids repeat, so an answer to an older card could approve another change.
        """
        card = records.find(tx, self._request.card)
        return card is not None and card.status is RecordStatus.DECIDED and tx.now < (card.due_at or 0)

    def _remark(self, remark: Remark) -> None:
        """Add a remark under the answer. It is stored with the request, so a successor shows it too."""
        self._request = replace(self._request, remarks=(*self._request.remarks, remark.text))
        self._channel.deliver(remark)
