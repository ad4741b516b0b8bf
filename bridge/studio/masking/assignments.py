"""Finds unquoted values after a credential's name: in YAML, headers, shells, URLs and connection strings.

This is one of the searches that mask credentials before a diff is shown. A `Hint` says how strongly a name
suggests a credential (NONE < POSSIBLE < PIN < CERTAIN), and `secret_part` then judges the value. An
assignment is "tight" if no space comes before the value, as in `name=value`. The patterns use possessive
quantifiers (`++`, `*+`), which never backtrack.
"""

import re
from collections.abc import Iterator

from bridge.studio.masking.names import CREDENTIAL_WORDS, Hint, hint_of, words_of
from bridge.studio.masking.values import Span, looks_generated, secret_part

# A name and its `joint` to the value: `name=`, `name: `, `**name:** `, `| name | `, `${name:-`,
# `<name>`, `--name ` or only a space. A YAML anchor or tag after it is skipped.
_NAME = re.compile(
    r"(?<![\w-])(?:(?P<option>--[\w-]{1,60}+) ++(?!-)|<(?P<tag>[\w:-]{1,60}+)>(?=[^<\n]{1,200}+</)"
    r"|(?P<name>(?:(?i:api|access|secret) )?[\w-]{1,100}+)[*`]{0,2}+[ \t]{0,40}+"
    r"(?P<joint>=(?![=>])|:(?!//)-?|\|(?!\|)|(?<= ))(?:\*\*)?+[ \t]*+(?:(?<= )(?:&|!!)\w{1,40} (?=[^\s#]))?+)"
)
# One unquoted value. An & or a ; ends it only before the next `name=`, since passwords hold them too.
_VALUE = re.compile(
    r"(?i:(?:bearer|basic|token) )?+(?:(?![&;](?:[\w .-]{1,40}=|[\s\"']|\Z)|\\[n\"]|</)[^\s\"'`])++"
)
# A value with spaces in a connection string, which reaches to the next semicolon.
_SETTING = re.compile(r"[^\s;\"']{1,100}+(?: [^\s;\"'=]{1,100}+){1,8}+(?=[;\"'])")
# A value in quotes or backticks, or in braces as ODBC writes it.
QUOTED = re.compile(r"\"([^\"\n]{1,500})\"|'([^'\n]{1,500})'|`([^`\n]{1,500})`|\{([^{}\n]{1,500})\};")
# The start of an expression in quoted code: a call, a subscript or an attribute.
_EXPRESSION = re.compile(r"[({\[]|[A-Za-z_]{1,60}+(?:\.[A-Za-z_]\w{0,60}+){0,9}+(?:[(\[]|(?<=[a-z])\Z)")


def find_assignments(text: str) -> Iterator[Span]:
    """Yield the values that follow a credential's name on the same line."""
    scanned_to = 0  # the end of the latest value, so that names inside it are not scanned again
    for match in _NAME.finditer(text):
        hint = hint_of(match["name"] or match["option"] or match["tag"])
        if match["joint"] == "":
            # Only a space follows the name. That counts after a snake_case name, as in `ENV API_KEY value`.
            # After any other name, this is just prose.
            hint = Hint.POSSIBLE if hint is Hint.CERTAIN and "_" in match["name"] else Hint.NONE
        elif match["joint"] == "|":  # a table's next cell may hold a description
            hint = min(hint, Hint.POSSIBLE)
        if not hint or match.end() < scanned_to:
            continue
        if quoted := QUOTED.match(text, match.end()):
            secret = secret_part(text, *quoted_span(quoted), hint)
        elif setting := _connection_setting(text, match):
            secret = secret_part(text, *setting.span(), hint)
        elif value := _VALUE.match(text, match.end()):
            is_tight = match[0].endswith(("=", ">", "-"))  # as in `name=`, `<name>` and `${name:-`
            secret = _unquoted_secret(text, value, hint, is_tight=is_tight)
            if secret or len(value[0]) > 200:  # rescanning a long value would take quadratic time
                scanned_to = value.end()
        else:
            continue
        if secret:
            yield secret


def quoted_span(quoted: re.Match[str]) -> Span:
    """Return the span inside the quotes, for a match of QUOTED, which has a group for each kind of quote."""
    return quoted.span(quoted.lastindex or 0)


def _connection_setting(text: str, name: re.Match[str]) -> re.Match[str] | None:
    """Match the value after a name, if it has spaces and is in a connection string: `;Password=a b c;`."""
    if name["joint"] == "=" and text.endswith(";", 0, name.start()):
        return _SETTING.match(text, name.end())
    return None


def _is_code(value: str, word: str, *, is_tight: bool) -> bool:
    """Return whether a value that starts like an expression really is code, and not a password.

    `word` is `value` without its closing punctuation.
    """
    if "(" in word or "[" in word or "{" in word:
        opened = sum(value.count(bracket) for bracket in "([{")
        closed = sum(value.count(bracket) for bracket in ")]}")
        is_balanced = opened <= closed
        return is_balanced or not looks_generated(word) or "_" in word
    names_a_credential = not CREDENTIAL_WORDS.isdisjoint(words_of(word))
    if not is_tight:
        return names_a_credential or "." in word
    # With no spaces around the equals sign, it is a keyword argument, or else a shell's or a URL's value.
    is_argument = value.endswith((",", ")"))
    if "." in word:
        return is_argument or names_a_credential
    return is_argument and (names_a_credential or "_" in word)


def _unquoted_secret(text: str, value: re.Match[str], hint: Hint, *, is_tight: bool) -> Span | None:
    """Return the span to mask in an unquoted value, or None if it is harmless, such as code or prose."""
    word = value[0].rstrip(".,)")
    if "{" not in word:
        word = word.removesuffix("}")  # the end of ${NAME:-default}, or of a YAML mapping
    start, end = value.start(), value.start() + len(word)
    if _EXPRESSION.match(word) and _is_code(value[0], word, is_tight=is_tight):
        return None
    following = text[value.end() : value.end() + 2]
    starts_a_sentence = not is_tight and following[:1] == " " and following[1:].isalnum()
    if starts_a_sentence and " " not in word:
        hint = min(hint, Hint.PIN)  # as in "Password: must be long", so a plain word is not masked
    return secret_part(text, start, end, hint)
