"""What holds for any source."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.chat.markdown import Rendering, escape
from tests.markdown.reading import (
    assert_safe,
    chunked,
    marks,
    message,
    render,
    rendered,
    size,
    tokens,
    visible,
)

EMPHASIS = ["*", "**", "***", "_", "__", "~~", "`", "``", " ", " ", "\n", "(", ")", ":", "\\", "&amp;", "a"]
MARKERS = [
    "\n",
    "\n",
    "\n\n",
    " ",
    "  ",
    "    ",
    "\t",
    "- ",
    "1. ",
    "7) ",
    "> ",
    "```\n",
    "~~~\n",
    "# ",
    "---",
]
OTHERS = ["|", "|a|b|\n|-|-|\n", "[", "]", "![", "](https://a.example)", "](x:y)", "https://b.example/", ". "]
HOSTILE = ["<", "&lt;", "&", "lt;", "chat-user", "<USERS/", ">", "<br>", "\r", "\x00", "\ud83d", "👍🏽", "。"]
ELEMENTS = ["\n<r>", "\n<r>\n ", "</r>\n", "```md\n"]


def documents(parts, longest=25):
    """Markup mixed with numbered words, each of which can be looked for in the output."""
    lists = st.lists(st.sampled_from([*parts, *[None] * (len(parts) // 3)]), min_size=4, max_size=longest)
    return lists.map(lambda chosen: "".join(part or f"w{i}q" for i, part in enumerate(chosen)))


anything = documents(EMPHASIS + MARKERS + OTHERS + HOSTILE + ELEMENTS)


@given(anything, st.integers(1, 7), st.booleans())
def test_pieces_depend_on_the_source_alone_and_every_draft_is_safe(source, step, cut_short):
    rendering = Rendering()
    final = render(source, cut_short=cut_short)
    for chunk in chunked(source, step):
        rendering.feed(chunk)
        assert rendering.pieces == final[: len(rendering.pieces)]
        assert_safe(message(rendering.pieces + rendering.draft()))
    rendering.finish(cut_short=cut_short)
    assert rendering.pieces == final


@given(anything)
def test_no_word_is_lost(source):
    parsed = tokens(rendered(source))
    seen = " ".join(token.content + token.info + token.attrs.get("href", "") for token in parsed)
    assert [word for word in re.findall(r"w\d+q", source) if word not in seen] == []


@given(documents(EMPHASIS + MARKERS + OTHERS[2:] + HOSTILE))
def test_a_piece_reads_the_same_in_any_message(source):
    pieces = render(source)
    alone = [marks(message([piece])) for piece in pieces]
    for start in range(len(pieces)):
        for end in range(start + 1, len(pieces) + 1):
            part = message(pieces[start:end])
            assert_safe(part)
            assert marks(part) == [mark for piece in alone[start:end] for mark in piece]


def wrapped(inner):
    markers = st.sampled_from(["*", "**", "***", "_", "__", "~~", "`"])
    frames = st.sampled_from(["{0}a {1} b{0}", "({0}a {1} b{0})", "{0}a {1} b:{0}", "{0}a\nb {1} c{0},"])
    phrases = st.lists(inner, min_size=1, max_size=3).map(" ".join)
    return st.builds(str.format, frames, markers, phrases)


@given(st.recursive(st.sampled_from(["c", "&amp;", "\\*", "**d**", "*e*"]), wrapped, max_leaves=6))
def test_inline_styles_between_words_are_those_of_commonmark(source):
    assert marks(rendered(source)) == marks(source)


@given(documents(EMPHASIS))
def test_every_character_that_commonmark_shows_is_shown(source):
    source = "a " + source.replace("\n", "\na ")
    shown = iter(visible(rendered(source)))
    assert all(character in shown for character in visible(source) if character not in "*_~")


@given(st.lists(st.lists(st.sampled_from(["  ", "   ", "- ", "1. ", "> ", "\t"]), max_size=3), max_size=8))
def test_nesting_is_that_of_commonmark(heads):
    source = "".join("".join(head) + "a\n" for head in heads)
    assert marks(rendered(source)) == marks(source)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(documents(EMPHASIS[:8] + OTHERS[2:] + HOSTILE, 4), st.integers(1, 250)), max_size=2)
)
def test_pieces_are_small_whatever_repeats(repeats):
    source = "a" + "".join(unit * count for unit, count in repeats)
    pieces = render(source)
    assert pieces == render(*chunked(source, 333))
    assert all(piece.text and size(piece) <= 3000 for piece in pieces)


@given(anything.filter(lambda text: not re.search("[\x00\ud83d]", text)))
def test_escaped_text_reads_as_itself(text):
    assert_safe(escape(text))
    assert visible(escape(text)) == "".join(text.split())
    assert "\n" not in escape(text)
