"""Where a bare address ends, and which addresses Chat may link to."""

import re
import unicodedata

from markdown_it.common.normalize_url import normalizeLink

from bridge.chat.markdown.literals import UNSPACED

_LONGEST_URL = 2000  # with its text, a link must fit in one piece
_LINKABLE = re.compile(r"https?://[^/\s]|mailto:\S", re.IGNORECASE)
_STOP = re.compile(r'\*\*|~~|[\s<>`"\[\]]|[^\w\x00-\x7f]|(?<=[0-9A-Za-z/])(?=[\u3041-\u3096](?<!/.))')
_HOST_BEFORE_WORDS = re.compile(rf"://[0-9A-Za-z.:-]+[0-9A-Za-z](?=[{UNSPACED}])")
_JOINERS = "\u00b7\u200c\u200d\u2010\u2011\u2013\u2019\u30fb"  # part of the address, if a letter follows
_TRAILERS = ".,:;!?*~'\\" + _JOINERS


def linkable(target: str) -> str:
    """The target as a URL that Chat may link to, or nothing."""
    url = normalizeLink(target) if _LINKABLE.match(target) else ""
    longest_when_escaped = len(url) + 4 * sum(map(url.count, "&()"))
    return url if longest_when_escaped <= _LONGEST_URL else ""


def reach(source: str, start: int, limit: int) -> int:
    """How far the address whose `://` is at `start` can run: to a space, or any script's punctuation."""
    if host := _HOST_BEFORE_WORDS.match(source, start, limit):
        return host.end()
    for stop in _STOP.finditer(source, start, limit):
        joins = stop[0] and stop[0] in _JOINERS and (source[stop.end() : stop.end() + 1] or "a").isalnum()
        if not (joins or (len(stop[0]) == 1 and unicodedata.category(stop[0]).startswith("M"))):
            return stop.start()
    return limit


def without_trailers(address: str, also: str = "") -> str:
    """Without what belongs to the sentence around it."""
    address = address.rstrip(_TRAILERS + also)
    unopened = address.count(")") - address.count("(")
    while unopened > 0 and address.endswith(")"):
        address, unopened = address[:-1].rstrip(_TRAILERS + also), unopened - 1
    return address
