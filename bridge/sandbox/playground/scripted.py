"""Answers requests in `chat-bridge demo` with prepared scripts, in place of the real assistant.

A `Script` lists the events of one answer (text, tool calls, approval cards) with their timing. The answers
are about a made-up shop's app, whose agent returns_desk has a fault: it accepts late returns. There is a
script for each prompt in `prompts`, and for each request that one of the bridge's buttons sends. Any other
message gets a reply that lists the prompts.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from bridge.sandbox.assistant import Plan, Script, Session, question
from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import object_at, string_at
from bridge.sandbox.playground import answers, edits, prompts
from bridge.sandbox.playground.shop import Shop, is_faulty, window_in
from bridge.sandbox.studio import Entry, FakeStudio

_READ_SECONDS = 0.6  # how long a tool call that reads the app appears to take
_BOOKING_QUESTION = "How should customers book a repair?"


@dataclass(frozen=True)
class Request:
    """The inputs from which a script is built."""

    shop: Shop  # the app that the conversation is about
    message: str
    turn: int  # the request's number in its session, from 1


def respond(body: Json, session: Session, studio: FakeStudio, speed: float) -> Script:
    """Return the script that answers a request to the assistant, played `speed` times as fast."""
    request = Request(Shop(studio, session.app), body.get("message", ""), len(session.turns) + 1)
    if decision := object_at(body, "confirmationResponse"):
        script = _after_decision(request, decision)
    elif name := string_at(body, "operationCompletedEvent", "operationName"):
        plan = next((each.plan for each in session.operations if each.name == name), Plan())
        script = _report_results(request, plan)
    elif uris := body.get("attachedGcsUris"):
        script = _list_files(uris)
    else:
        script = _answer(request)
    return replace(
        script,
        # A beat is one event with its time, and a plan describes background work such as an evaluation run.
        beats=[beat._replace(at=beat.at / speed) for beat in script.beats],
        duration=script.duration / speed,
        plans={key: replace(plan, seconds=plan.seconds / speed) for key, plan in script.plans.items()},
    )


def _answer(request: Request) -> Script:
    if prompt := prompts.prompt_for(request.message):
        return _BY_PROMPT[prompt](request).checkpoint(request.message.rstrip("."))
    for opening, script in _BY_OPENING.items():
        if request.message.startswith(opening):
            return script(request)
    return _no_script()


# The parts that scripts share


def _say(script: Script, text: str) -> Script:
    """Add text that streams at a readable pace: 18 characters every 0.2 seconds."""
    return script.say(text, chunk=18, every=0.2)


def _reply(text: str) -> Script:
    """Return a script that only says something."""
    return Script().wait(0.5).say(text, chunk=60, every=0.2)


def _no_script(preface: str = "") -> Script:
    return _reply(preface + answers.no_script(each.message for each in prompts.PROMPTS))


def _list_resources(shop: Shop, script: Script, collection: str) -> Script:
    found = shop.studio.resources.under(f"{shop.app}/{collection}")
    described = [{"description": string_at(each, "pythonFunction", "description")} | each for each in found]
    return script.tool(
        f"list_{collection}", args={"parent": shop.app}, response={collection: described}, takes=_READ_SECONDS
    )


def _read_app(shop: Shop, thought: str) -> Script:
    """Begin a script with the tool calls that read the app. The bridge makes citations of their results."""
    script = Script().think(thought).wait(1)
    app = shop.studio.resource(shop.app)
    script.tool("get_app", args={"name": shop.app}, response=app, takes=_READ_SECONDS)
    return _list_resources(shop, script, "agents")


def _propose(request: Request, script: Script, change: edits.Change) -> Script:
    """End a script with an approval card for the change."""
    return script.confirm(edits.card_id(change, request.turn), change.tool, context=change.summary)


def _own_words(message: str) -> str:
    """Return the person's own words from a message that starts with an introductory line and a quote."""
    return "\n".join(line for line in message.splitlines()[1:] if not line.startswith(">")).strip()


# The scripts for prompts


def _help(_request: Request) -> Script:
    return _reply(answers.abilities(each.message for each in prompts.PROMPTS))


def _explain(request: Request) -> Script:
    shop = request.shop
    script = _list_resources(shop, _read_app(shop, "Getting to know the app"), "tools")
    script.think("Tracing a return").wait(0.8).tool(
        "render_console_card", answers.finding(shop), wrapped=True
    )
    return _say(script, answers.explanation(shop))


def _propose_fix(request: Request) -> Script:
    shop = request.shop
    script = _read_app(shop, "Tracing a late return")
    if not shop.faulty:
        return _say(script, f"There is nothing to fix. {answers.diagnosis(shop)}")
    text = f"returns_desk accepts every return. I can make it check the {shop.window}-day window again."
    return _propose(request, _say(script, text), edits.FIX)


def _propose_window(request: Request) -> Script:
    shop = request.shop
    days = int(re.findall("[0-9]+", request.message)[0])
    script = _read_app(shop, "Finding the return window")
    if days == shop.window:
        return _say(script, f"The window in returns_desk is already {days} days, so I changed nothing.")
    text = f"The window is {shop.window} days, and is set in returns_desk. I can make it {days}."
    return _propose(request, _say(script, text), edits.set_window(days))


def _offer_options(request: Request) -> Script:
    script = _say(_read_app(request.shop, "Planning a repairs agent"), "Two things decide how it would work.")
    booking = question(
        _BOOKING_QUESTION,
        {"title": "Pick a time slot", "details": "Needs a new calendar tool."},
        {"title": "Ask for a call back", "details": "Works with the tools that you have."},
    )
    return script.ask(booking, question("Which bikes do you repair?", "Only our own", "Any brand"))


def _evaluate(request: Request) -> Script:
    results = request.shop.results()
    script = Script().think("Starting the evaluations").wait(1).operation(Plan.of(results, seconds=9))
    return _say(script, f"I started {len(results)} scenarios, and will report when they are done.")


def _draft(request: Request) -> Script:
    shop = request.shop
    script = _read_app(shop, "Drafting the notes")
    script.artifact("handover.md", answers.handover_notes(shop), chunk=40, every=0.2)
    return _say(script, f"I drafted handover notes for {shop.title}, with its agents and known gaps.")


def _write_long_plan(_request: Request) -> Script:
    return Script().think("Listing scenarios").wait(1).say(answers.long_plan(), chunk=240, every=0.2)


# The scripts for requests that the bridge composes


def _investigate(request: Request) -> Script:
    """Explain the fault without proposing a fix, so that the visitor can try the faulty agent first."""
    shop = request.shop
    script = _say(_read_app(shop, "Tracing a late return"), answers.diagnosis(shop))
    if shop.faulty:
        _say(script, "\nThe fix is to put that check back.").suggest(prompts.FIX.message)
    return script


def _review_test(request: Request) -> Script:
    """Answer the button "Hand to the assistant", which sends a test conversation and the person's request."""
    shop = request.shop
    wish = _own_words(request.message)
    shows_fault = shop.accepted_late_return(request.message)
    if wish == "Turn it into an evaluation.":
        evaluation = edits.LATE_EVALUATION if shows_fault else edits.OTHER_EVALUATION
        if evaluation.is_made(shop):
            return _reply(f"The app already has **{evaluation.title}**, and this script can't add another.")
        return _propose(request, _reply("I can save this conversation as an evaluation."), evaluation)
    wants_fix = wish == "Something in it went wrong. Find out what, and fix it."
    if not wants_fix and wish != "Explain why the agent replied as it did.":
        return _answer(replace(request, message=wish))
    if shows_fault:
        return _propose_fix(request) if wants_fix else _investigate(request)
    return _say(
        _read_app(shop, "Reading the test"),
        "The agent accepted no late return in this test, and that is the only fault that this script can "
        "recognise. To see one, type `/try I want to return my helmet` while the fault is there.",
    )


def _propose_undo(request: Request) -> Script:
    """Answer "Ask the assistant to undo it", whose message names entries of the changelog."""
    shop = request.shop
    entries = (each for each in shop.studio.entries if each.name.rpartition("/")[2] in request.message)
    reversals = (_reverse_of(entry, shop) for entry in entries)
    change = next((each for each in reversals if each is not None), None)
    if change is None:
        return _reply("This script can't undo that kind of change, so I changed nothing.")
    script = _read_app(shop, "Finding what was there before")
    if change.is_made(shop):
        return _say(script, "That has been undone already, so I changed nothing.")
    return _propose(request, _say(script, "I can take that change back."), change)


def _reverse_of(entry: Entry, shop: Shop) -> edits.Change | None:
    """Return the change that reverts a changelog entry, or None if the demo can't revert it."""
    for evaluation in edits.EVALUATIONS:
        if entry.resource == evaluation.name_in(shop):
            was_added = bool(entry.after)
            return edits.Removal(evaluation) if was_added else evaluation
    if not (entry.resource == shop.returns_desk and entry.before and entry.after):
        return None
    before, after = entry.before["instruction"], entry.after["instruction"]
    if window_in(before) != window_in(after):
        return edits.set_window(window_in(before))
    return edits.UNDO_FIX if is_faulty(before) else edits.FIX


def _answer_about_quote(request: Request) -> Script:
    """Answer a message that quotes another, or that was sent with "Ask about this"."""
    words = _own_words(request.message)
    if prompts.prompt_for(words):
        return _answer(replace(request, message=words))
    _introduction, *quote_lines = request.message.splitlines()
    first_line = quote_lines[0][:200] if quote_lines else ""
    return _reply(
        f"The quoted message reached the assistant with your question. It begins:\n\n{first_line}"
        "\n\nA real assistant would answer about it. This one is **scripted**, and can't."
    )


def _acknowledge_tool(request: Request) -> Script:
    """Answer the starter "Add a tool that…", which the person completes in their own words."""
    tools = request.shop.studio.resources.under(f"{request.shop.app}/tools")
    names = ", ".join(each["displayName"] for each in tools)
    script = _list_resources(request.shop, Script().think("Looking at the tools").wait(1), "tools")
    return _say(
        script,
        f"The app has these tools: {names}. A real assistant would now write the new one, and ask for your "
        "approval. This one is **scripted** and can't write code, so nothing has changed. To try an "
        f"approval, send “{prompts.message_for(prompts.SET_WINDOW, request.shop)}”",
    )


def _acknowledge_form(request: Request) -> Script:
    """Repeat the person's answers to multiple-choice questions. Each answer follows its quoted question."""
    # Split before each quoted line, which gives one "question, then answer" text for each question.
    pairs = f"\n{request.message}".split("\n> ")[1:]
    listed = "".join(f"- {' '.join(pair.split())}\n" for pair in pairs)
    return _reply(f"Thank you. Your answers reached the assistant:\n\n{listed}\n{answers.SCRIPT_ENDS}")


def _acknowledge_skip(_request: Request) -> Script:
    return _reply(f"Then I would assume a call back, for any brand of bike. {answers.SCRIPT_ENDS}")


def _list_files(uris: list[str]) -> Script:
    names = "".join(f"\n- `{uri.rpartition('/')[2]}`" for uri in uris)
    return _reply(f"These files reached the assistant's bucket. A script can't read them.\n{names}")


def _report_results(request: Request, plan: Plan) -> Script:
    script = Script().think("Reading the results").wait(1)
    script.tool("render_console_card", answers.scorecard(plan.passed, plan.total), wrapped=True)
    return _say(script, answers.report(plan.results or request.shop.results()))


def _after_decision(request: Request, decision: Json) -> Script:
    """Answer a click on an approval card."""
    shop = request.shop
    change = edits.change_on(decision["confirmationId"])
    instruction = decision.get("answerText", "")
    if change and change.is_made(shop) and (instruction or decision.get("confirmed")):
        return _reply("That change has been made in the meantime, so I changed nothing.")
    if change and instruction.startswith("Show me the exact edit"):
        script = Script().think("Spelling out the edit").wait(0.6)
        return _propose(request, _say(script, change.spelt_out(shop)), change)
    if prompts.prompt_for(instruction):
        return _answer(replace(request, message=instruction))
    if instruction:
        return _no_script("I changed nothing, and your instruction reached the assistant. ")
    if not (change and decision.get("confirmed")):
        return _reply("All right, I changed nothing.")
    script = Script().think("Making the change").wait(0.6)
    outcome = change.make(shop, script)
    return _say(script, outcome).suggest(prompts.EVALUATE.message)


_BY_PROMPT: dict[prompts.Prompt, Callable[[Request], Script]] = {
    prompts.EXPLAIN: _explain,
    prompts.FIX: _propose_fix,
    prompts.SET_WINDOW: _propose_window,
    prompts.ADD_AGENT: _offer_options,
    prompts.EVALUATE: _evaluate,
    prompts.DRAFT: _draft,
    prompts.LONG_PLAN: _write_long_plan,
    prompts.HELP: _help,
}
# The bridge's own requests, by how they begin.
_BY_OPENING: dict[str, Callable[[Request], Script]] = {
    "Investigate this news of the app.": _investigate,
    "Investigate why these evaluations fail. Explain the cause": _investigate,
    "Here is a test conversation with the app's draft agent:": _review_test,
    "Undo these changes of yours.": _propose_undo,
    "Add a tool that": _acknowledge_tool,
    "Quoted message": _answer_about_quote,
    f"> {_BOOKING_QUESTION}": _acknowledge_form,
    "Skip these questions for now": _acknowledge_skip,
    "Skip all remaining questions": _acknowledge_skip,
}
