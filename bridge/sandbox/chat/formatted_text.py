"""Converts a person's message to Markdown, as Chat does in `formattedText` for an app that uses Markdown.

Tests describe a message's styles in Chat's older markup (*bold*, _italic_, <url|label>), which is translated
here. We have no recording of a real event in Markdown, so the output follows what others have seen in
messages read through the API: mentions are tags, punctuation is escaped, a typed line break is a hard break,
and lines are wrapped.
"""

import re
import textwrap

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.state import Message

CHAT_SYNTAX = "MARKUP_SYNTAX_CHAT"
MARKDOWN_SYNTAX = "MARKUP_SYNTAX_MARKDOWN"

_COLUMNS = 80
_CODE_BLOCK = re.compile(r"```\n?(.+?)\n?```", re.DOTALL)
# The start of a list item or of a quoted line.
_LINE_MARKER = re.compile(r" *[*-] |> ?")
# Inline code, a link, a mention, or text between two equal style marks.
_INLINE = re.compile(
    r"`(?P<code>[^`]+)`|<(?P<url>[^\s<>|]+)\|(?P<label>[^<>]*)>|<(?P<user>users/[^\s<>]+)>"
    r"|(?P<mark>[*_~])(?P<marked>(?:<[^<>]*>|[^<])+?)(?P=mark)"
)
# The start of a link, a mention, a word, or any other single character that isn't a space.
_TOKEN = re.compile(r"<[^\s<>|]+\||<users/[^\s<>]+>|[^\W_]+|\S")
# While markup is translated, private-use characters stand in for the punctuation that the person typed.
_HIDE = {ord(character): 0xF0000 + ord(character) for character in "*_~`<>-"}
_RESTORE = {stand_in: character for character, stand_in in _HIDE.items()}
_MARKS = {"*": "**", "_": "*", "~": "~~"}  # from Chat's style marks to Markdown's
_NEEDS_ESCAPE = re.compile(r"[\\`*_~\[\]<>#!&|+=-]|(?<=\d)[.)]")


def as_markdown(message: Json) -> Json:
    """Translate the `formattedText` of a message, or of a quote's snapshot, from Chat markup to Markdown."""
    text: str = message.get("text", "")
    formatted = _with_typed_marks_hidden(str(message.get("formattedText", text)), text)
    for annotation in message.get("annotations", ()):
        user = annotation.get("userMention", {}).get("user", {})
        if "displayName" in user:
            name = user["displayName"].translate(_HIDE)
            formatted = formatted.replace(f"@{name}", f"<{user['name']}>", 1)
    return message | {"formattedText": _blocks(formatted)} if formatted else message


def as_read(message: Message, syntax: str) -> Json:
    """Return a message as messages.list or a message action delivers it, in the markup `syntax`.

    If a test or a recording gave the message a `markupSyntax`, the message is not converted.
    """
    resource = message.in_full()
    if "markupSyntax" in message.as_sent:
        return resource | {"markupSyntax": message.as_sent["markupSyntax"]}
    if message.markdown:
        return resource | ({"text": message.readable} if message.text else {})
    if syntax == MARKDOWN_SYNTAX:
        return as_markdown(resource) | {"markupSyntax": MARKDOWN_SYNTAX}
    return resource


def _with_typed_marks_hidden(formatted: str, text: str) -> str:
    """Replace the punctuation that the person typed with placeholders, so that only real markup remains.

    Chat's markup has no escapes. So this walks through `formatted` and the plain `text` together: a character
    that appears in both was typed, and a character that appears only in `formatted` is markup.
    """
    if formatted == text:
        return text.translate(_HIDE)
    rest = text  # the part of the plain text that hasn't been matched yet

    def hide_if_typed(match: re.Match[str]) -> str:
        nonlocal rest
        token = match[0]
        rest = rest.lstrip()
        # Punctuation must come next in the plain text, whereas a word may be found further on.
        was_typed = rest.startswith(token) or (token.isalnum() and token in rest)
        if not was_typed:
            return token
        rest = rest.partition(token)[2]
        return token.translate(_HIDE)

    return _TOKEN.sub(hide_if_typed, formatted)


def _blocks(formatted: str) -> str:
    """Convert a whole text from Chat's markup to Markdown."""
    blocks = _CODE_BLOCK.split(formatted)
    # The split alternates between ordinary text and the content of a code block.
    blocks[::2] = map(_lines, blocks[::2])
    blocks[1::2] = [_code(code, backticks="```", padding="\n") for code in blocks[1::2]]
    return "\n\n".join(block for block in blocks if block)


def _code(code: str, backticks: str, padding: str) -> str:
    """Wrap code in backticks, using more backticks than any run of them in the code."""
    code = code.translate(_RESTORE)
    while backticks in code:
        backticks += "`"
        padding = padding or " "
    return backticks + padding + code + padding + backticks


def _lines(formatted: str) -> str:
    """Convert text without code blocks to Markdown paragraphs, list items and quotes, wrapping each line."""
    written: list[str] = []
    previous_kind = ""
    for line in formatted.strip(" \n").split("\n"):
        found = _LINE_MARKER.match(line)
        marker = found[0] if found else ""
        if not line[len(marker) :].strip():
            previous_kind = ""
            continue
        if ">" in marker:
            kind = "quote"
        elif marker:
            kind = "item"
        else:
            kind = "paragraph"
        if written and kind != previous_kind:
            written.append("\n\n")
        elif written:
            written.append("\n" if kind == "item" else "\\\n")  # a backslash makes a hard line break
        words = _inline(line[len(marker) :].rstrip(" "))
        indent = len(words) - len(words.lstrip(" \t"))
        wrapped = textwrap.fill(
            "&nbsp;" * indent + words[indent:],
            _COLUMNS,
            initial_indent="> " if kind == "quote" else marker,
            subsequent_indent="> " if kind == "quote" else " " * len(marker),
            break_long_words=False,
            break_on_hyphens=False,
        )
        written.append(wrapped)
        previous_kind = kind
    return "".join(written)


def _inline(formatted: str) -> str:
    """Convert the code, links, mentions and styles of one line, and escape the rest."""
    written, position = [], 0
    for match in _INLINE.finditer(formatted):
        written.append(_escaped(formatted[position : match.start()]))
        position = match.end()
        if match["code"]:
            written.append(_code(match["code"], backticks="`", padding=""))
        elif match["url"]:
            target = re.sub(r"[()]", r"\\\g<0>", match["url"])  # a backslash before each parenthesis
            written.append(f"[{_inline(match['label'])}]({target})")
        elif match["user"]:
            written.append(f'<chat-user data-user="{match["user"]}"></chat-user>')
        else:
            mark = _MARKS[match["mark"]]
            written.append(mark + _inline(match["marked"]) + mark)
    return "".join(written) + _escaped(formatted[position:])


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", text.translate(_RESTORE))
