"""Builds the body of the HTTP response to a Chat event.

The response must match the event's format: that of a classic Chat app, or that of a Workspace add-on.

Google doesn't say which markup Chat applies to a response's text. So `text` must be the bridge's own wording,
without markup. Text from users or the assistant goes in card widgets, which escape it.
"""

from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.events import Event

NOTHING: Json = {}


def public(event: Event, text: str, *widgets: cards.Widget) -> Json:
    """Reply with a message that everyone in the space sees."""
    return _in_format(event, _message(text, widgets))


def private(event: Event, text: str, *widgets: cards.Widget) -> Json:
    """Reply so that only the sender sees it: in a dialog if the event expects one, or else in a message."""
    if event.opens_dialog:
        return dialog(event, cards.paragraph(text), *widgets)
    if not event.user.name:  # a private message needs someone to be shown to
        return NOTHING
    return _in_format(event, _message(text, widgets) | {"privateMessageViewer": {"name": event.user.name}})


def in_place(event: Event, text: str, *widgets: cards.Widget) -> Json:
    """Reply to a click by replacing the message that was clicked."""
    message = _message(text, widgets)
    if event.addon:
        return {"hostAppDataAction": {"chatDataAction": {"updateMessageAction": {"message": message}}}}
    return message | {"actionResponse": {"type": "UPDATE_MESSAGE"}}


def dialog(event: Event, *widgets: cards.Widget) -> Json:
    """Open a dialog with these widgets."""
    card = {"sections": cards.sections(widgets)}
    if event.addon:
        return {"action": {"navigations": [{"pushCard": card}]}}
    return {"actionResponse": {"type": "DIALOG", "dialogAction": {"dialog": {"body": card}}}}


def close_dialog(event: Event) -> Json:
    """Return the reply that closes the person's open dialog."""
    if event.addon:
        return {"action": {"navigations": [{"endNavigation": {"action": "CLOSE_DIALOG"}}]}}
    return {"actionResponse": {"type": "DIALOG", "dialogAction": {"actionStatus": {"statusCode": "OK"}}}}


def sign_in_prompt(event: Event, url: str) -> Json:
    """Return the reply that makes Chat show the sender its built-in prompt to sign in at `url`."""
    if event.addon:
        return {"basicAuthorizationPrompt": {"authorizationUrl": url, "resource": "CX Agent Studio"}}
    return {"actionResponse": {"type": "REQUEST_CONFIG", "url": url}}


def _message(text: str, widgets: tuple[cards.Widget, ...]) -> Json:
    message: Json = {"text": text}
    if widgets:
        message["cardsV2"] = [cards.card(card_id="reply", sections=cards.sections(widgets))]
    return message


def _in_format(event: Event, message: Json) -> Json:
    if event.addon:
        return {"hostAppDataAction": {"chatDataAction": {"createMessageAction": {"message": message}}}}
    return message
