"""Condenses the agent's replies in a /try test, and compares the replies of two runs. It does no I/O.

In a test, a person talks to an app's customer-facing agent. A `Line` is one message with the agent's reply
and its *route*: the transfers, guardrails and tools that it went through. "Run again" sends the same lines in
a new session.
"""

from dataclasses import replace

from bridge.base.values import derived_id
from bridge.chat import cards
from bridge.features.trying.trial import Line
from bridge.studio.agent import AgentTurn

REPLY_CHARACTERS = 3000
STEP_CHARACTERS = 80
MAX_STORED_STEPS = 100

# The values of `Line.ending`.
HANDED_OVER = "handed over to a person"
ENDED = "ended the session"
GOES_ON = ""


def with_reply(line: Line, turn: AgentTurn, waited_seconds: float) -> Line:
    """Return the line with a shortened copy of the agent's reply, its route and its duration."""
    reply = turn.text if len(turn.text) <= REPLY_CHARACTERS else turn.text[:REPLY_CHARACTERS] + "…"
    steps = [*turn.route, *(("client's tool", name) for name in turn.client_tools)]
    route = cards.first(
        [cards.clip(f"{kind} {name}", STEP_CHARACTERS) for kind, name in steps], MAX_STORED_STEPS
    )
    return replace(
        line,
        reply=reply,
        route=tuple(route),
        seconds=turn.seconds or waited_seconds,
        ending=_ending(turn),
        words_digest=derived_id(turn.text.split()),
    )


def was_answered(line: Line) -> bool:
    """Return whether the agent replied to this line."""
    return line.seconds is not None


def differences(new: Line, old: Line) -> list[str]:
    """List how two replies to the same line differ, such as "words" or "tools".

    The list is empty if the new line got no reply.
    """
    if not was_answered(new):
        return []
    found = [] if _same_words(new, old) else ["words"]
    if old.ending is not None and new.ending != old.ending:  # None means that the old ending is unknown
        found.append("hand-over" if HANDED_OVER in (new.ending, old.ending) else "end of the session")
    new_steps, old_steps = _steps_by_kind(new), _steps_by_kind(old)
    return found + [kind for kind in new_steps if new_steps[kind] != old_steps[kind]]


def summary(pairs: list[tuple[Line, Line]]) -> str:
    """Say in a few words how a second run compares with the first. Each pair has the new reply first."""
    answered = [(new, old) for new, old in pairs if was_answered(new)]
    differing = len([new for new, old in answered if differences(new, old)])
    if not answered:
        return "there was no reply"
    if len(answered) < len(pairs) and not differing:
        return "no difference before it stopped"
    if len(answered) == 1:
        return "the reply differs" if differing else "the reply is the same"
    if not differing:
        return "the replies are the same"
    return f"{differing} of {len(answered)} replies {'differs' if differing == 1 else 'differ'}"


def _ending(turn: AgentTurn) -> str:
    if turn.escalated:
        return HANDED_OVER
    return ENDED if turn.ended else GOES_ON


def _same_words(new: Line, old: Line) -> bool:
    if new.words_digest and old.words_digest:
        return new.words_digest == old.words_digest
    return (new.reply or "").split() == (old.reply or "").split()


def _steps_by_kind(line: Line) -> dict[str, list[str]]:
    steps: dict[str, list[str]] = {"transfers": [], "tools": [], "guardrails": []}
    for step in line.route:
        if step.startswith("transfer "):
            steps["transfers"].append(step)
        elif step.startswith("guardrail "):
            steps["guardrails"].append(step)
        else:
            steps["tools"].append(step)
    return steps
