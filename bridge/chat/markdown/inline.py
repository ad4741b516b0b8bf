"""Parses inline Markdown into styled runs, and notes where more source could change the reading.

markdown-it-py does the parsing. The rules added here recognise bare URLs, and leave a *doubt* at
each construct that is open when the text ends.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.normalize_url import normalizeLink
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline, backtick, emphasis
from markdown_it.token import Token

from bridge.chat.markdown.characters import clean

STRONG, EMPHASIS, STRUCK = "**", "*", "~~"
DELIMITERS = "*_~`"

_LONGEST_URL = 2000  # with its text, a link must fit in one piece
_STYLES = {"strong": STRONG, "em": EMPHASIS, "s": STRUCK}
_MAY_HOLD_MARKUP = re.compile(r"[\\`*_~\[<&\n]|://")
_LINKABLE = re.compile(r"https?://[^/\s]|mailto:\S", re.IGNORECASE)
_SCHEME = re.compile(r"(?<![a-z0-9])https?\Z", re.IGNORECASE)
_AFTER_SCHEME = re.compile(r'://(?:(?!\*\*|~~)[^\s<>`"\[\]\u2014\u201d\u3001-\u3011\uff01-\uff1f])*')
_URL_TRAILERS = ".,:;!?*_~'\\\u2019\u2026"
_UNFINISHED = re.compile(r"(?:<[^\s<>]*|&#?\w{0,32})\Z")
_UNFINISHED_TARGET = re.compile(r"""(?:\(\s*(?:<[^>\n]*>?|\S*)(?:\s+(?:["'(].*)?)?)?\Z""")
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
    return _read(_PARSER.inline.parse(source, _PARSER, {}, []))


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
            url = _linkable(text)
            runs.append(Run(text, style, url=url, bare=bool(url)))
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
    url = _linkable(target)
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


def _linkable(target: str) -> str:
    """The target as a URL that Chat may link to, or nothing."""
    url = normalizeLink(target) if _LINKABLE.match(target) else ""
    longest_when_escaped = len(url) + 4 * sum(map(url.count, "&()"))
    return url if longest_when_escaped <= _LONGEST_URL else ""


def _one_line(text: str) -> str:
    """Entities can spell any character, so decoded text is cleaned again."""
    return clean(text).replace("\n", " ")


def _doubt(state: StateInline, delimiter: str = "") -> None:
    state.push("doubt", "", 0).meta["doubt"] = delimiter


def _note_open_code(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not silent and backtick(state, True):
        consumed, state.pos = state.src[start : state.pos], start
        if not consumed.strip("`"):
            _doubt(state, consumed)
    return False


def _skip_lone_bracket(state: StateInline, silent: bool) -> bool:
    """With no `](` ahead there is no link, and looking for one at each of many brackets is slow."""
    if not state.src.startswith(("[", "!["), state.pos) or state.src.find("](", state.pos) >= 0:
        return False
    if not silent:
        _note_unfinished(state, silent)
        state.pending += state.src[state.pos]
    state.pos += 1
    return True


def _note_unfinished(state: StateInline, silent: bool) -> bool:
    """The last rule: it sees only what could not be read as a link, image, autolink or entity."""
    if silent or state.linkLevel or state.env.get("doubted") is state.src:  # only the first doubt matters
        return False
    bracket = state.pos + state.src.startswith("![", state.pos)
    if state.src[bracket] == "[":
        end = state.md.helpers.parseLinkLabel(state, bracket)
        unfinished = end < 0 or _UNFINISHED_TARGET.match(state.src, end + 1)
    else:
        unfinished = _UNFINISHED.match(state.src, state.pos)
    if unfinished:
        state.env["doubted"] = state.src
        _doubt(state)
    return False


def _note_open_emphasis(state: StateInline) -> None:
    for delimiter in state.delimiters:
        if delimiter.open and delimiter.end < 0:
            token = state.tokens[delimiter.token]
            # One that could close as well, as in 2*3, was probably never meant as markup.
            token.meta["doubt"] = "" if delimiter.close and delimiter.length == 1 else token.content


def _unspaced_strong(state: StateInline, silent: bool) -> bool:
    """Let `**` beside full-width punctuation open and close: such scripts put no space around it."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    touching = (before + after).strip()
    if state.src[start : state.pos] == STRONG and len(touching) == 2 and max(touching) >= "\u3001":
        for delimiter in state.delimiters[-2:]:
            delimiter.open = delimiter.close = True
    return True


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Take a URL whole, so that its underscores and stars are not read as emphasis."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    scheme = _SCHEME.search(state.pending[-6:])
    if not scheme or not (rest := _AFTER_SCHEME.match(state.src, state.pos, state.posMax)):
        return False
    tail = rest[0].rstrip(_URL_TRAILERS)
    while tail.endswith(")") and tail.count(")") > tail.count("("):
        tail = tail[:-1].rstrip(_URL_TRAILERS)
    state.pending = state.pending.removesuffix(scheme[0])
    if rest.end() == len(state.src):
        _doubt(state)
    state.push("bare_url", "", 0).content = scheme[0] + unescapeAll(tail)
    state.pos += len(tail)
    return True


class _Parser(MarkdownIt):
    """Hands over every link target as written: `_linked` decides which stay links."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _build_parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False}).enable("strikethrough").disable("fragments_join")
    parser.inline.ruler.after("text", "bare_url", _bare_url)
    parser.inline.ruler.before("backticks", "open_code", _note_open_code)
    parser.inline.ruler.at("emphasis", _unspaced_strong)
    parser.inline.ruler.before("link", "lone_bracket", _skip_lone_bracket)
    parser.inline.ruler.push("unfinished", _note_unfinished)
    parser.inline.ruler2.after("balance_pairs", "open_emphasis", _note_open_emphasis)
    parser.parseInline("*a*")  # compiles the rule chains now, since threads will share them
    return parser


_PARSER = _build_parser()
