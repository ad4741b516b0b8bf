"""group:EMAIL in the lists of who may ask and approve."""

import pytest

from bridge.sandbox.events import ALEX, SAM
from tests.scenes import PAT, click, gate, outcomes, say, sign_in
from tests.story import asked


@pytest.fixture(autouse=True)
def groups(world):
    world.settings |= {"allow": "Group:Team@example.com", "approvers": "group:leads@example.com"}
    world.groups.add("team@example.com", ALEX["email"], "leads@example.com")
    world.groups.add("leads@example.com", PAT["email"])


def test_members_ask_and_approve_through_nested_groups(world):
    card = gate(world)
    assert "aren't on the list" in say(world, "Hello", user=SAM).readable
    assert "Only an approver" in click(world, card, "Approve").readable
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["approved"]


def test_with_a_basic_edition_only_direct_members_count(world):
    world.groups.switches.edition = "basic"
    assert say(world, "Hello") is None
    assert "aren't on the list" in say(world, "Hello", user=PAT).readable


def test_a_removal_takes_effect_within_minutes_and_few_calls_are_made(world):
    for _ in range(5):
        say(world, "/help")
    assert len(world.groups.calls) == 4
    world.groups.remove("team@example.com", ALEX["email"])
    world.run(121)
    assert "aren't on the list" in say(world, "Hello").readable


@pytest.mark.parametrize("may_view", ["group", "nothing"])
def test_any_error_denies_and_says_why(world, may_view):
    world.groups.switches.may_view = may_view
    assert "couldn't check whether you are in a group" in say(world, "Hello").readable
    assert asked(world) == []
    world.groups.switches.may_view = "members"
    world.run(11)
    assert say(world, "Hello") is None


@pytest.mark.parametrize(("why", "grants"), [("an outage", 1), ("a removal", 0)])
def test_only_a_sure_removal_deletes_a_token(world, why, grants):
    sign_in(world)
    world.groups.remove("team@example.com", ALEX["email"])
    world.groups.switches.may_view = "nothing" if why == "an outage" else "members"
    for _ in range(3):
        world.scheduler.skip(5 * 86_400)
        world.run(400)
    assert len(world.rows("SELECT 1 FROM grants")) == grants
