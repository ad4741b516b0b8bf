"""What each kind of Markdown becomes."""

import pytest

from bridge.chat.markdown import Link, Seam, Style, defuse, escape
from tests.markdown.reading import assert_safe, message, render, rendered

Z = "\u200b"
RULE = "─" * 12

BLOCKS = [
    ("## Plan ##\nText", "**Plan**\n\nText"),
    ("### **Plan**", "**Plan**"),
    ("# Use **the `lookup` tool** now", "**Use the `lookup` tool now**"),
    ("Plan\n====\n\nOther\n---", "**Plan**\n\n**Other**"),
    ("One. Two.\n---", f"One. Two.\n\n{RULE}"),
    ("a\n\n***\n\nb", f"a\n\n{RULE}\n\nb"),
    ("a\nb\\\nc\r\nd", "a  \nb  \nc  \nd"),
    ("* a\n    + b\n\n        c\n* d", "- a\n  - b\n\n    c\n- d"),
    ("1. a\n1. b\n1. c", "1. a\n2. b\n3. c"),
    ("3. a\n4. b\n9. c\n10. d", "3. a\n4. b\n9) c\n10) d"),
    ("1. a\n7) b", "1. a\n7) b"),
    ("- a\n\n  5. b", "- a\n\n  5. b"),
    ("42.", f"42. {Z}"),
    ("Since\n2020. And", "Since  \n2020\\. And"),
    ("> a\nb\n>\n> - c", "> a  \n> b\n>\n> - c"),
    ("1. a\n   ```py\n   x\n\n   \ty\n   ```\n2. b", "1. a\n\n   ```py\n   x\n\n   \ty\n   ```\n2. b"),
    ("    a\n\n      b", "```\na\n\n  b\n```"),
    ("````md\n```\n````", "````md\n```\n````"),
    ("~~~\n```\n~~~", f"```\n{Z}```\n```"),
    ("```py title=a.py\nx", "title=a.py\n\n```py\nx\n```"),
    ("```hello", "```\nhello\n```"),
    ("<div>\nhello\n</div>", "````\n<div>\nhello\n</div>\n````"),
    ('[1]: https://a.example "Title"', '[1]\\: https://a.example "Title"'),
    ("> " * 10 + "deep", "> " * 8 + "deep"),
    ("- " * 10 + "deep", "- " * 8 + "\\- - deep"),
    (" \n\n", ""),
]

INLINE = [
    ("__a__ _b_ ~~c~~ ***d***", "**a** *b* ~~c~~ ***d***"),
    ("**a\nb**", "**a**  \n**b**"),
    ("**a:** **b**", "**a:** **b**"),
    ("snake_case, 2 * 3, a < b, R&D, [soft], C:\\dir", "snake_case, 2 * 3, a < b, R&D, [soft], C:\\dir"),
    ("\\*a\\* &amp;lt; \\[a](b)", "\\*a\\* &amp;lt; [a]\\(b)"),
    ("<long pause> `<long pause> & [soft]`", "\\<long pause> `<long pause> & [soft]`"),
    ("<std::vector>", "\\<std::vector>"),
    ("`` a`b ``", "``a`b``"),
    ("**注意\uff1a**请看。再见。", "**注意\uff1a**\u200a请看。再见。"),
    ("See https://a.example/b_c?d=1&e=2.", "See https://a.example/b_c?d=1&e=2."),
    ("https://a.example/_b_/c", "[https://a.example/\\_b\\_/c](https://a.example/_b_/c)"),
    ("![A chart](https://a.example/c.png)", "[A chart](https://a.example/c.png)"),
    ("![](https://a.example/c.png)", "[image](https://a.example/c.png)"),
    ('[a](https://a.example/(b) "Title")', "[a](https://a.example/(b)) (Title)"),
    ("[a](mailto:a@b.example)", "[a](mailto:a@b.example)"),
    ("[a](javascript:alert(1)) [b](docs/b.md)", "a (javascript:alert(1)) b (docs/b.md)"),
    ("a\x00b\ud800c&#0;", "a\ufffdb\ufffdc\ufffd"),
]

WIDE = "a cell that is much too wide for any phone"
TABLES = [
    (
        "| Fruit | Qty |\n|:--|--:|\n| 苹果 | 3 |\n| **pear** | 12 |\nAfter",
        "```\nFruit  Qty\n─────  ───\n苹果     3\npear    12\n```\n\nAfter",
    ),
    ("a | b\n--|--\n1 | 2", "```\na  b\n─  ─\n1  2\n```"),
    ("Intro\n|a|b|\n|-|-|", "Intro\n\n```\na  b\n─  ─\n```"),
    ("- x\n\n  |a|\n  |-|\n  |1|", "- x\n\n  ```\n  a\n  ─\n  1\n  ```"),
    (
        f"|Name|Note|\n|-|-|\n|x|`y`|\n|z|{WIDE}|",
        f"- **Name: x**  \n  Note: `y`\n- **Name: z**  \n  Note: {WIDE}",
    ),
    ("|a|b|\n|-|-|\n|1|x<BR/>y `<br>`|", "- **a: 1**  \n  b: x  \n  y `<br>`"),
    ("|a|b|\n|-|-|\n|1|2|extra|", "- **a: 1**  \n  b: 2  \n  extra"),
    ("|a|b|\n|-|-|\n|1|[x](https://a.example)|", "- **a: 1**  \n  b: [x](https://a.example)"),
    ("|a|b|\n|-|-|\n|`x|y`|p\\|q|", "```\na    b\n───  ───\nx|y  p|q\n```"),
    (f"|a|empty|\n|-|-|\n|{WIDE}||", f"- **a: {WIDE}**\n\nempty"),
    ("|a|b|\n|-|", "|a|b|  \n\\|-|"),
]


@pytest.mark.parametrize(("source", "expected"), BLOCKS + INLINE + TABLES, ids=ascii)
def test_output_is_the_same_whole_and_letter_by_letter(source, expected):
    assert rendered(source) == expected
    assert render(*source) == render(source)
    assert_safe(expected)


@pytest.mark.parametrize("tag", ["chat-user data-user='users/all'", "/Chat-Citation", "USERS/all"])
@pytest.mark.parametrize(
    "template",
    [
        "<{}>",
        "&lt;{}>",
        "&#x3c;{}>",
        "\\<{}>",
        "<**{}**>",
        "<[{}](x:y)>",
        "`<{}>`",
        "# <{}>",
        "```\n<{}>\n```",
        "```<{}>\nx\n```",
        "    <{}>",
        '[a](https://a.example "<{}>")',
        "[a](<https://a.example/\\<{}>)",
        "[a](<x:\\<{}>)",
        "![&lt;{}>](https://a.example)",
        "https://a.example/&lt;{}>",
        "|a|\n|-|\n|&lt;{}>|",
        "|<{}>|b|\n|-|-|\n|1|2|3|",
    ],
)
def test_tags_are_defused(template, tag):
    pieces = render(*template.format(tag))
    assert_safe(message(pieces))
    assert tag[1:5] in message(pieces)
    assert all(defuse(link.title) == link.title for piece in pieces for link in piece.links)


@pytest.mark.parametrize(("start", "cut"), [("", 2000), ("```\n", 400), ("`", 1999), ("|a|\n|-|\n|", 7999)])
def test_a_tag_across_a_forced_cut_is_defused(start, cut):
    for offset in range(8):
        output = rendered(start + "a" * (cut - offset) + "<chat-user>" + "b" * 50)
        assert_safe(output)
        assert "b" * 50 in output


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a **b", "a **b**"),
        ("a **b*", "a **b**"),
        ("a **", "a"),
        ("a **`b", "a **`b`**"),
        ("a [b](https://c", "a b"),
        ("a **b**", "a **b**"),
        ("2*3", "2\\*3"),
        ("- a\n- ", "- a"),
        ("```\nx\n``", "```\nx\n```"),
        ("|a|\n|-|\n|**x", "```\na\n─\nx\n```"),
    ],
)
def test_a_stopped_answer_shows_no_half_markup(source, expected):
    assert rendered(source, cut_short=True) == expected


def test_seams_rank_the_places_to_cut():
    pieces = render("# Title\nOne. Two\nthree\n\n- a\n  - b\n- c\n\n```\nx\ny\n```")
    assert [(piece.text, piece.seam) for piece in pieces] == [
        ("**Title**", Seam.BLOCK),
        ("One.", Seam.WORD),
        ("Two", Seam.SENTENCE),
        ("three", Seam.LINE),
        ("a", Seam.BLOCK),
        ("b", Seam.LINE),
        ("c", Seam.ITEM),
        ("x", Seam.BLOCK),
        ("y", Seam.LINE),
    ]


def test_a_later_message_reopens_what_it_begins_in():
    assert message(render("3. a\n   - b\n   - c\n4. d")[2:]) == "3. - c\n4. d"
    assert message(render("> ```py\n> x\n> y\n> z")[1:2]) == "> ```py\n> y\n> ```"
    assert message(render("|a|b|\n|-|-|\n|1|2|\n|3|4|")[1:]) == "```\na  b\n─  ─\n3  4\n```"


def test_struck_text_in_a_table_stays_struck():
    assert rendered("|Item|Days|\n|-|-|\n|Refund|~~50~~ 30|") == "- **Item: Refund**  \n  Days: ~~50~~ 30"


def test_a_long_aligned_table_goes_on_as_items_from_a_row_that_is_too_wide():
    output = rendered("|a|b|\n|-|-|\n" + "|1|2|\n" * 25 + f"|3|{WIDE}|")
    assert output.endswith(f"1    2\n```\n\n- **a: 3**  \n  b: {WIDE}")


def test_a_long_aligned_table_is_realigned_for_a_row_that_outgrows_its_column():
    output = rendered("|a|b|\n|-|-|\n" + "|1|2|\n" * 25 + "|longer|4|")
    assert output.endswith("1    2\n```\n\n```\na       b\n──────  ───\nlonger  4\n```")


def test_spans_cover_text_and_code_but_no_markup_or_links():
    (piece,) = render("Use **big `tool`** a\\*b [x](https://a.example) https://b.example")
    assert [(piece.text[span.start : span.end], span.style) for span in piece.spans] == [
        ("Use", Style.PLAIN),
        ("big", Style.STRONG),
        ("`tool`", Style.CODE),
        ("a", Style.PLAIN),
        ("b", Style.PLAIN),
    ]


def test_links_are_listed_for_the_footer():
    (piece,) = render("[**A** b](https://a.example) ![c](http://c.example) (https://d.example) <e@f.example>")
    assert piece.links == (
        Link("A b", "https://a.example"),
        Link("c", "http://c.example"),
        Link("https://d.example", "https://d.example"),
    )


def test_escape_gives_one_literal_line():
    assert escape("# a_b\n *c* <users/all> `d`") == f"\\# a_b \\*c\\* <{Z}users/all> \\`d\\`"
    assert escape("a] b") == "a\\] b"


def test_defuse_touches_only_tags():
    assert defuse("*a* <b>\n</CHAT-x> <users/1>") == f"*a* <b>\n<{Z}/CHAT-x> <{Z}users/1>"
