"""The message action. A dialog's submit doesn't carry the message, so it is stored in between."""

from dataclasses import dataclass, replace

from bridge.base.values import Json, derived_id, to_json
from bridge.chat import cards, replies
from bridge.chat.markdown import escape
from bridge.relay.feature import Change
from bridge.relay.interactions import asking
from bridge.relay.interactions.deciding import clicked_notice
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.notices.messages import with_card
from bridge.relay.services import Services
from bridge.store import notices
from bridge.store.notices import Notice
from bridge.store.turns import Request, StoredFile, TurnKind

NAME = "Ask about this"
DIALOG_SECONDS = 3600
USUAL_QUESTION = "What do you make of this?"


@dataclass(frozen=True)
class Picked:
    text: str
    files: tuple[StoredFile, ...]
    sender: str  # an id
    name: str
    kind: str = "picked"
    anchor: str = ""  # the picked message's name, if a stream may be tried in reply to it


def open_dialog(interaction: Interaction) -> Json:
    interaction.require_closed_space()
    chosen = interaction.event.chosen
    if chosen is None or not (chosen.text.strip() or chosen.files):
        raise Refusal("That message has no text or file that I can pass on.", "an empty message")
    interaction.require_signed_in(files=bool(chosen.files))
    name = cards.clip(chosen.sender.display_name, 80) or "someone"
    picked = Picked(chosen.whole().markdown, asking.stored_files(chosen.files), chosen.sender.name, name)
    picked = replace(picked, anchor=interaction.stream_anchor)
    key = derived_id(chosen.name, interaction.user, interaction.time)
    with interaction.transaction() as tx:
        origin, expiry = interaction.origin, tx.now + DIALOG_SECONDS
        notices.follow_up(tx, Notice(key, origin.place, "", origin, tx.now, to_json(picked), look_at=expiry))
    return replies.dialog(
        interaction.event,
        cards.heading(f"The message from {name}", *cards.lines_of(chosen.text, 600)),
        cards.text_input(
            "question", "Your question", hint="It and the answer appear in the message's thread."
        ),
        cards.button_row([interaction.button("Ask", "ask_about", key)]),
    )


def submit(interaction: Interaction) -> Json:
    with interaction.transaction() as tx:
        notice = clicked_notice(interaction, tx, Picked.kind)
        picked = notice.read(Picked)
    if notice.origin.asker != interaction.user:
        raise Refusal(asking.STALE_BUTTON, "someone else's dialog")
    interaction = replace(interaction, event=replace(interaction.event, thread=notice.origin.thread))
    question = interaction.typed("question") or USUAL_QUESTION
    quoted = f"Quoted message from {picked.name}:\n{asking.as_quote(picked.text)}"
    request = Request(
        f"{quoted}\n\n{question}", picked.files, quote=f"{question}\n\n{quoted}", voices=(picked.sender,)
    )
    request = asking.prepared(interaction, request)
    with interaction.transaction() as tx:
        notice = clicked_notice(interaction, tx, Picked.kind)
        notices.change(tx, replace(notice.closed("That has been asked."), reply=question))
        session = asking.session_here(interaction, tx, request.app)
        origin, request = asking.streamed_on(picked.anchor, notice.origin, request)
        asking.queue(interaction, tx, session, TurnKind.MESSAGE, origin, request)
    return replies.NOTHING


def expire(services: Services, notice: Notice) -> Change:
    return lambda tx, stored: notices.save(tx, stored.closed(""))


def message(services: Services, notice: Notice) -> Json | None:
    """Nobody else saw the dialog."""
    if not notice.reply:
        return None
    who = f"{escape(notice.origin.asker_name)} asks about a message from {escape(notice.read(Picked).name)}:"
    return with_card(who, cards.paragraph(*cards.lines_of(notice.reply, 2000)))
