"""Handles "Ask about this", an item in the menu of any Chat message, which asks the assistant about it.

It opens a dialog for the question. The event that Chat sends when the dialog is submitted lacks the chosen
message, so the message is stored in a *record* (a database row) while the dialog is open.
"""

from dataclasses import dataclass

from bridge import api
from bridge.api import (
    Interaction,
    Message,
    Record,
    Refusal,
    Reply,
    Services,
    State,
    cards,
)
from bridge.api.messages import STALE_BUTTON, dialog
from bridge.base.values import derived_id
from bridge.model.requests import as_quote, stored_files, stream_anchor, with_stream_anchor
from bridge.model.turns import Request, StoredFile

NAME = "Ask about this"
DIALOG_SECONDS = 3600  # how long the dialog can still be submitted
PREVIEW_CHARACTERS = 600
QUESTION_CHARACTERS = 2000  # how much of the question is shown in the thread
USUAL_QUESTION = "What do you make of this?"
ONLY_YOURS = "Only you can see this message, but the answer may repeat it for everyone here."


@dataclass(frozen=True)
class ChosenMessage:
    """The chosen message, kept while the dialog is open."""

    text: str
    files: tuple[StoredFile, ...]
    sender: str  # the sender's user id
    name: str  # the sender's display name
    anchor: str = ""  # the message's resource name, if the answer may be streamed as a reply to it


CHOSEN_MESSAGE = State("picked", ChosenMessage)


def open_dialog(interaction: Interaction) -> Reply:
    """Store the chosen message, and ask the person for their question."""
    chosen = interaction.event.chosen
    parts = chosen.text_and_cards() if chosen else []
    if chosen is None or not (parts or chosen.files):
        raise Refusal(
            "That message has no text or file that I can pass on. Choose another.", "an empty message"
        )
    interaction.require_signed_in(files=bool(chosen.files))
    name = cards.clip(chosen.sender.display_name, 80) or "someone"
    markdown = "\n\n".join(part.markdown for part in parts)
    files = stored_files(chosen.files)
    # Only the sender of the message that a streamed answer replies to gets Chat's Stop button, so stream only
    # in reply to the asker's own message.
    anchor = stream_anchor(interaction.event) if chosen.sender.name == interaction.user else ""
    picked = ChosenMessage(markdown, files, chosen.sender.name, name, anchor=anchor)
    key = derived_id(chosen.name, interaction.user, interaction.time)
    with interaction.transaction() as tx:
        tx.add(CHOSEN_MESSAGE, picked, record_id=key, due_at=tx.now + DIALOG_SECONDS)
    preview = cards.lines_of("\n".join(part.plain.strip() for part in parts), PREVIEW_CHARACTERS)
    is_private = chosen.private_message_viewer is not None and not interaction.is_direct
    return dialog(
        cards.heading(f"The message from {name}", *preview),
        *([cards.paragraph(ONLY_YOURS)] if is_private else []),
        cards.text_input(
            "question", "Your question", hint="Your question and its answer appear in the thread."
        ),
        cards.button_row([cards.primary(interaction.services.button("Ask", "ask_about", key))]),
    )


def submit(interaction: Interaction) -> None:
    """Send the stored message and the question to the assistant, in that message's thread."""
    with interaction.transaction() as tx:
        record = tx.clicked(CHOSEN_MESSAGE)
    if record.origin.asker != interaction.user:
        raise Refusal(STALE_BUTTON, "someone else's dialog")
    interaction = interaction.in_thread(record.origin.thread)
    picked = record.value
    question = interaction.typed("question") or USUAL_QUESTION
    quoted = f"Quoted message from {picked.name}:\n{as_quote(picked.text)}"
    request = Request(
        f"{quoted}\n\n{question}",
        picked.files,
        quote=f"{question}\n\n{quoted}",
        contributors=(picked.sender,),
    )
    request = interaction.prepared(request)  # lets other features add to it, as for a typed message
    origin, request = with_stream_anchor(picked.anchor, record.origin, request)
    with interaction.transaction() as tx:
        # Reading the record again refuses the second of two submissions that race.
        tx.update(tx.clicked(CHOSEN_MESSAGE).closed("That has been asked.", answer=question))
        tx.ask(request, origin)


def draw(services: Services, record: Record[ChosenMessage]) -> Message | None:
    """Once the question has been asked, show it in the thread, since nobody else saw the dialog."""
    question = record.details.answer  # stored by `submit`
    if not question:
        return None
    text = f"{record.origin.asker_name} asks about a message from {record.value.name}:"
    return api.message(text, cards.paragraph(*cards.lines_of(question, QUESTION_CHARACTERS)))
