from urllib.parse import urlsplit

import pytest

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import Request
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import Events, drive_file, forwarded
from tests.sandbox.drivers import Chat, refused


def download(chat, attachment, alt="media"):
    return chat.call("GET", f"media/{attachment['attachmentDataRef']['resourceName']}", alt=alt)


@pytest.mark.parametrize(("switch", "length"), [("absent", None), ("sent", "3")])
def test_an_upload_is_downloaded_with_or_without_its_length(switch, length):
    chat = Chat(media_length=switch)
    reply = download(chat, chat.fake.upload("a.txt", b"abc"))
    assert (b"".join(reply.chunks), reply.headers["Content-Type"]) == (b"abc", "text/plain")
    assert reply.headers.get("Content-Length") == length


def test_a_large_file_is_made_only_as_far_as_it_is_read():
    chat = Chat()
    attachment = chat.fake.upload("big.zip", 200_000_000)
    assert len(next(download(chat, attachment).chunks)) == chat.fake.file(attachment).bytes_read == 65536


def test_a_download_can_break_off():
    chat = Chat()
    chunks = download(chat, chat.fake.upload("a.txt", b"abc", cut_after=2)).chunks
    assert next(chunks) == b"ab"
    with pytest.raises(ConnectionError):
        next(chunks)


def test_a_fetch_without_alt_media_or_by_download_uri_is_refused():
    chat = Chat()
    attachment = chat.fake.upload("a.txt", b"abc")
    assert refused(download(chat, attachment, alt="json"), "alt=media")
    assert chat.fake.handle(Request("GET", urlsplit(attachment["downloadUri"]).path)).status == 403
    assert len(chat.fake.refusals) == 2


def test_a_deleted_file_is_not_found_which_is_no_mistake():
    chat = Chat()
    attachment = chat.fake.upload("a.txt", b"abc")
    chat.fake.file(attachment).deleted = True
    assert (download(chat, attachment).status, chat.cause) == (404, "circumstance")


def test_files_and_forwards_fit_the_discovery_document():
    files = [Chat().fake.upload("a.pdf", 9), drive_file("Plan")]
    event = Events("classic").message(
        "",
        attachments=files,
        gifs=["https://example.com/a.gif"],
        forward=forwarded("Look", attachments=files),
    )
    message = Envelope.of(event).message
    schemas("chat.v1").check("Message", message)
    assert [each["source"] for each in message["attachment"]] == ["UPLOADED_CONTENT", "DRIVE_FILE"]
    assert message["quotedMessageMetadata"]["quotedMessageSnapshot"]["text"] == "Look"
