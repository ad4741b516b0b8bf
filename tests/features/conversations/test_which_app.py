"""/app NAME, and console links."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, DM, SAM, SPACE
from tests.scenes import OTHER_APP, PAT, click, converse, read, say
from tests.simulation.world import APP

LINK = f"https://ces.cloud.google.com/{OTHER_APP}?panel=conversation_list"


@pytest.fixture(autouse=True)
def two_apps(world):
    world.settings |= {"app": f"{APP},{OTHER_APP}", "approvers": PAT["email"]}
    world.assistant.titles = {APP: "Shop (test)", OTHER_APP: "Shop Live"}


def apps_asked(world):
    return [turn.session.split("/")[5] for turn in world.assistant.turns]


@pytest.mark.parametrize("name", ["Shop Live", '"shop  live"', "BILLING", OTHER_APP, LINK])
def test_a_name_starts_a_conversation_and_leaves_the_default(world, name, logs):
    reply = say(world, f"/app {name}", user=PAT)
    say(world, "Hello", thread=reply.thread)
    say(world, "Hello")
    assert (apps_asked(world), read(reply).count("Shop Live")) == (["billing", "support"], 1)
    assert [line["app"] for line in logs("app_chosen")] == [OTHER_APP]


def test_an_unknown_name_lists_the_apps(world):
    assert read(say(world, "/app shop", user=PAT)).splitlines()[1:] == ["Shop (test)", "Shop Live"]


@pytest.mark.parametrize("text", ["/app billing", f"Look at {LINK}"])
def test_in_a_shared_space_only_an_approver_picks_another(world, text):
    assert "only an approver" in say(world, text).readable
    assert world.rows("SELECT * FROM sessions") == []


@pytest.mark.parametrize(("user", "space"), [(PAT, SPACE), (ALEX, DM)])
@pytest.mark.parametrize("link", [LINK, LINK.replace("/demo/", "/123/")])
def test_a_link_in_the_first_message_picks_its_app(world, user, space, link):
    converse(world, Script().say("Here."), f"What is wrong with {link}", user=user, space=space)
    assert (apps_asked(world), world.answers[0].readable) == (["billing"], "Here.\n\nApp: Shop Live")


@pytest.mark.parametrize(
    ("link", "words"),
    [(LINK, "Shop Live. Use /app billing for that."), (LINK.replace("billing", "x"), "an app that I am not")],
)
def test_a_later_link_or_one_to_an_unknown_app_is_pointed_out(world, link, words):
    thread = converse(world, Script().say("Hello."), user=PAT) if link == LINK else ""
    converse(world, Script().say("Here."), f"And {link}", user=PAT, thread=thread)
    assert f"This answer is about Shop (test), but your link leads to {words}" in world.answers[-1].readable
    assert set(apps_asked(world)) == {"support"}


def test_a_link_to_another_projects_app_is_pointed_out(world):
    converse(
        world,
        Script().say("Here."),
        "See https://ces.cloud.google.com/projects/999/locations/us/apps/support",
    )
    assert "whether that is the project that your link names" in world.answers[-1].readable


def test_only_an_approver_starts_a_conversation_about_another_app(world):
    world.settings |= {"app": f"{APP},{OTHER_APP}", "approvers": PAT["email"]}
    converse(world, Script().say("Hi."), thread=say(world, "/app billing", user=PAT).thread, user=PAT)
    reply = click(world, say(world, "/sessions", user=SAM), "Continue a copy", SAM)
    assert "only an approver" in reply.readable
