"""Sends a turn's request to the assistant, at most once, and only when its session is idle.

A turn is one request with its answer, and a session is the conversation that it belongs to. A turn of the
kind ANSWER carries a person's reply to a card, such as an approval. That person is the *decider*. This code
runs on the listener's thread, and reports its progress through the turn's `Channel`.

A request has no idempotency key. So the turn is marked as sent before the call, and the mark is removed only
if Google certainly refused the request. A worker that takes over and finds the mark never sends it again.
"""

from dataclasses import replace
from functools import partial

from bridge.api import policy
from bridge.assistant import events
from bridge.assistant.client import EventStream
from bridge.assistant.history import Baseline, History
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

MAX_READ_FAILURES = 10  # transient failures to read the history, after which the turn gives up
BUSY_SECONDS = 3600  # how long to wait for an earlier request to end
REFUSED_SECONDS = 30  # how long to retry a request that is refused for a transient reason
# A reply that entered the history this long after our last turn ended answers someone outside the bridge.
STRANGER_SECONDS = 30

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
        stored_session = self._leased.read(partial(sessions.find, session=self._turn.session))
        if stored_session is None:
            raise LeaseLost  # the session was deleted, and its job with it
        if self._request.context_token and not stored_session.used:
            body["contextToken"] = self._request.context_token
        if ending := self._wait_until_idle(stored_session):
            return ending
        return self._send(body)

    def _wait_until_idle(self, stored_session: Session) -> Ending | None:
        """Wait until the session can take a request. Returns an ending only if we have to give up.

        It also sets `baseline` to the history's end, so that our exchange can be told from earlier ones.
        """
        channel = self._channel
        began = self._turn.started_at or self._runtime.now()
        failures = 0
        if not stored_session.used:  # this is the session's first request
            self.baseline = Baseline()
            return None
        for pause in pauses():
            # Until `hold_until`, an earlier request or cancel may still reach the assistant.
            if self._runtime.now() >= stored_session.hold_until:
                try:
                    history = self._services.assistant.read(stored_session.name)
                except GoogleError as error:
                    channel.trouble("read", error)
                    if not error.transient:
                        break  # a turn can run without the history, though it can't be recovered from it
                    failures += 1
                    if failures > MAX_READ_FAILURES:
                        return Ending.UNAVAILABLE
                    channel.pause(pause)
                    continue
                if not history.busy:
                    self.baseline = history.baseline
                    self._check_if_moved_on(stored_session, history)
                    break
            if self._runtime.now() - began > BUSY_SECONDS:
                return Ending.STILL_BUSY
            channel.deliver(WAITING)
            channel.pause(pause)
        return None

    def _check_if_moved_on(self, stored_session: Session, history: History) -> None:
        """Set `_moved_on` if the session has expired, or was used outside the bridge since our last turn."""
        # An empty history in a session that was once answered means that the session has expired.
        expired = stored_session.answered and history.update_time is None and not history.messages
        our_last_exchange = history.exchange(stored_session.baseline) if stored_session.baseline else None
        has_later_request = our_last_exchange is not None and not our_last_exchange.latest
        # A request without text, such as an approval, may show in the history only by its reply.
        our_last_end = stored_session.quiet_at
        has_later_reply = our_last_end and history.has_reply_after(our_last_end + STRANGER_SECONDS)
        self._moved_on = bool(expired or has_later_reply or has_later_request)
        if expired and self._turn.kind != TurnKind.ANSWER:
            self._remark(Remark(AFRESH))

    def _send(self, body: Json) -> EventStream | Ending | None:
        """Mark the turn as sent and make the call, retrying transient refusals. Returns as `send` does."""
        channel = self._channel
        give_up_at = self._runtime.now() + REFUSED_SECONDS
        waits = pauses()
        while True:
            if self._request.confirms and not self._look_up_approver():
                return Ending.UNCHECKED
            channel.raise_if_dismissed()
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
                if not error.certain:  # the request may have arrived despite the error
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
        """Look up the decider's groups, with retries, and return whether the lookup gave an answer."""
        directory, decider = self._services.directory, self._request.decider
        give_up_at = self._runtime.now() + REFUSED_SECONDS
        waits = pauses()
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
        records.read_group_ahead(tx, turn.session)  # batches the query for the session's cards, used below
        if self._moved_on:
            close_other_cards(self._services, tx, turn)
        # Without a baseline the history was unreadable, so we can't tell that the card's question is open.
        if turn.kind == TurnKind.ANSWER and not (self.baseline and self._card_is_current(tx)):
            # This transaction may be a retry of one that did commit the mark.
            turns.undo_sending(tx, turn.id)
            return Ending.STALE_CARD
        if self._request.confirms and not self._approval_stands(tx):
            turns.undo_sending(tx, turn.id)
            return Ending.FORBIDDEN
        if not turns.begin_sending(tx, turn.id, self._request, self.baseline):
            turns.undo_sending(tx, turn.id)
            return Ending.STOPPED
        # Record whose words the session holds, since a rule can forbid them to approve its changes.
        if turn.kind == TurnKind.MESSAGE:
            sessions.add_contributor(tx, turn.session, turn.origin.asker_email)
        for person in self._request.contributors:
            sessions.add_contributor(tx, turn.session, person)
        for hooks in self._services.catalog.hooks:
            if hooks.on_send:
                hooks.on_send(RelayTransaction.for_turn(self._services, tx, turn), turn)
        sessions.note_request(tx, turn.session, self.baseline)
        if turn.kind != TurnKind.ANSWER:  # the assistant takes it as the reply to every open card
            close_other_cards(self._services, tx, turn)
        return None

    def _approval_stands(self, tx: SqlTransaction) -> bool:
        """Return whether the CX Agent Studio app's approval rule still lets the decider approve."""
        app = app_of(self._turn.session)
        asker, decider = self._turn.origin.asker_email, self._request.decider
        if not decider:  # version 0.1 stored approvals without the approver
            return self._services.settings.rule_of(app) is Rule.APPROVER
        excluded = sessions.contributors(tx, self._turn.session, asker)
        return policy.may_approve(self._services, app, decider, asker, excluded)

    def _card_is_current(self, tx: SqlTransaction) -> bool:
        """Return whether the card that this turn answers has neither closed nor expired.

        Confirmation ids repeat, so an answer to an older card could approve another change.
        """
        card = records.find(tx, self._request.card)
        if card is None or card.status is not RecordStatus.DECIDED:
            return False
        expires_at = card.due_at or 0
        return tx.now < expires_at

    def _remark(self, remark: Remark) -> None:
        """Add a remark under the answer. It is stored with the request, so a successor shows it too."""
        self._request = replace(self._request, remarks=(*self._request.remarks, remark.text))
        self._channel.deliver(remark)
