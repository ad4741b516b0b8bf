"""What comes with a message: uploads, Drive files, and quoted or forwarded messages."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import drive_file, forwarded
from tests.scenes import PAT, click, converse, gate, read, say
from tests.story import asked, calls

MEGABYTE = 2**20


def send(world, *attachments, text="Look.", **details):
    converse(world, Script().say("Seen."), text, attachments=attachments, **details)
    return read(*world.answers)


def passed(world):
    uris = world.assistant.turns[-1].request.get("attachedGcsUris", [])
    return [world.storage.objects[uri].data for uri in uris]


def test_uploads_come_from_the_media_endpoint_and_reach_the_assistant(world, either_format):
    files = [world.chat.upload("../my log?.TXT", content) for content in (b"one", b"two")]
    assert send(world, *files) == "Seen."
    assert passed(world) == [b"one", b"two"]
    assert [call.request.query for call in calls(world.chat, "media.download")] == [{"alt": "media"}] * 2
    prefix = "gs://demo-agent-assist-artifacts-us/agent-assist-uploads/"
    assert all(uri.startswith(prefix) and "/../" not in uri for uri in world.storage.objects)


def test_a_project_known_only_by_number_gets_no_guessed_bucket(world):
    world.settings["app"] = "projects/123/locations/us/apps/support"
    assert "sets BRIDGE_BUCKET" in send(world, world.chat.upload("a.txt", b"secret"))
    assert world.storage.calls == []


def test_files_without_words_are_sent_with_a_sentence(world):
    send(world, world.chat.upload("a.png", b"png"), text="")
    assert (asked(world), passed(world)) == (["Please look at the attached files."], [b"png"])


def test_each_file_that_cannot_be_passed_is_named_with_its_reason(world, either_path):
    upload = world.chat.upload
    gone, large = upload("gone.txt", b"x"), upload("large.pdf", 200 * MEGABYTE)
    world.chat.file(gone).deleted = True
    bad = [drive_file("Plan"), upload("run.exe", b"x"), gone, large]
    shown = send(world, *bad, *(upload(f"{n}.txt", b"ok") for n in range(6)))
    for words in (
        "Plan: I can't open Drive files",
        "run.exe: the assistant reads only PDF",
        "gone.txt: Chat wouldn't give it to me",
        "large.pdf: it is larger than 20 MB",
        "5.txt: the assistant takes 5 files",
    ):
        assert f"I couldn't pass on {words}" in shown
    assert passed(world) == [b"ok"] * 5
    assert world.chat.file(large).bytes_read < 21 * MEGABYTE


def test_a_gif_is_not_dropped_in_silence(world):
    assert "I couldn't pass on" in send(world, gifs=["https://example.com/a.gif"])


def test_a_zip_may_be_larger(world):
    assert send(world, world.chat.upload("app.zip", 21 * MEGABYTE)) == "Seen."
    assert [stored.size for stored in world.storage.objects.values()] == [21 * MEGABYTE]


def test_nothing_is_sent_when_nothing_is_left(world):
    shown = send(world, drive_file("Plan"), text="")
    assert "Plan" in shown
    assert "so I sent nothing" in shown
    assert asked(world) == []


@pytest.mark.parametrize(("switch", "value"), [("bucket", "missing"), ("permission", "none")])
def test_a_bucket_that_refuses_is_reported_to_the_person_and_the_operator(world, logs, switch, value):
    setattr(world.storage.switches, switch, value)
    assert "a.txt: the bucket for uploads is missing or closed" in send(
        world, world.chat.upload("a.txt", b"x")
    )
    assert [line["bucket"] for line in logs("upload_failed")] == ["demo-agent-assist-artifacts-us"]


@pytest.mark.parametrize("applied", [True, False])
def test_an_unclear_upload_is_repeated_with_only_the_right_to_create(world, applied):
    world.storage.switches.permission = "create_only"
    world.storage.fail_next("objects.insert", None, applied=applied)
    assert send(world, world.chat.upload("a.txt", b"x")) == "Seen."
    assert passed(world) == [b"x"]


def test_a_held_message_keeps_its_file(world):
    card = gate(world)
    say(world, "And this.", thread=card.thread, attachments=[world.chat.upload("a.txt", b"x")])
    click(world, card, "Approve", PAT)
    assert passed(world) == [b"x"]


def test_a_forwarded_message_is_marked_and_brings_its_files(world, either_format):
    send(world, forward=forwarded("It hung up.\n\nTwice.", attachments=[world.chat.upload("a.wav", b"x")]))
    assert asked(world) == ["Forwarded message from Sam Example:\n> It hung up.\n> \n> Twice.\n\nLook."]
    assert passed(world) == [b"x"]


def test_a_quote_that_chat_withholds_is_reported(world):
    send(world)
    assert "the assistant hasn't seen it" in send(world, quote=world.answers[0])


def test_a_command_inside_a_forwarded_message_is_only_text(world):
    send(world, text="", forward=forwarded("/new"))
    assert asked(world) == ["Forwarded message from Sam Example:\n> /new"]
