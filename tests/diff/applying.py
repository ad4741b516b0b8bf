"""Applies a diff to its old side, as `patch` would. It shares no code with the diff."""

import copy
import json
import re

from tests.diff.reading import MINUS

_ASIDE = re.compile("\u2039(.*?)\u203a")


def _unspelt(line):
    """Return the line's text as pieces, where a number stands for that many unchanged characters."""
    pieces = []
    for number, piece in enumerate(_ASIDE.split(line)):
        if number % 2 == 0:
            pieces.append(piece.replace("␣", " ").replace("⇥", "\t"))
        elif piece.startswith("U+"):
            pieces.append(chr(int(piece[2:], 16)))
        elif piece != "empty line":
            pieces.append(int(piece.split()[0].replace(",", "")))
    return pieces


def _match(pieces, line):
    """Check that a drawn line is this line, and return the stretches that it leaves out."""
    pattern = "".join(f"(.{{{each}}})" if isinstance(each, int) else re.escape(each) for each in pieces)
    match = re.fullmatch(pattern, line, re.DOTALL)
    assert match, (pieces, line)
    return list(match.groups())


def apply_drawn(old, drawn):
    """Apply the whole diff of one text, as a person reads it on its pages."""
    is_crlf = 2 * old.count("\r\n") > old.count("\n")
    old_lines = old.split("\n")
    if is_crlf:
        ended = [line[:-1] if line.endswith("\r") else line + "\n" for line in old_lines[:-1]]
        old_lines = [*ended, old_lines[-1]]
    old_lines.reverse()
    new_lines, left_out = [], []
    for line in re.sub(f"\n(.* \\(continued\\)\n)?[+{MINUS} ] \u2039continued\u203a", "", drawn).split("\n"):
        if line.startswith("The line ends"):
            is_crlf = line.endswith("CRLF.")
        elif position := re.fullmatch(r"Line (\d+)", line):
            while len(new_lines) < int(position[1]) - 1:
                new_lines.append(old_lines.pop())
        elif line.startswith(MINUS):
            left_out += _match(_unspelt(line[2:]), old_lines.pop())
        elif line.startswith(" "):
            _match(_unspelt(line[2:]), old_lines[-1])
            new_lines.append(old_lines.pop())
        elif line.startswith("+"):
            pieces = _unspelt(line[2:])
            new_lines.append("".join(left_out.pop(0) if isinstance(each, int) else each for each in pieces))
    *ended, last = new_lines + old_lines[::-1]
    return (
        "".join(line if line.endswith("\n") else line + ("\r\n" if is_crlf else "\n") for line in ended)
        + last
    )


def _scalar(text):
    if re.fullmatch('".*"', text):
        return text[1:-1]
    return json.loads(text) if re.fullmatch(r"true|false|null|-?[\d.]+|\[\]|\{\}", text) else text


def _parse(lines):
    """Read an outline back into a value."""
    if lines[0] == "|":
        return "\n".join(line[2:] for line in lines[1:])
    groups = []
    for line in lines:
        if groups and (not line or line.startswith("  ")):
            groups[-1].append(line)
        else:
            groups.append([line])
    if lines[0].startswith("• "):
        return [_parse([line[2:] for line in group]) for group in groups]
    if not re.match(r"\w+:( |$)", lines[0]):
        return _scalar(lines[0])
    value = {}
    for first, *rest in groups:
        key, _, inline = first.partition(":")
        if not inline:
            value[key] = _parse([line[2:] for line in rest])
        else:
            value[key] = _parse(["|", *rest]) if rest else _scalar(inline[1:])
    return value


def _patched(field):
    lines = list(field.old)
    for edit in reversed(field.edits):
        lines[edit.old.start : edit.old.stop] = field.new[edit.new.start : edit.new.stop]
    return lines


def apply_fields(old, fields, depth=0):
    """Apply the diffs of fields to the value that their paths start from."""
    if own := [field for field in fields if len(field.path) == depth and field.edits]:
        [field] = own
        lines = _patched(field)
        if field.is_text or field.note.endswith("is now text."):
            return "\n".join(lines) if len(lines) > 1 else _scalar_text(lines[0])
        return _parse(lines)
    steps = {}
    for field in fields:
        if len(field.path) > depth:
            steps.setdefault(field.path[depth], []).append(field)
    new = copy.copy(old)
    if isinstance(old, dict):
        for key, inner in steps.items():
            if len(inner[0].path) == depth + 1 and not inner[0].new:
                del new[key]
            else:
                new[key] = apply_fields(old.get(key), inner, depth + 1)
    elif steps:
        touched = {item.old for item in steps}
        new = [value for index, value in enumerate(old) if index not in touched]
        for item in sorted((item for item in steps if item.new is not None), key=lambda item: item.new):
            before = None if item.old is None else old[item.old]
            new.insert(item.new, apply_fields(before, steps[item], depth + 1))
    return new


def _scalar_text(line):
    return line[1:-1] if re.fullmatch('".*"', line) else line
