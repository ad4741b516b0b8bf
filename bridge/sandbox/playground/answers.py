"""Holds the answers of the demo's scripted assistant, which stands in for the real one in `chat-bridge demo`.

The demo is about a made-up shop's app, whose agent returns_desk may have a fault: it accepts late returns.
Answers that describe the app are built from its current state, which `Shop` provides.
"""

from collections.abc import Iterable, Mapping

from bridge.sandbox.base.wire import Json
from bridge.sandbox.playground.shop import LATE_TEST, RULE_STEP, Shop

SCRIPT_ENDS = "A real assistant would go on from here. This script ends, and has changed nothing."


def explanation(shop: Shop) -> str:
    """Describe how the app handles a return."""
    if shop.faulty:
        late = "After that, call_staff should bring in a person, but the instruction no longer says so."
    else:
        late = "After that, call_staff brings in a person."
    return f"""\
{shop.title} tracks orders and takes returns. Its **returns_desk** agent decides which items customers can \
send back.

### How a return goes

1. front_desk greets the customer and hands the return over.
2. find_order tells returns_desk when the item was delivered.
   - Within {shop.window} days, start_return emails a shipping label.
   - {late}

Refunds are never promised, because staff inspect each item first. The \
[CX Agent Studio guide](https://docs.cloud.google.com/gemini-enterprise-cx/cx-agent-studio) explains how \
agents, tools and instructions fit together.
"""


def finding(shop: Shop) -> Json:
    """Return the arguments of the result card that comes with the explanation."""
    if shop.faulty:
        return {"title": "Worth fixing", "summary": "Returns are accepted after the window has closed."}
    return {"title": "Worth fixing", "summary": "Nothing checks who is asking before a return starts."}


def diagnosis(shop: Shop) -> str:
    """Say whether the app accepts late returns, and quote the step that decides it."""
    quote = f"Step {RULE_STEP} of its instruction says:\n\n> {shop.step(RULE_STEP)}\n"
    if not shop.faulty:
        return f"In the draft, returns_desk sends late returns to staff, so **{LATE_TEST}** passes. {quote}"
    return (
        f"returns_desk accepts a return however late it is, which is why **{LATE_TEST}** fails. {quote}\n"
        f"So it calls start_return without comparing the delivery date with the {shop.window}-day window.\n"
    )


def exact_edit(step: int, old: str, new: str) -> str:
    """Return an answer that shows the old and new text of one step of the instruction."""
    return (
        f"I would change one field, the instruction of returns_desk, and only its step {step}.\n\n"
        f"```\n- {old}\n+ {new}\n```\n\nNothing has changed yet.\n"
    )


def no_script(prompts: Iterable[str]) -> str:
    """Admit that a message has no script, and say what the demo can do."""
    apology = "I can't answer that, because this demo's assistant is **scripted** and has no script for it."
    return f"{apology} {_known_messages(prompts)}"


def abilities(prompts: Iterable[str]) -> str:
    """Say what the demo can do."""
    return f"This demo's assistant is **scripted**. {_known_messages(prompts)}"


def _known_messages(prompts: Iterable[str]) -> str:
    listed = "".join(f"- {prompt}\n" for prompt in prompts)
    return (
        f"It knows these messages:\n\n{listed}\n"
        "The commands are real, and `/help` lists them. To ask the real assistant anything, run "
        "`chat-bridge demo --app APP`."
    )


def scorecard(passed: int, total: int) -> Json:
    """Return the arguments of a result card for an evaluation run."""
    counts = [{"result": "Passed", "count": passed}, {"result": "Failed", "count": total - passed}]
    failure = "A late return is accepted without calling staff."
    return {
        "title": "Evaluation scorecard",
        "summary": failure if passed < total else "Every scenario passes.",
        "metrics": [
            {"label": "Pass rate", "value": f"{passed / total:.0%}"},
            {"label": "Median reply", "value": "1.4 s"},
        ],
        "chart": {
            "mark": "bar",
            "data": {"values": counts},
            "encoding": {"x": {"field": "count", "type": "quantitative"}, "y": {"field": "result"}},
        },
    }


def report(results: Mapping[str, bool]) -> str:
    """Describe an evaluation run, with a table of its results."""
    rows = "".join(f"| {test} | {'Pass' if passed else 'Fail'} |\n" for test, passed in results.items())
    passes = [test for test, passed in results.items() if passed]
    text = f"**{len(passes)} of {len(results)}** scenarios passed.\n\n"
    text += f"| Scenario | Result |\n|---|---|\n{rows}"
    if not all(results.values()):
        text += "\nThe agent started a return without looking at the delivery date.\n"
    return text


def handover_notes(shop: Shop) -> str:
    """Return the text of a document that describes the app as it is now."""
    fault = "- returns_desk accepts returns after the window has closed.\n" if shop.faulty else ""
    return f"""\
Handover notes for {shop.title}

The app answers questions about orders and starts returns. The return window is {shop.window} days.

Agents:
- front_desk greets customers and tracks orders.
- returns_desk decides about returns.

Known gaps:
{fault}- Nobody checks who is asking before a return starts.
- The evaluations cover English only.

When the agent is unsure, it transfers the conversation to the shop's staff, who work from nine to five.
"""


_CUSTOMERS = ("A commuter", "A parent", "A courier", "A racer", "A tourist", "A student", "A mechanic")
_ITEMS = ("helmet", "saddle", "lock", "pannier", "front light", "chain", "pump", "child seat", "bell", "tyre")
_TROUBLES = (
    ("has not arrived after a week", "look up the order and give the courier's latest scan"),
    ("is the wrong size", "check the delivery date and email a return label"),
    ("broke after three months", "explain that the window has closed and bring in a person"),
)


def long_plan() -> str:
    """Return a test plan that is longer than the 32,000 bytes that one Chat message holds."""
    distinct_cases = [(item, trouble, remedy) for item in _ITEMS for trouble, remedy in _TROUBLES]
    cases = distinct_cases * 4  # repeated, to make the plan long enough
    scenarios = (
        f"### Scenario {number}: the {item} {trouble}\n\n"
        f"{_CUSTOMERS[number % len(_CUSTOMERS)]} writes about order {4100 + number}: the {item} {trouble}. "
        f"They give the order number only when asked.\n\n"
        f"- The agent should {remedy}.\n- It must not promise a refund or invent a date.\n\n"
        for number, (item, trouble, remedy) in enumerate(cases, 1)
    )
    return f"Here are {len(cases)} scenarios to test.\n\n{''.join(scenarios)}That is the whole plan."
