"""Turns what a person sent in Chat into a request for the assistant."""

from collections.abc import Iterable
from dataclasses import replace

from bridge.chat import cards
from bridge.chat.events import Attachment, Event
from bridge.model.people import Origin
from bridge.model.turns import Request, StoredFile

QUOTE_UNSEEN = "Chat didn't give me the quoted message, so the assistant hasn't seen it."
DRIVE_LINKS = (
    "I can't open Drive files, so the assistant got only the address of {}. "
    "To share what a file holds, download it and attach the copy."
)


def request_in(event: Event) -> Request | None:
    """Return the person's words and files, after any message that they quote. None if they sent nothing."""
    words, quote = event.writing.markdown, event.quote
    files = stored_files(event.files)
    drive_titles = cards.clip(", ".join(event.drive_links), 600)
    remarks = [DRIVE_LINKS.format(drive_titles)] if drive_titles else []
    quoted_words = quote.whole().markdown if quote else ""
    if quote is None or not quoted_words:
        if quote and not quote.attachments:
            remarks.append(QUOTE_UNSEEN)
        return Request(words, files, remarks=tuple(remarks)) if words or files else None
    title = "Forwarded message" if quote.forwarded else "Quoted message"
    if quote.sender and not quote.sender.startswith("users/"):
        title += f" from {cards.clip(quote.sender, 80)}"
    quoted = f"{title}:\n{as_quote(quoted_words)}"
    # A card has room for only the start of a request, and that must be the person's own words.
    for_cards = f"{words}\n\n{quoted}".strip()
    return Request(f"{quoted}\n\n{words}".strip(), files, quote=for_cards, remarks=tuple(remarks))


def stored_files(files: Iterable[Attachment]) -> tuple[StoredFile, ...]:
    """Return a message's attachments in the form that a request keeps."""
    return tuple(
        StoredFile(
            file.content_name,
            file.content_type,
            file.source,
            {"resource_name": file.attachment_data_ref.resource_name},
        )
        for file in files
    )


def as_quote(text: str) -> str:
    """Return the text as a block quote in Markdown."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def with_stream_anchor(anchor: str, origin: Origin, request: Request) -> tuple[Origin, Request]:
    """Have a turn try a stream in reply to a command, or to the message that an action was chosen on.

    Google doesn't say whether Chat allows that. If it refuses, only this turn falls back to edited messages.
    """
    return replace(origin, anchor=anchor), replace(request, by_command=True)


def stream_anchor(event: Event) -> str:
    """Return the event's message, if it is in a space where a stream could reply to it."""
    if event.space.unthreaded or not event.message.startswith(f"{event.space.name}/"):
        return ""
    return event.message
