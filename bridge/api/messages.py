"""Defines what a feature can say in Chat: replies, the messages of cards, and refusals.

A reply is the webhook's immediate response to an event. A card is a message that the bridge draws from a
feature's stored value, posts through Chat's API, and edits when the value changes.
"""

from dataclasses import dataclass
from enum import Enum, auto

from bridge.chat.cards import Widget
from bridge.chat.markdown import escape


class Markdown(str):
    """Text that is Markdown already. Any other string in a `Message` is shown exactly as it is written."""


def bold(text: str) -> Markdown:
    """Return plain text as bold Markdown."""
    return Markdown(f"**{escape(text)}**")


def italic(text: str) -> Markdown:
    """Return plain text as italic Markdown."""
    return Markdown(f"*{escape(text)}*")


def lead_with(lead: str, rest: str) -> Markdown:
    """Return one line of Markdown: `lead` in bold, followed by `rest`. Both are plain text."""
    return Markdown(f"{bold(lead)} {escape(rest)}".rstrip())


@dataclass(frozen=True)
class Message:
    """What a card shows: a line of text, which also goes into notifications, and the widgets below it."""

    text: str
    widgets: tuple[Widget, ...] = ()


def message(text: str, *widgets: Widget) -> Message:
    """Return a message for a card's `draw` function."""
    return Message(text, widgets)


class Visibility(Enum):
    """Who sees a reply."""

    PRIVATE = auto()
    PUBLIC = auto()
    DIALOG = auto()
    IN_PLACE = auto()  # it replaces the message whose button was clicked, and costs none of Chat's quota


@dataclass(frozen=True)
class Reply:
    """The immediate reply to a command or a click. It can't be changed afterwards.

    Its text is shown as it is written. Google doesn't document which markup Chat applies to a reply, so text
    that could be taken for markup is moved into the reply's card.
    """

    visibility: Visibility
    text: str
    widgets: tuple[Widget, ...] = ()


def private(text: str, *widgets: Widget) -> Reply:
    """Return a reply that only the person who acted can see."""
    return Reply(Visibility.PRIVATE, text, widgets)


def public(text: str, *widgets: Widget) -> Reply:
    """Return a reply that everyone in the space can see."""
    return Reply(Visibility.PUBLIC, text, widgets)


def dialog(*widgets: Widget) -> Reply:
    """Return a dialog, which only a message action can open."""
    return Reply(Visibility.DIALOG, text="", widgets=widgets)


def in_place(text: str, *widgets: Widget) -> Reply:
    """Return a reply that replaces the clicked message, which must itself be a reply and not a card."""
    return Reply(Visibility.IN_PLACE, text, widgets)


# For the built-in features. The handler of a button on the welcome message returns this to redraw it.
REDRAW_WELCOME = in_place(text="")


class Refusal(Exception):
    """Raised to refuse what a person asked for. It rolls back the open transaction.

    The person is told `sentence` privately, with the widgets. `reason` goes to the audit log, so it must
    hold nothing that anyone wrote.
    """

    def __init__(self, sentence: str, reason: str, *widgets: Widget) -> None:
        super().__init__(reason)
        self.sentence = sentence
        self.reason = reason
        self.widgets = widgets


STALE_BUTTON = "That button no longer works. Send your question again."
ALREADY_SETTLED = "That is already settled, so I sent nothing."
EXPIRED = "This expired without an answer."
