"""What people write, as the Markdown that the assistant gets."""

import json
import time
from timeit import timeit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bridge.chat.events import parse_event
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import DM, SAM, Events, chip

URL = "https://example.com/guide"
DOC = "https://docs.google.com/document/d/1AbCdEfGhIjKlMnOpQrStUvWxYz/edit"

both_syntaxes = pytest.mark.parametrize("markup", ["chat", "markdown"])


def parsed(event, **fields):
    message = Envelope.of(event).message
    message |= fields
    for name in [name for name, value in fields.items() if value is None]:
        del message[name]
    return parse_event(json.dumps(event).encode())


def written(text, formatted=None, events=None, **details):
    return parsed(
        (events or Events(markup="chat")).message(text, formatted=formatted, **details)
    ).writing.markdown


CARRIED = [
    ("follow the guide", f"follow <{URL}|the guide>", f"follow [the guide]({URL})"),
    ("set the limit to 50 30", "set the limit to ~50~ 30", "set the limit to ~~50~~ 30"),
    ("50 50 50", "50 ~50~ 50", "50 ~~50~~ 50"),
    ("上限は5030です", "上限は~50~30です", "上限は~~50~~30です"),
    ("wait ~5 ~6 min", "wait ~~5~ ~6 min", r"wait ~~\~5~~ ~6 min"),
    ("a\nb c", "~a\nb ~c", "~~a~~\n~~b~~ c"),
    ("very much so", "*very* _much_ *_so_*", "**very** *much* ***so***"),
    (
        "see the big guide now",
        f"~see <{URL}|the *big* guide> now~",
        f"~~see [the **big** guide]({URL}) now~~",
    ),
    ("a > b]", f"<{URL}_(1)|a > b]>", rf"[a > b\]](<{URL}_(1)>)"),
    (URL, f"<{URL}|{URL}>", URL),
    (URL, f"<{URL}>", URL),
    ("ab", f"<{URL}/1|a><{URL}/2|b>", f"[a]({URL}/1)[b]({URL}/2)"),
    ("Sam", "<mailto:sam@example.com|Sam>", "[Sam](mailto:sam@example.com)"),
    ("run a ~b~ *c* <d|e>", "run `a ~b~ *c* <d|e>`", "run `a ~b~ *c* <d|e>`"),
    ("error E1", "`error ``E1`", "`error E1`"),
    ("old new", "`~old~ new`", "~~`old`~~ `new`"),
    ("use a`b", "use `a`b`", "use ``a`b``"),
    ("try x = 1 then", "try ```x = 1``` then", "try \n```\nx = 1\n```\n then"),
    ("see\n  if a:\n* b\nok", "see\n```\n  if a:\n* b\n```\nok", "see\n```\n  if a:\n* b\n```\nok"),
    ("a\n```\nb", "```a\n```\nb```", "````\na\n```\nb\n````"),
    ("get it", f"```get <{URL}|it>```", f"```\nget it\n```\n\n{URL}"),
    ("at:\nnoon\nsix\nOK?", "at:\n* noon\n    * *six*\nOK?", "at:\n* noon\n    * **six**\n\nOK?"),
    ("at:\n• noon\n• six", "at:\n* noon\n* six", "at:\n* noon\n* six"),
    ("a\nb", "* a\n* b", "* a\n* b"),
    ("~5 min", "> ~5 min", "> ~5 min"),
    ("she said\nno\nwhy?", "she said\n>no\nwhy?", "she said\n>no\n\nwhy?"),
    ("hi @all, 5 6", "hi <users/all>, ~5~ 6", "hi @all, ~~5~~ 6"),
    # The two fields disagree.
    ("5 6 and the rest", "~5~ 6", "~~5~~ 6 and the rest"),
    ("5 6 \ufffd", "~5~ 6 :party-cat:", "~~5~~ 6 :party-cat:"),
    ("read", f"read <{URL}|this>", f"read [this]({URL})"),
    ("keep these words", "*other* ones", "keep these words"),
    ("keep these words", "", "keep these words"),
    (
        "limit 5 6 please",
        "cap ~5~ 6",
        "limit 5 6 please\n\nThe same message, as Chat formatted it:\n\ncap ~~5~~ 6",
    ),
]


@pytest.mark.parametrize(("text", "formatted", "markdown"), CARRIED)
def test_styles_are_carried_over(text, formatted, markdown):
    assert written(text, formatted, space=DM) == markdown
    assert written(text, formatted, Events("addon", markup="chat")) == markdown
    assert written(text, formatted, Events("classic", formatted_mention="id", markup="chat")) == markdown


@pytest.mark.parametrize(
    "text", ["2*3*4", "__init__.py", "~/a and ~/b", "<role>\n  x\n</role>", "- a\nb", "<users/1> <a|b>", "`a"]
)
@both_syntaxes
def test_marks_that_the_text_has_too_stay_as_typed(text, markup):
    assert written(f"{text} old", f"{text} ~old~", Events(markup=markup)) == f"{text} ~~old~~"


def test_a_recorded_code_span(shared):
    events = [parse_event(path.read_bytes()) for path in (shared / "payloads").glob("*.json")]
    changed = [event.writing.markdown for event in events if event.writing.markdown != (event.text or "")]
    assert changed == ["what does `error E1042` mean"]


@pytest.mark.parametrize("missing", ["argumentText", "annotations"])
@pytest.mark.parametrize("spelling", ["name", "id"])
@pytest.mark.parametrize("before", ["", "😀 hi "])
@both_syntaxes
def test_the_apps_mention_is_taken_out_wherever_it_stands(missing, spelling, before, markup):
    events = Events(formatted_mention=spelling, markup=markup)
    event = events.message("5 6", formatted="~5~ 6", before_mention=before)
    assert parsed(event, **{missing: None}).writing.markdown == f"{before} ~~5~~ 6".strip()


@both_syntaxes
def test_a_persons_mention_keeps_their_name(markup):
    mention = {"startIndex": 4, "length": 12, "userMention": {"user": SAM}}
    event = Events(markup=markup).message("ask @Sam Example", formatted=f"ask ~<{SAM['name']}>~", space=DM)
    assert parsed(event, annotations=[mention]).writing.markdown == "ask ~~@Sam Example~~"


@pytest.mark.parametrize("unit", ["utf16", "code_points"])
@pytest.mark.parametrize("formatted", [None, "", "😀😀 use  now", f"😀😀 use <{DOC}|Refund policy> now"])
@both_syntaxes
def test_a_chip_is_a_link(unit, formatted, markup):
    events, chips = Events(offset_unit=unit, markup=markup), [chip("Refund policy", DOC)]
    markdown = written("😀😀 use Refund policy now", formatted, events, chips=chips)
    assert markdown == f"😀😀 use [Refund policy]({DOC}) now"


@pytest.mark.parametrize(
    ("place", "markdown"),
    [
        ({}, f"use now\n\n{DOC}"),
        ({"startIndex": 4}, f"use {DOC} now"),
        ({"startIndex": 99}, f"use now {DOC}"),
    ],
)
def test_a_chip_without_a_title_keeps_its_address(place, markdown):
    annotations = [place | {"richLinkMetadata": {"uri": DOC}}]
    assert parsed(Events().dm("use now"), annotations=annotations).writing.markdown == markdown


WORDS = st.lists(
    st.sampled_from(["a", "50", "é", "語", "😀", "a_b", "2*3", "x~y", "a|b"]), min_size=1, max_size=3
)
PIECES = st.lists(
    st.tuples(
        st.sampled_from(["plain", "bold", "struck", "code", "block", "link", "chip"]),
        WORDS.map(" ".join),
        st.sampled_from([" ", "\n", ", "]),
    ),
    min_size=1,
    max_size=6,
)
MARKUP = {"bold": "*{}*", "struck": "~{}~", "code": "`{}`", "block": "```{}```", "link": "<{1}|{0}>"}


@settings(max_examples=120)
@given(PIECES, st.sampled_from(["addon", "classic"]), st.sampled_from(["chat", "markdown"]))
def test_no_address_struck_span_or_code_is_lost(pieces, format, markup):
    text, formatted, chips, wanted = "", "", [], []
    for number, (kind, words, gap) in enumerate(pieces):
        words, address = f"n{number} {words} z", f"{URL}/{number}_~x"
        text += words + gap
        formatted += MARKUP.get(kind, "{}").format(words, address) + gap
        if kind == "chip":
            chips.append(chip(words, address))
        html = {
            "struck": f"<s>{words}</s>",
            "code": f"<code>{words}</code>",
            "block": f"<code>{words}\n</code>",
        }
        wanted.append(f'href="{address}"' if kind in ("link", "chip") else html.get(kind, f"n{number} "))
    # Without emphasis, since a typed asterisk is left as it is.
    reader = MarkdownIt().enable("strikethrough").disable("emphasis")
    drawn = reader.render(written(text, formatted, Events(format, markup=markup), chips=chips))
    assert [each for each in wanted if each not in drawn] == []


SOUP = st.lists(st.sampled_from([*"*_~`<>|\n •-", "```", "<u:1|", "<users/1>", "ab", "c", "😀"]), max_size=12)


@settings(max_examples=150)
@given(SOUP.map("".join), SOUP.map("".join))
def test_no_letter_of_the_text_is_lost_whatever_the_formatted_text_is(text, formatted):
    kept = iter(written(text, formatted, space=DM))
    assert all(letter in kept for letter in text if letter.isalnum() or letter == "😀")


@pytest.mark.parametrize(
    ("text", "formatted"),
    [
        ("a ", "~a~ "),
        ("a", "<a"),
        ("a", "<a|"),
        ("\n", "\n> "),
        (" ", "."),
        ("b", "*a _a ~a `"),
        ("a", "*~`a"),
    ],
)
def test_the_work_is_linear(text, formatted):
    def seconds(size):
        # timeit holds off the garbage collector, whose pauses depend on the other tests.
        return timeit(
            lambda: written(text * size, formatted * size, space=DM), timer=time.process_time, number=1
        )

    assert seconds(8000) < 30 * seconds(800) + 0.05
