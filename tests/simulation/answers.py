"""Generates random turns of the assistant.

Every word is unique and numbered ("t3w12x" is word 12 of turn 3), so a check can find any that is lost,
repeated or out of order.
"""

import itertools
import re

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan
from tests.simulation.world import APP

WORD = re.compile(r"t(\d+)w(\d+)x")

_ODDITIES = ["é", "🛠️", "<users/all>", '<CHAT-user data-user="users/all">', "`lock_card`", "Front Desk", "&"]
_TOOLS = {"tools": [{"name": f"{APP}/tools/1", "displayName": "lock_card", "description": "Locks a card."}]}
_AGENT = {"name": f"{APP}/agents/1", "displayName": "Front Desk"}


def random_text(random, turn, blocks, padding=""):
    """Return this many blocks of random Markdown. `padding` makes each word longer."""
    numbers = itertools.count()

    def phrase():
        words = [f"t{turn}w{next(numbers)}x{padding}" for _ in range(random.randint(1, 4))]
        if random.random() < 0.3:
            words.insert(random.randint(1, len(words)), random.choice(_ODDITIES))
        return " ".join(words)

    def lines(make):
        return "\n".join(make() for _ in range(random.randint(1, 4)))

    forms = [
        lambda: f"{phrase()}. {phrase()}.",
        lambda: f"{phrase()} **{phrase()}** {phrase()}.",
        lambda: f"{phrase()} [link](https://example.com/{random.randint(1, 3)}).",
        lambda: f"## {phrase()}",
        lambda: lines(lambda: f"- {phrase()}\n  - {phrase()}"),
        lambda: "```\n" + lines(phrase) + "\n```",
        lambda: "| a | b |\n|---|---|\n" + lines(lambda: f"| {phrase()} | {phrase()} |"),
    ]
    return "\n\n".join(random.choice(forms)() for _ in range(blocks))


def _add_prompts(random, script, turn):
    """Add a card, a form, an operation or a job.

    Card ids repeat on purpose. Each card's context is unique, which lets a check tell them apart.
    """
    question = {"question": f"Form {turn}?", "options": [{"title": "Voice"}, {"title": "Text"}]}
    kind = random.choice(["approval", "approval", "approvals", "card form", "form", "operation", "job"])
    if kind == "form":
        script.ask(question)
    elif kind in ("operation", "job"):
        plan = Plan(
            seconds=random.uniform(0.1, 12), ending=random.choice(["succeeded", "succeeded", "failed"])
        )
        if kind == "operation":
            script.operation(plan)
        else:
            script.detached_job(plan)
    else:
        for card in random.sample("ab", 2 if kind == "approvals" else 1):
            script.confirm(
                f"step-{card}",
                context=f"Card {turn}{card}.",
                questions=[question] if kind == "card form" else (),
                expires_in=random.choice([None, None, 4, 15]),
            )


def random_script(random, turn, prompt_rate=0.0):
    """Return a random turn, sometimes with faults. `prompt_rate` is its chance of a card or long work."""
    kind = random.choices(["short", "slow", "long", "wordless"], [88, 4, 4, 4])[0]
    script = Script().wait(random.uniform(0, 1)).think("Looking")
    if random.random() < 0.5:
        script.tool("list_tools", {"parent": APP}, _TOOLS, takes=random.uniform(0, 1))
    if random.random() < 0.15:
        script.tool("render_console_card", {"title": "Score", "summary": "s" * 500}, wrapped=True)
    if kind == "long":
        text = random_text(random, turn, random.randint(15, 60), padding="é" * 80)
    elif kind == "wordless":
        text = ""
    else:
        text = random_text(random, turn, random.randint(1, 6 if kind == "slow" else 3))
    seconds = random.uniform(60, 330) if kind == "slow" else random.uniform(0, 5)
    cuts = sorted(random.randint(0, len(text)) for _ in range(random.randint(1, 7)))
    for start, end in itertools.pairwise([0, *cuts, len(text)]):
        script.say(text[start:end]).wait(seconds / (len(cuts) + 1))
        if random.random() < 0.08:
            script.tool("get_agent", {"name": _AGENT["name"]}, _AGENT)
    if random.random() < prompt_rate:
        _add_prompts(random, script, turn)
    for fault, chance in (
        (script.handoff, 0.08),
        (script.cut, 0.1),
        (script.silence, 0.01),
        (script.fail, 0.06),
    ):
        if random.random() < chance:
            fault(at=random.uniform(0, script.duration))
    return script
