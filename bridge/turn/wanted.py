"""Defines `Wanted`: what the person should see of an answer so far.

next_write.py compares it with what Chat already shows, to choose the next call to Chat.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bridge.chat import cards
from bridge.turn.answer import Answer
from bridge.turn.closing import Closing, closing_for
from bridge.turn.frame import Frame
from bridge.turn.manuscript import Manuscript
from bridge.turn.resources import Resource
from bridge.turn.steps import Step

# If the text pauses this long after a sentence, a message may end there, although the paragraph could go on.
PAUSE_SECONDS = 20


@dataclass(frozen=True)
class Wanted:
    """What the person should see of an answer at one moment, before it is divided into messages."""

    frame: Frame  # who asked, and about which app
    manuscript: Manuscript  # the answer's text, as rendered Markdown
    paused: bool  # no text has come for a while, and it stopped where a message could end
    progress: str  # the status line, such as "Thinking"
    steps: Sequence[Step]  # a line for each tool call
    resources: Sequence[Resource]  # the resources that the text may cite
    closing: Closing | None  # the notes, card and buttons after the text; None until the answer has ended
    complete: bool  # the answer has ended, and we have all of its text
    stopped: bool  # a person stopped the answer


def render(answer: Answer, now: float) -> Wanted:
    """Return what the person should see of the answer now."""
    return Wanted(
        frame=answer.frame,
        manuscript=answer.manuscript,
        paused=now - answer.last_text_at >= PAUSE_SECONDS and answer.manuscript.at_rest,
        progress=cards.clip(answer.progress, cards.PROGRESS_UNITS) or "Thinking",
        steps=answer.steps,
        resources=list(answer.resources.values()),
        closing=closing_for(answer, answer.ending) if answer.ending else None,
        complete=bool(answer.ending and answer.ending.complete),
        stopped=bool(answer.ending and answer.ending.stopped),
    )
