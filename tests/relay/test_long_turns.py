"""Answers that outlive a stream or outgrow a message, and the note for phones."""

import re

import pytest

from bridge.sandbox.assistant import Script
from tests.scenes import sources_in_card
from tests.simulation.world import APP
from tests.story import assert_whole, calls, flowing, labels, live, numbers, prose, tools, upto, wait_for_text

FILLER = "größer 🛠️ 世界 " + "and so on " * 8
LINES = 3000
# What opens the text, and each of its lines.
SHAPES = {
    "prose": ("", "w{}x " + FILLER + "end.\n\n"),
    "list": ("", "{n}. w{}x " + FILLER + "end.\n"),
    "table": ("| Name | Detail |\n|---|---|\n", "| w{}x | " + FILLER + "end. |\n"),
    "code": ("```python\n", "w{}x = '" + FILLER + "end.'\n"),
}


def parts_of(world):
    return [message for message in world.answers if numbers(message)]


@pytest.mark.parametrize("shape", SHAPES)
def test_300_000_characters_arrive_in_parts_cut_between_lines(world, either_path, shape):
    opening, line = SHAPES[shape]
    text = opening + "".join(line.format(n, n=n + 1) for n in range(LINES))
    assert len(text) >= 300_000
    world.answer_to(Script().say(text, chunk=9973, every=1))
    assert_whole(world, LINES)
    assert 10 <= len(parts_of(world)) <= 20
    for part in parts_of(world):
        count, first = len(numbers(part)), numbers(part)[0]
        assert part.text.count(FILLER + "end.") == count
        if shape == "code":
            assert part.text.startswith("```")
            assert part.text.rstrip().endswith("\n```")
        elif shape == "list":
            assert part.text.startswith(f"{first + 1}. w{first}x")
        elif shape == "table":
            assert part.text.count("Detail") == count


@pytest.mark.parametrize("unit", ["é", "😀", "世"])
def test_a_run_with_nowhere_to_cut_loses_no_character(world, either_path, unit):
    messages = world.answer_to(Script().say(unit * 40_000, chunk=7001, every=1))
    assert sum(message.text.count(unit) for message in messages) == 40_000


def test_a_30_minute_turn_arrives_in_whole_paragraphs(world, either_path):
    world.answer_to(Script().say(prose(900), chunk=31, every=1800 * 31 / len(prose(900))))
    assert world.assistant.turns[0].ends - world.assistant.turns[0].started >= 1800
    assert_whole(world, 900)
    assert all(len(numbers(part)) % 10 == 0 for part in parts_of(world))
    assert {stream.state for stream in world.chat.streams} <= {"committed", "deleted"}


def test_30_minutes_without_a_word_leave_no_empty_message(world):
    note, answer = world.answer_to(Script().tool("run_evaluation", takes=1800).say("It passed."))
    assert (note.stream, answer.readable) == ("", "It passed.")
    assert [step["title"] for step in answer.steps] == ["Starting an evaluation"]
    assert {stream.state for stream in world.chat.streams[:-1]} == {"deleted"}


def test_a_code_block_that_is_open_at_rollover_is_closed_and_reopened(world):
    script = Script().say("```python\n")
    for number in range(40):
        script.say(f"w{number}x = 1\n").wait(10)
    world.answer_to(script.say("```"))
    assert_whole(world, 40)
    assert [part.text.count("```") for part in parts_of(world)] == [2, 2]


def test_each_part_carries_the_citations_that_it_anchors(world, either_path):
    script = Script().tool("list_tools", response=tools(APP, "lock_card"))
    text = "".join(f"w{n}x uses `lock_card` {FILLER}.\n\n" for n in range(500))
    world.answer_to(script.say(text, chunk=5000, every=1))
    assert len(parts_of(world)) > 1
    for part in parts_of(world):
        anchored = re.findall(r'<chat-citation data-id="(\w+)">`lock_card`</chat-citation>', part.text)
        assert (anchored, part.literal_tags) == (list(part.citations), frozenset())
        assert anchored or [title for title, _, _ in sources_in_card(part)] == ["lock_card"]


def test_steps_sources_and_cards_never_crowd_out_the_answer(world, either_path):
    names = [f"tool_{n}_{'é' * 60}" for n in range(150)]
    script = Script().tool("list_tools", response=tools(APP, *names))
    for number in range(1100):
        script.tool("get_agent", {"displayName": f"{number} {'世' * 100}"})
    metrics = [{"label": "&" * 60, "value": "<" * 80}] * 30
    for number in range(12):
        script.tool("render_console_card", {"title": str(number), "metrics": metrics[: number * 3]})
    links = [
        f"w{n}x `{name}` [link](https://example.com/{n}/{'a' * 200})\n\n" for n, name in enumerate(names)
    ]
    world.answer_to(script.say("".join(links), chunk=5000, every=1))
    assert_whole(world, 150)
    assert len(world.answers) <= 7
    assert any(message.cards for message in world.answers)


@pytest.mark.parametrize("ended", ["NOT_FOUND", "FAILED_PRECONDITION"])
def test_a_stream_that_chat_ends_early_is_replaced(world, ended):
    world.chat.switches.ended_stream = ended
    world.ask(flowing())
    world.chat.end_stream(wait_for_text(world, 30).name)
    world.settle()
    assert_whole(world, 100)
    assert world.answers[0].stream


def test_text_that_an_ended_stream_left_behind_is_repeated_under_a_mark(world):
    world.chat.switches.expired_content = "stays"
    world.ask(flowing())
    world.chat.end_stream(wait_for_text(world, 30).name)
    world.settle()
    assert "may repeat" in world.answers[-1].readable
    assert numbers(world.answers[-1])[-1] == 99


def test_streams_that_all_end_sooner_than_documented_lose_no_word(world):
    world.chat.switches.stream_seconds = 20

    def excuse(process, point):
        for stream in world.chat.streams:
            stream.changed_unseen = True

    world.at_point = excuse
    world.answer_to(flowing(300, 120))
    assert_whole(world, 300)


@pytest.mark.parametrize("talkative", [True, False])
def test_after_a_minute_phones_get_one_note_with_progress_and_stop(world, talkative):
    world.ask(flowing(2000, 200) if talkative else Script().think("Reading").wait(200).say("Done."))
    world.run(58)
    assert world.answers == []
    world.run(6)
    [note] = world.answers
    assert (labels(note), note.thread) == (["Stop"], world.chat.streams[0].thread)
    assert ("Writing the answer" if talkative else "Reading") in note.readable
    world.settle()
    assert (len(calls(world.chat, "messages.create")), live(world)) == (1, [])


def test_the_note_follows_the_progress(world):
    world.ask(Script().think("Reading").wait(90).think("Comparing").wait(60))
    world.run(115)
    assert "Comparing" in world.answers[0].readable


def test_a_turn_that_has_committed_a_part_posts_no_note(world):
    world.answer_to(Script().say(prose(5000)).wait(100).say("Done."))
    assert [bool(message.stream) for message in world.answers] == [True, True]


def test_a_refused_note_does_not_harm_the_answer(world):
    world.chat.fail_next("messages.create", 403)
    [message] = world.answer_to(flowing(100, 90))
    assert message.stream
    assert_whole(world, 100)


def test_a_write_that_was_planned_before_an_outage_is_planned_again(world):
    world.ask(flowing(3000, 300))
    world.run(238)
    world.outage_until = world.now() + 65
    world.settle()
    assert numbers(*world.answers) == upto(3000)
