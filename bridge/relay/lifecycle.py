"""What a turn's start, prompts and end do to the store. Each function is safe to repeat."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bridge.assistant.client import app_of
from bridge.base.logs import Log
from bridge.base.transport import CALL_SECONDS
from bridge.notice import model
from bridge.notice.model import Content, Delivery, Held, Notice, State, derived_id
from bridge.relay.canceller import LATE_CALL_SECONDS
from bridge.relay.resuming import resume_in
from bridge.relay.services import Services
from bridge.store import audit, grants, intake, jobs, notices, sessions, spaces, turns
from bridge.store.database import Transaction
from bridge.store.turns import Kind, Request, Turn
from bridge.turn.endings import MAYBE_CHANGED, SENTENCES, Ending
from bridge.turn.shown import Shown

SUGGESTION_SECONDS = 2  # they are stored a little after the turn's end
QUOTE_CHARACTERS = 1001
SIGN_IN_SECONDS = 10  # from a grant's time until others can surely see it


def next_turn(tx: Transaction, session: str, services: Services) -> tuple[Turn, Shown] | None:
    """The turn to run, with what Chat shows of it: nothing, or whatever an earlier worker left."""
    line = intake.line(tx, session, approvable=services.approvable)
    for held in line.held:
        tell_held(tx, held)
    if not line.ready:
        return None
    turn = line.ready[0]
    if turn.started_at is None:
        turns.start(tx, turn.id)
        if (note := notices.find(tx, held_id(turn))) and note.state is State.OPEN:
            is_message = turn.kind is Kind.MESSAGE
            notices.change(
                tx, note.closed("The held message has been sent." if is_message else "The result follows.")
            )
    if turn.shown:
        return turn, Shown.from_json(turn.shown)
    streams = services.settings.streams == "auto" and bool(turn.origin.anchor)
    if streams and (refusal := spaces.stream_refusal(tx, turn.origin.space)):
        Log(turn=turn.id).info("fallback", "Streams were refused here a short while ago.", reason=refusal)
        streams = False
    return turn, Shown(thread=turn.origin.thread, streams=streams)


def held_id(turn: Turn) -> str:
    return derived_id(turn.id, "held")


def tell_held(tx: Transaction, turn: Turn) -> None:
    tx.then(lambda: Log(turn=turn.id).info("turn_held", "The turn waits for an approval to be decided."))
    if notices.find(tx, held_id(turn)) is None:
        notices.change(
            tx,
            replace(_notice(tx, turn, held_id(turn), Held(turn.kind is Kind.MESSAGE)), delivery=Delivery.DUE),
        )


def store_prompts(tx: Transaction, turn: Turn, prompts: Mapping[str, Content]) -> None:
    for key, content in prompts.items():
        # A later turn may mention an operation that is already being followed.
        notice_id = derived_id(turn.session if isinstance(content, model.Operation) else turn.id, key)
        earlier = notices.find(tx, notice_id)
        if earlier and earlier.delivery is not Delivery.WAITING:
            continue
        notice = _notice(tx, turn, notice_id, content)
        if isinstance(content, model.Operation):
            notice = replace(notice, look_at=tx.now)
        elif isinstance(content, model.Approval | model.Form):
            look_at = earlier.look_at if earlier and earlier.look_at else tx.now + model.OPEN_SECONDS
            if request := content.request:
                expiry = request.expire_time.timestamp() if request.expire_time else math.inf
                if _take_over_id(tx, turn, request.confirmation_id):
                    # An answer that landed after this card's expiry could reach the earlier one.
                    expiry -= CALL_SECONDS + LATE_CALL_SECONDS
                look_at = min(look_at, expiry)
            quote = (turn.request.quote or turn.request.message) if turn.request else ""
            notice = replace(notice, look_at=look_at, quote=quote[:QUOTE_CHARACTERS])
        notices.save(tx, notice)


def _take_over_id(tx: Transaction, turn: Turn, confirmation_id: str) -> bool:
    """The id now means a card of this turn. Returns whether an earlier one that had it was still open."""
    namesakes = [
        card
        for card in notices.open_cards(tx, turn.session)
        if card.confirmation
        and card.confirmation.confirmation_id == confirmation_id
        and _is_earlier(card, turn)
    ]
    for card in namesakes:
        close_card(tx, card, model.OVERTAKEN)
    return bool(namesakes)


def stored_prompts(tx: Transaction, turn: Turn) -> dict[str, Content]:
    return {n.id: n.content for n in notices.live(tx, turn.session) if n.turn == turn.id and n.content}


def close_card(tx: Transaction, card: Notice, outcome: str) -> None:
    notices.change(tx, card.closed(outcome))
    if sessions.find(tx, card.session):
        jobs.schedule(tx, card.session)  # turns may have been held for it


def overtake_cards(tx: Transaction, turn: Turn, *, own_too: bool = True) -> None:
    for card in notices.open_cards(tx, turn.session):
        if card.turn != turn.id and (own_too or _is_earlier(card, turn)):
            typed = own_too and turn.kind is Kind.MESSAGE and isinstance(card.content, model.Form)
            close_card(tx, card, model.ANSWERED_IN_CHAT if typed else model.OVERTAKEN)


def withdraw_suggestions(tx: Transaction, session: str) -> None:
    """An old "Yes" must not answer a new question. Their buttons stay, to spare a write, and say so."""
    for notice in notices.live(tx, session):
        if isinstance(notice.content, model.Suggestions) and notice.state is State.OPEN:
            notices.save(tx, notice.closed("The conversation has moved on.").wiped())


@dataclass(frozen=True)
class Conclusion:
    ending: Ending
    title: str
    witnessed: bool  # no event can have gone unseen
    message: str  # the answer's last, if we know it and it can take a card
    thread: str  # where the answer is, which is a new one if the question's had gone
    figures: Mapping[str, object]


def conclude(tx: Transaction, turn: Turn, end: Conclusion) -> list[str]:
    """Returns the notices that are to be shown now."""
    ending, stored, session = end.ending, turns.find(tx, turn.id), sessions.find(tx, turn.session)
    if stored is None or session is None:
        return []
    turns.finish(tx, turn.id, ending, retry=ending.retriable and turn.kind is not Kind.ANSWER)
    if stored.sent and not (end.witnessed and ending is Ending.ANSWERED):
        overtake_cards(tx, turn, own_too=False)  # a card that we never saw may have taken one of their ids
    if turn.request and (card := notices.find(tx, turn.request.card)) and card.state is State.DECIDED:
        notices.change(tx, card.closed(card.outcome + _fate(ending, turn.request, sent=stored.sent)))
    if ending is Ending.SIGNED_OUT:
        tx.lock(session.owner)  # so does a sign-in, and the later of the two sees the other
        grant = grants.find(tx, session.owner)
        if grant and grant.created_at > (stored.started_at or 0) - SIGN_IN_SECONDS:
            resume_in(tx, session.owner, session.space)
    due = _release_notices(tx, turn, end.message, end.thread)
    if stored.sent:
        sessions.note_end(tx, session.name)
    if stored.sent and ending.complete:
        sessions.note_answer(tx, session.name, end.title or session.title)
        if end.message and not due and not turns.unfinished(tx, turn.session):  # the person has the word
            _follow_up(tx, turn, model.Suggestions(), look_at=tx.now + SUGGESTION_SECONDS, on=end.message)
        if session.names_thread and end.title not in ("", session.title):
            _follow_up(tx, turn, model.Title(end.title), look_at=None)
    _audit(tx, turn, ending, {**end.figures, "notices": due})
    return due


def _release_notices(tx: Transaction, turn: Turn, message: str, thread: str) -> list[str]:
    """The first operation's progress goes on the answer itself, since a new message would notify."""
    due = []
    for notice in notices.live(tx, turn.session):
        waiting = notice.turn == turn.id and notice.delivery is Delivery.WAITING
        if waiting and not isinstance(notice.content, model.Document):
            on = ""
            if isinstance(notice.content, model.Operation):
                on, message = message, ""
            notices.save(tx, replace(notice.placed(on), origin=replace(notice.origin, thread=thread)))
            jobs.schedule(tx, notice.id, tx.now + jobs.LEASE_SECONDS)  # in case this worker dies first
            due.append(notice.id)
    return due


def abandon(tx: Transaction, turn: Turn) -> None:
    """The last resort for a turn that can't be run. It reads nothing, and a notice says so in its place."""
    turns.finish(tx, turn.id, Ending.BUG, retry=False)
    _audit(tx, turn, Ending.BUG, {"delivered": False})
    words = f"{SENTENCES[Ending.BUG]} Reference: {turn.id}"
    apology = _notice(tx, turn, derived_id(turn.id, "apology"), None).closed(words)
    notices.change(tx, replace(apology, delivery=Delivery.DUE))


def _audit(tx: Transaction, turn: Turn, ending: Ending, figures: Mapping[str, object]) -> None:
    origin = turn.origin
    who = {"user": origin.asker, "email": origin.asker_email, "space": origin.space}
    what = {"turn": turn.id, "app": app_of(turn.session), "kind": turn.kind, "outcome": ending}
    line = {"audit": "turn", **who, **what, **figures}
    failed = ending.failed or not figures["delivered"]
    audit.record(tx, turn.id, "turn_ended", SENTENCES.get(ending, "Answered."), line, failed=failed)


def _fate(ending: Ending, answer: Request, *, sent: bool) -> str:
    if ending is Ending.REFUSED:
        return " The assistant refused that answer, so ask for it again."
    if not sent:
        return " That never reached the assistant, so ask for it again."
    if ending is Ending.UNSURE_SENT:
        return " I can't tell whether that reached the assistant."
    return f" {MAYBE_CHANGED}" if answer.approves and not ending.complete else ""


def _is_earlier(card: Notice, turn: Turn) -> bool:
    """Neither raised by the turn nor the one that it answers."""
    return card.turn != turn.id and not (turn.request and turn.request.card == card.id)


def _follow_up(tx: Transaction, turn: Turn, content: Content, *, look_at: float | None, on: str = "") -> None:
    notice = _notice(tx, turn, derived_id(turn.id, content.kind), content)
    if notices.find(tx, notice.id) is None:
        notices.save(tx, replace(notice.placed(on), look_at=look_at))
        jobs.schedule(tx, notice.id, look_at)


def _notice(tx: Transaction, turn: Turn, notice_id: str, content: Content | None) -> Notice:
    return Notice(notice_id, turn.session, turn.id, turn.origin, tx.now, content)
