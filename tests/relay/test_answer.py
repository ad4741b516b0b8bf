"""What a person sees of a turn in which nothing goes wrong."""

import json

import pytest

from bridge.sandbox.assistant import AssistantSwitches, Script
from bridge.sandbox.base.service import switch_choices
from bridge.sandbox.chat import ChatSwitches
from bridge.sandbox.events import thread_of
from tests.scenes import sources_in_card
from tests.simulation.world import APP
from tests.story import assert_whole, flowing, live, numbers, text_of, tools, wait_for_text

CONSOLE = f"https://ces.cloud.google.com/{APP}"


def everything_sent(world):
    return json.dumps([call.request.body for call in world.chat.calls], ensure_ascii=False)


def cited(message):
    in_card = [title for title, _, snippet in sources_in_card(message) if snippet]
    return [sources[0]["title"] for sources in message.citations.values()] + in_card


def test_a_stream_opens_at_once_in_the_questions_thread(world, either_format):
    event = world.ask(Script().wait(20).say("Done."))
    world.run(0.5)
    [stream] = world.chat.open_streams
    assert (stream.thread, stream.progress, stream.text) == (thread_of(event), "Thinking", "")


def test_progress_then_steps_then_text_appear_while_the_turn_runs(world):
    world.ask(flowing(script=Script().think("Checking the tools").wait(3).tool("list_tools", takes=3)))
    world.run(2.5)
    [stream] = world.chat.open_streams
    assert (stream.progress, stream.steps) == ("Checking the tools", [])
    world.run(3)
    assert ([step["title"] for step in stream.steps], stream.text) == (["Reading the app's tools"], "")
    assert 0 < len(numbers(wait_for_text(world))) < 100
    world.settle()
    assert [message.stream for message in world.answers] == [stream.name]
    assert_whole(world, 100)


def test_thoughts_arguments_and_results_never_reach_the_space(world, either_path):
    script = Script().think("Looking", "hidden-thought").wait(2)
    script.tool("get_agent", {"filter": "hidden-argument"}, {"instruction": "hidden-result"}, takes=2)
    world.answer_to(script.event({"thoughtChunk": "hidden-untitled"}).wait(2).say("Done."))
    assert "Looking" in everything_sent(world)
    assert "hidden-" not in everything_sent(world)


def test_steps_name_their_resource_and_sub_agent_and_hide_housekeeping(world):
    script = Script().tool("get_tool_schema").tool("search_journal")
    script.tool("get_agent", {"name": f"{APP}/agents/billing"}, wrapped=True, agent="ces_review_agent")
    script.tool("list_tools", response={"error": "denied"})
    [message] = world.answer_to(script.say("Done."))
    assert message.steps == [
        {"title": "Reading the agent", "description": "billing, by the review agent"},
        {"title": "Reading the app's tools"},
        {"title": "Failed: reading the app's tools"},
    ]


def test_only_names_that_a_tool_returned_are_cited(world, either_path):
    script = Script().wait(15).tool("list_tools", response=tools(APP, "lock_card", "never_named"))
    script.tool("get_tool", response={"error": "no", **tools(f"{APP}2", "failed_tool")})
    script.say("Use lock_card, not `made_up` or failed_tool.", chunk=3, every=0.5)
    message = world.answer_to(script)[-1]
    assert message.readable == "Use lock_card, not made_up or failed_tool."
    [[source]] = message.citations.values()
    assert (source["title"], source["snippet"]["text"]) == ("lock_card", "About lock_card.")
    assert message.text.count("<chat-citation") == 1


def test_a_citation_is_not_earned_by_an_earlier_turn(world):
    first = world.ask(Script().tool("list_tools", response=tools(APP, "lock_card")).say("`lock_card`"))
    world.settle()
    one, two = world.answer_to(Script().say("`lock_card`"), thread=thread_of(first))
    assert (cited(one), cited(two)) == (["lock_card"], [])


def test_the_footer_lists_the_app_and_each_link_once(world, either_path):
    text = "See [a](https://example.com/a), [b](https://example.com/b) and [a again](https://example.com/a)."
    message = world.answer_to(Script().wait(15).say(text))[-1]
    assert [source["uri"] for source in message.footer] == [
        CONSOLE,
        "https://example.com/a",
        "https://example.com/b",
    ]
    assert {"text": "Open in CX Agent Studio", "onClick": {"openLink": {"url": CONSOLE}}} in message.buttons


def test_a_console_card_shows_its_title_summary_and_metrics(world, either_path):
    card = {"title": "Score", "summary": "A & <b>B</b>", "metrics": [{"label": "Passed", "value": 4}]}
    message = world.answer_to(Script().tool("render_console_card", card, wrapped=True).say("Done."))[-1]
    drawn = json.dumps(message.cards)
    assert [part for part in ("Score", "A &amp; &lt;b&gt;B", "Passed", ">4<") if part not in drawn] == []


@pytest.mark.parametrize(
    "card",
    [
        {},
        {"title": [1], "summary": {}, "metrics": "many"},
        {"metrics": [None, 3, {"value": 0}, {"label": 1}]},
    ],
)
def test_a_console_card_of_the_wrong_shape_spoils_no_answer(world, either_path, card):
    world.answer_to(flowing(20, 1, Script().tool("render_console_card", card, wrapped=True)))
    assert_whole(world, 20)


@pytest.mark.parametrize(
    "tag", ["<users/all>", "<USERS/all>", '<Chat-User data-user="users/all">', '<chat-citation data-id="c1">']
)
def test_nothing_the_assistant_writes_can_mention_or_cite(world, either_path, tag):
    script = Script().think(tag).wait(2).tool("get_agent", {"displayName": tag}).wait(2)
    script.tool("render_console_card", {"title": tag}, wrapped=True)
    message = world.answer_to(script.say(f"Hi {tag} and `{tag}`.", chunk=4, every=1.2))[-1]
    assert message.readable.replace("\u200b", "") == f"Hi {tag} and {tag}."
    texts = [str(call.request.body.get("text", "")) for call in world.chat.calls if call.request.body]
    assert not any(tag in text for text in [*texts, message.text])


def test_a_turn_without_text_says_so(world, either_path):
    assert "without writing any text" in text_of(world.answer_to(Script().think("Looking").wait(2)))
    assert live(world) == []


def test_an_unknown_event_is_logged_by_name_and_skipped(world, logs):
    [message] = world.answer_to(Script().say("One ").event({"hologram": {"a": "b"}}).event({}).say("two."))
    assert message.readable == "One two."
    assert [line["kind"] for line in logs("event_skipped")] == ["hologram"]


def other_choices(switches, *left_out):
    choices = switch_choices(switches).items()
    return [(name, value) for name, values in choices if name not in left_out for value in values[1:]]


def eventful():
    script = Script().think("Looking").wait(1).tool("list_tools", response=tools(APP, "lock_card"))
    return flowing(script=script.say("`lock_card` 🛠️\n\n")).cut(at=4.5)


@pytest.mark.parametrize(("switch", "value"), other_choices(ChatSwitches))
def test_the_answer_arrives_whatever_chat_turns_out_to_do(world, either_path, switch, value):
    setattr(world.chat.switches, switch, value)
    world.chat.fail_next("streams.append", 503)
    message = world.answer_to(eventful())[-1]
    assert_whole(world, 100)
    assert cited(message) == ["lock_card"]


@pytest.mark.parametrize(
    ("switch", "value"), other_choices(AssistantSwitches, "app", "caller", "framing", "split_every_byte")
)
def test_the_answer_arrives_whatever_the_assistant_turns_out_to_do(world, switch, value):
    setattr(world.assistant.switches, switch, value)
    world.answer_to(eventful())
    assert_whole(world, 100)
