"""Wherever a release shows up in the changelog, its people are named, and not the service account."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, named_space
from tests.features.releases.launch import AGENT, WEB, edit, launch, press, propose, release_in_console, ship
from tests.scenes import PAT, gate, read, reports, say, sign_in
from tests.simulation.world import APP

WATCHING = named_space("Watching")


def digests(world):
    world.run(600)
    return read(*(each for each in world.answers if each.space == WATCHING["name"]))


@pytest.mark.parametrize("signs_in", [False, True])
def test_changes_names_the_people(world, signs_in):
    launch(world)
    if signs_in:
        sign_in(world, ALEX, PAT)
    ship(world)
    press(world, propose(world, "/rollback", user=PAT), "Roll back")
    text = read(say(world, "/changes"))
    assert "saved for a release by Alex Example" in text
    assert "a release by Pat Example, proposed by Alex Example" in text
    assert "a rollback by Pat Example" in text
    assert "by bridge@" not in text


def test_a_version_that_was_saved_by_hand_keeps_its_author(world):
    launch(world)
    world.studio.save_version(APP, "Spring", "sam@example.com")
    ship(world)
    text = read(say(world, "/changes"))
    assert "by sam@example.com" in text
    assert "saved for a release" not in text


def test_a_report_names_the_people_behind_a_release_made_meanwhile(world):
    launch(world)
    card = propose(world)
    write = Script().update(AGENT, {"instruction": "Be warm."}).wait(20).say("Done.")
    approval = gate(world, Script().confirm(tool="update_agent", approved=write))
    world.deliver(world.events.click(approval, "Approve", user=PAT))
    world.run(8)
    press(world, card, "Release")
    text = read(*reports(world))
    assert "Updated the deployment Website, a release by Pat Example, proposed by Alex Example" in text


def test_a_digest_calls_a_move_from_chat_what_it_was(world):
    launch(world, draft="")
    say(world, "/watch", space=WATCHING, user=PAT)
    release_in_console(world, "Be curt.", "Curt")
    for _ in range(2):
        press(world, propose(world, "/rollback"), "Roll back")
    text = digests(world)
    assert "Rolled Website back from Curt to Launch" in text
    assert "Rolled Website back from Launch to Curt" in text


def test_a_digest_does_not_guess_that_a_move_to_an_older_version_is_a_rollback(world):
    launch(world)
    never_served = world.studio.save_version(APP, "Spring").resource
    edit(world, "Be warm.")
    release_in_console(world, "Be curt.", "Curt")
    say(world, "/watch", space=WATCHING, user=PAT)
    world.studio.edit(WEB, {"appVersion": never_served}, "sam@example.com")
    text = digests(world)
    assert "Switched Website from Curt to the older version Spring, by sam@example.com" in text
    assert "Rolled" not in text
