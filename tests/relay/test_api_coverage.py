"""All that the assistant's discovery document offers is either seen in use, or listed here with a reason."""

import json
from importlib.resources import files

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan, question
from bridge.sandbox.events import DM
from tests.scenes import PAT, click, converse, gate, reply_to, say, sign_in
from tests.story import calls, with_button

UNUSED_FIELDS = {
    "clientCapabilities.CLIENT_CAPABILITY_UNSPECIFIED": "The server ignores it.",
    "clientCapabilities.PROJECT_SCOPE": "It would open the project's other apps to a conversation about one.",
}
UNUSED_METHODS = {"list": "One service account owns everybody's sessions, so /sessions reads our own rows."}
NOT_CONTENT = {
    "sequenceNumber": "It is the cursor, sent back as resumeFromSequenceNumber.",
    "eventId": "Several events can share one.",
    "eventTime": "It can step backwards.",
    "turnInProgress": "turnCompleted is the only end signal.",
}
FAKE_METHODS = {"stream": "streamChatAiAssistant", "cancel": "cancelAssistantTurn"}


# A turn that has the event, and words that reach Chat only if it is handled.
EVENTS = {
    "textChunk": (Script().say("Marker"), "Marker"),
    "thoughtChunk": (Script().think("Marker").wait(5), "Marker"),
    "status": (Script().event({"status": {"message": "Marker"}}).wait(5), "Marker"),
    "toolCall": (Script().tool("get_marker"), "marker"),
    "toolResponse": (Script().tool("update_app", response={"displayName": "Marker"}), "Marker"),
    "confirmationRequest": (Script().confirm(context="Marker"), "Marker"),
    "optionQuestionsChunk": (Script().ask(question("Marker")), "Marker"),
    "artifactChunk": (Script().artifact("Marker", "text"), "Marker"),
    "uiEvent": (Script().ui([{"text": "Marker"}]), "Marker"),
    "sessionCheckpoint": (Script().checkpoint("Marker"), "Marker"),
    "turnMetadata": (Script().event({"turnMetadata": {"contractFinalized": True}}), "Published"),
    "handoff": (Script().say("Before ").handoff().wait(2).say("Marker"), "Marker"),
    "resumeSnapshot": (Script().say("Before ").cut().say("Marker").wait(2), "Marker"),
    "turnCompleted": (Script().say("Half").event({"turnCompleted": {"reason": "ABANDONED"}}), "interrupted"),
}


@pytest.fixture(scope="module")
def document():
    return json.loads((files("googleapiclient") / "discovery_cache/documents/ces.v1beta.json").read_bytes())


def test_every_kind_of_event_is_listed(document):
    kinds = document["schemas"]["StreamChatAiAssistantResponse"]["properties"]
    assert kinds.keys() == EVENTS.keys() | NOT_CONTENT.keys()


@pytest.mark.parametrize("kind", EVENTS)
def test_each_kind_of_event_shows_in_chat(world, logs, kind):
    world.assistant.switches.attach_running = "ahead"
    script, words = EVENTS[kind]
    converse(world, script)
    world.run(20)  # a tool's result is told by the report of what changed
    say(world, "/sessions")
    written = str([call.request.body for call in world.chat.calls])
    assert words in written
    assert "connection broke" not in written
    assert logs("event_skipped") == []


def use_everything(world):
    world.settings["approvers"] = PAT["email"]
    click(world, gate(world, attachments=[world.chat.upload("a.txt", b"x")]), "Approve", PAT)
    click(world, gate(world), "Send instruction", form={"instruction": "No."})
    converse(
        world, Script().operation(Plan(5)).operation(Plan(5, ending="failed")).say("Begun.").cut().wait(1)
    )
    world.rest()
    world.ask(Script().say("Slowly").wait(60))
    world.run(3)
    say(world, "/stop")
    say(world, "/sessions")
    copied = click(world, with_button(world, "Continue a copy")[0], "Continue a copy")
    click(world, say(world, "/forget", thread=copied.thread), "Delete")
    world.process.kill()
    sign_in(world)
    click(world, reply_to(world, world.events.added(space=DM)), "Explain this app")


def test_every_request_field_and_session_method_is_used_or_listed(world, document):
    use_everything(world)
    schemas, offered = document["schemas"], set()
    for name, field in schemas["StreamChatAiAssistantRequest"]["properties"].items():
        inner = (
            schemas[field["$ref"]]["properties"]
            if "$ref" in field
            else field.get("items", {}).get("enum", ())
        )
        offered |= {name, *(f"{name}.{each}" for each in inner)}
    sent = set()
    for call in calls(world.assistant, "stream"):
        for name, value in call.request.body.items():
            sent |= {name, *(f"{name}.{each}" for each in (value if isinstance(value, dict | list) else ()))}
    assert offered - sent == UNUSED_FIELDS.keys()

    resource = document
    for name in ("projects", "locations", "apps", "assistantSessions"):
        resource = resource["resources"][name]
    called = {FAKE_METHODS.get(c.method, c.method.removeprefix("sessions.")) for c in world.assistant.calls}
    assert resource["methods"].keys() - called == UNUSED_METHODS.keys()
