"""The sandbox draws a card's HTML no more generously than Chat is known to."""

import pytest

from bridge.sandbox.display.card_text import BLOCK, card_spans


@pytest.mark.parametrize(
    ("html", "drawn"),
    [
        ("One<br>two &amp; <b>three</b>", "One\ntwo & three"),
        ("a    b <b> c</b><br>   d", "a b c\nd"),
        ("Code:<pre><code>if a:<br>    b</code></pre>After", "Code:\nif a:\n    b\nAfter"),
        ("Code:<br><pre><code>a<br></code></pre>After", "Code:\na\nAfter"),
        ("Tools:<ul><li>One</li><li>Two</li></ul>After", "Tools:\n• One\n• Two\nAfter"),
        ("<ol><li>One<ul><li>Inner</li></ul></li><li>Two</li></ol>", "1. One\n\xa0\xa0• Inner\n2. Two"),
        (
            '<span class="x">Raw</span> <strong>tags</strong>',
            '<span class="x">Raw</span> <strong>tags</strong>',
        ),
    ],
)
def test_the_text_that_a_person_reads(html, drawn):
    assert "".join(span.text for span in card_spans(html)) == drawn


def test_styles_end_with_their_tags():
    spans = card_spans('<pre><font color="#e5393f"><b>old</b> line</font> kept</pre>')
    assert [(span.text, span.styles, span.colour) for span in spans] == [
        ("old", (BLOCK, "bold"), "#e5393f"),
        (" line", (BLOCK,), "#e5393f"),
        (" kept", (BLOCK,), ""),
    ]
