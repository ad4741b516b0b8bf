"""Sends the lines of a /try test to an app's customer-facing agent, in order.

A test is stored as a `Trial`, and a *line* is one message said as the customer. The test's timer calls
`next_step` once for each line. Before the first line, it checks whether the app has tools without a *fake* (a
stand-in for tests), and if so posts a warning and waits. Each line is marked as in flight before it is sent,
so that it is never sent twice. "Run again" resends all the lines, and posts one comparison at the end.

A *record* is a database row with a value and a timer. A timer's function calls Google, and returns a function
that stores the result in a transaction, or an `Attempt`, which makes a call that must not be repeated.
"""

from dataclasses import replace
from functools import partial

from bridge.api import (
    HOUR,
    Attempt,
    Background,
    Effect,
    Record,
    Services,
    TimerStep,
    Transaction,
    Update,
    cards,
)
from bridge.base import overlap
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import derived_id
from bridge.features.trying.comparing import with_reply
from bridge.features.trying.messages import REPLIES, WARNING, Replies, ToolWarning, take_fakes_note
from bridge.features.trying.trial import Line, Trial
from bridge.studio.agent import AgentTurn
from bridge.studio.versions import real_calls

MAX_RISKS = 30
CLOSE_EARLIER_SECONDS = 1  # from a new reply until the previous reply loses its input controls

UNCLEAR = "I can't tell whether this reached the agent, so I didn't send it again."
SIGNED_OUT = "Your sign-in has ended, so this was not sent. Say it again, and I'll ask you to sign in."
NEW_TEST = "The next line starts a new test."
_REFUSED = {
    403: "I have no right to talk to this agent. Whoever runs this Chat app can run chat-bridge doctor.",
    429: "The agent's quota, which customers share, is used up, so this was not sent. Try again in a minute.",
}


def next_step(background: Background, record: Record[Trial]) -> TimerStep[Trial]:
    """Take the test's next step: check the app's tools, or say the first waiting line."""
    trial, services = record.value, background.services
    if not trial.waiting:
        return lambda tx, stored: None  # there is nothing to store
    if trial.app not in services.settings.triable:
        return partial(
            _finish_line, remark="Tests of this agent have been turned off, so this was not sent.", sent=False
        )
    services.learn_app_names()
    if not trial.cleared:  # the app's tools haven't been checked for this run
        return partial(_warn_or_clear, risks=_risks(services, trial.app))
    return Attempt(
        intend=lambda tx, stored: tx.update(stored.with_value(replace(stored.value, in_flight=True))),
        call=partial(_say, services, trial),
        succeeded=_store_reply,
        refused=_store_refusal,
    )


def _give_up_on_line(background: Background, record: Record[Trial]) -> Update[Trial]:
    """End a line whose reply was lost. Google has no way to ask whether the agent received it."""
    return partial(_finish_line, remark=UNCLEAR)


SAYING = Effect[Trial](is_pending=lambda trial: trial.in_flight, settle=_give_up_on_line)


def _risks(services: Services, app: str) -> tuple[str, ...]:
    """Return a sentence for each real tool or service that a test could call."""
    try:
        collections = ("tools", "toolsets", "agents")
        tools, toolsets, agents = overlap.each(  # lists the three concurrently
            services.runtime, lambda each: list(services.studio.named(app, each)), collections
        )
        found = real_calls(tools, toolsets, agents)
    except (GoogleError, SignInNeeded):
        return ("I couldn't list the app's tools, so any of them may have no fake.",)
    return tuple(cards.first([cards.clip(each, 120) for each in found], MAX_RISKS))


def _warn_or_clear(tx: Transaction, record: Record[Trial], risks: tuple[str, ...]) -> None:
    """Post the warning and wait for its answer or, if there is no risk, go on at once."""
    trial = record.value
    if risks:
        target = f"{record.id}.{trial.test}.{trial.run}"  # what the warning's buttons send back
        warning = ToolWarning(target, trial.app, trial.waiting[0].text, risks, take_fakes_note(tx))
        tx.add(WARNING, warning, record_id=derived_id(trial.run, WARNING.name))
    else:
        tx.update(record.with_value(replace(trial, cleared=True)).with_timer(tx.now))


def _say(services: Services, trial: Trial) -> tuple[AgentTurn, float]:
    """Say the first waiting line, and return the agent's turn with the seconds that it took."""
    began = services.runtime.now()
    try:
        turn = services.studio.say(trial.session, trial.waiting[0].text)
    except GoogleError as error:
        Log(test=trial.session).warning("try_failed", "A call to the agent failed.", **error.for_log())
        raise
    return turn, services.runtime.now() - began


def _store_reply(tx: Transaction, record: Record[Trial], result: tuple[AgentTurn, float]) -> None:
    turn, seconds = result
    is_first = not any(line.reply for line in record.value.finished)
    remark, over = _remark(turn, is_first=is_first)
    answered = with_reply(record.value.waiting[0], turn, seconds)
    _finish_line(tx, record, remark, answered, over=over)


def _store_refusal(tx: Transaction, record: Record[Trial], error: GoogleError | SignInNeeded) -> None:
    if isinstance(error, SignInNeeded):
        _finish_line(tx, record, SIGNED_OUT, sent=False)
    elif error.code in _REFUSED:
        _finish_line(tx, record, _REFUSED[error.code], sent=False)
    elif error.transient:
        _finish_line(tx, record, "I couldn't reach the agent, so this was not sent. Try again.", sent=False)
    else:
        _finish_line(tx, record, f"Google refused this line. {NEW_TEST}", sent=False, over=True)


def _remark(turn: AgentTurn, *, is_first: bool) -> tuple[str, bool]:
    """Return what to say below the reply, and whether the test's session is over."""
    if turn.escalated:
        return (
            f"The agent has handed the customer over to a person, and has ended the session. {NEW_TEST}",
            True,
        )
    if tools := cards.clip(", ".join(turn.client_tools), 200):
        return (
            f"The agent waits for the customer's own app to run {tools}, which I can't do. {NEW_TEST}",
            True,
        )
    if turn.ended:
        return f"The agent has ended the session. {NEW_TEST}", True
    if not is_first and turn.outputs[0].turn_index == 1:  # the agent counts this as the session's first turn
        return "The session had lapsed, so the agent has forgotten the earlier lines.", False
    if any(each.payload for each in turn.outputs):
        return "The agent also sent data for the customer's app, which isn't shown.", False
    return "" if turn.text else "The agent gave no text.", False


def _post(tx: Transaction, trial: Record[Trial], replies: Replies) -> None:
    """Post the newest reply with the input controls, and remove those from the earlier replies."""
    for earlier in tx.all(REPLIES):
        # Close it a moment later, so that the new reply comes first under Chat's rate limit.
        tx.update(earlier.with_timer(tx.now + CLOSE_EARLIER_SECONDS))
    # The controls last as long as the test is stored, and at least an hour.
    expires_at = max(trial.created_at + trial.state.lifetime, tx.now + HOUR)
    tx.add(REPLIES, replies, due_at=expires_at)


def _finish_line(
    tx: Transaction,
    record: Record[Trial],
    remark: str,
    answered: Line | None = None,
    *,
    sent: bool = True,
    over: bool = False,
) -> None:
    """Record the outcome of the first waiting line, and post the reply unless Run again has more lines.

    `remark` is shown below the reply. `answered` is the line with its reply, if one came. `sent` is false if
    the line certainly didn't reach the agent, and `over` is true if the agent's session has ended.
    """
    trial = record.value
    line = replace(answered or replace(trial.waiting[0], reply=""), remark=remark)
    still_waiting = trial.waiting[1:]
    finished = (*trial.finished, line)
    goes_on = answered is not None and not over
    is_rerun = bool(trial.earlier)
    if goes_on and is_rerun and still_waiting:  # Run again posts only after its last line
        advanced = replace(trial, lines=(*finished, *still_waiting), in_flight=False)
        tx.update(record.with_value(advanced).with_timer(tx.now))
        return

    unsent = () if goes_on else tuple(each.text for each in still_waiting)
    shown = finished if is_rerun else (line,)
    target = f"{record.id}.{trial.test}"  # what the reply's buttons send back
    _post(tx, record, Replies(target, trial.app, shown, trial.earlier, unsent, take_fakes_note(tx)))

    lines = finished if sent else trial.finished  # a line that was never sent isn't part of the test
    if goes_on:
        lines += still_waiting
    elif is_rerun:
        # Keep the lines that this run didn't reach, so that the next Run again still has all of them.
        lines += trial.earlier[len(lines) :]
        over = True
    after = replace(trial, lines=lines, earlier=(), in_flight=False, over=over)
    tx.update(record.with_value(after).with_timer(tx.now if after.waiting else None))
