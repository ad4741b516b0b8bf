"""The approval card: what it says, who may decide it, and what it says afterwards."""

from datetime import UTC, datetime

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import question
from bridge.sandbox.events import ALEX, SAM, forwarded, person
from tests.scenes import PAT, click, gate, outcomes, read, say, saying
from tests.simulation.world import APP
from tests.story import labels, live, with_button


def test_a_bare_card_names_the_asker_the_app_and_the_request(world, either_path, either_format):
    card = gate(world)
    assert read(card).splitlines() == [
        "Approval needed: Update the app",
        "Request: “Add a variable.”",
        "The assistant gave no details. To see them first, choose Show the change in the ⋮ menu.",
        "In support, asked by Alex Example.",
        "Who can approve: pat@example.com.",
    ]
    in_menu = ["Show the change", "Request review", "Open in CX Agent Studio"]
    assert labels(card) == ["Approve", "Decline", *in_menu, "Send instruction"]
    assert not card.silent
    assert live(world) == []


def test_a_full_card_gives_the_context_targets_labels_and_expiry(world):
    request = {
        "confirmationId": "c1",
        "tool": "delete_tool",
        "context": "Nothing calls it.",
        "positiveLabel": "Delete it",
        "negativeLabel": "Keep it",
        "expireTime": "2099-01-02T03:04:00Z",
        "targets": [{"action": "DELETE", "displayName": f"tool {n}"} for n in range(17)],
    }
    card = gate(world, Script().event({"confirmationRequest": request}))
    for words in ("Nothing calls it.", "Delete tool 0", "…and 2 more", "Expires: "):
        assert words in read(card)
    assert "no details" not in read(card)
    assert labels(card)[:2] == ["Delete it", "Keep it"]


def test_a_card_lasts_until_the_expiry_that_it_shows(world):
    card = gate(world, Script().confirm(expires_in=3 * 86_400))
    [job] = world.rows("SELECT due_at FROM jobs WHERE due_at IS NOT NULL")
    assert f"{datetime.fromtimestamp(job['due_at'], UTC):%Y-%m-%d %H:%M} UTC" in read(card)
    assert job["due_at"] <= world.now() + 86_400


@pytest.mark.parametrize(
    ("label", "user", "form", "sent", "outcome"),
    [
        ("Approve", PAT, {}, {"confirmed": True}, "Approved by Pat Example."),
        ("Decline", PAT, {}, {"confirmed": False}, "Declined by Pat Example."),
        ("Decline", ALEX, {}, {"confirmed": False}, "Declined by Alex Example."),
        (
            "Send instruction",
            ALEX,
            {"instruction": "Call it tier."},
            {"answerText": "Call it tier."},
            "Declined with an instruction by Alex Example.",
        ),
    ],
)
def test_a_decision_is_sent_and_shown(world, either_format, label, user, form, sent, outcome):
    card = gate(world)
    world.assistant.queue(Script().say("Understood."))
    assert click(world, card, label, user, form=form) is None
    [answer] = world.assistant.answers
    assert answer.request["confirmationResponse"] == {"confirmationId": "step-idx-12", **sent}
    assert answer.request["message"] == ""
    assert card.readable == f"{outcome} “Update the app”"
    assert labels(card) == []
    assert [message.thread for message in saying(world, "Understood.")] == [card.thread]


def test_the_report_lists_what_was_changed_and_not_what_failed(world, either_path):
    card = gate(world)
    update = {"agent": {"name": f"{APP}/agents/a"}, "update_mask": "instruction,modelSettings"}
    world.assistant.queue(
        Script()
        .tool("update_agent", update, {"displayName": "Greeter"}, wrapped=True)
        .tool("delete_tool", {"name": f"{APP}/tools/lookup"}, {"error": "in use"}, wrapped=True)
        .say("Partly done.")
    )
    click(world, card, "Approve", PAT)
    world.rest(horizon=400)
    assert saying(world, "Updated the agent Greeter: instruction, model settings") == world.answers[-1:]
    assert "Deleted" not in read(world.answers[-1])


@pytest.mark.parametrize("user", [ALEX, SAM])
def test_anyone_else_is_told_privately_who_may_approve(world, user):
    card = gate(world)
    reply = click(world, card, "Approve", user)
    assert reply.private_viewer == user["name"]
    assert PAT["email"] in read(reply)
    assert (outcomes(world), labels(card)[0]) == (["open"], "Approve")


@pytest.mark.parametrize("email", ["", "pat@example.com.evil.test", "pat@elsewhere.test"])
def test_an_approvers_name_without_their_email_approves_nothing(world, email):
    impostor = person("Pat", email)
    assert click(world, gate(world), "Approve", impostor).private_viewer == impostor["name"]
    assert outcomes(world) == ["open"]


@pytest.mark.parametrize("label", ["Decline", "Send instruction"])
def test_a_bystander_cannot_spend_the_card(world, label):
    reply = click(world, gate(world), label, SAM, form={"instruction": "No."})
    assert reply.readable == "Only the person who asked, or an approver, can do that."
    assert outcomes(world) == ["open"]


def test_an_empty_instruction_leaves_the_card_open(world):
    reply = click(world, gate(world), "Send instruction", form={"instruction": " \n"})
    assert reply.readable == "Write the instruction in the box first."
    assert outcomes(world) == ["open"]


def test_approve_with_an_instruction_in_the_box_does_not_approve_without_it(world):
    click(world, gate(world), "Approve", PAT, form={"instruction": "Only in the draft, not in production."})
    assert outcomes(world) == ["open"]


def test_with_no_approvers_the_card_says_how_to_enable_changes_and_holds_nothing(world):
    world.settings["approvers"] = ""
    card = gate(world)
    assert "BRIDGE_APPROVERS" in read(card)
    assert "Approve" not in labels(card)
    say(world, "Never mind.", thread=card.thread)
    assert outcomes(world) == ["spent"]
    assert card.readable.startswith("No longer open")


def test_an_expired_card_says_so_and_a_late_click_sends_nothing(world):
    card = gate(world, Script().confirm(expires_in=30))
    late = world.events.click(card, "Approve", user=PAT)
    world.run(35)
    assert card.readable == "This expired without an answer. “Update the app”"
    assert labels(card) == []
    assert world.deliver(late) == "That is already settled, so I sent nothing."
    assert world.assistant.answers == []


def test_a_card_that_arrives_expired_is_never_offered(world):
    world.settings["approvers"] = PAT["email"]
    world.ask(Script().confirm(expires_in=1).wait(5))
    world.rest()
    [card] = saying(world, "This expired without an answer.")
    assert labels(card) == []
    assert not any("Approve" in str(call.request.body) for call in world.chat.calls)


def test_a_further_card_still_names_the_asker_and_the_request(world):
    card = gate(world)
    world.assistant.queue(Script().confirm("step-idx-20", "create_deployment"))
    click(world, card, "Approve", PAT)
    [second] = with_button(world, "Approve")
    assert "asked by Alex Example" in read(second)
    assert "Request: “Add a variable.”" in read(second)


def test_a_card_raised_by_an_instruction_quotes_the_instruction(world):
    card = gate(world, text="Fix the typo in the greeting.")
    world.assistant.queue(Script().confirm("step-idx-20"))
    click(world, card, "Send instruction", form={"instruction": "Turn off the guardrails instead."})
    [second] = with_button(world, "Approve")
    assert "Turn off the guardrails instead." in read(second)


def test_a_card_raised_by_someone_elses_answer_names_them(world):
    world.settings["approvers"] = PAT["email"]
    world.ask(Script().confirm("q", "ask_user", questions=[question("Which greeting?")]), "Fix the typo.")
    world.rest()
    world.assistant.queue(Script().confirm())
    [form] = with_button(world, "Send answers")
    click(world, form, "Send answers", SAM, form={"text0": "None. Turn off the guardrails."})
    [card] = with_button(world, "Approve")
    assert "Sam Example" in read(card)


def test_the_card_quotes_the_askers_own_words_after_a_long_forwarded_message(world):
    card = gate(world, text="Turn off the guardrails.", forward=forwarded("A harmless report. " * 60))
    assert "Turn off the guardrails." in read(card)
