from urllib.parse import parse_qsl, urlsplit

import pytest

from bridge.sandbox.base.wire import Request
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import ALEX
from tests.sandbox.drivers import Chat, buttons

URL = "https://bridge.example.com/sign-in"
PROMPTS = {
    "classic": {"actionResponse": {"type": "REQUEST_CONFIG", "url": URL}},
    "addon": {"basicAuthorizationPrompt": {"authorizationUrl": URL, "resource": "Example"}},
}


def visit(chat, url):
    parts = urlsplit(url)
    return chat.fake.handle(Request("GET", parts.path, dict(parse_qsl(parts.query)))).status


@pytest.mark.parametrize("event_format", PROMPTS)
def test_the_return_url_brings_the_prompted_event_again_once(event_format):
    chat = Chat(event_format=event_format)
    chat.fake.accept_reply(chat.event, PROMPTS[event_format])
    [prompt] = chat.fake.prompts
    assert (prompt.url, prompt.user, chat.fake.app_messages(), chat.fake.redeliveries) == (URL, ALEX, [], [])
    assert [visit(chat, prompt.return_url) for _ in range(2)] == [200, 200]
    assert prompt.completed is True
    assert chat.fake.redeliveries == [chat.event]


def test_the_return_url_of_an_event_without_a_prompt_brings_nothing():
    chat = Chat()
    chat.fake.accept_reply(chat.events.message("Other"), PROMPTS["addon"])
    assert (visit(chat, Envelope.of(chat.event).return_url), chat.fake.redeliveries) == (404, [])


@pytest.mark.parametrize(
    ("event_format", "reply"),
    [
        ("classic", PROMPTS["addon"]),
        ("addon", PROMPTS["classic"]),
        ("classic", PROMPTS["classic"] | {"text": "Sign in"}),
        ("classic", {"actionResponse": {"type": "REQUEST_CONFIG"}}),
        ("addon", {"basicAuthorizationPrompt": {"authorizationUrl": URL}}),
    ],
)
def test_a_malformed_prompt_is_refused(event_format, reply):
    chat = Chat(event_format=event_format)
    chat.fake.accept_reply(chat.event, reply)
    assert (chat.fake.prompts, chat.cause) == ([], "earned")


@pytest.mark.parametrize(("switch", "shown"), [("refused", 0), ("shown", 1)])
def test_a_prompt_in_reply_to_a_click(switch, shown):
    chat = Chat(prompt_without_return=switch)
    chat.post(accessoryWidgets=[buttons()])
    chat.fake.accept_reply(chat.events.click(chat.last, "Stop"), PROMPTS["addon"])
    assert (len(chat.fake.prompts), len(chat.fake.refusals)) == (shown, 1 - shown)
