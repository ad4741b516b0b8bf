"""Chat gives a button or a label one line, so a sentence must be shown somewhere that wraps."""

from bridge.chat import cards
from bridge.sandbox.assistant import Script
from bridge.sandbox.chat.state import Content
from tests.scenes import click, converse, gate, read
from tests.story import asked, labels

SENTENCE = "Yes, delete the old refund tool, but keep its evaluations for now"


def on_a_card(*widgets):
    return Content(cards=[cards.card("c", [cards.section(widgets)])])


def test_the_sandbox_notices_each_kind_of_text_that_is_cut_off():
    content = on_a_card(
        {"decoratedText": {"topLabel": SENTENCE, "text": SENTENCE}},
        {"textInput": {"name": "box", "label": SENTENCE}},
        {"buttonList": {"buttons": [{"text": SENTENCE}, {"text": "Approve"}]}},
    )
    assert content.cut_off == [SENTENCE] * 4


def test_a_long_label_moves_to_where_it_wraps():
    content = on_a_card(cards.labelled(SENTENCE, "80%"), cards.text_input("box", SENTENCE))
    assert content.cut_off == []
    assert str(content.cards).count(SENTENCE) == 2


def test_long_suggestions_that_begin_alike_can_be_read_whole_and_told_apart(world):
    converse(world, Script().say("Hello.").suggest(SENTENCE, f"{SENTENCE} and later"))
    [offer] = world.answers
    assert offer.cut_off == []
    assert f"1. {SENTENCE}\n2. {SENTENCE} and later" in read(offer)
    click(world, offer, labels(offer)[1])
    assert asked(world)[-1] == f"{SENTENCE} and later"


def test_the_assistants_long_wording_for_approval_is_shown_whole(world):
    request = {"confirmationId": "c1", "tool": "delete_tool", "positiveLabel": SENTENCE}
    card = gate(world, Script().event({"confirmationRequest": request}))
    assert card.cut_off == []
    assert f"Approve means: {SENTENCE}" in read(card)
    assert "Approve" in labels(card)
