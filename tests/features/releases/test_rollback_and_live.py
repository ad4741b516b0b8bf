"""Seeing what customers get, taking a release back, and telling a watching space about both."""

import pytest

from bridge.sandbox.events import named_space
from tests.features.releases.launch import WEB, edit, launch, press, propose, release_in_console, served, ship
from tests.scenes import KIM, PAT, read, say
from tests.simulation.world import APP
from tests.story import labels


def test_live_is_private_needs_no_setting_and_shows_what_is_not_released(world):
    launch(world, release="none")
    reply = say(world, "/live")
    assert reply.private_viewer
    text = read(reply)
    assert "Website serves Launch\nReleased by robin@example.com, on 20" in text
    assert "+ Be kind." in text
    assert all(call.request.method == "GET" for call in world.studio.calls)


@pytest.mark.parametrize("lag", [0, 3600])
def test_live_names_the_people_behind_a_release_from_chat(world, lag):
    launch(world)
    world.studio.switches.changelog_lag = lag
    ship(world)
    text = read(say(world, "/live"))
    assert "Released by Pat Example, proposed by Alex Example" in text
    assert "The draft is the same." in text


def test_live_shows_what_it_can_without_some_rights(world):
    launch(world)
    world.studio.switches.may_read_changelogs = world.studio.switches.may_read_tools = ()
    text = read(say(world, "/live"))
    assert "Website serves Launch" in text
    assert "I lack the right to read who released it" in text
    assert "I lack the right to compare it with the draft" in text


def test_live_counts_the_deployments_that_do_not_fit_and_shows_one_by_name(world):
    launch(world)
    for number in range(30):
        edit(world, f"Rule {number}. " * 300)
        version = world.studio.save_version(APP, f"V{number}").resource
        world.studio.seed(
            {"name": f"{APP}/deployments/d{number}", "displayName": "Kiosk", "appVersion": version}
        )
    assert "…and 23 more deployments" in read(say(world, "/live"))
    assert "Website serves Launch" in read(say(world, "/live website"))


@pytest.mark.parametrize("lag", [0, 3600])
def test_one_approver_rolls_back_at_once_even_under_second_person(world, logs, lag):
    launch(world, approvers=f"{PAT['email']},{KIM['email']}", rules="support=second-person")
    world.studio.switches.changelog_lag = lag
    ship(world)
    card = propose(world, "/rollback", user=PAT)
    assert "Launch" in card.text
    assert "\N{MINUS SIGN} Be kind.\n+ Be brief." in read(card)
    assert "second person" not in read(card)
    assert labels(card)[0] == "Roll back"
    press(world, card, "Roll back", PAT)
    assert served(world) == "Be brief."
    assert len(world.studio.evaluating.requested) == 1
    assert logs("release_ended")[-1]["outcome"] == "rolled back"
    assert "Rolled back by Pat Example" in read(say(world, "/live"))
    assert "was itself rolled back" in read(propose(world, "/rollback"))


@pytest.mark.parametrize("sides", ["both", "no_original", "no_new", "equal", "changed_fields"])
def test_a_release_from_the_console_can_be_rolled_back(world, sides):
    launch(world)
    ship(world)
    release_in_console(world, "Be curt.", "Curt")
    release_in_console(world, "Be rude.", "Rude")
    world.studio.edit(WEB, {"displayName": "Web shop"})
    world.studio.switches.sides = sides
    press(world, propose(world, "/rollback"), "Roll back")
    assert served(world) == "Be curt."


def test_a_changelog_that_lags_gives_no_wrong_version(world):
    launch(world)
    release_in_console(world, "Be curt.", "Curt")
    world.studio.switches.changelog_lag = 3600
    release_in_console(world, "Be rude.", "Rude")
    assert "no earlier version" in read(propose(world, "/rollback"))


def test_a_first_version_has_nothing_to_go_back_to(world):
    launch(world)
    assert "Launch is the first version that Website has served" in read(propose(world, "/rollback"))


def test_it_never_goes_back_to_the_draft(world):
    launch(world)
    world.studio.edit(WEB, {"appVersion": f"{APP}/versions/-"})
    assert "isn't on a fixed version" in read(propose(world, "/rollback"))
    ship(world)
    assert "the draft may have changed since" in read(propose(world, "/rollback"))


def test_a_digest_tells_releases_with_both_versions_and_their_people(world):
    launch(world)
    watching = named_space("Watching")
    say(world, "/watch", space=watching, user=PAT)
    release_in_console(world, "Be curt.", "Curt")
    world.run(300)
    say(world, "/rollback")
    world.run(10)
    world.deliver(world.events.click(world.answers[-1], "Roll back", user=PAT))
    world.run(600)
    text = read(*(each for each in world.answers if each.space == watching["name"]))
    assert "Released Curt to Website in place of Launch, by sam@example.com" in text
    assert "Rolled Website back from Curt to Launch, by Pat Example, proposed by Alex Example" in text
    assert "Updated the deployment" not in text
