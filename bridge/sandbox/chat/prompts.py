"""Reads an app's request that Chat show a person a private sign-in prompt.

The app makes this request in its HTTP response to an event, in the format of a classic app or of an add-on.
After the sign-in, the browser visits the event's return URL, and Chat delivers the event again.
"""

from dataclasses import dataclass
from typing import Any

from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.chat import rules
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.chat.switches import ChatSwitches

RETURN_PATH = "/api/bot_config_complete"


@dataclass(eq=False)
class Prompt:
    """A private message in which Chat asks one person to sign in."""

    url: str  # the sign-in page that the prompt links to
    user: Json  # the only person who sees the prompt
    event: Json  # the event that Chat delivers again after the sign-in
    return_url: str
    completed: bool = False


def read_prompt(event: Json, reply: Any, switches: ChatSwitches) -> Prompt | None:
    """Return the sign-in prompt that a reply asks for, or None if it is another kind of reply."""
    envelope = Envelope.of(event)
    url = _classic_url(reply) if envelope.format == "classic" else _addon_url(reply)
    if url is None:
        return None
    if not url.startswith(("https://", "http://")):
        raise Refusal(400, "A sign-in prompt needs a URL.")
    if not envelope.return_url and switches.prompt_without_return == "refused":
        raise Refusal(400, "Only an event with a return URL can be answered with a sign-in prompt.")
    return Prompt(url, envelope.user, event, envelope.return_url)


def _classic_url(reply: Any) -> str | None:
    if string_at(reply, "actionResponse", "type") != "REQUEST_CONFIG":
        return None
    rules.schemas().check("Message", reply, "the reply to a classic event")
    if len(reply) > 1:
        raise Refusal(400, "A sign-in prompt excludes any text or card.")
    return string_at(reply, "actionResponse", "url")


def _addon_url(reply: Any) -> str | None:
    if "basicAuthorizationPrompt" not in object_at(reply):
        return None
    prompt = object_at(reply, "basicAuthorizationPrompt")
    if (
        len(reply) > 1
        or prompt.keys() != {"authorizationUrl", "resource"}
        or not string_at(prompt, "resource")
    ):
        raise Refusal(400, "A basicAuthorizationPrompt comes alone, with an authorizationUrl and a resource.")
    return string_at(prompt, "authorizationUrl")
