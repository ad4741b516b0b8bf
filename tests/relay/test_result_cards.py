"""Cards whose every value a model wrote."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bridge.sandbox.assistant import Script
from tests.scenes import card_html, read
from tests.simulation.world import World
from tests.story import numbers, prose, upto


def card(script=None, **arguments):
    return (script or Script()).tool("render_console_card", arguments, wrapped=True)


def drawn(world, script):
    [answer] = world.answer_to(script.say("Here."))
    return read(answer).splitlines()[1:]


def test_metrics_a_chart_and_a_table(world, either_path):
    script = card(
        title="Run 7",
        summary="Mostly fine.",
        metrics=[{"label": "Passed", "value": "75%"}, {"label": "Errors", "value": 0}],
        table_columns=[{"field": "case", "header": "Case"}, {"field": "result", "header": "Result"}],
        table_rows=[{"result": "PASS", "case": "Refund"}],
        chart={
            "data": {"values": [{"kind": "Good", "n": 3}, {"kind": "Bad", "n": 1}]},
            "encoding": {"x": {"field": "kind"}, "y": {"field": "n", "type": "quantitative"}},
        },
    )
    assert drawn(world, script) == [
        *("Run 7", "Mostly fine.", "Passed: 75%", "Errors: 0"),
        *("████████████ Good: 3", "████░░░░░░░░ Bad: 1", "Refund", "Result: PASS"),
    ]


@pytest.mark.parametrize(
    ("chart", "line"),
    [({"data": {"values": [{"a": "b"}]}}, "a: b"), ({"layer": []}, "A chart can't be drawn here.")],
)
def test_a_chart_without_numbers_becomes_text(world, chart, line):
    assert drawn(world, card(chart=chart)) == [line]


@pytest.mark.parametrize("x", ["quantitative", "ordinal", None])
def test_a_chart_plots_its_amounts_and_not_its_numbered_labels(world, x):
    values = [{"week": 1, "rate": 80}, {"week": 2, "rate": 20}, {"week": 3, "rate": None}]
    encoding = x and {"x": {"field": "week", "type": x}, "y": {"field": "rate", "type": "quantitative"}}
    lines = drawn(world, card(chart={"data": {"values": values}, "encoding": encoding}))
    assert lines == ["████████████ 1: 80", "███░░░░░░░░░ 2: 20", "░░░░░░░░░░░░ 3: none"]


def test_a_row_that_strays_from_the_columns_keeps_its_cells_and_their_labels(world):
    columns = [{"field": "a", "header": "A"}, {"field": "b", "header": "B"}]
    lines = drawn(world, card(table_columns=columns, table_rows=[{"a": "x", "c": "extra"}, {"b": "only"}]))
    assert lines == ["x", "c: extra", "B: only"]


def test_a_surface_keeps_lines_that_repeat(world):
    lines = ["Test A", "Passed", "Test B", "Passed"]
    assert drawn(world, Script().ui([{"text": line} for line in lines])) == lines


@pytest.mark.parametrize(
    "arguments", [{"metrics": {"Passed": "75%"}}, {"metrics": ["Passed: 75%"]}, {"table_rows": {"a": "75%"}}]
)
def test_values_of_another_shape_become_text(world, arguments):
    assert "75%" in "".join(drawn(world, card(**arguments)))


def test_what_does_not_fit_in_the_card_is_counted(world, either_path):
    script = Script()
    for _ in range(5):
        card(script, metrics=[{"label": "m", "value": 1}] * 20, table_rows=[{"a": 1}] * 20)
    lines = drawn(world, script)
    assert {"…and 8 more metrics", "…and 5 more rows"} <= set(lines)
    assert lines[-1].endswith("more items, for which there is no room")
    assert world.answers[0].lost_widgets == 0


def test_a_large_card_after_a_long_answer_loses_neither(world, either_path):
    rows = [dict.fromkeys("abcdefgh", "語" * 500)] * 15
    answers = world.answer_to(card(title="Large", table_rows=rows).say(prose(4000)))
    assert numbers(*answers) == upto(4000)
    assert "Large" in read(answers[-1])


@pytest.mark.parametrize("mime_type", ["application/a2ui+json", "application/json+a2ui"])
def test_a_surface_gives_its_text_lists_and_web_links(world, mime_type):
    components = [
        {"id": "a", "component": "Text", "text": {"literalString": "Next steps"}},
        {"items": ["Fix", "Rerun"]},
        {"url": "https://example.com/run"},
        {"url": "javascript:alert(1)"},
    ]
    script = Script().ui([{"updateComponents": {"components": components}}], mime_type)
    assert drawn(world, script) == ["Next steps", "• Fix", "• Rerun", "https://example.com/run"]


@pytest.mark.parametrize("payload", ["{", "[" * 100_000, "9" * 5000], ids=["cut", "deep", "long number"])
def test_an_unreadable_surface_is_named(world, payload):
    assert drawn(world, Script().ui(payload)) == ["The assistant sent a view that can't be drawn here."]


def assert_survives(script):
    with World() as world:
        [answer] = world.answer_to(script.say("Here."))
    assert (answer.readable, answer.lost_widgets, world.chat.refusals) == ("Here.", 0, [])
    assert not any("<i>" in field or "<users/" in field for field in card_html(answer))


KEYS = st.sampled_from(
    ["label", "value", "field", "header", "type", "text", "url", "items", "literalString", "a", ""]
)
LEAVES = st.one_of(
    st.sampled_from([None, True, 0, -1, 2**63 - 1, 1e308, 5e-324, "nan", "1e999", "a", "quantitative"]),
    st.sampled_from(["<i><users/all>", "&" * 40_000, "😀" * 999, "\x00\u202e", 'https://a.test/"><i>']),
    st.text(max_size=5),
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3), max_leaves=5
)
OBJECTS = st.lists(st.dictionaries(KEYS, VALUES, max_size=3), max_size=3) | VALUES
CHARTS = st.fixed_dictionaries(
    {"data": st.fixed_dictionaries({"values": OBJECTS})},
    optional={"encoding": st.dictionaries(KEYS, VALUES, max_size=2)},
)
FIELDS = dict.fromkeys(("title", "summary", "metrics", "table_columns", "table_rows"), OBJECTS)


@settings(max_examples=30)
@given(st.fixed_dictionaries({}, optional=FIELDS | {"chart": CHARTS | VALUES}))
@example({"chart": {"data": {"values": [{"a": 1e308}, {"a": -1e308}, {"a": 5e-324}]}}})
def test_no_arguments_fail_the_turn(arguments):
    assert_survives(card(**arguments))


@settings(max_examples=25)
@given(OBJECTS)
def test_no_surface_fails_the_turn(payload):
    assert_survives(Script().ui([payload]))


@pytest.mark.parametrize(
    "value", [10**30, 10**400, "\ud83d"], ids=["long", "beyond a float", "half an emoji"]
)
def test_values_that_strain_json_do_not_fail_the_turn(value):
    assert_survives(card(title=value, chart={"data": {"values": [{"a": value}]}}))


@pytest.mark.parametrize("key", ["text", "url"])
def test_half_an_emoji_in_a_surface_does_not_fail_the_turn(key):
    assert_survives(Script().ui([{key: "https://a.test/\ud83d"}]))
