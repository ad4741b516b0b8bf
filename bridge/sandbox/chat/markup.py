"""Reads a message's text as Chat would draw it.

Only documented markup is drawn. Headings, rules, tables and images stay as typed, so a test sees them raw.
Text that CommonMark takes for an HTML tag disappears, which is the worst that Chat could do with it.
"""

import re
from dataclasses import dataclass, replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

CITATION_TAG = re.compile(r'<chat-citation\s+data-id="([^"<>]*)"\s*>', re.IGNORECASE)
# A mention: <users/ID> in Chat's markup, or a <chat-user> tag with an id or an email in Markdown. It counts
# even after a backslash or inside backticks, because Google documents no way to escape "<".
_MENTION = re.compile(
    r"""<(users/[^\s<>]+)>|<chat-user\b[^<>]*?data-(?:user|email)\s*=\s*["']?([^\s"'<>]+)[^<>]*>""",
    re.IGNORECASE,
)
# Chat's older markup: a code block, inline code, a <url|label>, a mention, or *bold*, _italic_, ~strike~.
_CHAT_MARKUP = re.compile(
    r"```\n?(?P<block>.*?)\n?```|`(?P<code>[^`\n]+)`|<(?P<url>https?://[^\s|>]+)\|(?P<label>[^>]+)>"
    r"|<(?P<user>users/[^\s<>]+)>"
    r"|(?<![\w*])(?P<mark>[*_~])(?P<marked>[^\s*_~][^\n]*?)(?P=mark)(?![\w*])",
    re.DOTALL,
)
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "*": "bold", "_": "italic", "~": "strike"}
_ZERO_WIDTH_SPACE = "\u200b"


@dataclass(frozen=True)
class Span:
    """A run of text that is drawn in one style."""

    text: str
    styles: tuple[str, ...] = ()  # bold, italic, strike, code
    link: str = ""
    citation: str = ""
    mention: str = ""  # an id or an email
    colour: str = ""  # only in cards


def mentions(text: str) -> list[str]:
    """Return the user name or email of each mention in a text."""
    return [match[1] or match[2] for match in _MENTION.finditer(text)]


def spans(text: str, markdown: bool, literal_tags: frozenset[int] = frozenset()) -> list[Span]:
    """Parse a text, in Markdown or in Chat's markup, into the spans that Chat would draw.

    `literal_tags` are the offsets of citation tags that Chat shows as they were written.
    """
    # Escape each such tag and its closing tag. Going backwards keeps the remaining offsets valid.
    for offset in sorted(literal_tags, reverse=True):
        rest = text[offset + 1 :].replace("</chat-citation>", "&lt;/chat-citation>", 1)
        text = f"{text[:offset]}&lt;{rest}"
    if markdown:
        found = _blocks(SyntaxTreeNode(_parser().parse(text)), indent="", gap="\n\n")
    else:
        found = _chat_markup(text)
    return [replace(span, text=span.text.replace(_ZERO_WIDTH_SPACE, "")) for span in found]


@cache
def _parser() -> MarkdownIt:
    unsupported = ["heading", "lheading", "hr", "image", "html_block"]
    return MarkdownIt("commonmark").enable("strikethrough").disable(unsupported)


def _blocks(parent: SyntaxTreeNode, indent: str, gap: str) -> list[Span]:
    """Draw a node's child blocks. `gap` goes between two blocks, and `indent` starts each further line."""
    found: list[Span] = []
    for index, node in enumerate(parent.children):
        if index:
            found.append(Span(gap + indent))
        if node.type == "paragraph":
            found += _inline(node.children[0], Span(""), indent)
        elif node.type in ("fence", "code_block"):
            found.append(Span(node.content.removesuffix("\n").replace("\n", "\n" + indent), ("code",)))
        elif node.type == "blockquote":
            found += [Span("│ "), *_blocks(node, indent + "│ ", "\n")]
        elif node.type == "list_item":
            is_numbered = bool(node.info)  # markdown-it keeps an item's number in `info`
            marker = f"{int(parent.attrs.get('start', 1)) + index}. " if is_numbered else "• "
            found += [Span(marker), *_blocks(node, indent + " " * len(marker), "\n")]
        else:
            found += _blocks(node, indent, "\n")
    return found


def _inline(parent: SyntaxTreeNode, style: Span, indent: str) -> list[Span]:
    """Draw a node's inline children. `style` is an empty span with the styles of the enclosing nodes."""
    found: list[Span] = []
    for node in parent.children:
        if node.type == "text":
            found.append(replace(style, text=node.content))
        elif node.type == "code_inline":
            found.append(replace(style, text=node.content, styles=(*style.styles, "code")))
        elif node.type in ("softbreak", "hardbreak"):
            found.append(Span("\n" + indent))
        elif node.type == "link":
            found += _inline(node, replace(style, link=str(node.attrs["href"])), indent)
        elif node.type in _STYLES:
            found += _inline(node, replace(style, styles=(*style.styles, _STYLES[node.type])), indent)
        elif tag := CITATION_TAG.match(node.content):
            style = replace(style, citation=tag[1])
        elif node.content.lower() == "</chat-citation>":
            style = replace(style, citation="")
        else:
            # Any other HTML tag disappears, unless it is a mention.
            found += [replace(style, text=f"@{user}", mention=user) for user in mentions(node.content)]
    return found


def _chat_markup(text: str) -> list[Span]:
    found: list[Span] = []
    position = 0
    for match in _CHAT_MARKUP.finditer(text):
        found.append(Span(text[position : match.start()]))
        position = match.end()
        if match["url"]:
            found.append(Span(match["label"], link=match["url"]))
        elif match["user"]:
            found.append(Span(match[0], mention=match["user"]))
        elif match["mark"]:
            found.append(Span(match["marked"], (_STYLES[match["mark"]],)))
        else:
            found.append(Span(match["block"] or match["code"] or "", ("code",)))
    return [*found, Span(text[position:])]
