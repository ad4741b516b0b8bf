"""Parses the HTML in a card's text into styled spans, as Chat would render it.

Only the tags that Google documents take effect. Any other tag is shown as typed, which is what people report
of the real Chat. Runs of spaces collapse outside `<pre>`, as they do in any HTML.
"""

import re
from dataclasses import replace
from html.parser import HTMLParser

from bridge.sandbox.chat.markup import Span

BLOCK = "block"  # the style of text within <pre>

_STYLES = {"b": "bold", "i": "italic", "s": "strike", "u": "underline", "code": "code", "pre": BLOCK}
_LISTS = ("ul", "ol")
_TAGS = {*_STYLES, *_LISTS, "li", "a", "font", "br", "time"}
_COLOUR = re.compile(r"#(?:[0-9a-f]{3}){1,2}|[a-z]+", re.IGNORECASE)


def card_spans(text: str) -> list[Span]:
    """Parse a card's HTML into spans. Line breaks and list markers become part of the spans' text."""
    parser = _Parser()
    parser.feed(text)
    parser.close()
    return parser.spans


class _Parser(HTMLParser):
    """Collects the spans of a card's HTML."""

    def __init__(self) -> None:
        super().__init__()
        self.spans: list[Span] = []
        self._open: list[tuple[str, Span]] = []  # each open tag, with the style of the text within it
        self._list_counts: list[int | None] = []  # each open list's item count; None for a bulleted list
        self._block_ended = False  # a list or <pre> has just closed, so the next text starts a new line

    @property
    def _current_style(self) -> Span:
        return self._open[-1][1] if self._open else Span("")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Apply a documented tag, or keep any other as text."""
        if tag not in _TAGS:
            self.handle_data(self.get_starttag_text() or "")
            return
        if tag == "br":
            self._add("\n")
            return
        if tag in ("pre", "li", *_LISTS):
            self._start_line()
        style = self._current_style
        if tag in _STYLES:
            style = replace(style, styles=(*style.styles, _STYLES[tag]))
        elif tag == "a":
            style = replace(style, link=dict(attrs).get("href") or "")
        elif tag == "font":
            colour = dict(attrs).get("color") or ""
            if _COLOUR.fullmatch(colour):
                style = replace(style, colour=colour)
        elif tag in _LISTS:
            self._list_counts.append(0 if tag == "ol" else None)
        elif tag == "li":
            self._add(self._next_marker())
        self._open.append((tag, style))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Treat a self-closing tag, such as `<br/>`, as a start tag."""
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        """Close a documented tag and those open inside it, or keep any other as text."""
        if tag not in _TAGS:
            self.handle_data(f"</{tag}>")
        while any(name == tag for name, _ in self._open):
            closed, _ = self._open.pop()
            if closed in _LISTS:
                self._list_counts.pop()
            if closed in ("pre", *_LISTS):
                self._block_ended = True
            if closed == tag:
                break

    def handle_data(self, data: str) -> None:
        """Add text, collapsing its spaces outside `<pre>`."""
        if BLOCK not in self._current_style.styles:
            data = re.sub("[ \t]+", " ", data)
            if self._block_ended or not self.spans or self.spans[-1].text.endswith((" ", "\n")):
                data = data.lstrip(" ")
        if data:
            self._add(data)

    def _add(self, text: str) -> None:
        if self._block_ended:
            self._start_line()
        self.spans.append(replace(self._current_style, text=text))

    def _start_line(self) -> None:
        self._block_ended = False
        if self.spans and not self.spans[-1].text.endswith("\n"):
            self.spans.append(replace(self.spans[-1], text="\n"))

    def _next_marker(self) -> str:
        """Return the bullet or the next number for an item of the innermost open list."""
        depth = len(self._list_counts) - 1
        indent = "\N{NO-BREAK SPACE}" * 2 * depth
        count = self._list_counts[-1] if self._list_counts else None
        if count is None:
            return f"{indent}• "
        self._list_counts[-1] = count + 1
        return f"{indent}{count + 1}. "
