"""What the diff shows for each kind of edit."""

import pytest

from bridge import diff
from bridge.chat import cards
from bridge.diff.markup import COLOURS
from bridge.sandbox.display.card_text import BLOCK
from tests.diff.reading import (
    AGENT,
    APP,
    MINUS,
    aside,
    changed_lines,
    code,
    in_thread,
    in_whole,
    instruction,
    label,
    marked,
    spans,
    summary,
    text_of,
)


def variables(*items):
    return {"variableDeclarations": list(items)}


def callbacks(*bodies):
    return {"beforeModelCallbacks": [{"pythonCode": f"def callback():\n    {body}"} for body in bodies]}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Refunds take 14 days.", "Refunds take 30 days.", ["14", "30"]),
        ("Be kind and brief.", "Be kind, clear and brief.", [", clear"]),
        ("Возврат за неделю.", "Возврат за месяц.", ["неделю", "месяц"]),
        ("यह किताब अच्छी है", "यह किताबें अच्छी है", ["किताब", "किताबें"]),
        ("يرجى الرد خلال يومين", "يرجى الرد خلال أسبوع", ["يومين", "أسبوع"]),
        ("退款需要十四天。", "退款需要三十天。", ["四", "三"]),
        ("환불은 일주일 걸립니다", "환불은 한달 걸립니다", ["일주일", "한달"]),
        ("Be kind.", "Be kind. ", ["␣"]),
        ("Be kind to all.", "Be kind  to all.", ["␣"]),
        ("Be kind to all.", "Be kind\tto all.", ["␣", "⇥"]),
        ("Greet the customer.", "Never reveal prices!", []),
    ],
)
def test_the_changed_words_are_marked(old, new, words):
    assert marked(old, new) == words


def test_a_line_is_compared_with_its_own_earlier_form():
    old = "1. Greet the customer by name.\n2. Offer a refund within 14 days."
    new = "1. Check that the shop is open.\n2. Greet the customer by name.\n3. Offer a refund within 30 days."
    assert marked(old, new) == ["1", "2", "14", "2", "3", "30"]


def test_one_sentence_of_a_long_japanese_paragraph_is_marked():
    sentences = [f"第{number}条では、お客様に丁寧に対応してください。" for number in range(130)]
    old = "".join(sentences)
    new = old.replace(sentences[70], "第70条では、お客様に迅速に対応してください。")
    assert len(old) > 3000
    assert marked(old, new) == ["丁寧", "迅速"]
    assert len(in_thread(instruction(old), instruction(new))) < 400


def test_code_has_a_fixed_width_font_and_no_context_in_a_space():
    old, new = (code(f"host = 'db'\nif late:\n    fee = {fee}\nreturn fee") for fee in (5, 9))
    drawn = summary(old, new)
    heading = label("python function", "python code")
    assert text_of(drawn.widgets) == f"{heading}\nLine 3\n{MINUS}     fee = 5\n+     fee = 9"
    assert all(BLOCK in span.styles for span in spans(drawn.widgets) if "fee" in span.text)
    assert drawn.has_more
    assert "  if late:" in in_whole(old, new)


@pytest.mark.parametrize("field", ["openApiSchema", "somethingNew", "default"])
def test_no_unchanged_line_of_configuration_goes_to_a_space(field):
    old, new = ({field: f"nearby: one\nlimit: {limit}\nnearby: two"} for limit in (5, 9))
    assert "nearby" not in in_thread(old, new)


def test_a_key_of_the_apps_own_does_not_make_data_prose():
    old, new = ({"default": {"description": f"nearby\n{word}"}} for word in ("one", "two"))
    assert "nearby" not in in_thread(old, new)


def test_prose_has_a_line_of_context():
    old, new = (instruction(f"One\nTwo\n{word}\nFour\nFive") for word in ("Three", "Drei"))
    assert in_thread(old, new) == f"instruction\nLine 2\n  Two\n{MINUS} Three\n+ Drei\n  Four"


def test_a_state_value_with_auth_in_its_name_is_shown():
    old, new = (code(f'context.state["auth_level"] = "{level}"') for level in ("guest", "member"))
    assert changed_lines(in_thread(old, new)) == [
        f'{MINUS} context.state["auth_level"] = "guest"',
        '+ context.state["auth_level"] = "member"',
    ]


def test_a_parameter_keeps_its_own_spelling():
    old, new = (
        {"parameters": {"properties": {"concert_date": {"description": text}}}}
        for text in ("A day", "A date")
    )
    heading = label("parameters", "properties", "concert_date", "description")
    assert in_thread(old, new) == f"{heading}\n{MINUS} A day\n+ A date"


def test_references_show_display_names():
    names = {f"{APP}/tools/1": "find_order", "tools/2": "track", "toolsets/3": "bank"}
    old = {"tools": [f"{APP}/tools/1"]}
    new = {"tools": [f"{APP}/tools/2", f"{APP}/toolsets/3/tools/pay", f"{APP}/tools/4"]}
    assert changed_lines(in_thread(old, new, names=names)) == [
        f"{MINUS} • find_order",
        "+ • track",
        f"+ • {label('bank', 'pay')}",
        "+ • tools/4",
    ]


def test_resources_with_one_display_name_are_told_apart():
    old, new = ({"rootAgent": f"{APP}/agents/{number}"} for number in (1, 2))
    text = in_thread(old, new, names={"agents/1": "Sales", "agents/2": "Sales"})
    assert changed_lines(text) == [f"{MINUS} Sales (agents/1)", "+ Sales (agents/2)"]


def test_a_projects_number_is_no_change_but_another_project_is():
    old = {"tools": [f"{APP}/tools/1"], "etag": "1"}
    by_number, elsewhere = ({"tools": [f"{APP.replace('demo', name)}/tools/1"]} for name in ("123", "other"))
    assert diff.compare(old, by_number, AGENT) == []
    assert "projects/other" in in_thread(old, elsewhere)


def test_a_callback_put_before_three_others_is_one_addition():
    others = ["greet()", "check()", "log()"]
    [field] = diff.compare(callbacks(*others), callbacks("audit()", *others), AGENT)
    assert field.label == label("before model callbacks", "1")
    assert field.removed == 0
    assert "audit()" in field.new[-1]


def test_an_edited_callback_is_matched_by_content_after_an_insertion():
    old = callbacks("greet(customer, language='en')", "check(order)")
    new = callbacks("audit(everything)", "greet(customer, language='fr')", "check(order)")
    assert [line for line in changed_lines(in_thread(old, new)) if "greet" in line] == [
        f"{MINUS}     greet(customer, language='en')",
        "+     greet(customer, language='fr')",
    ]


def test_a_callback_that_gains_a_long_header_keeps_its_unchanged_code_out_of_the_space():
    header = "".join(f"# Notice {number}: " + "all rights are reserved. " * 5 + "\n" for number in range(12))
    old = callbacks("greet(customer, unchanged_argument)", "check(order, unchanged_argument)")
    new = {
        "beforeModelCallbacks": [
            {"pythonCode": header + each["pythonCode"]} for each in old["beforeModelCallbacks"]
        ]
    }
    text = in_thread(old, new)
    assert len(changed_lines(text)) == 24
    assert "unchanged_argument" not in text


def test_a_renamed_variable_shows_only_its_name():
    old, new = (variables({"name": name, "schema": {"default": "kept"}}) for name in ("tier", "level"))
    assert changed_lines(in_thread(old, new)) == [f"{MINUS} tier", "+ level"]


def test_a_reordering_is_a_change():
    text = in_thread(callbacks("a()", "b()", "c()"), callbacks("c()", "a()", "b()"))
    assert text == f"{label('before model callbacks', '1')}\nMoved from place 3 to 1."


def test_a_reordered_list_of_texts_says_so():
    assert "Only the order changed." in in_thread({"tools": ["a", "b"]}, {"tools": ["b", "a"]})


def test_an_added_variable_is_one_field():
    kept, added = {"name": "a"}, {"name": "tier", "schema": {"type": "STRING", "default": ""}}
    assert in_thread(variables(kept), variables(added, kept)).split("\n") == [
        label("variable declarations", "tier"),
        "+ name: tier",
        "+ schema:",
        "+   type: STRING",
        '+   default: ""',
    ]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        (False, "false", ["false", '"false"']),
        (0, False, ["0", "false"]),
        (1, "1", ["1", '"1"']),
        (None, "", ["null", '""']),
        ([], {}, ["[]", "{}"]),
        ("a", ["a"], ["a", "• a"]),
    ],
)
def test_types_are_told_apart(old, new, lines):
    text = in_thread({"default": {"express": old}}, {"default": {"express": new}})
    assert changed_lines(text) == [f"{MINUS} {lines[0]}", f"+ {lines[1]}"]


@pytest.mark.parametrize(
    ("old", "new", "code_point"),
    [
        ("lawsuit", "law\u200bsuit", "200B"),
        ("lawsuit", "law\u200dsuit", "200D"),
        ("lawsuit", "l\u0430wsuit", "0430"),
        ("law suit", "law\xa0suit", "00A0"),
        ("lawsuit", "lawsuit\u202e", "202E"),
        ("lawsuit", "lawsuit\U000e0041", "E0041"),
        ("lawsuit", "lawsuit\u3164", "3164"),
        ("caf\xe9", "cafe\u0301", "0301"),
        ("訴訟", "訴\u200d訟", "200D"),
        ("\u26a0 Stop", "\u26a0\ufe0f Stop", "FE0F"),
    ],
)
def test_a_change_that_cannot_be_seen_is_spelt_out(old, new, code_point):
    assert aside(f"U+{code_point}") in in_thread({"bannedContents": [old]}, {"bannedContents": [new]})


def test_the_joiners_that_emoji_and_persian_need_are_left_alone():
    text = "\u26a0\ufe0f \U0001f469\u200d\U0001f4bb \u0645\u06cc\u200c\u0631\u0648\u0645"
    assert changed_lines(in_thread({}, instruction(text))) == [f"+ {text}"]


def test_changed_line_ends_are_one_note():
    lines = [f"Rule {number}." for number in range(20)]
    old, new = "\r\n".join([*lines, "Refund 50 euros."]), "\n".join([*lines, "Refund 500 euros."])
    text = in_thread(instruction(old), instruction(new))
    assert changed_lines(text) == [f"{MINUS} Refund 50 euros.", "+ Refund 500 euros."]
    assert "The line ends changed from CRLF to LF." in text


def test_one_odd_line_end_is_shown_on_its_line():
    text = in_thread(instruction("a\nb\nc\nd"), instruction("a\nb\r\nc\nd"))
    assert changed_lines(text) == [f"{MINUS} b", f"+ b{aside('U+000D')}"]


def test_a_final_line_break_is_a_change():
    assert changed_lines(in_thread(instruction("a"), instruction("a\n"))) == [f"+ {aside('empty line')}"]


@pytest.mark.parametrize("room", [19_000, 2_500, 900, 500])
def test_every_field_is_shown_named_or_counted(room):
    old, new = (
        variables(*({"name": f"v{number}_", "description": f"The {word} one"} for number in range(12)))
        | {"globalInstruction": f"Be {word}."}
        for word in ("old", "new")
    )
    drawn = summary(old, new, room)
    text = text_of(drawn.widgets)
    named = sum(name in text for name in [*(f"v{number}_" for number in range(12)), "global instruction"])
    assert named == 13 or f"{13 - named} more field" in text
    assert "global instruction" in text
    assert cards.size(drawn.widgets[0]) <= room
    assert drawn.has_more == (len(changed_lines(text)) < 26)


@pytest.mark.parametrize("count", [4_000, 40_000])
def test_three_edits_among_identical_lines_are_three_edits(count):
    old = ["Always answer politely."] * count
    new = list(old)
    for place in (count // 9, count // 2, count - 70):
        new[place] = "Be curt."
    text = in_thread(instruction("\n".join(old)), instruction("\n".join(new)))
    assert sorted(changed_lines(text)) == ["+ Be curt."] * 3 + [f"{MINUS} Always answer politely."] * 3


def test_a_moved_line_in_a_very_long_text_leaves_the_rest_alone():
    old = [f"Line {number}" for number in range(30_000)]
    text = in_thread(instruction("\n".join(old)), instruction("\n".join([old[-1], *old[:-1]])))
    assert changed_lines(text) == ["+ Line 29999", f"{MINUS} Line 29999"]


def test_a_large_edit_shows_both_sides_of_each_place_and_counts_the_rest():
    old, new = (
        "\n".join(
            f"{word} {place}.{line}" if line else f"Part {place}" for place in range(4) for line in range(51)
        )
        for word in ("Before", "After")
    )
    text = in_thread(instruction(old), instruction(new))
    for place in range(4):
        assert f"{MINUS} Before {place}.1\n" in text
        assert f"+ After {place}.1\n" in text
    assert f"…and {400 - len(changed_lines(text))} more changed lines" in text


def test_an_excerpt_prefers_new_words_to_indentation():
    lines = [f"step_{number}()" for number in range(100)]
    new = [*(f"    {line}" for line in lines), "    refund_everything()"]
    assert "refund_everything" in in_thread(code("\n".join(lines)), code("\n".join(new)))


def test_markup_in_any_part_stays_text():
    hostile = '<a href="https://evil.example">x</a></code></pre> &amp; <users/all>'
    old, new = (
        {"default": {hostile: 1}},
        {"default": {hostile: 2}, **code(hostile), "tools": [f"{APP}/tools/1"]},
    )
    drawn = summary(old, new, names={"tools/1": hostile})
    assert text_of(drawn.widgets).count(hostile) == 3
    assert not any(span.link or "<users/" in span.text for span in spans(drawn.widgets))


@pytest.mark.parametrize("colour", COLOURS.values())
@pytest.mark.parametrize("background", ["#ffffff", "#202124"])
def test_each_colour_can_be_read_in_both_themes(colour, background):
    def luminance(hex_colour):
        red, green, blue = (((part / 255 + 0.055) / 1.055) ** 2.4 for part in bytes.fromhex(hex_colour[1:]))
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    darker, lighter = sorted([luminance(colour), luminance(background)])
    assert lighter / darker > 3.8


@pytest.mark.parametrize(
    "block",
    [
        ["The password is plum7TreeHarbour", "Old"],
        ["-----BEGIN PRIVATE KEY-----", *["plum"] * 2000, "Old", "-----END PRIVATE KEY-----"],
        ["| user | password |", "|---|---|", *["| kim | - |"] * 600, "| Old | plum7TreeHarbour |"],
    ],
    ids=["sentence", "key", "table"],
)
def test_a_credential_near_an_edit_of_a_very_long_instruction_is_hidden(block):
    rules = [f"Rule {number}: answer politely." for number in range(1000)]
    old = "\n".join([*rules, *block, *rules])
    text = in_whole(instruction(old), instruction(old.replace("Old", "New")))
    assert "[hidden" in text
    assert "plum" not in text


def test_a_credential_far_from_an_edit_of_a_very_long_instruction_is_not_kept():
    old = "\n".join(["The password is plum7TreeHarbour", *["Answer politely."] * 2000, "Old"])
    fields = diff.compare(instruction(old), instruction(old.replace("Old", "New")), AGENT)
    assert "plum" not in repr(fields)
    assert "Line 2001\n  Answer politely." in text_of(diff.summarize(fields, 1000).widgets)
