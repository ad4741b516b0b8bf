"""Draws the assistant's questions as one form, and handles the form's buttons.

`fold` is called with each event of an answer, and stores any questions as a `Form`. They come in a
`Questions` event, or in a `Confirmation` event that waits for a reply. The person's answers go back as text,
in the format that the CX Agent Studio console uses: each question as a Markdown quote, followed by its
answer. The inputs of question N are named `choiceN` and `textN`.

A form is stored in a *record*, a database row that is drawn as a Chat message. The record is open until
someone answers, and then holds an `outcome` such as who answered.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bridge import api
from bridge.api import (
    ActionTransaction,
    Interaction,
    Message,
    Record,
    Refusal,
    Reply,
    Scope,
    Services,
    State,
    Widget,
    cards,
)
from bridge.assistant import events
from bridge.model.confirmations import StoredConfirmation
from bridge.turn.answer import Answer, Arrival
from bridge.turn.endings import Ending

SKIP = "Skip these questions for now and continue."
SKIP_ALL = "Skip all remaining questions and draft the plan now using your best-judgment defaults."

FORM_BYTES = 20_000
MAX_QUESTIONS = 25  # each takes three widgets, and a card holds 100
MAX_OPTIONS = 12
ANSWERS_CHARACTERS = 2000  # the limit for all answers on a closed form, and again for their questions


@dataclass(frozen=True)
class StoredOption:
    """One of the answers that a question offers."""

    title: str
    details: str
    submit_text: str  # what is sent if the option is chosen; the title is sent if this is empty


@dataclass(frozen=True)
class StoredQuestion:
    """One question."""

    question: str
    options: tuple[StoredOption, ...]


@dataclass(frozen=True)
class Form:
    """The questions that a turn asked."""

    questions: tuple[StoredQuestion, ...]
    request: StoredConfirmation | None = None  # if None, the answers are sent as an ordinary message


FORM = State("form", Form, Scope.SESSION)


def fold(answer: Answer, arrival: Arrival) -> None:
    """Store a form for the assistant's questions as they arrive."""
    if isinstance(arrival, events.Confirmation):
        if arrival.is_question:
            form = Form(_stored(arrival.questions), StoredConfirmation.of(arrival))
            answer.leave_record(f"card {arrival.confirmation_id}", FORM.encode(form))
    elif isinstance(arrival, events.Questions) and arrival.questions:
        # `scratch` keeps values between the events of one answer. Questions can repeat, so this dict is used
        # as an ordered set.
        asked = answer.scratch.setdefault(FORM.name, {})
        asked |= dict.fromkeys(arrival.questions)
        answer.leave_record("questions", FORM.encode(Form(_stored(asked))))


def finish(answer: Answer, ending: Ending) -> None:
    """Add an introductory sentence to an answer that has a form but no text."""
    answer.explain_silence(FORM.name, "The assistant needs to know more before it goes on.")


def draw(services: Services, record: Record[Form]) -> Message:
    """Draw the form or, once it is closed, its outcome."""
    if not record.is_open:
        return _draw_closed(record.outcome, sent=record.details.answer)
    form = record.value
    widgets = []
    if form.request and form.request.context:
        widgets.append(cards.paragraph(*cards.lines_of(form.request.context, 1000)))
    buttons = [
        cards.primary(services.button("Send answers", "answer", record.id)),
        services.button("Skip", "skip", record.id),
        cards.menu(services.button("Skip all and use defaults", "skip_all", record.id)),
    ]
    return api.message(api.bold("The assistant asks:"), *widgets, *_widgets(form), cards.button_row(buttons))


def _draw_closed(outcome: str, sent: str) -> Message:
    """Draw a closed form's outcome, with any answers in a collapsed section.

    `sent` is the text that was sent.
    """
    if sent == SKIP_ALL:
        return api.message(f"{outcome} The assistant was told to use its defaults for all other questions.")
    if sent in ("", SKIP):
        return api.message(outcome)
    return api.message(outcome, cards.collapsible("Show the answers", *_answered(sent)))


def submit(interaction: Interaction, tx: ActionTransaction, record: Record[Form]) -> Reply | None:
    """Handle Send answers."""
    text = _reply(record.value, interaction.typed)
    if not text:
        raise Refusal("Choose or write an answer first, or skip the questions.", "an empty form")
    return tx.answer_card(record, "Answered", {"answerText": text})


def skip(interaction: Interaction, tx: ActionTransaction, record: Record[Form]) -> Reply | None:
    """Handle Skip."""
    return tx.answer_card(record, "Skipped", {"answerText": SKIP})


def skip_all(interaction: Interaction, tx: ActionTransaction, record: Record[Form]) -> Reply | None:
    """Handle Skip all and use defaults."""
    return tx.answer_card(record, "Skipped", {"answerText": SKIP_ALL})


def _stored(questions: Iterable[events.Question]) -> tuple[StoredQuestion, ...]:
    stored = []
    for question in questions:
        options = (StoredOption(each.title, each.details, each.submit_text) for each in question.options)
        stored.append(StoredQuestion(question.question, tuple(options)))
    return tuple(stored)


def _widgets(form: Form) -> list[Widget]:
    """Draw as many questions as fit or, if the form has no questions, a single text box."""
    groups = (_question(number, each) for number, each in enumerate(form.questions[:MAX_QUESTIONS]))
    asked = cards.fitting(groups, FORM_BYTES)
    drawn = [widget for group in asked for widget in group]
    if left := len(form.questions) - len(asked):
        drawn.append(
            cards.paragraph(f"{cards.more(left, 'question')}, which I have no room for and will skip")
        )
    return drawn or [cards.text_input("text0", "Your answer")]


def _reply(form: Form, value: Callable[[str], str]) -> str:
    """Return the text that tells the assistant the form's values, or an empty string if it is blank.

    `value` returns the contents of the input with a given name.
    """
    answers = []
    for number, question in enumerate(form.questions):
        offered = {str(n): option.submit_text or option.title for n, option in enumerate(question.options)}
        chosen = offered.get(value(f"choice{number}"))
        typed = value(f"text{number}")
        answers.append("\n".join(part for part in (chosen, typed) if part))
    if not any(answers):
        return "" if form.questions else value("text0")  # a form without questions has a single text box
    pairs = zip(form.questions, answers, strict=True)
    return "\n\n".join(f"> {question.question}\n{answer or '(skipped)'}" for question, answer in pairs)


def _answered(sent: str) -> list[Widget]:
    """Draw the message that was sent, with its questions as headings in place of Markdown's quotes."""
    if not sent.startswith("> "):
        return [cards.paragraph(*cards.lines_of(sent, ANSWERS_CHARACTERS))]
    # The text has the form "> question\nanswer\n\n> question\nanswer".
    blocks = sent.removeprefix("> ").split("\n\n> ", maxsplit=MAX_QUESTIONS)
    limit = ANSWERS_CHARACTERS // len(blocks)  # so that one long answer can't crowd out the others
    widgets = []
    for block in blocks:
        question, _, answer = block.partition("\n")
        widgets.append(cards.heading(cards.clip(question, limit), *cards.lines_of(answer, limit)))
    return widgets


def _question(number: int, question: StoredQuestion) -> list[Widget]:
    options = question.options[:MAX_OPTIONS]
    details = [f"{cards.clip(o.title, 80)}: {cards.clip(o.details, 200)}" for o in options if o.details]
    if left := len(question.options) - len(options):
        details.append(cards.more(left, "option"))
    titles = [cards.clip(option.title or option.submit_text, 120) or "…" for option in options]
    return [
        cards.heading(cards.clip(question.question, 500), *details),
        *([cards.radio_buttons(f"choice{number}", titles)] if options else []),
        cards.text_input(f"text{number}", "Or in your own words" if options else "Your answer"),
    ]
