"""What the card under an answer claims, and what it leaves to the text."""

import json

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.replaying.files import read_recording
from tests.scenes import read, saying
from tests.simulation.world import APP

AGENT = f"{APP}/agents/greeter"
MADE, UNCONFIRMED, FAILED = (True, False, False), (False, True, False), (False, False, True)


def verdict(world, script):
    [answer] = world.answer_to(script.say("Over."))
    world.rest(horizon=400)  # the changelog has no entry, so the report names what the tool reported
    is_claimed = bool(saying(world, "tools reported\nUpdated the agent"))
    return is_claimed, "Unconfirmed" in read(answer), "Failed:" in str(answer.steps)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ({"status": "success"}, MADE),
        ({"result": json.dumps({"name": AGENT})}, MADE),
        ({"status": "FAILED", "name": AGENT}, FAILED),
        ({"status": "PERMISSION_DENIED"}, FAILED),
        ({"success": False}, FAILED),
        ({"code": 7, "message": "No."}, FAILED),
        ({"isError": True}, FAILED),
        ({"status": "success", "result": {"error": "No."}}, FAILED),
        ({"status": "success", "output": "Error: no such agent"}, FAILED),
        ({}, UNCONFIRMED),
        ({"result": "The agent is locked."}, UNCONFIRMED),
        ({"name": AGENT, "message": "It is locked."}, UNCONFIRMED),
        ({"status": "skipped", "name": AGENT}, UNCONFIRMED),
    ],
    ids=str,
)
def test_a_change_is_claimed_only_on_evidence(world, response, expected):
    assert verdict(world, Script().tool("update_agent", {"name": AGENT}, response, wrapped=True)) == expected


def test_a_call_that_never_returns_is_unconfirmed(world):
    call = {"id": "1", "tool": "delete_agent", "args": {"name": AGENT}}
    [answer] = world.answer_to(Script().event({"toolCall": call}).fail())
    assert read(answer).endswith("can't tell whether it took effect.\nDelete the agent greeter")


def test_the_apis_recorded_replies_to_writes(world, shared):
    """A resource is evidence. An operation that has only begun, or an empty reply, is not."""
    script, expected = Script(), []
    exchanges = [
        each for path in (shared / "studio").glob("*.json") for each in json.loads(path.read_bytes())
    ]
    for number, exchange in enumerate(each for each in exchanges if each["method"] != "GET"):
        script.tool(f"update_thing{number}", response=exchange["response"])
        expected.append(
            f"{'Updated' if 'createTime' in exchange['response'] else 'Update'} the thing{number}"
        )
    world.answer_to(script)
    world.rest(horizon=400)
    lines = read(*world.answers).splitlines()
    assert sorted(" ".join(line.split()[:3]) for line in lines if " the thing" in line) == sorted(expected)


def test_a_recorded_evaluations_table_shows_once(world, shared, either_path):
    script = Script.from_events(read_recording(shared / "streams" / "lro_resume.json"))
    shown = read(*world.answer_to(script))
    assert (shown.count("Re-issue"), shown.count("Reactivate-"), shown.count("Lock-Valid")) == (1, 2, 2)
    assert "Evaluation Run Scorecard" in shown


@pytest.mark.parametrize(
    ("row", "repeated"),
    [
        ("| **Refund** | Fail | -2 | The agent quoted an old limit of 50 dollars |", True),
        ("| Refund | FAIL | -2 |", False),
        ("| Refund | PASS | -2 | Quoted the old limit of 50 |", False),
        ("| Refund | FAIL | 2 | Quoted the old limit of 50 |", False),
        ("| Refund | FAIL | -2 | Quoted the old limit of 60 |", False),
        ("| Refund | FAIL | -2 | Owned by the 50 people of the billing team |", False),
        ("Refund is a FAIL.", False),
    ],
)
def test_a_row_leaves_the_card_only_if_the_text_has_all_of_it(world, row, repeated):
    refund = {"case": "Refund", "result": "FAIL", "trend": -2, "why": "Quoted the old limit of 50"}
    script = Script().tool(
        "render_console_card", {"table_rows": [refund, {"case": "Greeting", "result": "OK"}]}
    )
    shown = read(*world.answer_to(script.say(f"| A | B | C | D |\n|-|-|-|-|\n{row}\n")))
    assert ("result: FAIL" not in shown) == repeated
    assert "result: OK" in shown
