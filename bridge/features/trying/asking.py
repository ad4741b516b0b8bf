"""Handles /try and its buttons, with which people test an app's customer-facing agent.

A test is stored as a `Trial`, at most one for each Chat conversation. A *line* is one message said as the
customer, and a *run* is one pass through the lines in one session of the agent. Before a run that could call
real tools, a warning waits for Go ahead or Cancel. The handlers only store the request and set the test's
timer; saying.py then talks to the agent.

A *record* is the database row that holds a value, such as the `Trial`, and its timer. A button's *target*,
the string that a click sends back, is `RECORD_ID.TEST_ID`, or `RECORD_ID.TEST_ID.RUN_ID` on the warning.
"""

from collections.abc import Collection
from dataclasses import replace

from bridge import api
from bridge.api import (
    ActionTransaction,
    AuditLine,
    Interaction,
    Record,
    Refusal,
    Reply,
    Transaction,
    cards,
)
from bridge.api.messages import ALREADY_SETTLED, in_place
from bridge.base.values import derived_id
from bridge.chat.events import Event
from bridge.features.trying.messages import REPLIES, WARNING
from bridge.features.trying.trial import LINE_CHARACTERS, TRIAL, Line, Trial
from bridge.model.requests import as_quote
from bridge.model.turns import Request

MAX_LINES = 20
MAX_BURST = 30  # the rate limit: how many lines one person may say at once
SECONDS_PER_LINE = 30  # how quickly that allowance refills

OFF = (
    "Tests are off for this CX Agent Studio app, since its real tools can fire and each test is billed. "
    "Whoever runs this Chat app can turn them on with BRIDGE_TRY, or with chat-bridge deploy --try."
)
TEST_IS_OVER = "That test is over. Use /try to start a new one."
RUN_UNFINISHED = "Let this run finish first, or choose Start over in the ⋮ menu of the newest reply."
WARNING_IS_OPEN = "Choose Go ahead or Cancel on the warning about real tools first."
TEST_IS_FULL = f"A test has at most {MAX_LINES} lines. Choose Start over in the ⋮ menu of the newest reply."
NEXT_TRY = "The next /try here starts a new one."
TOO_MANY = "That is more lines than one person may try just now: the agent's quota is shared with customers."
# The choices on the form of "Hand to the assistant", each with the request that it sends.
REQUESTS = {
    "Explain": "Explain why the agent replied as it did.",
    "Fix": "Something in it went wrong. Find out what, and fix it.",
    "Make an evaluation": "Turn it into an evaluation.",
}


def try_command(interaction: Interaction) -> Reply | None:
    """Handle /try."""
    left_out = _unsendable_parts(interaction.event)
    if left_out and not interaction.words:
        sentence = f"A test takes only typed words, so I can't send {left_out}. Type the line after /try."
        raise Refusal(sentence, "a line with only a file or a quote")
    with interaction.transaction() as tx:
        _add_line(interaction, tx, tx.app_here(), tx.get(TRIAL), interaction.words)
    if left_out:
        return api.private(f"A test takes only typed words, so the agent won't get {left_out}.")
    return None


def say_typed_line(interaction: Interaction, tx: ActionTransaction, record: Record[Trial]) -> None:
    """Handle a click on "Say it", which sends the typed line to the agent."""
    _require_current(interaction, record.value, apps=interaction.settings.triable)
    _add_line(interaction, tx, record.value.app, record, interaction.typed("line"))


def go_ahead(interaction: Interaction, tx: ActionTransaction, record: Record[Trial]) -> None:
    """Handle Go ahead, on the warning that real tools may fire."""
    trial = record.value
    _require_current(interaction, trial, apps=interaction.settings.triable)
    _require_open_warning(interaction, trial)
    _close_warning(tx, trial, f"{interaction.name} went ahead, although real tools may fire.")
    _start_saying(interaction, tx, record.with_value(replace(trial, cleared=True)), "risk accepted")


def run_again(interaction: Interaction, tx: ActionTransaction, record: Record[Trial]) -> None:
    """Handle Run again: say the same lines in a new session, to compare the replies."""
    trial = record.value
    _require_current(interaction, trial, apps=interaction.settings.triable)
    _require_no_open_warning(record)
    if trial.waiting or not trial.lines:
        raise Refusal(RUN_UNFINISHED, "Run again during a run")
    _apply_rate_limit(interaction, tx, len(trial.lines))
    again = Trial(
        trial.app,
        trial.test,
        run=_fresh_id(interaction, tx),
        lines=tuple(Line(line.text, line.by, line.name) for line in trial.lines),
        earlier=trial.lines,
        earlier_run="" if trial.over else trial.run,
    )
    _start_saying(interaction, tx, record.with_value(again), "run again")


def cancel_or_start_over(
    interaction: Interaction, tx: ActionTransaction, record: Record[Trial]
) -> Reply | None:
    """Handle Start over, and Cancel on the warning.

    They share an action, but only Cancel's target has a run id.
    """
    trial = record.value
    _require_current(interaction, trial, apps=interaction.settings.app)
    is_cancel = interaction.target.count(".") == 2  # RECORD_ID.TEST_ID.RUN_ID
    if is_cancel:
        _require_open_warning(interaction, trial)
    _close_warning(tx, trial, f"{interaction.name} cancelled this run, so nothing was sent.")
    # Cancelling Run again restores the test to what it was before that click.
    if is_cancel and trial.earlier:
        before = Trial(
            trial.app,
            trial.test,
            run=trial.earlier_run or trial.run,
            lines=trial.earlier,
            cleared=True,
            over=not trial.earlier_run,  # it is empty if the earlier session had ended
        )
        tx.update(record.with_value(before).with_timer(None))
        return None
    tx.delete(record)
    if is_cancel:
        return None
    open_cards = [card for card in tx.all(REPLIES) if card.value.target == interaction.target]
    if not open_cards:  # there is no reply on which to note the end, so post a message
        return api.public(f"That test is over. {NEXT_TRY}")
    tx.update(open_cards[-1].closed(answer=f"{interaction.name} ended this test. {NEXT_TRY}"))
    return None


def hand_over(interaction: Interaction, tx: ActionTransaction, record: Record[Trial]) -> Reply:
    """Handle "Hand to the assistant": ask the person what they want, and then send the test's transcript."""
    trial = record.value
    _require_current(interaction, trial, apps=interaction.settings.app)
    # The form's radio buttons, named "wish", send back the number of the chosen option.
    by_number = {str(number): request for number, request in enumerate(REQUESTS.values())}
    chosen = by_number.get(interaction.typed("wish"))
    request = " ".join(filter(None, (chosen, interaction.typed("words"))))
    if not request:
        send = interaction.services.button("Send", "try_hand_over", interaction.target)
        return api.private(
            "What should the assistant do with this test?",
            cards.radio_buttons("wish", list(REQUESTS)),
            cards.text_input("words", "Or in your own words"),
            cards.button_row([cards.primary(send)]),
        )
    transcript = as_quote("\n\n".join(map(_transcript_entry, trial.finished)))
    message = f"Here is a test conversation with the app's draft agent:\n{transcript}\n\n{request}"
    speakers = tuple(dict.fromkeys(line.by for line in trial.finished))
    tx.ask(Request(message, quote=f"About the test above: {request}", app=trial.app, contributors=speakers))
    reply = in_place if interaction.is_direct else api.public  # in a space, the others haven't seen the form
    return reply("Handing the test to the assistant:", interaction.quoted(request))


def _transcript_entry(line: Line) -> str:
    """Write a line and its reply for the transcript that the assistant gets."""
    steps = "; ".join(filter(None, (*line.route, line.ending))) or "no tools"
    return f"Customer: {line.text}\nAgent: {line.reply or '(no reply)'}\n({steps})"


def _unsendable_parts(event: Event) -> str:
    """Return a phrase for the message's files and quote, which can't be sent to the agent, if it has any."""
    parts = []
    if files := len(event.files) + len(event.drive_links):
        parts.append("the file" if files == 1 else "the files")
    if event.quote:
        parts.append("the forwarded message" if event.quote.forwarded else "the quoted message")
    return " or ".join(parts)


def _add_line(
    interaction: Interaction, tx: ActionTransaction, app: str, record: Record[Trial] | None, text: str
) -> None:
    """Add a line to the conversation's test, or begin a new test with it."""
    if app not in interaction.settings.triable:
        raise Refusal(OFF, "the app is not in BRIDGE_TRY")
    if not 0 < len(text) <= LINE_CHARACTERS:
        sentence = (
            f"Write what the customer says, in up to {LINE_CHARACTERS} characters: /try Where is my order?"
        )
        raise Refusal(sentence, "a line that is empty or too long")
    if record is None or record.value.over or record.value.app != app:  # begin a new test
        if record:
            _close_warning(tx, record.value, "Another test began, so nothing was sent.")
        for earlier in tx.all(REPLIES):  # their buttons name a test that is gone
            tx.update(earlier.closed())
        first_run = _fresh_id(interaction, tx)
        record = tx.put(TRIAL, Trial(app, test=first_run, run=first_run))
    trial = record.value
    if len(trial.lines) >= MAX_LINES:
        raise Refusal(TEST_IS_FULL, "a test that is too long")
    _require_no_open_warning(record)
    if trial.earlier:
        raise Refusal(RUN_UNFINISHED, "a line during Run again")
    _apply_rate_limit(interaction, tx, lines=1)
    line = Line(text, interaction.email, interaction.name)
    _start_saying(interaction, tx, record.with_value(replace(trial, lines=(*trial.lines, line))), "line")


def _start_saying(
    interaction: Interaction, tx: ActionTransaction, record: Record[Trial], outcome: str
) -> None:
    """Store the test with its timer due, so that its waiting lines are sent.

    `outcome` is for the audit log.
    """
    origin = replace(record.origin, thread=interaction.origin.thread or record.origin.thread)
    # Keep an existing timer, since changing it would discard the reply to a line that is being sent.
    tx.update(replace(record, origin=origin).with_timer(record.due_at or tx.now))
    tx.audit(AuditLine("try", "try_stored", outcome, record.value.app, {"test": record.value.session}))
    tx.await_card(record)


def _require_current(interaction: Interaction, trial: Trial, apps: Collection[str]) -> None:
    """Refuse a button of an earlier test in this conversation, or of a test whose app isn't among `apps`.

    Buttons that talk to the agent pass `settings.triable`, the apps with tests turned on. The others pass
    `settings.app`, which lists all configured apps.
    """
    _record_id, _, rest = interaction.target.partition(".")
    test_id, _, _run_id = rest.partition(".")
    if test_id != trial.test:
        raise Refusal(TEST_IS_OVER, "a button of an earlier test")
    if trial.app not in apps:
        raise Refusal(OFF, "the app is not in BRIDGE_TRY")


def _require_no_open_warning(record: Record[Trial]) -> None:
    """Refuse while the warning about real tools waits for an answer, during which the timer is unset."""
    trial = record.value
    if trial.lines and not trial.cleared and record.due_at is None:
        raise Refusal(WARNING_IS_OPEN, "a line or a run before the warning's answer")


def _require_open_warning(interaction: Interaction, trial: Trial) -> None:
    if trial.cleared or not interaction.target.endswith(f".{trial.run}"):
        raise Refusal(ALREADY_SETTLED, "a warning that is no longer open")


def _apply_rate_limit(interaction: Interaction, tx: Transaction, lines: int) -> None:
    """Count that many lines against the person's rate limit, or refuse if they exceed it."""
    if not tx.spend_allowance(
        f"{interaction.user} tries", lines, maximum=MAX_BURST, seconds_each=SECONDS_PER_LINE
    ):
        raise Refusal(f"{TOO_MANY} Wait a few minutes.", "too many tries")


def _close_warning(tx: Transaction, trial: Trial, outcome: str) -> None:
    warning = tx.find(WARNING, derived_id(trial.run, WARNING.name))
    if warning and warning.is_open:
        tx.update(warning.closed(outcome))


def _fresh_id(interaction: Interaction, tx: Transaction) -> str:
    return derived_id(tx.origin.conversation_key, interaction.user, interaction.time, tx.now, length=24)
