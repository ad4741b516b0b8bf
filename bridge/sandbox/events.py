"""Builds the events that Chat posts to an app, in either format."""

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


def person(name: str, email: str | None = None) -> Json:
    """A user at example.com, unless an email is given. An empty one is left out, as Chat may do."""
    user = {
        "name": f"users/{int.from_bytes(name.encode()) % 10**21}",
        "displayName": f"{name} Example",
        "email": f"{name.lower()}@example.com" if email is None else email,
        "type": "HUMAN",
    }
    return {key: value for key, value in user.items() if value}


def named_space(space_id: str, threading: str = "THREADED_MESSAGES") -> Json:
    return {
        "name": f"spaces/{space_id}",
        "type": "ROOM",
        "displayName": space_id,
        "spaceType": "SPACE",
        "spaceUri": f"https://chat.google.com/room/{space_id}?cls=11",
        "spaceThreadingState": threading,
    }


def direct_message(space_id: str, session_state: str = "") -> Json:
    """With the state "THREAD", each thread is a conversation of its own and can have a title."""
    return ({"sessionState": session_state} if session_state else {}) | {
        "name": f"spaces/{space_id}",
        "type": "DM",
        "singleUserBotDm": True,
        "spaceType": "DIRECT_MESSAGE",
        "spaceUri": f"https://chat.google.com/dm/{space_id}?cls=11",
        "spaceThreadingState": "THREADED_MESSAGES",
    }


def direct_chat(user: Json) -> Json:
    """That person's own. Chat knows of it from its first event, or from `FakeChat.install`."""
    return direct_message(f"Direct{user['displayName'].split()[0]}")


ALEX = person("Alex")
SAM = person("Sam")
SPACE = named_space("Team")
DM = direct_message("Direct")
THREADED_DM = direct_message("Conversations", "THREAD")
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
    return Envelope.of(event).thread


def drive_file(title: str, content_type: str = "application/vnd.google-apps.document") -> Json:
    """An attachment that only the Drive API could read. For an upload, see `FakeChat.upload`."""
    reference = {"driveFileId": "sandbox-drive-file"}
    return {
        "contentName": title,
        "contentType": content_type,
        "source": "DRIVE_FILE",
        "driveDataRef": reference,
    }


def chip(title: str, uri: str, kind: str = "DRIVE_FILE") -> Json:
    """A smart chip, over the last place where the text has its title. With no title, it has no place."""
    link: Json = {"uri": uri, "richLinkType": kind}
    if kind == "DRIVE_FILE":
        link["driveLinkData"] = {"driveDataRef": {"driveFileId": max(uri.split("/"), key=len)}}
    return {"title": title, "richLinkMetadata": link}


def _chip_annotations(text: str, chips: Sequence[Json], unit: str = "utf16") -> list[Json]:
    annotations = []
    for each in chips:
        title = each["title"]
        place = _place(text[: text.rindex(title)], title, unit) if title else {}
        annotations.append({"type": "RICH_LINK", **place, "richLinkMetadata": each["richLinkMetadata"]})
    return annotations


def _place(before: str, covered: str, unit: str) -> dict[str, int]:
    start, length = (
        len(text.encode("utf-16-le")) // 2 if unit == "utf16" else len(text) for text in (before, covered)
    )
    return {"startIndex": start, "length": length}


def forwarded(
    text: str,
    *,
    sender: Json = SAM,
    attachments: Sequence[Json] = (),
    formatted: str | None = None,
    chips: Sequence[Json] = (),
) -> Json:
    """A message from a space that the app is not in, so its snapshot is all there is to read."""
    snapshot = {
        "sender": sender["displayName"],
        "text": text,
        "formattedText": text if formatted is None else formatted,
        "annotations": _chip_annotations(text, chips),
        "attachments": list(attachments),
    }
    return {
        "name": "spaces/Elsewhere/messages/Old.Old",
        "quoteType": "FORWARD",
        "quotedMessageSnapshot": {key: value for key, value in snapshot.items() if value},
        "forwardedMetadata": {"space": "spaces/Elsewhere", "spaceDisplayName": "Elsewhere"},
    }


def _in_dialog(kind: str) -> Json:
    return {"isDialogEvent": True, "dialogEventType": kind}


def _check_visible(message: Message, user: Json) -> None:
    if message.deleted or message.private_viewer not in ("", user["name"]):
        raise ValueError(f"{user['name']} cannot see {message.name}")


@dataclass
class Events:
    """Each message gets a new name. To redeliver an event, deliver the same one again."""

    format: Format = "addon"
    clock: Clock = time.time
    url: str = ENDPOINT_URL
    offset_unit: Literal["utf16", "code_points"] = "utf16"
    formatted_mention: Literal["name", "id"] = "name"  # in Chat markup: as recorded, or as documented
    quote_snapshot: Literal[False, True] = False
    chosen_sender_email: Literal[False, True] = False  # of the message that an action is used on
    submit_has_message: Literal[False, True] = False  # where a message action opened the dialog
    markup: Literal["markdown", "chat"] = "markdown"  # the syntax that the app is registered for
    _count: int = field(default=0, init=False)
    _returns: int = field(default=0, init=False)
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

        `formatted` is the text with its styles, in Chat's markup. A Markdown event has its translation.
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
        if links := _chip_annotations(message.get("text", ""), chips, self.offset_unit):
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
        return self._event("MESSAGE", user, {"space": space, "message": self._in_syntax(message)})

    def dm(self, text: str, *, thread: str = "", user: Json = ALEX) -> Json:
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
        arguments = text and f" {text}"
        message = self._message(command + arguments, arguments, space, thread, user)
        number = self._number(command_id) if self.format == "addon" else str(command_id)
        invoked = {"bot": APP_USER, "type": "INVOKE", "commandName": command, "commandId": number}
        message["annotations"] = [self._annotation("SLASH_COMMAND", "", command) | {"slashCommand": invoked}]
        message["slashCommand"] = {"commandId": number}
        metadata = {"appCommandId": self._number(command_id), "appCommandType": "SLASH_COMMAND"}
        payload = {"space": space, "message": self._in_syntax(message), "appCommandMetadata": metadata}
        return self._event("MESSAGE", user, payload, key="appCommandPayload")

    def quick_command(
        self, command_id: int, *, space: Json = SPACE, thread: str = "", user: Json = ALEX
    ) -> Json:
        """Chosen from the menu, so there is no message to answer or to anchor a stream on."""
        metadata = {"appCommandId": self._number(command_id), "appCommandType": "QUICK_COMMAND"}
        payload = {"space": space, "appCommandMetadata": metadata}
        return self._event("APP_COMMAND", user, payload | ({"thread": {"name": thread}} if thread else {}))

    def message_action(
        self, command_id: int, message: Message, *, user: Json = ALEX, dialog: bool = True
    ) -> Json:
        """Chosen from the menu of anyone's message. `dialog` is the command's `dialogEnabled`."""
        _check_visible(message, user)
        space = self._space(message.space)
        chosen = as_read(message, self._syntax) | {"space": space}
        chosen |= {"sender": message.sender} if self.chosen_sender_email else {}
        metadata = {"appCommandId": self._number(command_id), "appCommandType": "MESSAGE_ACTION"}
        payload = {
            "space": space,
            "message": chosen,
            "thread": chosen["thread"],
            "appCommandMetadata": metadata,
        }
        return self._event("APP_COMMAND", user, payload | (_in_dialog("REQUEST_DIALOG") if dialog else {}))

    def added(self, *, space: Json = SPACE, user: Json = ALEX) -> Json:
        return self._event("ADDED_TO_SPACE", user, {"space": space})

    def added_by_mention(self, text: str, *, space: Json = SPACE, user: Json = ALEX) -> list[Json]:
        """One event for a classic app, two for an add-on."""
        message = self._mention(text, "", "ADD", space, "", user)
        payload = {"space": space, "message": self._in_syntax(message)}
        if self.format == "classic":
            return [self._event("ADDED_TO_SPACE", user, payload)]
        added = self._event("ADDED_TO_SPACE", user, {"space": space, "interactionAdd": True})
        return [added, self._event("MESSAGE", user, payload)]

    def removed(self, *, space: Json = SPACE, user: Json = ALEX) -> Json:
        return self._event("REMOVED_FROM_SPACE", user, {"space": space})

    def stop(self, stream: Stream, *, with_user_and_space: bool = False) -> Json:
        """Chat's own Stop, which only the sender of the stream's anchor can press."""
        payload: Json = {"systemCommandMetadata": {"cancelStream": {"streamMessage": stream.name}}}
        if not with_user_and_space:
            return self._event("SYSTEM_COMMAND", None, payload)
        return self._event(
            "SYSTEM_COMMAND", stream.anchor.sender, payload | {"space": self._space(stream.space)}
        )

    def click(
        self, message: Message, label: str, *, user: Json = ALEX, form: Form | None = None, nth: int = 0
    ) -> Json:
        """Clicks the nth button with that label, after filling in the inputs of its card.

        Raises ValueError where a person could not do that, or the click would not reach the app.
        """
        _check_visible(message, user)
        card, action = self._action(message, label, nth)
        space = self._space(message.space)
        clicked = message.resource() | {"space": space, "createTime": timestamp(message.created)}
        payload = {"space": space, "message": clicked}
        payload |= _in_dialog("REQUEST_DIALOG") if action.get("interaction") == "OPEN_DIALOG" else {}
        return self._click(card, action, form, user, payload)

    def submit(self, dialog: Dialog, label: str, *, form: Form | None = None, nth: int = 0) -> Json:
        """Like `click`, by the person who has that dialog open."""
        payload = self._about(dialog, "SUBMIT_DIALOG")
        return self._click(*self._action(dialog, label, nth), form, dialog.user, payload)

    def dismiss(self, dialog: Dialog) -> Json:
        """Its close icon."""
        return self._event("CARD_CLICKED", dialog.user, self._about(dialog, "CANCEL_DIALOG"))

    def _about(self, dialog: Dialog, kind: str) -> Json:
        if not dialog.open:
            raise ValueError("The dialog is closed")
        opener = dialog.opened_by
        message = {"message": opener.message} if opener.kind == "click" or self.submit_has_message else {}
        return {"space": opener.space, **message, **_in_dialog(kind)}

    def _click(self, card: Json, action: Json, form: Form | None, user: Json, payload: Json) -> Json:
        pairs = action.get("parameters", [])
        common: Json = {"parameters": {pair["key"]: pair.get("value", "") for pair in pairs}} if pairs else {}
        if inputs := form_inputs(card, action, form or {}):
            common["formInputs"] = inputs
        if self.format == "classic":
            common["invokedFunction"] = action["function"]
            payload["action"] = {"actionMethodName": action["function"], "parameters": pairs}
        return self._event("CARD_CLICKED", user, payload, common)

    def _action(self, message: Content, label: str, nth: int) -> tuple[Json, Json]:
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

    def _in_syntax(self, message: Json) -> Json:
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
        return float(value) if self.format == "addon" else value  # as add-on events do over HTTP

    def _annotation(self, kind: str, before: str, covered: str) -> Json:
        place = _place(before, covered, self.offset_unit)
        return {"type": kind} | {key: self._number(value) for key, value in place.items()}

    def _mention(self, text: str, before: str, kind: str, space: Json, thread: str, user: Json) -> Json:
        mention, after = f"@{APP_USER['displayName']}", text and f" {text}"
        message = self._message(before + mention + after, before + after, space, thread, user)
        mentioned = {"userMention": {"user": APP_USER, "type": kind}}
        return message | {"annotations": [self._annotation("USER_MENTION", before, mention) | mentioned]}

    def _message(self, text: str, arguments: str, space: Json, thread: str, user: Json) -> Json:
        self._count += 1
        own_id = f"{self.format.title()}{self._count}"
        message = {
            "name": f"{space['name']}/messages/{thread.rpartition('/')[2] or own_id}.{own_id}",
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
        if "space" in payload:
            self._spaces[payload["space"]["name"]] = payload["space"]
        if kind in ("MESSAGE", "APP_COMMAND", "ADDED_TO_SPACE"):
            self._returns += 1
            url = f"https://chat.google.com{RETURN_PATH}?token=sandbox-return-{self.format}-{self._returns}"
            payload = payload | {RETURN_URL_KEYS[self.format]: url}
        head: dict[str, Any] = {"eventTime": timestamp(self.clock()), **({"user": user} if user else {})}
        common = {"userLocale": "en", "hostApp": "CHAT", **(common or {})}
        if self.format == "classic":
            return {"type": kind, **head, **payload, "common": common}
        return {
            "commonEventObject": common,
            "authorizationEventObject": {"userOAuthToken": "sandbox-user-secret"},
            "chat": {**head, key or _PAYLOAD_KEYS[kind]: payload},
        }
