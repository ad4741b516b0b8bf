"""Every write is seen, and goes to the turn that made it."""

import json

import pytest

from bridge.assistant.events import ToolCall
from bridge.features.changes.attribution import EntryFacts, WriteClaim, attribute
from bridge.features.changes.calls import MAX_CALLS, writing_call
from bridge.sandbox.assistant import Script
from bridge.sandbox.events import SAM
from bridge.sandbox.identity.oauth import ACCOUNT
from bridge.turn.changes import change_by
from tests.features.changes.shop import AGENT, NEW, OLD, TOOL, edit, instruction, propose, report, stock
from tests.scenes import PAT, click, read, reports
from tests.simulation.world import APP
from tests.story import calls, labels

CI = "ci@shop.iam.gserviceaccount.com"
UPDATED = {"rpc_calls": [{"tool": "get_agent", "status": "OK"}, {"tool": "update_agent", "status": "OK"}]}


def write_during(world, script, author=ACCOUNT, after=2):
    stock(world)
    world.ask(script.say("Done."))
    world.run(after)
    world.studio.edit(AGENT, {"instruction": NEW}, author)
    world.rest(horizon=400)


@pytest.mark.parametrize(
    ("tool", "result", "flag"),
    [
        ("run_kestrel_python", UPDATED, "Update agent agents/refunds"),
        ("run_kestrel_python", {"result": json.dumps(UPDATED)}, "Update agent agents/refunds"),
        ("run_kestrel_python", UPDATED | {"error": "NameError"}, "Update agent agents/refunds"),
        ("run_kestrel_python", {}, "Updated the agent Refunds"),
        ("apply_fix", {"status": "success"}, "Updated the agent Refunds"),
        ("restore_app_version", {"status": "success"}, "Restore app version agents/refunds"),
    ],
)
def test_a_write_by_a_script_gets_a_diff_a_flag_an_audit_line_and_undo(world, logs, tool, result, flag):
    world.settings["approvers"] = PAT["email"]
    write_during(world, Script().tool(tool, response=result, takes=5))
    [shown] = reports(world)
    assert f"Not covered by an approval\n{flag}\n" in read(shown)
    assert NEW in read(shown)
    [line] = logs("change_checked")
    assert line["resource"] == AGENT
    assert line["outcome"] == "changed"
    assert line["approved"] is False
    click(world, shown, "Undo", PAT)
    assert instruction(world) == OLD


@pytest.mark.parametrize("approved", ["run_kestrel_python", "update_agent"])
def test_an_approval_covers_a_scripts_write(world, approved):
    card = propose(world, Script().tool("run_kestrel_python", response=UPDATED, takes=5), approved)
    world.deliver(world.events.click(card, "Approve", user=PAT))
    world.run(2)
    world.studio.edit(AGENT, {"instruction": NEW}, ACCOUNT)
    shown = report(world)
    assert "Not covered" not in read(shown)
    assert labels(shown) == ["Undo"]


@pytest.mark.parametrize(
    ("author", "after"), [("colleague@example.com", 2), (CI, 15)], ids=["person", "later"]
)
def test_a_script_that_changed_nothing_leaves_nothing(world, logs, author, after):
    write_during(world, Script().tool("run_kestrel_python", takes=5).wait(20), author, after)
    assert calls(world.studio, "changelogs.list")
    assert len(world.answers) == 1
    assert logs("change_checked") == []
    assert "run_kestrel_python" not in repr(world.everything_stored())


def test_a_write_past_the_limit_of_calls_is_seen(world):
    stock(world)
    script = Script()
    for _ in range(MAX_CALLS):
        script.tool("run_kestrel_python")
    world.ask(script.wait(10).update(AGENT, {"instruction": NEW}).say("Done."))
    assert NEW in read(report(world))


def test_an_edit_during_the_turn_but_not_during_the_call_is_someone_elses(world):
    card = propose(world, Script().wait(10).update(AGENT, {"instruction": NEW}).say("Done."))
    world.deliver(world.events.click(card, "Approve", user=PAT))
    world.run(2)
    world.studio.edit(AGENT, {"instruction": "Theirs."}, CI)
    shown = report(world)
    assert f"Also changed meanwhile:\nUpdated the agent Refunds, by {CI}" in read(shown)
    click(world, shown, "Undo", PAT)
    assert instruction(world) == "Theirs."


@pytest.mark.parametrize("lag", [0, 20])
@pytest.mark.parametrize("takes", [0, 5])
@pytest.mark.parametrize("field", ["instruction", "description"])
def test_two_approvals_two_seconds_apart_each_get_their_diff_and_undo(world, field, takes, lag):
    world.studio.switches.changelog_lag = lambda entry: lag if entry.number == 1 else 0
    first = propose(world, edit(takes=takes).wait(4))
    second = propose(world, Script().update(AGENT, {field: "Be brief."}, takes=takes).say("Done."), user=SAM)
    for card in (first, second):
        world.deliver(world.events.click(card, "Approve", user=PAT))
        world.run(2)
    report(world)
    by_thread = {each.thread: each for each in reports(world)}
    ours, _, others = read(by_thread[first.thread]).partition("Also changed meanwhile:")
    assert NEW in ours
    assert "Be brief." not in ours
    assert "asked by Sam Example, approved by Pat Example" in others
    assert "Be brief." in read(by_thread[second.thread])
    for card in (second, first):
        click(world, by_thread[card.thread], "Undo", PAT)
    assert instruction(world) == OLD
    assert "description" not in world.studio.resource(AGENT)


def owners(times, periods):
    edits = [EntryFacts(f"entry {time}", "agents/a", time, "") for time in times]
    claims = [WriteClaim(owner, "", "update_agent", "agents/a", *period) for owner, period in periods.items()]
    verdicts = attribute(edits, claims)
    return [(made_by := verdicts[each.id].made_by) and made_by.owner for each in edits]


def test_without_values_only_calls_that_did_not_overlap_are_told_apart():
    assert owners([11, 12], {"b": (11, 11.5), "a": (10, 10.5)}) == ["a", "b"]
    assert owners([11, 12], {"b": (11, 13), "a": (10, 12)}) == [None, None]
    assert owners([11], {"b": (11, 11.5), "a": (10, 10.5)}) == [None]


@pytest.mark.parametrize(
    "mask",
    [
        "instruction,child_agents",
        " instruction, childAgents,",
        ["instruction", "child_agents"],
        {"paths": ["instruction", "child_agents"]},
    ],
    ids=str,
)
def test_the_answer_and_the_report_read_a_mask_alike(mask):
    call = ToolCall(tool="update_agent", args={"agent": {"name": AGENT}, "update_mask": mask})
    assert change_by(call, {}).fields == "instruction, child agents"
    assert writing_call(call, APP).fields == ("instruction", "child agents")


@pytest.mark.parametrize("saves", [30, 60])
@pytest.mark.parametrize("author", ["colleague@example.com", CI])
def test_a_colleagues_large_saves_are_not_downloaded(world, monkeypatch, saves, author):
    card = propose(world, Script().wait(10).update(TOOL, {"timeout": "5s"}).say("Done."), "update_tool")
    answer, sizes = world.studio.answer, []

    def measured(call):
        sizes.append(len(json.dumps(body := answer(call))))
        return body

    monkeypatch.setattr(world.studio, "answer", measured)
    world.deliver(world.events.click(card, "Approve", user=PAT))
    for number in range(saves):
        world.run(0.1)
        world.studio.edit(AGENT, {"instruction": f"{number} " + "x" * 1_000_000}, author)
    shown = report(world)
    assert "5s" in read(shown)
    assert labels(shown) == ["Undo"]
    assert sum(sizes) < 200_000  # a single one of their entries has 2 MB
