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
MAX_TITLES_CHARACTERS = 600
MAX_SENDER_CHARACTERS = 80


def request_in(event: Event) -> Request | None:
    """Build the request for an event: any message that the person quoted, then their words and files.

    Returns None if the event holds nothing to send. The request's `remarks` tell the person about anything
    that couldn't be passed on to the assistant.
    """
    words = event.writing.markdown  # the person's own text
    quote = event.quote  # the message that they quoted or forwarded, if any
    files = stored_files(event.files)
    drive_titles = cards.clip(", ".join(event.drive_links), MAX_TITLES_CHARACTERS)
    remarks = [DRIVE_LINKS.format(drive_titles)] if drive_titles else []
    quoted_words = quote.whole().markdown if quote else ""
    if quote is None or not quoted_words:
        if quote and not quote.attachments:  # the quote came with neither text nor files
            remarks.append(QUOTE_UNSEEN)
        if not words and not files:
            return None
        return Request(words, files, remarks=tuple(remarks))
    title = "Forwarded message" if quote.forwarded else "Quoted message"
    if quote.sender and not quote.sender.startswith("users/"):  # a name, and not merely a user's id
        title += f" from {cards.clip(quote.sender, MAX_SENDER_CHARACTERS)}"
    quoted = f"{title}:\n{as_quote(quoted_words)}"
    # An approval card shows only the start of a request, so there the person's own words come first.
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
    """Return copies of the origin and the request that stream the answer in reply to `anchor`.

    `anchor` is a slash command's message, or the message on which a menu action was chosen. Google doesn't
    say whether Chat allows a stream there. The request is marked `by_command`, so that if Chat refuses, only
    this answer falls back to posting and editing ordinary messages.
    """
    return replace(origin, anchor=anchor), replace(request, by_command=True)


def stream_anchor(event: Event) -> str:
    """Return the name of the event's message, or "" if Chat can't stream an answer in reply to it."""
    has_message_here = event.message.startswith(f"{event.space.name}/")
    if event.space.unthreaded or not has_message_here:
        return ""
    return event.message
