"""Every new message notifies, since none may be silent. So there are as few as can be."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.events import DM, SPACE
from tests.scenes import converse, read, remark, restart, saying, sources_in_card
from tests.simulation.world import APP
from tests.story import labels, tools


def rich(seconds):
    script = Script().wait(1).tool("list_tools", response=tools(APP, "lock_card"))
    script.tool("render_console_card", {"title": "Score"}, wrapped=True).say("Use lock_card.\n\n")
    return script.wait(seconds - script.duration).say("See [the guide](https://example.com/g).")


@pytest.mark.parametrize("space", [SPACE, DM], ids=["thread", "direct chat"])
@pytest.mark.parametrize("elements", ["refused", "applied", "ignored"])
def test_an_answer_under_15_seconds_is_one_message_with_all_that_belongs_to_it(
    world, either_path, space, elements
):
    world.chat.switches.elements_in_patch = elements
    converse(world, rich(14.5), space=space)
    world.rest()
    [answer] = world.answers
    assert "Score" in read(answer)
    if either_path == "fallback":
        assert sources_in_card(answer) == [
            ("lock_card", f"https://ces.cloud.google.com/{APP}", "About lock_card."),
            ("the guide", "https://example.com/g", ""),
        ]


@pytest.mark.parametrize("seconds", [16, 100])
def test_a_slower_answer_adds_at_most_one_message_which_has_no_source(world, either_path, seconds):
    converse(world, rich(seconds))
    world.rest()
    *others, answer = world.answers
    assert len(answer.citations) == 1
    assert len(answer.footer) == 2
    expected = "Continued below." if either_path == "fallback" else "Finished." if seconds > 60 else None
    assert [(other.readable, other.footer, other.cards) for other in others] == [(expected, [], [])] * bool(
        expected
    )


@pytest.mark.parametrize("patched_extras", ["dropped", "kept"])
@pytest.mark.parametrize("follow_up", ["suggestions", "progress"])
def test_what_follows_a_streamed_answer_leaves_its_steps_and_citations(world, follow_up, patched_extras):
    world.chat.switches.patched_extras = patched_extras
    script = rich(5).suggest("Go on") if follow_up == "suggestions" else rich(5).operation(Plan(seconds=30))
    converse(world, script)
    world.rest()
    answer, following, *_ = world.answers
    assert answer.steps
    assert len(answer.citations) == 1
    assert following.thread == answer.thread
    assert "Go on" in labels(following) or "evaluation has finished" in following.readable


def test_suggestions_go_on_an_edited_answer_whatever_it_holds(world):
    world.settings["streams"] = "off"
    converse(world, rich(5).suggest("Go on"))
    world.rest()
    [answer] = world.answers
    assert "Go on" in labels(answer)


@pytest.mark.parametrize("switch", ["own_message_read", "committed_patch"])
def test_suggestions_that_chat_refuses_to_add_to_the_answer_get_a_message(world, switch):
    setattr(world.chat.switches, switch, "403")
    converse(world, Script().say("Hello.").suggest("Go on"))
    world.rest()
    assert labels(world.answers[1]) == ["Go on"]


def test_progress_keeps_the_answers_own_cards_through_a_restart(world):
    world.settings["streams"] = "off"
    script = Script().tool("render_console_card", {"title": "Score"}, wrapped=True)
    converse(world, script.operation(Plan(seconds=30)).say("Started."))
    [answer] = world.answers
    restart(world)
    world.rest()
    assert [card["cardId"] for card in answer.cards] == ["results", "notice"]
    assert (answer.readable, remark(answer)) == ("Started.", "The evaluation has finished: 4 of 5 passed.")


@pytest.mark.parametrize("why", ["deleted", "unreadable", "unconfirmed"])
def test_progress_that_cannot_go_on_the_answer_gets_a_message(world, why):
    world.settings["streams"] = "auto" if why == "unconfirmed" else "off"
    if why == "unreadable":
        world.chat.fail_next("messages.get", 403)
    elif why == "unconfirmed":
        world.chat.lose_next_reply("streams.commit")
    converse(world, Script().operation(Plan(seconds=30)).say("Started."))
    if why == "deleted":
        world.chat.delete_message(world.answers[0].name)
    world.rest()
    assert "The evaluation has finished: 4 of 5 passed." in [message.readable for message in world.answers]
    assert len(saying(world, "The evaluation")) == 1


def test_long_suggestions_fit_on_a_full_answer(world, either_path):
    for size in range(27_000, 30_001, 500):
        converse(
            world, Script().say("word " * (size // 5)).suggest(*(f"{n}{size}" + "🙂" * 50 for n in range(4)))
        )
        world.rest()
        assert remark(world.answers[-1]) == "Suggested replies"


def test_suggestions_leave_the_citations_of_an_answer_that_has_no_steps(world):
    """After an approval, a tool's result can come without its call."""
    result = {"toolResponse": {"id": "c1", "name": "list_tools", "response": tools(APP, "lock_card")}}
    converse(world, Script().event(result).say("Use lock_card.").suggest("Go on"))
    world.rest()
    assert world.answers[0].citations
    assert "Go on" in labels(world.answers[-1])
