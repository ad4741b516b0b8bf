"""Draws the messages of a /try test, in which a person talks to an app's customer-facing agent.

There are two: a warning that real tools may be called, and the agent's replies. A *line* is one message said
as the customer, and a *run* is one pass through the lines. A tool's *fake* is a stand-in that the app defines
for tests. The agent's words appear only inside a card, labelled with the speaker, so that nobody takes them
for the assistant's.

Each message is drawn from a *record*, a database row that is open while the message's buttons work.
"""

from dataclasses import dataclass, replace

from bridge import api
from bridge.api import Message, Record, Services, State, Transaction, Widget, cards
from bridge.api.messages import Markdown
from bridge.chat.markdown import escape
from bridge.features.trying.comparing import REPLY_CHARACTERS, differences, summary, was_answered
from bridge.features.trying.trial import LINE_CHARACTERS, Line

COMPARISON_BYTES = 22_000
COMPARISON_WIDGETS = 90  # Chat shows 100 in a card, and the controls must be among them
MAX_STEPS = 12  # how many of a reply's transfers, guardrails and tools are named
MAX_UNSENT = 5  # how many unsent lines are listed
COMPARED_LINE_CHARACTERS = 300
COMPARED_REPLY_CHARACTERS = 700
# If two replies begin with more than LONG_PREFIX identical characters, only the last KEPT_PREFIX are shown.
LONG_PREFIX = 400
KEPT_PREFIX = 200
FAKES_NOTE = "A test uses your tools' fakes, but a fake that returns nothing still calls the real tool."


@dataclass(frozen=True)
class ToolWarning:
    """The warning that real tools may fire, which comes before a run's first line."""

    target: str  # for the buttons: RECORD_ID.TEST_ID.RUN_ID
    app: str
    text: str  # the run's first line
    risks: tuple[str, ...]
    notes_fakes: bool = False  # whether to show FAKES_NOTE


@dataclass(frozen=True)
class Replies:
    """The agent's reply to one line or, after Run again, to all of them."""

    target: str  # for the buttons: RECORD_ID.TEST_ID
    app: str
    lines: tuple[Line, ...]
    earlier: tuple[Line, ...]  # the run that they are compared with, if any
    unsent: tuple[str, ...]  # the lines that were dropped because the run stopped
    notes_fakes: bool = False  # whether to show FAKES_NOTE


@dataclass(frozen=True)
class FakesNoted:
    """Marks a conversation that has been shown `FAKES_NOTE`."""


WARNING = State("try caution", ToolWarning)
REPLIES = State("try replies", Replies)
FAKES_NOTED = State("try fakes noted", FakesNoted)


def take_fakes_note(tx: Transaction) -> bool:
    """Return True the first time that it is called in a conversation, so that `FAKES_NOTE` is shown once."""
    if tx.get(FAKES_NOTED):
        return False
    tx.put(FAKES_NOTED, FakesNoted())
    return True


def draw_warning(services: Services, record: Record[ToolWarning]) -> Message:
    """Draw the warning with its buttons or, once it is answered, its outcome with the warning collapsed."""
    warning = record.value
    title = f"Real tools may fire in this test of {services.app_names.of(warning.app)}"
    details = [
        cards.bullets(warning.risks),
        cards.said("First line", *cards.lines_of(warning.text, LINE_CHARACTERS)),
    ]
    if warning.notes_fakes:
        details.append(cards.quiet(FAKES_NOTE))
    if not record.is_open:
        return api.message(
            record.outcome, cards.collapsible("Show the warning", cards.heading(title), *details)
        )
    buttons = [
        cards.primary(services.button("Go ahead", "try_anyway", warning.target)),
        services.button("Cancel", "try_afresh", warning.target),
    ]
    return api.message(api.bold(title), *details, cards.button_row(buttons))


def draw_replies(services: Services, record: Record[Replies]) -> Message:
    """Draw the reply, or the comparison with the earlier run.

    Only the newest reply has the input controls.
    """
    replies = record.value
    title = f"**Test of {escape(services.app_names.of(replies.app))}**"
    if replies.earlier:
        pairs = list(zip(replies.lines, replies.earlier, strict=False))
        title += f", run again: {summary(pairs)}"
        widgets = _comparison(pairs)
    else:
        [line] = replies.lines
        reply_limit = REPLY_CHARACTERS + len("…")  # a stored reply that was cut ends in an ellipsis
        widgets = [_customer(line, LINE_CHARACTERS), *_agent("Draft agent", line, reply_limit)]
    if replies.unsent:
        unsent = cards.first([cards.clip(text, 80) for text in replies.unsent], MAX_UNSENT)
        widgets.append(cards.heading("Not sent", *unsent))
    if replies.notes_fakes:
        widgets.append(cards.quiet(FAKES_NOTE))
    if record.is_open:
        widgets += _controls(services, replies.target)
    elif record.details.answer:  # a sentence that says who ended the test
        widgets.append(cards.quiet(record.details.answer))
    return api.message(Markdown(title), *widgets)


def _controls(services: Services, target: str) -> list[Widget]:
    buttons = [
        cards.primary(services.button("Say it", "try_line", target)),
        services.button("Run again", "try_again", target),
        cards.menu(
            services.button("Hand to the assistant", "try_hand_over", target),
            services.button("Start over", "try_afresh", target),
        ),
    ]
    return [cards.text_input("line", "Your next line, as the customer"), cards.button_row(buttons)]


def _comparison(pairs: list[tuple[Line, Line]]) -> list[Widget]:
    """Draw the lines whose reply differs or has a remark, as far as they fit. A pair is (new, old)."""
    notable = [(new, old) for new, old in pairs if differences(new, old) or new.remark]
    groups = cards.fitting((_compared(*pair) for pair in notable), COMPARISON_BYTES)
    groups = cards.fitting(groups, COMPARISON_WIDGETS, measure=len)
    widgets = [widget for group in groups for widget in group]
    if left := len(notable) - len(groups):
        widgets.append(cards.paragraph(cards.more(left, "line")))
    return widgets


def _compared(new: Line, old: Line) -> list[Widget]:
    """Draw a line with both of its replies, or with only the new one if they don't differ."""
    what_differs = differences(new, old)
    prefix_length = _common_prefix_length(new.reply or "", old.reply or "")
    if prefix_length > LONG_PREFIX:  # skip most of it, so that the difference isn't cut off
        new = _with_reply_from(new, prefix_length - KEPT_PREFIX)
        old = _with_reply_from(old, prefix_length - KEPT_PREFIX)
    widgets = [_customer(new, COMPARED_LINE_CHARACTERS)]
    if what_differs:
        widgets.append(cards.paragraph(f"What differs: {', '.join(what_differs)}"))
        widgets += _agent("Agent, before", old, COMPARED_REPLY_CHARACTERS)
    return widgets + _agent("Agent, now", new, COMPARED_REPLY_CHARACTERS)


def _common_prefix_length(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    for index in range(shorter):
        if one[index] != other[index]:
            return index
    return shorter


def _with_reply_from(line: Line, start: int) -> Line:
    return replace(line, reply="…" + (line.reply or "")[start:])


def _customer(line: Line, limit: int) -> Widget:
    return cards.said(f"{line.name}, as a customer", *cards.lines_of(line.text, limit))


def _agent(speaker: str, line: Line, limit: int) -> list[Widget]:
    """Draw the agent's reply, with its steps and time in grey and any remark of ours below."""
    if not was_answered(line):
        return [cards.paragraph(line.remark)]
    steps = " · ".join((*cards.first(line.route, MAX_STEPS), f"{line.seconds:.1f} s"))
    reply = cards.said(speaker, *cards.lines_of(line.reply or "", limit), note=steps)
    return [reply, cards.paragraph(line.remark)] if line.remark else [reply]
