"""Turns the first mention of each resource in a message into a Chat citation, which links to its source.

Only the agents, tools and other resources that the assistant's tools returned are cited. The text comes as
pieces of rendered Markdown, each about a line long, whose spans give the style of each stretch.
"""

import re
from collections.abc import Iterable, Iterator

from bridge.chat.markdown import Piece, Span, Style
from bridge.turn.resources import Resource

CITATION_BYTES = 6000  # the most that citations may add to one message

# Matches names that can't be mistaken for a word. A name like "search" or "Billing" can, so it is cited only
# when it stands alone in code or bold.
_UNLIKE_A_WORD = re.compile(r"[_\d ]|[a-z][A-Z]")
# Emphasis marks followed directly by a letter. In CommonMark, a tag on their other side would stop them
# working, so a mention next to such marks is not cited.
_TIGHT_EMPHASIS = re.compile(r"[*~_]+[^\W_]")


class Citer:
    """Adds citation tags to the text of one message. Pass it the message's pieces in order."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self.cited: list[Resource] = []
        self._room = CITATION_BYTES
        self._uncited: dict[str, Resource] = {}
        for resource in resources:
            self._uncited.setdefault(resource.title, resource)
        names = sorted(filter(_UNLIKE_A_WORD.search, self._uncited), key=len, reverse=True)
        any_name = "|".join(map(re.escape, names)) or "(?!)"  # with no names, a pattern that never matches
        self._in_prose = re.compile(rf"(?<![\w/.-])(?:{any_name})(?![\w/-])")

    def cite(self, piece: Piece, *, growing: bool = False) -> str:
        """Return the piece's text, with a tag around each resource's first mention.

        If the piece is still `growing`, words at its end that may become a resource's name are held back.
        Text is appended to the message as it arrives, so a tag could not be put around them later.
        """
        if not self._uncited:
            return piece.text
        end = self._safe_end(piece) if growing else len(piece.text)
        text, written, position = piece.text, [], 0
        for span in piece.spans:
            for name, start, stop in self._mentions(text, span):
                resource = self._uncited.get(name)
                # So that one pattern checks both sides.
                reversed_before = text[max(start - 4, 0) : start][::-1]
                tight = _TIGHT_EMPHASIS.match(text, stop) or _TIGHT_EMPHASIS.match(reversed_before)
                if resource is None or stop > end or resource.citation_size > self._room or tight:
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
        if piece.spans and piece.spans[-1].end == len(text) and piece.spans[-1].style is not Style.CODE:
            names = list(filter(_UNLIKE_A_WORD.search, self._uncited))
            for word in re.compile(r"(?<!\w)\S").finditer(text, max(piece.spans[-1].start, len(text) - 100)):
                if any(name.startswith(text[word.start() :]) for name in names):
                    return word.start()
        return len(text)
