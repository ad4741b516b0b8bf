"""Collects the documents that the assistant writes, and shows a preview of each under its answer.

A document arrives in chunks, as `Artifact` events, and the assistant usually saves it to Cloud Storage.
`fold` is called with each event of the answer, and `finish` when the answer has ended. A `Snapshot` event
repeats the answer so far, such as after a reconnection. Only a document's name and location are stored,
in a *record* (a database row) that the button "Post it here" refers to.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import quote

from bridge.api import Scope, State, Widget, cards
from bridge.assistant import events
from bridge.assistant.events import Artifact, Snapshot
from bridge.chat.markdown import escape
from bridge.turn.answer import MAX_RECORDS, Answer, Arrival
from bridge.turn.endings import Ending
from bridge.turn.frame import Frame

PREVIEW_CHARACTERS = 400
MAX_URI_CHARACTERS = 1200
MIME_TYPE_CHARACTERS = 100
PREVIEW_LINES = 8

# Matches the MIME types that can be shown as text: text/*, JSON, YAML, XML, or no type at all.
_TEXT_TYPES = re.compile(r"text/.*|.*[/+-](json|yaml|xml)|")


@dataclass
class Document:
    """A file that the assistant has written to Cloud Storage."""

    name: str = "Untitled document"
    uri: str = ""
    mime_type: str = ""
    # The name of the Chat message that has the document's buttons, kept so that a button can be removed
    # later. It is empty until the answer has ended, and if the turn left no message whose card we can edit.
    offered_on: str = ""

    @property
    def is_markdown(self) -> bool:
        return "markdown" in self.mime_type or self.name.lower().endswith(".md")

    def is_in_own_bucket(self, app: str) -> bool:
        """Return whether the document is in the bucket where the assistant keeps that app's documents.

        The bucket is named after the project's id. If `app` names its project by number, any id is accepted.
        """
        project = app.split("/")[1]  # projects/PROJECT/locations/...
        project_id = r"[a-z0-9.:-]+" if project.isdecimal() else re.escape(project)
        bucket = rf"{project_id}-agent-assist-artifacts(-[a-z0-9-]+)?"
        return bool(re.match(rf"gs://{bucket}/agent-assist-generated/", self.uri))

    def as_markdown(self, content: str, remark: str = "") -> str:
        """Return the content under the document's name, in a code block unless it is Markdown."""
        body, rest = content[: events.DOCUMENT_CHARACTERS], content[events.DOCUMENT_CHARACTERS :]
        if body and not self.is_markdown:
            # The fence must be longer than any run of backticks in the content.
            longest_run = max(map(len, re.findall("`+", body)), default=0)
            fence = "`" * max(3, longest_run + 1)
            body = f"{fence}\n{body.rstrip()}\n{fence}"
        cut = "\n\n*The rest of this document is too long for Chat.*" if rest else ""
        return f"📄 **{escape(self.name)}** {remark}\n\n{body}{cut}"


DOCUMENT = State("document", Document, Scope.SESSION)


@dataclass
class _Incoming:
    """A document with as much of its text as has arrived."""

    document: Document = field(default_factory=Document)
    chunks: list[str] = field(default_factory=list)
    length: int = 0


def fold(answer: Answer, arrival: Arrival) -> None:
    """Add an arriving chunk to its document, and store a record of each document that has been saved."""
    # `scratch` keeps values between the events of one answer.
    incoming: dict[str, _Incoming] = answer.scratch.setdefault(DOCUMENT.name, {})
    if isinstance(arrival, Snapshot):
        # This function is called next with each event inside the snapshot. Discard the text that those events
        # will repeat, or it would appear twice.
        repeated = (each for each in arrival.contents if isinstance(each, Artifact) and each.content_delta)
        for key in map(_key, repeated):
            if key in incoming:
                incoming[key] = _Incoming(incoming[key].document)
    if not isinstance(arrival, Artifact):
        return
    key = _key(arrival)
    if key not in incoming and len(incoming) >= MAX_RECORDS:
        return
    document = incoming.setdefault(key, _Incoming()).document
    if arrival.state == "STARTED":  # the document is being written from its start
        incoming[key] = _Incoming(document)
    document.name = cards.clip(arrival.display_name, 80) or document.name
    document.mime_type = arrival.mime_type[:MIME_TYPE_CHARACTERS] or document.mime_type
    if arrival.gcs_uri.startswith("gs://") and len(arrival.gcs_uri) <= MAX_URI_CHARACTERS:
        document.uri = arrival.gcs_uri
    # Keep one character more than the limit, so that `as_markdown` can tell that the text was cut.
    room = events.DOCUMENT_CHARACTERS + 1 - incoming[key].length
    if kept := arrival.content_delta[:room]:
        incoming[key].chunks.append(kept)
        incoming[key].length += len(kept)
    answer.progress = f"Writing {document.name}"
    if document.uri:
        answer.leave_record(key, DOCUMENT.encode(document))


def finish(answer: Answer, ending: Ending) -> None:
    """Give the answer a preview of each saved document, and the whole text of any other."""
    for key, incoming in answer.scratch.get(DOCUMENT.name, {}).items():
        document, content = incoming.document, "".join(incoming.chunks)
        if document.uri:
            url = f"https://storage.cloud.google.com/{quote(document.uri.removeprefix('gs://'))}"
            answer.sources.append(cards.source(document.name, url))
            answer.previews.append(_preview(answer.frame, key, document, content, url))
        else:  # the document wasn't saved, so its text would otherwise be lost
            remark = "was not saved, so here it is:" if content else "was not saved."
            answer.append(document.as_markdown(content, remark), ending)


def _key(chunk: Artifact) -> str:
    return f"document {chunk.artifact_id}"


def _preview(frame: Frame, key: str, document: Document, content: str, url: str) -> list[Widget]:
    """Draw a document's name, first lines and buttons.

    `frame` describes the request that is being answered. It names the CX Agent Studio app, and makes buttons
    that refer to this answer's records. `key` identifies the document's record within the answer.
    """
    buttons = [cards.link_button("Open in browser", url)]
    lines = []
    mime_type = document.mime_type.partition(";")[0].strip().lower()  # without parameters such as charset
    if _TEXT_TYPES.fullmatch(mime_type):
        # Posting reads the file with our credentials and shows it to everyone, so allow only this bucket.
        if document.is_in_own_bucket(frame.app):
            buttons.insert(0, frame.button("Post it here", "post_document", frame.record_id(key)))
        text = content[: 2 * PREVIEW_CHARACTERS]  # more than enough, even once markup is stripped
        if document.is_markdown:
            # Strip heading marks, bold and backticks.
            text = re.sub(r"^#+ |\*\*|`", "", text, flags=re.MULTILINE)
        lines = [line for line in cards.lines_of(text, PREVIEW_CHARACTERS) if line.strip()]
        if len(lines) > PREVIEW_LINES:
            lines[PREVIEW_LINES:] = ["…"]
    return [cards.heading(f"📄 {document.name}", *lines), cards.button_row(buttons)]
