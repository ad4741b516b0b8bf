"""Google's own client libraries, pointed at the sandbox."""

import pytest
from google.api_core.exceptions import BadRequest
from google.oauth2.credentials import Credentials

from bridge.sandbox.base.service import CLOUD_SCOPE
from bridge.sandbox.chat.fake import BOT_SCOPE
from bridge.sandbox.events import SPACE, thread_of
from bridge.sandbox.testbed.harness import APP
from bridge.sandbox.testbed.process import loopback_session


def test_google_apps_chat_posts_edits_reads_and_deletes(harness, monkeypatch):
    chat = pytest.importorskip("google.apps.chat_v1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    harness.chat.switches.writes_per_second = float("inf")
    client = chat.ChatServiceClient(
        credentials=Credentials(harness.sandbox.tokens.issue(BOT_SCOPE)),
        transport="rest",
        client_options={"api_endpoint": harness.sandbox.url},
    )
    harness.chat.hear(event := harness.events.message("Hello"))
    button = {"text": "Open", "type_": "FILLED", "on_click": {"open_link": {"url": "https://example.com/"}}}
    message = {
        "text": "**Hi**",
        "markup_syntax": "MARKUP_SYNTAX_MARKDOWN",
        "thread": {"name": thread_of(event)},
        "accessory_widgets": [{"button_list": {"buttons": [button]}}],
    }
    request = {"parent": SPACE["name"], "message": message, "message_reply_option": "REPLY_MESSAGE_OR_FAIL"}
    name = client.create_message(request).name
    [posted] = harness.chat.app_messages()
    assert (posted.readable, posted.thread, posted.buttons[0]["type"]) == ("Hi", thread_of(event), "FILLED")

    client.update_message(message={"name": name, "text": "Bye"}, update_mask={"paths": ["text"]})
    assert client.get_message(name=name).text == "Bye"
    assert client.get_space(name=SPACE["name"]).space_type.name == "SPACE"
    client.delete_message(name=name)
    assert (harness.chat.app_messages(), harness.refusals) == ([], [])

    silent = {"create_message_notification_options": {"notification_type": "NOTIFICATION_TYPE_SILENT"}}
    with pytest.raises(BadRequest, match="A silent message can't"):
        client.create_message(request | silent)
    with pytest.raises(BadRequest, match="markupSyntax"):
        client.create_message(request | {"message": message | {"markup_syntax": 99}})


@pytest.mark.parametrize(("in_query", "status"), [("s1", 200), ("s2", 400)])
def test_a_sessions_id_may_be_repeated_in_the_query(harness, in_query, status):
    with loopback_session() as http:
        reply = http.post(
            f"{harness.sandbox.url}/v1beta/{APP}/assistantSessions",
            params={"assistantSessionId": in_query, "$alt": "json"},
            json={"assistantSessionId": "s1"},
            headers={"Authorization": f"Bearer {harness.sandbox.tokens.issue(CLOUD_SCOPE)}"},
        )
    assert (reply.status_code, len(harness.assistant.sessions)) == (status, status == 200)
