"""Finds credentials whose name is on another line: higher up in nested YAML, or in a table's heading.

This is one of the searches that mask credentials before a diff is shown. A `Hint` says how strongly a name
suggests a credential, and is falsy if the name doesn't. `secret_part` then judges the value.
"""

import re
from collections.abc import Iterator

from bridge.studio.masking.assignments import QUOTED, quoted_span
from bridge.studio.masking.names import VALUE_KEYS, Hint, hint_of
from bridge.studio.masking.values import Span, is_passphrase, secret_part

# A Markdown table, and the content of one of its cells.
_TABLE = re.compile(r"(?:^[ \t]*+\|.*+\n?){2,}+", re.MULTILINE)
_CELL = re.compile(r"\|[ `*]*+([^|\n]*+)")
# A line of YAML, as its indentation, its key and the rest.
_YAML_LINE = re.compile(
    r"^(?P<indent>[ \t]*+(?:- ++)?+)(?:(?P<key>[\w.-]++):(?: ++|\r?$))?(?P<rest>.*+)", re.M
)
# The indicators that start a YAML block scalar, whose text is on the following lines.
_BLOCK_STARTS = ("|", "|-", "|+", ">", ">-", ">+")


def find_in_yaml(text: str) -> Iterator[Span]:
    """Yield the spans of the credentials in YAML that a search of single lines would miss.

    - Those in a block scalar or a list under a key such as `private_key:` or `api_keys:`.
    - The `default`, `example` or `value` of something whose key or `name` suggests a credential.
    - A passphrase of several words.
    """
    # The hint from the enclosing key or the item's `name`. It applies until a line is indented less than
    # `subject_indent`.
    subject, subject_indent = Hint.NONE, 0
    in_block = False  # inside a block scalar under a credential's key
    earlier_values: list[re.Match[str]] = []  # the item's value lines, in case its `name` comes later
    awaits_value = False  # true after a credential's key with no value, and within the list below it
    for line in _YAML_LINE.finditer(text):
        key = line["key"]
        rest = line["rest"].rstrip()
        indent = len(line["indent"])  # this includes a list item's "- "
        if not key and not rest:
            continue
        is_lone_word = not key and " " not in rest
        # A list may be indented no further than its key, so its items don't end the subject.
        if indent < subject_indent and not (awaits_value and is_lone_word):
            subject, in_block = Hint.NONE, False
        if "-" in line["indent"] or indent == 0:  # a new list item or top-level key
            earlier_values.clear()
        hint = Hint.NONE
        if in_block or key in VALUE_KEYS:
            hint = subject
            earlier_values.append(line)
        elif not key:
            hint = subject if is_lone_word and awaits_value else Hint.NONE
        elif key == "name":
            subject, subject_indent = hint_of(rest.strip("\"'")), indent
            for earlier in earlier_values:
                yield from _scalar_secret(earlier, subject)
            earlier_values.clear()
        elif not rest or rest in _BLOCK_STARTS:
            if hint_of(key) or key == "properties":  # a schema's properties don't inherit its hint
                subject, subject_indent = hint_of(key), indent + 1
                in_block = bool(rest) and subject is Hint.CERTAIN
        elif is_passphrase(rest.partition(" #")[0]):
            hint = hint_of(key)
        if hint:
            yield from _scalar_secret(line, hint)
        if key or "-" not in line["indent"]:  # any line but a plain list item
            awaits_value = bool(key and not rest and hint_of(key))


def _scalar_secret(line: re.Match[str], hint: Hint) -> Iterator[Span]:
    """Yield the value on a line of YAML, if it is a secret."""
    text, start, scalar = line.string, line.start("rest"), line["rest"]
    has_inner_equals_sign = "=" in scalar.rstrip().rstrip("=")  # those at the end may be base64's padding
    if quoted := QUOTED.match(text, start):
        secret = secret_part(text, *quoted_span(quoted), hint)
    elif scalar.startswith(("```", "<")) or "(" in scalar or has_inner_equals_sign:
        return  # markup, or a line of quoted code
    else:
        without_comment = scalar.partition(" #")[0].rstrip()
        secret = secret_part(text, start, start + len(without_comment), hint)
    if secret:
        yield secret


def find_in_tables(text: str) -> Iterator[Span]:
    """Yield the spans of the one-word secrets in any Markdown table column that a credential's name heads."""
    for table in _TABLE.finditer(text):
        heading, *rows = table[0].split("\n")
        hints = [hint_of(cell) for cell in _CELL.findall(heading)]
        row_start = table.start() + len(heading) + 1
        for row in rows:
            for hint, cell in zip(hints, _CELL.finditer(row), strict=False):
                value = cell[1].rstrip(" `*\r")
                start = row_start + cell.start(1)
                if " " in value:
                    continue
                if secret := secret_part(text, start, start + len(value), hint):
                    yield secret
            row_start += len(row) + 1
