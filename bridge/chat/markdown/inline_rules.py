"""Extends markdown-it-py's inline parser with rules for bare URLs and for characters that aren't markup.

The `literals` module decides when a character is meant literally, like the stars in `2*3*4`. The source is
streamed, so the rules also mark each *open construct*: markup such as `**bold` or `[a link](htt`, whose
meaning more text could change.

Each rule follows markdown-it's convention: it returns whether it consumed source, and emits no token when
`silent` is set. `state.env` is a dict in which rules keep notes during one parse.

A *run* is a sequence of one marker, such as `**`. For the markers that it reads, markdown-it adds entries to
`state.delimiters`, whose `open` and `close` flags say what each may do. It pairs them up after the parse.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline, backtick, emphasis, strikethrough
from markdown_it.token import Token

from bridge.chat.markdown import addresses, literals

OPEN_CONSTRUCT = "open_construct"  # the type of an empty token that is put where an open construct begins
# A key in the `meta` of such a token, or of an unpaired emphasis marker's token. Its value is the delimiter
# that would close the construct, or "" if none should be added.
CLOSED_BY = "closed_by"

# A scheme that ends the text and is a word of its own: it matches in "see https", but not in "xhttps".
_SCHEME = re.compile(r"(?<![a-z0-9])https?\Z", re.IGNORECASE)
_SCHEME_WINDOW = len("https") + 1  # the scheme, and the character before it
_UNPAIRED = -1  # markdown-it's value of `delimiter.end`, which is otherwise the index of the closer
# A link such as `<https://a.example|Docs>`, capturing the URL and the name. In a table, the pipe has a
# backslash before it.
_NAMED_LINK = re.compile(r"<((?:https?://|mailto:)[^\s<>|]+?)\\?\|([^<>\n]*)>", re.IGNORECASE)
_MARKER_RUN = re.compile(r"\*+|_+|~~+")  # such as `*`, `__` or `~~`, but not a single `~`
# A backslash, with any markup characters after it that stay literal if the backslash does.
# An example is the `\_` in `C:\_old`.
_AFTER_BACKSLASH = re.compile(r"\\(?:_+|\*(?!\*)|[\[\]&])?")
# The beginning of an `<autolink>`, a `<url|name>` link or an `&entity;`, at the end of the source.
# Examples are `<https://a.exa`, `<https://a.example|The do` and `&am`.
_UNFINISHED = re.compile(r"(?:<[^\s<>]*|<[^\s<>|:]+:[^\s<>|]+\|[^<>\n]*|&#?\w{0,32})\Z")
# What may follow a link's label at the end of the source: nothing, or an unclosed `(address "title`.
_UNFINISHED_TARGET = re.compile(
    r"""
    (?:
        \( \s*                       # the opening parenthesis:                (
        (?: <[^>\n]*>? | \S* )       # the address, perhaps in angle brackets: (<my file  or  (https://a.exa
        (?: \s+ (?: ["'(] .* )? )?   # a space, and the start of a title:      (https://a.example "The do
    )?
    \Z
    """,
    re.VERBOSE,
)


def tokenize(source: str) -> list[Token]:
    """Parse inline Markdown into markdown-it-py's tokens."""
    env: dict[str, object] = {}
    tokens: list[Token] = []
    return _PARSER.inline.parse(source, _PARSER, env, tokens)


def _as_text(state: StateInline, silent: bool, end: int) -> bool:
    """Consume the source up to `end` as plain text."""
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


def _mark_undecided(state: StateInline, delimiter: str = "") -> None:
    """Emit a token that marks an open construct, with the delimiter that would close it."""
    state.push(OPEN_CONSTRUCT, tag="", nesting=0).meta[CLOSED_BY] = delimiter


def _note_open_code(state: StateInline, silent: bool) -> bool:
    """Mark backticks that nothing closes yet. This rule consumes nothing."""
    start = state.pos
    # Try markdown-it's own rule, and then rewind. It consumes only the backticks if nothing closes them.
    if not silent and backtick(state, silent=True):
        consumed = state.src[start : state.pos]
        state.pos = start
        if not consumed.strip("`"):
            _mark_undecided(state, consumed)
    return False


def _literal_backslash(state: StateInline, silent: bool) -> bool:
    """Keep a backslash as text if it is part of a path or a pattern."""
    if not (escape := _AFTER_BACKSLASH.match(state.src, state.pos, state.posMax)):
        return False
    # Cache the positions for each source string, since an image's description is parsed as a separate source.
    positions_by_source = state.env.setdefault("backslashes", {})
    if state.src not in positions_by_source:
        positions_by_source[state.src] = literals.literal_backslashes(state.src)
    if state.pos not in positions_by_source[state.src]:
        return False
    return _as_text(state, silent, escape.end())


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
    already_marked = state.env.get("undecided_in") is state.src
    if silent or state.linkLevel or already_marked:  # `linkLevel` is above 0 inside a link's label
        return False
    bracket = state.pos + 1 if state.src.startswith("![", state.pos) else state.pos
    if state.src[bracket] == "[":
        label_end = state.md.helpers.parseLinkLabel(state, bracket)  # negative if there is no `]`
        unfinished = label_end < 0 or _UNFINISHED_TARGET.match(state.src, label_end + 1)
    else:
        unfinished = _UNFINISHED.match(state.src, state.pos)
    if unfinished:
        state.env["undecided_in"] = state.src
        _mark_undecided(state)
    return False


def _markers(state: StateInline, silent: bool) -> bool:
    """Read emphasis and strikethrough markers, letting them open and close only where `literals` allows."""
    source, start = state.src, state.pos
    run = _MARKER_RUN.match(source, start, state.posMax)
    if silent or not run:
        return False
    if end := literals.literal_end(source, start):
        return _as_text(state, silent, end)
    may_open, may_close = literals.may_open(source, start), literals.may_close(source, start)
    if not (may_open or may_close):
        return _as_text(state, silent, run.end())

    # Let markdown-it read the run. It flags the new delimiters by CommonMark's rules.
    marker = source[start]
    earlier_count = len(state.delimiters)
    standard_rule = strikethrough.tokenize if marker == "~" else emphasis.tokenize
    standard_rule(state, silent)
    new_delimiters = state.delimiters[earlier_count:]
    opens, closes = new_delimiters[0].open, new_delimiters[0].close
    if marker != "_":  # stars and tildes also work in scripts without spaces, such as Chinese
        before, after = source[start - 1 : start], source[state.pos : state.pos + 1]
        opens_unspaced, closes_unspaced = literals.unspaced_sides(before, after)
        opens = opens or opens_unspaced
        closes = closes or closes_unspaced
    opens = opens and may_open
    closes = closes and may_close

    if marker == "*" and len(new_delimiters) % 2 == 1:  # an odd number of stars begins or ends italics
        open_italics = state.env.get("italics", 0)
        if len(new_delimiters) == 1 and not open_italics:
            closes = False  # or the star would pair with half of a bold marker, as in **use a.* here**
        if closes and open_italics:
            open_italics -= 1
        elif opens:
            open_italics += 1
        state.env["italics"] = open_italics
    for delimiter in new_delimiters:
        delimiter.open, delimiter.close = opens, closes
        state.tokens[delimiter.token].meta["run"] = run.span()  # for `_review_pairs`
    return True


def _review_pairs(state: StateInline) -> None:
    """Unpair markers that turn out to be literal, and mark those that are still open."""
    # markdown-it keeps a separate list of delimiters for each link's label.
    in_labels = [meta["delimiters"] for meta in state.tokens_meta if meta]
    for delimiters in (state.delimiters, *in_labels):
        outside_links = delimiters is state.delimiters
        for delimiter in delimiters:
            token = state.tokens[delimiter.token]
            start, end = token.meta["run"]
            if delimiter.end != _UNPAIRED:
                closer = delimiters[delimiter.end]
                _, closer_end = state.tokens[closer.token].meta["run"]
                # One run has one marker and the other has two, as in `*a**` or `**a*`.
                single_with_double = {delimiter.length, closer.length} == {1, 2}
                if single_with_double or not literals.may_pair(state.src, start, closer_end):
                    delimiter.end = _UNPAIRED
            elif delimiter.open and outside_links:
                single_that_may_close = delimiter.close and delimiter.length == 1  # could also end emphasis
                begins_glob = state.src.startswith("/", end)  # as in `**/src`
                probably_literal = single_that_may_close or begins_glob
                # Suggest a closing delimiter only for a marker that is likely to be markup.
                token.meta[CLOSED_BY] = "" if probably_literal else token.content


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Take a URL whole, so that its underscores and stars are not read as emphasis."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    # The scheme was already read as text, so it is at the end of `state.pending`.
    if not (scheme := _SCHEME.search(state.pending[-_SCHEME_WINDOW:])):
        return False
    furthest_end = addresses.furthest_end(state.src, state.pos, state.posMax)
    tail = state.src[state.pos : furthest_end]  # the URL from its `://` on
    # Inside `_emphasis_`, a final underscore closes the emphasis and is not part of the URL.
    in_emphasis = "_" in tail and any(each.open and each.marker == ord("_") for each in state.delimiters)
    tail = addresses.without_trailing_punctuation(tail, also="_" if in_emphasis else "")
    state.pending = state.pending.removesuffix(scheme[0])
    if furthest_end == len(state.src):  # the next chunk may continue the URL
        _mark_undecided(state)
    state.pos += len(tail)
    token = state.push("bare_url", tag="", nesting=0)
    token.content = scheme[0] + unescapeAll(tail)
    # Chat finds the end of a URL by itself if only ASCII text follows. The URL can then stay "bare", which
    # means without link markup. Otherwise, inline.py writes it as an explicit link.
    following = state.src[state.pos : furthest_end + 1]
    chat_can_find_end = following.rstrip().isascii()
    token.meta["bare"] = chat_can_find_end
    return True


def named_link(state: StateInline, silent: bool) -> bool:
    """Read `<url|name>`, a link in the older markup of Chat and Slack."""
    if state.linkLevel or not (link := _NAMED_LINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        url, name = link.groups()
        state.push("link_open", tag="a", nesting=1).attrs = {"href": unescapeAll(url)}
        state.push("text", tag="", nesting=0).content = unescapeAll(name)
        state.push("link_close", tag="a", nesting=-1)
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
    parser = VerbatimLinkParser("commonmark", {"html": False}).enable("strikethrough")
    parser.disable("fragments_join")  # joining adjacent text tokens would lose their `meta`
    rules = parser.inline.ruler
    rules.after("text", "bare_url", _bare_url)
    rules.before("escape", "literal_backslash", _literal_backslash)
    rules.before("backticks", "open_code", _note_open_code)
    rules.at("emphasis", _markers)
    rules.disable(["strikethrough", "html_inline"])  # `_markers` reads strikethrough
    rules.before("link", "literal_bracket", _literal_bracket)
    rules.before("autolink", "named_link", named_link)
    rules.push("unfinished", _note_unfinished)
    parser.inline.ruler2.after("balance_pairs", "review_pairs", _review_pairs)
    parser.parseInline("*a*")  # compiles the rule chains now, since threads will share them
    return parser


_PARSER = _build_parser()
