"""Makes invisible and look-alike characters visible in a diff, as a symbol or a code point (U+200B)."""

import re
import unicodedata

from bridge.diff.words import Segment, WordState

SPACE_SYMBOL, TAB_SYMBOL = "\N{OPEN BOX}", "\N{RIGHTWARDS ARROW TO BAR}"
_OPEN = "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}"
_CLOSE = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"

_NOT_PLAIN = re.compile(r"[^ -~]")  # anything but printable ASCII
# Zero-width joiners, direction marks and variation selectors. Emoji, Persian, Arabic and Hebrew need them
# after a visible character, so they are spelt out only elsewhere.
_JOINERS = frozenset("\u200c\u200d\u200e\u200f\ufe0e\ufe0f")
# Unicode counts these as letters, marks or symbols, but they draw nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def bracketed_note(words: str) -> str:
    """Put brackets around a note that we insert into a line of a diff, such as "empty line".

    The compared text can't fake a note, because `visible` shows this opening bracket as a code point.
    """
    return f"{_OPEN}{words}{_CLOSE}"


def visible(segment: Segment) -> str:
    """Return the text of a segment (a stretch of one line), with its hard-to-see characters spelt out."""
    text = segment.text

    def replace(match: re.Match[str]) -> str:
        character = match[0]
        if character == "\t":
            return TAB_SYMBOL
        previous = text[max(0, match.start() - 1) : match.start()]
        if _needs_spelling(character, previous, segment.state):
            return bracketed_note(f"U+{ord(character):04X}")
        return character

    return _NOT_PLAIN.sub(replace, text)


def _needs_spelling(character: str, previous: str, state: WordState) -> bool:
    """Return whether to show a character as its code point. `previous` is the character before it."""
    # Our own symbols are spelt out too, so that the compared text can't be mistaken for our markup.
    if state is WordState.LOOKALIKE or character in (_OPEN, SPACE_SYMBOL, TAB_SYMBOL):
        return True
    if character in _JOINERS:
        # A joiner has a purpose only after a visible character outside ASCII, such as an emoji.
        follows_visible = not previous.isascii() and previous != character and previous.isprintable()
        return not follows_visible
    if unicodedata.category(character) == "Zs":
        return state is not WordState.KEPT  # only if changed: French and Japanese are full of special spaces
    return not character.isprintable() or bool(_BLANK.match(character))
