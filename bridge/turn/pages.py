"""Lays out the current part: what it should hold now, and whether it should end there."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from bridge.chat import cards
from bridge.chat.markdown import Seam
from bridge.turn.citations import CITATION_BYTES, Citer
from bridge.turn.closing import Closing
from bridge.turn.endings import SENTENCES, Ending
from bridge.turn.manuscript import Manuscript
from bridge.turn.resources import Resource
from bridge.turn.shown import Mark, Part, Richness, Shown
from bridge.turn.steps import Step
from bridge.turn.wanted import Wanted

STEP_BYTES = 3000
# Room for a mark, the progress line and Stop, and for however Chat itself counts.
MARGIN_BYTES = 2000
TEXT_ONLY_BYTES = 3800  # Chat's limit was once 4,096
# From this share of its room on, a growing part ends at the first block boundary.
NEARLY_FULL = 0.85

MORE_STEPS = Step("…and more steps")
_MARKS = {
    Mark.NONE: "",
    Mark.REPEAT: "*Chat interrupted this answer, so this message may repeat some of it.*\n\n",
    Mark.LOST: "*Some text that was showing was lost in an interruption.*\n\n",
    Mark.CORRECTION: "*Correction: the assistant revised its answer. From here on it reads:*\n\n",
}


class Pressure(Enum):
    NONE = auto()
    END_AT_A_BLOCK = auto()
    END_NOW = auto()


@dataclass(frozen=True)
class Page:
    text: str  # grows by appending, as long as the manuscript does
    closer: str
    citations: Sequence[Resource]
    steps: Sequence[Step]
    part: Part
    ends: bool
    closing: Closing | None = None

    @property
    def whole_text(self) -> str:
        notes = self.closing.notes if self.closing else ""
        return "\n\n".join(filter(None, (self.text + self.closer, notes))) or "*That is the whole answer.*"


@dataclass(frozen=True, slots=True)
class _Placed:
    """A piece as it stands on the page."""

    text: str
    closer: str
    end: int
    size: int  # of the page, if it ended here
    citations: int
    seam: Seam  # before it


def lay_out(
    wanted: Wanted,
    shown: Shown,
    *,
    showing: Part | None,
    citable: Sequence[Resource],
    pressure: Pressure = Pressure.NONE,
) -> Page:
    start, closing = shown.sealed.end, wanted.closing
    steps = _steps(wanted.steps[shown.sealed.steps :])
    if shown.form is Richness.APOLOGY:
        apology = Closing(wanted.frame.with_reference(f"⚠️ {SENTENCES[Ending.UNDELIVERED]}"))
        empty = Part(start, wanted.manuscript.digest(start, start), last=True)
        return Page("", "", (), (), empty, ends=True, closing=apology)
    if shown.form is Richness.TEXT_ONLY:
        room = TEXT_ONLY_BYTES >> shown.halvings
        steps, citable, closing = [], (), closing and Closing(closing.notes)
    else:
        room = (cards.MESSAGE_BYTES >> shown.form) - MARGIN_BYTES - sum(map(_step_size, steps))
        room -= min(CITATION_BYTES, sum(resource.citation_size for resource in wanted.resources))

    citer = Citer(citable)
    lines, overflow = _fill(wanted, start, room, citer)
    reached = showing.end if showing else start
    if wanted.stopped and has_backlog(wanted.manuscript, shown):  # nobody wants part after part of it now
        lines, overflow = lines[: sum(line.end < reached for line in lines) + (reached > start)], None
    cut = _cut(wanted, lines, overflow, room, closing, pressure, reached)
    kept = lines[:cut]
    last = closing is not None and overflow is None and cut is None
    end = kept[-1].end if kept else start
    text = "".join(line.text for line in kept)
    steps_so_far = max(len(wanted.steps), shown.sealed.steps)
    mark_alone = _MARKS[shown.mark].strip() if last else ""
    return Page(
        text=_heading(wanted, shown) + text if text.strip() else mark_alone,
        closer=kept[-1].closer if text.strip() else "",
        citations=citer.cited[: kept[-1].citations if kept else 0],
        steps=steps,
        part=Part(end, wanted.manuscript.digest(start, end), steps_so_far, last),
        ends=last or cut is not None,
        closing=closing if last else None,
    )


def _heading(wanted: Wanted, shown: Shown) -> str:
    return ("*Shown again:*\n\n" if wanted.frame.again and not shown.parts else "") + _MARKS[shown.mark]


def _step_size(step: Step) -> int:
    return cards.size(cards.paragraph(step.title, step.description)) + 20  # the larger of its two forms


def _steps(steps: Sequence[Step]) -> list[Step]:
    kept = cards.fitting(steps, STEP_BYTES, _step_size)
    return kept if len(kept) == len(steps) else [*kept, MORE_STEPS]


def _fill(wanted: Wanted, start: int, room: int, citer: Citer) -> tuple[list[_Placed], Seam | None]:
    """The lines that fit, and the seam before the first that doesn't."""
    lines: list[_Placed] = []
    size, length = 0, wanted.manuscript.length
    for piece, end in wanted.manuscript.pieces_from(start):
        growing = end == length and wanted.closing is None and not wanted.resting
        text = (piece.lead if lines else piece.opener) + citer.cite(piece, growing=growing)
        size += len(text.encode())
        if lines and size + len(piece.closer) > room:
            return lines, piece.seam
        lines.append(_Placed(text, piece.closer, end, size + len(piece.closer), len(citer.cited), piece.seam))
    return lines, None


def _cut(
    wanted: Wanted,
    lines: list[_Placed],
    overflow: Seam | None,
    room: int,
    closing: Closing | None,
    pressure: Pressure,
    showing: int,
) -> int | None:
    """After how many lines the part ends with more to follow. None if it needn't, or can't yet."""
    if not lines:
        return None
    size = lines[-1].size
    if closing and overflow is None and size + closing.size <= room:
        return None
    forced = closing is not None or overflow is not None or pressure is Pressure.END_NOW
    if not forced and pressure is Pressure.NONE and size < NEARLY_FULL * room:
        return None
    settled = wanted.manuscript.settled
    seams = {n: lines[n].seam for n in range(1, len(lines)) if lines[n - 1].end <= settled}
    if overflow is not None:
        if lines[-1].end <= settled:
            seams[len(lines)] = overflow
    elif closing or wanted.resting:
        seams[len(lines)] = Seam.ITEM  # good, but a boundary between blocks is better
    if forced:
        # This may take back text that is already showing. It then opens the next part.
        late = [n for n in seams if 2 * lines[n - 1].size >= size]
        return max(late, key=lambda n: (seams[n], n)) if late else max(seams, default=None)
    return max((n for n in seams if seams[n] is Seam.BLOCK and lines[n - 1].end >= showing), default=None)


def has_backlog(manuscript: Manuscript, shown: Shown) -> bool:
    return manuscript.length - shown.sealed.end > cards.MESSAGE_BYTES


def is_behind(wanted: Wanted, showing: Part | None) -> bool:
    """Chat shows more than we hold, as after a takeover. What it shows must not be written over."""
    return showing is not None and showing.end > wanted.manuscript.length and not wanted.complete
