"""Anonymises a Chat message for a recording, keeping its three views of the text consistent.

A message has plain `text`, a `formattedText` with markup, and `annotations` that give the offsets of mentions
and links in `text`. `disguise` is a function that replaces names, emails and tokens in a string, and so
changes its length.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate, chain, pairwise

from pydantic import ValidationError

from bridge.base.values import Json
from bridge.chat.content import Content
from bridge.recording.seams import mend

# The markup of both syntaxes: Chat's own, and Markdown.
_MARKUP = re.compile(
    r"""(?<!\\) (
          <[^\s<>|]++\| | \[ | \]\([^\s()]*+\)    # the parts of a link
        | </?chat-[^<>]*+>
        | [*~`]++ | (?<![\w-])_++ | (?<!_)_++(?![\w-])
        | (?<=\n)[ >]++                         # what a wrapped line begins with, in a list or a quote
    )""",
    re.VERBOSE,
)
# A backslash before ASCII punctuation or a newline.
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~\n])")
_NEEDS_ESCAPE = re.compile(r"[\\*_~`\[\]<>]")


def formatted_text(formatted: str, disguise: Callable[[str], str]) -> str:
    """Disguise a `formattedText`, whose markup and escapes can stand inside a name, an email or a token."""
    # The split alternates: text at the even indexes, and markup at the odd ones.
    parts = _MARKUP.split(formatted)
    sources, marks = parts[::2], parts[1::2]
    unescaped = [_ESCAPE.sub(r"\1", source) for source in sources]
    texts = []
    for source, plain, disguised in zip(
        sources, unescaped, _disguise_pieces(unescaped, disguise), strict=True
    ):
        if disguised == plain:  # nothing was replaced
            texts.append(source)
        elif source == plain:  # the piece had no escapes
            texts.append(disguised)
        else:  # put a backslash before each character that would read as markup
            texts.append(_NEEDS_ESCAPE.sub(r"\\\g<0>", disguised))
    output = []
    for source, text, mark in zip(sources, texts, marks, strict=False):  # the last text has no mark after it
        output.append(text)
        # If a piece's text has all moved to a later piece, drop the markup that only continued it: a pair of
        # backticks that closes and reopens code, or the prefix of a wrapped line.
        has_moved = bool(source) and not text
        only_continues = mark == "``" or mark[0] in " >"
        if not (has_moved and only_continues):
            output.append(disguise(mark))
    return "".join(output) + texts[-1]


def with_moved_annotations(message: Json, disguise: Callable[[str], str]) -> Json:
    """Return the message with its annotations placed where they will be once its text is disguised."""
    with suppress(ValidationError):  # an object that only resembles a Chat message is returned unchanged
        content = Content.model_validate(message)
        # Cut the text at every annotation's edges, disguise the pieces, and measure where each edge ends up.
        ranges = [(annotation.start, annotation.end) for annotation in content.placed]  # in code points
        edges = sorted({0, len(content.text), *chain.from_iterable(ranges)})
        pieces = [content.text[start:end] for start, end in pairwise(edges)] or [""]
        # Chat counts positions in UTF-16 code units, which have two bytes each.
        lengths = (
            len(piece.encode("utf-16-le", "replace")) // 2 for piece in _disguise_pieces(pieces, disguise)
        )
        new_edges = dict(zip(edges, accumulate(lengths, initial=0), strict=False))
        notes = []
        for note, (start, end) in zip(message["annotations"], ranges, strict=True):
            place = {"startIndex": new_edges[start], "length": new_edges[end] - new_edges[start]}
            notes.append(
                note | {key: place[key] for key in place if key in note}
            )  # an absent field stays absent
        return message | {"annotations": notes}
    return message


def _disguise_pieces(texts: list[str], disguise: Callable[[str], str]) -> list[str]:
    """Disguise the consecutive pieces of one text. A name that spans pieces is first moved into one piece."""
    holders = [{"text": text} for text in texts]
    mend(holders, "text", disguise)
    return [disguise(holder["text"]) for holder in holders]
