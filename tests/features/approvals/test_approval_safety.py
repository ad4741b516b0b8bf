"""An approval is sent once, to the change that its card showed, whatever races or fails."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Fault
from bridge.sandbox.base.wire import Request
from bridge.sandbox.events import ALEX, named_space
from tests.scenes import KIM, PAT, click, forged, gate, id_on, outcomes, read, reply_to, say, saying
from tests.simulation.sign_in import SERVICE_TOKEN
from tests.story import calls, labels, with_button

pytestmark = pytest.mark.both_wakers


def from_the_console(world, script, **body):
    world.assistant.queue(script)
    path = f"/v1beta/{world.assistant.turns[0].session}:streamChatAiAssistant"
    body["clientCapabilities"] = ["CONFIRMATION_CARDS"]
    world.assistant.handle(Request("POST", path, {}, {"authorization": f"Bearer {SERVICE_TOKEN}"}, body))
    world.run(2)


def test_clicks_that_race_on_two_instances_send_one_answer(world):
    world.settings["approvers"] = "pat@example.com,kim@example.com"
    card = gate(world)
    instances = [world.process, world.start()]
    presses = [("Approve", PAT), ("Decline", ALEX), ("Approve", KIM)]
    events = [world.events.click(card, label, user=user) for label, user in presses]
    for number, event in enumerate(events * 2):
        world.post(event, instances[number % 2])
    world.run(1)
    world.rest()
    assert [answer.kind for answer in world.assistant.answers] == ["approved"]
    assert card.readable == "Approved by Pat Example. “Update the app”"
    told = [read(m) for m in world.chat.app_messages() if m.private_viewer]
    assert told == ["That is already settled, so I sent nothing.\nApproved by Pat Example."] * 5


def test_the_same_id_in_two_sessions_means_two_changes(world):
    first, second = gate(world), gate(world)
    click(world, first, "Approve", PAT)
    assert outcomes(world) == ["approved", "open"]
    assert "Approve" in labels(second)


def test_an_old_click_does_not_reach_a_later_card_with_the_same_id(world):
    card = gate(world)
    old = world.events.click(card, "Approve", user=PAT)
    world.assistant.queue(Script().confirm(tool="delete_agent"))
    reply_to(world, old)
    assert "already settled" in reply_to(world, old).readable
    assert outcomes(world) == ["approved", "open"]


def test_a_queued_approval_is_dropped_when_a_new_card_takes_its_id(world):
    gate(world, Script().confirm("one").confirm("two", "create_tool"))
    world.assistant.queue(Script().wait(3).confirm("two", "delete_agent"))
    [first], [second] = saying(world, "needed: Update the app"), saying(world, "needed: Create the tool")
    for card in (first, second):
        world.deliver(world.events.click(card, "Approve", user=PAT))
    world.rest()
    assert [answer.card.id for answer in world.assistant.answers] == ["one"]
    assert second.readable.startswith("No longer open")


def test_a_slow_approval_cannot_outlive_its_card_and_reach_an_earlier_one_of_that_id(world):
    gate(world, Script().confirm("one").confirm("two", "delete_agent"))
    world.assistant.queue(Script().confirm("two", "create_tool", expires_in=60))
    click(world, saying(world, "needed: Update the app")[0], "Approve", PAT)
    late = world.events.click(saying(world, "needed: Create the tool")[0], "Approve", user=PAT)
    world.run(50)
    world.delay = lambda call: (15 if call.url.endswith("streamChatAiAssistant") else 0.05, 0.05)
    reply_to(world, late)
    assert [answer.card.id for answer in world.assistant.answers] == ["one"]


def test_a_message_from_the_console_overtakes_the_card(world):
    card = gate(world)
    from_the_console(world, Script().confirm(tool="delete_agent"), message="Delete the agent.")
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["spent", "open"]
    assert card.readable.startswith("No longer open")


@pytest.mark.parametrize(
    "kept",
    [
        "no_text",
        "payload",
        "absent",
    ],
)
def test_an_answer_from_the_console_overtakes_the_card(world, kept):
    world.assistant.switches.textless_request = kept
    card = gate(world)
    world.run(60)
    declined = {"confirmationId": "step-idx-12", "confirmed": False}
    from_the_console(world, Script().say("Or:").confirm(tool="delete_agent"), confirmationResponse=declined)
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["declined", "open"]


def test_an_approval_is_not_sent_when_the_session_cannot_be_checked(world):
    card = gate(world)
    from_the_console(world, Script().confirm(tool="delete_agent"), message="Delete the agent.")
    world.assistant.fail_next("sessions.get", 403)
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["spent", "open"]


def test_an_approval_is_not_sent_to_a_session_that_has_expired(world):
    card = gate(world)
    world.assistant.expire_session(world.assistant.turns[0].session)
    click(world, card, "Approve", PAT)
    assert len(calls(world.assistant, "stream")) == 1
    assert card.readable.startswith("No longer open")


@pytest.mark.parametrize("applied", [True, False])
def test_an_approval_that_may_have_arrived_is_never_sent_again(world, applied):
    card = gate(world)
    world.assistant.fail_next("stream", None, applied=applied)
    click(world, card, "Approve", PAT)
    assert sum("confirmationResponse" in c.request.body for c in calls(world.assistant, "stream")) == 1
    assert with_button(world, "Retry") == []
    assert ("I can't tell" in card.readable) is not applied


def test_an_approval_that_was_refused_says_so_on_its_card(world):
    card = gate(world)
    world.assistant.fail_next("stream", 403)
    click(world, card, "Approve", PAT)
    assert "never reached the assistant" in card.readable
    assert with_button(world, "Retry") == []


@pytest.mark.parametrize("point", range(0, 36, 3))
def test_a_crash_at_any_point_sends_at_most_one_answer_and_settles_the_card(world, point):
    card = gate(world)
    victim, points = world.process, iter(range(10**6))
    world.at_point = lambda process, _: process is victim and next(points) == point and victim.kill()
    event = world.events.click(card, "Approve", user=PAT)
    world.post(event, victim)
    world.run(5)
    assert not victim.serving
    reply_to(world, event)  # Chat delivers it again
    world.rest()
    assert card.readable.startswith("Approved by Pat Example.")
    assert len(world.assistant.answers) == 1 or "I can't tell" in card.readable
    assert len(world.assistant.answers) <= 1


def test_the_card_shows_its_outcome_once_chat_recovers(world):
    card = gate(world)
    until = world.now() + 300
    world.chat.fault = lambda method, _: (
        Fault(503) if method == "messages.patch" and world.now() < until else None
    )
    world.deliver(world.events.click(card, "Approve", user=PAT))
    world.run(300)
    world.rest()
    assert card.readable == "Approved by Pat Example. “Update the app”"
    assert labels(card) == []


def test_a_card_that_chat_refuses_is_reported_and_holds_nothing(world):
    world.settings["approvers"] = PAT["email"]
    world.chat.fault = lambda _, request: Fault(400) if "Approval needed" in str(request.body) else None
    world.ask(Script().confirm())
    world.rest()
    [apology] = saying(world, "Chat refused to show a card")
    say(world, "Try again.", thread=apology.thread)
    assert outcomes(world) == ["spent"]


ACTIONS = (
    *("stop", "retry", "show_again", "choose", "post_document", "approve", "decline", "instruct", "answer"),
    *("skip", "skip_all", "send_anyway", "discard", "resume", "app", "copy", "forget", "", "other"),
)


def assert_refused(world, events):
    before = len(world.assistant.calls), [read(message) for message in world.answers]
    for event in events:
        reply = reply_to(world, event)
        assert reply.private_viewer == PAT["name"]
        assert any(words in reply.readable for words in ("no longer works", "no longer have", "is gone"))
    assert (len(world.assistant.calls), [read(message) for message in world.answers]) == before


def test_no_button_works_with_an_unknown_id(world):
    card = gate(world)
    ids = ("", "step-idx-12", "' OR 1=1 --", "x" * 5000)
    assert_refused(world, [forged(world, card, "Approve", action=a, id=i) for a in ACTIONS for i in ids])


def test_a_cards_id_works_with_no_other_kind_of_button(world):
    card = gate(world)
    others = [action for action in ACTIONS if action not in ("approve", "decline", "instruct")]
    assert_refused(world, [forged(world, card, "Approve", action=action) for action in others])


def test_no_id_of_one_space_works_in_another(world):
    theirs, ours = gate(world, space=named_space("Private")), gate(world)
    turn = world.assistant.turns[0]
    ids = (id_on(theirs.buttons[0]), turn.session.rpartition("/")[2], world.played_by[turn])
    assert_refused(world, [forged(world, ours, "Approve", action=a, id=i) for a in ACTIONS for i in ids])
