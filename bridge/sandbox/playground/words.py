"""What the scripted assistant says of the shop."""

from collections.abc import Mapping

from bridge.sandbox.base.wire import Json

EXPLANATION = """\
The **returns_desk** agent decides which items customers can send back through Bike Shop Support.

### How a return goes

1. front_desk greets the customer and hands the return over.
2. find_order tells it when the item was delivered.
   - Within {window} days, start_return emails a shipping label.
   - After that, call_staff brings in a person.

I found *one* gap. The \
[CX Agent Studio guide](https://docs.cloud.google.com/gemini-enterprise-cx/cx-agent-studio) shows how to \
add a tool for it.
"""
GAP = {"title": "Worth fixing", "summary": "Nothing checks who is asking before a return starts."}

FAULT = """\
returns_desk accepts a return however late it is, which is why **{test}** fails. Step {step} of its \
instruction says:

> {rule}

So it calls start_return without comparing the delivery date with the {window}-day window.
"""
NO_FAULT = """\
returns_desk now sends late returns to staff, so **{test}** should pass. Step {step} of its instruction says:

> {rule}
"""
EXACT_EDIT = """\
I would change one field, the instruction of returns_desk, and only its step {step}.

```
- {old}
+ {new}
```

Nothing has changed yet.
"""
CHANGED = """\
Done. Step {step} of returns_desk now says:

> {new}

Run the evaluations next, to see its effect.
"""


def scorecard(passed: int, total: int) -> Json:
    counts = [{"result": "Passed", "count": passed}, {"result": "Failed", "count": total - passed}]
    failure = "One scenario fails: a late return is accepted without calling staff."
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
    rows = "".join(f"| {test} | {'Pass' if passed else 'Fail'} |\n" for test, passed in results.items())
    why = "\nIn the failure, the agent started a return without looking at the delivery date.\n"
    head = f"**{sum(results.values())} of {len(results)}** scenarios passed."
    return f"{head}\n\n| Scenario | Result |\n|---|---|\n{rows}{'' if all(results.values()) else why}"


DOCUMENT = """\
Handover notes for Bike Shop Support

The app answers questions about orders and starts returns.

Agents:
- front_desk greets customers and tracks orders.
- returns_desk decides about returns.

Known gaps:
- Nobody checks who is asking before a return starts.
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
    """Longer than the 32,000 bytes that one Chat message holds."""
    cases = [(item, *trouble) for item in _ITEMS for trouble in _TROUBLES] * 4
    scenarios = (
        f"### Scenario {number}: the {item} {trouble}\n\n"
        f"{_CUSTOMERS[number % len(_CUSTOMERS)]} writes about order {4100 + number}: the {item} {trouble}. "
        f"They give the order number only when asked.\n\n"
        f"- The agent should {remedy}.\n- It must not promise a refund or invent a date.\n\n"
        for number, (item, trouble, remedy) in enumerate(cases, 1)
    )
    return f"Here are {len(cases)} scenarios to test.\n\n{''.join(scenarios)}That is the whole plan."
