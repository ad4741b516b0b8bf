"""Parses the body of a request from Chat into an `Event`.

Chat has two formats. A *classic* Chat app gets a top-level `type` with the details beside it. An app built as
a Workspace *add-on* gets a `chat` object with a member such as `messagePayload`. The rest of the bridge sees
only `Event`, so raw payloads and the tokens in them don't leave this module.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum
from typing import Annotated

from pydantic import ConfigDict, Field, ValidationError

from bridge.base.values import Json
from bridge.base.wire import Wire
from bridge.chat.card_text import card_text
from bridge.chat.content import MARKDOWN_SYNTAX, Content, DriveRef
from bridge.chat.inputs import entered
from bridge.chat.writing import INVISIBLE, Writing, trimmed

# Resource names are validated strictly, because they end up in the paths of API calls.
_SPACE = r"spaces/[A-Za-z0-9_-]{1,100}"
_ID = r"[A-Za-z0-9_=-][A-Za-z0-9_.=-]{0,200}"

# Matches a leading "/command" that is followed by invisible characters, such as direction marks.
_MARKS_AFTER_COMMAND = re.compile(rf"\A(/[\w-]+[.!]*)[{INVISIBLE}]+\s?")


class NotAnEvent(Exception):
    """A request's body is not a Chat event. The message says what is wrong with it."""


class EventKind(Enum):
    """What happened in Chat to cause an event."""

    MESSAGE = "message"
    ADDED = "added"
    REMOVED = "removed"
    COMMAND = "command"
    CLICK = "click"
    ACTION = "message action"
    DIALOG_SUBMIT = "dialog submit"
    DIALOG_CANCEL = "dialog cancel"
    STOP = "stop"
    APP_HOME = "app home"
    UNKNOWN = "unknown"


class User(Wire):
    """A person or an app in Chat."""

    name: str = ""
    display_name: str = ""
    email: str = ""
    type: str = ""


class Space(Wire):
    """The space or direct chat in which an event happened."""

    name: Annotated[str, Field(pattern=f"^{_SPACE}$")] = ""
    single_user_bot_dm: bool = False
    space_threading_state: str = ""
    session_state: str = ""
    external_user_allowed: bool | None = None

    @property
    def unthreaded(self) -> bool:
        """Whether the space has no threads, so that all its messages form one conversation."""
        return self.space_threading_state == "UNTHREADED_MESSAGES"


class _DataRef(Wire):
    resource_name: str = ""


class Attachment(Wire):
    """A file on a message, either uploaded to Chat or linked from Drive."""

    content_name: str = ""
    content_type: str = ""
    source: str = ""
    attachment_data_ref: _DataRef = _DataRef()
    drive_data_ref: DriveRef = DriveRef()


class Quote(Content):
    """A message that another message quotes or forwards."""

    sender: str = ""
    attachments: tuple[Attachment, ...] = ()
    forwarded: bool = False


class TimeZone(Wire):
    """A person's time zone. Chat's `id` field only restates the offset (`Etc/GMT+4`), so it is ignored."""

    offset: float = 0  # from UTC, in milliseconds


@dataclass(frozen=True)
class Event:
    """Something that a person did in Chat, such as sending a message or clicking a button."""

    kind: EventKind
    addon: bool  # the event is in the add-on format, so the reply must be too
    user: User = field(default_factory=User)
    space: Space = field(default_factory=Space)
    time: float | None = None  # by Chat's clock
    zone: TimeZone | None = None  # the person's time zone, if the event has it
    thread: str = ""
    message: str = ""  # the resource name of the person's message, or of the message that was clicked
    text: str | None = None  # None if the event has no message written by the person
    writing: Writing = field(default_factory=Writing)  # the text with its styles, for the assistant
    drive_links: tuple[str, ...] = ()  # the titles of chips that lead to Drive
    quote: Quote | None = None
    files: tuple[Attachment, ...] = ()
    in_reply: bool = False  # the message is not the first of its thread
    chosen: "ChatMessage | None" = None  # the message that an action was used on, which may be anyone's
    opens_dialog: bool = False  # Chat expects a dialog as the reply
    message_follows: bool = False  # a mention added the app, and will arrive as a separate event
    command_id: int | None = None
    command: str = ""
    parameters: Mapping[str, str] = field(default_factory=dict)
    form: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    entered: tuple[str, ...] = ()  # the form as the person saw it: typed texts, and labels of picked items
    stream: str = ""  # for STOP, the name of the streamed message that the person stopped
    return_url: str = field(default="", repr=False)  # where to go after a sign-in; it holds a secret

    @property
    def conversation(self) -> str:
        """The name of the thread or space whose messages share one assistant session."""
        # In a DM each top-level message starts a thread, yet people expect one running conversation. The
        # exception is a DM that Chat shows as a list of separate conversations, whose state is "THREAD".
        whole_dm = self.space.single_user_bot_dm and self.space.session_state != "THREAD"
        if whole_dm or self.space.unthreaded or not self.thread:
            return self.space.name
        return self.thread

    def after(self, command: str) -> "Event":
        """Return a copy of the event whose text no longer begins with `command`.

        This is for a command that was typed as plain text. Chat removes only the commands that it recognises.
        """
        # Match blanks, as many characters as the command has, any attached "." or "!" ("/stop!"), and blanks.
        prefix = re.compile(rf"[\s{INVISIBLE}]*.{{{len(command)}}}[.!]*[\s{INVISIBLE}]*")
        text = self.text or ""
        in_text, in_writing = prefix.match(text), prefix.match(self.writing.plain)
        return replace(
            self,
            text=text[in_text.end() :] if in_text else "",
            writing=self.writing.after(in_writing.end()) if in_writing else self.writing,
        )


class _Thread(Wire):
    name: Annotated[str, Field(pattern=f"^{_SPACE}/threads/{_ID}$")] = ""


class _SlashCommand(Wire):
    command_id: int | None = None


class _QuoteMetadata(Wire):
    quote_type: str = ""
    quoted_message_snapshot: Quote = Quote()


class ChatMessage(Content):
    """The message that an event carries."""

    name: Annotated[str, Field(pattern=f"^{_SPACE}/messages/{_ID}$")]
    thread: _Thread = _Thread()
    thread_reply: bool = False
    sender: User = User()
    create_time: datetime | None = None
    slash_command: _SlashCommand | None = None
    attachment: tuple[Attachment, ...] = ()
    attached_gifs: tuple[Wire, ...] = ()
    quoted_message_metadata: _QuoteMetadata | None = None
    private_message_viewer: User | None = None
    cards_v2: tuple[Json, ...] = ()
    cards: tuple[Json, ...] = ()  # the older kind, which other apps may still post

    def text_and_cards(self) -> list[Writing]:
        """Return the message's text and then that of each card, leaving out any that is empty."""
        parts = [self.whole(), *map(card_text, (*self.cards_v2, *self.cards))]
        return [part for part in parts if part.markdown]

    @property
    def quote(self) -> Quote | None:
        """The message that this one quotes or forwards, if any."""
        if not (quoted := self.quoted_message_metadata):
            return None
        snapshot = quoted.quoted_message_snapshot
        # Chat's copy of the quoted message doesn't name its syntax, so assume the quoting message's.
        syntax = snapshot.markup_syntax or (MARKDOWN_SYNTAX if self.is_markdown else "")
        return snapshot.model_copy(
            update={"forwarded": quoted.quote_type == "FORWARD", "markup_syntax": syntax}
        )

    @property
    def files(self) -> tuple[Attachment, ...]:
        """All of the message's attachments, including GIFs and those of a forwarded message."""
        quote = self.quote
        forwarded = quote.attachments if quote else ()
        gifs = (Attachment(content_name="GIF", content_type="image/gif") for _ in self.attached_gifs)
        return (*self.attachment, *forwarded, *gifs)

    @property
    def unattached_drive_links(self) -> tuple[str, ...]:
        """The titles of Drive chips, except those that Chat also lists as attachments."""
        quote = self.quote
        quoted = quote.drive_links if quote else {}
        attached = {file.drive_data_ref.drive_file_id for file in self.files}
        return tuple(title for file, title in (self.drive_links | quoted).items() if file not in attached)


class _AppCommand(Wire):
    app_command_id: int | None = None
    app_command_type: str = ""


class _CancelStream(Wire):
    stream_message: Annotated[str, Field(pattern=f"^{_SPACE}/streamMessages/{_ID}$")]


class _SystemCommand(Wire):
    cancel_stream: _CancelStream | None = None


class _Payload(Wire):
    """An add-on's payload. A classic event has the same keys at its top level."""

    type: str = ""
    event_time: datetime | None = None
    user: User = User()
    space: Space = Space()
    thread: _Thread = _Thread()
    message: ChatMessage | None = None
    interaction_add: bool = False
    config_complete_redirect_url: str = ""
    config_complete_redirect_uri: str = ""
    dialog_event_type: str = ""
    app_command_metadata: _AppCommand = _AppCommand()
    system_command_metadata: _SystemCommand = _SystemCommand()


class _Chat(_Payload):
    """An add-on event's `chat` object. The payload is an extra member, whose name depends on the kind."""

    model_config = ConfigDict(extra="allow")


class _Strings(Wire):
    value: tuple[str, ...] = ()


class _Input(Wire):
    string_inputs: _Strings = _Strings()


class _Common(Wire):
    """The part of an event that holds a button's parameters, a form's inputs and the time zone."""

    time_zone: TimeZone | None = None
    parameters: dict[str, str] = Field(default_factory=dict)
    form_inputs: dict[str, _Input] = Field(default_factory=dict)


class _Head(Wire):
    """Only the event's type, which is parsed first to see whether the rest is worth parsing."""

    type: str = ""


class _Body(_Payload):
    """A whole request body, in either format."""

    chat: _Chat | None = None
    common: _Common | None = None
    common_event_object: _Common = _Common()


# Each kind of event, with its `type` in the classic format and its payload's key in the add-on format.
_KINDS = [
    (EventKind.MESSAGE, "MESSAGE", "messagePayload"),
    (EventKind.ADDED, "ADDED_TO_SPACE", "addedToSpacePayload"),
    (EventKind.REMOVED, "REMOVED_FROM_SPACE", "removedFromSpacePayload"),
    (EventKind.CLICK, "CARD_CLICKED", "buttonClickedPayload"),
    (EventKind.COMMAND, "APP_COMMAND", "appCommandPayload"),
    (EventKind.STOP, "SYSTEM_COMMAND", "systemCommandPayload"),
]
_CLASSIC = {classic: kind for kind, classic, _ in _KINDS} | {"APP_HOME": EventKind.APP_HOME}
_IN_DIALOG = {"SUBMIT_DIALOG": EventKind.DIALOG_SUBMIT, "CANCEL_DIALOG": EventKind.DIALOG_CANCEL}
_ADDON = {key: kind for kind, _, key in _KINDS}


def parse_event(raw: bytes) -> Event:
    """Parse a request's body, or raise NotAnEvent."""
    try:
        classic_type = _Head.model_validate_json(raw).type
        if classic_type and classic_type not in _CLASSIC:
            return Event(EventKind.UNKNOWN, addon=False)  # the rest of it may have any shape
        event = _event(_Body.model_validate_json(raw))
        return replace(event, entered=entered(raw, event.form)) if event.form else event
    except ValidationError as invalid:
        error = invalid.errors()[0]
        field_path = ".".join(map(str, error["loc"])) or "body"
        raise NotAnEvent(f"{field_path}: {error['msg']}") from None


def _locate(body: _Body) -> tuple[EventKind, _Payload]:
    """Return the event's kind, and the object that holds its details."""
    for classic in (body, body.chat):  # a classic event may also come wrapped in a `chat` object
        if classic and classic.type:
            return _CLASSIC.get(classic.type, EventKind.UNKNOWN), classic
    if body.chat is None:
        raise NotAnEvent("it has neither `type` nor `chat`")
    payloads = {key: value for key, value in (body.chat.model_extra or {}).items() if key.endswith("Payload")}
    if known_keys := payloads.keys() & _ADDON.keys():
        key = known_keys.pop()  # an event has only one payload
        return _ADDON[key], _Payload.model_validate(payloads[key])
    if payloads or not body.chat.space.name:
        return EventKind.UNKNOWN, body.chat
    return EventKind.APP_HOME, body.chat  # the only add-on event that has a space and no payload


def _command_set_apart(text: str) -> str:
    """Remove invisible characters around a leading command, so that the command can be recognised."""
    return _MARKS_AFTER_COMMAND.sub(r"\1 ", trimmed(text))


def _event(body: _Body) -> Event:
    """Build an Event from a parsed body, or raise NotAnEvent if a part that its kind needs is missing."""
    kind, payload = _locate(body)
    message = payload.message
    cancel = payload.system_command_metadata.cancel_stream
    if kind is EventKind.MESSAGE and message is None:
        raise NotAnEvent("a message event has no message")
    may_have_words = kind in (EventKind.MESSAGE, EventKind.ADDED, EventKind.COMMAND)
    if (may_have_words or kind is EventKind.REMOVED) and not payload.space.name:
        raise NotAnEvent("it names no space")
    if kind is EventKind.STOP and cancel is None:
        kind = EventKind.UNKNOWN
    if kind is EventKind.CLICK:
        kind = _IN_DIALOG.get(payload.dialog_event_type, kind)
    if kind is EventKind.COMMAND and payload.app_command_metadata.app_command_type == "MESSAGE_ACTION":
        kind = EventKind.ACTION
        may_have_words = False
    # The message that the person wrote, if any. A click carries the app's own message, which is not input.
    user_message = message if may_have_words else None
    slash = user_message.slash_command if user_message else None
    common = body.common or body.common_event_object
    envelope = body.chat or body  # has the user and the time
    is_classic = bool(body.type or (body.chat and body.chat.type))
    message_thread = message.thread.name if message else ""
    text, writing = user_message.addressed_to_us() if user_message else (None, Writing())
    words = _command_set_apart(user_message.text).split() if user_message and slash else []
    return Event(
        kind=EventKind.COMMAND if slash else kind,
        addon=not is_classic,
        user=envelope.user,
        time=envelope.event_time.timestamp() if envelope.event_time else None,
        zone=common.time_zone,
        space=payload.space,
        thread=message_thread or payload.thread.name,
        message=message.name if message else "",
        text=None if text is None else _command_set_apart(text),
        writing=writing,
        drive_links=user_message.unattached_drive_links if user_message else (),
        quote=user_message.quote if user_message else None,
        files=user_message.files if user_message else (),
        in_reply=bool(user_message and user_message.thread_reply),
        chosen=message if kind is EventKind.ACTION else None,
        opens_dialog=payload.dialog_event_type == "REQUEST_DIALOG",
        message_follows=payload.interaction_add and user_message is None,
        command_id=slash.command_id if slash else payload.app_command_metadata.app_command_id,
        command=words[0].lower() if words else "",
        parameters=common.parameters,
        form={name: entry.string_inputs.value for name, entry in common.form_inputs.items()},
        stream=cancel.stream_message if cancel else "",
        return_url=payload.config_complete_redirect_url or payload.config_complete_redirect_uri,
    )
