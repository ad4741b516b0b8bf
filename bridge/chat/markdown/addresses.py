"""Finds where a bare URL (one without link markup) ends in text, and decides which URLs Chat may link to."""

import re
import unicodedata

from markdown_it.common.normalize_url import normalizeLink

from bridge.chat.markdown.literals import UNSPACED

_LONGEST_URL = 2000  # a link and its label must fit in one piece of output, which can't be split
_MAX_BRACKET_DEPTH = 3  # so that a run of open brackets is not scanned again and again
_QUERY_START = re.compile("[?#]")
_LINKABLE = re.compile(r"https?://[^/\s]|mailto:\S", re.IGNORECASE)
# Where a URL may end: at `**` or `~~`, at whitespace, a quote or a bracket, at non-ASCII punctuation, or
# where Japanese hiragana follows ASCII, except just after a slash.
_STOP = re.compile(r'\*\*|~~|[\s<>`"\[\]]|[^\w\x00-\x7f]|(?<=[0-9A-Za-z/])(?=[\u3041-\u3096](?<!/.))')
# A host name that is directly followed by a script without spaces, such as Chinese. The URL ends there.
_HOST_BEFORE_WORDS = re.compile(rf"://[0-9A-Za-z.:-]+[0-9A-Za-z](?=[{UNSPACED}])")
# Middle dots, zero-width joiners, hyphens and the apostrophe. They belong to a URL if a letter follows.
_JOINERS = "\u00b7\u200c\u200d\u2010\u2011\u2013\u2019\u30fb"
_TRAILING_PUNCTUATION = ".,:;!?*~'\\" + _JOINERS


def linkable(target: str) -> str:
    """Return the target as a URL that Chat may link to, or "" if it isn't one."""
    if not _LINKABLE.match(target):
        return ""
    url = normalizeLink(target)
    escapable = url.count("&") + url.count("(") + url.count(")")
    longest_when_escaped = len(url) + escapable * len("amp;")  # no escape adds more than `&amp;` does
    return url if longest_when_escaped <= _LONGEST_URL else ""


def furthest_end(source: str, start: int, limit: int) -> int:
    """Return the furthest position, up to `limit`, at which the URL whose `://` is at `start` can end.

    A URL ends at a space or at punctuation of any script. Square brackets belong to it only in its query or
    fragment, as in `?filter[id]=7`.
    """
    if host := _HOST_BEFORE_WORDS.match(source, start, limit):
        return host.end()
    depth = 0  # how many square brackets are open
    in_query = False
    scanned = start  # how far the search for the query's start has got
    for stop in _STOP.finditer(source, start, limit):
        in_query = in_query or _QUERY_START.search(source, scanned, stop.start()) is not None
        scanned = stop.start()
        following = source[stop.end() : stop.end() + 1]
        if stop[0] == "[" and in_query and depth < _MAX_BRACKET_DEPTH:
            depth += 1
        elif stop[0] == "]" and depth and following != "(":  # with `(`, the brackets are a link's label
            depth -= 1
        elif not _continues_word(stop[0], following):
            return stop.start()
    return limit


def _continues_word(character: str, following: str) -> bool:
    """Return whether a character is inside a word: a joiner before a letter, or a combining mark."""
    if len(character) != 1:
        return False
    if character in _JOINERS:
        return not following or following.isalnum()  # at the end of the source, a letter may yet arrive
    return unicodedata.category(character).startswith("M")


def without_trailing_punctuation(address: str, also: str = "") -> str:
    """Remove the punctuation at the end that belongs to the sentence, and any of the characters in `also`.

    The URL is also cut at the first `[` that is never closed. A final `)` stays only if the URL opened it.
    """
    unclosed = []
    for bracket in re.finditer(r"[\[\]]", address):
        if bracket[0] == "[":
            unclosed.append(bracket.start())
        elif unclosed:
            unclosed.pop()
    if unclosed:
        address = address[: unclosed[0]]
    address = address.rstrip(_TRAILING_PUNCTUATION + also)
    unopened = address.count(")") - address.count("(")
    while unopened > 0 and address.endswith(")"):
        address = address[:-1].rstrip(_TRAILING_PUNCTUATION + also)
        unopened -= 1
    return address
