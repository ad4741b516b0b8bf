import pytest

from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import ALEX, DM, SAM, THREADED_DM, Events
from tests.sandbox.drivers import Chat, buttons, card, error, refused

NOTE = {"textInput": {"name": "note", "validation": {"characterLimit": 5}}}
ITEMS = [{"text": "A", "value": "a", "selected": True}, {"text": "B", "value": "b"}]
CHOICE = {"selectionInput": {"name": "choice", "type": "RADIO_BUTTON", "items": ITEMS}}


def with_form(event_format="addon", **fields):
    chat = Chat(event_format=event_format)
    chat.post(cardsV2=[card([NOTE, CHOICE, buttons("Send")]), card([buttons("Send")], card_id="b")], **fields)
    return chat


def submitted(event):
    inputs = (event.get("common") or event["commonEventObject"]).get("formInputs", {})
    return {name: each["stringInputs"]["value"] for name, each in inputs.items()}


@pytest.mark.parametrize("event_format", ["addon", "classic"])
def test_a_click_carries_the_values_of_its_own_card(event_format):
    chat = with_form(event_format)
    click = chat.events.click
    assert submitted(click(chat.last, "Send")) == {"choice": ["a"]}
    assert submitted(click(chat.last, "Send", form={"note": "Hi", "choice": "b"})) == {
        "note": ["Hi"],
        "choice": ["b"],
    }
    assert submitted(click(chat.last, "Send", nth=1)) == {}


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"other": "x"}, "No input"),
        ({"choice": "c"}, "offers"),
        ({"choice": ["a", "b"]}, "one choice"),
        ({"note": ["a"]}, "one string"),
        ({"note": "a\nb"}, "single line"),
        ({"note": "abcdef"}, "character limit"),
    ],
)
def test_a_person_cannot_submit_what_the_card_does_not_offer(form, words):
    chat = with_form()
    with pytest.raises(ValueError, match=words):
        chat.events.click(chat.last, "Send", form=form)


def test_a_required_input_must_be_filled_in():
    chat = with_form()
    chat.last.buttons[0]["onClick"]["action"]["requiredWidgets"] = ["note"]
    with pytest.raises(ValueError, match="requires a value"):
        chat.events.click(chat.last, "Send")


@pytest.mark.parametrize(
    ("widgets", "words"),
    [
        ([NOTE, NOTE], "name of its own"),
        ([{"textInput": {"label": "Why"}}], "name of its own"),
        ([{"selectionInput": {"name": "n", "items": ITEMS * 51}}], "at most 100"),
    ],
)
def test_malformed_inputs_are_refused(widgets, words):
    assert refused(Chat().post(cardsV2=[card(widgets)]), words)


@pytest.mark.parametrize(
    ("event_format", "reply"),
    [
        ("classic", {"text": "Sent", "actionResponse": {"type": "UPDATE_MESSAGE"}}),
        (
            "addon",
            {"hostAppDataAction": {"chatDataAction": {"updateMessageAction": {"message": {"text": "Sent"}}}}},
        ),
    ],
)
def test_a_private_form_is_its_viewers_alone_and_stays_private_when_updated(event_format, reply):
    chat = with_form(event_format, privateMessageViewer={"name": ALEX["name"]})
    with pytest.raises(ValueError, match="cannot see"):
        chat.events.click(chat.last, "Send", user=SAM)
    chat.fake.accept_reply(chat.events.click(chat.last, "Send", form={"note": "Hi"}), reply)
    assert (chat.last.text, chat.last.cards, chat.last.private_viewer) == ("Sent", [], ALEX["name"])


@pytest.mark.parametrize("event_format", ["addon", "classic"])
def test_a_quick_command_has_no_message(event_format):
    heard = Envelope.of(Events(event_format).quick_command(7, thread="spaces/Team/threads/T"))
    assert (heard.kind, heard.message, heard.thread) == ("command", {}, "spaces/Team/threads/T")
    assert heard.payload["appCommandMetadata"] == {"appCommandId": 7, "appCommandType": "QUICK_COMMAND"}


def name_thread(chat, title="Refunds", mask="thread_metadata.title", thread=""):
    return chat.call("PATCH", thread or chat.thread, {"threadMetadata": {"title": title}}, updateMask=mask)


def test_only_a_dm_of_separate_conversations_has_titles():
    chat = Chat(THREADED_DM)
    name_thread(chat)
    assert chat.fake.spaces[chat.space].titles == {chat.thread: "Refunds"}
    assert error(name_thread(Chat(DM))) == error(name_thread(Chat())) == (400, "FAILED_PRECONDITION")


def test_a_title_needs_its_mask_a_thread_and_at_most_1024_characters():
    chat = Chat(THREADED_DM)
    assert refused(name_thread(chat, mask="title"), "updateMask")
    assert refused(name_thread(chat, "x" * 1025), "1024")
    assert name_thread(chat, thread=chat.thread + "x").status == 404
