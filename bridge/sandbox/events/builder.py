"""Builds the events that Google Chat posts to an app, for tests and for the playground.

Chat has two event formats: "classic" for a classic Chat app, and "addon" for a Workspace add-on.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bridge.sandbox.base.wire import Clock, Json, timestamp
from bridge.sandbox.chat.dialogs import Dialog
from bridge.sandbox.chat.envelope import RETURN_URL_KEYS, Envelope, Format
from bridge.sandbox.chat.formatted_text import CHAT_SYNTAX, MARKDOWN_SYNTAX, as_markdown, as_read
from bridge.sandbox.chat.forms import Form, form_inputs
from bridge.sandbox.chat.prompts import RETURN_PATH
from bridge.sandbox.chat.state import APP_USER, Content, Message, Stream, buttons_in
from bridge.sandbox.events.content import chip_annotations, text_range
from bridge.sandbox.events.people import ALEX, DM, SPACE, direct_chat

ENDPOINT_URL = "https://bridge.example.com/"

_PAYLOAD_KEYS = {
    "MESSAGE": "messagePayload",
    "APP_COMMAND": "appCommandPayload",
    "ADDED_TO_SPACE": "addedToSpacePayload",
    "REMOVED_FROM_SPACE": "removedFromSpacePayload",
    "CARD_CLICKED": "buttonClickedPayload",
    "SYSTEM_COMMAND": "systemCommandPayload",
}


def thread_of(event: Json) -> str:
    """Return the name of an event's thread."""
    return Envelope.of(event).thread


def _dialog_fields(kind: str) -> Json:
    return {"isDialogEvent": True, "dialogEventType": kind}


def _check_visible(message: Message, user: Json) -> None:
    if message.deleted or message.private_viewer not in ("", user["name"]):
        raise ValueError(f"{user['name']} cannot see {message.name}")


@dataclass
class Events:
    """Builds the events that Chat posts to an app, in the add-on or the classic format.

    Each message gets a new name. To redeliver an event, deliver the same one again. The fields after `url`
    choose a behaviour where Google's documents are silent.
    """

    format: Format = "addon"
    clock: Clock = time.time
    url: str = ENDPOINT_URL
    # The unit in which an annotation's start and length are measured.
    offset_unit: Literal["utf16", "code_points"] = "utf16"
    # How Chat markup writes a mention: by name, as in recorded events, or by id, as documented.
    formatted_mention: Literal["name", "id"] = "name"
    # Whether a quote comes with a snapshot of the quoted message.
    quote_snapshot: Literal[False, True] = False
    # Whether a message action includes the email address of the chosen message's sender.
    chosen_sender_email: Literal[False, True] = False
    # Whether the submit of a dialog that a message action opened includes that message.
    submit_has_message: Literal[False, True] = False
    # The markup syntax that the app is registered for.
    markup: Literal["markdown", "chat"] = "markdown"
    _message_count: int = field(default=0, init=False)
    _return_url_count: int = field(default=0, init=False)
    _spaces: dict[str, Json] = field(default_factory=dict, init=False)

    def message(
        self,
        text: str,
        *,
        space: Json = SPACE,
        thread: str = "",
        user: Json = ALEX,
        before_mention: str = "",
        quote: Message | None = None,
        forward: Json | None = None,
        attachments: Sequence[Json] = (),
        gifs: Sequence[str] = (),
        formatted: str | None = None,
        chips: Sequence[Json] = (),
    ) -> Json:
        """Build a person's message. Outside a DM, the text follows a mention of the app.

        `before_mention` is any text in front of that mention. `formatted` is the text with its styles in
        Chat's markup, which is translated if the app uses Markdown. `chips` are smart chips (rich links).
        """
        if space.get("singleUserBotDm"):
            message = self._message(text, text, space, thread, user)
        else:
            message = self._mention(text, before_mention, "MENTION", space, thread, user)
        if formatted is not None:
            mention = message.get("text", "").removesuffix(text)
            if self.formatted_mention == "id":
                mention = mention.replace(f"@{APP_USER['displayName']}", f"<{APP_USER['name']}>")
            message["formattedText"] = mention + formatted
        if links := chip_annotations(message.get("text", ""), chips, self.offset_unit):
            message["annotations"] = message.get("annotations", []) + links
        if quote:
            snapshot = {"sender": quote.sender.get("displayName", ""), "text": quote.text}
            extra = {"quotedMessageSnapshot": snapshot} if self.quote_snapshot else {}
            message["quotedMessageMetadata"] = {"name": quote.name, **extra}
        if forward:
            message["quotedMessageMetadata"] = forward
        if attachments:
            message["attachment"] = [
                {"name": f"{message['name']}/attachments/{number}"} | attachment
                for number, attachment in enumerate(attachments, 1)
            ]
        if gifs:
            message["attachedGifs"] = [{"uri": uri} for uri in gifs]
        return self._event("MESSAGE", user, {"space": space, "message": self._in_app_syntax(message)})

    def dm(self, text: str, *, thread: str = "", user: Json = ALEX) -> Json:
        """Build a message in the direct chat `DM`."""
        return self.message(text, space=DM, thread=thread, user=user)

    direct_chat = staticmethod(direct_chat)

    def slash_command(
        self,
        command: str,
        command_id: int,
        text: str = "",
        *,
        space: Json = SPACE,
        thread: str = "",
        user: Json = ALEX,
    ) -> Json:
        """Build a slash command, such as "/help", with `text` after it."""
        arguments = f" {text}" if text else ""
        message = self._message(command + arguments, arguments, space, thread, user)
        number = self._number(command_id) if self.format == "addon" else str(command_id)
        invoked = {"bot": APP_USER, "type": "INVOKE", "commandName": command, "commandId": number}
        annotation = self._annotation("SLASH_COMMAND", before="", covered=command)
        message["annotations"] = [annotation | {"slashCommand": invoked}]
        message["slashCommand"] = {"commandId": number}
        metadata = {"appCommandId": self._number(command_id), "appCommandType": "SLASH_COMMAND"}
        payload = {"space": space, "message": self._in_app_syntax(message), "appCommandMetadata": metadata}
        return self._event("MESSAGE", user, payload, key="appCommandPayload")

    def quick_command(
        self, command_id: int, *, space: Json = SPACE, thread: str = "", user: Json = ALEX
    ) -> Json:
        """Build a command chosen from Chat's menu. Such an event has no message for the app to reply to."""
        metadata = {"appCommandId": self._number(command_id), "appCommandType": "QUICK_COMMAND"}
        payload = {"space": space, "appCommandMetadata": metadata}
        return self._event("APP_COMMAND", user, payload | ({"thread": {"name": thread}} if thread else {}))

    def message_action(
        self, command_id: int, message: Message, *, user: Json = ALEX, dialog: bool = True
    ) -> Json:
        """Build a command chosen from a message's menu. `dialog` is the command's `dialogEnabled`."""
        _check_visible(message, user)
        space = self._space(message.space)
        chosen = as_read(message, self._syntax) | {"space": space}
        if self.chosen_sender_email:
            chosen["sender"] = message.sender
        metadata = {"appCommandId": self._number(command_id), "appCommandType": "MESSAGE_ACTION"}
        payload = {
            "space": space,
            "message": chosen,
            "thread": chosen["thread"],
            "appCommandMetadata": metadata,
        }
        return self._event(
            "APP_COMMAND", user, payload | (_dialog_fields("REQUEST_DIALOG") if dialog else {})
        )

    def added(self, *, space: Json = SPACE, user: Json = ALEX) -> Json:
        """Build the event for the app being added to a space."""
        return self._event("ADDED_TO_SPACE", user, {"space": space})

    def added_by_mention(self, text: str, *, space: Json = SPACE, user: Json = ALEX) -> list[Json]:
        """Build the events for a mention that adds the app: one for a classic app, two for an add-on."""
        message = self._mention(text, before="", kind="ADD", space=space, thread="", user=user)
        payload = {"space": space, "message": self._in_app_syntax(message)}
        if self.format == "classic":
            return [self._event("ADDED_TO_SPACE", user, payload)]
        added = self._event("ADDED_TO_SPACE", user, {"space": space, "interactionAdd": True})
        return [added, self._event("MESSAGE", user, payload)]

    def removed(self, *, space: Json = SPACE, user: Json = ALEX) -> Json:
        """Build the event for the app being removed from a space."""
        return self._event("REMOVED_FROM_SPACE", user, {"space": space})

    def stop(self, stream: Stream, *, with_user_and_space: bool = False) -> Json:
        """Build a press of Chat's own Stop button, which only the person who asked can press."""
        payload: Json = {"systemCommandMetadata": {"cancelStream": {"streamMessage": stream.name}}}
        # A stream is a message that the app is still writing. Its `anchor` is the question that it answers.
        if not with_user_and_space:
            return self._event("SYSTEM_COMMAND", user=None, payload=payload)
        return self._event(
            "SYSTEM_COMMAND", stream.anchor.sender, payload | {"space": self._space(stream.space)}
        )

    def click(
        self, message: Message, label: str, *, user: Json = ALEX, form: Form | None = None, nth: int = 0
    ) -> Json:
        """Build a click on the nth button with that label, with `form` filled into its card's inputs.

        Raises ValueError if a person could not do that, or if the click would not reach the app.
        """
        _check_visible(message, user)
        card, action = self._find_action(message, label, nth)
        space = self._space(message.space)
        clicked = message.resource() | {"space": space, "createTime": timestamp(message.created)}
        payload = {"space": space, "message": clicked}
        if action.get("interaction") == "OPEN_DIALOG":
            payload |= _dialog_fields("REQUEST_DIALOG")
        return self._click(card, action, form, user, payload)

    def submit(self, dialog: Dialog, label: str, *, form: Form | None = None, nth: int = 0) -> Json:
        """Build a click on a dialog's button, by the person who has the dialog open. See `click`."""
        payload = self._dialog_payload(dialog, "SUBMIT_DIALOG")
        card, action = self._find_action(dialog, label, nth)
        return self._click(card, action, form, dialog.user, payload)

    def dismiss(self, dialog: Dialog) -> Json:
        """Build a click on a dialog's close icon."""
        return self._event("CARD_CLICKED", dialog.user, self._dialog_payload(dialog, "CANCEL_DIALOG"))

    def _dialog_payload(self, dialog: Dialog, kind: str) -> Json:
        if not dialog.open:
            raise ValueError("The dialog is closed")
        opener = dialog.opened_by
        message = {"message": opener.message} if opener.kind == "click" or self.submit_has_message else {}
        return {"space": opener.space, **message, **_dialog_fields(kind)}

    def _click(self, card: Json, action: Json, form: Form | None, user: Json, payload: Json) -> Json:
        pairs = action.get("parameters", [])
        common: Json = {}  # fields for the event's commonEventObject
        if pairs:
            common["parameters"] = {pair["key"]: pair.get("value", "") for pair in pairs}
        if inputs := form_inputs(card, action, form or {}):
            common["formInputs"] = inputs
        if self.format == "classic":
            common["invokedFunction"] = action["function"]
            payload["action"] = {"actionMethodName": action["function"], "parameters": pairs}
        return self._event("CARD_CLICKED", user, payload, common)

    def _find_action(self, message: Content, label: str, nth: int) -> tuple[Json, Json]:
        """Return the card that holds a button, and the button's action."""
        holders = [*message.cards, *message.accessory_widgets]
        found = [(card, each) for card in holders for each in buttons_in(card) if each.get("text") == label]
        if len(found) <= nth:
            raise ValueError(
                f"No button {label!r} among {[button.get('text') for button in message.buttons]}"
            )
        card, button = found[nth]
        if button.get("disabled") or "action" not in button["onClick"]:
            raise ValueError(f"The button {label!r} is disabled or a link, so it sends no event")
        action: Json = button["onClick"]["action"]
        if self.format == "addon" and action["function"] != self.url:
            raise ValueError(f"An add-on's button calls the endpoint {self.url}, not {action['function']!r}")
        return card, action

    @property
    def _syntax(self) -> str:
        return MARKDOWN_SYNTAX if self.markup == "markdown" else CHAT_SYNTAX

    def _in_app_syntax(self, message: Json) -> Json:
        """Put a message that is in Chat's markup, and any that it forwards, into the app's syntax."""
        if self.markup == "markdown":
            message = as_markdown(message)
            quoted = message.get("quotedMessageMetadata", {})
            if "formattedText" in quoted.get("quotedMessageSnapshot", {}):
                snapshot = as_markdown(quoted["quotedMessageSnapshot"])
                message = message | {"quotedMessageMetadata": quoted | {"quotedMessageSnapshot": snapshot}}
        return message | {"markupSyntax": self._syntax}

    def _space(self, name: str) -> Json:
        return self._spaces.get(name, {"name": name})

    def _number(self, value: int) -> float:
        """Return a number as the event format writes it. Add-on events write whole numbers as floats."""
        return float(value) if self.format == "addon" else value

    def _annotation(self, kind: str, before: str, covered: str) -> Json:
        """Build an annotation for the text `covered`, which follows the text `before` in the message."""
        offsets = text_range(before, covered, self.offset_unit)
        return {"type": kind} | {key: self._number(value) for key, value in offsets.items()}

    def _mention(self, text: str, before: str, kind: str, space: Json, thread: str, user: Json) -> Json:
        mention = f"@{APP_USER['displayName']}"
        after = f" {text}" if text else ""
        message = self._message(before + mention + after, before + after, space, thread, user)
        mentioned = {"userMention": {"user": APP_USER, "type": kind}}
        return message | {"annotations": [self._annotation("USER_MENTION", before, mention) | mentioned]}

    def _message(self, text: str, arguments: str, space: Json, thread: str, user: Json) -> Json:
        """Build a message with a new name. `arguments` is the text without the mention or command."""
        self._message_count += 1
        own_id = f"{self.format.title()}{self._message_count}"
        thread_id = thread.rpartition("/")[2] or own_id  # a new thread takes the id of its first message
        message = {
            "name": f"{space['name']}/messages/{thread_id}.{own_id}",
            "sender": user,
            "createTime": timestamp(self.clock()),
            "text": text,
            "formattedText": text,
            "argumentText": arguments,
            "thread": {"name": thread or f"{space['name']}/threads/{own_id}"},
            "threadReply": bool(thread),
            "space": space,
        }
        return {key: value for key, value in message.items() if value}

    def _event(
        self, kind: str, user: Json | None, payload: Json, common: Json | None = None, key: str = ""
    ) -> Json:
        """Wrap a payload in the envelope of the event format. `key` overrides an add-on's payload key."""
        if "space" in payload:
            self._spaces[payload["space"]["name"]] = payload["space"]
        if kind in ("MESSAGE", "APP_COMMAND", "ADDED_TO_SPACE"):
            # These events carry a return URL. A browser visits it after a sign-in, to have the event resent.
            self._return_url_count += 1
            url = f"https://chat.google.com{RETURN_PATH}?token=sandbox-return-{self.format}-{self._return_url_count}"
            payload = payload | {RETURN_URL_KEYS[self.format]: url}
        head: dict[str, Any] = {"eventTime": timestamp(self.clock())}
        if user:
            head["user"] = user
        common = {"userLocale": "en", "hostApp": "CHAT", **(common or {})}
        if self.format == "classic":
            return {"type": kind, **head, **payload, "common": common}
        return {
            "commonEventObject": common,
            "authorizationEventObject": {"userOAuthToken": "sandbox-user-secret"},
            "chat": {**head, key or _PAYLOAD_KEYS[kind]: payload},
        }
