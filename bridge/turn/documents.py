"""Documents that the assistant writes, collected from their chunks."""

import re
from dataclasses import dataclass, field

from bridge.assistant.events import Artifact
from bridge.chat.cards import clip
from bridge.chat.markdown import escape
from bridge.notice.model import Document

MOST_CHARACTERS = 500_000  # of a document that is posted in Chat

_TEXT_TYPES = re.compile(r"text/.*|.*[/+-](json|yaml|xml)|")


@dataclass
class Writing:
    name: str = "Untitled document"
    mime_type: str = ""
    uri: str = ""
    chunks: list[str] = field(default_factory=list)
    length: int = 0

    def add(self, chunk: Artifact) -> None:
        if chunk.state == "STARTED":
            self.restart()
        self.name = clip(chunk.display_name, 80) or self.name
        self.mime_type = chunk.mime_type[:100] or self.mime_type
        if chunk.gcs_uri.startswith("gs://") and len(chunk.gcs_uri) <= 1200:
            self.uri = chunk.gcs_uri
        if self.length <= MOST_CHARACTERS:
            room = MOST_CHARACTERS + 1 - self.length  # one more shows that it was cut
            self.chunks.append(chunk.content_delta[:room])
            self.length += len(self.chunks[-1])

    def restart(self) -> None:
        self.chunks, self.length = [], 0

    @property
    def document(self) -> Document:
        return Document(self.name, self.uri, self.mime_type)


def is_text(document: Document) -> bool:
    return bool(_TEXT_TYPES.fullmatch(document.mime_type.partition(";")[0].strip().lower()))


def is_markdown(document: Document) -> bool:
    return "markdown" in document.mime_type or document.name.lower().endswith(".md")


def as_markdown(document: Document, content: str, remark: str = "") -> str:
    body = content[:MOST_CHARACTERS]
    if body and not is_markdown(document):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", body))])
        body = f"{fence}\n{body.rstrip()}\n{fence}"
    cut = "\n\n*The rest of this document is too long for Chat.*" if len(content) > MOST_CHARACTERS else ""
    return f"📄 **{escape(document.name)}** {remark}\n\n{body}{cut}"
