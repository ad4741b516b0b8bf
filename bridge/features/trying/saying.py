"""Says a test's lines to the agent, in order. Each is stored as in flight first, and never sent twice."""

from dataclasses import replace
from functools import partial

from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.values import derived_id, to_json
from bridge.chat import cards
from bridge.features.trying.comparing import with_reply
from bridge.features.trying.messages import Caution, Replies
from bridge.features.trying.trial import Spoken, Trial
from bridge.relay.feature import Change, Look
from bridge.relay.services import Services
from bridge.store import notices
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.studio.agent import AgentTurn
from bridge.studio.client import Studio

UNCLEAR = "I can't tell whether this reached the agent, so I didn't send it again."
SIGNED_OUT = "Your sign-in has ended, so this was not sent."
NEW_TEST = "The next line starts a new test."
_REFUSED = {
    403: "I may not run this app's sessions. Whoever runs this Chat app can see why with chat-bridge doctor.",
    429: "The agent's quota, which customers share, is used up for the moment. This was not sent.",
}


def when_due(services: Services, notice: Notice) -> Change:
    """Take the test's next step: check the app's tools, say a line, or give up on one that was in flight."""
    trial, acting = notice.read(Trial), services.acting_as(notice.origin.place.partition(" ")[2])
    if trial.in_flight:
        return partial(_settle, remark=UNCLEAR)
    if not trial.waiting:
        return lambda tx, stored: notices.save(tx, replace(stored, look_at=None))
    if trial.app not in services.settings.triable:
        return partial(_settle, remark="Trying this app has been turned off.", sent=False)
    acting.learn_app_names()
    if not trial.cleared:
        return partial(_clear, risks=_risks(acting.studio, trial.app))

    def intend(tx: Transaction, stored: Notice) -> Look:
        notices.save(tx, stored.holding(replace(stored.read(Trial), in_flight=True)))
        return lambda _, __: _say(acting, trial)

    return intend


def _risks(studio: Studio, app: str) -> tuple[str, ...]:
    """List what a test could really call. Client and system tools reach nothing outside, so they are safe."""
    try:
        tools = (t for t in studio.named(app, "tools") if not (t.client_function or t.system_tool))
        agents = (a for a in studio.named(app, "agents") if a.remote_dialogflow_agent or a.remote_a2a_agent)
        found = [
            f"The tool {each.title} has no fake."
            for each in tools
            if not each.tool_fake_config.enable_fake_mode
        ]
        found += [f"The toolset {each.title} may be called." for each in studio.named(app, "toolsets")]
        found += [f"The agent {each.title} runs elsewhere." for each in agents]
    except (GoogleError, SignInNeeded):
        return ("I couldn't list the app's tools, so any of them may have no fake.",)
    return tuple(cards.first([cards.clip(each, 120) for each in found], 30))


def _clear(tx: Transaction, notice: Notice, risks: tuple[str, ...]) -> None:
    trial = notice.read(Trial)
    if risks:
        caution = Caution(f"{notice.id}.{trial.test}.{trial.run}", trial.app, trial.waiting[0].text, risks)
        notices.follow_up(tx, _beside(tx, notice, derived_id(trial.run, Caution.kind), caution))
        notices.save(tx, replace(notice, look_at=None))
    else:
        notices.save(tx, notice.holding(replace(trial, cleared=True)))


def _say(services: Services, trial: Trial) -> Change:
    began = services.runtime.now()
    try:
        turn = services.studio.say(trial.session, trial.waiting[0].text)
    except SignInNeeded:
        return partial(_settle, remark=SIGNED_OUT, sent=False)
    except GoogleError as error:
        Log(test=trial.session).warning("try_failed", "A call to the agent failed.", **error.for_log())
        if not error.certain:
            return partial(_settle, remark=UNCLEAR)
        if error.passing or error.code in _REFUSED:
            words = _REFUSED.get(error.code or 0, "I couldn't reach the agent. This was not sent.")
            return partial(_settle, remark=words, sent=False)
        return partial(_settle, remark=f"Google refused this line. {NEW_TEST}", sent=False, over=True)
    remark, over = _remark(turn, is_first=not any(line.reply for line in trial.settled))
    heard = with_reply(trial.waiting[0], turn, services.runtime.now() - began)
    return partial(_settle, remark=remark, heard=heard, over=over)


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
    if not is_first and turn.outputs[0].turn_index == 1:
        return "The session had lapsed, so the agent has forgotten the earlier lines.", False
    if any(each.payload for each in turn.outputs):
        return "The agent also sent data for the customer's app, which isn't shown.", False
    return "" if turn.text else "The agent gave no text.", False


def _settle(
    tx: Transaction,
    notice: Notice,
    remark: str,
    heard: Spoken | None = None,
    *,
    sent: bool = True,
    over: bool = False,
) -> None:
    """Record the outcome of the first waiting line, and post the reply unless Run again has more to say."""
    trial = notice.read(Trial)
    line, rest = replace(heard or replace(trial.waiting[0], reply=""), remark=remark), trial.waiting[1:]
    done = (*trial.settled, line)
    goes_on = heard is not None and not over
    if goes_on and trial.earlier and rest:
        notices.save(tx, notice.holding(replace(trial, lines=(*done, *rest), in_flight=False)))
        return
    unsent = () if goes_on else tuple(each.text for each in rest)
    shown = Replies(
        f"{notice.id}.{trial.test}", trial.app, done if trial.earlier else (line,), trial.earlier, unsent
    )
    name = derived_id(trial.run, len(done), line.text, tx.now)
    notices.follow_up(tx, _beside(tx, notice, name, shown).closed(""))
    lines = (*done, *rest) if goes_on else done if sent else trial.settled
    if trial.earlier and not goes_on:  # Run again must still have all its lines next time
        lines, over = (*lines, *trial.earlier[len(lines) :]), True
    after = replace(trial, lines=lines, earlier=(), in_flight=False, over=over)
    notices.save(tx, replace(notice.holding(after), look_at=notice.look_at if after.waiting else None))


def _beside(tx: Transaction, trial: Notice, name: str, content: object) -> Notice:
    return Notice(name, trial.session, "", trial.origin, tx.now, to_json(content))
