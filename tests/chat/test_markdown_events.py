"""Messages whose `formattedText` is Markdown, as an app that is registered for Markdown gets them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.chat.events import parse_event
from bridge.recording import Disguise
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.chat.state import APP_USER
from bridge.sandbox.events import DM, SAM, SPACE, Events, forwarded

URL = "https://example.com/guide"
MENTION = f'<chat-user data-user="{APP_USER["name"]}"></chat-user>'


def words_in(event):
    return parse_event(json.dumps(event).encode()).writing.markdown


def with_markdown(text, markdown, space=SPACE):
    """An event whose Markdown is written by hand, and not by the sandbox."""
    event = Events().message(text, space=space)
    Envelope.of(event).message["formattedText"] = markdown
    return event


def test_the_sandbox_sends_tags_escapes_and_wrapped_lines_by_default():
    message = Envelope.of(Events().message("Rename find_order now!\nOK", formatted=None)).message
    assert message["markupSyntax"] == "MARKUP_SYNTAX_MARKDOWN"
    assert message["formattedText"] == f"{MENTION} Rename\nfind\\_order now\\!\\\nOK"


@pytest.mark.parametrize(
    ("text", "markdown", "expected"),
    [
        (
            "Rename find_order; allow 30 60 days",
            r"Rename find\_order; allow ~~30~~ 60 days",
            "Rename find_order; allow ~~30~~ 60 days",
        ),
        ("a long line", "a **long\nline**", "a **long line**"),
        ("one\ntwo\n\n\nthree", "one\\\n_two_\n\nthree", "one\n*two*\n\n\nthree"),
        ("one\ntwo", "one<br>two", "one\ntwo"),
        ("a < b & c", "a &lt; b &amp; `c`", "a < b & `c`"),
        ("the guide", f"[the\nguide]({URL}?f[id]=7)", f"[the guide]({URL}?f[id]=7)"),
        ("the guide", f"<{URL}|the guide>", f"[the guide]({URL})"),
        (URL, f"<{URL}>", URL),
        ("pay$5$6", "pay~~$5~~$6", "pay~~$5~~$6"),
        ("これは重要。です", "これは**重要。**です", "これは**重要。**です"),
        (
            "see\n  if a:\n    b\nok",
            "see\n\n```py\n  if a:\n    b\n```\n\nok",
            "see\n```\n  if a:\n    b\n```\nok",
        ),
        ("at:\nnoon\nsix\nOK?", "at:\n\n- noon\n  - **six**\n\nOK?", "at:\n* noon\n    * **six**\n\nOK?"),
        ("at:\n• noon\n• six", "at:\n\n* noon\n* six", "at:\n* noon\n* six"),
        ("do:\n1. this\n2. that", "do:\n\n1. this\n2. that", "do:\n1. this\n2. that"),
        ("do:\nthis\n2 more", "do:\n\n1. this\n2. 2 more", "do:\n1. this\n2. 2 more"),
        (
            "she said\nno\nnever\nwhy?",
            "she said\n\n> no\\\n> never\n\nwhy?",
            "she said\n> no\n> never\n\nwhy?",
        ),
        ("hi @all", 'hi <chat-user data-user="users/all">', "hi @all"),
        ("hi @all", 'hi <chat-user data-user="users/all">@all</chat-user>', "hi @all"),
        ("ok \ufffd", 'ok <chat-emoji data-emoji-name=":cat:"></chat-emoji>', "ok :cat:"),
        ("it ships", 'it <chat-citation data-id="c1">ships</chat-citation>', "it ships"),
        # Chat may leave typed punctuation unescaped.
        (
            "2*3*4 in __init__.py, <b> 5 6",
            "2*3*4 in __init__.py, <b> ~~5~~ 6",
            "2*3*4 in __init__.py, <b> ~~5~~ 6",
        ),
        # The two fields disagree.
        ("read", f"read [this]({URL}) a\\_b", f"read [this]({URL}) a_b"),
        ("keep these words", "**other** ones", "keep these words"),
        ("", "", ""),
    ],
)
def test_the_assistant_gets_what_was_typed_with_its_styles(text, markdown, expected):
    assert words_in(with_markdown(text, markdown, DM)) == expected
    assert words_in(with_markdown(text, f"{MENTION} {markdown}")) == expected


def test_an_event_that_names_no_syntax_is_known_by_its_mention():
    event = Events().message("find_order 5 6", formatted="find_order ~5~ 6")
    del Envelope.of(event).message["markupSyntax"]
    assert words_in(event) == "find_order ~~5~~ 6"


TYPED = [
    "a",
    "50",
    "é",
    "語",
    "😀",
    "a_b",
    "2*3",
    "x~y",
    "a|b",
    "1.",
    "#",
    "-",
    "&amp;",
    "C:\\d",
    "[x](y)",
    "hi!",
]
PHRASES = st.lists(st.sampled_from([*TYPED, "a rather long stretch of words"]), max_size=4).map(" ".join)
STYLES = ["{}", "*{}*", "_{}_", "~{}~", "`{}`", "~*{}*~", f"<{URL}?a[b]=_c_|{{}}>", f"~<{URL}|{{}}>~"]
LINES = st.tuples(
    st.sampled_from(["", "", "* ", "> ", "```"]),
    st.lists(st.tuples(st.sampled_from(STYLES), PHRASES), min_size=1, max_size=3),
)


def text_and_markup(lines):
    """The `text` of a message, and the same message in Chat's markup."""
    text, markup = ["Look:"], ["Look:"]
    for number, (marker, phrases) in enumerate(lines):
        words = [" ".join(f"n{number} {phrase} z".split()) for _, phrase in phrases]
        styled = [style.format(each) for (style, _), each in zip(phrases, words, strict=True)]
        text.append(", ".join(words))
        markup.append(f"```{text[-1]}```" if marker == "```" else marker + ", ".join(styled))
    return "\n".join(text), "\n".join(markup)


@settings(max_examples=150)
@given(
    st.lists(LINES, min_size=1, max_size=4),
    st.sampled_from(["addon", "classic"]),
    st.sampled_from([SPACE, DM]),
)
def test_a_message_means_the_same_in_both_syntaxes(lines, event_format, space):
    text, markup = text_and_markup(lines)
    forward = forwarded(text, formatted=markup)
    in_chat_markup, in_markdown = (
        parse_event(json.dumps(events.message(text, formatted=markup, forward=forward, space=space)).encode())
        for events in (Events(event_format, markup="chat"), Events(event_format, markup="markdown"))
    )
    assert in_markdown.text == text
    assert without_blank_lines(in_markdown.writing) == without_blank_lines(in_chat_markup.writing)
    assert in_markdown.quote.whole().markdown == in_markdown.writing.markdown


def without_blank_lines(writing):
    return [line for line in writing.markdown.splitlines() if line]


ANYTHING = st.lists(
    st.sampled_from([*"*_~`<>[]()\\\n -!&", "```", "1. ", "<users/1>", "<b>", "ab", "c", "😀"]), max_size=14
).map("".join)


@settings(max_examples=200)
@given(ANYTHING)
def test_text_without_styles_arrives_exactly_as_typed(text):
    assert words_in(Events().message(text)) == text.strip()


@settings(max_examples=200)
@given(ANYTHING, ANYTHING)
def test_no_letter_is_lost_whatever_the_markdown_is(text, markdown):
    kept = iter(words_in(with_markdown(text, markdown, DM)))
    assert all(letter in kept for letter in text if letter.isalpha())


@pytest.mark.parametrize("padding", range(0, 80, 5))
@pytest.mark.parametrize("marker", ["", "> "])
def test_escapes_and_wrapped_lines_hide_nothing_from_the_recorder(marker, padding):
    line = "x" * padding + " Sam Example, hush_hush@example.com, ya29.a_hush, Bearer hush-hush-hush-hush 2*3"
    event = Events().message(f"Hi\n{line}", formatted=f"Hi\n{marker}{line}", user=SAM)
    disguise = Disguise(b"key")
    recorded = disguise(event)
    assert "hush" not in json.dumps(recorded)
    assert "Sam" not in json.dumps(recorded)
    assert words_in(recorded) == disguise.text(words_in(event))
