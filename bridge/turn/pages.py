"""Works out how much of an answer goes in the current Chat message, and whether that message should end.

A long answer is divided into parts, one message each, and a `Page` is the content that the current part
should have now. `Wanted` holds the whole answer, and `Shown` says which parts Chat already has. The answer's
text (the manuscript) is a list of pieces, each about a line long and so called `lines` here. A seam is the
boundary before a piece: the higher its value, the better a place it is to end a part. The closing is the
notes, card and buttons after the text, and is None until the answer ends. Steps describe tool calls.

`lay_out` works out the room in bytes, `_fill` takes the pieces that fit, and `_cut` picks the seam to end at.
"""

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
from bridge.turn.shown import Mark, MessageForm, Part, Shown
from bridge.turn.steps import Step
from bridge.turn.wanted import Wanted

STEP_BYTES = 3000  # the most that steps may take in one message
STEP_MARGIN_BYTES = 20  # added to each step's measured size
# Room for a line from `_MARKS`, the progress line and the Stop button, and for any difference in how Chat
# counts bytes.
MARGIN_BYTES = 2000
TEXT_ONLY_BYTES = 3800  # Chat's limit was once 4,096
# Once a growing part fills this share of its room, it ends at the next boundary between blocks.
NEARLY_FULL = 0.85

MORE_STEPS = Step("…and more steps")
# The line that starts a part which doesn't continue exactly where the previous text ended.
_MARKS = {
    Mark.NONE: "",
    Mark.REPEAT: "*Chat interrupted this answer, so this message may repeat some of it.*\n\n",
    Mark.LOST: "*Some text that was showing was lost in an interruption.*\n\n",
    Mark.CORRECTION: "*Correction: the assistant revised its answer. From here on it reads:*\n\n",
}


class Pressure(Enum):
    """How soon the current part must end, because Chat expires a streamed message after five minutes."""

    NONE = auto()
    END_AT_A_BLOCK = auto()
    END_NOW = auto()


@dataclass(frozen=True)
class Page:
    """The content that the current part should have now."""

    text: str  # grows by appending, as long as the manuscript does
    closer: str  # the Markdown that closes whatever `text` leaves open, such as a code block
    citations: Sequence[Resource]
    steps: Sequence[Step]
    part: Part  # what to store about this content
    ends: bool  # the part is to be finished with this content
    closing: Closing | None = None

    @property
    def whole_text(self) -> str:
        """The text to send when the part ends, with its Markdown closed and the closing notes added."""
        notes = self.closing.notes if self.closing else ""
        return "\n\n".join(filter(None, (self.text + self.closer, notes))) or "*That is the whole answer.*"


@dataclass(frozen=True, slots=True)
class _PlacedPiece:
    """A piece of the manuscript as it stands on the page, with its citation tags."""

    text: str
    closer: str
    end: int  # its end, as an offset in the manuscript
    size: int  # the page's size in bytes, if it ended here
    citations: int  # how many resources have been cited up to here
    seam: Seam  # the kind of boundary before the piece


def lay_out(
    wanted: Wanted,
    shown: Shown,
    *,
    showing: Part | None,
    citable: Sequence[Resource],
    pressure: Pressure = Pressure.NONE,
) -> Page:
    """Return the page for the current part, filled with as much of the remaining answer as fits.

    `showing` is what Chat already shows of this part, and `citable` are the resources that may be cited in
    it.
    """
    start = shown.latest_part.end
    closing = wanted.closing
    steps_in_earlier_parts = shown.latest_part.steps
    steps = _steps(wanted.steps[steps_in_earlier_parts:])
    # `shown.form` gets simpler each time Chat refuses a message: full, half size, text only, then an apology.
    if shown.form is MessageForm.APOLOGY:
        apology = Closing(wanted.frame.with_reference(f"⚠️ {SENTENCES[Ending.UNDELIVERED]}"))
        empty = Part(start, wanted.manuscript.digest(start, start), last=True)
        return Page(text="", closer="", citations=(), steps=(), part=empty, ends=True, closing=apology)
    if shown.form is MessageForm.TEXT_ONLY:
        room = TEXT_ONLY_BYTES // 2**shown.halvings  # halved for each further refusal
        steps, citable = [], ()
        if closing:
            closing = Closing(closing.notes)  # without its card, buttons and sources
    else:
        limit = cards.MESSAGE_BYTES if shown.form is MessageForm.FULL else cards.MESSAGE_BYTES // 2
        room = limit - MARGIN_BYTES - sum(map(_step_size, steps))
        room -= min(CITATION_BYTES, sum(resource.citation_size for resource in wanted.resources))

    citer = Citer(citable)
    lines, overflow = _fill(wanted, start, room, citer)
    reached = showing.end if showing else start  # the offset up to which Chat shows the text
    if wanted.stopped and has_backlog(wanted.manuscript, shown):
        # After Stop nobody wants several more messages, so end with the line that Chat has reached.
        count = len([line for line in lines if line.end < reached])
        if reached > start:
            count += 1  # the line in which Chat's text ends
        lines = lines[:count]
        overflow = None
    cut = _cut(wanted, lines, overflow, room, closing, pressure, reached)
    kept = lines if cut is None else lines[:cut]
    last = closing is not None and overflow is None and cut is None
    end = kept[-1].end if kept else start
    text = "".join(line.text for line in kept)
    steps_so_far = max(len(wanted.steps), steps_in_earlier_parts)
    citation_count = kept[-1].citations if kept else 0
    # A last part with no text still needs its line from `_MARKS`, such as the one that says text was lost.
    mark_alone = _MARKS[shown.mark].strip() if last else ""
    return Page(
        text=_heading(wanted, shown) + text if text.strip() else mark_alone,
        closer=kept[-1].closer if text.strip() else "",
        citations=citer.cited[:citation_count],
        steps=steps,
        part=Part(end, wanted.manuscript.digest(start, end), steps_so_far, last),
        ends=last or cut is not None,
        closing=closing if last else None,
    )


def _heading(wanted: Wanted, shown: Shown) -> str:
    """Return any lines of our own that go above the part's text."""
    starts_a_repeat = wanted.frame.again and not shown.parts  # someone clicked "Show again"
    label = "*Shown again:*\n\n" if starts_a_repeat else ""
    return label + _MARKS[shown.mark]


def _step_size(step: Step) -> int:
    # Measure it as a card's widget, which is the larger of the two ways in which a step can be sent.
    return cards.size(cards.paragraph(step.title, step.description)) + STEP_MARGIN_BYTES


def _steps(steps: Sequence[Step]) -> list[Step]:
    """Return the steps that fit in STEP_BYTES, and a last one that says if there are more."""
    kept = cards.fitting(steps, STEP_BYTES, _step_size)
    return kept if len(kept) == len(steps) else [*kept, MORE_STEPS]


def _fill(wanted: Wanted, start: int, room: int, citer: Citer) -> tuple[list[_PlacedPiece], Seam | None]:
    """Return the pieces from offset `start` that fit in `room` bytes, and the overflow.

    The overflow is the seam before the first piece that doesn't fit, or None if they all fit.
    """
    lines: list[_PlacedPiece] = []
    size, length = 0, wanted.manuscript.length
    for piece, end in wanted.manuscript.pieces_from(start):
        # The last piece may still get more words, unless the answer has ended or has paused at a sentence.
        growing = end == length and wanted.closing is None and not wanted.paused
        # A piece's `lead` joins it to the previous piece. Its `opener` reopens any Markdown block at a
        # message's top.
        text = (piece.lead if lines else piece.opener) + citer.cite(piece, growing=growing)
        size += len(text.encode())
        if lines and size + len(piece.closer) > room:
            return lines, piece.seam
        lines.append(
            _PlacedPiece(text, piece.closer, end, size + len(piece.closer), len(citer.cited), piece.seam)
        )
    return lines, None


def _cut(
    wanted: Wanted,
    lines: list[_PlacedPiece],
    overflow: Seam | None,
    room: int,
    closing: Closing | None,
    pressure: Pressure,
    reached: int,
) -> int | None:
    """Return after how many lines the part should end, with more to follow in another part.

    Returns None if the part needn't end, or can't yet. `reached` is the offset that Chat has shown the text
    up to.
    """
    if not lines:
        return None
    size = lines[-1].size
    # The rest of the answer fits, with its closing.
    if closing and overflow is None and size + closing.size <= room:
        return None
    forced = closing is not None or overflow is not None or pressure is Pressure.END_NOW
    if not forced and pressure is Pressure.NONE and size < NEARLY_FULL * room:
        return None
    settled = wanted.manuscript.settled  # text after this offset may still change, so no part ends there
    # Each number of lines after which the part could end, with the kind of boundary there.
    seams = {count: lines[count].seam for count in range(1, len(lines)) if lines[count - 1].end <= settled}
    if overflow is not None:
        if lines[-1].end <= settled:
            seams[len(lines)] = overflow
    elif closing or wanted.paused:
        seams[len(lines)] = Seam.ITEM  # good, but a boundary between blocks is better
    if forced:
        # Take the best boundary in the page's second half. Any text already showing beyond it moves to the
        # next part.
        in_second_half = [count for count in seams if lines[count - 1].size >= size / 2]
        if in_second_half:
            # Of equally good boundaries, take the latest.
            return max(in_second_half, key=lambda count: (seams[count], count))
        return max(seams, default=None)
    # There is no hurry, so end only between blocks, and never before text that Chat already shows.
    between_blocks = [
        count for count in seams if seams[count] is Seam.BLOCK and lines[count - 1].end >= reached
    ]
    return max(between_blocks, default=None)


def has_backlog(manuscript: Manuscript, shown: Shown) -> bool:
    """Return whether more than one message's worth of text is still to be written."""
    return manuscript.length - shown.latest_part.end > cards.MESSAGE_BYTES


def is_behind(wanted: Wanted, showing: Part | None) -> bool:
    """Return whether Chat shows more text than we have, as when this process has resumed another's answer.

    The text in Chat must then not be overwritten.
    """
    return showing is not None and showing.end > wanted.manuscript.length and not wanted.complete
