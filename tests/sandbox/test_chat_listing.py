import pytest

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import Caller
from bridge.sandbox.base.wire import Request, timestamp
from bridge.sandbox.chat import FakeChat
from bridge.sandbox.chat.fake import BOT_SCOPE, READ_SCOPE
from bridge.sandbox.events import SAM, SPACE
from tests.sandbox.drivers import Chat, refused


def listed(chat, **query):
    reply = chat.call("GET", f"{chat.space}/messages", **query).body
    schemas("chat.v1").check("ListMessagesResponse", reply)
    rest = listed(chat, **query | {"pageToken": reply["nextPageToken"]}) if "nextPageToken" in reply else []
    return reply.get("messages", []) + rest


def test_a_thread_is_listed_without_private_messages_or_addresses():
    chat = Chat(page_size=2)
    in_thread = {"thread": {"name": chat.thread}, "query": {"messageReplyOption": "REPLY_MESSAGE_OR_FAIL"}}
    chat.post("Public", **in_thread)
    chat.post("Private", privateMessageViewer={"name": SAM["name"]}, **in_thread)
    chat.hear(chat.events.slash_command("/help", 1, thread=chat.thread))
    chat.fake.post_as(SAM, "Aside", chat.thread)
    chat.fake.delete_message(chat.fake.post_as(SAM, "Gone", chat.thread).name)
    chat.fake.post_as(SAM, "Elsewhere", SPACE)
    messages = listed(chat, filter=f"thread.name = {chat.thread}")
    assert [each["text"] for each in messages] == ["@Example App Hello", "Public", "Aside"]
    assert messages[0]["argumentText"] == " Hello"
    assert messages[2]["sender"] == {"name": SAM["name"], "displayName": "Sam Example", "type": "HUMAN"}
    later = f'create_time > "{timestamp(1000)}" AND thread.name = {chat.thread}'
    assert listed(chat, filter=later, orderBy="create_time DESC") == messages[:0:-1]
    assert chat.call("GET", f"{chat.space}/messages", filter=f'create_time < "{timestamp(1)}"').body == {}


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"filter": 'thread.name = "spaces/Team/threads/A"'}, "unquoted"),
        ({"filter": f'create_time >= "{timestamp(1)}"'}, "A filter takes"),
        (
            {"filter": "thread.name = spaces/Team/threads/A AND thread.name = spaces/Team/threads/B"},
            "at most",
        ),
        ({"orderBy": "name"}, "orderBy"),
    ],
)
def test_a_bad_query_is_refused(query, words):
    assert refused(Chat().call("GET", "spaces/Team/messages", **query), words)


@pytest.mark.parametrize(
    ("scope", "approved", "causes"),
    [
        (BOT_SCOPE, True, ["earned", "circumstance", None]),
        (READ_SCOPE, False, ["circumstance", "circumstance", "earned"]),
        (READ_SCOPE, True, [None, None, "earned"]),
    ],
)
def test_other_peoples_messages_take_the_scope_and_an_approval(scope, approved, causes):
    fake = FakeChat(lambda: 0.0, None, lambda token: Caller("app@example.com", frozenset({token})))
    fake.switches.reading_approved = approved
    aside = fake.post_as(SAM, "Aside", SPACE)
    for path in ("spaces/Team/messages", aside.name, "spaces/Team"):
        fake.handle(Request("GET", f"/v1/{path}", {}, {"authorization": f"Bearer {scope}"}))
    assert [call.cause for call in fake.calls] == causes
