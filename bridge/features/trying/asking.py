"""/try and its buttons. They only store what is wanted: saying.py talks to the agent."""

from dataclasses import replace

from bridge.base.values import Json, derived_id, to_json
from bridge.chat import cards
from bridge.chat.events import Event
from bridge.chat.replies import NOTHING
from bridge.features.trying.messages import Caution
from bridge.features.trying.trial import Spoken, Trial, trial_at, trial_id
from bridge.relay.interactions.asking import NOT_YOUR_SESSION, as_quote, ask_on_click
from bridge.relay.interactions.deciding import ALREADY_SETTLED
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.store import notices, slots
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.turns import Request

LINE_CHARACTERS = 1000
MAX_LINES = 20
ALLOWANCE, SECONDS_EACH = 30, 30  # lines at once, and then one in so many seconds

OFF = (
    "Trying this app's agent is off, since its real tools can fire and each test is billed. Whoever runs "
    "this Chat app can turn it on with BRIDGE_TRY, or with chat-bridge deploy --try."
)
TOO_MANY = "That is more lines than one person may try just now: the agent's quota is shared with customers."
WISHES = {
    "Explain": "Explain why the agent replied as it did.",
    "Fix": "Something in it went wrong. Find out what, and fix it.",
    "Make an evaluation": "Turn it into an evaluation.",
}


def by_command(interaction: Interaction) -> Json:
    interaction.require_closed_space()
    interaction.require_signed_in()
    with interaction.transaction() as tx:
        text = interaction.event.writing.plain.strip()
        left_out = _left_out(interaction.event)
        if left_out and not text:
            words = f"A test takes only typed words, so I can't send {left_out}. Type the line after /try."
            raise Refusal(words, "a line with only a file or a quote")
        reply = _say(interaction, tx, interaction.app_here(tx), trial_at(tx, interaction.place), text)
    if left_out:
        return interaction.private(f"A test takes only typed words, so the agent won't get {left_out}.")
    return reply


def by_box(interaction: Interaction, tx: Transaction) -> Json:
    notice, trial = _clicked(interaction, tx)
    return _say(interaction, tx, trial.app, notice, interaction.typed("line"))


def go_ahead(interaction: Interaction, tx: Transaction) -> Json:
    notice, trial = _clicked(interaction, tx)
    if trial.cleared or not interaction.target.endswith(f".{trial.run}"):
        raise Refusal(ALREADY_SETTLED, "a caution that is no longer open")
    _close_caution(tx, trial, f"{interaction.name} chose to go ahead.")
    return _store(interaction, tx, notice, replace(trial, cleared=True), "risk accepted")


def run_again(interaction: Interaction, tx: Transaction) -> Json:
    notice, trial = _clicked(interaction, tx)
    if trial.waiting or not trial.lines:
        raise Refusal("Let this run finish first, or start over.", "Run again during a run")
    interaction.once(tx)
    _spend(interaction, tx, len(trial.lines))
    lines = tuple(Spoken(line.text, line.by, line.name) for line in trial.lines)
    again = Trial(
        trial.app, trial.test, _fresh_id(interaction, tx), lines, trial.lines, "" if trial.over else trial.run
    )
    return _store(interaction, tx, notice, again, "run again")


def start_over(interaction: Interaction, tx: Transaction) -> Json:
    notice, trial = _clicked(interaction, tx, needs_setting=False)
    _close_caution(tx, trial, "Nothing was sent.")
    if trial.earlier and not trial.cleared:  # only Run again is called off
        run, over = trial.earlier_run or trial.run, not trial.earlier_run
        before = Trial(trial.app, trial.test, run, trial.earlier, cleared=True, over=over)
        notices.save(tx, replace(notice.holding(before), look_at=None))
        return NOTHING
    notices.drop(tx, notice.id)
    return interaction.public("That test is over. The next /try here starts a new one.")


def hand_over(interaction: Interaction, tx: Transaction) -> Json:
    _, trial = _clicked(interaction, tx, needs_setting=False)
    chosen = {str(number): wish for number, wish in enumerate(WISHES.values())}.get(interaction.typed("wish"))
    if not (wish := " ".join(filter(None, (chosen, interaction.typed("words"))))):
        send = cards.button_row([interaction.button("Send", "try_hand_over", interaction.target)])
        choices = cards.radio_buttons("wish", list(WISHES)), cards.text_input("words", "Or in your own words")
        return interaction.private("What should the assistant do with this test?", *choices, send)
    interaction.once(tx)
    transcript = as_quote("\n\n".join(map(_exchange, trial.settled)))
    message = f"Here is a test conversation with the app's draft agent:\n{transcript}\n\n{wish}"
    voices = tuple({line.by: None for line in trial.settled})
    ask_on_click(
        interaction, tx, Request(message, quote=f"About the test above: {wish}", app=trial.app, voices=voices)
    )
    return interaction.public("Handing the test to the assistant:", interaction.quoted(wish))


def _exchange(line: Spoken) -> str:
    steps = "; ".join(filter(None, (*line.route, line.ending))) or "no tools"
    return f"Customer: {line.text}\nAgent: {line.reply or '(no reply)'}\n({steps})"


def _left_out(event: Event) -> str:
    """Name what the message holds besides its words, none of which reaches the agent."""
    parts = []
    if files := len(event.files) + len(event.drive_links):
        parts.append("the file" if files == 1 else "the files")
    if event.quote:
        parts.append("the forwarded message" if event.quote.forwarded else "the quoted message")
    return " or ".join(parts)


def _say(interaction: Interaction, tx: Transaction, app: str, notice: Notice | None, text: str) -> Json:
    if app not in interaction.settings.triable:
        raise Refusal(OFF, "the app is not in BRIDGE_TRY")
    if not 0 < len(text) <= LINE_CHARACTERS:
        words = (
            f"Write what the customer says, in up to {LINE_CHARACTERS} characters: /try Where is my order?"
        )
        raise Refusal(words, "a line that is empty or too long")
    interaction.once(tx)
    trial = notice.read(Trial) if notice else None
    if notice is None or trial is None or trial.over or trial.app != app:
        if trial:
            _close_caution(tx, trial, "Nothing was sent.")
        trial = Trial(app, fresh := _fresh_id(interaction, tx), fresh)
        notice = Notice(trial_id(interaction.place), interaction.place, "", interaction.origin, tx.now, None)
    if len(trial.lines) >= MAX_LINES:
        raise Refusal(f"A test has at most {MAX_LINES} lines. Choose Start over.", "a test that is too long")
    if trial.lines and not trial.cleared and notice.look_at is None:
        raise Refusal(
            "Choose Go ahead or Cancel on the card above first.", "a line before the caution's answer"
        )
    if trial.earlier:
        raise Refusal("Let this run finish first, or start over.", "a line during Run again")
    _spend(interaction, tx, 1)
    line = Spoken(text, interaction.email, interaction.name)
    return _store(interaction, tx, notice, replace(trial, lines=(*trial.lines, line)), "line")


def _store(interaction: Interaction, tx: Transaction, notice: Notice, trial: Trial, outcome: str) -> Json:
    origin = replace(notice.origin, thread=interaction.origin.thread or notice.origin.thread)
    notices.change(
        tx,
        replace(notice.placed(""), content=to_json(trial), origin=origin, look_at=notice.look_at or tx.now),
    )
    interaction.audit(tx, "try", "try_stored", outcome=outcome, app=trial.app, test=trial.session)
    interaction.queued.append(notice.id)
    return NOTHING


def _clicked(
    interaction: Interaction, tx: Transaction, *, needs_setting: bool = True
) -> tuple[Notice, Trial]:
    name, test, *_ = f"{interaction.target}.".split(".")
    notice = notices.find(tx, name)
    if (
        not (notice and notice.kind == Trial.kind and notice.shows_in(interaction.space))
        or notice.read(Trial).test != test
    ):
        raise Refusal("That test is over. Use /try to start a new one.", "a button of no known test")
    if notice.origin.place.partition(" ")[2] != interaction.owner:
        raise Refusal(NOT_YOUR_SESSION, "a test that uses another's rights")
    trial = notice.read(Trial)
    if trial.app not in (interaction.settings.triable if needs_setting else interaction.settings.app):
        raise Refusal(OFF, "the app is not in BRIDGE_TRY")
    return notice, trial


def _spend(interaction: Interaction, tx: Transaction, lines: int) -> None:
    if not slots.spend(tx, f"{interaction.user} tries", lines, most=ALLOWANCE, seconds_each=SECONDS_EACH):
        raise Refusal(f"{TOO_MANY} Wait a few minutes.", "too many tries")


def _close_caution(tx: Transaction, trial: Trial, outcome: str) -> None:
    if (caution := notices.find(tx, derived_id(trial.run, Caution.kind))) and caution.content:
        notices.change(tx, caution.closed(outcome))


def _fresh_id(interaction: Interaction, tx: Transaction) -> str:
    return derived_id(interaction.place, interaction.user, interaction.time, tx.now, length=24)
