"""The event builders, and the replies that the fake Chat takes for events."""

import json

import pytest

from bridge.sandbox.chat import FakeChat
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import ALEX, SAM, Events
from tests.sandbox.drivers import CITATION, MARKDOWN, Chat, buttons

both_formats = pytest.mark.parametrize("event_format", ["addon", "classic"])


def reply(event_format, message, update=False):
    if event_format == "classic":
        return message | ({"actionResponse": {"type": "UPDATE_MESSAGE"}} if update else {})
    action = "updateMessageAction" if update else "createMessageAction"
    return {"hostAppDataAction": {"chatDataAction": {action: {"message": message}}}}


def reasons(chat):
    return " ".join(call.reason for call in chat.fake.refusals)


@both_formats
def test_a_reply_lands_in_the_events_thread(event_format):
    chat = Chat(event_format=event_format)
    chat.fake.accept_reply(chat.event, {})
    chat.fake.accept_reply(chat.event, reply(event_format, {"text": "Welcome"}))
    assert [(m.text, m.thread, m.synchronous) for m in chat.fake.app_messages()] == [
        ("Welcome", chat.thread, True)
    ]


@pytest.mark.parametrize(("event_format", "other"), [("addon", "classic"), ("classic", "addon")])
def test_a_reply_in_the_other_format_is_refused(event_format, other):
    chat = Chat(event_format=event_format)
    chat.fake.accept_reply(chat.event, reply(other, {"text": "Welcome"}))
    assert "hostAppDataAction" in reasons(chat)
    assert chat.fake.app_messages() == []


@both_formats
def test_a_reply_to_a_removal_is_refused(event_format):
    chat = Chat(event_format=event_format)
    chat.hear(removed := chat.events.removed())
    chat.fake.accept_reply(removed, reply(event_format, {"text": "Bye"}))
    assert "removal" in reasons(chat)


def test_a_reply_cannot_carry_citations():
    chat = Chat()
    chat.fake.accept_reply(chat.event, reply("addon", {"text": "Hi", "elements": {"citations": [CITATION]}}))
    assert "citations" in reasons(chat)


@pytest.mark.parametrize(("switch", "readable"), [("app_setting", "**Hi**"), ("reply", "Hi")])
def test_whose_markup_a_reply_is_read_in(switch, readable):
    chat = Chat(reply_markup=switch)
    chat.fake.accept_reply(chat.event, reply("addon", {"text": "**Hi**", **MARKDOWN}))
    assert chat.last.readable == readable


@both_formats
def test_only_a_click_can_be_answered_with_an_update(event_format):
    chat, update = Chat(event_format=event_format), reply(event_format, {"text": "Stopped"}, update=True)
    chat.post(accessoryWidgets=[buttons()])
    chat.fake.accept_reply(chat.event, update)
    assert "Only a click" in reasons(chat)
    chat.fake.accept_reply(chat.events.click(chat.last, "Stop"), update)
    assert (chat.last.text, chat.last.buttons, chat.last.edits) == ("Stopped", [], 1)


def test_a_click_carries_the_buttons_parameters_and_the_person():
    chat = Chat()
    chat.post(accessoryWidgets=[buttons()])
    addon, classic = (Events(each).click(chat.last, "Stop", user=SAM) for each in ("addon", "classic"))
    assert addon["commonEventObject"]["parameters"] == classic["common"]["parameters"] == {"turn": "7"}
    assert addon["chat"]["user"] == classic["user"] == SAM
    assert "invokedFunction" in classic["common"].keys() - addon["commonEventObject"].keys()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"accessoryWidgets": [buttons(function="stop")]}, "calls the endpoint"),
        ({"accessoryWidgets": [buttons("Retry")]}, "No button 'Stop'"),
        ({"privateMessageViewer": {"name": SAM["name"]}}, "cannot see"),
    ],
)
def test_a_click_that_would_not_reach_an_addon_is_an_error(fields, words):
    chat = Chat()
    chat.post(**fields)
    with pytest.raises(ValueError, match=words):
        chat.events.click(chat.last, "Stop")


@both_formats
def test_stop_names_only_the_stream_unless_asked_for_more(event_format):
    chat = Chat(event_format=event_format)
    chat.open()
    bare, full = (
        Envelope.of(chat.events.stop(chat.stream, with_user_and_space=more)) for more in (False, True)
    )
    assert (bare.kind, bare.user, bare.space, bare.cancel_stream) == (
        "stop",
        {},
        {},
        {"streamMessage": chat.name},
    )
    assert (full.user, full.space["name"]) == (ALEX, chat.space)


@pytest.mark.parametrize(("unit", "start"), [("utf16", 3), ("code_points", 2)])
def test_the_unit_of_a_mentions_offset(unit, start):
    message = Events("classic", offset_unit=unit).message("hi", before_mention="🙂 ")["message"]
    assert (message["text"], message["annotations"][0]["startIndex"]) == ("🙂 @Example App hi", start)


def test_a_bare_mention_has_no_argument_text_and_an_addon_writes_floats():
    event = Events().message("")
    assert "argumentText" not in Envelope.of(event).message
    assert '"length": 12.0' in json.dumps(event)


@pytest.mark.parametrize(("event_format", "kinds"), [("addon", ["added", "message"]), ("classic", ["added"])])
def test_being_added_by_a_mention(event_format, kinds):
    heard = [Envelope.of(event) for event in Events(event_format).added_by_mention("hi")]
    assert ([each.kind for each in heard], heard[-1].message["argumentText"]) == (kinds, " hi")


@pytest.mark.parametrize("snapshot", [False, True])
def test_a_quote_has_a_snapshot_only_when_switched(snapshot):
    event = Events("classic", quote_snapshot=snapshot).message("True?", quote=Chat().fake.messages()[0])
    assert ("quotedMessageSnapshot" in event["message"]["quotedMessageMetadata"]) is snapshot


def test_a_redelivered_message_is_learnt_once():
    chat = Chat()
    chat.hear(chat.event)
    assert [message.text for message in chat.fake.messages()] == ["@Example App Hello"]


def test_the_fake_learns_the_space_of_every_recorded_event(shared):
    for path in (shared / "payloads").glob("*.json"):
        fake, event = FakeChat(lambda: 0.0), json.loads(path.read_bytes())
        fake.hear(event)
        assert Envelope.of(event).format == path.name.split("-")[1]
        assert list(fake.spaces) in (["spaces/ExampleDM01"], ["spaces/ExampleSP01"])
