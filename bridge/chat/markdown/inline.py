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
from bridge.chat.markdown.inline_rules import tokenize

STRONG, EMPHASIS, STRUCK = "**", "*", "~~"
DELIMITERS = "*_~`"

_STYLES = {"strong": STRONG, "em": EMPHASIS, "s": STRUCK}
_MAY_HOLD_MARKUP = re.compile(r"[\\`*_~\[<&\n]|://")
_UNFINISHED_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^\s)]*\Z")


class Run(NamedTuple):
    """Text in one style. A line break is a run of its own, holding only a newline."""

    text: str
    styles: frozenset[str] = frozenset()
    code: bool = False
    url: str = ""
    bare: bool = False  # the text is the URL, and was written with no markup


@dataclass(slots=True)
class Inline:
    """The result of parsing inline Markdown."""

    runs: list[Run] = field(default_factory=list)
    certain: int | None = None  # how many runs precede the first open construct, or None without one
    unclosed: list[str] = field(default_factory=list)  # open delimiters, outermost first


def parse(source: str) -> Inline:
    """Parse inline Markdown into runs."""
    if not _MAY_HOLD_MARKUP.search(source):
        return Inline([Run(source)])
    return _read(tokenize(source))


def parse_cut_off(source: str) -> Inline:
    """Parse text that was cut off: close the markup that is open, and drop any that has no content."""
    inline = parse(source)
    if inline.certain is None and not _ends_in_delimiter(inline.runs):
        return inline
    source = _UNFINISHED_LINK.sub(r"\1", source).rstrip(DELIMITERS + " \t\n")
    return parse(source + "".join(reversed(parse(source).unclosed)))


def _ends_in_delimiter(runs: list[Run]) -> bool:
    """Return whether the last visible run is unstyled text that ends with a markup character."""
    last = next((run for run in reversed(runs) if run.text.strip()), None)
    return last is not None and last == Run(last.text) and last.text.rstrip()[-1] in DELIMITERS


def _read(tokens: Sequence[Token]) -> Inline:
    """Turn the parser's tokens into runs, noting the first construct that is still open."""
    inline = Inline()
    runs = inline.runs
    styles: list[str] = []
    links: list[tuple[Token, int]] = []  # each open link's token, and the index of its first run
    outside = 0  # how many runs precede the outermost construct that we are in
    in_open_code = False
    for token in tokens:
        if not styles and not links:
            outside = len(runs)
        style = frozenset(styles)
        # `inline_rules` marks each open construct as "undecided", with the delimiter that would close it. A
        # mark inside a link, or on emphasis inside finished emphasis, is ignored: it can never be closed.
        if "undecided" in token.meta and not links and (token.type == "undecided" or not styles):
            if inline.certain is None:
                inline.certain = outside
            if token.meta["undecided"] and not in_open_code:
                inline.unclosed.append(token.meta["undecided"])
                in_open_code = token.meta["undecided"].startswith("`")
        if token.type in ("softbreak", "hardbreak"):
            runs.append(Run("\n"))
        elif token.type == "code_inline":
            runs.append(Run(token.content, style, code=True))
        elif token.type == "bare_url":
            text = _one_line(token.content)
            url = linkable(text)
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
        elif token.nesting > 0:
            styles.append(_STYLES[token.tag])
        elif token.nesting < 0:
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
        if not any(run.text.strip() and not run.url for run in label):
            label = [*label, Run(" ", style), Run(target, style)] if label else [Run(target, style)]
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
