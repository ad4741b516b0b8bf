"""Option questions as one form, and its values as the reply that the console would send."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bridge.assistant import events
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.relay.interactions.deciding import answer_card, clicked_card
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.notices.cards import StoredConfirmation
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store.database import Transaction
from bridge.store.notices import Notice, State
from bridge.turn.answer import Answer, Arrival
from bridge.turn.endings import Ending

SKIP = "Skip these questions for now and continue."
SKIP_ALL = "Skip all remaining questions and draft the plan now using your best-judgment defaults."

FORM_BYTES = 20_000
MOST_QUESTIONS = 25  # of three widgets each, under a card's 100
MOST_OPTIONS = 12
ANSWERS_CHARACTERS = 2000  # shown afterwards, and as many of the questions


@dataclass(frozen=True)
class StoredOption:
    title: str
    details: str
    submit_text: str


@dataclass(frozen=True)
class StoredQuestion:
    question: str
    options: tuple[StoredOption, ...]


@dataclass(frozen=True)
class Form:
    questions: tuple[StoredQuestion, ...]
    request: StoredConfirmation | None = None  # without one, the answers go as a plain message
    kind: str = "form"


def fold(answer: Answer, arrival: Arrival) -> None:
    if isinstance(arrival, events.Confirmation):
        if arrival.is_question:
            form = Form(_stored(arrival.questions), StoredConfirmation.of(arrival))
            answer.prompt(f"card {arrival.confirmation_id}", form)
    elif isinstance(arrival, events.Questions) and arrival.questions:
        asked = answer.scratch.setdefault(Form.kind, {})
        asked |= dict.fromkeys(arrival.questions)
        answer.prompt("questions", Form(_stored(asked)))


def finish(answer: Answer, ending: Ending) -> None:
    answer.explain_silence(Form.kind, "The assistant needs to know more before it goes on.")


def message(services: Services, card: Notice) -> Json:
    if card.state is not State.OPEN:
        return with_card(f"**{escape(card.outcome)}**", *_answered(card.reply))
    form = card.read(Form)
    context = cards.lines_of(form.request.context, 1000) if form.request and form.request.context else []
    row = buttons(services, card, answer="Send answers", skip="Skip", skip_all="Skip all and use defaults")
    lead = [cards.paragraph(*context)] if context else []
    return with_card("**The assistant asks:**", *lead, *_widgets(form), row)


def submit(interaction: Interaction, tx: Transaction, skip: str = "") -> Json:
    """Anyone who may ask may answer, as they could by typing."""
    card = clicked_card(interaction, tx, Form.kind)
    if not (text := skip or _reply(card.read(Form), interaction.event.form)):
        raise Refusal("Choose or write an answer first, or skip the questions.", "an empty form")
    return answer_card(interaction, tx, card, "Skipped" if skip else "Answered", {"answerText": text})


def _stored(questions: Iterable[events.Question]) -> tuple[StoredQuestion, ...]:
    return tuple(
        StoredQuestion(q.question, tuple(StoredOption(o.title, o.details, o.submit_text) for o in q.options))
        for q in questions
    )


def _widgets(form: Form) -> list[Json]:
    groups = (_question(number, each) for number, each in enumerate(form.questions[:MOST_QUESTIONS]))
    asked = cards.fitting(groups, FORM_BYTES)
    drawn = [widget for group in asked for widget in group]
    if left := len(form.questions) - len(asked):
        drawn.append(cards.paragraph(f"{cards.more(left, 'question')}, skipped for lack of room"))
    return drawn or [cards.text_input("text0", "Your answer")]


def _reply(form: Form, values: Mapping[str, tuple[str, ...]]) -> str:
    """Empty if nothing was filled in."""

    def value(name: str) -> str:
        return "".join(values.get(name, ())[:1]).strip()

    answers = []
    for number, question in enumerate(form.questions):
        offered = {str(n): option.submit_text or option.title for n, option in enumerate(question.options)}
        given = offered.get(value(f"choice{number}")), value(f"text{number}")
        answers.append("\n".join(filter(None, given)))
    if not any(answers):
        return "" if form.questions else value("text0")
    pairs = zip(form.questions, answers, strict=True)
    return "\n\n".join(f"> {question.question}\n{answer or '(skipped)'}" for question, answer in pairs)


def _answered(sent: str) -> list[Json]:
    """A reply for people: the questions are headings there, and not quotes in Markdown."""
    if not sent.startswith("> "):
        return [cards.paragraph(*cards.lines_of(sent, ANSWERS_CHARACTERS))] if sent else []
    pairs = [pair.partition("\n") for pair in sent.removeprefix("> ").split("\n\n> ", MOST_QUESTIONS)]
    share = ANSWERS_CHARACTERS // len(pairs)  # so that a long one hides no other
    return [
        cards.heading(cards.clip(asked, share), *cards.lines_of(given, share)) for asked, _, given in pairs
    ]


def _question(number: int, question: StoredQuestion) -> list[Json]:
    options = question.options[:MOST_OPTIONS]
    details = [f"{cards.clip(o.title, 80)}: {cards.clip(o.details, 200)}" for o in options if o.details]
    if left := len(question.options) - len(options):
        details.append(cards.more(left, "option"))
    titles = [cards.clip(option.title or option.submit_text, 120) or "…" for option in options]
    return [
        cards.heading(cards.clip(question.question, 500), *details),
        *([cards.radio_buttons(f"choice{number}", titles)] if options else []),
        cards.text_input(f"text{number}", "Or in your own words" if options else "Your answer"),
    ]
