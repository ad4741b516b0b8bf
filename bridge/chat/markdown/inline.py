"""Parses inline Markdown into *runs*: stretches of text with one style each.

The source is streamed, so it may end inside an *open construct*, such as `**bold` or `[a link](htt`. The
result says where the first open construct begins, since more source could change everything after that.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it.token import Token

from bridge.chat.markdown.addresses import linkable
from bridge.chat.markdown.characters import clean
from bridge.chat.markdown.inline_rules import CLOSED_BY, OPEN_CONSTRUCT, tokenize

STRONG, EMPHASIS, STRUCK = "**", "*", "~~"
DELIMITERS = "*_~`"

_STYLES = {"strong": STRONG, "em": EMPHASIS, "s": STRUCK}
_MAY_HOLD_MARKUP = re.compile(r"[\\`*_~\[<&\n]|://")
# A link or image that ends inside its address, as in `[label](htt`. The label is captured.
_UNFINISHED_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^\s)]*\Z")


class Run(NamedTuple):
    """Text in one style. A line break is a run of its own, holding only a newline."""

    text: str
    styles: frozenset[str] = frozenset()
    code: bool = False
    url: str = ""
    bare: bool = False  # the text is a URL that was written without link markup

    @property
    def is_plain(self) -> bool:
        """Whether the run is only text: it has no style, and is neither code nor a link."""
        return not (self.styles or self.code or self.url or self.bare)


@dataclass(slots=True)
class Inline:
    """The result of parsing inline Markdown."""

    runs: list[Run] = field(default_factory=list)
    open_from: int | None = None  # the index of the run where the first open construct begins, if any
    unclosed: list[str] = field(default_factory=list)  # open delimiters, outermost first

    @property
    def has_open_construct(self) -> bool:
        """Whether more source could change how some of the runs are parsed."""
        return self.open_from is not None


def parse(source: str) -> Inline:
    """Parse inline Markdown into runs."""
    if not _MAY_HOLD_MARKUP.search(source):
        return Inline([Run(source)])
    return _read(tokenize(source))


def parse_cut_off(source: str) -> Inline:
    """Parse text that was cut off: close the markup that is open, and drop any that has no content."""
    inline = parse(source)
    if not inline.has_open_construct and not _ends_in_delimiter(inline.runs):
        return inline
    # Reduce a half-written link to its label, and drop delimiters that have no text after them.
    source = _UNFINISHED_LINK.sub(r"\1", source).rstrip(DELIMITERS + " \t\n")
    closing_delimiters = "".join(reversed(parse(source).unclosed))
    return parse(source + closing_delimiters)


def _ends_in_delimiter(runs: list[Run]) -> bool:
    """Return whether the last visible run is unstyled text that ends with a markup character."""
    for run in reversed(runs):
        if visible := run.text.strip():
            return run.is_plain and visible[-1] in DELIMITERS
    return False


def _marks_open_construct(token: Token, *, in_link: bool, in_emphasis: bool) -> bool:
    """Return whether a token begins a construct that more source could still close.

    `inline_rules` puts CLOSED_BY in the `meta` of each candidate. The flags say whether the token is inside
    a finished link or finished emphasis.
    """
    if CLOSED_BY not in token.meta or in_link:
        return False
    if token.type == OPEN_CONSTRUCT:  # the start of code, a link, a URL or an entity
        return True
    # The token is an unpaired emphasis marker. In `**a _b**`, no later `_` can pair with it.
    return not in_emphasis


def _read(tokens: Sequence[Token]) -> Inline:
    """Turn the parser's tokens into runs, noting the first construct that is still open."""
    inline = Inline()
    runs = inline.runs
    styles: list[str] = []
    links: list[tuple[Token, int]] = []  # each open link's token, and the index of its first run
    outermost_start = 0  # the index of the first run of the outermost emphasis or link around the token
    in_open_code = False  # delimiters after an unclosed backtick are code, so they need no closing
    for token in tokens:
        if not styles and not links:
            outermost_start = len(runs)
        style = frozenset(styles)
        if _marks_open_construct(token, in_link=bool(links), in_emphasis=bool(styles)):
            if inline.open_from is None:
                inline.open_from = outermost_start
            delimiter = token.meta[CLOSED_BY]
            if delimiter and not in_open_code:
                inline.unclosed.append(delimiter)
                in_open_code = delimiter.startswith("`")
        if token.type in ("softbreak", "hardbreak"):
            runs.append(Run("\n"))
        elif token.type == "code_inline":
            runs.append(Run(token.content, style, code=True))
        elif token.type == "bare_url":
            text = _one_line(token.content)
            url = linkable(text)  # "" if Chat should not link to it
            # `meta["bare"]` says that Chat will find the URL's end by itself, without link markup.
            runs.append(Run(text, style, url=url, bare=bool(url) and token.meta["bare"]))
        elif token.type == "image":
            description = "".join(run.text for run in _read(token.children or []).runs)
            label = [Run(_one_line(description).strip() or "image", style)]
            runs += _linked(label, token, style)
        elif token.type == "link_open":
            links.append((token, len(runs)))
        elif token.type == "link_close":
            opening, start = links.pop()
            runs[start:] = _linked(runs[start:], opening, style)
        elif token.nesting > 0:  # emphasis opens
            styles.append(_STYLES[token.tag])
        elif token.nesting < 0:  # emphasis closes
            styles.pop()
        elif token.content:
            runs.append(Run(_one_line(token.content), style))
    return inline


def _linked(label: list[Run], token: Token, style: frozenset[str]) -> list[Run]:
    """Return a link's runs. Its title, and a target that Chat should not link to, follow in parentheses."""
    target = _one_line(str(token.attrs.get("href", token.attrs.get("src", ""))))
    url = linkable(target)
    notes = [_one_line(str(token.attrs.get("title", "")))]
    if url:
        # If the label has no text of its own to click on, show the address.
        if not label:
            label = [Run(target, style)]
        elif not any(run.text.strip() and not run.url for run in label):
            label = [*label, Run(" ", style), Run(target, style)]
        # Put the label on one line, since each line of it would otherwise repeat the address.
        label = [run._replace(text=_one_line(run.text), url=run.url or url) for run in label]
    elif token.markup == "autolink":  # such as <std::vector>
        label = [Run("<", style), *label, Run(">", style)]
    elif target != "".join(run.text for run in label):
        notes.insert(0, target)
    return label + [Run(f" ({note})", style) for note in notes if note]


def _one_line(text: str) -> str:
    """Clean decoded text and put it on one line. An entity can spell any character, even a newline."""
    return clean(text).replace("\n", " ")
