"""Chat clears a card's inputs on a click, so a click that doesn't use them gives back what was entered."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import question
from bridge.sandbox.events import ALEX, DM, SAM, person
from tests.scenes import PAT, click, converse, gate, read, sign_in
from tests.story import labels, with_button

TYPED = "Use <b>30</b> days & keep the rest.\nAsk <users/all> first."
EVE = person("Eve", "eve@elsewhere.test")


@pytest.mark.parametrize(
    ("button", "user"),
    [("Approve", PAT), ("Show the change", PAT), ("Send instruction", SAM), ("Send instruction", EVE)],
)
def test_a_refused_click_gives_the_text_back_privately(world, either_format, button, user):
    reply = click(world, gate(world), button, user, form={"instruction": TYPED})
    assert read(reply).endswith(f"What you had entered\n{TYPED}")
    assert reply.private_viewer == user["name"]


def test_a_prompt_to_sign_in_gives_the_text_back(world):
    world.settings["approvers"] = PAT["email"]
    sign_in(world)
    reply = click(world, gate(world), "Send instruction", PAT, form={"instruction": TYPED})
    assert "Sign in" in reply.readable
    assert TYPED in read(reply)


def test_a_picked_option_comes_back_as_its_label(world):
    converse(world, Script().ask(question("How long?", "Two weeks", "A month")))
    [form] = with_button(world, "Send answers")
    reply = click(world, form, "Send answers", EVE, form={"choice0": "1", "text0": "1"})
    assert read(reply).endswith("What you had entered\nA month\n\n1")


@pytest.mark.parametrize("character", ["x", "&", "😀", "x\n"])
def test_a_text_too_long_for_a_reply_comes_back_in_part_and_says_so(world, character):
    reply = click(world, gate(world), "Approve", PAT, form={"instruction": character * 40_000})
    assert "only its start fits" in read(reply)
    assert character * 3000 in read(reply)


def test_request_review_gives_back_the_text_that_it_does_not_send(world, either_format):
    reply = click(world, gate(world), "Request review", form={"instruction": TYPED})
    assert read(reply).endswith(f"What you had entered\n{TYPED}")
    assert reply.private_viewer == ALEX["name"]


def test_an_offer_of_review_keeps_its_button_beside_the_text(world):
    reply = click(world, gate(world, space=DM), "Request review", form={"instruction": TYPED})
    assert TYPED in read(reply)
    assert labels(reply) == ["Send for review"]


@pytest.mark.parametrize(("button", "is_given_back"), [("Skip", True), ("Send answers", False)])
def test_a_form_gives_back_only_an_answer_that_it_does_not_send(world, button, is_given_back):
    converse(world, Script().ask(question("How long?", "Two weeks", "A month")))
    [form] = with_button(world, "Send answers")
    reply = click(world, form, button, form={"text0": "Ten days"})
    assert (reply is not None and "Ten days" in read(reply)) == is_given_back


def test_an_instruction_that_is_sent_is_not_given_back(world):
    assert click(world, gate(world), "Send instruction", form={"instruction": TYPED}) is None
