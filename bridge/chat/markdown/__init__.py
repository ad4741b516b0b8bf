"""Turns streamed Markdown into the Markdown that Chat draws, in pieces that messages can be cut between.

`Rendering` is the entry point. It finds each line's block with `lines`, and passes the line to `prose`,
`code`, `enclosed` or `tables`. `inline` parses text into styled runs, `fragments` writes them out again,
and `layout` makes the `Piece`s. Text is *settled* once no later source can change how it is written. The
rest is shown as a *draft*. docs/markdown.md has the rules.
"""

from bridge.chat.markdown.escaping import defuse, escape
from bridge.chat.markdown.pieces import Link, Piece, Seam, Span, Style
from bridge.chat.markdown.rendering import Rendering

__all__ = ["Link", "Piece", "Rendering", "Seam", "Span", "Style", "defuse", "escape"]
