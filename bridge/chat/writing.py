"""A person's text with its styles, and the Markdown that says the same.

What they typed is not escaped: a model reads `2*3*4` and `__init__` better than it reads backslashes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import pairwise
from typing import NamedTuple


class Style(IntEnum):
    """Of two that cover the same text, the earlier goes outside."""

    OMITTED = auto()
    ADDED = auto()  # Markdown that the text lacks, such as a bullet. Its span is empty.
    BLOCK = auto()
    STRUCK = auto()
    BOLD = auto()
    ITALIC = auto()
    LINK = auto()
    CODE = auto()


class Span(NamedTuple):
    start: int
    end: int
    style: Style
    value: str = ""  # a link's address, or what is added


class Run(NamedTuple):
    text: str
    styles: Mapping[Style, Span]


_EMPHASIS = {Style.STRUCK: "~~", Style.BOLD: "**", Style.ITALIC: "*"}
PLACEHOLDERS = "\ufffc\ufffd"  # where plain text can't show what was there


@dataclass(frozen=True)
class Writing:
    runs: tuple[Run, ...] = ()
    addresses: tuple[str, ...] = ()  # those that find no place in the text follow it

    @classmethod
    def of(cls, text: str, spans: Sequence[Span]) -> "Writing":
        links = (span.value for span in spans if span.style is Style.LINK)
        return cls(tuple(_runs(text, spans)), tuple(dict.fromkeys(links)))

    @property
    def plain(self) -> str:
        return "".join(run.text for run in self.runs if Style.ADDED not in run.styles)

    def after(self, count: int) -> "Writing":
        """Without so many characters of `plain`."""
        kept = []
        for text, styles in self.runs:
            if Style.ADDED not in styles:
                text, count = text[count:], max(0, count - len(text))
            if text and not count:
                kept.append(Run(text, styles))
        return Writing(tuple(kept), self.addresses)

    @property
    def markdown(self) -> str:
        linked: set[str] = set()
        text = _render(self.runs, frozenset({Style.ADDED}), linked).strip()
        linked.update(text.split())
        return "\n\n".join(filter(None, (text, *(each for each in self.addresses if each not in linked))))


def _runs(text: str, spans: Sequence[Span]) -> Iterator[Run]:
    starting: dict[int, list[Span]] = {}
    for span in spans:
        starting.setdefault(span.start, []).append(span)
    breaks = (edge for match in re.finditer("\n", text) for edge in match.span())
    edges = sorted({0, len(text), *starting, *(span.end for span in spans), *breaks})
    active: dict[Style, Span] = {}
    for start, end in pairwise([*edges, len(text)]):
        active = {style: span for style, span in active.items() if span.end > start}
        for span in starting.get(start, ()):
            if span.style is Style.ADDED:
                yield Run(span.value, {Style.ADDED: span})
            elif span.end > start:
                active.setdefault(span.style, span)
        if start == end or Style.OMITTED in active:
            continue
        if Style.BLOCK in active or text[start] == "\n":  # no other style holds in a block or across lines
            active.pop(Style.LINK, None)  # or its address would be repeated for every piece
            yield Run(
                text[start:end], {style: span for style, span in active.items() if style is Style.BLOCK}
            )
        else:
            yield Run(text[start:end], active)


def _render(runs: Sequence[Run], applied: frozenset[Style], linked: set[str]) -> str:
    written: list[str] = []
    index, after_block = 0, False
    while index < len(runs):
        text, styles = runs[index]
        # Code goes innermost, since nothing in it is markup.
        due = sorted(styles.keys() - applied - {Style.CODE}) or list(styles.keys() - applied)
        style = None
        if due:
            ends = {each: _reach(runs, index, each, applied) for each in due}
            style = max(due, key=ends.__getitem__)
            inner = _render(runs[index : ends[style]], applied | {style}, linked)
            text, index = _wrap(inner, styles[style], linked), ends[style]
        else:
            if Style.STRUCK in applied and Style.CODE not in applied:
                text = re.sub(r"^~|~$|(?<=~)~|\\$", r"\\\g<0>", text)  # these would undo the striking
            index += 1
        if written and (after_block or style is Style.BLOCK) and "\n" not in (written[-1][-1:], text[:1]):
            written.append("\n")
        written.append(text)
        after_block = style is Style.BLOCK
    return "".join(written)


def _reach(runs: Sequence[Run], start: int, style: Style, applied: frozenset[Style]) -> int:
    """Chat may cut one styled stretch into several, which are joined here. Links and blocks stay apart."""
    first, end = runs[start].styles[style], start + 1
    while end < len(runs) and (span := runs[end].styles.get(style)):
        if span is not first and style in (Style.LINK, Style.BLOCK):
            break
        if style is Style.CODE and runs[end].styles.keys() - applied != {style}:
            break
        end += 1
    return end


def _wrap(text: str, span: Span, linked: set[str]) -> str:
    if span.style is Style.BLOCK:
        fence, code = _backticks(text, 3), text.strip("\n")
        return f"{fence}\n{code}\n{fence}" + "\n" * text.endswith("\n")
    if not (core := text.strip()):
        return text
    before, _, after = text.partition(core)
    if span.style is Style.CODE:
        ticks, pad = _backticks(core, 1), " " * ("`" in (core[0], core[-1]))
        core = f"{ticks}{pad}{core}{pad}{ticks}"
    elif span.style is Style.LINK:
        linked.add(span.value)
        core = _link(core, span.value)
    else:
        core = _EMPHASIS[span.style] + core + _EMPHASIS[span.style]
    return before + core + after


def _backticks(code: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])


def _link(label: str, address: str) -> str:
    if label.strip(PLACEHOLDERS) in ("", address):
        return address
    if re.search(r"[][]|\\$", re.sub(r"\[[^][]*\]", "", label)):
        label = re.sub(r"[][\\]", r"\\\g<0>", label)
    return f"[{label}](<{address}>)" if re.search(r"[()\s]", address) else f"[{label}]({address})"
