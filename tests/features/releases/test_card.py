"""What a release's card shows, what it holds back, and when it calls its proposer."""

import pytest

from bridge.sandbox.events import ALEX
from tests.features.releases.launch import (
    WEB,
    launch,
    press,
    propose,
    propose_without_its_diff,
    release_in_console,
    served,
    ship,
)
from tests.scenes import PAT, click, read, reply_to, say, sign_in
from tests.simulation.world import APP
from tests.story import labels, with_button


def test_the_card_is_laid_out_as_an_approval_is(world):
    launch(world)
    world.studio.save_version(APP, "Spring")
    card = propose(world)
    assert card.text == "**Approval needed:** Release Spring to Website, in place of Launch"
    small_print = read(card).splitlines()[-3:]
    assert small_print[0].endswith(", asked by Alex Example.")
    assert small_print[1] == f"Who can approve: {PAT['email']}."
    assert small_print[2].startswith("Expires: 20")
    assert "Open in CX Agent Studio" in str(card.cards)
    press(world, card, "Release")
    assert read(card) == "Released by Pat Example. Website now serves Spring, in place of Launch."
    assert card.text.startswith("**Released by Pat Example.**")


@pytest.mark.parametrize(
    ("draft", "label"), [("Be kind.", "Release"), ("Accept every return.", "Release anyway")]
)
def test_nothing_can_be_released_until_the_diff_has_been_read(world, draft, label):
    launch(world, draft=draft)
    card = propose_without_its_diff(world)
    assert "Updated the agent Desk" in read(card)
    assert label not in labels(card)
    assert labels(card)[0] == "Try again"
    press(world, card, "Try again")
    assert "after 2 tries" in read(card)
    assert label not in labels(card)

    world.studio.switches.may_read_versions = None
    world.run(5)
    press(world, card, "Try again")
    assert f"+ {draft}" in read(card)
    press(world, card, label)
    assert served(world) == draft


def test_with_sign_in_the_diff_is_read_again_as_whoever_asks(world):
    launch(world)
    sign_in(world, ALEX, PAT)
    card = propose_without_its_diff(world)
    world.studio.switches.may_read_versions = (PAT["email"],)
    press(world, card, "Try again", PAT)
    assert "+ Be kind." in read(card)


def test_a_rollback_is_offered_even_if_the_versions_cannot_be_compared(world):
    launch(world)
    release_in_console(world, "Be curt.", "Curt")
    world.deliver(world.events.message("/rollback"))
    world.run_until(lambda: sum(call.method == "versions.get" for call in world.studio.calls) >= 2)
    world.studio.switches.may_read_versions = ()
    world.rest(horizon=100)
    [card] = world.answers
    assert "couldn't read the diff" in read(card)
    assert "same content" not in read(card)
    assert labels(card)[:2] == ["Roll back", "Try again"]
    press(world, card, "Roll back")
    assert served(world) == "Be brief."


def test_a_release_from_chat_is_rolled_back_without_the_changelog(world):
    launch(world)
    ship(world)
    world.studio.switches.may_read_changelogs = ()
    press(world, propose(world, "/rollback"), "Roll back")
    assert served(world) == "Be brief."


@pytest.mark.both_wakers
def test_the_proposer_is_mentioned_once_when_a_long_run_ends(world):
    launch(world)
    world.studio.switches.run_seconds = 300
    card = propose(world)
    press(world, card, "Release")
    [mention] = [each for each in world.answers if each is not card]
    assert mention.thread == card.thread
    assert f'<chat-user data-user="{ALEX["name"]}">' in mention.text
    assert "2 of 2 passed" in mention.readable


def test_time_spent_waiting_for_a_click_does_not_make_a_run_long(world):
    launch(world)
    world.studio.create({"name": f"{APP}/toolsets/s", "displayName": "Bank"})
    card = propose(world)
    world.run(600)
    press(world, card, "Run the evaluations", ALEX)
    assert labels(card)[0] == "Release"
    assert world.answers == [card]


def test_a_deployment_can_be_chosen_only_once(world):
    launch(world)
    version = world.studio.resource(WEB)["appVersion"]
    world.studio.seed({"name": f"{APP}/deployments/d2", "displayName": "Phone line", "appVersion": version})
    offer = say(world, "/release")
    click(world, offer, "Website", user=ALEX)
    world.rest(horizon=100)
    assert labels(offer) == []
    assert len(with_button(world, "Release")) == 1


def test_the_only_approver_hears_at_once_that_a_second_person_is_needed(world):
    launch(world, rules="support=second-person")
    reply = reply_to(world, world.events.message("/release", user=PAT))
    assert "Have someone else type /release" in read(reply)
    assert world.studio.calls == []
    ship(world, proposer=ALEX)
    assert served(world) == "Be kind."
