"""Files on their way from Chat to the bucket, over real HTTP."""

from bridge.sandbox.assistant import Script
from bridge.sandbox.cloud.storage import Blob

MEGABYTE = 2**20


def test_an_upload_arrives_whole(harness):
    file = harness.chat.upload("app.zip", 24 * MEGABYTE)
    [answer] = harness.ask(harness.events.message("Look.", attachments=[file]), Script().say("Seen."))
    [uri] = harness.assistant.turns[0].request["attachedGcsUris"]
    stored, original = harness.storage.objects[uri], Blob.of(harness.chat.file(file).chunks())
    assert (stored.size, stored.md5, stored.content_type) == (original.size, original.md5, "application/zip")
    assert (answer.readable, harness.refusals) == ("Seen.", [])


def test_uploads_that_are_too_large_or_break_off_leave_no_object(harness):
    large = harness.chat.upload("large.pdf", 500 * MEGABYTE)
    broken = harness.chat.upload("broken.pdf", MEGABYTE, cut_after=100_000)
    files = [large, broken, harness.chat.upload("small.txt", b"fine")]
    [answer] = harness.ask(harness.events.message("Look.", attachments=files), Script().say("Seen."))
    assert "large.pdf: it is larger than 20 MB" in answer.readable
    assert "broken.pdf: the transfer kept failing" in answer.readable
    assert [stored.data for stored in harness.storage.objects.values()] == [b"fine"]
    assert harness.chat.file(large).bytes_read < 60 * MEGABYTE  # sockets buffer some more than was read
    assert harness.logs("bug") == []
