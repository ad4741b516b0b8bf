import pytest

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import ALEX, SAM
from tests.sandbox.drivers import Chat, buttons, card

FORM = card([{"textInput": {"name": "question"}}, buttons("Ask")])["card"]


def classic(action):
    return {"actionResponse": {"type": "DIALOG", "dialogAction": action}}


REPLIES = {
    "classic": {
        "open": classic({"dialog": {"body": FORM}}),
        "close": classic({"actionStatus": {"statusCode": "OK", "userFacingMessage": "Sent"}}),
        "error": classic({"actionStatus": {"statusCode": "INVALID_ARGUMENT", "userFacingMessage": "No"}}),
        "message": {"text": "Hi"},
        "empty": classic({"dialog": {"body": {}}}),
        "mixed": classic({"dialog": {"body": FORM}}) | {"text": "Hi"},
    },
    "addon": {
        "open": {"action": {"navigations": [{"pushCard": FORM}]}},
        "close": {
            "action": {
                "navigations": [{"endNavigation": {"action": "CLOSE_DIALOG"}}],
                "notification": {"text": "Sent"},
            }
        },
        "error": {"action": {"notification": {"text": "No"}}},
        "message": {
            "hostAppDataAction": {"chatDataAction": {"createMessageAction": {"message": {"text": "Hi"}}}}
        },
        "empty": {"action": {"navigations": [{"pushCard": {}}]}},
        "mixed": {"action": {"navigations": [{"pushCard": FORM}]}, "text": "Hi"},
    },
}


@pytest.fixture(params=REPLIES)
def chat(request):
    return Chat(event_format=request.param)


def answer(chat, event, kind):
    if chat.events.format == "classic":
        schemas("chat.v1").check("DeprecatedEvent", event)
    chat.hear(event)
    chat.fake.accept_reply(event, REPLIES[chat.events.format].get(kind, {}))
    return Envelope.of(event)


def action(chat, **options):
    return chat.events.message_action(7, chat.fake.post_as(SAM, "/help me", chat.thread), **options)


def test_an_action_brings_its_message_and_opens_a_dialog_for_one_person(chat):
    heard = answer(chat, action(chat), "open")
    assert (heard.kind, heard.user, heard.thread) == ("command", ALEX, chat.thread)
    assert heard.payload["appCommandMetadata"] == {"appCommandId": 7, "appCommandType": "MESSAGE_ACTION"}
    assert (heard.message["text"], heard.message["sender"]["name"]) == ("/help me", SAM["name"])
    assert (chat.fake.dialog(ALEX).cards, chat.fake.dialog(SAM)) == ([{"card": FORM}], None)


@pytest.mark.parametrize(
    ("kind", "is_open", "notice"),
    [("close", False, "Sent"), ("error", True, "No"), ("open", True, ""), ("message", False, "")],
)
def test_what_a_submits_reply_does(chat, kind, is_open, notice):
    answer(chat, action(chat), "open")
    [dialog] = chat.fake.dialogs
    submit = chat.events.submit(dialog, "Ask", form={"question": "Why?"})
    heard = answer(chat, submit, kind)
    assert (heard.kind, heard.dialog, heard.message) == ("click", "SUBMIT_DIALOG", {})
    common = submit.get("common") or submit["commonEventObject"]
    assert common["formInputs"] == {"question": {"stringInputs": {"value": ["Why?"]}}}
    assert (dialog.open, dialog.notice, chat.fake.refusals) == (is_open, notice, [])


@pytest.mark.parametrize("kind", ["message", "nothing", "empty", "mixed"])
def test_a_request_for_a_dialog_takes_a_sound_one(chat, kind):
    answer(chat, action(chat), kind)
    assert (len(chat.fake.refusals), chat.fake.dialogs, chat.fake.app_messages()) == (1, [], [])


def test_a_dialog_opens_only_where_one_was_asked_for_and_in_the_events_format(chat):
    answer(chat, action(chat, dialog=False), "open")
    chat.fake.accept_reply(
        action(chat), REPLIES["addon" if chat.events.format == "classic" else "classic"]["open"]
    )
    assert (len(chat.fake.refusals), chat.fake.dialogs) == (2, [])


def test_a_button_opens_one_and_its_person_dismisses_it(chat):
    widget = buttons("More")
    widget["buttonList"]["buttons"][0]["onClick"]["action"]["interaction"] = "OPEN_DIALOG"
    chat.post(accessoryWidgets=[widget])
    answer(chat, chat.events.click(chat.last, "More"), "open")
    dialog = chat.fake.dialog(ALEX)
    assert answer(chat, chat.events.dismiss(dialog), "nothing").message["name"] == chat.last.name
    with pytest.raises(ValueError, match="closed"):
        chat.events.submit(dialog, "Ask")
    assert chat.fake.refusals == []
