"""Any message would cancel the change that waits for approval. So it is held, and a note says so."""

from dataclasses import dataclass
from functools import partial

from bridge.assistant.names import app_of
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.chat.markdown import escape
from bridge.chat.replies import NOTHING
from bridge.features.approvals.card import Approval
from bridge.features.approvals.rules import obstacle
from bridge.relay.interactions.asking import require_session
from bridge.relay.interactions.deciding import clicked_card
from bridge.relay.interactions.interaction import Interaction
from bridge.relay.notices.cards import close_card
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store import jobs, notices, turns
from bridge.store.database import Transaction
from bridge.store.notices import Notice, State
from bridge.store.turns import Turn, TurnKind
from bridge.turn.endings import Ending


@dataclass(frozen=True)
class Held:
    is_message: bool = True  # otherwise it is the result of background work
    kind: str = "held"


def hold(services: Services, tx: Transaction, waiting: list[Turn]) -> list[Turn]:
    kinds = TurnKind.MESSAGE, TurnKind.REPORT
    spending = [turn for turn in waiting if turn.kind in kinds and not (turn.started_at or turn.stop)]
    held = spending if spending and _awaited(services, tx, waiting[0].session) else []
    for turn in held:
        tx.then(partial(Log(turn=turn.id).info, "turn_held", "The turn waits for an approval to be decided."))
        note = notices.new(tx, turn, derived_id(turn.id, Held.kind), Held(turn.kind == TurnKind.MESSAGE))
        notices.follow_up(tx, note)
    return held


def on_start(tx: Transaction, turn: Turn) -> None:
    if (note := notices.find(tx, derived_id(turn.id, Held.kind))) and note.state is State.OPEN:
        sent = "The held message has been sent." if turn.kind == TurnKind.MESSAGE else "The result follows."
        notices.change(tx, note.closed(sent))


def message(services: Services, note: Notice) -> Json:
    if note.state is not State.OPEN:
        return with_card(f"*{escape(note.outcome)}*")
    if not note.read(Held).is_message:
        return with_card("The result will follow once the change that is waiting for approval is decided.")
    text = (
        f"{escape(note.origin.asker_name)}, I'm holding your message. Even a yes would cancel the "
        "change that is waiting for approval. It will go to the assistant once that is decided."
    )
    return with_card(text, buttons(services, note, send_anyway="Send anyway", discard="Discard"))


def send_anyway(interaction: Interaction, tx: Transaction) -> Json:
    note = clicked_card(interaction, tx, Held.kind)
    require_session(interaction, tx, note.session, own=True)
    if not (awaited := _awaited(interaction.services, tx, note.session)):
        jobs.schedule(tx, note.session)
        return interaction.private("The approval has been settled, so that message is next in line.")
    outcome = f"Overtaken: {interaction.name} chose to send a message instead. Nothing was approved."
    for card in awaited:
        interaction.require_control(card.origin.asker)
        close_card(tx, card, outcome)
    return NOTHING


def discard(interaction: Interaction, tx: Transaction) -> Json:
    note, ending = clicked_card(interaction, tx, Held.kind), Ending.DISCARDED
    interaction.require_control(note.origin.asker)
    turns.finish(tx, note.turn, ending, retry=False)
    notices.change(tx, note.closed(f"{interaction.name} discarded the held message."))
    interaction.audit(tx, "turn", "turn_ended", outcome=ending, session=note.session, turn=note.turn)
    return NOTHING


def _awaited(services: Services, tx: Transaction, session: str) -> list[Notice]:
    """With nobody who may approve, an open card is nothing to wait for."""
    return [] if obstacle(services, app_of(session)) else notices.open_of(tx, session, Approval.kind)
