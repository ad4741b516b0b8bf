"""Judges how strongly the name of a variable, field or header suggests that its value is a credential.

A name is split into words, and is judged mostly by its last word and the word before that.
"""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """How strongly a name suggests that its value is a credential."""

    NONE = 0
    POSSIBLE = 1  # a name like `key` or `auth`: the value is masked only if it looks generated
    PIN = 2  # like POSSIBLE, but a short number is hidden too
    CERTAIN = 3  # a name like `password` or `api_key`: any literal is hidden


def word_set(words: str) -> frozenset[str]:
    """Return the set of the words in a string that separates them with spaces."""
    return frozenset(words.split())


PASSWORD_WORDS = word_set(
    "password passwd passphrase passcode pwd pw passwort kennwort contraseña contrasena senha wachtwoord"
)
_CERTAIN_WORDS = PASSWORD_WORDS | word_set("secret token apikey psk pat passwords requirepass")
_PIN_WORDS = word_set("pin pins pincode otp totp cvv cvc")
_POSSIBLE_WORDS = word_set(
    "key keys auth authorization credential credentials cred creds cookie cookies sig signature salt bearer "
    "jwt pass userpass secrets tokens hmac sessionid"
)
CREDENTIAL_WORDS = _CERTAIN_WORDS | _PIN_WORDS | _POSSIBLE_WORDS

# Names that are written without separators, such as PGPASSWORD or authtoken, are known by their ending.
_CERTAIN_ENDINGS = ("password", "passwd", "secret", "token", "apikey", "secretkey", "accesskey", "privatekey")
# The words before "key" or "pass" that leave no doubt.
_SECRET_KINDS = word_set(
    "api access secret private client signing sign encryption license licence subscription auth master "
    "account app application consumer hmac ssh shared admin functions jwt aes webhook developer "
    "db database smtp mail ftp sftp user root redis mysql pg ldap proxy"
)
# The words before "code" that make it a PIN.
SECRET_CODES = word_set("pin access secret master override bypass admin unlock security backdoor")
# The words before "key", "token" or "pass" that make it an ordinary value.
_HARMLESS_KINDS = word_set(
    "page next continuation sync cursor card generation idempotency deduplication primary foreign sort cache "
    "partition public publishable site boarding max eos bos pad stop"
)
# Suffixes that are ignored, because `password_prod` still holds a password.
_VARIANTS = word_set(
    "value val str string text bytes raw plain b64 base64 hex hash prod production dev test staging live old "
    "new default fallback backup"
)
# Last words that mark metadata about a credential: `secret_id` does not hold a secret.
_ATTRIBUTES = word_set(
    "id ids uid name names url uri endpoint path file dir type kind version status state level count limit "
    "length field label prompt message error hint policy env var arn ref scope scopes method mode format "
    "prefix pattern regex time at expiry ttl provider code"
)
# Keys that hold the value of whatever their object describes, as in {"name": "api_key", "default": ...}.
VALUE_KEYS = word_set("default defaultValue value example examples const enum")

_LONGEST_NAME = 100
# One word of a name in snake_case, kebab-case or camelCase. Digits only separate words.
_WORD = re.compile(r"(?:[Bb]ase|[Bb]|BASE)64|[A-Z]++(?![a-z])|[A-Z](?=[A-Z])|[^\W\d_][^\W\d_A-Z]*+")


def words_of(name: str) -> list[str]:
    """Split a name into its words, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def describes(key: str) -> bool:
    """Return whether a key inside a credential's object holds metadata, such as its type or its user."""
    return key.lower().endswith(("id", "name", "user", "type", "description", "version", "account"))


def hint_of(name: str) -> Hint:
    """Return how strongly a name suggests a credential."""
    return _hint_of(name) if len(name) <= _LONGEST_NAME else Hint.NONE


@lru_cache(maxsize=4096)
def _hint_of(name: str) -> Hint:
    # APIKey splits into single capitals and "Key", so the usual acronym is spelt as a word first.
    words = words_of(name.replace("API", "_Api_"))
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    if not words:
        return Hint.NONE
    last = words[-1]
    kind = words[-2] if len(words) > 1 else ""
    if kind in _HARMLESS_KINDS and last in ("key", "token", "tokens", "pass"):
        return Hint.NONE
    if words in (["pass"], ["authorization"], ["proxy", "authorization"]):
        return Hint.CERTAIN
    if last in _CERTAIN_WORDS or last.endswith(_CERTAIN_ENDINGS):
        return Hint.CERTAIN
    if last in ("key", "keys", "pass", "tokens") and kind in _SECRET_KINDS:
        return Hint.CERTAIN
    if last in _PIN_WORDS or (last == "code" and kind in SECRET_CODES):
        return Hint.PIN
    if last in _ATTRIBUTES or CREDENTIAL_WORDS.isdisjoint(words):
        return Hint.NONE
    return Hint.POSSIBLE
