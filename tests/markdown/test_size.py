"""Huge answers: small pieces, whole characters, and work in proportion."""

import gc
import sys
import tracemalloc

import pytest
from markdown_it.parser_inline import ParserInline

from bridge.chat.markdown import Rendering
from bridge.chat.markdown.work import MAX_WORK
from tests.markdown.reading import assert_safe, chunked, marks, message, render, size, streamed

SHAPES = {
    "list": ("", "- an item with **bold** text and a few more words\n"),
    "wide table": ("|a|b|\n|-|-|\n", "|x|a cell that is much too wide for any phone|\n"),
    "narrow table": ("|a|b|\n|-|-|\n", "|some words|some more words|\n"),
    "code": ("```\n", "value = compute(value, step)\n"),
    "quote": ("", "> a quoted line with a few more words\n"),
    "paragraph": ("", "A sentence with `code` and a few more words. "),
    "open bold": ("**", "word "),
    "word": ("", "é"),
    "line of code": ("```\n", "word "),
    "row": ("|a|\n|-|\n|", "word "),
}
COSTLY = [
    *[("a ", unit) for unit in ("*a ", "~~a ", "`a ", "[a](", "<a", "&amp;", "\\*", "。a")],
    *[("", unit) for unit in ("a\n", "#\na\n", "> - > 1. a\n", "a|b\n-|-\n\n", "<a>b\n", "<users/")],
    ("```\n", "a\n"),
    ("<a>\n", " a\n"),
    ("123456789. " * 8, "a\n"),
    ("|a|\n|-|\n|", "*a |"),
    ("|" + "*a*`b`" * 30 + "|\n|-|\n", "|a|\n"),
]


@pytest.fixture
def little_work(monkeypatch):
    """The bounds for an answer of 5,000 characters, in place of a million."""
    monkeypatch.setattr("bridge.chat.markdown.rendering.MAX_WORK", MAX_WORK // 200)
    monkeypatch.setattr("bridge.chat.markdown.rendering.FREE_REREADING", 500)


def chunks(shape, length):
    start, unit = SHAPES[shape]
    return chunked(start + unit * (length // len(unit)), 200)


def calls_to_render(chunks):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event == "call"

    rendering = Rendering()
    previous = sys.getprofile()
    gc.disable()  # other tests' garbage has finalizers, which would be counted
    sys.setprofile(count)
    try:
        for chunk in chunks:
            rendering.feed(chunk)
            rendering.draft()
        rendering.finish()
    finally:
        sys.setprofile(previous)
        gc.enable()
    return calls


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "row"])
def test_ten_times_the_answer_takes_at_most_eleven_times_the_calls(shape):
    assert calls_to_render(chunks(shape, 60_000)) <= 11 * calls_to_render(chunks(shape, 6000))


@pytest.mark.parametrize(("start", "unit"), COSTLY, ids=ascii)
def test_past_the_bound_a_costly_answer_takes_next_to_no_work(little_work, start, unit):
    short, long = (start + unit * (length // len(unit)) for length in (12_000, 32_000))
    pieces = render(long)  # first, so that what is set up on first use isn't counted
    assert calls_to_render([long]) - calls_to_render([short]) < 2000
    assert pieces == render(*chunked(long, 37))
    assert len(pieces) < 2500
    assert max(map(size, pieces)) <= 3000
    assert len(streamed(pieces)) < 3 * len(long)


@pytest.mark.parametrize("unit", ["*w{}q ", "- w{}q\n```\n", "|w{}q", "`w{}q <users/all>\n\n\n"])
def test_past_the_bound_every_word_still_shows_and_is_safe(little_work, unit):
    output = message(render("".join(map(unit.format, range(2000)))))
    assert output.endswith("\n```")
    assert [number for number in range(2000) if f"w{number}q" not in output] == []
    assert_safe(output)


def test_blank_lines_past_the_bound_fill_no_messages(little_work):
    assert len(streamed(render("\n" * 50_000 + "a"))) < 500


@pytest.mark.parametrize("shape", ["list", "code", "quote", "paragraph"])
def test_an_ordinary_answer_is_within_the_bound(monkeypatch, shape):
    unbounded = render(*chunks(shape, 20_000))
    monkeypatch.setattr("bridge.chat.markdown.rendering.MAX_WORK", MAX_WORK // 50)
    assert render(*chunks(shape, 20_000)) == unbounded


@pytest.mark.parametrize("source", ["[a" * 1000, "*a* " * 50 + "**" + "`b` " * 450, "-" * 2000], ids=len)
def test_tiny_feeds_are_read_together_once_they_have_cost_too_much(little_work, source):
    assert calls_to_render(source) < 20 * calls_to_render([source]) + 8 * len(source)


def test_a_table_of_200_columns_is_kept_in_little_memory(monkeypatch):
    monkeypatch.setattr("bridge.chat.markdown.rendering.MAX_WORK", MAX_WORK // 20)
    source = "|h" * 200 + "\n" + "|-" * 200 + "\n" + ("|a" * 200 + "\n") * 122
    tracemalloc.start()
    try:
        render(source)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 40 * len(source)


@pytest.mark.parametrize("template", ["[" + "a\n" * 50 + "]({})", "|[h]({})|\n|-|\n" + "|a|\n" * 50], ids=len)
def test_an_address_is_not_repeated(template):
    assert message(render(template.format("https://a.example"))).count("https://a.example") == 1


@pytest.mark.parametrize("shape", ["list", "paragraph", "open bold"])
def test_a_feed_hands_the_parser_a_bounded_amount(shape, monkeypatch):
    parse, handed = ParserInline.parse, []

    def counting(self, source, *arguments):
        handed[-1] += len(source)
        return parse(self, source, *arguments)

    monkeypatch.setattr(ParserInline, "parse", counting)
    rendering = Rendering()
    for chunk in chunks(shape, 30_000):
        handed.append(0)
        rendering.feed(chunk)
        rendering.draft()
    assert 0 < max(handed) <= 8000


@pytest.mark.parametrize("shape", SHAPES)
def test_pieces_are_small_and_hold_every_word(shape):
    source = "".join(chunks(shape, 20_000))
    pieces = render(source)
    assert max(map(size, pieces)) <= 3000
    word = max(SHAPES[shape][1].replace("|", " ").split(), key=len)
    assert message(pieces).count(word) == source.count(word)


@pytest.mark.parametrize("start", ["a", "**a", "```\na", "|a|\n|-|\n|a"])
@pytest.mark.parametrize("cluster", ["👨\u200d👩\u200d👧", "🇩🇪", "👍🏽", "e\u0323\u0301", "1\ufe0f\u20e3"])
def test_a_hard_cut_splits_no_character(start, cluster):
    pieces = render(start + cluster * 3000)
    assert len(pieces) > 1
    assert sum(piece.text.count(cluster) for piece in pieces) == 3000


@pytest.mark.parametrize(("marker", "style"), [("**", "strong"), ("`", "code")])
def test_a_style_too_long_for_one_piece_goes_on_in_the_next(marker, style):
    found = marks(message(render(marker + "word " * 1000 + "word" + marker)))
    assert [mark.styles for mark in found] == [{style}] * 4004


def test_the_deepest_nesting_leaves_room_for_the_longest_text():
    markers = "123456789. " * 8
    indent = " " * len(markers)
    source = f"{markers}{'`' * 40}{'x' * 30}\n{indent}a\n" + "\n" * 50 + indent + "😀" * 2000
    source += f"\n{indent}{'`' * 40}\n{indent}{'😀' * 600}\n\n[a](https://a.example/{'&' * 1900})"
    assert max(map(size, render(source))) <= 3000
