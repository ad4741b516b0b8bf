"""Judges whether a value could be a secret, given what its name suggests.

A `Hint` says how strongly the name suggests a credential. With CERTAIN, any value is a secret unless it is
clearly a placeholder, a sentence or a location. With a weaker hint, the value must look generated. The
thresholds here are heuristics.
"""

import re

from bridge.studio.masking.names import CREDENTIAL_WORDS, Hint, word_set, words_of

Span = tuple[int, int]  # where a credential starts and ends in a text

_SHORTEST_SECRET = 4
_SHORTEST_GENERATED = 6
_LONG_FIXED_RUN = 10  # in a template, this many letters and digits in a row are taken for a secret
_LONG_WORD = 15  # few real words are this long
_MAX_PASSPHRASE_WORDS = 8
UNSPACED_SCRIPTS = "\u0e00"  # the first code point of Thai; from there on, scripts may not space their words

# Words that make a value a sentence, and that nobody would pick as a whole password.
ORDINARY_WORDS = word_set(
    "a an the this that these it its is are was be been to of for from in on at by with as and or if not no "
    "you your their our we they must should can will do does please ask use see never always only same "
    "none null nil true false yes undefined str string int integer number bytes bool boolean object dict "
    "list any text optional required missing empty blank unset set valid invalid correct incorrect wrong "
    "right weak strong short long secure safe private confidential sensitive unknown known present absent "
    "available unavailable necessary mandatory different forgotten lost stolen hidden reset sent given "
    "shown expired enabled disabled pending verified redacted masked bearer basic header query write read "
    "inherit include omit case-sensitive temporary important unique ready okay "
    "approved declined granted pass passed fail failed denied success error fine good whatever"
)
_PLACEHOLDER_WORDS = word_set("your fake mock dummy example sample placeholder test todo insert replace here")
_AUTH_SCHEMES = ("bearer ", "basic ", "token ", "apikey ", "bot ")
_LONGEST_SCHEME = max(map(len, _AUTH_SCHEMES))

# Something that is filled in later: ${VAR}, $(command), $VAR, $context.variables.x, {name}, <NAME> or %s.
_TEMPLATE_VARIABLE = re.compile(
    r"\$?\{{1,3}+[^{}\n]{0,200}+\}++|\$\([^()\n]{0,200}+\)?"
    r"|(?<![\w$])\$(?:[A-Z_][A-Z0-9_]*+|(?=[a-z]{0,30}(?:[_.]|pass|pw|token|key|secret))[a-z_.]++|\d)(?!\w)"
    r"|\$context\.[\w.]++|<[\w -]{1,60}>|\[[A-Za-z _-]{1,60}\]|%\(\w{1,60}\)s|%s\b"
)
# Where a secret is kept, or who it belongs to: a URL, a path, a resource's name, a file or an email address.
# A digest and a command's option are no secrets either.
_LOCATION = re.compile(
    r"[a-z][a-z0-9+]{1,20}://|(?:projects|secrets)/|arn:|sha\d{3}[:-]|--[a-z]|(?:~|\.{1,2})/|/[a-z_.-]{2,40}/"
    r"|[\w./-]{1,200}\.(?:json|pem|txt|key|p12|env|ya?ml|py|md)\Z|[\w.+-]{1,64}@[a-z0-9.-]{1,200}\.[a-z]{2,}\Z"
)
# The form of basic authentication, before it is encoded.
_USER_AND_PASSWORD = re.compile(r"[A-Za-z][\w.@-]{1,60}+:[^\s:/_]{8,100}+")
# A range such as a-z within brackets, which marks a regular expression.
_CHARACTER_CLASS = re.compile(r"(?:a-z|A-Z|0-9)[^\]\s]{0,20}+\]")
# A run of letters and digits.
_RUN = re.compile(r"[^\W_]++")
# A run of one kind of character. Words have few of them for their length, and random strings have many.
_SYLLABLE = re.compile(r"[A-Z]?[a-z]++|[A-Z]++|\d++")
_RANDOM_SYLLABLE_LENGTH = 3.2  # a value whose runs are shorter than this on average looks random
# A name that ends in a short number and is no secret, such as oauth2, sha256 or base64.
_TECHNICAL_TERM = re.compile(
    r"(?i:oauth|sha|base|utf|aes|[hre]s|pkcs|ed|x|argon|pbkdf|u?int|float|v)\d{1,5}|oauth2[a-z]+"
)


def secret_part(text: str, start: int, end: int, hint: Hint) -> Span | None:
    """Return the part of `text[start:end]` to hide, if any. A leading "Bearer " stays readable."""
    if hint and text[start : start + _LONGEST_SCHEME].lower().startswith(_AUTH_SCHEMES):
        after_scheme = text.index(" ", start) + 1
        if " " not in text[after_scheme:end]:
            start = after_scheme
            hint = Hint.CERTAIN
    return (start, end) if is_secret(text[start:end], hint) else None


def is_secret(value: str, hint: Hint) -> bool:
    """Return whether a value is a credential, given how strongly its name suggests one."""
    value = value.strip()
    if not hint or len(value.replace(":", "")) < _SHORTEST_SECRET or _LOCATION.match(value):
        return False
    literal_part, variables = _TEMPLATE_VARIABLE.subn("-", value)
    # The value is a template, so judge only its fixed text, in which "-" now stands for each variable.
    if variables:
        if hint is Hint.CERTAIN and " " not in value:
            has_long_word = any(len(run) >= _LONG_FIXED_RUN for run in _RUN.findall(literal_part))
            follows_a_user = literal_part.startswith("-:") and len(literal_part) >= 8  # f"{user}:password"
            if has_long_word or follows_a_user:
                return True
        return looks_generated(literal_part)
    if hint is Hint.CERTAIN:
        return not _is_placeholder(value) and not _is_sentence(value)
    if hint is Hint.PIN and value.replace(" ", "").replace("-", "").isdecimal():
        return True
    is_one_long_word = len(value) >= _LONG_WORD and value.isascii() and value.isalpha() and value.islower()
    return is_one_long_word or bool(_USER_AND_PASSWORD.fullmatch(value)) or looks_generated(value)


def looks_generated(value: str) -> bool:
    """Return whether a value looks like a password or a key, and not like a word, a name or a number."""
    if len(value) < _SHORTEST_GENERATED:
        return False
    has_unspaced_script = max(value) >= UNSPACED_SCRIPTS  # `max` gives the highest code point
    if has_unspaced_script or len(value.split()) > 1:  # the value may be several words
        return False
    if _LOCATION.match(value) or _CHARACTER_CLASS.search(value):
        return False
    runs = _RUN.findall(value)
    if any(map(_is_mixed, runs)):
        return True
    # Symbols count only inside the value, since at its ends they are likely to be markup or punctuation.
    has_symbol = any(symbol in value.strip("!*#@$%") for symbol in "!@#$%^*+")
    has_digit = any(character.isdigit() for character in value)
    has_letter = any(character.isalpha() for character in value)
    capitalised = [run for run in runs if run.istitle()]
    if has_digit and len(capitalised) > 1 and all(run.isdigit() or run.istitle() for run in runs):
        return True  # as Maple-Harbor-42
    if value.isupper() and value.partition("#")[2].isdecimal() and len(value) < 8:
        return False  # as PKCS#8
    return has_letter and has_digit and (has_symbol or value.endswith("!"))


def is_passphrase(value: str) -> bool:
    """Return whether a value is a few plain words that make no sentence."""
    words = value.split()
    if not 1 < len(words) <= _MAX_PASSPHRASE_WORDS or not all(
        word.isalnum() or looks_generated(word) for word in words
    ):
        return False
    # "Correct" is an ordinary word, but it also starts "correct horse battery staple".
    return all(word == "correct" or word not in ORDINARY_WORDS for word in map(str.lower, words))


def _is_mixed(run: str) -> bool:
    """Return whether a run mixes letters with digits, or upper with lower case, more than a name does."""
    if len(run) < 4 or run.isdigit() or _TECHNICAL_TERM.fullmatch(run):
        return False
    if run.isalpha():
        return len(run) >= 12 and run.isascii() and looks_random(run)
    # The run has both letters and digits. A short one counts only if they alternate, as in "a1b2".
    return len(run) >= 6 or len(_SYLLABLE.findall(run)) > 2


def looks_random(value: str) -> bool:
    """Return whether a value changes between capitals, small letters and digits too often to be words."""
    return len(_SYLLABLE.findall(value)) * _RANDOM_SYLLABLE_LENGTH > len(value)


def _is_placeholder(value: str) -> bool:
    """Return whether a value only stands for a secret, as YOUR_API_KEY, "fake-token" and "****" do."""
    is_blanked_out = not value.strip("xX*•.-_ ")
    if value.lower() in ORDINARY_WORDS or value.endswith(("...", "…")) or is_blanked_out:
        return True
    if _CHARACTER_CLASS.search(value):
        return True
    if not value.replace("-", "").replace("_", "").replace(" ", "").isalpha():
        return False
    words = words_of(value)
    if not _PLACEHOLDER_WORDS.isdisjoint(words):
        return True
    if len(words) == 2 and words[1] == "token" and words[0] != "secret":
        return True  # a kind of token, as "refresh_token"
    is_name = value.isupper() or value.lower().startswith("x-")  # of an environment variable or a header
    if is_name and not CREDENTIAL_WORDS.isdisjoint(words):
        return True
    return all(word in CREDENTIAL_WORDS or word in ("api", "client", "private", "access") for word in words)


def _is_sentence(value: str) -> bool:
    """Return whether a value is a message or a label, and not a passphrase of several words."""
    if value.endswith(("。", "\uff1f")):  # an East Asian full stop or question mark
        return True
    words = value.lower().split()
    if len(words) < 2:
        return False
    if any(word.strip(".,:?!") in CREDENTIAL_WORDS for word in words):
        return True
    is_punctuated = value[0].isupper() or value.endswith((".", "?", "!", ":"))
    return is_punctuated and not ORDINARY_WORDS.isdisjoint(words)
