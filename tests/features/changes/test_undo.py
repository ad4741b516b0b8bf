"""Undo puts back exactly what changed, once, or says why not."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, SAM
from tests.features.changes.shop import (
    AGENT,
    NEW,
    OLD,
    TOOL,
    change,
    edit,
    instruction,
    propose,
    report,
    stock,
)
from tests.scenes import (
    KIM,
    PAT,
    click,
    read,
    reports,
    restart,
    saying,
    sign_in,
)
from tests.simulation.world import APP
from tests.story import asked, calls, labels, with_button


def undo(world, shown, by=PAT):
    """Returns the last word on it."""
    reply = click(world, shown, "Undo", by)
    world.rest(horizon=400)
    return reply or world.answers[-1]


@pytest.mark.both_wakers
def test_it_puts_back_the_changed_fields_and_no_others(world, logs):
    shown = change(world, Script().update(AGENT, {"instruction": None, "description": "Added"}))
    world.studio.edit(AGENT, {"displayName": "Returns"})
    again = world.events.click(shown, "Undo", user=PAT)
    assert undo(world, shown).readable == "Undone by Pat Example. “Updated the agent Refunds”"
    now = world.studio.resource(AGENT)
    assert (now["instruction"], now.get("description"), now["displayName"]) == (OLD, None, "Returns")
    assert labels(shown) == []
    assert "settled" in world.deliver(again)
    [patch], [line] = world.studio.patches, logs("undo_ended")
    assert patch.etag == patch.before["etag"]
    assert (line["email"], line["resource"], line["outcome"]) == (PAT["email"], AGENT, "undone")


def test_two_clicks_at_once_make_one_patch(world):
    shown = change(world)
    for _ in range(2):
        world.post(world.events.click(shown, "Undo", user=PAT), world.process)
        world.run(0.01)
    world.rest()
    assert (len(calls(world.studio, "agents.patch")), len(saying(world, "Undone by"))) == (1, 1)


def test_two_edits_to_one_resource_are_undone_together(world):
    undo(world, change(world, edit("Halfway.").update(AGENT, {"instruction": NEW, "description": "Added"})))
    assert (instruction(world), len(world.studio.patches)) == (OLD, 1)


def test_an_edit_since_stops_all_of_it_and_is_named(world):
    shown = change(world, edit().update(TOOL, {"timeout": "5s"}))
    world.studio.edit(AGENT, {"instruction": "Theirs."})
    said = undo(world, shown)
    assert (
        "Someone has edited this since: instruction (the agent Refunds). I changed nothing." in said.readable
    )
    assert world.studio.patches == []
    assert labels(shown) == ["Undo", "Ask the assistant to undo it"]


@pytest.mark.parametrize(("field", "left"), [("instruction", "Theirs."), ("description", OLD)])
def test_an_edit_between_the_read_and_the_patch_is_kept(world, field, left):
    shown, edits = change(world), [{field: "Theirs."}]
    world.at_point = lambda _, point: (
        edits and "before PATCH /v1beta" in point and world.studio.edit(AGENT, edits.pop())
    )
    undo(world, shown)
    assert (instruction(world), world.studio.resource(AGENT)[field]) == (left, "Theirs.")


@pytest.mark.parametrize("raced", [False, True])
def test_an_app_has_no_etag_so_an_edit_in_between_is_reported(world, raced):
    world.studio.switches.changelog_lag = 20
    shown = change(world, Script().update(APP, {"globalInstruction": NEW}), "update_app")
    edits = [{"globalInstruction": "Theirs."}] * raced
    world.at_point = lambda _, point: (
        edits and "before PATCH /v1beta" in point and world.studio.edit(APP, edits.pop())
    )
    undo(world, shown)
    assert "globalInstruction" not in world.studio.resource(APP)
    assert len(saying(world, "overwrote an edit that colleague@example.com made")) == raced
    assert len(saying(world, "Undone by")) == 1


@pytest.mark.parametrize("applied", [True, False])
def test_an_unclear_patch_is_settled_by_reading(world, applied):
    shown = change(world)
    world.studio.fail_next("agents.patch", 503, applied=applied)
    said = undo(world, shown).readable
    assert ("Undone by" in said) == applied
    assert ("old values are not back" in said) == (not applied)
    assert len(calls(world.studio, "agents.patch")) == 1
    assert ("Undo" in labels(shown)) != applied


@pytest.mark.parametrize("moment", ["before PATCH /v1beta", "after PATCH /v1beta"])
def test_a_crash_at_the_patch_never_repeats_it(world, moment):
    shown, first = change(world), world.process

    def strike(process, point):
        if process is first and point.startswith(moment):
            process.kill()
            world.after(1, world.start)

    world.at_point = strike
    world.deliver(world.events.click(shown, "Undo", user=PAT))
    world.rest(horizon=400)
    assert len(world.studio.patches) == len(saying(world, "Undone by")) == moment.startswith("after")


def test_without_the_right_to_patch(world):
    world.studio.switches.may_patch = ()
    assert "chat-bridge doctor" in undo(world, change(world)).readable
    assert instruction(world) == NEW


DEPLOYMENT = f"{APP}/deployments/live"
UNSAFE = {
    "it is a create": lambda: Script().create({"name": f"{APP}/agents/new", "displayName": "New"}),
    "it is a delete": lambda: Script().delete(TOOL),
    "it is a deployment": lambda: Script().update(DEPLOYMENT, {"appVersion": f"{APP}/versions/2"}),
    "other resources changed with it": edit,
    "lacks one side": edit,
}


@pytest.mark.parametrize("why", UNSAFE)
def test_what_is_not_safe_is_left_to_the_assistant(world, why):
    world.studio.switches.dependents = "always" if "other" in why else "never"
    world.studio.switches.sides = "no_original" if "side" in why else "both"
    world.studio.seed({"name": DEPLOYMENT, "displayName": "Live", "appVersion": f"{APP}/versions/1"})
    shown = change(world, UNSAFE[why]())
    assert why in read(shown)
    assert labels(shown) == ["Ask the assistant to undo it"]
    world.assistant.queue(Script().confirm())
    click(world, shown, "Ask the assistant to undo it", PAT)
    assert asked(world)[-1].startswith("Undo these changes")
    assert len(with_button(world, "Approve")) == 1
    assert world.studio.patches == []


def test_a_change_that_a_colleague_has_reverted_is_not_said_to_be_undone_by_the_clicker(world, logs):
    shown = change(world)
    world.studio.edit(AGENT, {"instruction": OLD})
    assert undo(world, shown).readable == "This had already been put back, so I changed nothing."
    assert world.studio.patches == []
    assert logs("undo_ended")[0]["outcome"] == "already as before"


def python_tool(code):
    return {"clientFunction": None, "pythonFunction": {"name": "lookup", "pythonCode": code}}


@pytest.mark.parametrize(
    ("old", "new", "warns"),
    [
        ('password = "hunter-2x"', 'password = os.environ["DB"]', True),
        ('password = "hunter-2x"\nlimit = 1', 'password = "hunter-2x"\nlimit = 2', False),
        ("limit = 1", 'password = "hunter-2x"', False),
        ('context.state["auth_level"] = "guest"', 'context.state["auth_level"] = "member"', False),
    ],
)
def test_masking_does_not_stop_an_undo_but_a_secret_that_comes_back_is_mentioned(world, old, new, warns):
    stock(world)
    world.studio.seed({"name": TOOL, "pythonFunction": {"name": "lookup", "pythonCode": old}})
    shown = change(world, Script().update(TOOL, python_tool(new)), "update_tool")
    assert ("would bring back a hidden value" in read(shown)) == warns
    assert ("brought back a hidden value" in read(undo(world, shown))) == warns
    assert world.studio.resource(TOOL)["pythonFunction"]["pythonCode"] == old
    assert "hunter" not in repr([world.chat.calls, world.everything_stored()])


def test_the_description_of_a_parameter_named_concert_date_can_be_undone(world):
    def function(description):
        date = {"type": "STRING", "description": description}
        return {"name": "lookup", "parameters": {"type": "OBJECT", "properties": {"concert_date": date}}}

    stock(world)
    world.studio.seed({"name": TOOL, "clientFunction": function("The day")})
    undo(
        world, change(world, Script().update(TOOL, {"clientFunction": function("The night")}), "update_tool")
    )
    assert world.studio.resource(TOOL)["clientFunction"] == function("The day")


def test_of_a_mixed_change_it_undoes_what_it_can_and_names_the_rest(world):
    said = undo(world, change(world, edit().create({"name": f"{APP}/agents/new", "displayName": "New"})))
    assert instruction(world) == OLD
    assert "Created the agent New: it is a create." in read(said)


def test_an_asker_who_could_not_approve_gets_a_card_and_a_bystander_nothing(world):
    shown = change(world)
    assert "Only the person who asked" in undo(world, shown, SAM).readable
    card = undo(world, shown, ALEX)
    assert "Only an approver" in click(world, card, "Approve").readable
    assert instruction(world) == NEW
    click(world, card, "Approve", PAT)
    assert instruction(world) == OLD


@pytest.mark.parametrize("signing_in", [False, True])
def test_under_second_person_it_opens_a_card_for_another(world, signing_in):
    world.settings |= {"approvers": f"{PAT['email']},{KIM['email']}", "rules": "support=second-person"}
    if signing_in:
        sign_in(world, ALEX, PAT, KIM)
    card = undo(world, change(world))
    assert "A second person must approve: kim@example.com." in read(card)
    assert "needs a second person" in click(world, card, "Approve", PAT).readable
    assert instruction(world) == NEW
    click(world, card, "Request review", PAT)
    assert world.answers[-1].mentions == [KIM["email"]]
    click(world, card, "Approve", KIM)
    assert instruction(world) == OLD
    assert card.readable.startswith("Undone by Kim Example.")
    assert card.readable.endswith("Pat Example asked for it.")
    assert (world.studio.patches[0].caller == KIM["email"]) == signing_in


def test_with_sign_in_and_no_approvers_the_asker_undoes(world):
    world.settings["approvers"] = ""
    sign_in(world, ALEX, SAM)
    shown = change(world, by=ALEX)
    assert "Only the person who asked" in undo(world, shown, SAM).readable
    undo(world, shown, ALEX)
    assert [patch.caller for patch in world.studio.patches] == [ALEX["email"]]


def test_an_app_that_has_become_read_only_has_no_undo(world):
    stock(world)
    shown = change(world)
    world.settings["rules"] = "support=read-only"
    restart(world)
    assert "read-only" in undo(world, shown).readable
    assert instruction(world) == NEW


def remote(project):
    return {"remoteDialogflowAgent": {"agent": f"projects/{project}/locations/us/agents/billing"}}


def test_a_change_of_project_is_shown(world):
    stock(world, **remote("shop-test"))
    text = read(change(world, Script().update(AGENT, remote("shop-prod"))))
    assert "shop-prod" in text


def test_undo_keeps_a_later_change_of_project(world):
    stock(world, remoteDialogflowAgent={"agent": "projects/shop-test/locations/us/agents/old"})
    shown = change(world, Script().update(AGENT, remote("shop-test")))
    world.studio.edit(AGENT, remote("shop-prod"))
    click(world, shown, "Undo", PAT)
    world.rest(horizon=400)
    assert world.studio.patches == []


def test_undo_never_reverts_a_colleagues_edit_while_ours_lags(world):
    world.studio.switches.changelog_lag = lambda e: 0 if "colleague" in e.author else 40
    card = propose(world, Script().update(AGENT, {"instruction": NEW}).wait(4).say("Done."))
    world.deliver(world.events.click(card, "Approve", user=PAT))
    world.run(2)
    world.studio.edit(AGENT, {"instruction": "Theirs."})
    world.run(25)
    [shown] = reports(world)
    assert "by colleague@example.com" in read(shown)
    assert labels(shown) == []
    assert "Someone has edited this since" in undo(world, report(world)).readable
    assert instruction(world) == "Theirs."


def test_undo_keeps_a_colleagues_edit_between_two_of_ours(world):
    script = (
        Script().update(AGENT, {"instruction": NEW}).wait(4).update(AGENT, {"instruction": "Theirs. Ours."})
    )
    world.deliver(world.events.click(propose(world, script), "Approve", user=PAT))
    world.run(2)
    world.studio.edit(AGENT, {"instruction": "Theirs.", "description": "Theirs too"})
    assert "Someone has edited this since" in undo(world, report(world)).readable
    assert "Theirs" in instruction(world)


def test_our_own_undo_is_not_someone_else(world):
    card = propose(world, Script().update(AGENT, {"instruction": NEW}).wait(20).say("Done."))
    world.deliver(world.events.click(card, "Approve", user=PAT))
    world.run(3)
    world.deliver(world.events.message("stop", thread=card.thread))
    world.run(12)
    click(world, reports(world)[-1], "Undo", PAT)
    assert instruction(world) == OLD
    text = read(report(world))
    assert "Someone else" not in text


@pytest.mark.parametrize(
    "line",
    [
        "Offer the basic 12-month plan.",
        "The key is 24-hour service.",
        "Ask for a token: {token_v2}",
        "Call {@TOOL: getOrderStatusByCustomerIdV2}.",
    ],
)
def test_ordinary_prose_does_not_block_undo(world, line):
    stock(world, instruction=f"{line}\n{OLD}")
    shown = change(world, edit(f"{line}\n{NEW}"))
    click(world, shown, "Undo", PAT)
    assert OLD in instruction(world)
