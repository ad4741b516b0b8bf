"""The playground's assistant. No model is involved: a message's words pick one of these scripts."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from bridge.sandbox.assistant import Plan, Script, Session, question
from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import object_at, string_at
from bridge.sandbox.playground import words
from bridge.sandbox.playground.edits import Edit
from bridge.sandbox.playground.shop import APP, LATE_TEST, RETURNS_DESK, RULE_STEP, Shop


@dataclass(frozen=True)
class Cue:
    shop: Shop
    message: str
    turn: int  # in its session


@dataclass(frozen=True)
class Starter:
    label: str
    message: str
    words: str  # a pattern that picks it
    script: Callable[[Cue], Script]


def _say(script: Script, text: str) -> Script:
    return script.say(text, chunk=18, every=0.2)


def _listed(cue: Cue, collection: str) -> Json:
    found = cue.shop.studio.resources.under(f"{APP}/{collection}")
    described = ({"description": string_at(each, "pythonFunction", "description")} | each for each in found)
    return {collection: list(described)}


def _reading(cue: Cue, title: str) -> Script:
    script = Script().think(title).wait(1)
    script.tool("get_app", {"name": APP}, cue.shop.studio.resource(APP), takes=0.6)
    return script.tool("list_agents", {"parent": APP}, _listed(cue, "agents"), takes=0.6)


def _explain(cue: Cue) -> Script:
    script = _reading(cue, "Getting to know the app")
    script.tool("list_tools", {"parent": APP}, _listed(cue, "tools"), takes=0.6)
    script.think("Tracing a return").wait(0.8).tool("render_console_card", words.GAP, wrapped=True)
    return _say(script, words.EXPLANATION.format(window=cue.shop.window))


def _propose(script: Script, cue: Cue, edit: Edit) -> Script:
    return script.confirm(edit.card_id(cue.turn), "update_agent", context=edit.summary(cue.shop))


def _propose_window(cue: Cue) -> Script:
    edit = Edit.of_window(cue.shop, cue.message)
    text = f"The window is {cue.shop.window} days, and is set in returns_desk. I can make it {edit.choice}."
    return _propose(_say(_reading(cue, "Finding the return window"), text), cue, edit)


def _diagnose(cue: Cue) -> Script:
    shop = cue.shop
    text = (words.FAULT if shop.faulty else words.NO_FAULT).format(
        test=LATE_TEST, step=RULE_STEP, rule=shop.step(RULE_STEP), window=shop.window
    )
    return _say(_reading(cue, "Tracing a late return"), text)


def _propose_fix(cue: Cue) -> Script:
    offer = "I can put the check back." if cue.shop.faulty else "I can word it differently, if you like."
    return _propose(_say(_diagnose(cue), f"\n{offer}"), cue, Edit.of_rule(cue.shop))


def _offer_options(cue: Cue) -> Script:
    script = _say(_reading(cue, "Planning a repairs agent"), "I can add one. Two things decide how it works.")
    booking = question(
        "How should customers book a repair?",
        {"title": "Pick a time slot", "details": "Needs a new calendar tool."},
        {"title": "Ask for a call back", "details": "Works with the tools that you have."},
    )
    return script.ask(booking, question("Which bikes do you repair?", "Only our own", "Any brand"))


def _evaluate(cue: Cue) -> Script:
    script = Script().think("Starting the evaluations").wait(1).operation(Plan.of(cue.shop.results(), 9))
    return _say(script, "I started five scenarios, and will report when they are done.")


def _draft(cue: Cue) -> Script:
    script = _reading(cue, "Drafting the notes").artifact("handover.md", words.DOCUMENT, chunk=40, every=0.2)
    return _say(script, "I drafted handover notes for Bike Shop Support, with its agents and known gaps.")


def _long_answer(_cue: Cue) -> Script:
    return Script().think("Listing scenarios").wait(1).say(words.long_plan(), chunk=240, every=0.2)


STARTERS = (
    Starter(
        "Explain an agent", "Explain how the returns agent works.", "explain|how does|what does", _explain
    ),
    Starter("Mend a fault", "Fix the late returns.", "fix|mend", _propose_fix),
    Starter("Approve a change", "Change the return window to 60 days.", "change", _propose_window),
    Starter("Choose options", "Add an agent for repairs.", "add|options?", _offer_options),
    Starter("Run an evaluation", "Run the evaluations.", "evaluat[a-z]*", _evaluate),
    Starter("Draft a document", "Draft handover notes for this app.", "draft|document", _draft),
    Starter("A very long answer", "Write a very long test plan.", "long", _long_answer),
)


def respond(body: Json, session: Session, shop: Shop, speed: float) -> Script:
    cue = Cue(shop, body.get("message", ""), len(session.turns) + 1)
    if decision := object_at(body, "confirmationResponse"):
        script = _after_decision(cue, decision)
    elif name := string_at(body, "operationCompletedEvent", "operationName"):
        plan = next((each.plan for each in session.operations if each.name == name), Plan())
        script = Script().think("Reading the results").wait(1)
        script.tool("render_console_card", words.scorecard(plan.passed, plan.total), wrapped=True)
        _say(script, words.report(plan.results or shop.results()))
    else:
        script = _answer(cue, [uri.rpartition("/")[2] for uri in body.get("attachedGcsUris", [])])
    return replace(
        script,
        beats=[beat._replace(at=beat.at / speed) for beat in script.beats],
        duration=script.duration / speed,
        plans={key: replace(plan, seconds=plan.seconds / speed) for key, plan in script.plans.items()},
    )


def _answer(cue: Cue, files: list[str]) -> Script:
    message = cue.message
    if message.startswith("Investigate"):
        return _propose_fix(cue) if cue.shop.faulty else _diagnose(cue)
    if message.startswith("Here is a test conversation"):
        own_words = re.sub("(?m)^>.*", "", message)
        return _propose_fix(cue) if re.search(r"(?i)\b(fix|mend)\b", own_words) else _diagnose(cue)
    script = Script().think("Reading your message").wait(1)
    if files:
        names = "".join(f"\n- `{name}`" for name in files)
        return _say(script, f"These files reached the assistant's bucket. A script can't read them.\n{names}")
    if message.startswith("> "):
        answers = "".join(f"\n- {' '.join(pair.split())}" for pair in f"\n{message}".split("\n> ")[1:])
        return _say(script, f"Thank you. I will plan the repairs agent around your answers:\n{answers}")
    if message.startswith("Skip "):
        return _say(script, "Then I will assume a call back, for any brand of bike.")
    for starter in STARTERS:
        if re.search(rf"\b({starter.words})\b", message, re.IGNORECASE):
            return starter.script(cue).checkpoint(starter.message.rstrip("."))
    quote = "".join(f"> {line}\n" for line in message[:300].splitlines())
    return _say(
        script,
        f"This assistant is **scripted**, and has no script for:\n\n{quote}\n"
        "Pick one of the scripted turns, or talk to the real one with `chat-bridge demo --app APP`.",
    )


def _after_decision(cue: Cue, decision: Json) -> Script:
    shop, edit = cue.shop, Edit.on_card(decision["confirmationId"])
    if edit and decision.get("answerText", "").startswith("Show me the exact edit"):
        text = words.EXACT_EDIT.format(step=edit.step, old=shop.step(edit.step), new=edit.text)
        return _propose(_say(Script().think("Spelling out the edit").wait(0.6), text), cue, edit)
    if not (edit and decision.get("confirmed")):
        noted = " A real assistant would now follow your instruction." if "answerText" in decision else ""
        return _say(Script().wait(1), f"All right, I changed nothing.{noted}")
    script = Script().think("Making the change").wait(0.6)
    script.update(RETURNS_DESK, {"instruction": shop.rewritten(edit.step, edit.text)}, takes=1)
    return _say(script, words.CHANGED.format(step=edit.step, new=edit.text)).suggest("Run the evaluations.")
