"""Markup and mentions stay text in every field of every card and reply."""

import json
import re

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import question
from bridge.sandbox.chat.markup import mentions
from bridge.sandbox.events import DM, drive_file
from tests.scenes import PAT, card_html, click, converse, gate, read, say, sign_in
from tests.story import with_button

NASTY = "<users/all> <i>x</i> [a](https://e.test) **b** &lt;"
OWN_TAGS = {"b", "br", "font", "ul", "li"}  # none of which NASTY has
ROGUE = PAT | {"displayName": NASTY}


@pytest.fixture(autouse=True)
def check_every_write(world):
    yield
    for call in world.chat.calls:
        assert mentions(json.dumps(call.request.body, default=str)) == [], call.method


def assert_inert(*messages, times):
    assert read(*messages).count(NASTY) == times
    for message in messages:
        assert [span.text for span in message.spans if span.link == "https://e.test"] in (
            [],
            ["https://e.test"],
        )
        for field in card_html(message):
            own_links = r'<a href="https://storage.cloud.google.com/[^"<>]*">([^<]*)</a>'
            assert set(re.findall(r"</?(\w+)", re.sub(own_links, r"\1", field))) <= OWN_TAGS


def test_an_approval_and_a_held_message(world):
    request = {"confirmationId": NASTY, "targets": [{"displayName": NASTY}]}
    request |= dict.fromkeys(("tool", "context", "positiveLabel", "negativeLabel"), NASTY)
    card = gate(world, Script().event({"confirmationRequest": request}), NASTY, user=ROGUE)
    say(world, "yes", thread=card.thread, user=ROGUE)
    [note] = with_button(world, "Discard")
    assert_inert(card, note, times=8)
    click(world, note, "Discard", ROGUE)
    late = world.events.click(card, "Send instruction", user=ROGUE, form={"instruction": NASTY})
    click(world, card, "Send instruction", ROGUE, form={"instruction": NASTY})
    world.deliver(late)
    assert_inert(card, note, world.chat.app_messages()[-1], times=7)


def test_a_form(world):
    converse(world, Script().ask(question(NASTY, {"title": NASTY, "details": NASTY})))
    [form] = with_button(world, "Skip")
    assert_inert(form, times=3)
    click(world, form, "Send answers", ROGUE, form={"choice0": "0", "text0": NASTY})
    assert_inert(form, times=4)


def test_result_cards_changes_documents_and_file_names(world, either_path):
    arguments = {
        "title": NASTY,
        "summary": NASTY,
        "metrics": [{"label": NASTY, "value": NASTY}],
        "table_rows": [{"a": NASTY, "b": NASTY}],
    }
    script = Script().tool("render_console_card", arguments).ui([{"text": NASTY}])
    script.tool("update_agent", {}, {"displayName": NASTY}).artifact(
        NASTY, NASTY, mime_type="text/plain"
    ).say("Done.")
    converse(world, script, attachments=[drive_file(NASTY)])
    world.rest(horizon=400)  # until the report names what the tool changed
    assert_inert(*world.answers, times=11 if either_path == "stream" else 12)  # its sources are in the card


def test_an_unsaved_document(world):
    converse(world, Script().artifact(NASTY, NASTY, "failed", mime_type="text/plain"))
    assert_inert(*world.answers, times=2)


def test_titles_suggestions_and_starters(world):
    thread = converse(world, Script().say("Hi.").checkpoint(NASTY).suggest(NASTY))
    offer = world.answers[-1]
    click(world, offer, offer.buttons[0]["text"], ROGUE)
    listing = say(world, "/sessions")
    resumed, forget = click(world, listing, "Go back"), say(world, "/forget", thread=thread)
    world.assistant.starters.suggestions = [{"label": NASTY, "sendMessage": NASTY}]
    world.process.kill()
    sign_in(world, ROGUE)
    welcome = say(world, "", space=DM, user=ROGUE)
    click(world, welcome, welcome.buttons[0]["text"], ROGUE)
    assert_inert(offer, listing, resumed, forget, welcome, times=7)
