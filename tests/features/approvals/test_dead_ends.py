"""Whatever a person tries around a change either works, or says what to do instead."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, SAM, direct_chat
from tests.features.changes.shop import AGENT, NEW, OLD, change, instruction, propose, report
from tests.scenes import KIM, PAT, click, converse, gate, outcomes, read, restart, say, saying, sign_in
from tests.simulation.sign_in import SETTINGS as SIGN_IN_SETTINGS
from tests.simulation.world import APP
from tests.story import asked, labels, with_button

ALEXS_CHAT, PATS_CHAT = direct_chat(ALEX), direct_chat(PAT)
ASK = "Ask the assistant to undo it"


def in_chat(space, messages):
    return [message for message in messages if message.space == space["name"]]


def send_to_pat(world):
    """Have Alex send a card from a direct chat to Pat. Return the offer that did that, and the copy."""
    world.settings["approvers"] = PAT["email"]
    say(world, "/help", space=PATS_CHAT, user=PAT)
    offer = click(world, propose(world, space=ALEXS_CHAT), "Request review")
    click(world, offer, "Send for review")
    [copy] = in_chat(PATS_CHAT, with_button(world, "Approve"))
    return offer, copy


def approved_by_pat_on_a_copy(world):
    """Returns Alex's report and Pat's copy of it."""
    click(world, send_to_pat(world)[1], "Approve", PAT)
    report(world)
    shown = with_button(world, "Undo")
    return in_chat(ALEXS_CHAT, shown)[0], in_chat(PATS_CHAT, shown)[0]


def test_an_approvers_undo_settles_the_one_that_waits_in_the_askers_chat(world):
    alexs, pats = approved_by_pat_on_a_copy(world)
    click(world, alexs, "Undo", ALEX)
    click(world, pats, "Undo", PAT)
    world.rest(horizon=400)
    assert instruction(world) == OLD
    assert with_button(world, "Approve") == []
    told_in = {message.space for message in saying(world, "Undone by Pat Example.")}
    assert told_in == {ALEXS_CHAT["name"], PATS_CHAT["name"]}


def test_a_second_undo_by_the_asker_says_who_can_approve_the_first(world):
    shown = change(world)
    click(world, shown, "Undo", ALEX)
    world.run(2)
    reply = click(world, shown, "Undo", ALEX)
    assert "Who can approve: pat@example.com." in read(reply)
    assert labels(reply) == ["Request review"]


def test_under_second_person_undoing_twice_is_not_a_second_person(world):
    world.settings |= {"approvers": f"{PAT['email']},{KIM['email']}", "rules": "support=second-person"}
    shown = change(world)
    for _ in range(2):
        click(world, shown, "Undo", PAT)
        world.run(2)
    assert instruction(world) == NEW
    click(world, shown, "Undo", KIM)
    assert instruction(world) == OLD


def test_the_only_approver_under_second_person_is_told_the_way_that_works(world):
    world.settings["rules"] = "support=second-person"
    shown = change(world)
    assert "Ask Alex Example to choose Undo" in read(click(world, shown, "Undo", PAT))
    assert with_button(world, "Approve") == []
    click(world, shown, "Undo", ALEX)
    click(world, *with_button(world, "Approve"), "Approve", PAT)
    assert instruction(world) == OLD


def test_an_undo_that_nobody_can_approve_any_more_makes_way_for_a_new_one(world):
    world.settings |= {"approvers": f"{PAT['email']},{KIM['email']}", "rules": "support=second-person"}
    shown = change(world)
    click(world, shown, "Undo", PAT)
    world.settings["approvers"] = PAT["email"]
    restart(world)
    click(world, shown, "Undo", ALEX)
    [card] = with_button(world, "Approve")
    click(world, card, "Approve", PAT)
    assert instruction(world) == OLD


@pytest.mark.parametrize("text", ["yes", "Yes, go ahead please!", "LGTM", "no", "stop"])
def test_a_verdict_typed_under_a_copy_is_not_sent_and_decides_nothing(world, text):
    send_to_pat(world)
    reply = say(world, text, space=PATS_CHAT, user=PAT)
    assert reply.readable.startswith("Typing neither approves nor declines")
    assert asked(world) == ["Add a variable."]
    assert outcomes(world) == ["open"]


def test_a_longer_message_that_begins_with_yes_is_sent_with_a_reminder(world):
    send_to_pat(world)
    reply = say(world, "Yes, and what else uses that agent?", space=PATS_CHAT, user=PAT)
    assert reply.readable.startswith("Typing neither approves nor declines")
    assert asked(world)[-1] == "Yes, and what else uses that agent?"


def test_yes_from_an_approver_with_a_conversation_of_their_own_approves_nothing(world):
    world.settings["approvers"] = PAT["email"]
    sign_in(world, ALEX, PAT)
    card = gate(world)
    reply = say(world, "yes", thread=card.thread, user=PAT)
    assert reply.readable.startswith("Typing neither approves nor declines")
    assert "yes" not in asked(world)


def test_yes_under_a_read_only_apps_card_is_not_sent(world):
    world.settings["rules"] = "support=read-only"
    card = gate(world, Script().confirm())
    assert "I didn't send that" in read(say(world, "yes", thread=card.thread))
    assert outcomes(world) == ["open"]


def test_yes_in_another_thread_is_an_ordinary_message(world):
    gate(world)
    assert say(world, "yes", user=PAT) is None
    assert asked(world)[-1] == "yes"


@pytest.mark.parametrize("text", ["stop", "/stop"])
def test_stop_under_an_open_card_cancels_it(world, text):
    card = gate(world)
    assert "Only the person who asked" in say(world, text, thread=card.thread, user=SAM).readable
    say(world, text, thread=card.thread)
    assert card.readable == "Cancelled by Alex Example. “Update the app”"
    assert with_button(world, "Send anyway") == []
    converse(world, Script().say("Hello."), "Something else", thread=card.thread)
    assert asked(world) == ["Add a variable.", "Something else"]
    assert "approved" not in outcomes(world)


def test_forget_warns_that_undo_goes_and_the_approver_is_told_why(world):
    _, pats = approved_by_pat_on_a_copy(world)
    question = say(world, "/forget", space=ALEXS_CHAT)
    assert "Nobody will be able to undo this from Chat: Updated the agent Refunds" in read(question)
    click(world, question, "Delete")
    assert labels(pats) == []
    assert "Undo is no longer available, because this conversation was deleted." in read(pats)


def test_changes_lists_your_own_waiting_cards_and_tells_them_apart(world):
    for text in ("Shorten the greeting.", "Add a goodbye.", "Add a goodbye."):
        propose(world, text=text)
    lines = read(say(world, "/changes")).splitlines()
    start = lines.index("Yours, waiting for an approver") + 1
    assert "Shorten the greeting." in lines[start]
    assert len({line for line in lines if line.startswith("Update the agent")}) == 3


def test_send_for_review_goes_once_it_is_spent(world):
    offer, _ = send_to_pat(world)
    assert read(offer) == "Sent for review to:\npat@example.com"
    assert labels(offer) == []


def test_asking_the_assistant_to_undo_goes_once_it_is_spent(world):
    shown = change(world, Script().create({"name": f"{APP}/agents/new", "displayName": "New"}))
    click(world, shown, ASK)
    assert with_button(world, ASK) == []


def test_an_undo_that_is_refused_again_is_not_posted_again_but_one_that_works_is(world):
    shown = change(world)
    world.studio.edit(AGENT, {"instruction": "Theirs."})
    click(world, shown, "Undo", PAT)
    world.run(5)
    reply = click(world, shown, "Undo", PAT)
    assert "Someone has edited this since" in read(reply)
    assert len([each for each in saying(world, "edited this since") if not each.private_viewer]) == 1
    world.studio.edit(AGENT, {"instruction": NEW})
    world.run(5)
    click(world, shown, "Undo", PAT)
    assert len(saying(world, "Undone by Pat Example.")) == 1
    assert labels(shown) == []


def test_request_review_leaves_the_card_and_its_text_box_alone(world):
    card = gate(world)
    edits = card.edits
    click(world, card, "Request review")
    assert world.answers[-1].mentions == [PAT["email"]]
    assert card.edits == edits


@pytest.mark.parametrize("turned_on", [True, False])
def test_a_card_from_before_sign_in_was_switched_closes_and_says_why(world, turned_on):
    world.settings["approvers"] = PAT["email"]
    without_sign_in = dict(world.settings)
    if not turned_on:
        sign_in(world)
    card = gate(world)
    world.process.kill()
    if turned_on:
        world.settings |= SIGN_IN_SETTINGS
        world.start()
        sign_in(world)
    else:
        world.settings = without_sign_in
        world.start()
    assert "Sign-in has been turned on or off" in click(world, card, "Decline").readable
    assert card.readable.startswith("No longer open: sign-in was turned on or off")
    assert labels(card) == []


@pytest.mark.parametrize(("failing", "outcome"), [("agents.patch", "unclear"), ("agents.get", "not undone")])
def test_removing_the_app_during_an_undo_still_audits_its_end(world, logs, failing, outcome):
    shown = change(world)
    world.studio.fail_next(failing, 503, applied=True)
    world.deliver(world.events.click(shown, "Undo", user=PAT))
    world.run(0.5)
    world.deliver(world.events.removed())
    world.rest(horizon=400)
    [line] = logs("undo_ended")
    assert line["outcome"] == outcome
    assert line["email"] == PAT["email"]


def test_changes_does_not_link_to_someone_elses_direct_chat_for_an_undo_asked_on_a_copy(world):
    _, pats = approved_by_pat_on_a_copy(world)
    world.settings |= {"approvers": f"{PAT['email']},{KIM['email']}", "rules": "support=second-person"}
    restart(world)
    click(world, pats, "Undo", PAT)
    alexs_chat_id = ALEXS_CHAT["name"].removeprefix("spaces/")
    for_kim, for_pat = (say(world, "/changes", user=user) for user in (KIM, PAT))
    assert alexs_chat_id not in str(for_kim.cards)
    assert alexs_chat_id not in str(for_pat.cards)
    assert "Undo the change to the agent Refunds" in read(for_pat)
