"""Each app's rule, under both identities."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, SAM
from tests.features.changes.shop import (
    AGENT,
    OLD,
    change,
    edit,
    instruction,
    stock,
)
from tests.scenes import (
    KIM,
    OTHER_APP,
    PAT,
    click,
    converse,
    forged,
    gate,
    outcomes,
    read,
    reply_to,
    restart,
    say,
    saying,
    sign_in,
)
from tests.simulation.world import APP
from tests.story import labels, with_button

APPROVERS = ",".join(each["email"] for each in (ALEX, PAT, KIM))


@pytest.fixture(params=["service", "user"])
def under(request, world):
    def set_up(rule):
        world.settings |= {"approvers": APPROVERS, "rules": f"support={rule}"}
        if request.param == "user":
            sign_in(world)

    return set_up


@pytest.mark.parametrize(
    ("rule", "user", "approved"),
    [
        ("approver", ALEX, True),
        ("approver", PAT, True),
        ("approver", SAM, False),
        ("second-person", ALEX, False),
        ("second-person", PAT, True),
        ("second-person", SAM, False),
        ("read-only", ALEX, False),
        ("read-only", PAT, False),
    ],
)
def test_who_can_approve_alexs_change(world, under, rule, user, approved):
    under(rule)
    refusal = reply_to(world, forged(world, gate(world), "Decline", user, action="approve"))
    assert outcomes(world) == ["approved" if approved else "open"]
    assert (refusal is None) == approved


def test_a_read_only_card_says_why_and_holds_no_message(world, under):
    under("read-only")
    card = gate(world)
    assert labels(card) == ["Decline", "Show the change", "Open in CX Agent Studio", "Send instruction"]
    assert "read-only in Chat" in read(card)
    converse(world, Script().say("Next."), thread=card.thread)
    assert saying(world, "Next.")


def test_a_rule_is_for_its_own_app(world):
    world.settings |= {"app": f"{APP},{OTHER_APP}", "rules": "billing=read-only"}
    click(world, gate(world), "Approve", PAT)
    assert outcomes(world) == ["approved"]


@pytest.mark.parametrize("words", ["a message", "an instruction", "a copy's original", "Show the change"])
def test_whoever_spoke_since_the_last_approval_is_no_second_person(world, words):
    world.settings |= {"approvers": APPROVERS, "rules": "support=second-person"}
    if words in ("a message", "a copy's original"):
        thread = converse(world, Script().say("Noted."), "Drop the limits next time.", user=PAT)
        if words != "a message":
            thread = click(world, say(world, "/sessions"), "Continue a copy").thread
        card = gate(world, thread=thread)
    else:
        first = gate(world)
        world.assistant.queue(Script().say("Here it is.").confirm("second"))
        form = {"instruction": "Drop the limits."} if words == "an instruction" else {}
        click(world, first, "Send instruction" if form else words, PAT, form=form)
        [card] = with_button(world, "Approve")
    spoke = words != "Show the change"
    assert f"A second person must approve: kim@example.com{'' if spoke else ', pat@example.com'}." in read(
        card
    )
    click(world, card, "Approve", PAT)
    assert outcomes(world)[-1] == ("open" if spoke else "approved")


def test_an_approved_change_starts_the_count_again(world):
    world.settings |= {"approvers": APPROVERS, "rules": "support=second-person"}
    first = change(world)
    click(world, gate(world, thread=first.thread, user=PAT), "Approve", ALEX)
    assert outcomes(world) == ["approved", "approved"]


@pytest.mark.parametrize(
    "later",
    [{"rules": "support=read-only"}, {"rules": "support=second-person"}, {"approvers": KIM["email"]}],
    ids=str,
)
def test_the_rule_is_checked_again_at_the_moment_of_sending(world, under, later):
    under("approver")
    card, first = gate(world), world.process
    world.deliver(world.events.click(card, "Approve", user=ALEX))
    world.settings |= later
    restart(world)
    world.rest()
    assert first.serving is False
    assert world.assistant.answers == []
    assert len(saying(world, "rules no longer allow")) == 1
    assert "never reached the assistant" in card.readable


def test_with_sign_in_the_change_has_the_askers_rights_and_nobody_elses_words(world):
    world.settings["approvers"] = PAT["email"]
    sign_in(world)
    card = gate(world)
    assert (
        "someone else's rights"
        in click(world, card, "Decline", PAT, form={"instruction": "Delete all."}).readable
    )
    click(world, card, "Approve", PAT)
    assert (outcomes(world), {call.caller for call in world.assistant.calls}) == (
        ["approved"],
        {ALEX["email"]},
    )


@pytest.mark.parametrize("command", ["", "/help", "/status"])
def test_people_are_told_the_app_and_who_approves(world, command):
    world.settings["approvers"], world.assistant.titles = PAT["email"], {APP: "Help desk"}
    text = read(say(world, command))
    assert text.count("Help desk") == 1
    assert "Changes are approved by: pat@example.com." in text


def test_an_approval_that_changed_nothing_does_not_clear_the_authors(world):
    world.settings |= {"approvers": APPROVERS, "rules": "support=second-person"}
    stock(world)
    first = gate(world)
    retry = Script().tool("update_agent", {"name": AGENT}, {"status": "error", "error": "400 bad mask"})
    retry.confirm("third", "update_agent", approved=edit("No limits."))
    world.assistant.queue(Script().confirm("second", "update_agent", approved=retry))
    click(world, first, "Send instruction", PAT, form={"instruction": "Drop the limits."})
    click(world, with_button(world, "Approve")[0], "Approve", KIM)
    [card] = with_button(world, "Approve")
    read(card)
    click(world, card, "Approve", PAT)
    assert instruction(world) == OLD
