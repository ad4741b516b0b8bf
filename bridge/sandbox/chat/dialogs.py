"""Simulates Google Chat's dialogs (pop-up forms) for the fake Chat.

An app opens, changes or closes a dialog only through its synchronous reply, which is its HTTP response to an
event. The reply's JSON differs between classic Chat apps and Workspace add-ons, and both are checked here.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.chat import rules
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.chat.state import Content


@dataclass(kw_only=True)
class Dialog(Content):
    """A dialog that a person asked for. It has one card, or none if the app declined to open it."""

    opened_by: Envelope = field(repr=False)
    open: bool = True
    notice: str = ""  # the latest error or notification

    @property
    def user(self) -> Json:
        """The person who sees the dialog."""
        return self.opened_by.user


class _Step(NamedTuple):
    """The effect of a reply on a dialog: a card to show, whether the dialog closes, and a notice to show."""

    card: Json | None
    closes: bool
    notice: str


class Dialogs:
    """Holds every dialog, and applies the replies that concern them."""

    def __init__(self) -> None:
        self.all: list[Dialog] = []

    def latest(self, user: Json) -> Dialog | None:
        """Return the person's newest dialog, whether it is open or closed."""
        return next((each for each in reversed(self.all) if each.user["name"] == user.get("name")), None)

    def close(self, user: Json) -> None:
        """Close the person's dialog, if one is open."""
        dialog = self.latest(user)
        if dialog and dialog.open:
            dialog.open, dialog.notice = False, ""

    def accept(self, event: Envelope, reply: Any) -> bool:
        """Apply a reply that opens, changes or closes a dialog. Return False for any other kind of reply."""
        step = _read_classic(reply) if event.format == "classic" else _read_addon(reply)
        if step is None:
            if event.dialog == "REQUEST_DIALOG":
                raise Refusal(400, "A request for a dialog is answered with a dialog, or with why not.")
            if event.dialog == "SUBMIT_DIALOG" and reply == {}:
                raise Refusal(400, "A submitted dialog is answered with a step, a close or a message.")
            return False
        if not event.dialog or (event.dialog == "CANCEL_DIALOG" and step.card is not None):
            raise Refusal(400, "Only a request for a dialog, or its submit, can be answered with one.")
        content = Content(cards=[] if step.card is None else [{"card": step.card}])
        rules.check_cards(content)
        rules.drop_excess_widgets(content)
        dialog = self.latest(event.user)
        if dialog is None or event.dialog == "REQUEST_DIALOG":
            self.close(event.user)
            dialog = Dialog(opened_by=event, open=bool(content.cards))
            self.all.append(dialog)
        if content.cards:
            dialog.show(content)
        if step.closes:
            dialog.open = False
        dialog.notice = step.notice
        return True


def _read_classic(reply: Any) -> _Step | None:
    """Parse a classic app's reply, or return None if the reply isn't about a dialog."""
    response = object_at(reply, "actionResponse")
    if response.get("type") != "DIALOG" and "dialogAction" not in response:
        return None
    rules.schemas().check("Message", reply, "the reply to a classic event")
    action = response.get("dialogAction", {})
    if reply != {"actionResponse": {"type": "DIALOG", "dialogAction": action}} or not action:
        raise Refusal(400, "A dialogAction has the type DIALOG, comes alone, and has a dialog or a status.")
    card = object_at(action, "dialog", "body") if "dialog" in action else None
    succeeded = object_at(action, "actionStatus").get("statusCode", "OK") == "OK"
    notice = string_at(action, "actionStatus", "userFacingMessage")
    return _Step(card, closes=card is None and succeeded, notice=notice)


def _read_addon(reply: Any) -> _Step | None:
    """Parse an add-on's reply, or return None if the reply isn't about a dialog."""
    if "action" not in object_at(reply):
        return None
    rules.schemas().check("RenderActions", reply, "the reply to an add-on event")
    navigations = reply["action"].get("navigations", [])
    notice = string_at(reply, "action", "notification", "text")
    is_empty = not navigations and not notice
    if is_empty or len(navigations) > 1 or any(len(each) != 1 for each in navigations):
        raise Refusal(400, "An action has one navigation of one kind, or a notification, or both.")
    navigation = navigations[0] if navigations else {}
    card = navigation.get("pushCard", navigation.get("updateCard"))
    return _Step(card, closes="endNavigation" in navigation, notice=notice)
