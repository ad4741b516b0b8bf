"""Finds credentials that can be recognised by their format alone, such as private keys and API tokens.

This is one of the searches that mask credentials before a diff is shown. Results are (start, end) spans.
Where a pattern has groups, the group that matched is the secret, and otherwise the whole match is. The
patterns use bounded and possessive quantifiers (`++`, `*+`), so that no input makes them slow.
"""

import re
from collections.abc import Iterator

from bridge.studio.masking.names import Hint
from bridge.studio.masking.values import Span, is_secret, looks_generated, looks_random

# A private key in PEM format. One that was cut off ends where its characters do.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:(?!-----)[\s\S]){20,20000}+-----END [A-Z ]{1,50}-----|(?:(?:\s|\\n)*+[\w+/=]{16,}+)++)"
)
# A token with its vendor's prefix, or a JSON web token (eyJ). REMOVED000 starts the placeholders that replace
# secrets in our recordings, so that a replay masks the same text.
_VENDOR_TOKEN = re.compile(
    r"(?<![\w-])(?:AIza|ya29\.|GOCSPX-|1//0|eyJ|A[KS]IA|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|sk-"
    r"|[sr]k_(?:live|test)_|whsec_|SG\.|shp[a-z]{2}_|npm_|pypi-|hf_|hvs\.|dop_v1_|sq0[a-z]{3}-|REMOVED000)"
    r"(?=[\w.-]{0,80}?[A-Z\d])[\w-]{12,}+(?:\.[\w-]{6,}+)*+=*+",
    re.ASCII,
)
# The part of a webhook's address that lets anyone post to it.
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/"
    r"|\.office\.com/webhook(?:b2)?/|hooks\.zapier\.com/hooks/catch/|api\.telegram\.org/bot"
    r"|/(?:web)?hooks?/(?=[\w-]{16})(?=(?:[a-zA-Z_-]{0,20}+\d){3}))([\w@:/-]{10,}+)"
)
# The password in a URL. It reaches to the last @, since people leave an @ or a / in it unescaped.
_URL_PASSWORD = re.compile(
    r"://[^\s/:\"'`]{0,200}+:(?!\d{1,5}[/?])((?:(?!://)[^\s\"'`]){1,200})@(?=[\w\[{$/<])"
)
# Three other forms: ://TOKEN@host, Go's user:PASSWORD@tcp(host) and Oracle's jdbc:oracle:thin:user/PASSWORD@.
_OTHER_USER_INFO = re.compile(
    r"://((?=[\w-]{0,200}\d)[\w-]{16,200}+):?@|(?<=\w):([^\s:\"']{4,100})@(?:tcp|unix)\(|:thin:\w{1,60}/([^\s\"']{4,100})@"
)
# A login with no scheme: user:PASSWORD@host:port, or Oracle's user/PASSWORD@host/service.
_BARE_USER_INFO = re.compile(
    r"(?<![^\s\"'`=])\w{1,60}+[:/]([^\s\"'/]{4,100})@"
    r"(?!sha\d)[\w-]{1,60}+(?::\d|\.[\w.-]{1,200}+[:/]\w)"
)
# A password that is piped into a command.
_PIPED_PASSWORD = re.compile(
    r"\becho (?:-n )?[\"']?([^\s\"']{4,200}+)[\"']? ?\|[^\n]{0,120}?(?:password|passwd|sudo -S|secrets? )"
)
# What follows the scheme in an Authorization header.
_AUTHORIZATION = re.compile(r"\b(?:[Bb]earer|BEARER|Basic|SSWS) {1,4}([\w.~+/=!@#$%|:-]{6,}+)", re.ASCII)
# A password among a command's options: curl -u user:password, mysql -ppassword, sshpass -p and redis-cli -a.
_COMMAND_PASSWORD = re.compile(
    r"(?:(?<![\w-])(?:-u|--user)[ =,\"']{0,4}+[\w.@/${}-]{1,100}+:"
    r"|\bmysql\w{0,8} [^\n]{0,120}?(?<= )-p"
    r"|\b(?:sshpass|docker login|mongosh|az login)\b[^\n]{0,120}? -p "
    r"|\bredis-cli\b[^\n]{0,120}? -a )"
    r"(?:\"([^\"\n]{1,200})\"|'([^'\n]{1,200})'|([^\s\"'`]{1,200}+))"
)
# A word that meets the usual rules for a password: a capital, a small letter, a digit and a symbol.
_STRONG_PASSWORD = re.compile(
    r"(?<![^\s\"'`])(?=\S{0,40}?[A-Z])(?=\S{0,40}?[a-z])(?=\S{0,40}?\d)(?=[A-Za-z\d]{1,40}+[!@#$^&])"
    r"[A-Za-z\d!@#$^&]{8,40}+(?=[.,]?(?:[\s\"'`]|\Z))"
)
# A hash of a password in crypt's format, as bcrypt and Argon2 write it.
_PASSWORD_HASH = re.compile(r"\$(?:2[aby]|argon2i?d?|apr1|[56])\$[\w$./+=,]{20,}+")
# A long run of the characters of base64 or hexadecimal, which `_is_random_key` then judges.
_LONG_RUN = re.compile(r"(?<![\w+/-])[\w+/-]{24,}+={0,2}", re.ASCII)
# What stands shortly before such a run when it is a digest, an id, an image or a part of an address.
_PUBLIC_CONTEXT = re.compile(
    r"(?:sha\d*|md5|hash|digest|commit|revision|checksum|integrity|etag|trace|(?<![a-z])ids?|(?-i:Id))"
    r"[^a-z\d]{0,6}\Z|base64,\Z|[\w*][.@]\Z",
    re.IGNORECASE,
)
_CONTEXT_CHARACTERS = 20  # how far before a run `_PUBLIC_CONTEXT` is looked for
# A certificate or a public key in PEM format, which is no secret although it looks random.
_PUBLIC_PEM = re.compile(r"-----BEGIN (?:CERTIFICATE|PUBLIC KEY)-----[\w+/=\s\\]*+")


def find_shapes(text: str) -> Iterator[Span]:
    """Yield the credentials whose form gives them away."""
    for pattern in (_PRIVATE_KEY, _VENDOR_TOKEN, _PASSWORD_HASH, _STRONG_PASSWORD):
        for match in pattern.finditer(text):
            yield match.span()
    for pattern in (
        _WEBHOOK,
        _URL_PASSWORD,
        _OTHER_USER_INFO,
        _BARE_USER_INFO,
        _PIPED_PASSWORD,
        _COMMAND_PASSWORD,
    ):
        for match in pattern.finditer(text):
            group = match.lastindex or 0  # the one alternative that matched
            if is_secret(match[group], Hint.CERTAIN):
                yield match.span(group)
    for match in _AUTHORIZATION.finditer(text):
        token = match[1].rstrip(".:")
        if looks_generated(token) or token.endswith("="):
            yield match.start(1), match.start(1) + len(token)


def find_random_keys(text: str) -> Iterator[Span]:
    """Yield the long random strings that nothing marks as a digest, an id or a certificate."""
    # Blank out certificates with as many spaces, so that offsets stay the same.
    text = _PUBLIC_PEM.sub(lambda match: " " * len(match[0]), text)
    for match in _LONG_RUN.finditer(text):
        start = match.start()
        context_start = max(0, start - _CONTEXT_CHARACTERS)
        if _is_random_key(match[0]) and not _PUBLIC_CONTEXT.search(text, context_start, start):
            yield match.span()


def _is_random_key(run: str) -> bool:
    """Return whether a long run of base64 or hexadecimal characters looks like a key."""
    if run.startswith(("sha256-", "sha384-", "sha512-", "projects/")):
        return False
    is_hexadecimal = not run.lower().strip("0123456789abcdef")
    if is_hexadecimal:
        # Forty hexadecimal digits are most often a commit.
        # A key has at least 32, which make 128 bits.
        return len(run) >= 32 and len(run) != 40 and looks_random(run)
    capitals = [character for character in run if character.isupper()]
    small_letters = [character for character in run if character.islower()]
    has_both_cases = len(capitals) > 3 and len(small_letters) > 3
    # Paths and long identifiers have many separators. Base64 has few, and a single-case key has none.
    separators = sum(run.count(separator) for separator in "-_/")
    if has_both_cases:
        return separators < len(run) / 8 and looks_random(run)
    return not separators and looks_random(run)
