import json

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.writes import SERVICE_AGENT
from tests.sandbox.drivers import AGENT, APP, CAPABLE, TOOL, Studio, text_of


def change(takes=2):
    return Script().wait(1).update(AGENT, {"instruction": "New"}, takes=takes).say("Done")


def of_kind(events, kind):
    return [event[kind] for event in events if kind in event]


def test_an_update_looks_like_the_recorded_one(shared):
    recorded = json.loads((shared / "streams" / "card_confirm.json").read_text())
    call, response = of_kind(recorded, "toolCall")[0], of_kind(recorded, "toolResponse")[0]
    app, declared = response["response"]["name"], [{"name": "marker"}]
    client = Studio(Script().update(app, {"variableDeclarations": declared}))
    client.fake.titles[app] = response["response"]["displayName"]
    events = client.read(client.ask())
    call["args"]["arguments"]["app"]["variableDeclarations"] = declared
    assert [(each["tool"], each["args"]) for each in of_kind(events, "toolCall")] == [
        (call["tool"], call["args"])
    ]
    assert of_kind(events, "toolResponse")[0]["response"] == response["response"]


@pytest.mark.parametrize(("lands", "time"), [("with_call", 1001), ("with_response", 1003)])
def test_a_write_lands_in_its_time_though_nobody_listens(lands, time):
    client = Studio(change(), write_lands=lands)
    client.ask().close()
    client.now = time - 0.1
    assert client.instruction == "Old"
    client.now = 1010
    client.studio.edit(AGENT, {"instruction": "Later"})
    assert [(e.time, e.after["instruction"]) for e in client.studio.entries] == [
        (time, "New"),
        (1010, "Later"),
    ]


@pytest.mark.parametrize("lands", ["with_call", "with_response"])
@pytest.mark.parametrize(("after", "instruction"), [(0.5, "Old"), (1.5, "New")])
def test_a_cancel_stops_a_write_only_before_its_call(lands, after, instruction):
    client = Studio(change(), write_lands=lands)
    stream = client.ask()
    client.now += after
    client.cancel()
    assert of_kind(client.read(stream), "toolResponse") == []
    client.now += 10
    assert client.instruction == instruction


@pytest.mark.parametrize(("confirmed", "instruction"), [(True, "New"), (False, "Old")])
def test_only_an_approval_plays_a_cards_branch(confirmed, instruction):
    client = Studio(Script().confirm("c", approved=change()), Script().say("Queued"))
    client.read(client.ask(**CAPABLE))
    events = client.read(client.send(confirmationResponse={"confirmationId": "c", "confirmed": confirmed}))
    assert (text_of(events), client.instruction) == ("Done" if confirmed else "Queued", instruction)


def test_a_script_can_be_played_again_and_reports_what_failed():
    rail = {"name": f"{APP}/guardrails/g", "displayName": "Manners"}
    script = Script().create(rail, named=False).delete(TOOL)
    client = Studio(script, script)
    first, second = client.read(client.ask()), client.read(client.ask())
    assert [each["args"] for each in of_kind(first, "toolCall")] == [
        {
            "tool_name": "create_guardrail",
            "arguments": {"parent": APP, "guardrail": {"displayName": "Manners"}},
        },
        {"tool_name": "delete_tool", "arguments": {"name": TOOL}},
    ]
    statuses = [each["response"]["status"] for each in of_kind(first + second, "toolResponse")]
    assert statuses == ["success", "success", "error", "error"]
    assert [entry.action for entry in client.studio.entries] == ["Create", "Delete"]


@pytest.mark.parametrize(
    ("switches", "authors"),
    [
        ({"may_patch": ()}, ["bridge@sandbox.iam.gserviceaccount.com"]),
        ({"may_patch": (), "assistant_rights": "callers"}, []),
        ({"assistant_author": "service_agent"}, [SERVICE_AGENT]),
        ({"assistant_author": "nobody"}, [None]),
    ],
)
def test_whose_edit_it_is(switches, authors):
    client = Studio(change(), **switches)
    client.read(client.ask())
    assert [entry.get("author") for entry in client.listed()] == authors


def test_a_write_lands_through_a_bridge(world):
    name = f"{world.process.services.settings.app[0]}/agents/desk"
    world.studio.seed({"name": name, "displayName": "Desk"})
    world.answer_to(Script().update(name, {"instruction": "New"}, takes=2).say("Done"))
    assert world.studio.resource(name)["instruction"] == "New"
