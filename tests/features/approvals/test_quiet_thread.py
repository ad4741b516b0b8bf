"""A change is told in few messages and words, and nothing that matters is lost on the way."""

import itertools

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.display.drawing import draw
from bridge.sandbox.events import ALEX
from tests.features.changes.shop import AGENT, NEW, OLD, change, propose, report, stock
from tests.scenes import KIM, PAT, click, converse, gate, outcomes, read, sign_in
from tests.simulation.world import APP
from tests.story import labels, with_button

CONSOLE = "Open in CX Agent Studio"


def words_in(message):
    """All that Chat shows of a message, including its steps, labels, sources and buttons."""
    return [word for word in draw(message).plain.split() if any(map(str.isalnum, word))]


def test_an_approved_change_of_two_fields_leaves_three_messages_and_fifty_words(world, either_path):
    stock(world, description="Handles refunds.")
    edit = Script().update(AGENT, {"instruction": NEW, "description": "Handles returns."}).say("Edited.")
    shown = change(world, edit)
    messages = world.chat.app_messages()
    assert len(messages) <= 3
    assert sum(len(words_in(message)) for message in messages) <= 50
    assert messages[0].readable == "Approved by Pat Example. “Update the agent”"
    for line in (f"\N{MINUS SIGN} {OLD}", f"+ {NEW}", "Handles returns."):
        assert line in read(shown)
    assert labels(shown) == ["Undo"]


def test_a_card_takes_the_place_of_an_answer_that_only_announces_it(world, either_path):
    card = gate(world)
    assert world.chat.app_messages() == [card]


@pytest.mark.parametrize("method", ["messages.get", "messages.patch"])
def test_the_card_gets_its_own_message_if_chat_will_not_change_the_answer(world, method):
    world.chat.fail_next(method, 403)
    card = gate(world)
    assert len(world.chat.app_messages()) == 2
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["approved"]


def test_the_steps_before_a_card_stay(world, either_path):
    world.chat.switches.patched_extras = "dropped"
    gate(world, Script().tool("get_app", {"name": APP}).confirm())
    assert "Reading the app" in "".join(draw(message).plain for message in world.chat.app_messages())


def test_only_a_conversations_first_answer_links_to_the_app(world, either_path):
    thread = converse(world, Script().say("First."))
    converse(world, Script().say("See [the guide](https://example.com/guide)."), thread=thread)
    first, second = world.answers
    assert labels(first) == [CONSOLE]
    assert labels(second) == []
    assert "ces.cloud.google.com" not in draw(second).plain
    assert draw(second).plain.count("the guide") == 2  # in the text, and as a source


def test_the_card_leads_with_the_change_and_has_one_primary_button(world):
    card = gate(world, Script().confirm(tool="update_agent", context="Make the window 60 days."))
    assert card.readable == "Approval needed: Make the window 60 days."
    assert "Update the agent in support, asked by Alex Example." in read(card)
    assert [button["text"] for button in card.buttons if button.get("type") == "FILLED"] == ["Approve"]


def test_a_closed_card_keeps_what_does_not_fit_in_its_line(world):
    context = "Change the greeting. " * 20 + "And remove the guardrail."
    targets = [{"action": "DELETE", "displayName": f"tool {n}"} for n in range(5)]
    request = {"confirmationId": "c1", "tool": "update_app", "context": context, "targets": targets}
    card = gate(world, Script().event({"confirmationRequest": request}))
    click(world, card, "Approve", PAT)
    [section] = card.cards[0]["card"]["sections"]
    assert section["collapsible"]
    assert "And remove the guardrail." in read(card)
    assert "Delete tool 4" in read(card)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "Who can approve: pat@example.com."),
        (
            {"approvers": f"{ALEX['email']},{KIM['email']}", "rules": "support=second-person"},
            "A second person must approve: kim@example.com.",
        ),
        ({"rules": "support=read-only"}, "read-only in Chat"),
    ],
)
def test_the_card_says_who_can_approve_under_every_rule(world, settings, words):
    world.settings |= settings
    assert words in read(gate(world))


def test_with_sign_in_and_no_approvers_the_card_names_its_asker(world):
    world.settings["approvers"] = ""
    sign_in(world)
    assert "Who can approve: Alex Example." in read(gate(world))


def test_a_read_only_apps_card_does_not_ask_for_approval(world):
    world.settings["rules"] = "support=read-only"
    assert gate(world).readable == "This can't be approved in Chat: Update the app"


@pytest.mark.parametrize(
    "fields",
    [
        {"tool": "update_deployment"},
        {"tool": "create_deployment"},
        {"tool": "run_kestrel_python", "targets": [{"action": "UPDATE", "resource": f"{APP}/deployments/d"}]},
    ],
)
def test_a_change_to_a_deployment_warns_that_customers_get_it(world, fields):
    card = gate(world, Script().event({"confirmationRequest": {"confirmationId": "c1"} | fields}))
    assert "Customers get this change at once\nIt changes a deployment." in read(card)


def test_an_undos_card_shows_what_goes_back_and_who_gets_it(world):
    world.studio.seed(
        {"name": f"{APP}/deployments/d", "displayName": "Phone", "appVersion": f"{APP}/versions/-"}
    )
    click(world, change(world), "Undo", ALEX)
    [card] = with_button(world, "Approve")
    assert card.readable == "Approval needed: Undo the change to the agent Refunds"
    assert f"\N{MINUS SIGN} {NEW}\n+ {OLD}" in read(card)
    assert "The draft is served by: Phone." in read(card)


def test_without_a_changelog_the_report_still_names_what_the_tools_reported(world):
    world.studio.switches.may_read_changelogs = ()
    click(world, propose(world), "Approve", PAT)
    assert "Updated the agent Refunds: instruction" in read(report(world))


def test_an_asker_who_cannot_approve_is_offered_a_review(world):
    refusal = click(world, gate(world), "Approve")
    world.run(2)
    click(world, refusal, "Request review")
    assert [name for message in world.answers for name in message.mentions] == [PAT["email"]]


def test_an_undo_of_a_recent_change_is_told_once_by_its_report(world):
    shown = change(world)
    before = len(world.chat.app_messages())
    assert click(world, shown, "Undo", PAT) is None
    world.rest(horizon=400)
    assert len(world.chat.app_messages()) == before
    assert shown.readable == "Undone by Pat Example. “Updated the agent Refunds”"
    assert f"+ {NEW}" in read(shown)


def test_an_undo_of_an_older_change_gets_a_message_so_that_the_thread_is_notified(world):
    shown = change(world)
    world.run(600)
    click(world, shown, "Undo", PAT)
    assert shown.readable == "Updated the agent Refunds (undone)"
    assert world.answers[-1].readable == "Undone by Pat Example. Put back in the agent Refunds: instruction."


@pytest.mark.parametrize("steps_later", range(8))
def test_a_card_never_replaces_text_that_only_an_earlier_worker_heard(world, steps_later):
    world.settings |= {"approvers": PAT["email"], "streams": "off"}
    first, steps = world.process, itertools.count()

    def crash_after_the_last_write(process, point):
        if process is first and with_button(world, CONSOLE) and next(steps) == steps_later:
            world.after(1, world.start)
            process.kill()

    world.at_point = crash_after_the_last_write
    world.ask(Script().say("Here is my plan.").confirm())
    world.rest(horizon=400)
    assert [message.readable for message in world.answers] == [
        "Here is my plan.",
        "Approval needed: Update the app",
    ]
