"""The output types of the Markdown renderer.

An answer is rendered as a list of short *pieces*, so that a long answer can be split into several Chat
messages between any two pieces without breaking a list or a code block.
"""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto


class Seam(IntEnum):
    """The kind of boundary before a piece. The higher it is, the better a place to start a new message."""

    ANYWHERE = 0
    WORD = 1
    SENTENCE = 2
    LINE = 3  # between lines of text or code, nested items, rows of an aligned table
    ITEM = 4  # between top-level list items, rows of a wide table
    BLOCK = 5


class Style(Enum):
    """How a stretch of rendered text is drawn."""

    PLAIN = auto()
    STRONG = auto()
    CODE = auto()


@dataclass(frozen=True, slots=True)
class Span:
    """A run of a piece's text that holds no markup, or one whole code span with its backticks."""

    start: int
    end: int
    style: Style


@dataclass(frozen=True, slots=True)
class Link:
    """An http(s) link, image or bare URL. The title is plain text."""

    title: str
    url: str


@dataclass(frozen=True, slots=True)
class Piece:
    """Rendered text, with the markup it needs at the start, in the middle and at the end of a message.

    A message is the first piece's opener and text, each later piece's lead and text, and the last
    piece's closer. The four strings of one piece total at most 3,000 bytes.
    """

    text: str
    lead: str = ""  # joins the text to the previous piece: a space, or a newline and a bullet, for example
    opener: str = ""  # replaces the lead at the start of a message, to reopen lists, quotes and code fences
    closer: str = ""  # follows the text at the end of a message, to close a code fence
    seam: Seam = Seam.BLOCK
    spans: tuple[Span, ...] = ()
    links: tuple[Link, ...] = ()
