"""What the person should see, given the answer so far."""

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
REST_SECONDS = 20


@dataclass(frozen=True)
class Wanted:
    frame: Frame
    manuscript: Manuscript
    resting: bool
    progress: str
    steps: Sequence[Step]
    resources: Sequence[Resource]
    closing: Closing | None  # None until the answer has ended
    complete: bool
    stopped: bool


def render(answer: Answer, now: float) -> Wanted:
    return Wanted(
        frame=answer.frame,
        manuscript=answer.manuscript,
        resting=now - answer.last_text_at >= REST_SECONDS and answer.manuscript.at_rest,
        progress=cards.clip(answer.progress, cards.PROGRESS_UNITS) or "Thinking",
        steps=answer.steps,
        resources=list(answer.resources.values()),
        closing=closing_for(answer, answer.ending) if answer.ending else None,
        complete=bool(answer.ending and answer.ending.complete),
        stopped=bool(answer.ending and answer.ending.stopped),
    )
