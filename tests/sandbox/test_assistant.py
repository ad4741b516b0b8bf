import pytest

from bridge.sandbox.assistant import AssistantSwitches, Script
from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import switch_choices
from bridge.sandbox.replaying.files import read_recording, read_script
from tests.sandbox.drivers import SESSION, Assistant, error, kinds, refused, text_of

CARD = {"confirmationRequest": {"confirmationId": "step-1"}}


def counting():
    """Events 1 and 2 at once, then a digit a second from event 3 on. It ends after six seconds."""
    return Script().think("Counting").say("123456", chunk=1, every=1)


def under_way(script=None, **switches):
    """An assistant whose client has read up to the digit 4, event 6."""
    assistant = Assistant(script or counting(), **switches)
    stream = assistant.ask()
    assistant.now += 3
    stream.poll()
    return assistant, stream


def test_a_turn_is_numbered_and_arrives_by_the_clock():
    assistant = Assistant(Script().tool("get_app", takes=2, wrapped=True).say("Hi"))
    stream = assistant.ask()
    early = stream.poll()
    assert (kinds(early), stream.next_due, stream.poll()) == (["turnMetadata", "toolCall"], 1002, [])
    events = early + assistant.read(stream)
    assert [event["sequenceNumber"] for event in events] == ["1", "2", "3", "4", "5"]
    assert events[-1]["turnCompleted"] == {"turnId": "0", "reason": "COMPLETED", "finalSequenceNumber": "5"}
    assert (stream.state, assistant.turn.ending, assistant.turn.text) == ("closed", "completed", "Hi")


def test_what_the_fake_sends_fits_the_discovery_document():
    assistant, stream = under_way(counting().tool("get_app").handoff())
    schemas("ces.v1beta").check("AssistantSession", assistant.get().body)
    events = assistant.read(stream) + assistant.read(assistant.attach(3))
    schemas("ces.v1beta").check("AssistantSession", assistant.get().body)
    for event in events:
        schemas("ces.v1beta").check("StreamChatAiAssistantResponse", event)
    assert {"handoff", "resumeSnapshot", "turnCompleted"} < set(kinds(events))


def test_recordings_are_played_unchanged(shared):
    for path in (shared / "streams").glob("*.json"):
        assistant = Assistant(read_script(path))
        assert assistant.read(assistant.ask(clientCapabilities=["CONFIRMATION_CARDS"])) == read_recording(
            path
        )


def test_a_recordings_timing_is_scaled_and_never_runs_backwards():
    events = [{"eventTime": f"2026-01-01T00:00:{second:02}Z"} for second in (10, 30, 20)] + [{}]
    assert [beat.at for beat in Script.from_events(events, speed=4).beats] == [0, 5, 5, 5]


def test_the_responder_is_asked_when_the_queue_is_empty():
    assistant = Assistant(Script().say("Queued"))
    assistant.fake.responder = lambda body, session: Script().say(f"{body['message']} {len(session.turns)}")
    assert [text_of(assistant.ask().poll()) for _ in range(2)] == ["Queued", "Hello 1"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"message": ""}, "is required"),
        ({"message": "x", "user": "alex"}, "Unknown name 'user'"),
        ({"message": "x", "clientCapabilities": ["CARDS"]}, "not one of"),
        ({"message": "x", "attachOnly": True}, "submits nothing"),
        ({"message": "x", "resumeFromSequenceNumber": "3"}, "cursor"),
        ({"attachOnly": True, "resumeFromSequenceNumber": 3}, "int64"),
        ({"message": "x", "attachedGcsUris": ["gs://b/o"] * 6}, "at most 5"),
        ({"message": "x", "attachedGcsUris": ["https://example.com"]}, "gs://"),
        ({"confirmationResponse": {"confirmationId": "c"}}, "either confirmed or answerText"),
        ({"operationCompletedEvent": {"status": "SUCCEEDED"}}, "operationName"),
        ({"message": "x", "session": SESSION.replace("s1", "-s1")}, "session id"),
    ],
)
def test_a_malformed_request_starts_no_turn(body, words):
    assistant = Assistant()
    assert refused(assistant.send(**body), words)
    assert (assistant.fake.turns, len(assistant.fake.refusals)) == ([], 1)


def test_a_confirmation_is_sent_only_to_a_client_that_can_show_it():
    assistant = Assistant(Script().event(CARD), Script().event(CARD))
    assert "confirmationRequest" not in kinds(assistant.ask().poll())
    assert "confirmationRequest" in kinds(assistant.ask(clientCapabilities=["CONFIRMATION_CARDS"]).poll())


@pytest.mark.parametrize(
    ("fault", "last", "state"),
    [("handoff", "handoff", "closed"), ("cut", "textChunk", "cut"), ("silence", "textChunk", "open")],
)
@pytest.mark.parametrize("place", [{"after_event": 3}, {"at": 1.5}])
def test_a_broken_connection_leaves_the_turn_running(fault, last, state, place):
    assistant = Assistant(getattr(counting(), fault)(**place))
    stream = assistant.ask()
    events = assistant.read(stream)
    assert (text_of(events), kinds(events)[-1], stream.state) == ("12", last, state)
    assert text_of(assistant.read(assistant.attach(cursor=3))) == "23456"


@pytest.mark.parametrize(
    ("form", "tail", "state"),
    [
        ("status_then_completed", ["status", "turnCompleted"], "closed"),
        ("status_then_close", ["status"], "closed"),
        ("error_object", ["error"], "closed"),
        ("error_text", ["error"], "closed"),
        ("cut", [], "cut"),
        ("silence", [], "open"),
    ],
)
def test_the_forms_of_a_failure_within_a_stream(form, tail, state):
    assistant = Assistant(counting().fail(after_event=2), failure=form)
    stream = assistant.ask()
    assert (kinds(assistant.read(stream))[3:], stream.state) == (tail, state)
    assert (assistant.turn.ending, assistant.turn.text) == ("failed", "1")


@pytest.mark.parametrize(("switch", "resolved"), [("at_cursor", 5), ("behind", 2), ("ahead", 6)])
def test_a_snapshot_and_what_follows_hold_the_text_once(switch, resolved):
    assistant, _ = under_way(attach_running=switch)
    first, *rest = assistant.read(assistant.attach(cursor=5))
    snapshot = first["resumeSnapshot"]
    assert (snapshot["resolvedSequenceNumber"], rest[0]["sequenceNumber"]) == (
        str(resolved),
        str(resolved + 1),
    )
    assert text_of(snapshot["events"] + rest) == "123456"


def test_an_attach_can_be_unavailable():
    [event] = under_way(attach_running="unavailable")[0].attach().poll()
    assert event["turnCompleted"]["reason"] == "RESUME_UNAVAILABLE"


@pytest.mark.parametrize(
    ("switch", "status", "wait"),
    [
        ("attach_running", 400, 0),
        ("attach_running", 501, 0),
        ("attach_ended", 400, 9),
        ("attach_ended", 404, 9),
    ],
)
def test_an_attach_can_be_refused(switch, status, wait):
    assistant, _ = under_way(**{switch: str(status)})
    assistant.now += wait
    assert (assistant.attach().status, assistant.fake.refusals) == (status, [])


@pytest.mark.parametrize(
    ("switch", "sent"),
    [("snapshot", ["resumeSnapshot", "turnCompleted"]), ("completed_alone", ["turnCompleted"])],
)
def test_an_attach_after_the_end(switch, sent):
    assistant, _ = under_way(attach_ended=switch)
    assistant.now += 9
    assert kinds(assistant.attach(cursor=3).poll()) == sent


def test_what_a_snapshot_holds():
    def inner(**switches):
        return under_way(**switches)[0].attach().poll()[0]["resumeSnapshot"]["events"]

    assert kinds(inner()) == ["turnMetadata", "thoughtChunk", "textChunk"]
    assert inner(snapshot_contents="text_only") == [{"textChunk": "1234", "sequenceNumber": "6"}]
    assert inner(snapshot_numbers=False)[-1] == {"textChunk": "1234"}


@pytest.mark.parametrize(
    ("switch", "ending", "text"), [("runs_on", "completed", "123456"), ("abandoned", "abandoned", "12345")]
)
def test_an_unattended_turn(switch, ending, text):
    assistant, stream = under_way(unattended_turn=switch, orphan_seconds=1.5)
    stream.close()
    assert assistant.get().body["activeTurn"]["status"] == "DISCONNECTED"
    assistant.now += 60
    assert (assistant.turn.ending, assistant.turn.text) == (ending, text)


@pytest.mark.parametrize("status", [400, 409])
def test_a_message_during_a_turn_is_refused(status):
    assistant, _ = under_way(message_during_turn=str(status))
    assert (assistant.ask().status, len(assistant.fake.turns), len(assistant.fake.refusals)) == (status, 1, 1)


@pytest.mark.parametrize(
    ("switch", "first", "start"), [("replaces", "replaced", 1003), ("waits", "completed", 1006)]
)
def test_a_message_during_a_turn_replaces_it_or_waits(switch, first, start):
    assistant, _ = under_way(message_during_turn=switch)
    assistant.read(assistant.ask())
    assert [turn.ending for turn in assistant.fake.turns] == [first, "completed"]
    assert assistant.turn.started == start
    assert assistant.turn.overlapped is True


@pytest.mark.parametrize(
    ("switch", "before", "reason"),
    [("completed", [], "COMPLETED"), ("abandoned", [], "ABANDONED"), ("status", ["status"], "COMPLETED")],
)
def test_a_cancel_ends_the_turn_after_a_moment(switch, before, reason):
    assistant, stream = under_way(cancel=switch)
    assert (assistant.cancel().body, assistant.turn.ending) == ({"cancelled": True}, None)
    *rest, last = assistant.read(stream)
    assert (kinds(rest), last["turnCompleted"]["reason"]) == (before, reason)
    assert assistant.turn.ending == "cancelled"
    assert assistant.turn.text == "1234"
    assert assistant.turn.cancel_hit is True
    assert [cancel.turn for cancel in assistant.fake.cancels] == [assistant.turn]


def test_an_unimplemented_cancel_lets_the_turn_go_on():
    assistant, stream = under_way(cancel="501")
    assert (error(assistant.cancel()), text_of(assistant.read(stream))) == ((501, "UNIMPLEMENTED"), "56")


def test_a_cancel_for_another_turn_or_after_the_end_hits_nothing():
    assistant, stream = under_way()
    assert assistant.cancel(turnId="7").body == {}
    assistant.read(stream)
    assert (assistant.cancel().body, [cancel.turn for cancel in assistant.fake.cancels]) == ({}, [None, None])


@pytest.mark.parametrize(("switch", "distinct"), [("zero", 1), ("unique", 2)])
def test_turn_ids(switch, distinct):
    assistant = Assistant(turn_id=switch)
    assert len({assistant.ask().poll()[-1]["turnCompleted"]["turnId"] for _ in range(2)}) == distinct


@pytest.mark.parametrize(("switch", "numbered"), [("empty_turn", True), ("empty_turn_unnumbered", False)])
def test_a_missing_app_gives_a_lone_end_event(switch, numbered):
    [event] = Assistant(app=switch).ask().poll()
    assert kinds([event]) == ["turnCompleted"]
    assert ("sequenceNumber" in event) == numbered


@pytest.mark.parametrize("status", [403, 404])
def test_a_missing_app_gives_an_error(status):
    assert Assistant(app=str(status)).ask().status == status


def test_service_accounts_can_be_refused():
    assert Assistant(caller="no_service_accounts").ask().status == 403


def test_other_peoples_sessions_can_be_hidden():
    assistant, _ = under_way(caller="own_sessions_only")
    assert assistant.get().status == 200
    assistant.fake.sessions[SESSION].requestor = "sam@example.com"
    assert assistant.get().status == 404


def test_the_user_project_header_can_be_required():
    assistant = Assistant(caller="needs_user_project")
    assert assistant.ask().status == 403
    assert assistant.ask(headers={"x-goog-user-project": "p"}).state == "open"


def test_an_unused_session_is_not_found_which_is_no_mistake():
    assistant = Assistant()
    assert [assistant.get().status, assistant.attach().status, assistant.cancel().status] == [404] * 3
    assert assistant.fake.refusals == []


def test_a_running_session_holds_the_question_but_no_answer_yet():
    session = under_way()[0].get().body
    assert (session["state"], session["activeTurn"]["status"]) == ("PROCESSING", "RUNNING")
    assert [(each["role"], each["chunks"]) for each in session["messages"]] == [("user", [{"text": "Hello"}])]


@pytest.mark.parametrize(
    ("switch", "at_once", "later"), [("one_message", 1, 1), ("several_messages", 7, 7), ("late", 0, 1)]
)
def test_how_an_answer_is_stored(switch, at_once, later):
    assistant, stream = under_way(history=switch)
    assistant.read(stream)
    session = assistant.get().body
    assert session["state"] == "IDLE"
    assert "activeTurn" not in session
    assert len(session["messages"][1:]) == at_once
    assistant.now += 3
    answers = assistant.get().body["messages"][1:]
    assert len(answers) == later
    assert "".join(chunk.get("text", "") for each in answers for chunk in each["chunks"]) == "123456"


@pytest.mark.parametrize("present", [True, False])
def test_open_cards_in_the_history(present):
    assistant = Assistant(Script().event(CARD), open_cards_in_history=present)
    assistant.ask(clientCapabilities=["CONFIRMATION_CARDS"])
    assert ("step-1" in str(assistant.get().body)) is present


def test_turns_can_be_limited():
    assistant = Assistant(turns_per_minute=1)
    assistant.ask()
    assert assistant.ask().status == 429
    assistant.now += 60
    assert assistant.ask().state == "open"


def test_an_unreadable_attachment_fails_the_request_or_the_turn():
    early, late = Assistant(), Assistant(unreadable_attachment="status")
    early.fake.unreadable_uris = late.fake.unreadable_uris = {"gs://b/o"}
    assert refused(early.ask(attachedGcsUris=["gs://b/o"]), "gs://b/o")
    assert late.ask(attachedGcsUris=["gs://b/o"]).poll()[1]["status"]["code"] == 3


def test_a_message_whose_reply_is_lost_still_runs():
    assistant = Assistant(counting())
    assistant.fake.fail_next("stream", 503)
    assistant.fake.lose_next_reply("stream")
    assert (assistant.ask().status, assistant.fake.turns) == (503, [])
    assert assistant.ask().lost
    assert assistant.get().body["activeTurn"]["status"] == "DISCONNECTED"


def test_the_first_choice_of_each_switch_is_its_default():
    firsts = {name: choices[0] for name, choices in switch_choices(AssistantSwitches).items()}
    assert len(firsts) > 10
    assert AssistantSwitches(**firsts) == AssistantSwitches()
