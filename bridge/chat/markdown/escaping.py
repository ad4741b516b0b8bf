"""Escapes text so that Chat shows it literally, and defuses Chat's own tags, such as mentions.

To *defuse* a tag is to put a zero-width space after its `<`, so that Chat treats it as text.

Where CommonMark allows a choice, the escape goes on the later character (the `(` of `](`, not the `[` before
it). Streamed text that is already shown then need not change when more arrives.
"""

import re

from bridge.chat.markdown.characters import FULL_WIDTH_STOPS, HAIR_SPACE, ZERO_WIDTH_SPACE, clean

_TAG_STARTS = ("<chat-", "</chat-", "<users/")
TAG_LENGTH = max(map(len, _TAG_STARTS))
ENTITY_START = re.compile(r"&(?=#?\w+;)")

_TAG = re.compile(r"<(?=/?chat-|users/)", re.IGNORECASE)
# Matches each character that could be read as inline markup. The group `harmless` matches those that need no
# escape: underscores inside a word, stars or underscores between spaces, and a single tilde.
_MARKUP = re.compile(
    r"""
      (?P<harmless> (?<=[^\W_])_+(?=[^\W_]) | (?<=[ ])(?:\*+|_+)(?=[ ]) | (?<=[^~])~(?=[^~]) )
    | [*_~`] | \\(?![^\W_]) | (?<=\])\( | &(?=\#?\w+;) | <(?![ \d=])
    """,
    re.VERBOSE,
)
# Ends where a backslash must go, if a line would begin a list, a quote, a heading, a rule or a table's
# divider.
_BLOCK_MARKER = re.compile(
    r"""
      \d{1,9}(?=[.)](?:[ \t]|$))  # the escape goes after a list's number
    | (?= > | (?:\#{1,6}|[-+])(?:[ \t]|$) | [|: \t]*[-=][-=|: \t]*$ )
    """,
    re.VERBOSE,
)
# `[label]: word` at the start of a paragraph would be a link definition, which is drawn as nothing.
_DEFINITION_LABEL = re.compile(r"\[?[^\[\]]*\](?=:)")
_DEFINITION_LABEL_END = re.compile(r"[^\[\]]*\](?=:)")
_LONGEST_LIST_NUMBER = 9  # digits, in CommonMark
_BACKTICKS = re.compile(r"`+")
_OPEN_ENTITY = re.compile(r"&#?\w*$")
_ENTITY_END = re.compile(r"#?\w*;")


def defuse(text: str) -> str:
    """Make Chat's tags inert, and change nothing else that can be seen."""
    return _TAG.sub("<" + ZERO_WIDTH_SPACE, clean(text))


def may_be_tag(text: str) -> bool:
    """Whether the text begins with one of Chat's tags, or could once more text follows."""
    start = text[:TAG_LENGTH].casefold()
    return any(start.startswith(tag) or tag.startswith(start) for tag in _TAG_STARTS)


def escape(text: str) -> str:
    """Turn untrusted text into one line of Markdown that shows it literally, with its tags defused."""
    one_line = " ".join(clean(text).split())
    return escape_line_start(escape_inline(one_line, in_link=_unbalanced(text)))


def _unbalanced(text: str) -> bool:
    """Whether the text's brackets would break a link that the caller wraps around it."""
    without_pairs = re.sub(r"\[[^\[\]]*\]", "", text)
    return "[" in without_pairs or "]" in without_pairs


def escape_inline(text: str, *, in_link: bool = False) -> str:
    """Escape inline markup. With `in_link`, also escape the brackets that would end a link's label."""
    text = _MARKUP.sub(_escaped, text)
    if in_link:
        return text.replace("[", "\\[").replace("]", "\\]")
    return _insert_after(_DEFINITION_LABEL, text, "\\")


def _escaped(match: re.Match[str]) -> str:
    """Return the replacement for one match of `_MARKUP`."""
    if match[0] == "<" and may_be_tag(match.string[match.start() : match.start() + TAG_LENGTH]):
        return "<" + ZERO_WIDTH_SPACE  # Chat documents no escape for its tags
    if match["harmless"]:
        return match[0]
    return "&amp;" if match[0] == "&" else "\\" + match[0]


def escape_line_start(text: str) -> str:
    """Keep text that is already escaped inline from opening a list, quote, heading or rule."""
    return _insert_after(_BLOCK_MARKER, text, "\\")


def code_span(code: str) -> str:
    """Write code as an inline span, delimited by a number of backticks that does not occur in the code."""
    # Even inside backticks, `]:` could end a link definition whose `[` came earlier in the paragraph.
    code = _insert_after(_DEFINITION_LABEL_END, defuse(code), ZERO_WIDTH_SPACE)
    backticks_in_code = set(_BACKTICKS.findall(code))
    ticks = "`"
    while ticks in backticks_in_code:
        ticks += "`"
    # CommonMark strips one space from each end. Pad code that has a backtick at an end, or spaces at both.
    backtick_at_an_end = "`" in (code[0], code[-1])
    spaces_around_text = code[0] == code[-1] == " " and code.strip(" ") != ""
    padding = " " if backtick_at_an_end or spaces_around_text else ""
    return ticks + padding + code + padding + ticks


def separator(left: str, right: str) -> str:
    """Return what must go between two escaped texts so that they form no markup together, often ""."""
    makes_link = left[-1:] + right[:1] in ("](", "]:", "![")
    makes_entity = _ENTITY_END.match(right) and _OPEN_ENTITY.search(left)
    makes_item = len(left) <= _LONGEST_LIST_NUMBER and left.isdigit() and right.startswith((".", ")"))
    return ZERO_WIDTH_SPACE if makes_link or makes_entity or makes_item else ""


def piece_separator(left: str, right: str) -> str:
    """Return what must go between two adjacent pieces of rendered text to keep their markup apart.

    Unlike the texts that `separator` takes, each piece may begin or end with its own emphasis or code
    markers. Without a space between them, two such markers would merge.
    """
    if left[-1] in "*~`":
        return HAIR_SPACE
    if right[0] in "*~`" and left[-1] not in FULL_WIDTH_STOPS:  # after such a stop, a marker works as it is
        return HAIR_SPACE
    return separator(left, right)


def _insert_after(pattern: re.Pattern[str], text: str, insertion: str) -> str:
    """Insert a string after the pattern, if the text begins with the pattern."""
    match = pattern.match(text)
    return text[: match.end()] + insertion + text[match.end() :] if match else text
