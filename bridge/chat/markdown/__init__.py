"""Converts the assistant's streamed Markdown into the subset of Markdown that Chat can display.

The output is a list of *pieces*: short parts of the text, between any two of which a long answer can be split
into messages. Text is *settled* once no later input can change how it is written. The unsettled end is shown
as a *draft*, which may be replaced.

`Rendering` is the entry point. It finds each line's block with `lines`, and passes the line to `prose`,
`code`, `enclosed` or `tables`. `inline` parses text into styled runs, `fragments` writes the runs as Markdown
again, and `layout` makes the pieces. docs/markdown.md has the rules.
"""

from bridge.chat.markdown.escaping import defuse, escape
from bridge.chat.markdown.pieces import Link, Piece, Seam, Span, Style
from bridge.chat.markdown.rendering import Rendering

__all__ = ["Link", "Piece", "Rendering", "Seam", "Span", "Style", "defuse", "escape"]
