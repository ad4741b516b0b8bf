"""Cleans the characters that go to Chat, and finds where text can be cut without splitting a character.

A *cluster* is a sequence of code points that people see as one character, such as a flag or an accented
letter.
"""

import re
import unicodedata

ZERO_WIDTH_SPACE = "\u200b"
HAIR_SPACE = "\u200a"  # nearly invisible, but CommonMark's emphasis rules count it as a space
FULL_WIDTH_STOPS = "\u3002\uff01\uff1f"  # these end a sentence with no space after them

_JOINER = "\u200d"
_LONGEST_CLUSTER = 32  # how many code points to search back for a cluster's start
# Control characters other than tab and newline, Unicode's line separators, and surrogates.
_UNUSUAL = re.compile("[\x00-\x08\x0b-\x1f\x85\u2028\u2029\ud800-\udfff]")
# Code points that attach to the one before: joiners, Hangul vowels and finals, skin tones and emoji tags.
_EXTENDER = re.compile("[\u200c\u200d\u1160-\u11ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))  # a pair of these makes a flag


def clean(text: str) -> str:
    """Unify line ends, join surrogate pairs, and replace lone surrogates and control characters."""
    if not _UNUSUAL.search(text):
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNUSUAL.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


class Cleaner:
    """Applies `clean` to a stream, whose chunks may end in the middle of a CRLF or a surrogate pair."""

    def __init__(self) -> None:
        self.half_pair = ""  # a high surrogate that ended the last chunk, held until its partner arrives
        self._after_return = False

    def feed(self, chunk: str) -> str:
        """Return the cleaned text of the next chunk."""
        if not chunk:
            return ""
        text = self.half_pair + (chunk.removeprefix("\n") if self._after_return else chunk)
        self._after_return = chunk[-1] == "\r"
        self.half_pair = chunk[-1] if "\ud800" <= chunk[-1] <= "\udbff" else ""
        return clean(text.removesuffix(self.half_pair))


def cluster_start(text: str, index: int) -> int:
    """Return the nearest position at or before `index` that splits no emoji sequence or accented letter."""
    for cut in range(index, max(0, index - _LONGEST_CLUSTER), -1):
        if not _continues_cluster(text, cut):
            return cut
    return index


def _continues_cluster(text: str, index: int) -> bool:
    """Return whether the code point at `index` belongs to the same cluster as the one before it."""
    character = text[index]
    if character in _FLAG_LETTERS:
        # Flag letters come in pairs, so this is a pair's second letter if an odd number precede it.
        flag_letters_before = index - len(text[:index].rstrip(_FLAG_LETTERS))
        return flag_letters_before % 2 == 1
    is_mark = unicodedata.category(character).startswith("M")
    return text[index - 1] == _JOINER or is_mark or _EXTENDER.match(character) is not None
