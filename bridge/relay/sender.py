"""Sends a turn's request to an idle session, at most once."""

from dataclasses import replace
from functools import partial

from bridge.assistant import events
from bridge.assistant.client import EventStream
from bridge.assistant.history import Baseline
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.transport import Json
from bridge.notice.model import State
from bridge.relay.lifecycle import overtake_cards, withdraw_suggestions
from bridge.relay.line import Line, pauses
from bridge.relay.services import Services
from bridge.relay.tenure import Tenure
from bridge.relay.transfers import upload_files
from bridge.store import notices, sessions, turns
from bridge.store.database import Transaction
from bridge.store.jobs import LeaseLost
from bridge.store.turns import Kind, Request, Turn
from bridge.turn.answer import Aside
from bridge.turn.endings import Ending

BUSY_SECONDS = 3600  # waiting for an earlier request to end
REFUSED_SECONDS = 30  # sending again while the refusals are certain and passing
STRANGER_SECONDS = 30  # a reply stored this long after our turn ended is somebody else's

WAITING = events.Status(message="Waiting for the assistant to finish an earlier request")
AFRESH = "The assistant no longer has this conversation's history, so it started afresh."
FILES_ALONE = "Please look at the attached files."


class Sender:
    def __init__(self, services: Services, tenure: Tenure, turn: Turn, line: Line) -> None:
        self._services, self._runtime = services, services.runtime
        self._tenure, self._turn, self._line = tenure, turn, line
        self._request = turn.request or Request()
        self._moved_on = False  # the session isn't as our last request left it
        self.baseline: Baseline | None = None

    def send(self) -> EventStream | Ending | None:
        """Returns None if the request may have arrived and there is no stream to say so."""
        uris, skipped = upload_files(self._services, self._turn, self._request.files, self._line)
        for aside in skipped:
            self._remark(aside)
        body = {"message": self._request.message, **(self._request.fields or {})}
        if uris:
            body |= {"message": self._request.message or FILES_ALONE, "attachedGcsUris": uris}
        elif self._request.files and not self._request.message:
            return Ending.NO_FILES
        ours = self._tenure.transact(partial(sessions.find, session=self._turn.session))
        if ours is None:
            raise LeaseLost
        if self._request.context_token and not ours.used:
            body["contextToken"] = self._request.context_token
        return self._wait_until_idle(ours) or self._send(body)

    def _wait_until_idle(self, ours: sessions.Session) -> Ending | None:
        """Also notes where the history stands, so that our exchange can be told from earlier ones."""
        line, began, failures = self._line, self._turn.started_at or self._runtime.now(), 0
        if not ours.used:
            self.baseline = Baseline()
            return None
        for pause in pauses():
            if self._runtime.now() >= ours.hold_until:
                try:
                    history = self._services.assistant.read(ours.name)
                except GoogleError as error:
                    line.trouble("read", error)
                    if not error.passing:
                        break  # a turn can run without the history, though it can't be recovered from it
                    if (failures := failures + 1) > 10:
                        return Ending.UNAVAILABLE
                    line.pause(pause)
                    continue
                if not history.busy:
                    self.baseline = history.baseline
                    expired = ours.answered and history.update_time is None and not history.messages
                    last = ours.baseline and history.exchange(ours.baseline)
                    # A request without words may leave nothing but its reply.
                    later = ours.quiet_at and history.has_reply_after(ours.quiet_at + STRANGER_SECONDS)
                    self._moved_on = bool(expired or later or (last and not last.latest))
                    if expired and self._turn.kind is not Kind.ANSWER:
                        self._remark(Aside(AFRESH))
                    break
            if self._runtime.now() - began > BUSY_SECONDS:
                return Ending.STILL_BUSY
            line.deliver(WAITING)
            line.pause(pause)
        return None

    def _send(self, body: Json) -> EventStream | Ending | None:
        line, give_up_at, waits = self._line, self._runtime.now() + REFUSED_SECONDS, pauses()
        while True:
            line.pause(0)
            line.sent = line.in_flight = True
            if refusal := self._tenure.transact(self._store_intent):
                line.sent = False
                return refusal
            try:
                return self._services.assistant.ask(self._turn.session, body, line.log)
            except SignInNeeded:
                self._undo()
                raise
            except GoogleError as error:
                line.trouble("send", error)
                line.in_flight = error.in_flight
                if not error.certain:
                    return None
                self._undo()
                if not error.passing:
                    return Ending.NO_ACCESS if error.code in (403, 404) else Ending.REFUSED
                if self._runtime.now() > give_up_at:
                    return Ending.NO_ACCESS if error.code == 401 else Ending.UNAVAILABLE
                line.pause(next(waits))

    def _undo(self) -> None:
        self._tenure.transact(partial(turns.undo_sending, turn=self._turn.id))
        self._line.sent = False

    def _store_intent(self, tx: Transaction) -> Ending | None:
        turn = self._turn
        if self._moved_on:
            overtake_cards(tx, turn)
        if turn.kind is Kind.ANSWER and not (self.baseline and self._card_stands(tx)):
            turns.undo_sending(tx, turn.id)  # this transaction may be a repeat
            return Ending.OVERTAKEN
        if not turns.begin_sending(tx, turn.id, self._request, self.baseline):
            turns.undo_sending(tx, turn.id)
            return Ending.STOPPED
        withdraw_suggestions(tx, turn.session)
        sessions.note_request(tx, turn.session, self.baseline)
        if turn.kind is not Kind.ANSWER:  # the assistant takes it as the reply to every open card
            overtake_cards(tx, turn)
        return None

    def _card_stands(self, tx: Transaction) -> bool:
        """Confirmation ids repeat, so an answer to a card that has closed could approve another change."""
        card = notices.find(tx, self._request.card)
        return card is not None and card.state is State.DECIDED and tx.now < (card.look_at or 0)

    def _remark(self, aside: Aside) -> None:
        """It is stored with the intent, so that a successor can make it too."""
        self._request = replace(self._request, asides=(*self._request.asides, aside.text))
        self._line.deliver(aside)
