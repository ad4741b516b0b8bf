"""What a test shows. The agent's words are only ever in a card, under its name."""

from dataclasses import dataclass, replace
from itertools import takewhile

from bridge import api
from bridge.api import (
    Message,
    Record,
    Services,
    State,
    Widget,
    cards,
)
from bridge.api.messages import Markdown
from bridge.chat.markdown import escape
from bridge.features.trying.comparing import differences, summary, was_answered
from bridge.features.trying.trial import Spoken

COMPARISON_BYTES = 22_000
MAX_STEPS = 12
FAKES = "A test asks for tool fakes, but a fake can fall through, so real tools may fire."


@dataclass(frozen=True)
class Caution:
    """The warning that real tools may fire, which comes before a run's first line."""

    target: str  # of its buttons: the ids of the test's record, of the test and of the run
    app: str
    text: str
    risks: tuple[str, ...]


@dataclass(frozen=True)
class Replies:
    """The agent's reply to one line or, after Run again, to all of them."""

    target: str  # of its buttons: the ids of the test's record and of the test
    app: str
    lines: tuple[Spoken, ...]
    earlier: tuple[Spoken, ...]
    unsent: tuple[str, ...]


CAUTION = State("try caution", Caution)
REPLIES = State("try replies", Replies)


def draw_caution(services: Services, card: Record[Caution]) -> Message:
    """Draw the warning, with its buttons or its outcome."""
    content = card.value
    title = api.bold(f"Real tools may fire in this test of {services.app_names.of(content.app)}")
    widgets = [
        cards.paragraph(*content.risks),
        cards.heading("First line", *cards.lines_of(content.text, 1000)),
    ]
    if not card.is_open:
        return api.message(title, *widgets, cards.paragraph(card.outcome))
    return api.message(
        title, *widgets, services.buttons(content.target, try_anyway="Go ahead", try_afresh="Cancel")
    )


def draw_replies(services: Services, card: Record[Replies]) -> Message:
    """Draw the reply, or the comparison with the earlier run, above the box for the next line."""
    content = card.value
    title = f"**The draft agent of {escape(services.app_names.of(content.app))}**"
    if content.earlier:
        pairs = list(zip(content.lines, content.earlier, strict=False))
        differing = [(new, old) for new, old in pairs if differences(new, old) or new.remark]
        title += f", run again: {summary(pairs)}"
        groups = cards.fitting((_compared(*pair) for pair in differing), COMPARISON_BYTES)
        widgets = [widget for group in groups for widget in group]
        if left := len(differing) - len(groups):
            widgets.append(cards.paragraph(cards.more(left, "line")))
    else:
        [line] = content.lines
        widgets = [_customer(line, 1000), *_agent("Agent", line, 3001)]
    if content.unsent:
        unsent = cards.first([cards.clip(text, 80) for text in content.unsent], 5)
        widgets.append(cards.heading("Not sent", *unsent))
    return api.message(
        Markdown(title),
        *widgets,
        cards.text_input("line", "Your next line, as the customer"),
        services.buttons(content.target, try_line="Say it"),
        services.buttons(
            content.target,
            try_again="Run again",
            try_afresh="Start over",
            try_hand_over="Hand to the assistant",
        ),
        cards.paragraph(FAKES),
    )


def _compared(new: Spoken, old: Spoken) -> list[Widget]:
    """Draw a line with both of its replies, or with only the new one if they don't differ."""
    respects = differences(new, old)
    characters = zip(new.reply or "", old.reply or "", strict=False)
    shared_start = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], characters))
    if shared_start > 400:  # skip most of it, so that the difference isn't cut off
        new, old = (
            replace(line, reply="…" + (line.reply or "")[shared_start - 200 :]) for line in (new, old)
        )
    widgets = [_customer(new, 300)]
    if respects:
        widgets.append(cards.paragraph(f"What differs: {', '.join(respects)}"))
        widgets += _agent("Agent, before", old, 700)
    return widgets + _agent("Agent, now", new, 700)


def _customer(line: Spoken, limit: int) -> Widget:
    return cards.heading(f"{line.name}, as a customer", *cards.lines_of(line.text, limit))


def _agent(title: str, line: Spoken, limit: int) -> list[Widget]:
    if not was_answered(line):
        return [cards.paragraph(line.remark)]
    steps = " · ".join((*cards.first(line.route, MAX_STEPS), f"{line.seconds:.1f} s"))
    notes = [f"({note})" for note in (steps, line.remark) if note]
    return [cards.heading(title, *cards.lines_of(line.reply or "", limit), *notes)]
