"""Names, paths, patterns, sums, masks, addresses and instructions arrive as they were written."""

import random
import re
from itertools import pairwise
from urllib.parse import unquote

import pytest

from bridge.chat.markdown import Link, Rendering
from tests.markdown.reading import (
    assert_safe,
    chunked,
    marks,
    message,
    render,
    rendered,
    showings,
    streamed,
    tokens,
    visible,
)

NAMES = """
    __init__.py __init__ __name__ obj.__dict__ "__main__" __repr__() __radd__ __pycache__/ src/__tests__/a.js
    __FILE__ __my_hook__ __custom__() pkg.__custom__ __dirname _get_agent_ _config_.yml snake_case_name
    a__b__c %_a_% {a}_{i}+{b}_{j} handlers[name](event) List<String> *args, **kwargs,
"""
GLOBS = """
    *.py **/*.md *.* */* *.test.* *_test.go test_* src/**/*.ts /api/*/users/* logs/*error* *test*.py
    "**/a" "src/**" **/build/** *.example.com "s3:*" COUNT(*) '*' */5 *.{js,ts} com.a.**,
"""
MASKS = """
    ****1234 4111********1111 ****-****-1234 ***-**-1234 j***@a.example jo**n sk-**** ____ **/**/2024
    ***.***.1.1 555-***-****
"""
SUMS = "2*3*4 a*b*c x**2+y**2 2**3**4 a**n+b**n (a+b)*(c+d)*e 2*(3+4)*5 2*π*r 1.5*x*0.2"
PATTERNS = r"""
    ^\d+\.\*$ ^.*a.*$ \(\d{3}\) \[.*\] [a-z]*[0-9]* \d*\.\d* example\.com ^\$[0-9]+$ s/\./_/g [a-z](b|c)
    \w+\\\w+ \.py$ \(x^2\) {\"a\":1} C\+\+
"""
PATHS = r"""
    C:\Users\_me\.ssh C:\*.txt C:\a\ \\server\share\$a \\.\pipe ..\..\_b .\.venv %TEMP%\_a C:\a\**\__init__.py
"""
LITERALS = [
    *" ".join([NAMES, GLOBS, MASKS, SUMS, PATTERNS, PATHS]).split(),
    "4111 **** 1111",
    r"C:\My Files\_old",
]


def read(source):
    """The output, which must not depend on the feeds."""
    pieces = render(source)
    assert render(*source) == pieces
    assert_safe(message(pieces))
    return message(pieces)


def styled(output, style):
    return "".join(mark.character for mark in marks(output) if style in mark.styles)


def blocks(source):
    return [(token.type, token.content) for token in tokens(read(source)) if token.content]


@pytest.mark.parametrize(
    "source",
    [
        "2*3*4 = 24",
        "Edit __init__.py first",
        r"Match ^\d+\.\*$ here",
        "* * * * * run",
        ">= 5",
        ">= 5.",
        "cd C:\\a\\\nrun \\\n--all",
    ],
)
def test_a_literal_shows_whole(source):
    assert visible(read(source)) == "".join(source.split())


def test_no_character_of_a_literal_is_lost_whatever_surrounds_it():
    chance = random.Random(0)
    frames = ["{}", "- {}", "> {}", "## {}", "**Note** {} *end*", "|h|h|\n|-|-|\n|a|{}|", "**Use {} now**"]
    for first in LITERALS * 4:
        text = chance.choice([" ", " and ", ", "]).join([first, *chance.choices([first, *LITERALS], k=2)])
        # A pipe does end a cell, and a glob's last two stars do end bold.
        fitting = frames[:5] if "|" in text or re.search(r"[/.]\*\*(?![/*])", text) else frames
        source = chance.choice(fitting).format(f"See {text} here")
        output = message(render(*chunked(source, chance.randint(1, 9))))
        assert output == rendered(source)
        assert "\u200b" not in output
        assert "".join(text.split()) in visible(output), source
        assert visible(output).count("*") == text.count("*"), source


def test_a_literal_is_never_taken_back_while_it_arrives():
    for literal in LITERALS:
        for before, after in pairwise(showings(f"See {literal} here")):
            assert after.startswith(before), literal


@pytest.mark.parametrize(
    ("source", "style", "text", "shown"),
    [
        ("__really__ important", "strong", "really", "reallyimportant"),
        ("do __not__.", "strong", "not", "donot."),
        ("**__init__.py**", "strong", "__init__.py", "__init__.py"),
        ("**use a.* here**", "strong", "usea.*here", "usea.*here"),
        ("**Card ***1234**", "strong", "Card***1234", "Card***1234"),
        ("**2*3*4**", "strong", "2*3*4", "2*3*4"),
        ("**C:\\a\\**", "strong", "C:\\a\\", "C:\\a\\"),
        ("**.env** **/new** **src/** **-**", "strong", ".env/newsrc/-", ".env/newsrc/-"),
        ("**Yes**/**No**", "strong", "YesNo", "Yes/No"),
        ("**S**pecific Hyper**T**ext", "strong", "ST", "SpecificHyperText"),
        ("the *n*th, *a*/*b* (*c*) non-*d* _e_.", "em", "nabcde", "thenth,a/b(c)non-de."),
        ("**_a_** ***b***", "em", "ab", "ab"),
        ("\\*a\\* snake\\_case \\$5 \\[b c\\] 1\\. *d*", "em", "d", "*a*snake_case$5[bc]1.d"),
        ("これは*重要。*です", "em", "重要。", "これは重要。です"),
        ("これは*「重要」*です", "em", "「重要」", "これは「重要」です"),
        ("这是***重点\uff01***吗", "strong", "重点\uff01", "这是重点\uff01吗"),
        ("これは~~古い。~~です", "s", "古い。", "これは古い。です"),
        ('이것은*"중요"*입니다', "em", '"중요"', '이것은"중요"입니다'),
        ("価格*、送料*、*税*", "em", "税", "価格*、送料*、税"),
    ],
    ids=ascii,
)
def test_emphasis_is_still_emphasis(source, style, text, shown):
    output = read(source)
    assert (styled(output, style), visible(output)) == (text, shown)


@pytest.mark.parametrize(
    "source",
    [
        "<https://a.example/g|The guide. Two>",
        "<https://a.example/g\\|The guide. Two>",
        "|a|b|\n|-|-|\n|1|<https://a.example/g|The guide. Two>|",
    ],
)
def test_an_address_with_a_name_is_a_link(source):
    assert read(source).endswith("[The guide. Two](https://a.example/g)")
    assert all(after.startswith(before) for before, after in pairwise(showings(source)))


@pytest.mark.parametrize(
    "after", [*"»،؛؟।\u201c\u2019…。\uff09】\u2013👍\u200f", ".»", "،ثم", "を参照"], ids=ascii
)
def test_a_bare_address_ends_before_any_scripts_punctuation(after):
    url = "https://a.example/b"
    assert read(f"{url}{after} c") == f"[{url}]({url}){after} c"


@pytest.mark.parametrize("path", ["人々", "हिन्दी", "A\u2013B", "L\u2019été", "a_(b)", "__init__"], ids=ascii)
def test_a_bare_address_keeps_its_own_characters(path):
    (piece,) = render(*f"(https://a.example/{path}).")
    assert [link.title for link in piece.links] == [f"https://a.example/{path}"]


@pytest.mark.parametrize("query", ["?f[id]=7", "?ids[]=1&ids[]=2", "?f[a][b]", "?in=[[1],[2]]", "#rows[2]"])
@pytest.mark.parametrize("sentence", ["See {}.", "See ({}) now", "See [{}] now"])
def test_a_bare_address_keeps_the_brackets_of_its_query(sentence, query):
    url = f"https://example.com/a{query}"
    source = sentence.format(url)
    [link] = [link for piece in render(source) for link in piece.links]
    assert link.title == url
    assert unquote(link.url) == url
    assert visible(read(source)) == source.replace(" ", "")
    assert all(after.startswith(before) for before, after in pairwise(showings(source)))


@pytest.mark.parametrize(
    ("query", "after"), [("", "[1]"), ("?b=1", "[see below"), ("?b=1", "[c](https://c.example)")]
)
def test_a_bare_address_ends_before_other_brackets(query, after):
    url = f"https://example.com/a{query}"
    assert render(url + after)[0].links[0] == Link(url, url)


def test_a_bare_address_ends_before_emphasis_or_words_that_touch_it():
    (piece,) = render("_https://a.example/b_ https://c.example查看")
    assert piece.links == tuple(Link(url, url) for url in ("https://a.example/b", "https://c.example"))


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("markdown", "# A\n```python\nx = 1\n```\nMore\n"),
        ("md", "- a\n  ```sh\n  ls\n  ```\n\n```md\n```js\nb\n```\n```\n"),
        ("markdown", "Run:\n\n```\nls\n```\nMore\n"),
    ],
)
def test_a_block_within_a_block_does_not_end_it(language, code):
    assert blocks(f"```{language}\n{code}```\nAfter") == [("fence", code), ("text", "After")]


def test_any_language_may_hold_another_but_not_itself():
    assert [kind for kind, _ in blocks("```py\n'''\n```json\n1\n```\n'''\n```\nAfter")] == ["fence", "text"]
    assert blocks("```py\na\n```py\nb\n```\nAfter")[1] == ("text", "After")


@pytest.mark.parametrize("closing", ["```", "   ```", "    ```"])
@pytest.mark.parametrize(
    ("written", "code"),
    [
        ("if a:\n    b\n\n- c\n", "if a:\n    b\n\n- c\n"),
        ("   a\nb\n   c\n", "a\nb\nc\n"),
        ("   a\n\n", "a\n"),
    ],
)
def test_code_in_a_list_item_need_not_be_indented(written, code, closing):
    source = f"1. Run\n   ```\n{written}{closing}\n2. Next"
    assert blocks(source) == [("text", "Run"), ("fence", code), ("text", "Next")]


@pytest.mark.parametrize("source", ["- ```\n  a\n- b", "- ```\n  a\n\nb", "> ```\n> a\nb"])
def test_a_fence_that_is_never_closed_ends_with_its_item_or_quote(source):
    assert blocks(source) == [("fence", "a\n"), ("text", "b")]


INSTRUCTIONS = [
    "<role>\n  You are a guide.\n  Be *brief*.\n</role>\n",
    "<role>You are a guide.</role>\n\n<tone>Warm,\nand calm.</tone>\n",
    '<!-- Note -->\n<flow id="a" if="n > 1">\n\t<flow>\n    1. Call {@TOOL: get_a} & wait.\n  \n\n'
    '\t</flow>\n```json\n{}\n```\n\n# Not a heading\n</flow>\n<tool name="b"/>\n',
    " <rules>\nNo indent.\n\n- a\n </rules>\n",
    "<rules>\n" + "A long rule with no indent.\n" * 200 + "</rules>\n",
]


@pytest.mark.parametrize("instruction", INSTRUCTIONS, ids=len)
@pytest.mark.parametrize("before", ["Here:\n", "Here:\n\n", "1. Here:\n"])
def test_an_instruction_is_copied_as_it_was_written(before, instruction):
    assert blocks(f"{before}{instruction}After") == [
        ("text", "Here:"),
        ("fence", instruction),
        ("text", "After"),
    ]


def test_an_instruction_shows_while_it_arrives():
    rendering = Rendering()
    rendering.feed("<role>\n  You are")
    assert streamed(rendering.pieces + rendering.draft()).endswith("<role>\n  You are")
    assert all(after.startswith(before) for before, after in pairwise(showings(INSTRUCTIONS[2])))


def test_chats_own_tags_are_defused_in_an_instruction():
    ((_, code),) = blocks('<role>\n  <users/all> <b>\n  <chat-user data-user="users/all">\n</role>')
    assert code == '<role>\n  <\u200busers/all> <b>\n  <\u200bchat-user data-user="users/all">\n</role>\n'


@pytest.mark.parametrize(
    "start",
    ["<name>\n<title>", "<role> is a tag.", "<role> and </role> wrap it.", "<b>Note</b>", "<long pause>"],
)
def test_a_tag_in_prose_takes_no_text_with_it(start):
    assert visible(output := read(f"{start}\n\n**After**")) == "".join(start.split()) + "After"
    assert (styled(output, "code"), styled(output, "strong")) == ("", "After")
