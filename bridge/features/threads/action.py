"""The message action "Ask about this".

Submitting its dialog sends an event without the chosen message, so the message is stored in between.
"""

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
ONLY_YOURS = "Only you can see this message, but the answer may repeat it for everyone here."


@dataclass(frozen=True)
class Picked:
    """The chosen message, kept while the dialog is open."""

    text: str
    files: tuple[StoredFile, ...]
    sender: str  # a user's id
    name: str  # the sender's
    kind: str = "picked"
    anchor: str = ""  # the picked message's name, if a stream may be tried in reply to it


def open_dialog(interaction: Interaction) -> Json:
    """Store the chosen message, and ask the person for their question."""
    interaction.require_closed_space()
    chosen = interaction.event.chosen
    parts = chosen.text_and_cards() if chosen else []
    if chosen is None or not (parts or chosen.files):
        raise Refusal("That message has no text or file that I can pass on.", "an empty message")
    interaction.require_signed_in(files=bool(chosen.files))
    name = cards.clip(chosen.sender.display_name, 80) or "someone"
    markdown = "\n\n".join(part.markdown for part in parts)
    files = asking.stored_files(chosen.files)
    # Chat gives a stream's Stop button to the sender of the message that it replies to, and to nobody else.
    anchor = interaction.stream_anchor if chosen.sender.name == interaction.user else ""
    picked = Picked(markdown, files, chosen.sender.name, name, anchor=anchor)
    key = derived_id(chosen.name, interaction.user, interaction.time)
    with interaction.transaction() as tx:
        origin, expiry = interaction.origin, tx.now + DIALOG_SECONDS
        notices.follow_up(tx, Notice(key, origin.place, "", origin, tx.now, to_json(picked), look_at=expiry))
    preview = cards.lines_of("\n".join(part.plain.strip() for part in parts), 600)
    is_private = chosen.private_message_viewer is not None and not interaction.is_direct
    return replies.dialog(
        interaction.event,
        cards.heading(f"The message from {name}", *preview),
        *([cards.paragraph(ONLY_YOURS)] if is_private else []),
        cards.text_input(
            "question", "Your question", hint="It and the answer appear in the message's thread."
        ),
        cards.button_row([interaction.button("Ask", "ask_about", key)]),
    )


def submit(interaction: Interaction) -> Json:
    """Send the stored message and the question to the assistant, in that message's thread."""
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
    """Forget the message of a dialog that was never submitted."""
    return lambda tx, stored: notices.save(tx, stored.closed(""))


def message(services: Services, notice: Notice) -> Json | None:
    """Post the question in the thread, since nobody else saw the dialog."""
    if not notice.reply:
        return None
    who = f"{escape(notice.origin.asker_name)} asks about a message from {escape(notice.read(Picked).name)}:"
    return with_card(who, cards.paragraph(*cards.lines_of(notice.reply, 2000)))
