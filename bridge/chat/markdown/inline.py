"""Parses inline Markdown into styled runs, and notes where more source could change the reading."""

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
    runs: list[Run] = field(default_factory=list)
    certain: int | None = None  # when there is a doubt, how many runs come before it
    unclosed: list[str] = field(default_factory=list)  # open delimiters, outermost first


def parse(source: str) -> Inline:
    if not _MAY_HOLD_MARKUP.search(source):
        return Inline([Run(source)])
    return _read(tokenize(source))


def parse_cut_off(source: str) -> Inline:
    """Parse text that stops in mid-air: close what is open, and drop markup that opens nothing."""
    inline = parse(source)
    if inline.certain is None and not _ends_in_delimiter(inline.runs):
        return inline
    source = _UNFINISHED_LINK.sub(r"\1", source).rstrip(DELIMITERS + " \t\n")
    return parse(source + "".join(reversed(parse(source).unclosed)))


def _ends_in_delimiter(runs: list[Run]) -> bool:
    last = next((run for run in reversed(runs) if run.text.strip()), None)
    return last is not None and last == Run(last.text) and last.text.rstrip()[-1] in DELIMITERS


def _read(tokens: Sequence[Token]) -> Inline:
    inline = Inline()
    runs = inline.runs
    styles: list[str] = []
    links: list[tuple[Token, int]] = []
    outside = 0  # how many runs precede the outermost construct that we are in
    in_open_code = False
    for token in tokens:
        if not styles and not links:
            outside = len(runs)
        style = frozenset(styles)
        # Emphasis left open inside a finished construct can never be closed.
        if "doubt" in token.meta and not links and (token.type == "doubt" or not styles):
            if inline.certain is None:
                inline.certain = outside
            if token.meta["doubt"] and not in_open_code:
                inline.unclosed.append(token.meta["doubt"])
                in_open_code = token.meta["doubt"].startswith("`")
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
    """A link's runs. What Chat would not show, or should not link to, follows in brackets."""
    target = _one_line(str(token.attrs.get("href", token.attrs.get("src", ""))))
    url = linkable(target)
    asides = [_one_line(str(token.attrs.get("title", "")))]
    if url:
        if not any(run.text.strip() and not run.url for run in label):
            label = [*label, Run(" ", style), Run(target, style)] if label else [Run(target, style)]
        # On one line, or each line would repeat the address.
        label = [run._replace(text=_one_line(run.text), url=run.url or url) for run in label]
    elif token.markup == "autolink":  # such as <std::vector>
        label = [Run("<", style), *label, Run(">", style)]
    elif target != "".join(run.text for run in label):
        asides.insert(0, target)
    return label + [Run(f" ({aside})", style) for aside in asides if aside]


def _one_line(text: str) -> str:
    """Entities can spell any character, so decoded text is cleaned again."""
    return clean(text).replace("\n", " ")
