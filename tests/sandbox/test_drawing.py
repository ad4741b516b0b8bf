import io

import pytest
from rich.console import Console

from bridge.sandbox.display.drawing import draw
from bridge.sandbox.replaying.screen import Screen
from tests.sandbox.drivers import CITATION, CITED, SOURCE, Chat, buttons, card

HOSTILE = "\x1b]0;title\x07\x9b2J\u202e[blink]x[/nothing] :smile:"


def screen_for(chat, terminal):
    console = Console(
        file=io.StringIO(), force_terminal=terminal, force_interactive=terminal, width=60, height=8
    )
    return Screen(chat.fake, console), console.file


def test_a_message_is_drawn_whole():
    chat = Chat()
    metric = {"decoratedText": {"topLabel": "Passed", "text": "<b>4</b> &lt; 5"}}
    columns = {"columns": {"columnItems": [{"widgets": [metric]}]}}
    chat.open({"step": {"title": "Looking", "description": "Order 7"}}, {"citation": CITATION})
    chat.commit(
        f"It **ships** {CITED} by [post](https://example.com/post).",
        {
            "card": card(
                [
                    columns,
                    {"textParagraph": {"text": "a<br>b"}},
                    {"textInput": {"name": "why", "label": "Why"}},
                ]
            )
        },
        {"accessoryWidget": buttons("Retry")},
    )
    assert draw(chat.last).plain == (
        "▸ Looking: Order 7\n\n"
        "It ships today[1] by post (https://example.com/post).\n\n"
        "[1] Shipping\n\n"
        "┃ Passed: 4 < 5\n┃ a\n┃ b\n┃ (textInput) Why\n\n"
        "Sources\n  Shipping https://example.com/shipping\n\n"
        "[ Retry ]"
    )


@pytest.mark.parametrize("terminal", [False, True])
def test_outside_text_acts_neither_as_an_escape_nor_as_markup(terminal):
    chat = Chat()
    chat.hear(chat.events.message(HOSTILE, user={"name": "users/1", "displayName": HOSTILE}))
    source = SOURCE | {"title": HOSTILE, "uri": HOSTILE, "snippet": {"text": HOSTILE}}
    screen, output = screen_for(chat, terminal)
    with screen:
        chat.open({"step": {"title": HOSTILE}}, HOSTILE, progressText=HOSTILE)
        screen.update(settled=False)
        chat.commit(
            {"citation": {"id": "c1", "citedSources": [source]}},
            CITED,
            {"card": card([{"textParagraph": {"text": HOSTILE}}])},
            {"accessoryWidget": buttons(HOSTILE)},
        )
        screen.update(settled=True)
    shown = output.getvalue()
    assert not any(danger in shown for danger in ("\x1b]", "\x07", "\x9b", "\u202e"))
    assert "[blink]x[/nothing] :smile:" in shown


def test_a_terminal_shows_the_end_of_a_growing_answer():
    chat = Chat()
    screen, output = screen_for(chat, terminal=True)
    with screen:
        chat.open("\n".join(f"line{number}" for number in range(30)))
        screen.update(settled=False)
    assert [word in output.getvalue() for word in ("line0", "line29", "Thinking")] == [False, True, True]


def test_a_pipe_gets_an_edited_message_once_in_its_final_form():
    chat = Chat()
    screen, output = screen_for(chat, terminal=False)
    with screen:
        chat.post("Draft")
        screen.update(settled=False)
        chat.edit("text", text="Final")
        screen.update(settled=False)
        screen.update(settled=True)
    assert output.getvalue() == "Alex Example\n@Example App Hello\n\nExample App\nFinal\n\n"
