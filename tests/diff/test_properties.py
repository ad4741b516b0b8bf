"""A diff never hides or invents a change, whatever the two sides are."""

import json

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from bridge import diff
from bridge.chat import cards
from tests.diff.applying import apply_drawn, apply_fields
from tests.diff.reading import AGENT, MINUS, code, in_thread, in_whole, instruction, summary, text_of

quick = settings(max_examples=100)

PIECES = [
    "a",
    "b ",
    "Be kind. ",
    "\n",
    "\n",
    "\nc\n",
    "\n\n",
    "\r\n",
    "\r",
    " ",
    "\t",
    "\u2003",
    "\u200b",
    "\u200d",
]
PIECES += ["\u0430", "\xe9", "e\u0301", "日本", "😀", "<b>", "&amp;", "+ ", MINUS, "\u2039U+200B\u203a", "␣"]
pieces = st.lists(st.sampled_from(PIECES), max_size=25)
long_pieces = st.lists(st.sampled_from(["word " * 300, "<" * 3000, "\nline" * 9, "x", "\n"]), max_size=12)

words = st.sampled_from(["", "a", "b", "a: b", "• a", "|", "false", "0", '"a"', "[]", "a\nb", "a\n\n  c\n"])
values = st.recursive(
    st.sampled_from([None, False, True, 0, 1, 1.5]) | words,
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["name", "x", "y"]), inner, max_size=3)
    ),
    max_leaves=10,
)


@st.composite
def edited(draw, parts):
    """Two lists, of which the second is the first with a few stretches replaced."""
    old = draw(parts)
    new = list(old)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(new)))
        new[start : start + draw(st.integers(0, 2))] = draw(parts)[:2]
    return old, new


texts = (edited(pieces) | edited(long_pieces)).map(lambda sides: ["Start" + "".join(each) for each in sides])
sides = st.tuples(values, values) | edited(st.lists(values, max_size=5))
sides |= st.lists(values, max_size=5).flatmap(lambda items: st.tuples(st.just(items), st.permutations(items)))


def as_json(value):
    return json.dumps(value, sort_keys=True)


@quick
@given(texts, st.sampled_from([instruction, code]))
def test_applying_the_pages_of_a_text_gives_the_new_side(texts, field):
    old, new = texts
    assert apply_drawn(old, in_whole(field(old), field(new))) == new


@quick
@given(sides)
def test_applying_the_fields_of_a_structure_gives_the_new_side(sides):
    old, new = ({"default": {"x": side}} for side in sides)
    assert as_json(apply_fields(old, diff.compare(old, new, AGENT))) == as_json(new)


@quick
@given(sides | texts)
def test_two_different_sides_never_look_the_same(sides):
    old, new = ({"default": {"x": side}} for side in sides)
    assume(as_json(old) != as_json(new))
    text = in_whole(old, new)
    removed, added = ([line[1:] for line in text.split("\n") if line[:1] == sign] for sign in (MINUS, "+"))
    # The same lines may leave one place and arrive at another, which a second label or position then names.
    other_lines = [line for line in text.split("\n") if line[:1] not in ("", MINUS, "+")]
    assert removed != added or len(other_lines) > 1
    assert in_thread(old, new) != "No field differs."


@quick
@given(st.lists(words | st.sampled_from(PIECES), min_size=2, max_size=2, unique=True), values)
@example(["\n", "\r\n"], [])
def test_two_different_results_of_one_edit_never_look_the_same(results, old):
    one, other = (in_whole({"default": {"x": old}}, {"default": {"x": result}}) for result in results)
    assert one != other


@quick
@given(texts, st.integers(100, 20_000))
def test_every_drawing_fits(texts, room):
    old, new = map(instruction, texts)
    [widget] = summary(old, new, room).widgets
    assert cards.size(widget) <= room
    for page in diff.paginate(diff.compare(old, new, AGENT)):
        assert cards.size(page) < 25_000
        assert text_of(page)
