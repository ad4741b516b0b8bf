"""markdown-it-py's inline parser, with rules for literals and bare URLs.

The rules also leave a *doubt* at each construct that is open when the text ends.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline, backtick, emphasis, strikethrough
from markdown_it.token import Token

from bridge.chat.markdown import addresses, literals

_SCHEME = re.compile(r"(?<![a-z0-9])https?\Z", re.IGNORECASE)
_NAMED_LINK = re.compile(r"<((?:https?://|mailto:)[^\s<>|]+?)\\?\|([^<>\n]*)>", re.IGNORECASE)
_MARKER_RUN = re.compile(r"\*+|_+|~~+")
_AFTER_BACKSLASH = re.compile(r"\\(?:_+|\*(?!\*)|[\[\]&])?")
_UNFINISHED = re.compile(r"(?:<[^\s<>]*|<[^\s<>|:]+:[^\s<>|]+\|[^<>\n]*|&#?\w{0,32})\Z")
_UNFINISHED_TARGET = re.compile(r"""(?:\(\s*(?:<[^>\n]*>?|\S*)(?:\s+(?:["'(].*)?)?)?\Z""")


def tokenize(source: str) -> list[Token]:
    return _PARSER.inline.parse(source, _PARSER, {}, [])


def _as_text(state: StateInline, silent: bool, end: int) -> bool:
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


def _doubt(state: StateInline, delimiter: str = "") -> None:
    state.push("doubt", "", 0).meta["doubt"] = delimiter


def _note_open_code(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not silent and backtick(state, True):
        consumed, state.pos = state.src[start : state.pos], start
        if not consumed.strip("`"):
            _doubt(state, consumed)
    return False


def _literal_backslash(state: StateInline, silent: bool) -> bool:
    if not (escape := _AFTER_BACKSLASH.match(state.src, state.pos, state.posMax)):
        return False
    found = state.env.setdefault("backslashes", {})  # an image's description is a source of its own
    if state.src not in found:
        found[state.src] = literals.literal_backslashes(state.src)
    return state.pos in found[state.src] and _as_text(state, silent, escape.end())


def _literal_bracket(state: StateInline, silent: bool) -> bool:
    """With no `](` ahead there is no link, and looking for one at each of many brackets is slow."""
    source, start = state.src, state.pos
    if not source.startswith(("[", "!["), start):
        return False
    if source.find("](", start) >= 0 and not literals.is_subscript(source, start):
        return False
    _note_unfinished(state, silent)
    return _as_text(state, silent, start + 1)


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


def _markers(state: StateInline, silent: bool) -> bool:
    """Emphasis and strikethrough, as far as `literals` lets them open and close."""
    source, start, known = state.src, state.pos, len(state.delimiters)
    if silent or not (run := _MARKER_RUN.match(source, start, state.posMax)):
        return False
    if end := literals.literal_end(source, start):
        return _as_text(state, silent, end)
    may_open, may_close = literals.may_open(source, start), literals.may_close(source, start)
    if not (may_open or may_close):
        return _as_text(state, silent, run.end())
    (strikethrough if source[start] == "~" else emphasis).tokenize(state, silent)
    neighbours = source[start - 1 : start], source[state.pos : state.pos + 1]
    opens, closes = (False, False) if source[start] == "_" else literals.unspaced_sides(*neighbours)
    new = state.delimiters[known:]
    opens, closes = may_open and (opens or new[0].open), may_close and (closes or new[0].close)
    if source[start] == "*" and len(new) % 2:
        # With no italics open, a lone star would take half of the marker of bold, as in **use a.* here**.
        italics = state.env.get("italics", 0)
        closes = closes and (italics > 0 or len(new) > 1)
        state.env["italics"] = italics - 1 if closes and italics else italics + opens
    for delimiter in new:
        delimiter.open, delimiter.close = opens, closes
        state.tokens[delimiter.token].meta["run"] = run.span()
    return True


def _review_pairs(state: StateInline) -> None:
    for delimiters in (state.delimiters, *(meta["delimiters"] for meta in state.tokens_meta if meta)):
        for delimiter in delimiters:
            token = state.tokens[delimiter.token]
            start, end = token.meta["run"]
            if delimiter.end >= 0:
                closer = delimiters[delimiter.end]
                stop = state.tokens[closer.token].meta["run"][1]
                if delimiter.length + closer.length == 3 or not literals.may_pair(state.src, start, stop):
                    delimiter.end = -1
            elif delimiter.open and delimiters is state.delimiters:
                # One that could close as well, or begin a glob, was probably never meant as markup.
                unmeant = (delimiter.close and delimiter.length == 1) or state.src.startswith("/", end)
                token.meta["doubt"] = "" if unmeant else token.content


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Take a URL whole, so that its underscores and stars are not read as emphasis."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    if not (scheme := _SCHEME.search(state.pending[-6:])):
        return False
    reach = addresses.reach(state.src, state.pos, state.posMax)
    tail = state.src[state.pos : reach]
    in_emphasis = "_" in tail and any(each.open and each.marker == ord("_") for each in state.delimiters)
    tail = addresses.without_trailers(tail, "_" * in_emphasis)
    state.pending = state.pending.removesuffix(scheme[0])
    if reach == len(state.src):
        _doubt(state)
    state.pos += len(tail)
    token = state.push("bare_url", "", 0)
    token.content = scheme[0] + unescapeAll(tail)
    # Left bare before another script's punctuation, it would end wherever Chat thinks.
    token.meta["bare"] = state.src[state.pos : reach + 1].rstrip().isascii()
    return True


def named_link(state: StateInline, silent: bool) -> bool:
    """`<url|name>`, the older markup of Chat and Slack."""
    if state.linkLevel or not (link := _NAMED_LINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("link_open", "a", 1).attrs = {"href": unescapeAll(link[1])}
        state.push("text", "", 0).content = unescapeAll(link[2])
        state.push("link_close", "a", -1)
    state.pos = link.end()
    return True


class VerbatimLinkParser(MarkdownIt):
    """Hands over every link target as written: the reader decides which stay links."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _build_parser() -> MarkdownIt:
    parser = (
        VerbatimLinkParser("commonmark", {"html": False}).enable("strikethrough").disable("fragments_join")
    )
    rules = parser.inline.ruler
    rules.after("text", "bare_url", _bare_url)
    rules.before("escape", "literal_backslash", _literal_backslash)
    rules.before("backticks", "open_code", _note_open_code)
    rules.at("emphasis", _markers)
    rules.disable(["strikethrough", "html_inline"])
    rules.before("link", "literal_bracket", _literal_bracket)
    rules.before("autolink", "named_link", named_link)
    rules.push("unfinished", _note_unfinished)
    parser.inline.ruler2.after("balance_pairs", "review_pairs", _review_pairs)
    parser.parseInline("*a*")  # compiles the rule chains now, since threads will share them
    return parser


_PARSER = _build_parser()
