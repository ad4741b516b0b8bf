"""Clicks on approval cards, forms and held messages. Their space's lock lets one click win."""

from dataclasses import replace

from bridge.base.transport import Json
from bridge.chat import cards
from bridge.chat.replies import NOTHING
from bridge.notice import forms
from bridge.notice.model import EXPIRED, Approval, Form, Held, Notice, State
from bridge.relay.lifecycle import close_card
from bridge.store import intake, jobs, notices, turns
from bridge.store.database import Transaction
from bridge.store.turns import Kind, Request
from bridge.turn.endings import Ending
from bridge.web import phrases
from bridge.web.asking import clicked_notice, origin_of_click, queue, require_own_session
from bridge.web.visit import Refusal, Visit


def approve(visit: Visit, tx: Transaction) -> Json:
    card = _open_card(visit, tx, Approval)
    if visit.settings.approvers or not visit.owner:  # those who sign in approve their own changes
        visit.require_approver()
    if visit.typed("instruction"):  # the assistant would never see that condition
        raise Refusal(phrases.INSTRUCTION_WITH_APPROVAL, "an approval with an instruction")
    return _answer(visit, tx, card, "Approved", {"confirmed": True})


def decline(visit: Visit, tx: Transaction) -> Json:
    card = _open_card(visit, tx, Approval)
    if visit.typed("instruction"):  # that declines too, and their words would otherwise be lost
        return instruct(visit, tx)
    visit.require_control(card.origin.asker)
    return _answer(visit, tx, card, "Declined", {"confirmed": False})


def instruct(visit: Visit, tx: Transaction) -> Json:
    card = _open_card(visit, tx, Approval)
    visit.require_control(card.origin.asker)
    if not (instruction := visit.typed("instruction")):
        raise Refusal(phrases.NO_INSTRUCTION, "an empty instruction")
    return _answer(visit, tx, card, "Declined with an instruction", {"answerText": instruction})


def answer_form(visit: Visit, tx: Transaction, skip: str = "") -> Json:
    """Anyone who may ask may answer, as they could by typing."""
    card = _open_card(visit, tx, Form)
    text = skip or (forms.reply(card.content, visit.event.form) if isinstance(card.content, Form) else "")
    if not text:
        raise Refusal(phrases.NO_ANSWERS, "an empty form")
    verb = "Skipped" if skip else "Answered"
    if card.confirmation:
        return _answer(visit, tx, card, verb, {"answerText": text})
    notices.change(tx, replace(card.closed(f"{verb} by {visit.name}."), reply=text))
    _audit(visit, tx, card, verb)
    return queue(visit, tx, card.session, Kind.MESSAGE, origin_of_click(visit, tx, card), Request(text))


def send_anyway(visit: Visit, tx: Transaction) -> Json:
    note = _open_card(visit, tx, Held)
    approvals = intake.line(tx, note.session, approvable=visit.services.approvable).approvals
    if not approvals:
        jobs.schedule(tx, note.session)
        return visit.private(phrases.NO_LONGER_HELD)
    for card in approvals:
        visit.require_control(card.origin.asker)
        close_card(
            tx, card, f"Overtaken: {visit.name} chose to send a message instead. Nothing was approved."
        )
    return NOTHING


def discard(visit: Visit, tx: Transaction) -> Json:
    note = _open_card(visit, tx, Held)
    visit.require_control(note.origin.asker)
    turns.finish(tx, note.turn, Ending.DISCARDED, retry=False)
    notices.change(tx, note.closed(f"{visit.name} discarded the held message."))
    visit.audit(tx, "turn", "turn_ended", outcome=Ending.DISCARDED, session=note.session, turn=note.turn)
    return NOTHING


def _open_card(visit: Visit, tx: Transaction, kind: type) -> Notice:
    card = clicked_notice(visit, tx)
    if not isinstance(card.content, kind):
        raise Refusal(phrases.STALE_BUTTON, "a button of another kind of notice")
    require_own_session(visit, tx, card.session)
    if card.look_at is not None and card.look_at <= tx.now:
        raise Refusal(phrases.ALREADY_SETTLED, "an expired card", cards.paragraph(EXPIRED))
    return card


def _answer(visit: Visit, tx: Transaction, card: Notice, verb: str, answer: Json) -> Json:
    outcome = f"{verb} by {visit.name}."
    notices.change(
        tx, replace(card, state=State.DECIDED, outcome=outcome, reply=answer.get("answerText", ""))
    )
    response = {"confirmationId": card.confirmation and card.confirmation.confirmation_id, **answer}
    quote = card.quote
    if words := answer.get("answerText"):  # a further card may be for what these words ask
        quote = f"{visit.name}, most recently:\n{words}\n\nBefore that:\n{quote}"
    request = Request(fields={"confirmationResponse": response}, card=card.id, quote=quote)
    # It stays the asker's request, and a further card names them.
    origin = intake.anchored(tx, card.origin, visit.event.user.name)
    _audit(visit, tx, card, verb)
    return queue(visit, tx, card.session, Kind.ANSWER, origin, request)


def _audit(visit: Visit, tx: Transaction, card: Notice, verb: str) -> None:
    tool = card.confirmation.tool[:80] if card.confirmation else ""
    details: Json = {"notice": card.id, "turn": card.turn, "asker": card.origin.asker_email, "tool": tool}
    visit.audit(tx, "approval", "card_answered", outcome=verb.lower(), session=card.session, **details)
