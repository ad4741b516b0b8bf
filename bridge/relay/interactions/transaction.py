"""Implements `api.ActionTransaction`, which validates clicks and queues requests for the assistant.

A record is one of a feature's stored values, and its card is the Chat message that shows the record. A
session is one conversation on the assistant's side, and a turn is one request in a session. A session's owner
is the signed-in person whose credentials it uses, or empty for the service account. An origin says who asked
and where the answer goes, including the message (the anchor) that a streamed answer replies to.
"""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from bridge import api
from bridge.api import AuditLine, Record, Refusal, Reply, Scope, State
from bridge.api.messages import ALREADY_SETTLED, EXPIRED, STALE_BUTTON
from bridge.api.policy import NOT_YOUR_SESSION
from bridge.api.transaction import Decision
from bridge.assistant.names import app_of
from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.chat.events import Event
from bridge.model.people import Origin
from bridge.model.records import RecordStatus
from bridge.model.sessions import Session
from bridge.model.turns import Request, Turn, TurnKind
from bridge.relay.state.holding import ready_turns
from bridge.relay.state.questions import confirmation_of
from bridge.relay.state.transaction import RelayTransaction
from bridge.relay.state.views import as_record
from bridge.relay.turns.crowding import RECEIVED, Congestion, congestion_for
from bridge.store import intake, records, restrictions, sessions
from bridge.store.records import StoredRecord

T = TypeVar("T")

MAX_LOGGED_TOOL_CHARACTERS = 80


class MaybeRestricted(Exception):
    """An administrator may have restricted the Chat app, since Chat refused an earlier write.

    The caller tests whether the restriction still holds, and then handles the event again.
    """


class SignInSwitched(Refusal):
    """Sign-in has been turned on or off since the session began, so nobody can act in it any more."""

    def __init__(self) -> None:
        super().__init__(
            "Sign-in has been turned on or off since that conversation began, so it can't go on. "
            "Ask again in a new message.",
            "a session from before sign-in was switched",
        )


@dataclass(frozen=True, kw_only=True)
class EventTransaction(RelayTransaction):
    """Implements `api.ActionTransaction`, which documents the methods. Its origin is the person's event."""

    event: Event
    time: float  # when the person acted, by Chat's clock
    arrived_at: float  # when we began to handle the event, by our own clock
    is_quick: bool  # the caller skipped its check for a restriction, so `enqueue` must make one
    awaited: list[str] = field(default_factory=list)  # the turns and cards that the person expects to see

    def clicked(self, state: State[T]) -> Record[T]:
        return self.clicked_among([state])

    def clicked_among(self, states: list[State[Any]], when_gone: str = STALE_BUTTON) -> Record[Any]:
        """Return the clicked record, or raise a Refusal unless it is open and of one of those states.

        `when_gone` is what the person is told if the record doesn't exist or is of another state.
        """
        for state in states:
            self._lock_if_shared(state)
        target = self.event.parameters.get("id", "")  # a record's id, with an optional ".suffix"
        record_id, _, _suffix = target.partition(".")
        stored = records.find(self.sql, record_id)
        if stored is None or not stored.is_shown_in(self.origin.space):
            raise Refusal(when_gone, "a button of no known card")
        if not stored.is_open:
            raise Refusal(ALREADY_SETTLED, "a settled card", cards.paragraph(stored.outcome))
        its_state = next((state for state in states if state.name == stored.kind), None)
        if its_state is None or stored.copy_of:  # even the buttons on a card's copy name the original
            raise Refusal(when_gone, "a button of another kind of card")
        if its_state.scope is Scope.SESSION:
            self.require_session(stored.group, in_own_words=False)
        elif its_state.scope is Scope.CONVERSATION and stored.origin.owner != self.origin.owner:
            raise Refusal(NOT_YOUR_SESSION, "a conversation that uses another's rights")
        if self._is_past_its_lifetime(stored):
            raise Refusal(when_gone, "a card that is past its lifetime")
        record = as_record(its_state, stored)
        if self._has_expired(record):
            raise Refusal(ALREADY_SETTLED, "an expired card", cards.paragraph(EXPIRED))
        return record

    def clicked_decision(self) -> tuple[Record[Any], Decision]:
        all_cards = self.services.catalog.cards.values()
        decision_functions = {card.state: card.decision for card in all_cards if card.decision}
        record = self.clicked_among(list(decision_functions))
        decision_of = decision_functions[record.state]
        decision = decision_of(record)
        if decision is None:
            raise Refusal(ALREADY_SETTLED, "a card that has been decided")
        return record, decision

    def _has_expired(self, record: Record[Any]) -> bool:
        """Return whether a record's time is up, although its job hasn't closed it yet."""
        if record.due_at is None or record.due_at > self.now:
            return False
        card = self.services.catalog.cards.get(record.state.name)
        # With a timer, `due_at` is usually the next run. It is an expiry while an approver must decide.
        awaits_decision = bool(card and card.decision and card.decision(record))
        return awaits_decision or record.state.name not in self.services.catalog.timers

    def require_session(self, name: str, *, in_own_words: bool) -> Session:
        """Return a session, or raise a Refusal if the person may not act in it.

        `in_own_words` means that the action would send the person's own text. That is refused in another
        person's session, where it would go out with that person's credentials. A plain approval is allowed.
        """
        session = sessions.find(self.sql, name)
        if session is None or session.removed or app_of(name) not in self.services.settings.app:
            raise Refusal(STALE_BUTTON, "its session or its app is gone")
        if session.owner == self.origin.owner:
            return session
        if not session.owner or not self.origin.owner:  # one uses a sign-in, and one the service account
            raise SignInSwitched
        if in_own_words:
            raise Refusal(NOT_YOUR_SESSION, "a session that uses another's rights")
        return session

    def await_card(self, record: Record[Any]) -> None:
        self.awaited.append(record.id)

    def begin_session(self, app: str, name: str = "") -> None:
        origin = self.origin
        space = self.event.space
        name = name or self._new_session_name(app)
        # In a direct chat where each thread is a conversation, the thread takes the session's title.
        names_thread = space.single_user_bot_dm and space.session_state == "THREAD"
        sessions.add(
            self.sql,
            name,
            space=origin.space,
            starter=origin.asker,
            owner=origin.owner,
            names_thread=names_thread,
        )
        sessions.assign_conversation(self.sql, origin.conversation_key, name)

    def _new_session_name(self, app: str) -> str:
        origin = self.origin
        return sessions.new_name(app, origin.conversation_key, self.event.message, origin.asker, self.now)

    def ask(self, question: str | Request, origin: Origin | None = None) -> Reply | None:
        request = Request(question) if isinstance(question, str) else question
        session = self._session_about(request.app)
        origin = origin or intake.with_latest_anchor(self.sql, self.origin)
        return self._queue(session, TurnKind.MESSAGE, origin, request)

    def _session_about(self, app: str) -> str:
        """Return the name of this conversation's session, or of a new one if that isn't about `app`.

        If `app` is empty, any configured app will do.
        """
        acceptable = (app,) if app else self.services.settings.app
        session = sessions.of_conversation(self.sql, self.origin.conversation_key)
        if session and app_of(session.name) in acceptable:
            return session.name
        app = app or self.default_app()
        name = self._new_session_name(app)
        self.begin_session(app, name)
        return name

    def follow_up(self, record: Record[Any], request: Request, kind: str = TurnKind.MESSAGE) -> Reply | None:
        person = self.origin
        origin = intake.with_latest_anchor(self.sql, record.origin, person.asker)
        origin = replace(
            origin, asker=person.asker, asker_name=person.asker_name, asker_email=person.asker_email
        )
        return self._queue(record.session, kind, origin, request)

    def answer_card(
        self, card: Record[Any], verb: str, answer: Json, *, in_own_words: bool = True
    ) -> Reply | None:
        person = self.origin
        stored = self._stored(card)
        words = answer.get("answerText", "") if in_own_words else ""
        outcome = f"{verb} by {person.asker_name}."
        stored = replace(stored, status=RecordStatus.DECIDED, outcome=outcome, answer=words)
        self._audit_answer(stored, verb)
        confirmation = confirmation_of(stored)
        if confirmation is None:  # the question has no confirmation id, so the answer is an ordinary message
            records.change(self.sql, stored.closed(outcome))
            return self.follow_up(card, Request(words))
        records.change(self.sql, stored)
        email = person.asker_email.lower()
        quote = stored.request
        # The new words may lead to another approval card, which should then quote them first.
        if words:
            quote = f"{person.asker_name}, most recently:\n{words}\n\nBefore that:\n{quote}"
        request = Request(
            fields={"confirmationResponse": {"confirmationId": confirmation.confirmation_id, **answer}},
            card=card.id,
            quote=quote,
            contributors=(email,) if words else (),
            decider=email,
        )
        # The turn still belongs to the original asker, whoever answered the card.
        origin = intake.with_latest_anchor(self.sql, card.origin, person.asker)
        return self._queue(card.session, TurnKind.ANSWER, origin, request)

    def _audit_answer(self, card: StoredRecord, verb: str) -> None:
        confirmation = confirmation_of(card)
        app = app_of(card.group)  # a card's group is its session's name
        details = {
            "notice": card.id,
            "turn": card.turn,
            "asker": card.origin.asker_email,
            "tool": confirmation.tool[:MAX_LOGGED_TOOL_CHARACTERS] if confirmation else "",
            "thread": card.origin.thread,
            "rule": self.services.settings.rule_of(app),
        }
        self.audit(AuditLine("approval", "card_answered", verb.lower(), app, details))

    def _queue(self, session: str, kind: str, origin: Origin, request: Request) -> Reply | None:
        turn_id = derived_id(session, self.cause, self.now)
        return self.enqueue(Turn(turn_id, session, kind, origin, request, self.time))

    def enqueue(self, turn: Turn) -> Reply | None:
        """Store a turn, and return a reply for the person if the answer won't begin at once.

        A turn that is held back until an open approval is decided gets no reply, since a note is posted.
        """
        # An answer to a card names a contributor only if the person wrote or chose some text.
        has_contributor = bool(turn.request and turn.request.contributors)
        in_own_words = turn.kind != TurnKind.ANSWER or has_contributor
        # This query is only queued here, and runs in the same round trip as the next one.
        restriction = restrictions.find(self.sql, self.origin.space)
        session = self.require_session(turn.session, in_own_words=in_own_words)
        if self.is_quick and restriction.first():
            raise MaybeRestricted
        # In a busy space, the reply acknowledges the message. An answer to a card needs no acknowledgement,
        # because the card itself changes.
        congestion = Congestion.NONE
        if turn.kind != TurnKind.ANSWER:
            congestion = congestion_for(self.services, self.sql, turn)
        acknowledged = congestion is not Congestion.NONE
        crowded = congestion is Congestion.CROWDED
        if turn.request:
            request = replace(
                turn.request,
                arrived_at=self.arrived_at,
                acknowledged=acknowledged,
                crowded=crowded,
                is_follow_up=session.answered,
            )
            turn = replace(turn, request=request)
        intake.enqueue(self.sql, turn)
        ready = [other.id for other in ready_turns(self.services, self.sql, turn.session)]
        if turn.id not in ready:
            return None
        turns_ahead = ready.index(turn.id)
        if turns_ahead > 0:
            earlier = "message here is" if turns_ahead == 1 else f"{turns_ahead} messages here are"
            return api.private(f"Got it. I'll answer when the earlier {earlier} done.")
        self.awaited.append(turn.id)
        return api.private(RECEIVED) if acknowledged else None
