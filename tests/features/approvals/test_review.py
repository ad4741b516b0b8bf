"""Before a decision: the warning, Show the change, and reaching an approver."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, SAM, SPACE, direct_chat, person
from tests.scenes import (
    KIM,
    PAT,
    click,
    forged,
    gate,
    id_on,
    outcomes,
    read,
    reply_to,
    say,
    saying,
    sign_in,
)
from tests.simulation.world import APP
from tests.story import labels, with_button

BOTH = f"{PAT['email']},{KIM['email']}"
DRAFT, FIXED = f"{APP}/versions/-", f"{APP}/versions/3"
SPLIT = {"versionRelease": {"trafficAllocations": [{"appVersion": DRAFT, "trafficPercentage": 10}]}}


@pytest.mark.parametrize(
    ("deployment", "words"),
    [
        ({"appVersion": DRAFT}, "The draft is served by: Phone line."),
        ({"appVersion": FIXED, "experimentConfig": SPLIT}, "The draft is served by: Phone line."),
        ({}, "can't tell whether a deployment serves the draft"),
        (None, "can't tell whether a deployment serves the draft"),
        ({"appVersion": FIXED}, None),
    ],
)
def test_the_card_warns_when_customers_would_get_the_change(world, deployment, words):
    world.studio.switches.may_read_deployments = () if deployment is None else None
    world.studio.seed({"name": f"{APP}/deployments/d", "displayName": "Phone line"} | (deployment or {}))
    text = read(gate(world))
    assert words in text if words else "ustomers" not in text


def shown_again(world, card, user):
    world.assistant.queue(Script().say("14 becomes 30.").confirm("second"))
    click(world, card, "Show the change", user)


def test_show_the_change_changes_nothing_and_the_new_card_inherits_the_review(world):
    click(world, card := gate(world), "Request review")
    shown_again(world, card, PAT)
    [new] = with_button(world, "Approve")
    assert "approved" not in outcomes(world)
    assert "The edit above is as the assistant describes it." in read(new)
    assert "Request: “Add a variable.”" in read(new)
    assert "Review requested from: pat@example.com" in read(new)
    assert "Request review" not in labels(new)
    assert len([message for message in world.answers if message.mentions]) == 1


def test_it_mentions_five_approvers_once_and_never_a_domain(world):
    world.settings["approvers"] = "example.com," + ",".join(
        f"{name}@example.com" for name in [*"abcdef", "pat", "alex"]
    )
    say(world, "/help", user=PAT)
    again = world.events.click(card := gate(world), "Request review")
    world.run(2)  # any sooner would be a double click
    click(world, card, "Request review")
    assert "requested already" in world.deliver(again)
    [mention] = [message for message in world.answers if message.mentions]
    assert mention.mentions == [PAT["name"], *(f"{name}@example.com" for name in "abcd")]
    assert mention.thread == card.thread


def test_with_only_a_domain_it_says_so(world):
    world.settings["approvers"] = "example.com"
    assert "whole domain or group" in click(world, gate(world), "Request review").readable


def test_a_bystander_cannot_call_the_approvers(world):
    assert "Only the person who asked" in click(world, gate(world), "Request review", SAM).readable


def sent_for_review(world, *reachable):
    world.settings["approvers"] = BOTH
    for approver in reachable:
        say(world, "/help", space=direct_chat(approver), user=approver)
    card = gate(world, space=direct_chat(ALEX))
    offer = click(world, card, "Request review")
    assert "They will see" in offer.readable
    assert PAT["email"] in read(offer)
    assert with_button(world, "Approve") == [card]
    return card, click(world, offer, "Send for review") or offer  # if it was sent, the offer says so


def copy_for(world, approver):
    return [each for each in with_button(world, "Approve") if each.space == direct_chat(approver)["name"]][-1]


@pytest.mark.both_wakers
@pytest.mark.parametrize("signing_in", [False, True])
def test_from_a_direct_chat_one_decision_settles_every_copy(world, signing_in):
    world.settings["approvers"] = BOTH
    if signing_in:
        sign_in(world)
    card, _ = sent_for_review(world, PAT, KIM)
    copies = [copy_for(world, PAT), copy_for(world, KIM)]
    for copy, label, user in zip(copies, ("Approve", "Decline"), (PAT, KIM), strict=True):
        world.post(world.events.click(copy, label, user=user), world.process)
    world.run(1)
    world.rest()
    assert outcomes(world) == ["approved"]
    for each in (card, *copies):
        assert each.readable == "Approved by Pat Example. “Update the app”"
        assert labels(each) == []
    assert world.store.unguarded == []


def test_the_asker_is_told_who_cannot_be_reached(world):
    world.settings["approvers"] = BOTH
    say(world, "/help", user=KIM)
    _, reply = sent_for_review(world, PAT)
    assert read(reply).endswith("pat@example.com\nThese have no direct chat with me\nkim@example.com")


def test_with_nobody_in_reach_the_request_can_be_made_again(world):
    card, reply = sent_for_review(world)
    assert "couldn't reach any approver" in reply.readable
    assert "Request review" in labels(card)


def test_a_copy_that_chat_refuses_is_reported(world):
    world.settings["approvers"] = BOTH
    say(world, "/help", space=direct_chat(PAT), user=PAT)
    offer = click(world, gate(world, space=direct_chat(ALEX)), "Request review")
    world.chat.fail_next("messages.create", 403)
    click(world, offer, "Send for review")
    assert [each.space for each in saying(world, "refused to deliver")] == [direct_chat(ALEX)["name"]]


def test_an_approver_elsewhere_gets_the_assistants_account_on_the_next_copy(world):
    sent_for_review(world, PAT)
    shown_again(world, copy_for(world, PAT), PAT)
    assert "as the assistant describes it\n14 becomes 30." in read(copy_for(world, PAT))
    assert len(with_button(world, "Approve")) == 2


@pytest.mark.parametrize("how", ["expiry", "/forget"])
def test_copies_close_with_their_card(world, how):
    sent_for_review(world, PAT)
    if how == "expiry":
        world.scheduler.skip(25 * 3600)
        world.run(10)
    else:
        click(world, say(world, how, space=direct_chat(ALEX)), "Delete")
    assert with_button(world, "Approve") == []
    assert "Add a variable" not in repr(world.everything_stored())


def test_a_card_cannot_be_decided_from_a_chat_that_it_was_not_sent_to(world):
    card, _ = sent_for_review(world, PAT)
    other = gate(world, space=direct_chat(KIM), user=KIM)
    assert (
        "no longer works"
        in reply_to(world, forged(world, other, "Approve", KIM, id=id_on(card.buttons[0]))).readable
    )


def test_the_one_approver_with_a_direct_chat_is_reached(world):
    five = [person(name) for name in ("Ann", "Bob", "Cy", "Di", "Ed")]
    world.settings["approvers"] = ",".join(each["email"] for each in (*five, PAT))
    for each in five:
        say(world, "/help", user=each)
    say(world, "/help", space=direct_chat(PAT), user=PAT)
    offer = click(world, gate(world, space=direct_chat(ALEX)), "Request review")
    click(world, offer, "Send for review")
    assert read(offer).splitlines()[1] == PAT["email"]


@pytest.mark.parametrize("button", ["Send instruction", "Decline"])
def test_an_instruction_typed_in_a_direct_chat_reaches_no_reviewer(world, button):
    card, _ = sent_for_review(world, PAT, KIM)
    copy = copy_for(world, PAT)
    world.assistant.queue(Script().confirm("second"))
    click(world, card, button, form={"instruction": "Leave out the Falcon deal."})
    world.rest()
    assert "Declined with an instruction" in read(copy)
    assert {message.space for message in saying(world, "Falcon")} == {card.space}


def mentioned(world):
    return [name for message in world.answers for name in message.mentions]


def test_an_approver_who_is_not_in_the_space_is_not_mentioned(world):
    world.settings["approvers"] = BOTH
    for approver in (PAT, KIM):
        say(world, "/help", space=direct_chat(approver), user=approver)
    world.chat.keep_out(SPACE, KIM)
    assert click(world, gate(world), "Request review") is None
    assert mentioned(world) == [PAT["name"]]


def test_with_no_approver_in_the_space_the_card_can_go_to_their_direct_chat(world):
    world.settings["approvers"] = PAT["email"]
    say(world, "/help", space=direct_chat(PAT), user=PAT)
    world.chat.keep_out(SPACE, PAT)
    offer = click(world, gate(world), "Request review")
    assert "No approver whom I could ask is in this space" in offer.readable
    click(world, offer, "Send for review")
    click(world, copy_for(world, PAT), "Approve", PAT)
    assert mentioned(world) == []
    assert outcomes(world) == ["approved"]


def test_the_asker_is_told_when_chat_will_not_say_who_is_in_the_space(world):
    reply = click(world, gate(world), "Request review")
    assert read(reply).endswith("my mention won't reach them:\npat@example.com")
    assert mentioned(world) == [PAT["email"]]


def test_an_approver_whom_we_know_only_by_email_is_checked_where_chat_allows_it(world):
    world.settings["approvers"] = BOTH
    world.chat.switches.member_by_email = "works"
    world.chat.keep_out(SPACE, PAT)
    click(world, gate(world), "Request review")
    assert mentioned(world) == [KIM["email"]]
