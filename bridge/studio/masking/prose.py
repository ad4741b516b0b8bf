"""Finds credentials that are stated in a sentence, as in "The password is hunter2".

This is one of the searches that mask credentials before a diff is shown. It starts from each mention, which
is a word such as "password", "PIN" or "token", and judges the words in the rest of that sentence. A word that
the sentence points at (the next word, or one after "is" or a colon) is masked readily. Any other word is
masked only if it looks generated. A `Hint` tells `is_secret` how readily to accept a value.
"""

import re
from collections.abc import Iterator

from bridge.studio.masking.names import PASSWORD_WORDS, SECRET_CODES, Hint
from bridge.studio.masking.values import ORDINARY_WORDS, Span, is_passphrase, is_secret, looks_generated

_PASSWORD = "|".join(
    [*sorted(PASSWORD_WORDS), "mot de passe", "identified by", "(?:secret|code|pass|magic) (?:word|phrase)"]
)
# A mention, standing alone and not as part of a name in code. The named groups give its kind. Vague mentions,
# such as "key", match no group.
_MENTION = re.compile(
    rf"(?<![A-Za-z0-9_./-])(?:(?P<password>{_PASSWORD}|パスワード|密码|비밀번호)"
    rf"|(?P<pin>pin|otp|(?:verification|{'|'.join(sorted(SECRET_CODES))}) code)"
    r"|(?P<key>(?:api|access|secret|licen[cs]e) key|secret|token)"
    r"|key|credentials?|log ?in (?:as|with)|sign in (?:as|with)|authenticate|apiキー)"
    r"(?![A-Za-z0-9_=(\[/-]|,\S)",
    re.IGNORECASE,
)
# The rest of a sentence, as far as a value is looked for.
_REST_OF_SENTENCE = re.compile(r"(?:(?![.?] |。)[^\n]){0,80}+[^\s\u0e00-\uffff]{0,200}+")
# A phrase in quotes, a number in groups, or one word. A word also ends where Japanese or Chinese resumes.
_WORD = re.compile(
    r"(?<![!-~])\(?[\"'`“\u2018「]([^\"'`”\u2019」\n]{1,200})[\"'`”\u2019」]"
    r"|(\d(?:[ -]?\d){3,20}+(?![!-+/-~])|[^\s\u0e00-\uffff]++)"
)
# A value that comes before its name, as in "Use ... as the password".
_VALUE_FIRST = re.compile(
    r"(?<!\S)[\"'`]?([^\s\"'`]{4,200}+)[\"'`]? (?:as|is|for) (?:the|your|its) (?:\w+ )?\Z"
)
# What leads up to the word "password" when its value comes next: "user shop and password ...".
_USER_FIRST = re.compile(
    r"(?:\b(?:user(?:name)?|login) (?!and |or )\S++ (?:and |with )?|\b(?:with|[Uu]se) )(?:the )?\Z"
)
# Words up to the next punctuation.
_CLAUSE = re.compile(r"\w{1,40}+(?: \w{1,40}+){0,8}+")
# The end of a word such as live-20270101.
_LONG_NUMBER = re.compile(r"[A-Za-z][_-]\d{5,}\Z")
# Words that can introduce the value, including "is" in German, Spanish and French.
_LINKING_WORDS = ("is", "ist", "es", "est", "lautet", "to", "be", "now", "was")
# These keep "The password is required" from being masked.
_ADJECTIVE_ENDINGS = ("ed", "ing", "ly", "ble", "ive", "ful", "ent", "al", "ion")
_LOOK_BACK = 120  # how many characters before a mention are searched
_QUICK_LOOK_BACK = 20  # how many of those must hold "the", "your" or "its" for that search to be made
_SHORTEST_PIN = 4
_LONG_WORD = 15  # few real words are this long


def find_in_prose(text: str) -> Iterator[Span]:
    """Yield the values that stand in the same sentence as a word for a credential."""
    mentions = list(_MENTION.finditer(text))
    for number, mention in enumerate(mentions):
        # A value belongs to the nearest mention, so little of the text is searched twice.
        limit = mentions[number + 1].start() if number + 1 < len(mentions) else len(text)
        yield from _values_after(text, mention, limit)
        before = text[max(0, mention.start() - _QUICK_LOOK_BACK) : mention.start()]
        # A cheap test before the slower search.
        if " the " in before or " your " in before or " its " in before:
            value = _VALUE_FIRST.search(text, max(0, mention.start() - _LOOK_BACK), mention.start())
            if value and is_secret(value[1], Hint.PIN if mention["pin"] else Hint.POSSIBLE):
                yield value.span(1)


def _values_after(text: str, mention: re.Match[str], limit: int) -> Iterator[Span]:
    """Yield the spans of the secrets in the sentence after a mention, up to the offset `limit`."""
    sentence = _REST_OF_SENTENCE.match(text, mention.end())
    assert sentence  # the pattern matches the empty string
    previous = ""
    after_mention = mention.end()
    if text.startswith(("` ", "' ", '" '), after_mention):  # the mention is itself in quotes
        after_mention += 1
    for position, match in enumerate(_WORD.finditer(text, after_mention, sentence.end())):
        if match.start() > limit:
            return
        quoted, unquoted = match.groups()
        is_quoted = quoted is not None
        word = quoted if is_quoted else unquoted.lstrip("(*:\"'`").rstrip(".,;:)*\"'`")
        start = text.index(word, match.start())
        if mention["password"] and previous in ("is", "is:") and not is_quoted:
            word = _passphrase_at(text, start) or word
        if _is_pointed_at(mention, match[0], position, previous):
            found = _is_named_secret(mention, word, previous, is_quoted=is_quoted)
        else:
            found = _is_nearby_secret(word, is_quoted=is_quoted)
        if found:
            yield start, start + len(word)
        previous = match[0].lower()


def _is_pointed_at(mention: re.Match[str], word: str, position: int, previous: str) -> bool:
    """Return whether a word stands where the value would: next, or after "is" or a colon."""
    if position == 0:
        return not word.startswith("(")
    if previous == "to":  # "set the token to X", but not "find the token and set its status to X"
        return position <= 2 or bool(mention["password"])
    return previous in _LINKING_WORDS or previous.endswith(":")


def _is_named_secret(mention: re.Match[str], word: str, previous: str, *, is_quoted: bool) -> bool:
    """Return whether a word that the sentence points at is a secret.

    `previous` is the word before it, or "" if it directly follows the mention.
    """
    kind = mention.lastgroup  # None for a vague word, such as "key"
    if kind and is_quoted:
        return is_secret(word, Hint.PIN if kind == "pin" else Hint.CERTAIN)
    without_separators = word.replace(" ", "").replace("-", "")
    if without_separators.isdecimal():
        return kind in ("pin", "password") and len(without_separators) >= _SHORTEST_PIN
    if kind and without_separators.isalpha() and not looks_generated(word):
        is_stated = previous in ("is", "is:") or (not previous and _follows_a_user(mention))
        return _is_plain_secret(word, is_stated=is_stated and kind == "password")
    if previous and looks_generated(word):  # after "is", even one with brackets in it is a value
        return is_secret(word, Hint.POSSIBLE)
    return _is_nearby_secret(word, is_quoted=is_quoted)


def _is_nearby_secret(word: str, *, is_quoted: bool) -> bool:
    """Return whether a word that merely shares a sentence with a mention is a secret."""
    if is_quoted and _LONG_NUMBER.search(word):
        return True
    is_code = any(mark in word.rstrip("=") for mark in "(={[<\"'`/")
    return not is_code and looks_generated(word) and is_secret(word, Hint.POSSIBLE)


def _follows_a_user(mention: re.Match[str]) -> bool:
    return bool(_USER_FIRST.search(mention.string, max(0, mention.start() - _LOOK_BACK), mention.start()))


def _passphrase_at(text: str, start: int) -> str:
    """Return the rest of the clause if it is a passphrase of several words, or else an empty string."""
    clause = _CLAUSE.match(text, start)
    if not clause or not is_passphrase(clause[0]):
        return ""
    words = clause[0].split()
    return clause[0] if len(words) > 2 and not words[0].endswith(_ADJECTIVE_ENDINGS) else ""


def _is_plain_secret(word: str, *, is_stated: bool) -> bool:
    """Return whether a word with no digit or symbol is a secret.

    `is_stated` means that the word follows "the password is" or the like.
    """
    if word.lower() in ORDINARY_WORDS or not is_secret(word, Hint.CERTAIN):
        return False
    # Too long or too hyphenated for an ordinary word.
    longest_part = max(len(part) for part in word.split("-"))
    if longest_part >= _LONG_WORD or word.count("-") > 1:
        return True
    return is_stated and not word.endswith(_ADJECTIVE_ENDINGS)
