"""A message's styles, chips and files, from the event to the assistant."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import chip, drive_file, forwarded, thread_of
from tests.scenes import click, converse, read, say
from tests.story import asked, labels, prose

DOC = "https://docs.google.com/document/d/1AbCdEfGhIjKlMnOpQrStUvWxYz/edit"


def send(world, text="", **details):
    converse(world, Script().say("Seen."), text, **details)
    return read(*world.answers)


@pytest.mark.parametrize("markup", ["chat", "markdown"])
def test_styles_and_chips_arrive_also_from_a_forwarded_message(world, either_format, markup):
    world.events.markup = markup
    forward = forwarded("use Policy\nx = 1", formatted="use Policy\n```x = 1```", chips=[chip("Policy", DOC)])
    shown = send(world, "limit 50 30", formatted="limit ~50~ 30", forward=forward)
    quoted = f"> use [Policy]({DOC})\n> ```\n> x = 1\n> ```"
    assert asked(world) == [f"Forwarded message from Sam Example:\n{quoted}\n\nlimit ~~50~~ 30"]
    assert "I can't open Drive files, so the assistant got only the address of Policy." in shown


@pytest.mark.parametrize(("kind", "told"), [("DRIVE_FILE", True), ("CALENDAR_EVENT", False)])
def test_a_chip_alone_is_a_question(world, kind, told):
    shown = send(world, chips=[chip("", DOC, kind)])
    assert asked(world) == [DOC]
    assert ("can't open Drive" in shown) == told


def test_a_drive_file_that_is_both_chip_and_attachment_is_named_once(world):
    link = chip("Plan", "https://docs.google.com/d/sandbox-drive-file")
    assert send(world, "Plan", chips=[link], attachments=[drive_file("Plan")]).count("Drive") == 1


def test_a_styled_command_is_still_a_command_and_its_question_keeps_its_styles(world):
    say(world, "/new limit 50 30", formatted="*/new limit* ~50~ 30")
    assert asked(world) == ["**limit** ~~50~~ 30"]


@pytest.mark.parametrize(("markup", "struck"), [("chat", "~50~"), ("markdown", "~~50~~")])
def test_a_slash_commands_question_keeps_its_styles(world, markup, struck):
    world.events.markup = markup
    event = world.events.slash_command("/new", 2, "limit 50 30")
    event["chat"]["appCommandPayload"]["message"]["formattedText"] = f"/new limit {struck} 30"
    world.deliver(event)
    world.settle()
    assert asked(world) == ["limit ~~50~~ 30"]


@pytest.mark.parametrize("text", ["", "\u200f"])
def test_a_bare_mention_gets_the_welcome_and_starts_no_turn(world, either_format, text):
    reply = world.deliver(world.events.message(text))
    world.settle()
    assert "see the answers" in reply
    assert asked(world) == []


@pytest.mark.parametrize(
    ("typed", "question"),
    [
        ("/new .5 litres of chain oil", ".5 litres of chain oil"),
        ("/new !important", "!important"),
        ("/NEW\n...and then?", "...and then?"),
        ("\u200f/new שלום", "שלום"),
        ("/new\u200f שלום", "שלום"),
        ("/new\u200f" + "שלום", "שלום"),
        ("\u2066/new\u2069 .5 ליטר", ".5 ליטר"),
        ("\ufeff \u200b/new hello", "hello"),
        ("/new!", None),
        ("\u061c/new.\u061c", None),
    ],
)
@pytest.mark.parametrize("markup", ["chat", "markdown"])
def test_a_typed_command_is_found_and_its_words_are_whole(world, markup, typed, question):
    world.events.markup = markup
    say(world, typed)
    assert asked(world) == ([question] if question else [])


def test_a_slash_command_is_found_after_a_direction_mark(world):
    world.deliver(world.events.slash_command("\u200f/new", 2, "שלום"))
    world.settle()
    assert asked(world) == ["שלום"]


def test_a_bold_stop_stops(world):
    thread = thread_of(world.ask(Script().say(prose(100), chunk=10, every=1)))
    world.run(3)
    say(world, "stop", formatted="*stop*", thread=thread)
    assert [turn.ending for turn in world.assistant.turns] == ["cancelled"]


@pytest.mark.parametrize(
    ("name", "given", "stored", "content_type"),
    [
        ("screenshot", "image/png", "screenshot.png", "image/png"),
        ("", "Image/JPEG; q=1", "file.jpg", "image/jpeg"),
        ("report v1.2", "application/pdf", "report_v1.2.pdf", "application/pdf"),
        ("photo.png", "image/jpeg", "photo.png.jpg", "image/jpeg"),
        ("photo.JPEG", "application/octet-stream", "photo.JPEG", "image/jpeg"),
        ("rows.csv", "application/vnd.ms-excel", "rows.csv", "text/csv"),
        ("agent.yaml", "application/octet-stream", "agent.yaml.txt", "text/plain"),
        ("tool.py", "text/x-python", "tool.py.txt", "text/plain"),
        ("calls.log", "", "calls.log.txt", "text/plain"),
        ("calls.log.1", "", "calls.log.1.txt", "text/plain"),
        ("tests.jsonl", "application/json", "tests.jsonl.txt", "text/plain"),
        ("tool.ts", "video/mp2t", "tool.ts.txt", "text/plain"),
        ("Dockerfile", "", "Dockerfile.txt", "text/plain"),
        ("spec", "application/x-yaml", "spec.txt", "text/plain"),
    ],
)
def test_a_files_kind_comes_from_its_type_and_its_name(world, name, given, stored, content_type):
    assert send(world, attachments=[world.chat.upload(name, b"x", given)]) == "Seen."
    [uri] = world.assistant.turns[0].request["attachedGcsUris"]
    assert (uri.rpartition("/")[2], world.storage.objects[uri].content_type) == (stored, content_type)


def test_files_that_can_never_be_read_are_each_named_and_get_no_retry(world, either_path):
    upload = world.chat.upload
    files = [upload("a.exe", b"1"), upload("a.exe", b"2"), drive_file("Plan"), upload("b.log", 21 * 2**20)]
    shown = send(world, attachments=files)
    for name in ("a.exe (attachment 1)", "a.exe (attachment 2)", "Plan", "b.log"):
        assert f"I couldn't pass on {name}: " in shown
    assert "Retry" not in labels(world.answers[-1])


def test_one_passing_failure_is_worth_a_retry(world):
    world.storage.fail_next("objects.insert", 503, times=3)
    send(world, attachments=[world.chat.upload("a.txt", b"x"), world.chat.upload("a.exe", b"x")])
    assert asked(world) == []
    click(world, world.answers[-1], "Retry")
    assert asked(world) == ["Please look at the attached files."]


def test_a_document_that_is_gone_gets_no_retry(world):
    converse(world, Script().artifact("plan.md", "Plan"))
    click(world, world.answers[0], "Post it here")
    assert "no longer there" in read(world.answers[-1])
    assert "Retry" not in labels(world.answers[-1])
