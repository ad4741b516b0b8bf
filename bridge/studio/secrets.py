"""Finds credentials: by the name of their field, and by their look inside text and code."""

import re

_NAME = r"secret|token(?!s|_?count|_?limit)|passw|passphrase|pwd|_pass\b|credential|authorization"
_NAME += r"|(?<![a-z])auth(?![a-z])|(?:api|access|private|client)[_ -]?key"
NAMED = re.compile(_NAME, re.I)
FIELD = re.compile(rf"{_NAME}|auth(?!or\b)|header|cert(?!ain)", re.I)

_PLAIN = r"""[^\s"'()\[\]{},;&]"""
_BARE = rf"(?!\d{{1,4}}-[a-z]+\b)(?={_PLAIN}{{0,200}}?[\d!@#$%*]){_PLAIN}{{5,}}"  # but not "24-hour"
_LITERAL = r"""[bfr]?(?:"{3}[\s\S]{1,2000}?"{3}|'{3}[\s\S]{1,2000}?'{3}|"[^"\n]{4,2000}"|'[^'\n]{4,2000}')"""
_BRACKETS = r"""[\w.]{0,60}[(\[](?=[^()\[\]]{0,200}?["'])[^()\[\]]{1,2000}[)\]]"""  # with a literal in them
# In each, the one group that matches is the secret. Every search ahead is bounded, to take linear time.
_SHAPES = (
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{1,50}-----|\Z))",
    r"(?i:\b(?:bearer|basic) {1,4})((?!\d{1,4}-)(?=[\w.~+/-]{0,200}?(?:[\d=]|[a-z][A-Z]))[\w.~+/=-]{8,})",
    r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@",
    rf"""(?i:{_NAME}|\bkey|_key|\bsig\b)\w{{0,30}}(?:["'], {{0,8}}({_LITERAL})"""
    rf"""|["'\]]{{0,2}}(?:: ?str)?(?: {{0,8}}[:=]| is) {{0,8}}({_LITERAL}|{_BRACKETS}|{_BARE}))""",
    r"(\b(?:AIza|ya29\.|GOCSPX-|eyJ|AKIA|gh[pousr]_|github_pat_|xox[a-z]-|[sr]k[-_])[\w.-]{12,})",
    r"(?<![A-Za-z0-9+])((?=(?:[A-Za-z+]{0,60}\d){3})(?=[\d+]{0,200}[A-Za-z])[A-Za-z0-9+]{24,}[\w+/-]*=*)",
)
_IN_TEXT = re.compile("|".join(_SHAPES))


class Hider:
    """The same secret gets the same number, so that a diff shows which one changed and no more."""

    def __init__(self) -> None:
        self.found: dict[str, int] = {}
        self.in_field = False

    def field(self, value: str) -> str:
        self.in_field = True
        return self._hidden(value)

    def _hidden(self, secret: str) -> str:
        return f"[hidden {self.found.setdefault(secret, len(self.found) + 1)}]"

    def within(self, text: str) -> str:
        def hide(match: re.Match[str]) -> str:
            start, end = match.span(match.lastindex or 0)
            return text[match.start() : start] + self._hidden(text[start:end]) + text[end : match.end()]

        return _IN_TEXT.sub(hide, text)
