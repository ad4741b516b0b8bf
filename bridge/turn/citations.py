"""Turns the first mention of each resource in a message into a Chat citation, which links to its source.

Only the agents, tools and other resources that the assistant's tools returned are cited. The text comes as
pieces of rendered Markdown, each about a line long, whose spans give the style of each stretch.
"""

import re
from collections.abc import Iterable, Iterator

from bridge.chat.markdown import Piece, Span, Style
from bridge.turn.resources import MAX_TITLE_LENGTH, Resource

CITATION_BYTES = 6000  # the most that citations may add to one message

# Matches names that can't be mistaken for a word. A name like "search" or "Billing" can, so it is cited only
# when it stands alone in code or bold.
_UNLIKE_A_WORD = re.compile(r"[_\d ]|[a-z][A-Z]")
# Emphasis marks followed directly by a letter. In CommonMark, a tag on their other side would stop them
# working, so a mention next to such marks is not cited.
_TIGHT_EMPHASIS = re.compile(r"[*~_]+[^\W_]")
_EMPHASIS_REACH = 4  # characters: up to three marks, as in ***, and the letter
_WORD_START = re.compile(r"(?<!\w)\S")


class Citer:
    """Adds citation tags to the text of one message. Pass it the message's pieces in order."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self.cited: list[Resource] = []
        self._room = CITATION_BYTES
        self._uncited: dict[str, Resource] = {}
        for resource in resources:
            self._uncited.setdefault(resource.title, resource)
        # Longest first, so that "Billing agent v2" is matched in preference to "Billing agent".
        names = sorted(filter(_UNLIKE_A_WORD.search, self._uncited), key=len, reverse=True)
        any_name = "|".join(map(re.escape, names)) or "(?!)"  # with no names, a pattern that never matches
        # Matches a name that is not part of a longer word, a path or a file's name.
        self._in_prose = re.compile(rf"(?<![\w/.-])(?:{any_name})(?![\w/-])")

    def cite(self, piece: Piece, *, growing: bool = False) -> str:
        """Return the piece's text, with a tag around each resource's first mention.

        If the piece is still `growing`, words at its end that may become a resource's name are held back.
        Text is appended to the message as it arrives, so a tag could not be put around them later.
        """
        if not self._uncited:
            return piece.text
        end = self._safe_end(piece) if growing else len(piece.text)
        text = piece.text
        written = []
        position = 0  # the text before this offset is in `written`
        for span in piece.spans:
            for name, start, stop in self._mentions(text, span):
                resource = self._uncited.get(name)
                if resource is None or stop > end:
                    continue
                if resource.citation_size > self._room or _touches_tight_emphasis(text, start, stop):
                    continue
                self.cited.append(self._uncited.pop(name))
                self._room -= resource.citation_size
                tag = f'<chat-citation data-id="{resource.citation_id}">{text[start:stop]}</chat-citation>'
                written += [text[position:start], tag]
                position = stop
        return "".join([*written, text[position:end]])

    def _mentions(self, text: str, span: Span) -> Iterator[tuple[str, int, int]]:
        """Yield the name, start and end of everything in the span that may name a resource."""
        run = text[span.start : span.end]
        if span.style is Style.CODE:
            yield run.strip("` "), span.start, span.end
        elif span.style is Style.STRONG and run in self._uncited:
            yield run, span.start, span.end
        else:
            for match in self._in_prose.finditer(text, span.start, span.end):
                yield match[0], *match.span()

    def _safe_end(self, piece: Piece) -> int:
        """Return the offset from which the piece's last words could still grow into a resource's name."""
        text = piece.text
        last = piece.spans[-1] if piece.spans else None
        if last is None or last.end != len(text) or last.style is Style.CODE:
            return len(text)  # the text doesn't end in prose
        names = list(filter(_UNLIKE_A_WORD.search, self._uncited))
        search_from = max(last.start, len(text) - MAX_TITLE_LENGTH)
        for word in _WORD_START.finditer(text, search_from):
            ending = text[word.start() :]
            if any(name.startswith(ending) for name in names):
                return word.start()
        return len(text)


def _touches_tight_emphasis(text: str, start: int, stop: int) -> bool:
    """Return whether `text[start:stop]` has emphasis marks and then a letter directly on either side."""
    # The text before is reversed, so that the same pattern reads outwards on both sides.
    before = text[max(start - _EMPHASIS_REACH, 0) : start]
    return bool(_TIGHT_EMPHASIS.match(text, stop) or _TIGHT_EMPHASIS.match(before[::-1]))
