"""Finds unquoted values after a credential's name: in YAML, headers, shells, URLs and connection strings."""

import re
from collections.abc import Iterator

from bridge.studio.masking.names import CREDENTIAL_WORDS, VALUE_KEYS, Hint, hint_of, words_of
from bridge.studio.masking.values import Span, is_passphrase, secret_part

# A name and what joins it to its value: `name=`, `name: `, `**name:** `, `| name | `, `${name:-`,
# `<name>`, `--name ` or only a space.
_NAME = re.compile(
    r"(?<![\w-])(?:(?P<option>--[\w-]{1,60}+) ++(?!-)|<(?P<tag>[\w:-]{1,60}+)>(?=[^<\n]{1,200}+</)"
    r"|(?P<name>(?:(?i:api|access|secret) )?[\w-]{1,100}+)[*`]{0,2}+[ \t]{0,40}+"
    r"(?P<joint>=(?![=>])|:(?!//)-?|\|(?!\|)|(?<= ))(?:\*\*)?+[ \t]*+)"
)
# One unquoted value. An & or a ; ends it only before the next `name=`, since passwords hold them too.
_VALUE = re.compile(
    r"(?i:(?:bearer|basic|token) )?+(?:(?![&;](?:[\w .-]{1,40}=|[\s\"']|\Z)|\\[n\"]|</)[^\s\"'`])++"
)
# A value in quotes or backticks, or in braces as ODBC writes it.
_QUOTED = re.compile(r"\"([^\"\n]{1,500})\"|'([^'\n]{1,500})'|`([^`\n]{1,500})`|\{([^{}\n]{1,500})\};")
# The start of an expression in quoted code: a call, a subscript or an attribute.
_EXPRESSION = re.compile(r"[({\[]|[A-Za-z_]{1,60}+(?:\.[A-Za-z_]\w{0,60}+){0,9}+(?:[(\[]|(?<=[a-z])\Z)")
# A line of YAML, as its indentation, its key and the rest.
_YAML_LINE = re.compile(
    r"^(?P<indent>[ \t]*+(?:- ++)?+)(?:(?P<key>[\w.-]++):(?: ++|\r?$))?(?P<rest>.*+)", re.M
)
_BLOCK_STARTS = ("|", "|-", "|+", ">", ">-", ">+")


def find_assignments(text: str) -> Iterator[Span]:
    """Yield the values that follow a credential's name on the same line."""
    done = 0  # the end of the latest value, so that a long run of names is read only once
    for match in _NAME.finditer(text):
        hint = hint_of(match["name"] or match["option"] or match["tag"])
        if match["joint"] == "":
            # A space is enough after a name from code, as in `ENV API_KEY value`. Other names are prose.
            hint = Hint.POSSIBLE if hint is Hint.CERTAIN and "_" in match["name"] else Hint.NONE
        elif match["joint"] == "|":  # a table's next cell may hold a description
            hint = min(hint, Hint.POSSIBLE)
        if not hint or match.end() < done:
            continue
        if quoted := _QUOTED.match(text, match.end()):
            secret = secret_part(text, *quoted.span(quoted.lastindex or 0), hint)
        elif value := _VALUE.match(text, match.end()):
            secret = _unquoted_secret(text, value, hint, is_tight=match[0].endswith(("=", ">", "-")))
            if secret or len(value[0]) > 200:
                done = value.end()
        else:
            continue
        if secret:
            yield secret


def _unquoted_secret(text: str, value: re.Match[str], hint: Hint, *, is_tight: bool) -> Span | None:
    """Judge an unquoted value, which could also be a variable in quoted code, or a sentence's first word."""
    word = value[0].rstrip(".,)")
    if "{" not in word:
        word = word.removesuffix("}")  # the end of ${NAME:-default}, or of a YAML mapping
    start, end = value.start(), value.start() + len(word)
    if _EXPRESSION.match(word):
        is_argument = value[0].endswith((",", ")")) and is_tight
        is_variable = not CREDENTIAL_WORDS.isdisjoint(words_of(word))
        if is_argument or is_variable or not word.replace("_", "").isalpha():
            return None
    following = text[value.end() : value.end() + 2]
    starts_a_sentence = not is_tight and following[:1] == " " and following[1:].isalnum()
    if starts_a_sentence and " " not in word:
        hint = min(hint, Hint.PIN)
    return secret_part(text, start, end, hint)


def find_in_yaml(text: str) -> Iterator[Span]:
    """Yield the values of several words, and those whose name is on an earlier line.

    That covers a block scalar, a list of keys, and the `default`, `example` or `value` of a named thing.
    """
    subject, subject_indent = Hint.NONE, 0
    in_block = False
    awaits_value = False  # the previous line was a key and nothing more
    for line in _YAML_LINE.finditer(text):
        key, rest, indent = line["key"], line["rest"].rstrip(), len(line["indent"])
        if not key and not rest:
            continue
        is_lone_word = not key and " " not in rest
        if indent < subject_indent and not (awaits_value and is_lone_word):
            subject, in_block = Hint.NONE, False
        hint = Hint.NONE
        if in_block or key in VALUE_KEYS:
            hint = subject
        elif not key:
            hint = subject if is_lone_word and (awaits_value or "-" in line["indent"]) else Hint.NONE
        elif key == "name":
            subject, subject_indent = hint_of(rest.strip("\"'")), indent
        elif not rest or rest in _BLOCK_STARTS:
            if hint_of(key) or key == "properties":
                subject, subject_indent = hint_of(key), indent + 1
                in_block = bool(rest) and subject is Hint.CERTAIN
        elif is_passphrase(rest.partition(" #")[0]):
            hint = hint_of(key)
        if hint and (secret := _scalar_secret(text, line.start("rest"), rest, hint)):
            yield secret
        awaits_value = bool(key and not rest and hint_of(key))


def _scalar_secret(text: str, start: int, scalar: str, hint: Hint) -> Span | None:
    if quoted := _QUOTED.match(text, start):
        return secret_part(text, *quoted.span(quoted.lastindex or 0), hint)
    if (
        scalar.startswith(("```", "<")) or "(" in scalar or "=" in scalar.rstrip("=")
    ):  # markup, or quoted code
        return None
    return secret_part(text, start, start + len(scalar.partition(" #")[0].rstrip()), hint)
