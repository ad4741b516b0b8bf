"""Holds a person's styled text (`Writing`), and converts it to Markdown for the assistant.

The input is plain text and *spans*: ranges with one style each, which may overlap. The text is cut into
*runs* (`Passage`), within which the styles don't change, and the Markdown is written from the runs.

The person's text is not escaped: a model reads `2*3*4` and `__init__` better than it reads backslashes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import pairwise
from typing import NamedTuple


class ChatStyle(IntEnum):
    """A style of a range of text. If two cover the same range, the one listed first encloses the other."""

    OMITTED = auto()  # text that is left out, such as the app's mention
    ADDED = auto()  # Markdown that the text lacks, such as a bullet. Its span is empty.
    BLOCK = auto()
    STRUCK = auto()
    BOLD = auto()
    ITALIC = auto()
    LINK = auto()
    CODE = auto()


class StyledRange(NamedTuple):
    """A range of characters that has one style."""

    start: int
    end: int
    style: ChatStyle
    value: str = ""  # a link's address, or what is added


class Passage(NamedTuple):
    """A run of text whose styles don't change."""

    text: str
    styles: Mapping[ChatStyle, StyledRange]


_EMPHASIS = {ChatStyle.STRUCK: "~~", ChatStyle.BOLD: "**", ChatStyle.ITALIC: "*"}
PLACEHOLDERS = "\ufffc\ufffd"  # Chat puts these in place of things that plain text can't show
# Direction marks and zero-width spaces, which keyboards and pasting add without the person's knowledge.
INVISIBLE = "\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_BLANKS = re.compile(rf"[\s{INVISIBLE}]*")


def trimmed(text: str) -> str:
    """Remove whitespace and invisible marks from both ends."""
    leading, trailing = _BLANKS.match(text), _BLANKS.match(text[::-1])
    assert leading
    assert trailing
    return text[leading.end() : len(text) - trailing.end()]


@dataclass(frozen=True)
class Writing:
    """A message as runs of styled text."""

    runs: tuple[Passage, ...] = ()
    addresses: tuple[str, ...] = ()  # the addresses of the message's links

    @classmethod
    def of(cls, text: str, spans: Sequence[StyledRange]) -> "Writing":
        """Build a Writing from plain text and the ranges of it that have a style."""
        links = (span.value for span in spans if span.style is ChatStyle.LINK)
        return cls(tuple(_runs(text, spans)), tuple(dict.fromkeys(links)))

    @property
    def plain(self) -> str:
        """The text that the person wrote, without styles or anything that we added."""
        return "".join(run.text for run in self.runs if ChatStyle.ADDED not in run.styles)

    def after(self, count: int) -> "Writing":
        """Return what follows the first `count` characters of `plain`."""
        kept = []
        for text, styles in self.runs:
            if ChatStyle.ADDED not in styles:
                skipped = min(count, len(text))
                text = text[skipped:]
                count -= skipped
            if text and count == 0:
                kept.append(Passage(text, styles))
        return Writing(tuple(kept), self.addresses)

    @property
    def markdown(self) -> str:
        """The text as Markdown, followed by any addresses that it doesn't already link to."""
        linked: set[str] = set()
        # ADDED runs are Markdown already, so their style needs no markup.
        text = trimmed(_render(self.runs, applied=frozenset({ChatStyle.ADDED}), linked=linked))
        linked.update(text.split())  # an address may also stand in the text as a word
        unlinked = [address for address in self.addresses if address not in linked]
        return "\n\n".join(paragraph for paragraph in (text, *unlinked) if paragraph)


def _runs(text: str, spans: Sequence[StyledRange]) -> Iterator[Passage]:
    """Cut the text into runs, at every line break and wherever a style starts or ends."""
    starting: dict[int, list[StyledRange]] = {}
    for span in spans:
        starting.setdefault(span.start, []).append(span)
    breaks = (edge for match in re.finditer("\n", text) for edge in match.span())
    edges = sorted({0, len(text), *starting, *(span.end for span in spans), *breaks})
    active: dict[ChatStyle, StyledRange] = {}
    # The last edge is repeated, so that an ADDED span at the very end of the text is visited too.
    for start, end in pairwise([*edges, len(text)]):
        active = {style: span for style, span in active.items() if span.end > start}
        for span in starting.get(start, ()):
            if span.style is ChatStyle.ADDED:
                yield Passage(span.value, {ChatStyle.ADDED: span})
            elif span.end > start:
                active.setdefault(span.style, span)
        if start == end or ChatStyle.OMITTED in active:
            continue
        # Other styles don't apply inside a code block, or to a line break.
        if ChatStyle.BLOCK in active or text[start] == "\n":
            active.pop(ChatStyle.LINK, None)  # end the link, or every line would repeat its address
            block = active.get(ChatStyle.BLOCK)
            yield Passage(text[start:end], {ChatStyle.BLOCK: block} if block else {})
        else:
            yield Passage(text[start:end], active)


def _render(runs: Sequence[Passage], applied: frozenset[ChatStyle], linked: set[str]) -> str:
    """Write runs as Markdown, recursing once for each level of nested styles.

    `applied` has the styles whose markup the callers are already writing. Each link address that is written
    is added to `linked`.
    """
    written: list[str] = []
    index = 0
    after_block = False
    while index < len(runs):
        text, styles = runs[index]
        remaining = sorted(styles.keys() - applied)
        if ChatStyle.CODE in remaining and len(remaining) > 1:
            remaining.remove(ChatStyle.CODE)  # code goes innermost, since nothing in it is markup
        style = None
        if remaining:
            # The style that extends furthest goes outermost.
            ends = {each: _end_of_style(runs, index, each, applied) for each in remaining}
            style = max(remaining, key=lambda each: ends[each])
            inner = _render(runs[index : ends[style]], applied | {style}, linked)
            text = _wrap(inner, styles[style], linked)
            index = ends[style]
        else:
            # Escape a tilde or a final backslash that would interfere with the surrounding `~~`.
            if ChatStyle.STRUCK in applied and ChatStyle.CODE not in applied:
                text = _with_backslashes(r"^~|~$|(?<=~)~|\\$", text)
            index += 1
        # A code block needs a line break before and after it.
        if written and (after_block or style is ChatStyle.BLOCK):
            has_line_break = written[-1].endswith("\n") or text.startswith("\n")
            if not has_line_break:
                written.append("\n")
        written.append(text)
        after_block = style is ChatStyle.BLOCK
    return "".join(written)


def _end_of_style(
    runs: Sequence[Passage], start: int, style: ChatStyle, applied: frozenset[ChatStyle]
) -> int:
    """Return the index of the first run after `start` that doesn't continue the style.

    Chat may report one styled range as several adjacent spans, which are joined here. Adjacent links and
    adjacent code blocks stay separate.
    """
    first_span = runs[start].styles[style]
    end = start + 1
    while end < len(runs) and style in runs[end].styles:
        styles = runs[end].styles
        if style in (ChatStyle.LINK, ChatStyle.BLOCK) and styles[style] is not first_span:
            break
        if style is ChatStyle.CODE and styles.keys() - applied != {ChatStyle.CODE}:
            break  # this run needs other markup too, which can't go inside backticks
        end += 1
    return end


def _wrap(text: str, span: StyledRange, linked: set[str]) -> str:
    """Put the Markdown for a span's style around the text, leaving outer whitespace outside the markup."""
    if span.style is ChatStyle.BLOCK:
        fence = _backticks(text, fewest=3)
        code = text.strip("\n")
        line_end = "\n" if text.endswith("\n") else ""
        return f"{fence}\n{code}\n{fence}{line_end}"
    if not (core := text.strip()):
        return text
    before, _, after = text.partition(core)
    if span.style is ChatStyle.CODE:
        ticks = _backticks(core, fewest=1)
        pad = " " if "`" in (core[0], core[-1]) else ""
        core = f"{ticks}{pad}{core}{pad}{ticks}"
    elif span.style is ChatStyle.LINK:
        linked.add(span.value)
        core = _link(core, span.value)
    else:
        core = _EMPHASIS[span.style] + core + _EMPHASIS[span.style]
    return before + core + after


def _backticks(code: str, fewest: int) -> str:
    """Return at least `fewest` backticks, and more than any run of backticks in the code."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])


def _link(label: str, address: str) -> str:
    """Write a Markdown link, or only the address if the label adds nothing to it."""
    if label.strip(PLACEHOLDERS) in ("", address):
        return address
    # Unpaired brackets or a final backslash would end the label in the wrong place, so escape them.
    without_pairs = re.sub(r"\[[^\[\]]*\]", "", label)
    if re.search(r"[\[\]]|\\$", without_pairs):
        label = _with_backslashes(r"[\[\]\\]", label)
    if re.search(r"[()\s]", address):  # these would end the address, unless it is in angle brackets
        return f"[{label}](<{address}>)"
    return f"[{label}]({address})"


def _with_backslashes(pattern: str, text: str) -> str:
    """Put a backslash before each match of the pattern."""
    return re.sub(pattern, r"\\\g<0>", text)
