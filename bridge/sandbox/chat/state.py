"""Defines the messages, streams and spaces that the fake Chat stores and that tests inspect.

A stream is a message that the app writes piece by piece and then commits. Besides text and cards, a message
can show steps (a list of the work done), citations (sources attached to passages of the text by tags),
sources (links in the footer) and accessory widgets (buttons below the message).
"""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from bridge.sandbox.base.wire import Json, timestamp
from bridge.sandbox.chat import markup

APP_USER = {"name": "users/100000000000000000002", "displayName": "Example App", "type": "BOT"}

# The number of characters that fit on one line. Google says that a top label "always truncates", but gives no
# widths, so these are our guesses for a phone.
BUTTON_WIDTH = 32
LABEL_WIDTH = 45


@dataclass(kw_only=True)
class Content:
    """The visible content of a message, a stream or a dialog.

    The lists and dicts are replaced and never changed in place, so copies can share them.
    """

    text: str = ""
    markdown: bool = False
    steps: list[Json] = field(default_factory=list)
    citations: dict[str, list[Json]] = field(default_factory=dict)  # id to its sources
    sources: list[Json] = field(default_factory=list)
    cards: list[Json] = field(default_factory=list)  # each {"cardId", "card"}, as far as Chat shows it
    accessory_widgets: list[Json] = field(default_factory=list)
    lost_widgets: int = 0  # how many widgets Chat silently dropped for exceeding a card's limit
    literal_tags: frozenset[int] = frozenset()  # offsets of citation tags that are shown as written

    def content(self) -> Json:
        """Return the fields of `Content` as a dict, from which a copy can be made."""
        return {name: getattr(self, name) for name in _CONTENT_FIELDS}

    def show(self, content: "Content") -> None:
        """Replace this content with another."""
        vars(self).update(content.content())

    @property
    def spans(self) -> list[markup.Span]:
        """The text as runs of styled text."""
        return markup.spans(self.text, self.markdown, self.literal_tags)

    @property
    def readable(self) -> str:
        """The text as a person reads it. Markup that Chat supports is removed, and other markup remains."""
        return "".join(span.text for span in self.spans)

    @property
    def mentions(self) -> list[str]:
        """The user name or email of each mention in the text."""
        return markup.mentions(self.text)

    @property
    def footer(self) -> list[Json]:
        """The footer's links: the message's sources, or else the sources of the citations in its text."""
        if self.sources:
            return self.sources
        by_uri = {}  # lists each source once
        for citation_id in markup.CITATION_TAG.findall(self.text):
            for source in self.citations.get(citation_id, []):
                by_uri[source["uri"]] = source
        return list(by_uri.values())

    @property
    def buttons(self) -> list[Json]:
        """Every button and menu item, in cards and accessory widgets."""
        return list(buttons_in([self.cards, self.accessory_widgets]))

    @property
    def cut_off(self) -> list[str]:
        """The labels and button texts that are too long for the single line that Chat gives them."""
        buttons = [button.get("text", "") for button in self.buttons]
        long_labels = [label for label in _one_line_labels(self.cards) if len(label) > LABEL_WIDTH]
        return long_labels + [text for text in buttons if len(text) > BUTTON_WIDTH]


_CONTENT_FIELDS = [each.name for each in fields(Content)]


def _one_line_labels(cards: list[Json]) -> Iterator[str]:
    sections = (section for entry in cards for section in entry["card"].get("sections", []))
    for widget in (widget for section in sections for widget in section["widgets"]):
        decorated = widget.get("decoratedText", {})
        yield html.unescape(decorated.get("topLabel", ""))
        if not decorated.get("wrapText"):
            yield html.unescape(decorated.get("text", ""))
        for kind in ("textInput", "selectionInput"):
            yield widget.get(kind, {}).get("label", "")


def buttons_in(value: Any) -> Iterator[Json]:
    """Yield the buttons in a part of a message, replacing each menu button with the menu's items."""
    for button in drawn_buttons_in(value):
        menu = menu_of(button)
        if menu is None:
            yield button
        else:
            yield from menu.get("items", [])


def drawn_buttons_in(value: Any) -> Iterator[Json]:
    """Yield the buttons in a part of a message, including those in collapsed sections."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key == "buttons":
                yield from inner
            elif key in ("button", "primaryButton", "secondaryButton"):
                yield inner
            else:
                yield from drawn_buttons_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from drawn_buttons_in(inner)


def menu_of(button: Any) -> Json | None:
    """Return the overflow menu that a button opens, if it opens one."""
    on_click = button.get("onClick") if isinstance(button, dict) else None
    menu = on_click.get("overflowMenu") if isinstance(on_click, dict) else None
    return menu if isinstance(menu, dict) else None


@dataclass(kw_only=True)
class Message(Content):
    """A message in a space, from the app or from a person."""

    name: str
    thread: str
    created: float
    sender: Json = field(default_factory=APP_USER.copy)
    from_app: bool = True
    slash_command: bool = False
    not_for_app: bool = False  # a person's message that didn't invoke the app
    as_sent: Json = field(default_factory=dict, repr=False)  # a person's message, as its event had it
    client_id: str = ""
    private_viewer: str = ""
    silent: bool = False
    stream: str = ""  # the name of the stream that became this message, if any
    synchronous: bool = False  # whether the app posted it in its HTTP response to an event
    edits: int = 0
    deleted: bool = False
    deleted_by_app: bool = False

    @property
    def space(self) -> str:
        """The name of the message's space."""
        return self.name.partition("/messages/")[0]

    def resource(self) -> Json:
        """Return the message as messages.get does."""
        elements = {
            "citations": [{"id": key, "citedSources": group} for key, group in self.citations.items()],
            "citedSources": self.sources,
        }
        resource = {
            "name": self.name,
            "sender": self.sender,
            "text": self.text,
            "markupSyntax": "MARKUP_SYNTAX_MARKDOWN" if self.markdown else "MARKUP_SYNTAX_CHAT",
            "thread": {"name": self.thread},
            "space": {"name": self.space},
            "cardsV2": self.cards,
            "accessoryWidgets": self.accessory_widgets,
            "elements": {key: value for key, value in elements.items() if value},
            "clientAssignedMessageId": self.client_id,
            "privateMessageViewer": {"name": self.private_viewer} if self.private_viewer else None,
        }
        return {key: value for key, value in resource.items() if value}

    def in_full(self) -> Json:
        """Return the message as messages.list or a message action delivers it.

        Unlike `resource`, this includes the creation time and omits the sender's email.
        """
        # A message's id is "THREAD.MESSAGE", and the two parts are equal in a thread's first message.
        own_id = self.name.rpartition(".")[2]
        thread_id = self.thread.rpartition("/")[2]
        is_reply = own_id != thread_id
        usual = {"createTime": timestamp(self.created), "formattedText": self.text, "threadReply": is_reply}
        sender = {key: value for key, value in self.sender.items() if key != "email"}
        full = usual | self.as_sent | self.resource() | {"sender": sender}
        return {key: value for key, value in full.items() if value}


@dataclass(kw_only=True)
class Stream(Content):
    """A streaming message. It replies to the message `anchor`, and becomes `message` when it is committed."""

    name: str
    anchor: Message
    created: float
    expires: float
    progress: str
    state: Literal["open", "committed", "deleted", "expired"] = "open"
    token: str = ""  # the chunk token that the next call must present
    message: Message | None = None
    name_lost: bool = False  # whether the client never got the reply to its create call
    # Whether the token or state changed without the client being told. A resulting error isn't its mistake.
    changed_unseen: bool = False
    last_append: Json | None = None

    @property
    def space(self) -> str:
        """The name of the stream's space."""
        return self.anchor.space

    @property
    def thread(self) -> str:
        """The name of the stream's thread."""
        return self.anchor.thread


@dataclass
class Space:
    """A space or a direct chat, with its threads and messages."""

    name: str
    resource: Json
    member: bool = True  # whether the app is in the space
    person: str = ""  # in a direct chat, the user name of the person
    absent: set[str] = field(default_factory=set)  # the ids and emails of people who aren't members
    threads: set[str] = field(default_factory=set)
    thread_keys: dict[str, str] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)  # by thread
    messages: list[Message] = field(default_factory=list)
    by_name: dict[str, Message] = field(default_factory=dict)  # also under client-assigned names
    by_request_id: dict[str, Message] = field(default_factory=dict)

    @property
    def threaded(self) -> bool:
        """Whether a message can reply in a thread."""
        return self.resource.get("spaceThreadingState") != "UNTHREADED_MESSAGES"

    @property
    def takes_streams(self) -> bool:
        """Whether the space is of a kind that supports streams."""
        threading = self.resource.get("spaceThreadingState", "THREADED_MESSAGES")
        return threading == "THREADED_MESSAGES" and self.resource.get("spaceType") != "GROUP_CHAT"

    def add(self, message: Message) -> Message:
        """Add a message that already has its name and thread, and return it."""
        self.messages.append(message)
        self.threads.add(message.thread)
        self.by_name[message.name] = message
        return message

    def post(self, content: Content, thread: str, now: float, **details: Any) -> Message:
        """Add a new message, by default from the app.

        If the thread doesn't exist, the message starts a new one.
        """
        own_id = f"App{len(self.messages) + 1}"
        if thread not in self.threads:
            thread = f"{self.name}/threads/{own_id}"
        name = f"{self.name}/messages/{thread.rpartition('/')[2]}.{own_id}"
        return self.add(Message(name=name, thread=thread, created=now, **content.content(), **details))
