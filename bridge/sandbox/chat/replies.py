"""Applies an app's synchronous reply (its HTTP response to an event) to the fake Chat.

The reply can post a message, or update the message that was clicked. Its JSON differs between classic Chat
apps and Workspace add-ons. A `Refusal` with `cause="circumstance"` is an error that isn't the app's mistake.
"""

from typing import Any

from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.chat import rules
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.chat.messages import MessageMethods
from bridge.sandbox.chat.state import Space
from bridge.sandbox.chat.switches import ChatSwitches

_ADDON_ACTIONS = {"createMessageAction": "NEW_MESSAGE", "updateMessageAction": "UPDATE_MESSAGE"}


def apply_reply(
    event: Envelope,
    reply: Any,
    space: Space | None,
    messages: MessageMethods,
    switches: ChatSwitches,
    now: float,
) -> None:
    """Post or update the message in a synchronous reply, or raise a `Refusal` if Chat would not."""
    action, body = _read_classic(reply) if event.format == "classic" else _read_addon(reply)
    if space is None or event.kind == "removed":
        raise Refusal(400, "Nothing can be posted in reply to a removal, or to an event with no space.")
    if not space.member:
        raise Refusal(403, "This Chat app is not a member of this space.", cause="circumstance")
    if "elements" in body:
        raise Refusal(400, "A synchronous reply cannot carry citations or sources.")
    if switches.reply_markup == "app_setting":  # Chat uses the app's configured syntax, not the reply's
        body = {key: value for key, value in body.items() if key != "markupSyntax"}
    if action == "NEW_MESSAGE":
        posted = messages.post(space, body, event.thread, now)
        posted.synchronous = True
        return
    clicked = space.by_name.get(string_at(event.message, "name"))
    if event.kind != "click" or clicked is None or not clicked.from_app:
        raise Refusal(400, "Only a click on the app's own message can be answered with an update.")
    messages.edit(clicked, body)


def _read_classic(reply: Any) -> tuple[str, Json]:
    """Return the action (NEW_MESSAGE or UPDATE_MESSAGE) and the message of a classic app's reply."""
    rules.schemas().check("Message", reply, "the reply to a classic event")
    action = string_at(reply, "actionResponse", "type") or "NEW_MESSAGE"
    if action not in _ADDON_ACTIONS.values():
        raise Refusal(501, f"The sandbox does not imitate the reply type {action}.")
    return action, {key: value for key, value in reply.items() if key != "actionResponse"}


def _read_addon(reply: Any) -> tuple[str, Json]:
    """Return the action (NEW_MESSAGE or UPDATE_MESSAGE) and the message of an add-on's reply."""
    for key, action in _ADDON_ACTIONS.items():
        body = object_at(reply, "hostAppDataAction", "chatDataAction", key, "message")
        # The reply must consist of this one action, with no other key at any level.
        if reply == {"hostAppDataAction": {"chatDataAction": {key: {"message": body}}}}:
            rules.schemas().check("Message", body, f"{key}.message")
            return action, body
    raise Refusal(
        400, f"An add-on replies with hostAppDataAction.chatDataAction: {' or '.join(_ADDON_ACTIONS)}."
    )
