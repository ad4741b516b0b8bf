"""What the thread is told of a change, and whose change it is said to be."""

import json

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, SPACE
from bridge.sandbox.identity.oauth import ACCOUNT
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
    OTHER_APP,
    PAT,
    click,
    converse,
    read,
    reports,
    restart,
    say,
    saying,
    sign_in,
)
from tests.simulation.world import APP
from tests.story import calls, labels

DIFF = f"instruction\n\u2212 {OLD}\n+ {NEW}"


@pytest.mark.both_wakers
def test_the_thread_gets_the_real_diff(world, logs):
    shown = change(world)
    assert read(shown) == f"Updated the agent Refunds\n{DIFF}"
    assert (labels(shown), shown.thread) == (["Undo"], world.answers[0].thread)
    [line] = logs("change_checked")
    assert (line["resource"], line["fields"], line["thread"]) == (AGENT, ["instruction"], shown.thread)
    assert logs("card_answered")[0]["rule"] == "approver"
    assert "days" not in repr([world.everything_stored(), logs()])


@pytest.mark.parametrize(
    "switches",
    [
        {"changelog_lag": 100},
        {"page_size": 1, "empty_first_page": True},
        {"project_in_names": "number"},
        {"project_in_names": "number_in_changelogs"},
        {"type_in_sides": True},
        {"sides": "changed_fields"},
        {"assistant_author": "nobody"},
        {"write_lands": "with_response"},
    ],
    ids=str,
)
def test_however_the_changelog_behaves(world, switches):
    vars(world.studio.switches).update(switches)
    stock(world)
    world.studio.edit(AGENT, {"description": "Earlier"})
    world.run(10)
    shown = change(world, edit(takes=3))
    assert read(shown).endswith(f"Refunds\n{DIFF}")
    click(world, shown, "Undo", PAT)
    assert world.studio.resource(AGENT)["instruction"] == OLD


def test_a_slow_changelog_is_waited_for_in_one_message(world):
    world.studio.switches.changelog_lag = 100
    click(world, propose(world), "Approve", PAT)
    world.run(20)
    [waiting] = saying(world, "doesn't show a change by the assistant yet")
    assert report(world).name == waiting.name


def test_no_record_is_said_in_words(world, logs):
    shown = change(world, Script().say("I changed it."))
    assert "After 5 minutes, the app's changelog has no record of a change" in read(shown)
    assert (labels(shown), logs("change_checked")[0]["outcome"]) == ([], "no change recorded")


def test_without_the_right_the_change_is_made_and_called_unverified(world, logs):
    world.studio.switches.may_read_changelogs = ()
    assert "I can't verify a change by the assistant: I may not read" in read(change(world))
    assert (world.studio.resource(AGENT)["instruction"], logs("change_checked")[0]["outcome"]) == (
        NEW,
        "unverified",
    )
    assert len(calls(world.studio, "changelogs.list")) == 1


def test_a_changelog_that_keeps_failing_is_not_taken_for_an_empty_one(world):
    for _ in range(20):
        world.studio.fail_next("changelogs.list", 503)
    assert "couldn't be read" in read(change(world))


@pytest.mark.parametrize("sides", ["no_original", "no_new", "neither"])
def test_a_missing_side_is_not_made_up(world, sides):
    world.studio.switches.sides = sides
    text = read(change(world))
    assert "lacks one side" in text
    assert "days" not in text


@pytest.mark.parametrize("how", ["stopped", "failed", "killed"])
def test_a_turn_that_is_cut_short_still_gets_its_diff(world, how):
    script = Script().update(AGENT, {"instruction": NEW}, takes=5).wait(5)
    card = propose(world, script.fail() if how == "failed" else script.say("Done."))
    world.deliver(world.events.click(card, "Approve", user=PAT))
    world.run(3)
    if how == "stopped":
        world.deliver(world.events.message("stop", thread=card.thread))
    elif how == "killed":
        restart(world)
    assert DIFF in read(shown := report(world))
    assert labels(shown) == ["Undo"]


def meanwhile(world, script, name, fields, author="colleague@example.com"):
    card = propose(world, script)
    world.deliver(world.events.click(card, "Approve", user=PAT))
    world.run(2)
    world.studio.edit(name, fields, author)
    return report(world)


@pytest.mark.parametrize(
    ("name", "fields"),
    [(TOOL, {"timeout": "5s"}), (AGENT, {"description": "Theirs"})],
    ids=["only read", "another field"],
)
def test_a_colleagues_edit_is_named_and_not_undone(world, name, fields):
    script = (
        Script().tool("get_tool", {"name": TOOL}).wait(4).update(AGENT, {"instruction": NEW}).say("Done.")
    )
    shown = meanwhile(world, script, name, fields)
    ours, theirs = read(shown).split("Also changed meanwhile:")
    assert DIFF in ours
    assert "by colleague@example.com" in theirs
    click(world, shown, "Undo", PAT)
    assert [(patch.name, patch.mask) for patch in world.studio.patches] == [(AGENT, ["instruction"])]
    assert world.studio.resource(name).items() >= fields.items()


@pytest.mark.parametrize("late", [None, "ours", "theirs"])
def test_two_entries_for_one_call_are_nobodys(world, late):
    world.studio.switches.changelog_lag = lambda e: (
        40 * (late == ("theirs" if "colleague" in e.author else "ours"))
    )
    script = Script().update(AGENT, {"instruction": NEW}, takes=4).say("Done.")
    shown = meanwhile(
        world, script, AGENT, {"instruction": "Theirs."}, "colleague@ci.iam.gserviceaccount.com"
    )
    assert "can't tell which change is whose" in read(shown)
    assert labels(shown) == []


def test_a_write_that_no_card_covered_is_flagged(world):
    text = read(change(world, edit().delete(TOOL)))
    assert "Not covered by an approval\nDelete tool tools/lookup\n" in text
    assert "Update agent" not in text
    assert "Deleted the tool lookup" in text


def test_a_write_with_no_card_at_all_is_checked_too(world):
    stock(world)
    converse(world, edit())
    assert (
        f"Updated the agent Refunds\n⚠️ Not covered by an approval\nUpdate agent agents/refunds\n{DIFF}"
        in read(report(world))
    )


@pytest.mark.parametrize("configured", [True, False])
def test_a_write_to_another_app_is_flagged(world, configured):
    world.settings["app"] = f"{APP},{OTHER_APP}" if configured else APP
    world.studio.seed({"name": (other := f"{OTHER_APP}/agents/a"), "displayName": "Bills"})
    text = read(change(world, Script().update(other, {"instruction": NEW})))
    assert ("in another app: billing" in text) == configured
    assert ("not set up for" in text) == (not configured)
    assert (NEW in text) == configured


def test_a_turn_that_only_reads_costs_no_call(world):
    stock(world)
    converse(world, Script().tool("get_agent", {"name": AGENT}).say("Read."))
    world.rest(horizon=400)
    assert (len(world.answers), world.studio.calls) == (1, [])


def test_a_resource_that_google_names_is_found(world):
    made = {"name": f"{APP}/agents/made", "displayName": "Sales", "instruction": "Sell."}
    text = read(change(world, Script().create(made, named=False), "create_agent"))
    assert "Created the agent Sales" in text
    assert "+ Sell." in text
    assert "meanwhile" not in text


def test_a_rewritten_instruction_and_many_changes_fit_a_message(world):
    stock(world, instruction="<&> 😀\n" * 20_000)
    script = Script().update(AGENT, {"instruction": "&&&&" * 25_000})
    for n in range(40):
        script.create({"name": f"{APP}/agents/a{n}", "displayName": "<&>" * 50, "instruction": "&\n" * 500})
    assert "…and 23 more" in read(change(world, script))


def test_markup_stays_text(world):
    hostile = '<a href="https://evil.example">x</a> <users/all> <chat-user data-user="users/all">'
    stock(world, displayName=hostile)
    shown = change(world, edit(hostile))
    assert read(shown).count(hostile) == 2
    assert "<a " not in json.dumps(shown.cards)
    assert shown.mentions == []


@pytest.mark.parametrize("why", ["outside your organization", "can quote customers"])
def test_names_only(world, why):
    name, field = (AGENT, "instruction") if "outside" in why else (f"{APP}/evaluations/e", "description")
    world.settings["external_spaces"] = SPACE["name"] if name == AGENT else ""
    world.studio.seed({"name": f"{APP}/evaluations/e", "displayName": "A test"})
    text = read(change(world, Script().update(name, {field: NEW})))
    assert f"Fields: {field}." in text
    assert why in text
    assert NEW not in text


def test_with_sign_in_it_is_read_with_the_askers_rights(world):
    world.settings["approvers"] = PAT["email"]
    sign_in(world)
    assert DIFF in read(change(world))
    assert {call.caller for call in world.studio.calls} == {ALEX["email"]}


def test_one_failed_read_does_not_lose_the_diff(world):
    card = propose(world)
    world.studio.fail_next("changelogs.get", 503)
    click(world, card, "Approve", PAT)
    text = read(report(world))
    assert NEW in text


@pytest.mark.parametrize("after", [3, 30])
def test_forget_does_not_lose_the_diff_or_its_audit_line(world, logs, after):
    world.studio.switches.changelog_lag = 60
    click(world, card := propose(world), "Approve", PAT)
    world.run(after)
    click(world, say(world, "/forget", thread=card.thread), "Delete")
    world.run(900)
    assert instruction(world) == NEW
    assert logs("change_checked")


@pytest.mark.parametrize("approved", [False, True])
def test_a_write_that_timed_out_but_landed_is_checked(world, approved):
    stock(world)
    args = {"agent": {"name": AGENT}, "update_mask": "instruction"}
    script = (
        Script()
        .tool("update_agent", args, {"error": "504 DEADLINE_EXCEEDED"}, takes=5, wrapped=True)
        .say("Hm.")
    )
    if approved:
        world.deliver(world.events.click(propose(world, script), "Approve", user=PAT))
    else:
        world.ask(script)
    world.run(2)
    world.studio.edit(AGENT, {"instruction": NEW}, author=ACCOUNT)
    world.run(400)
    text = read(*reports(world))
    assert NEW in text
    assert "no record" not in text


@pytest.mark.parametrize(
    "code",
    [
        'requests.get(url, auth=("admin", "hunter-2x"))',
        'key = os.getenv("API_KEY", "hunter-2x")',
        'API_KEY = """hunter-2x"""',
        'API_KEY = (\n    "hunter-2x"\n)',
        'req.add_header("X-Api-Key", "hunter-2x")',
        'DB_PASS = "hunter-2x"',
    ],
)
def test_credentials_with_telling_names_are_hidden(world, code):
    fields = {"clientFunction": None, "pythonFunction": {"name": "lookup", "pythonCode": code}}
    assert "hunter" not in read(change(world, Script().update(TOOL, fields), "update_tool"))


def test_a_variable_named_authorization_is_hidden(world):
    variable = {
        "name": "authorization",
        "description": "x",
        "schema": {"type": "STRING", "default": "hunter-2x"},
    }
    assert "hunter" not in read(
        change(world, Script().update(APP, {"variableDeclarations": [variable]}), "update_app")
    )
