"""Works out what the person should see, given the answer so far."""

from collections.abc import Sequence
from dataclasses import dataclass

from bridge.chat import cards
from bridge.turn.answer import Answer
from bridge.turn.closing import Closing, closing_for
from bridge.turn.frame import Frame
from bridge.turn.manuscript import Manuscript
from bridge.turn.resources import Resource
from bridge.turn.steps import Step

# Text that has paused this long at a sentence's end may close a part, though its paragraph could go on.
PAUSE_SECONDS = 20


@dataclass(frozen=True)
class Wanted:
    """All that the person should see of an answer at one moment, before it is divided into messages."""

    frame: Frame
    manuscript: Manuscript
    paused: bool  # no text has come for a while, and it stopped where a part could end
    progress: str
    steps: Sequence[Step]
    resources: Sequence[Resource]
    closing: Closing | None  # None until the answer has ended
    complete: bool  # the answer has ended, and we have all of its text
    stopped: bool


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
