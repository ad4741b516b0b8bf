"""Handles "Post it here", which posts the whole text of a document that the assistant wrote.

The click queues a *turn*, the bridge's unit of work that normally relays one answer from the assistant. This
kind of turn downloads the document from Cloud Storage instead, and so reuses the code that splits and posts
long answers.
"""

from bridge.api import ActionTransaction, Interaction, Record, Refusal, Reply, Services
from bridge.api.hooks import TurnOutput
from bridge.assistant import events
from bridge.assistant.names import app_of
from bridge.base.errors import GoogleError
from bridge.features.documents.collecting import DOCUMENT, Document
from bridge.features.documents.spent_button import plan_removal
from bridge.model.turns import Request
from bridge.turn.answer import Remark
from bridge.turn.endings import Ending

TURN_KIND = "document"
PAUSES = (0.25, 0.5, 1)  # seconds to wait after each failed download
MAX_BYTES = 4 * events.DOCUMENT_CHARACTERS  # in UTF-8, a character takes at most four

CANNOT_POST = "That button no longer works. Choose Open in browser, or ask me for the document again."


def post(interaction: Interaction, tx: ActionTransaction, document: Record[Document]) -> Reply | None:
    """Handle a click on "Post it here"."""
    if not document.value.is_in_own_bucket(app_of(document.session)):
        raise Refusal(CANNOT_POST, "not a document")
    # Close the document's record (its database row). A later click is told this sentence.
    tx.retire(document, f"Posted for {interaction.name}. It is further down in this conversation.")
    plan_removal(tx, document)
    return tx.follow_up(document, Request(source=DOCUMENT.encode(document.value)), TURN_KIND)


def fetch(services: Services, request: Request, output: TurnOutput) -> Ending:
    """Run the turn: download the document, and deliver it as the answer's text."""
    document = DOCUMENT.decode(request.source)
    for pause in PAUSES:
        try:
            content = _download(services, document.uri)
        except GoogleError as error:
            output.trouble("document", error)  # logs the failure
            if error.code == 404:
                output.deliver(Remark("The document is no longer there."))
            if not error.transient:
                break
            output.pause(pause)
        else:
            text = content.decode("utf-8-sig", errors="replace")
            output.deliver(events.Text(text=document.as_markdown(text)))
            return Ending.ANSWERED
    return Ending.NO_DOCUMENT


def _download(services: Services, uri: str) -> bytearray:
    """Download a Cloud Storage object, stopping soon after MAX_BYTES."""
    content = bytearray()
    download = services.storage.download(uri)
    for chunk in download.chunks:
        content += chunk
        if len(content) > MAX_BYTES:
            download.close()
            break
    return content
