"""Draws a diff's lines in the HTML that Chat's cards take.

Google doesn't say whether colour and bold work inside `<pre>`, so no change is shown by styling alone.

A row is one line of a diff: removed, added or kept. Its text is a list of parts, each of which is either a
`Segment` (a stretch of the line that is all changed or all unchanged) or a string (a note of ours, such as
"120 unchanged characters").
"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bridge.chat.markdown import defuse
from bridge.diff.characters import SPACE_SYMBOL, bracketed_note, visible
from bridge.diff.fields import FieldDiff, ValueKind
from bridge.diff.rows import DiffRow, Sign
from bridge.diff.words import Segment, WordState

BREAK = "<br>"
LONG_LINE = 1200  # characters; in a longer line, unchanged text is always abridged
MIN_LEFT_OUT = 80  # omitting fewer characters than this would save little more than the note takes
LABEL_CHARACTERS = 160
PIECE_CHARACTERS = 400  # a long line is drawn in pieces of this size, so that a page can end inside it

# A card has one colour for both themes. Each of these has a contrast of about 4 to 1 on white and on
# Chat's dark grey, which is the most that any colour has on both.
COLOURS = {Sign.REMOVED: "#e5393f", Sign.ADDED: "#1e8e3e", Sign.KEPT: "#7a7d81"}

_REPEATED_SPACE = re.compile(" (?= )")


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as "1 line" or "1,200 lines"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def escaped(text: str) -> str:
    """Return text in a form that Chat shows as it is, and never reads as markup."""
    return html.escape(defuse(text), quote=False)


def grey(text: str) -> str:
    """Return text, escaped, in the colour of unchanged lines."""
    return _coloured(Sign.KEPT, escaped(text))


def _coloured(sign: Sign, content: str) -> str:
    return f'<font color="{COLOURS[sign]}">{content}</font>'


def label_text(field: FieldDiff) -> str:
    """Return the field's label, without its middle if it is too long."""
    label = visible(Segment(field.label, WordState.WHOLE))
    half = LABEL_CHARACTERS // 2
    return label if len(label) <= LABEL_CHARACTERS else f"{label[:half]}…{label[-half:]}"


def field_markup(field: FieldDiff, lines: Sequence[str], *, is_continued: bool = False) -> str:
    """Return the HTML for a field: its label and note, and then `lines`, which are already HTML."""
    heading = f"<i>{escaped(label_text(field))}</i>"
    if is_continued:
        heading += grey(" (continued)")
    elif field.note:
        heading += BREAK + escaped(field.note)
    if lines and field.kind is ValueKind.CODE:
        return f"{heading}{BREAK}<pre><code>{BREAK.join(lines)}</code></pre>"
    return BREAK.join([heading, *lines])


def position_markup(field: FieldDiff, row: DiffRow, previous: DiffRow | None) -> list[str]:
    """Return the lines to put before a row that doesn't directly follow the `previous` row.

    That is a heading such as "Line 12", or an ellipsis if lines were skipped within one edit.
    """
    expected_order = previous.next_order if previous else 0
    if row.order == expected_order:  # no line was skipped
        return []
    if previous and previous.edit is not None and previous.edit == row.edit:
        return [grey("\N{VERTICAL ELLIPSIS}")] if previous.sign is row.sign else []
    position = grey(f"{'Line' if field.is_text else 'Item'} {row.new + 1}")
    # Prose wraps, so an empty line is needed to set its edits apart.
    return ["", position] if previous and field.kind is ValueKind.PROSE else [position]


def shortened(segments: Sequence[Segment], margin: int) -> list[Segment | str]:
    """Abridge a line's unchanged text to about `margin` characters beside each change.

    Each omitted stretch is replaced by a note that counts its characters.
    """
    parts: list[Segment | str] = []
    for number, segment in enumerate(segments):
        text = segment.text
        # text[start:end] will be omitted. A margin stays on each side that touches a change, and a line with
        # no change keeps its beginning.
        follows_change = number > 0
        precedes_change = number + 1 < len(segments)
        start = margin if follows_change or len(segments) == 1 else 0
        end = len(text) - margin if precedes_change else len(text)
        if segment.state is not WordState.KEPT or end - start < MIN_LEFT_OUT:
            parts.append(segment)
            continue
        # Cut between words, where the script has spaces.
        space_before = text.rfind(" ", start // 2, start)
        if space_before != -1:
            start = space_before + 1
        space_after = text.find(" ", end, end + margin // 2)
        if space_after != -1:
            end = space_after
        left_out = bracketed_note(counted(end - start, "unchanged character"))
        parts += [replace(segment, text=text[:start]), left_out, replace(segment, text=text[end:])]
    return parts


def truncated(parts: Sequence[Segment | str], limit: int) -> list[Segment | str]:
    """Keep the first `limit` characters of a line, and add a note that counts the rest."""
    kept: list[Segment | str] = []
    left_out = 0
    room = max(0, limit)  # how many more characters may be kept
    for part in parts:
        if isinstance(part, Segment):
            shown = part.text[:room]
            if room > 0:
                kept.append(replace(part, text=shown))
            left_out += len(part.text) - len(shown)
            room -= len(shown)
        elif room > 0:
            kept.append(part)
    if not left_out:
        return list(parts)
    return [*kept, bracketed_note(f"{left_out:,} more to show")]


def sign_markup(row: DiffRow) -> str:
    """Return the start of a row: its coloured minus or plus sign, or spaces if it is unchanged."""
    if row.sign is Sign.KEPT:
        return "\N{NO-BREAK SPACE}" * 2
    return _coloured(row.sign, row.sign.value) + " "


def pieces_markup(field: FieldDiff, row: DiffRow, parts: Sequence[Segment | str]) -> Iterator[str]:
    """Draw a line's text as pieces of a few kilobytes at most, between which a page may end."""
    # An empty line gets a note only in an edit of one or two lines, where the change would be easy to miss.
    if not row.text and row.edit and len(row.edit.old) + len(row.edit.new) <= 2:
        yield grey(bracketed_note("empty line"))
    parts = [part for part in parts if isinstance(part, str) or part.text]
    follows_space = True  # `sign_markup` ends with a space
    for number, part in enumerate(parts):
        if isinstance(part, str):
            yield grey(part)
            follows_space = False
            continue
        text = visible(part)
        ends_changed_line = row.sign is not Sign.KEPT and number + 1 == len(parts)
        is_change_of_spaces = part.state is not WordState.KEPT and not text.strip(" ")
        if ends_changed_line or is_change_of_spaces:
            words = text.rstrip(" ")  # trailing spaces would be invisible, so show them as symbols
            text = words + SPACE_SYMBOL * (len(text) - len(words))
        if field.kind is not ValueKind.CODE:
            text = _keep_spaces(text, follows_space)
            follows_space = text.endswith(" ")
        text = defuse(text)  # so that Chat finds no mention or other markup in it
        for start in range(0, len(text), PIECE_CHARACTERS):
            piece = html.escape(text[start : start + PIECE_CHARACTERS], quote=False)
            yield _styled(piece, row.sign, part.state)


def _styled(content: str, sign: Sign, state: WordState) -> str:
    """Style a piece of text.

    Changed words are coloured and bold, and the unchanged words of a changed line keep the default colour,
    which is the easiest to read.
    """
    if state is WordState.KEPT:
        return _coloured(sign, content) if sign is Sign.KEPT else content
    if state is WordState.WHOLE:
        return _coloured(sign, content)
    is_easily_missed = len(content.strip()) == 1  # such as a comma
    return _coloured(sign, f"<b><u>{content}</u></b>" if is_easily_missed else f"<b>{content}</b>")


def _keep_spaces(text: str, follows_space: bool) -> str:
    """Stop HTML from collapsing indentation and runs of spaces."""
    if follows_space and text.startswith(" "):
        text = "\N{NO-BREAK SPACE}" + text[1:]
    return _REPEATED_SPACE.sub("\N{NO-BREAK SPACE}", text)


def stacked(blocks: Sequence[str]) -> str:
    """Join blocks of HTML with line breaks.

    After a code block the break goes inside the block, because outside it would leave an empty line.
    """
    return BREAK.join(blocks).replace(f"</code></pre>{BREAK}", f"{BREAK}</code></pre>")
