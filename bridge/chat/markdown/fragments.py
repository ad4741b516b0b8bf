"""Writes parsed inline text back out as Markdown that Chat displays correctly.

The input is *runs*: stretches of text with one style each. The output is *fragments*: lines, or parts of long
lines, that have a bounded size and leave no markup open. A fragment's *seam* is the kind of boundary before
it, such as a line break or a space. Its *spans* are the ranges of its text that hold no markup, where a
citation may be attached. A *bare* URL is one that is written without link markup.

CommonMark lets `*` open or close emphasis only beside certain characters. Where a marker would otherwise not
work, a hair space (an almost invisible space) is inserted.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from bridge.chat.markdown import escaping
from bridge.chat.markdown.characters import HAIR_SPACE, ZERO_WIDTH_SPACE, cluster_start
from bridge.chat.markdown.inline import EMPHASIS, STRONG, STRUCK, Run
from bridge.chat.markdown.pieces import Link, Seam, Span, Style

_MAX_BYTES = 2400  # leaves room, within a Piece's 3,000 bytes, for the deepest list and quote markers
_MARKERS = (STRONG, EMPHASIS, STRUCK)
# Matches one escape sequence, or captures the text between escape sequences.
_ESCAPE_OR_TEXT = re.compile(
    rf"\\.?|&amp;|<{ZERO_WIDTH_SPACE}|(?P<text>(?:(?!&amp;|<{ZERO_WIDTH_SPACE})[^\\])+)"
)
# A short line in which nothing needs escaping.
_PLAIN_LINE = re.compile(r"[A-Za-z][^*_~`\\\]&<]{0,500}")
# Text whose parentheses are all paired, and not nested.
_PAIRED_BRACKETS = re.compile(r"[^()]*(?:\([^()]*\)[^()]*)*")


class Fragment(NamedTuple):
    """One line of Markdown, or a part of a long line, with no markup left open."""

    text: str
    seam: Seam  # how it joins the previous fragment: by a line break, a space, or nothing
    spans: tuple[Span, ...] = ()
    links: tuple[Link, ...] = ()


def fragments(runs: Iterable[Run], seam: Seam) -> Iterator[Fragment]:
    """Yield a fragment for each line that isn't blank, or several if the line is long."""
    line: list[Run] = []
    for run in runs:
        if run.text == "\n":
            yield from _fitted(_merged(line), seam)
            line, seam = [], Seam.LINE
        elif run.text:
            line.append(run)
    yield from _fitted(_merged(line), seam)


def emboldened(runs: Iterable[Run]) -> list[Run]:
    """Return the runs with bold added to their styles."""
    return [run._replace(styles=run.styles | {STRONG}) for run in runs]


def split_runs(runs: list[Run], index: int) -> tuple[list[Run], list[Run]]:
    """Split runs at a position in their joined text."""
    for number, run in enumerate(runs):
        if index < len(run.text):
            if index == 0:
                return runs[:number], runs[number:]
            # Half of a bare URL no longer spells its address, so each half needs link markup.
            first_half = run._replace(text=run.text[:index], bare=False)
            second_half = run._replace(text=run.text[index:], bare=False)
            return [*runs[:number], first_half], [second_half, *runs[number + 1 :]]
        index -= len(run.text)
    return runs, []


def _merged(runs: list[Run]) -> list[Run]:
    """Join neighbouring runs of the same style.

    Escaping must see their text together: `&lt;` and `chat-user` arrive as two runs, but form a tag.
    """
    if len(runs) < 2:
        return runs
    merged = []
    groups = groupby(runs, lambda run: (run.styles, run.code, run.url, run.bare))
    for (styles, code, url, bare), group in groups:
        merged.append(Run("".join(run.text for run in group), styles, code, url, bare))
    return merged


def _fitted(runs: list[Run], seam: Seam) -> Iterator[Fragment]:
    """Write one line, halving it until each part fits the size limit."""
    text = "".join(run.text for run in runs)
    if not text.strip():
        return
    if len(runs) == 1 and runs[0].is_plain and _PLAIN_LINE.fullmatch(text):  # a shortcut, for speed
        body = text.rstrip()
        yield Fragment(body, seam, (Span(0, len(body), Style.PLAIN),))
        return
    if len(text) <= _MAX_BYTES:
        fragment = _Writer(runs).write(seam)
        if len(fragment.text.encode()) <= _MAX_BYTES:
            yield fragment
            return
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2, middle)
    cut = space + 1 if space >= 0 else cluster_start(text, middle)  # never inside an emoji or a letter
    before, after = split_runs(runs, cut)
    yield from _fitted(before, seam)
    if text[:cut].strip():  # otherwise nothing was yielded, and the second half takes over the seam
        seam = Seam.WORD if text[cut - 1].isspace() or text[cut].isspace() else Seam.ANYWHERE
    yield from _fitted(after, seam)


class _Writer:
    """Writes one line of runs as Markdown. A *wrapper* is an emphasis marker or a link's URL."""

    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs
        self._text = ""
        self._spans: list[Span] = []
        self._open: list[str] = []  # the wrappers that are open, outermost first
        self._shared_stars = False  # bold and italics were opened by one run of stars

    def write(self, seam: Seam) -> Fragment:
        """Write all the runs, and return them as one fragment."""
        wrappers = [_wrappers(run) for run in self._runs]
        # Markers must touch their text, so spaces wait until the markers before them are closed.
        gap = ""
        staying: frozenset[str] = frozenset()  # the wrappers that continue from the last run written
        for number, run in enumerate(self._runs):
            staying &= wrappers[number]
            if not run.code and run.text.isspace():
                gap += run.text
                continue
            before, body, after = self._escaped(run)
            opened_a_wrapper = self._rewrap(staying, gap + before, wrappers, number, body)
            if not self._text and not run.code:
                body = escaping.escape_line_start(body)
            if not opened_a_wrapper:  # the body directly follows the earlier text, and must not merge with it
                self._text += escaping.separator(self._text, body)
            self._note_spans(run, body)
            self._text += body
            gap = after
            staying = wrappers[number]
        self._close(staying=frozenset(), following=" ")
        return Fragment(self._text, seam, tuple(self._spans), _links(self._runs))

    @staticmethod
    def _escaped(run: Run) -> tuple[str, str, str]:
        """Return a run's leading space, its escaped body and its trailing space."""
        if run.code:
            return "", escaping.code_span(run.text), ""
        start = len(run.text) - len(run.text.lstrip())
        end = len(run.text.rstrip())
        body = escaping.escape_inline(run.text[start:end], in_link=bool(run.url))
        return run.text[:start], body, run.text[end:]

    def _rewrap(
        self, staying: frozenset[str], gap: str, wrappers: list[frozenset[str]], number: int, body: str
    ) -> bool:
        """Close the wrappers that end, write the whitespace `gap`, and open the wrappers that begin.

        `wrappers` has the wrappers of every run. `number` is the index of the run that comes next, and `body`
        is its escaped text. Returns whether any wrapper was opened.
        """
        after_marker = self._close(staying, following=gap or body)
        new = wrappers[number].difference(self._open)
        if self._text:  # whitespace at the start of the line is dropped
            # A run of stars that could both open and close may be paired in a way that we don't intend.
            opens_emphasis = not new.isdisjoint(_MARKERS)
            if not gap and opens_emphasis and (after_marker or self._shared_stars):
                gap = HAIR_SPACE
            self._text += gap
        if not new:
            return False
        # The wrapper that extends furthest is opened first, so that it is outermost. The other two keys only
        # break ties.
        ordered = sorted(new, key=lambda each: (-_extent(each, wrappers, number), len(each), each))
        markup = "".join(wrapper if wrapper in _MARKERS else "[" for wrapper in ordered)
        # Before punctuation, a marker opens only if no letter precedes it: `a**(b)**` is not bold.
        if ordered[0] in _MARKERS and _is_word(self._text[-1:]):
            after_first_marker = markup.lstrip(markup[0]) + body
            if not _is_word(after_first_marker[0]):
                self._text += HAIR_SPACE
        self._text += escaping.separator(self._text, markup) + markup
        if STRONG in new and EMPHASIS in new:
            self._shared_stars = True
        self._open += ordered
        return True

    def _close(self, staying: frozenset[str], following: str) -> bool:
        """Close the outermost wrapper that is not in `staying`, and every wrapper inside it.

        `following` is the text that will come next. Returns whether the output now ends with an emphasis
        marker.
        """
        keep = next((i for i, wrapper in enumerate(self._open) if wrapper not in staying), None)
        if keep is None:
            return False
        closing = list(reversed(self._open[keep:]))  # innermost first
        del self._open[keep:]
        if not self._open:
            self._shared_stars = False
        markup = "".join(wrapper if wrapper in _MARKERS else f"]({_target(wrapper)})" for wrapper in closing)
        self._text += markup
        if closing[-1] not in _MARKERS:
            return False
        # After punctuation, a marker closes only if no letter follows it: `**(a)**b` is not bold.
        before_last_marker = self._text.rstrip(markup[-1])[-1:]
        if _is_word(following[0]) and not _is_word(before_last_marker):
            self._text += HAIR_SPACE
            return False
        return True

    def _note_spans(self, run: Run, body: str) -> None:
        """Record which parts of a run's escaped body are plain text or code."""
        if run.url:
            return
        offset = len(self._text)
        if run.code:
            style = Style.CODE
        elif STRONG in run.styles:
            style = Style.STRONG
        else:
            style = Style.PLAIN
        may_have_escapes = "\\" in body or "&" in body or "<" in body
        if run.code or not may_have_escapes:
            self._spans.append(Span(offset, offset + len(body), style))
        else:
            for match in _ESCAPE_OR_TEXT.finditer(body):
                if match["text"]:
                    self._spans.append(Span(offset + match.start(), offset + match.end(), style))


def _wrappers(run: Run) -> frozenset[str]:
    """Return the emphasis markers and the link that go around a run."""
    if not run.url:
        return run.styles
    # A bare URL stays bare, unless it needs escapes, which would break it.
    if run.bare and escaping.escape_inline(run.text, in_link=True) == run.text:
        return run.styles
    return run.styles | {run.url}


def _extent(wrapper: str, wrappers: list[frozenset[str]], start: int) -> int:
    """Return the index of the first run from `start` on that lacks this wrapper."""
    return next((end for end in range(start, len(wrappers)) if wrapper not in wrappers[end]), len(wrappers))


def _is_word(character: str) -> bool:
    """Whether a character is neither space nor punctuation, as CommonMark's emphasis rules count them."""
    if not character.strip():
        return False
    return not unicodedata.category(character).startswith(("P", "S"))  # punctuation or a symbol


def _target(url: str) -> str:
    """Escape a URL for use as a link's target."""
    if not _PAIRED_BRACKETS.fullmatch(url):
        url = url.replace("(", "%28").replace(")", "%29")
    return escaping.ENTITY_START.sub("&amp;", url)


def _links(runs: list[Run]) -> tuple[Link, ...]:
    """List the http(s) links in the runs, each with its label."""
    links = []
    for url, group in groupby(runs, lambda run: run.url):
        if url.lower().startswith("http"):
            label = escaping.defuse("".join(run.text for run in group).strip())
            links.append(Link(title=label or url, url=url))
    return tuple(links)
