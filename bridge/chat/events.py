"""Parses both of Chat's event formats into one type. Raw payloads, and the tokens in them, stay here."""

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

# These names end up in the paths of API calls.
_SPACE = r"spaces/[A-Za-z0-9_-]{1,100}"
_ID = r"[A-Za-z0-9_=-][A-Za-z0-9_.=-]{0,200}"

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
    """Chat's `id` only restates the offset, as in `Etc/GMT+4`, so it is not read."""

    offset: float = 0  # from UTC, in milliseconds


@dataclass(frozen=True)
class Event:
    """Something that a person did in Chat, such as sending a message or clicking a button."""

    kind: EventKind
    addon: bool
    user: User = field(default_factory=User)
    space: Space = field(default_factory=Space)
    time: float | None = None  # by Chat's clock
    zone: TimeZone | None = None  # the person's, if Chat tells it
    thread: str = ""
    message: str = ""  # the name of the person's message or, for a click, of ours
    text: str | None = None  # None when the event carries no message of the person's
    writing: Writing = field(default_factory=Writing)  # the text with its styles, for the assistant
    drive_links: tuple[str, ...] = ()  # the titles of chips that lead to Drive
    quote: Quote | None = None
    files: tuple[Attachment, ...] = ()
    in_reply: bool = False  # the message is not the first of its thread
    chosen: "ChatMessage | None" = None  # the message that an action was used on, which may be anyone's
    opens_dialog: bool = False
    message_follows: bool = False  # an add-on that is added by a mention gets that mention separately
    command_id: int | None = None
    command: str = ""
    parameters: Mapping[str, str] = field(default_factory=dict)
    form: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    entered: tuple[str, ...] = ()  # the form as the person saw it: typed texts, and labels of picked items
    stream: str = ""
    return_url: str = field(default="", repr=False)  # where to go after a sign-in; it holds a secret

    @property
    def conversation(self) -> str:
        """The name of the thread or space whose messages share one assistant session."""
        # In a DM each top-level message starts a thread, yet people expect one running conversation.
        whole_dm = self.space.single_user_bot_dm and self.space.session_state != "THREAD"
        return self.space.name if whole_dm or self.space.unthreaded or not self.thread else self.thread

    def after(self, command: str) -> "Event":
        """Return the event without a command that was typed as text, which Chat hasn't taken out."""
        # Punctuation belongs to the command only if it touches it, as in "/stop!".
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
        # A snapshot doesn't name its syntax, so it has that of the message around it.
        syntax = snapshot.markup_syntax or (MARKDOWN_SYNTAX if self.is_markdown else "")
        return snapshot.model_copy(
            update={"forwarded": quoted.quote_type == "FORWARD", "markup_syntax": syntax}
        )

    @property
    def files(self) -> tuple[Attachment, ...]:
        """All of the message's attachments, including GIFs and those of a forwarded message."""
        forwarded = quote.attachments if (quote := self.quote) else ()
        gifs = (Attachment(content_name="GIF", content_type="image/gif") for _ in self.attached_gifs)
        return (*self.attachment, *forwarded, *gifs)

    @property
    def unattached_drive_links(self) -> tuple[str, ...]:
        """The titles of Drive chips, except those that Chat also lists as attachments."""
        quoted = quote.drive_links if (quote := self.quote) else {}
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
    model_config = ConfigDict(extra="allow")


class _Strings(Wire):
    value: tuple[str, ...] = ()


class _Input(Wire):
    string_inputs: _Strings = _Strings()


class _Common(Wire):
    time_zone: TimeZone | None = None
    parameters: dict[str, str] = Field(default_factory=dict)
    form_inputs: dict[str, _Input] = Field(default_factory=dict)


class _Head(Wire):
    type: str = ""


class _Body(_Payload):
    chat: _Chat | None = None
    common: _Common | None = None
    common_event_object: _Common = _Common()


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
        if (kind := _Head.model_validate_json(raw).type) and kind not in _CLASSIC:
            return Event(EventKind.UNKNOWN, addon=False)  # the rest of it may have any shape
        event = _event(_Body.model_validate_json(raw))
        return replace(event, entered=entered(raw, event.form)) if event.form else event
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise NotAnEvent(f"{'.'.join(map(str, error['loc'])) or 'body'}: {error['msg']}") from None


def _locate(body: _Body) -> tuple[EventKind, _Payload]:
    """Return the event's kind, and the object that holds its details."""
    for classic in (body, body.chat):
        if classic and classic.type:
            return _CLASSIC.get(classic.type, EventKind.UNKNOWN), classic
    if body.chat is None:
        raise NotAnEvent("it has neither `type` nor `chat`")
    payloads = {key: value for key, value in (body.chat.model_extra or {}).items() if key.endswith("Payload")}
    for key in payloads.keys() & _ADDON.keys():
        return _ADDON[key], _Payload.model_validate(payloads[key])
    return EventKind.UNKNOWN if payloads or not body.chat.space.name else EventKind.APP_HOME, body.chat


def _command_set_apart(text: str) -> str:
    """Remove the invisible marks around a leading command, which would hide it."""
    return _MARKS_AFTER_COMMAND.sub(r"\1 ", trimmed(text))


def _event(body: _Body) -> Event:
    kind, payload = _locate(body)
    message, cancel = payload.message, payload.system_command_metadata.cancel_stream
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
        kind, may_have_words = EventKind.ACTION, False
    # The message of a click is our own, and none of it is the person's input.
    theirs = message if may_have_words else None
    slash = theirs.slash_command if theirs else None
    common = body.common or body.common_event_object
    actor = body.chat or body
    text, writing = theirs.addressed_to_us() if theirs else (None, Writing())
    words = _command_set_apart(theirs.text).split() if theirs and slash else []
    return Event(
        kind=EventKind.COMMAND if slash else kind,
        addon=not (body.type or (body.chat and body.chat.type)),
        user=actor.user,
        time=actor.event_time.timestamp() if actor.event_time else None,
        zone=common.time_zone,
        space=payload.space,
        thread=(message.thread.name if message else "") or payload.thread.name,
        message=message.name if message else "",
        text=text and _command_set_apart(text),
        writing=writing,
        drive_links=theirs.unattached_drive_links if theirs else (),
        quote=theirs.quote if theirs else None,
        files=theirs.files if theirs else (),
        in_reply=bool(theirs and theirs.thread_reply),
        chosen=message if kind is EventKind.ACTION else None,
        opens_dialog=payload.dialog_event_type == "REQUEST_DIALOG",
        message_follows=payload.interaction_add and theirs is None,
        command_id=slash.command_id if slash else payload.app_command_metadata.app_command_id,
        command=words[0].lower() if words else "",
        parameters=common.parameters,
        form={name: entry.string_inputs.value for name, entry in common.form_inputs.items()},
        stream=cancel.stream_message if cancel else "",
        return_url=payload.config_complete_redirect_url or payload.config_complete_redirect_uri,
    )
