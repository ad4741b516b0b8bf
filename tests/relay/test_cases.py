"""Inputs that broke other bridges. Those about tokens are in tests/web/test_tokens.py."""

import json
import re

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import thread_of
from tests.story import (
    asked,
    assert_whole,
    calls,
    flowing,
    live,
    numbers,
    prose,
    text_of,
    upto,
    wait_for_text,
    writes,
)


def test_the_app_is_added_to_a_space(world, either_format):
    world.deliver(world.events.added())
    [welcome] = world.answers
    assert welcome.readable.startswith("Hi!")


@pytest.mark.parametrize(
    "event", [{"type": "HOLOGRAM", "space": {"name": "spaces/A"}}, {"chat": {"hologramPayload": {}}}]
)
def test_an_event_type_that_we_have_never_seen(world, event):
    assert world.deliver(event) is None
    assert world.chat.calls == world.assistant.calls == []


def test_the_first_mention_of_an_app_that_is_not_yet_in_the_space(world, either_format):
    world.assistant.queue(Script().say("Hello."))
    for event in world.events.added_by_mention("Who are you?"):
        world.deliver(event)
    world.settle()
    assert [message.readable for message in world.chat.app_messages()] == ["Hello."]


def test_every_number_written_as_a_float(world, either_format):
    event = world.events.message("there", before_mention="Hi ")
    text = json.dumps(event).replace('"argumentText"', '"dropped"')
    world.deliver(json.loads(text, parse_int=float))
    world.settle()
    assert asked(world)[0].split() == ["Hi", "there"]


def test_an_add_on_event_holds_the_senders_access_token(world, logs):
    token = world.ask(flowing())["authorizationEventObject"]["userOAuthToken"]
    wait_for_text(world)
    rows = world.everything_stored()
    world.settle()
    assert token not in repr([rows, logs(), world.chat.calls, world.assistant.calls])


def test_a_second_mention_inside_the_answers_thread(world, either_path):
    thread = thread_of(world.ask(Script().say("One.")))
    world.settle()
    world.answer_to(flowing(seconds=20), thread=thread)
    first, second = world.assistant.turns
    assert first.session == second.session
    assert {each.thread for each in world.chat.app_messages() + world.chat.streams} == {thread}


@pytest.mark.parametrize("after", [0, 4], ids=["before the first write", "in mid-answer"])
def test_a_thread_that_no_longer_exists(world, either_path, after):
    event = world.ask(flowing())
    world.run(after)
    world.chat.delete_thread(thread_of(event))
    world.settle()
    assert_whole(world, 100)
    assert len({message.thread for message in world.answers}) == 1


def test_the_same_event_twice_at_once(world, either_format):
    event = world.events.message("Hello")
    world.post(event, world.start())
    world.post(event, world.start())
    world.run(1)
    world.settle()
    assert (asked(world), len(world.chat.app_messages())) == (["Hello"], 1)


def test_the_same_event_an_hour_later(world):
    event = world.ask(Script().say("Once."), "Hello")
    world.settle()
    world.process.kill()
    world.run(3700)
    world.deliver(event)
    world.settle()
    assert (asked(world), len(world.chat.app_messages())) == (["Hello"], 1)


def test_the_commit_is_refused_for_size(world):
    world.chat.fail_next("streams.commit", 400)
    world.answer_to(flowing())
    assert_whole(world, 100)
    assert len(world.answers) == 1


def test_bold_a_link_a_heading_and_a_table(world, either_path):
    text = "## Title\n\n**Bold** and [a link](https://example.com).\n\n| A | B |\n|---|---|\n| one | two |\n"
    message = world.answer_to(Script().say(text, chunk=7, every=0.4))[-1]
    assert re.findall(r"\w+", message.readable) == [
        "Title",
        "Bold",
        "and",
        "a",
        "link",
        "A",
        "B",
        "one",
        "two",
    ]
    assert not re.search(r"#|\*\*|\]\(|\|-", message.readable)


def test_size_is_measured_after_rendering(world, either_path):
    """A wide table repeats its headers in every row, so this one grows to several times a message."""
    header = "| " + " | ".join(f"A rather long heading of column {c}" for c in "ABCD") + " |\n|-|-|-|-|\n"
    rows = "".join("|" + "|".join(f"w{n + c}x" for c in range(4)) + "|\n" for n in range(0, 2000, 4))
    assert len(header + rows) < 16_000
    assert len(world.answer_to(Script().say(header + rows))) > 1
    assert_whole(world, 2000)


def test_inline_code_inside_bold_inside_a_heading(world, either_path):
    message = world.answer_to(Script().say("### The **new `lock_card` tool** works", chunk=3, every=0.5))[-1]
    assert message.readable == "The new lock_card tool works"


def test_a_chunk_every_15_seconds_for_15_minutes(world):
    script = Script()
    for number in range(60):
        script.say(f"w{number}x ").wait(15)
    parts = [message for message in world.answer_to(script) if numbers(message)]
    assert_whole(world, 60)
    assert len(parts) > 1
    assert "expired" not in {stream.state for stream in world.chat.streams}


@pytest.mark.parametrize(
    "starts",
    [
        150,
        1,
    ],
)
def test_a_tool_is_still_running_at_rollover(world, starts):
    script = Script().say("I will run it.").wait(starts).tool("run_evaluation", takes=320 - starts)
    world.ask(script.say("\n\nIt passed."))
    world.run(290)
    [part], [stream] = [m for m in world.answers if m.stream], world.chat.open_streams
    assert (part.readable, stream.progress) == ("I will run it.", "Starting an evaluation")
    world.settle()
    assert [m.readable for m in world.answers if m.stream] == ["I will run it.", "It passed."]


def test_in_the_fallback_a_slow_answer_ends_with_a_new_message(world):
    world.settings["streams"] = "off"
    last = world.answer_to(flowing(seconds=40))[-1]
    assert last.silent is False
    assert last.edits == 0
    assert numbers(last) == upto(100)
    assert_whole(world, 100)


def test_a_write_falls_due_before_any_text_exists(world, either_path):
    world.answer_to(Script().event({"textChunk": ""}).wait(3).say("\n\n").wait(300).say("Hello."))
    bodies = [call.request.body or {} for call in writes(world.chat)]
    texts = [
        each["text"] for b in bodies for each in [b, *b.get("streamContentChunks", [])] if "text" in each
    ]
    assert texts
    assert all(text.strip() for text in texts)


def test_a_placeholder_in_a_thread_is_no_longer_needed(world, either_path):
    placeholder, answer = world.answer_to(Script().wait(70).say("Hello."))
    assert (placeholder.buttons, answer.readable) == ([], "Hello.")
    assert placeholder.readable in ("Finished.", "Continued below.")
    assert calls(world.chat, "messages.delete") == []


def test_stop_while_text_still_flows(world):
    world.ask(flowing(1000, 100))
    stream = wait_for_text(world, 30)
    world.deliver(world.events.stop(stream))
    written = world.assistant.turns[0].text
    world.settle()
    assert world.assistant.turns[0].ending == "cancelled"
    assert (stream.state, live(world)) == ("committed", [])
    assert numbers(stream) == upto(len(written.split()))


def test_the_turn_ends_while_an_append_is_in_flight(world):
    world.delay = lambda call: (0.05, 6) if "append" in call.url else (0.05, 0.05)
    world.answer_to(Script().say(prose(10)).wait(3).say(prose(10, 10)))
    [append], [commit] = calls(world.chat, "streams.append"), calls(world.chat, "streams.commit")
    assert append.time < world.assistant.turns[0].ends < append.time + 6 <= commit.time
    assert_whole(world, 20)


def test_the_process_dies_just_after_answering_200(world):
    world.assistant.queue(Script().say("Still here."))
    process = world.start()
    world.post(world.events.message("Hello"), process, answered=process.kill)
    world.run(1)
    assert asked(world) == []
    world.start()
    world.settle(limit=20)
    assert text_of(world.answers) == "Still here."


def test_eight_progress_updates_in_a_tight_loop(world):
    script = Script().wait(0.3)
    for number in range(8):
        script.think(f"Idea {number}").wait(0.01)
    world.ask(script.wait(10).say("Done."))
    world.run(8)
    assert [call.request.body["progressText"] for call in writes(world.chat)] == ["Thinking", "Idea 7"]
