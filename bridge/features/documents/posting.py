"""Posts a whole document, as a turn that reads the bucket and asks the assistant nothing."""

from itertools import islice

from bridge.assistant import events
from bridge.assistant.names import app_of
from bridge.base.errors import GoogleError
from bridge.base.values import Json, from_json
from bridge.features.documents.collecting import Document
from bridge.relay.interactions.asking import STALE_BUTTON
from bridge.relay.interactions.deciding import clicked_notice, queue_for_clicker
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.services import Services
from bridge.relay.turns.channel import Channel, pauses
from bridge.store import notices
from bridge.store.database import Transaction
from bridge.store.turns import Request
from bridge.turn.answer import Aside
from bridge.turn.endings import Ending

TURN = "document"
ATTEMPTS = 3


def post(interaction: Interaction, tx: Transaction) -> Json:
    notice = clicked_notice(interaction, tx, Document.kind)
    if not notice.read(Document).is_in_own_bucket(app_of(notice.session)):
        raise Refusal(STALE_BUTTON, "not a document")
    notices.save(tx, notice.closed(f"Posted for {interaction.name}.").wiped())
    return queue_for_clicker(interaction, tx, notice, Request(document=notice.content), TURN)


def fetch(services: Services, request: Request, channel: Channel) -> Ending:
    document = from_json(Document, request.document)
    for pause in islice(pauses(), ATTEMPTS):
        content = bytearray()
        try:
            download = services.storage.download(document.uri)
            for chunk in download.chunks:
                content += chunk
                if len(content) > 4 * events.DOCUMENT_CHARACTERS:
                    download.close()
                    break
        except GoogleError as error:
            channel.trouble("document", error)
            if error.code == 404:
                channel.deliver(Aside("The document is no longer there."))
            if not error.passing:
                break
            channel.pause(pause)
        else:
            channel.deliver(events.Text(text=document.as_markdown(content.decode("utf-8-sig", "replace"))))
            return Ending.ANSWERED
    return Ending.NO_DOCUMENT
