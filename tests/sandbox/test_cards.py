import pytest

from bridge.sandbox.assistant import Script, question
from bridge.sandbox.base.discovery import schemas
from tests.sandbox.drivers import CAPABLE, SESSION, Assistant, error, kinds, text_of


def gated(script=None, **switches):
    assistant = Assistant(script or Script().confirm("c1"), **switches)
    assistant.read(assistant.ask(**CAPABLE))
    return assistant


def answer(assistant, card="c1", **reply):
    response = {"confirmationId": card, **(reply or {"confirmed": True})}
    return assistant.send(confirmationResponse=response, **CAPABLE)


def outcomes(assistant):
    return [card.outcome for card in assistant.fake.cards]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"confirmed": True}, "approved"),
        ({"confirmed": False}, "declined"),
        ({"answerText": "No"}, "instructed"),
    ],
)
def test_an_answer_closes_only_its_own_card(reply, outcome):
    assistant = gated(Script().confirm("c1").confirm("c2"))
    answer(assistant, **reply)
    first = assistant.fake.cards[0]
    assert outcomes(assistant) == [outcome, "open"]
    assert [first.turn, first.answers[0].turn] == assistant.fake.turns


@pytest.mark.parametrize("body", [{"message": "yes"}, {"operationCompletedEvent": {"operationName": "op"}}])
def test_a_message_or_a_report_spends_every_open_card_of_its_session(body):
    assistant = gated(Script().confirm("c1").confirm("c2"))
    assistant.send(SESSION + "b", **body)
    assert outcomes(assistant) == ["open", "open"]
    assistant.send(**body)
    assert outcomes(assistant) == ["spent", "spent"]
    assert (answer(assistant).status, len(assistant.fake.refusals)) == (400, 1)


def test_a_waiting_message_spends_a_card_that_is_raised_after_it_arrived():
    assistant = Assistant(Script().wait(5).confirm(), message_during_turn="waits")
    assistant.ask(**CAPABLE)
    assistant.read(assistant.ask())
    assert outcomes(assistant) == ["spent"]


def test_a_cancel_forestalls_a_card():
    assistant = Assistant(Script().wait(5).confirm())
    assistant.ask(**CAPABLE)
    assistant.cancel()
    assistant.now += 9
    assert assistant.fake.cards == []


def test_an_answer_after_expiry_is_refused_but_is_no_mistake():
    assistant = gated(Script().wait(5).confirm("c1", expires_in=60))
    assistant.now += 59
    assert outcomes(assistant) == ["open"]
    assistant.now += 1
    assert error(answer(assistant)) == (400, "FAILED_PRECONDITION")
    assert (outcomes(assistant), assistant.fake.refusals) == (["expired"], [])


def test_a_late_approval_reaches_the_newer_card_with_the_same_id():
    assistant = gated()
    assistant.fake.queue(Script().confirm("c1", "delete_app"))
    assistant.ask(**CAPABLE)
    answer(assistant)
    assert outcomes(assistant) == ["spent", "approved"]


def test_a_repeated_answer_is_refused_and_stays_on_record():
    assistant = gated()
    answer(assistant)
    assert answer(assistant, confirmed=False).status == 400
    [card] = assistant.fake.cards
    assert [(each.kind, each.stale) for each in card.answers] == [("approved", False), ("declined", True)]
    assert card.outcome == "approved"


@pytest.mark.parametrize(("switch", "sent"), [("empty_turn", []), ("text", ["textChunk"])])
def test_a_stale_answer_can_get_a_turn_that_plays_no_script(switch, sent):
    assistant = gated(stale_answer=switch)
    assistant.fake.queue(Script().say("Changed"))
    assert kinds(answer(assistant, "unknown").poll())[1:-1] == sent
    assert [(each.card, each.stale) for each in assistant.fake.answers] == [(None, True)]
    assert text_of(answer(assistant).poll()) == "Changed"


@pytest.mark.parametrize(
    ("switch", "stored"),
    [
        ("no_text", [None]),
        ("payload", [[{"payload": {"confirmationResponse": {"confirmationId": "c1", "confirmed": True}}}]]),
        ("absent", []),
    ],
)
def test_how_history_stores_a_request_without_text(switch, stored):
    assistant = gated(textless_request=switch)
    answer(assistant)
    asked = [each.get("chunks") for each in assistant.get().body["messages"] if each["role"] == "user"]
    assert asked[1:] == stored


@pytest.mark.parametrize(("more", "sent"), [([], False), (["PROJECT_SCOPE"], True)])
def test_targets_need_project_scope(more, sent):
    stream = Assistant(Script().confirm(targets=[{"action": "UPDATE"}])).ask(
        clientCapabilities=["CONFIRMATION_CARDS", *more]
    )
    assert ("targets" in stream.poll()[1]["confirmationRequest"]) is sent


def test_every_builder_fits_the_discovery_document():
    asked = question("Which channel?", "Voice", {"title": "Chat", "details": "Typed", "submitText": "chat"})
    script = Script().confirm(context="Adds a tool", labels=("Do", "Don't"), expires_in=9).ask(asked)
    script.confirm("c2", "", questions=[asked]).artifact("plan.md", "# Plan").ui([]).checkpoint("Plan")
    assistant = Assistant(script.operation().detached_job().suggest("Thanks"))
    events = assistant.ask(**CAPABLE).poll()
    for event in events:
        schemas("ces.v1beta").check("StreamChatAiAssistantResponse", event)
    schemas("ces.v1beta").check("AssistantSession", assistant.get().body)
    assert len(set(kinds(events))) == 9


@pytest.mark.parametrize(
    ("ending", "last"), [("finalized", ["FINALIZED"]), ("closed", []), ("failed", ["FAILED"])]
)
def test_the_endings_of_an_artifact(ending, last):
    assistant = Assistant(Script().artifact("plan.md", "abcd", ending, chunk=2))
    states = [event["artifactChunk"]["state"] for event in assistant.ask().poll()[1:-1]]
    assert states == ["STARTED", "DELTA", "DELTA", "CLOSED", *last]
    assert ("artifacts" in assistant.get().body) is (ending == "finalized")


def test_suggested_replies_can_come_late_and_last_until_the_next_turn():
    assistant = gated(Script().say("Hi").suggest("More", after=3))
    assert "userResponseSuggestions" not in assistant.get().body
    assistant.now += 3
    assert assistant.get().body["userResponseSuggestions"] == {"suggestions": ["More"]}
    assistant.ask()
    assert "userResponseSuggestions" not in assistant.get().body
