"""Clicks on what a notice shows, and sending a card's answer to the assistant."""

from collections.abc import Callable
from dataclasses import replace

from bridge.assistant.names import app_of
from bridge.base.values import Json
from bridge.chat import cards
from bridge.relay.interactions.asking import STALE_BUTTON, queue, require_session
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.notices.cards import EXPIRED, confirmation_of
from bridge.store import intake, notices
from bridge.store.database import Transaction
from bridge.store.notices import Notice, State
from bridge.store.turns import Request, TurnKind

ALREADY_SETTLED = "That is already settled, so I sent nothing."


def at_home(action: Callable[[Interaction, Transaction], Json]) -> Callable[[Interaction], Json]:
    """For a button that a mirror may show: its transaction locks the space of the notice itself."""

    def run(interaction: Interaction) -> Json:
        with interaction.services.database.reading() as tx:
            notice = notices.find(tx, interaction.target)
        if notice and notice.origin.asker == interaction.user:  # whoever decides, it is their rights at work
            interaction.require_signed_in()
        with interaction.transaction(notice.origin.space if notice else "") as tx:
            return action(interaction, tx)

    return run


def clicked_notice(interaction: Interaction, tx: Transaction, *kinds: str) -> Notice:
    notice = notices.find(tx, interaction.target.partition(".")[0])
    if notice is None or not notice.shows_in(interaction.space):
        raise Refusal(STALE_BUTTON, "a button of no known notice")
    if notice.state is not State.OPEN:
        raise Refusal(ALREADY_SETTLED, "a settled notice", cards.paragraph(notice.outcome))
    if notice.kind not in kinds:
        raise Refusal(STALE_BUTTON, "a button of another kind of notice")
    return notice


def clicked_card(interaction: Interaction, tx: Transaction, kind: str) -> Notice:
    card = clicked_notice(interaction, tx, kind)
    require_session(interaction, tx, card.session, own=False)
    if card.look_at is not None and card.look_at <= tx.now:
        raise Refusal(ALREADY_SETTLED, "an expired card", cards.paragraph(EXPIRED))
    return card


def queue_for_clicker(
    interaction: Interaction, tx: Transaction, notice: Notice, request: Request, kind: str = TurnKind.MESSAGE
) -> Json:
    user, origin = interaction.event.user, intake.anchored(tx, notice.origin, interaction.user)
    origin = replace(origin, asker=user.name, asker_name=interaction.name, asker_email=user.email)
    return queue(interaction, tx, notice.session, kind, origin, request)


def answer_card(
    interaction: Interaction,
    tx: Transaction,
    card: Notice,
    verb: str,
    answer: Json,
    *,
    own_words: bool = True,
) -> Json:
    """Without a confirmation to answer, its `answerText` goes as the clicker's message."""
    request, words = confirmation_of(card), answer.get("answerText", "") if own_words else ""
    card = replace(card, state=State.DECIDED, outcome=f"{verb} by {interaction.name}.", reply=words)
    details: Json = {"notice": card.id, "turn": card.turn, "asker": card.origin.asker_email}
    details |= {"tool": request.tool[:80] if request else "", "outcome": verb.lower()}
    details |= {"thread": card.origin.thread, "rule": interaction.settings.rule_of(app_of(card.session))}
    interaction.audit(tx, "approval", "card_answered", session=card.session, **details)
    notices.change(tx, card if request else card.closed(card.outcome))
    if request is None:
        return queue_for_clicker(interaction, tx, card, Request(words))
    # A further card may be for what these words ask.
    quote = f"{interaction.name}, most recently:\n{words}\n\nBefore that:\n" * bool(words) + card.quote
    fields = {"confirmationResponse": {"confirmationId": request.confirmation_id, **answer}}
    origin = intake.anchored(tx, card.origin, interaction.user)  # it stays the asker's request
    voices = (interaction.email,) if words else ()
    sent = Request(fields=fields, card=card.id, quote=quote, voices=voices, decider=interaction.email)
    return queue(interaction, tx, card.session, TurnKind.ANSWER, origin, sent)
