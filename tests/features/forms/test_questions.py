"""Option questions, as one form that is answered in the console's format."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import question
from bridge.sandbox.events import SAM
from tests.scenes import click, converse, gate, outcomes, read, say
from tests.story import asked, labels, with_button

QUESTIONS = (
    question("Which channel?", {"title": "Voice", "details": "By phone", "submitText": "Use voice"}, "Chat"),
    question("Which language?", "English"),
    question("Anything else?"),
)


def form_for(world, script):
    converse(world, script)
    [form] = with_button(world, "Send answers")
    return form


@pytest.fixture(params=["alone", "on a confirmation"])
def form(request, world):
    alone = request.param == "alone"
    return form_for(
        world, Script().ask(*QUESTIONS) if alone else Script().confirm("q", "", questions=QUESTIONS)
    )


def answers(world):
    """What each later request said, in the field where its kind of question is answered."""
    requests = [turn.request for turn in world.assistant.turns[1:]]
    if world.assistant.cards:
        return [request["confirmationResponse"]["answerText"] for request in requests]
    return [request["message"] for request in requests]


def test_choices_free_text_and_gaps_are_sent_once(world, either_format, form):
    assert "Which channel?\nVoice: By phone" in read(form)
    event = world.events.click(form, "Send answers", form={"choice0": "0", "text2": "Be brief."})
    world.deliver(event)
    assert "already settled" in world.deliver(event)
    world.rest()
    assert answers(world) == [
        "> Which channel?\nUse voice\n\n> Which language?\n(skipped)\n\n> Anything else?\nBe brief."
    ]
    assert (form.readable, labels(form)) == ("Answered by Alex Example.", [])
    assert "\nWhich channel?\nUse voice\nWhich language?\n(skipped)\n" in read(form)


def test_a_long_answer_is_sent_whole_and_hides_no_other(world, form):
    long = "Very long. " * 500 + "End."
    click(world, form, "Send answers", form={"text0": long, "choice1": "0", "text2": "Be brief."})
    assert long in answers(world)[0]
    assert read(form).endswith("…\nWhich language?\nEnglish\nAnything else?\nBe brief.")


def test_the_longest_answers_to_the_most_questions_fit_one_message(world):
    form = form_for(world, Script().ask(*(question(f"Q{n} {'&' * 80}") for n in range(25))))
    click(world, form, "Send answers", form={f"text{n}": f"A{n} {'&' * 2000}" for n in range(25)})
    assert [n for n in range(25) if f"Q{n} " not in read(form) or f"A{n} " not in read(form)] == []


@pytest.mark.parametrize(
    ("label", "start"),
    [("Skip", "Skip these questions"), ("Skip all and use defaults", "Skip all remaining questions")],
)
def test_skipping(world, form, label, start):
    click(world, form, label, SAM)
    assert [answer[: len(start)] for answer in answers(world)] == [start]
    assert form.readable.startswith("Skipped by Sam Example.")
    assert ("defaults" in form.readable) == ("defaults" in label)
    assert form.cards == []


def test_an_empty_form_or_a_choice_that_was_not_offered_sends_nothing(world, form):
    event = world.events.click(form, "Send answers", form={"choice0": "1"})
    event["commonEventObject"]["formInputs"]["choice0"]["stringInputs"]["value"] = ["-1"]
    for each in (event, world.events.click(form, "Send answers")):
        assert world.deliver(each) == "Choose or write an answer first, or skip the questions."
    assert "Send answers" in labels(form)


def test_a_typed_reply_is_not_held_and_closes_the_form(world, form):
    say(world, "Voice, please.", thread=form.thread)
    assert (asked(world)[-1], labels(form)) == ("Voice, please.", [])


def test_an_answer_is_audited(world, form, logs):
    click(world, form, "Skip")
    assert [(line["audit"], line["outcome"]) for line in logs("card_answered")] == [("approval", "skipped")]


def test_ask_user_without_questions_takes_free_text(world):
    form = form_for(world, Script().confirm("q", "ask_user", context="What should it be called?"))
    assert "What should it be called?" in read(form)
    click(world, form, "Send answers", form={"text0": "Greeter"})
    assert answers(world) == ["Greeter"]


def test_questions_that_do_not_fit_are_counted(world):
    form = form_for(world, Script().ask(*(question(f"Q{n}?", *"abcdefghijklmn") for n in range(40))))
    assert "15 more questions, which I have no room for" in read(form)
    assert "…and 2 more options" in read(form)
    assert form.lost_widgets == 0


def test_answering_a_form_does_not_spend_an_approval_beside_it(world):
    gate(world, Script().ask(*QUESTIONS).confirm())
    click(world, with_button(world, "Skip")[0], "Skip", SAM)
    assert outcomes(world) == ["open"]
