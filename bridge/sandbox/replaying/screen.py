"""Draws a replay in the terminal: each answer as it grows, and then the finished message.

A stream is a Chat message that is still being written. A finished message is printed once, and again if it is
edited.
"""

from typing import Self

from rich.console import Console, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.text import Text

from bridge.sandbox.chat import FakeChat, Message
from bridge.sandbox.chat.envelope import string_at
from bridge.sandbox.display.drawing import draw, lines, plain

_INDENT = 2  # the columns before a message's text
_SPARE_ROWS = 2  # the rows of the terminal that unfinished messages leave free


class Screen:
    """Redraws unfinished messages in place on a terminal. In a file or a pipe it prints progress lines."""

    def __init__(self, chat: FakeChat, console: Console) -> None:
        self._chat = chat
        self._console = console
        self._live = Live(console=console, auto_refresh=False, transient=True)
        self._printed: dict[str, int] = {}  # each printed message's edit count at the time, by name
        self._progress = ""
        self._seen: object = None  # a summary of Chat's state at the last update, to skip needless redraws

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def update(self, settled: bool) -> None:
        """Draw what has changed in Chat. `settled` says that the bridge has nothing left to do."""
        messages, streams = self._chat.messages(), self._chat.open_streams
        seen = (len(self._chat.calls), len(messages), len(streams), settled)
        if seen == self._seen:
            return
        self._seen = seen
        unprinted = [
            each for each in messages if not each.deleted and self._printed.get(each.name) != each.edits
        ]
        while unprinted and (settled or _is_final(unprinted[0])):
            self._print(unprinted.pop(0))
        if self._console.is_interactive:
            self._redraw([*map(draw, unprinted), *(draw(stream, stream.progress) for stream in streams)])
        elif streams and streams[-1].progress != self._progress:
            self._progress = streams[-1].progress
            self._console.print(plain(f"… {self._progress}"), soft_wrap=True)

    def _redraw(self, growing: list[Text]) -> None:
        # Show only the end, since a region taller than the terminal can't be erased again.
        width = max(1, self._console.width - _INDENT)
        height = max(1, self._console.height - _SPARE_ROWS)
        rows = lines(growing, "\n\n").wrap(self._console, width)
        tail = Text("\n").join(rows[-height:])
        self._live.update(_indented(tail), refresh=True)

    def _print(self, message: Message) -> None:
        marks = []
        if message.private_viewer:
            marks.append("private")
        if message.silent:
            marks.append("silent")
        if message.name in self._printed:
            marks.append("edited")
        self._printed[message.name] = message.edits
        sender = string_at(message.sender, "displayName") or "Someone"
        head = Text.assemble(
            plain(sender, "bold green" if message.from_app else "bold"),
            *(Text(f" ({mark})", "dim") for mark in marks),
        )
        body = draw(message) if message.from_app else plain(message.text)
        if self._console.is_interactive:
            self._live.update(Text(), refresh=True)
            self._console.print(head, _indented(body), Text(), sep="\n")
        else:
            self._console.print(Text("\n").join([head, body, Text()]), soft_wrap=True)


def _is_final(message: Message) -> bool:
    """Return whether a message is a person's or was streamed. The app may still edit its other messages."""
    return not message.from_app or bool(message.stream)


def _indented(text: Text) -> RenderableType:
    return Padding.indent(text, _INDENT)
