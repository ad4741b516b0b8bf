"""Extends markdown-it-py's inline parser with rules for bare URLs and for characters that aren't markup.

The `literals` module decides when a character is meant literally, like the stars in `2*3*4`. The source is
streamed, so the rules also mark each construct that is still open at its end as "undecided": more text could
change the meaning.

Each rule follows markdown-it's convention: it returns whether it consumed source, and emits no token when
`silent` is set. `state.env` is a dict in which rules keep notes during one parse.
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
# A backslash, with any markup characters after it that stay literal if the backslash does.
_AFTER_BACKSLASH = re.compile(r"\\(?:_+|\*(?!\*)|[\[\]&])?")
# The beginning of an `<autolink>`, a `<url|name>` link or an `&entity;`, at the end of the source.
_UNFINISHED = re.compile(r"(?:<[^\s<>]*|<[^\s<>|:]+:[^\s<>|]+\|[^<>\n]*|&#?\w{0,32})\Z")
# What may follow a link's label at the end of the source: nothing, or an unclosed `(address "title`.
_UNFINISHED_TARGET = re.compile(r"""(?:\(\s*(?:<[^>\n]*>?|\S*)(?:\s+(?:["'(].*)?)?)?\Z""")


def tokenize(source: str) -> list[Token]:
    """Parse inline Markdown into markdown-it-py's tokens."""
    return _PARSER.inline.parse(source, _PARSER, {}, [])


def _as_text(state: StateInline, silent: bool, end: int) -> bool:
    """Consume the source up to `end` as plain text."""
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


def _mark_undecided(state: StateInline, delimiter: str = "") -> None:
    """Emit a token that marks an open construct, with the delimiter that would close it."""
    state.push("undecided", "", 0).meta["undecided"] = delimiter


def _note_open_code(state: StateInline, silent: bool) -> bool:
    """Mark backticks that nothing closes yet. This rule consumes nothing."""
    start = state.pos
    if not silent and backtick(state, True):
        consumed, state.pos = state.src[start : state.pos], start
        if not consumed.strip("`"):
            _mark_undecided(state, consumed)
    return False


def _literal_backslash(state: StateInline, silent: bool) -> bool:
    """Keep a backslash as text if it is part of a path or a pattern."""
    if not (escape := _AFTER_BACKSLASH.match(state.src, state.pos, state.posMax)):
        return False
    # Cache the positions for each source string, since an image's description is parsed as a separate source.
    found = state.env.setdefault("backslashes", {})
    if state.src not in found:
        found[state.src] = literals.literal_backslashes(state.src)
    return state.pos in found[state.src] and _as_text(state, silent, escape.end())


def _literal_bracket(state: StateInline, silent: bool) -> bool:
    """Keep a bracket as text if it can't begin a link.

    Checking for a `](` first is much faster than letting the parser try a link at each of many brackets.
    """
    source, start = state.src, state.pos
    if not source.startswith(("[", "!["), start):
        return False
    if source.find("](", start) >= 0 and not literals.is_subscript(source, start):
        return False
    _note_unfinished(state, silent)
    return _as_text(state, silent, start + 1)


def _note_unfinished(state: StateInline, silent: bool) -> bool:
    """Mark the first link, image, autolink or entity that may be incomplete. This rule consumes nothing.

    It is the last rule, so it sees only source that the other rules couldn't read.
    """
    if silent or state.linkLevel or state.env.get("undecided_in") is state.src:
        return False
    bracket = state.pos + 1 if state.src.startswith("![", state.pos) else state.pos
    if state.src[bracket] == "[":
        end = state.md.helpers.parseLinkLabel(state, bracket)
        unfinished = end < 0 or _UNFINISHED_TARGET.match(state.src, end + 1)
    else:
        unfinished = _UNFINISHED.match(state.src, state.pos)
    if unfinished:
        state.env["undecided_in"] = state.src
        _mark_undecided(state)
    return False


def _markers(state: StateInline, silent: bool) -> bool:
    """Read emphasis and strikethrough markers, letting them open and close only where `literals` allows."""
    source, start, known = state.src, state.pos, len(state.delimiters)
    if silent or not (run := _MARKER_RUN.match(source, start, state.posMax)):
        return False
    if end := literals.literal_end(source, start):
        return _as_text(state, silent, end)
    may_open, may_close = literals.may_open(source, start), literals.may_close(source, start)
    if not (may_open or may_close):
        return _as_text(state, silent, run.end())
    (strikethrough if source[start] == "~" else emphasis).tokenize(state, silent)
    # A marker opens or closes if `literals` allows it, and either CommonMark's rules or the rule for scripts
    # without spaces says that it does. `new` has one delimiter for each marker just read.
    neighbours = source[start - 1 : start], source[state.pos : state.pos + 1]
    opens, closes = (False, False) if source[start] == "_" else literals.unspaced_sides(*neighbours)
    new = state.delimiters[known:]
    opens, closes = may_open and (opens or new[0].open), may_close and (closes or new[0].close)
    if source[start] == "*" and len(new) % 2:
        # Count the open italics. With none open, a lone star must not close anything, or it would pair with
        # half of a bold marker, as in **use a.* here**.
        italics = state.env.get("italics", 0)
        closes = closes and (italics > 0 or len(new) > 1)
        if closes and italics:
            italics -= 1
        elif opens:
            italics += 1
        state.env["italics"] = italics
    for delimiter in new:
        delimiter.open, delimiter.close = opens, closes
        state.tokens[delimiter.token].meta["run"] = run.span()
    return True


def _review_pairs(state: StateInline) -> None:
    """Unpair markers that turn out to be literal, and mark those that are still open as undecided."""
    for delimiters in (state.delimiters, *(meta["delimiters"] for meta in state.tokens_meta if meta)):
        for delimiter in delimiters:
            token = state.tokens[delimiter.token]
            start, end = token.meta["run"]
            if delimiter.end >= 0:  # the parser paired it with the delimiter at this index
                closer = delimiters[delimiter.end]
                stop = state.tokens[closer.token].meta["run"][1]
                # The lengths add up to 3 when a single marker was paired with a double one, as in `*a**`.
                if delimiter.length + closer.length == 3 or not literals.may_pair(state.src, start, stop):
                    delimiter.end = -1
            elif delimiter.open and delimiters is state.delimiters:
                # A single marker that could also close, or a marker before a slash (a glob), is probably not
                # markup, so no closing delimiter is suggested for it.
                unmeant = (delimiter.close and delimiter.length == 1) or state.src.startswith("/", end)
                token.meta["undecided"] = "" if unmeant else token.content


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Take a URL whole, so that its underscores and stars are not read as emphasis."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    if not (scheme := _SCHEME.search(state.pending[-6:])):
        return False
    reach = addresses.reach(state.src, state.pos, state.posMax)
    tail = state.src[state.pos : reach]
    # Inside `_emphasis_`, a final underscore closes the emphasis and is not part of the URL.
    in_emphasis = "_" in tail and any(each.open and each.marker == ord("_") for each in state.delimiters)
    tail = addresses.without_trailing_punctuation(tail, "_" if in_emphasis else "")
    state.pending = state.pending.removesuffix(scheme[0])
    if reach == len(state.src):
        _mark_undecided(state)
    state.pos += len(tail)
    token = state.push("bare_url", "", 0)
    token.content = scheme[0] + unescapeAll(tail)
    # Chat might misjudge where a URL ends beside non-ASCII text, so such a URL is written as an explicit
    # link.
    token.meta["bare"] = state.src[state.pos : reach + 1].rstrip().isascii()
    return True


def named_link(state: StateInline, silent: bool) -> bool:
    """Read `<url|name>`, a link in the older markup of Chat and Slack."""
    if state.linkLevel or not (link := _NAMED_LINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("link_open", "a", 1).attrs = {"href": unescapeAll(link[1])}
        state.push("text", "", 0).content = unescapeAll(link[2])
        state.push("link_close", "a", -1)
    state.pos = link.end()
    return True


class VerbatimLinkParser(MarkdownIt):
    """A parser that returns every link target as it was written, so that the caller can judge it."""

    def validateLink(self, url: str) -> bool:
        """Accept every URL at this stage."""
        return True

    def normalizeLink(self, url: str) -> str:
        """Keep the URL as it was written."""
        return url

    def normalizeLinkText(self, link: str) -> str:
        """Keep the link's text as it was written."""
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
