"""Finds string literals that are assigned to, or compared with, a name that suggests a credential.

The text is read as a flat stream of tokens with a stack of open brackets, so it need not parse, and the same
reader serves Python, JSON, YAML and the code that an instruction quotes. Python's `tokenize` stops at a bad
indent or an unclosed bracket, and takes quadratic time over a line of unclosed quotes.

Each open bracket has a `_Scope`, which tracks the current item: the text since the last comma or statement.
Names give a `Hint` of how strongly they suggest a credential (NONE < POSSIBLE < PIN < CERTAIN). When a
literal is reached, the scope's hints are combined, and `secret_part` judges the literal by the result. For
example, in `password = os.getenv("PW", "abc123")`, `password` sets the outer scope's `bound` hint, the
bracket inherits that hint, and it applies to the second argument of `getenv`.
"""

import re
from dataclasses import dataclass, field

from bridge.studio.masking.names import VALUE_KEYS, Hint, describes, hint_of, word_set
from bridge.studio.masking.values import Span, secret_part

# A string with its prefix. One that is never closed ends with its line, or with the text if it has three
# quotes. The last form is a string within a string. An apostrophe within a word opens nothing.
_STRING = (
    r"(?<!\w)[rbfuRBFU]{0,2}(?:"
    r'"""(?P<long_double>(?:\\[\s\S]|(?!""")[^\\])*+)(?:""")?'
    r"|'''(?P<long_single>(?:\\[\s\S]|(?!''')[^\\])*+)(?:''')?"
    r'|"(?P<double>(?:\\[\s\S]|[^"\\\n])*+)"?'
    r"|'(?P<single>(?:\\[\s\S]|[^'\\\n])*+)'?"
    r'|\\"(?P<escaped>(?:(?!\\")[^\n])*+)(?:\\")?)'
)
# A name or a number, then the operators and punctuation that matter here. All else is skipped.
_OTHER_TOKENS = r"(?P<name>\w[\w-]*+)|(?P<mark>[=!]==?|:=|=>|\\\n|[=:,;()\[\]{}\n])"
_TEXT_TOKEN = re.compile(f"{_STRING}|{_OTHER_TOKENS}")
_PYTHON_TOKEN = re.compile(rf"#(?P<comment>[^\n]*+)|{_STRING}|{_OTHER_TOKENS}")
# The first half of a URL that is put together around its password.
_URL_UP_TO_PASSWORD = re.compile(r"://[\w.-]*+:\Z")

# Calls whose first argument is a name, and whose second is a value for that name.
_LOOKUPS = word_set(
    "get getenv pop setdefault set putenv setenv add_header putheader set_variable get_variable config env"
)
# Calls that give back their argument, or the value that they are called on, in another form.
_CONVERSIONS = word_set(
    "str bytes int strip lower upper encode decode join SecretStr SecretBytes Secret Field field b64decode "
    "b64encode fromhex dedent set frozenset tuple list"
)
# Calls whose second argument is a password.
_LOGINS = word_set(
    "HTTPBasicAuth HTTPDigestAuth HTTPProxyAuth HttpNtlmAuth BasicAuth DigestAuth basic_auth login auth "
    "authenticate PlainCredentials simple_bind_s"
)
# Calls whose first argument is a key.
_KEY_FIRST = word_set("HMAC Fernet AESGCM AzureKeyCredential URLSafeSerializer")
# The endings of calls that take a password or a key somewhere among their arguments.
_CONNECTING = tuple(word_set("client connect connection ftp ftp_tls smtp redis bind login api handler"))
_COMPARISONS = word_set("== != === !== in")
_KEYWORDS = word_set("if elif else and or not in is for while return await assert")
# How many characters at the end of a literal are searched for the start of a URL, and for an option's name.
_URL_REACH = 100
_OPTION_REACH = 40
_MAX_OPEN_BRACKETS = 100
_DEEPEST_NESTING = 2  # of strings within strings


@dataclass
class _Scope:
    """What is known at the top level, or within one pair of brackets."""

    bracket: str = ""
    callee: str = ""  # the name before the bracket, in a call or a subscript
    inherited: Hint = Hint.NONE  # from the name that the whole bracket is bound to
    subject: Hint = Hint.NONE  # from the name of what this object defines; for its "default" or "value"
    is_collection: bool = False  # assigned to a plural, such as PASSWORDS, so every value is a credential
    position: int = 0  # the number of commas so far
    first_literal: str = ""  # such as the key in get("key", default)
    operand: str = ""  # the latest name or literal
    operand_span: Span | None = None  # set if that was a literal
    key: str = ""  # the name that the current value is bound to
    binder: str = ""  # the operator that bound it, such as = or :
    bound: Hint = Hint.NONE  # from `key`
    compared: Hint = Hint.NONE  # from the name on the left of a comparison
    compared_literal: Span | None = None  # the left side of `"literal" == name`
    announced: Hint = Hint.NONE  # from a literal such as "--password", for the literal right after it
    unnamed_values: list[Span] = field(default_factory=list)  # a "value" may come before its "name"
    in_condition: bool = False  # between the `if` and the `else` of a conditional expression

    def end_item(self) -> None:
        """Forget the current item, at a comma or the end of a statement."""
        self.key = self.operand = ""
        self.bound = self.compared = Hint.NONE
        self.operand_span = self.compared_literal = None
        self.in_condition = False

    @property
    def hint(self) -> Hint:
        """What the names so far say about a literal at this point."""
        if self.compared or self.in_condition:
            return self.compared
        return max(self.bound, self._hint_of_argument())

    def _hint_of_argument(self) -> Hint:
        """Return the hint that a literal gets from the enclosing brackets, and its position in them."""
        if self.bracket == "{":
            if describes(self.key):  # a key such as "type" or "user" holds no secret
                return Hint.NONE
            if self.is_collection or not self.key:
                return self.inherited
            return min(self.inherited, Hint.POSSIBLE)  # any other key may or may not hold the secret itself
        if self.key:  # a keyword argument, such as default=
            return self.inherited if self.key in VALUE_KEYS else Hint.NONE
        if not self.callee:
            # A tuple such as ("api_key", "value") may name its second item.
            if self.bracket == "(" and self.position == 1:
                from_first_item = min(hint_of(self.first_literal), Hint.POSSIBLE)
                return max(self.inherited, from_first_item)
            return self.inherited
        if self.bracket == "[":  # a subscript is a key, not a value
            return Hint.NONE
        if self.callee in _LOOKUPS:
            return max(self.inherited, hint_of(self.first_literal)) if self.position == 1 else Hint.NONE
        if self.callee in _LOGINS and self.position == 1:
            return Hint.CERTAIN
        if self.callee in ("encode", "decode"):  # their argument is a codec's name
            return Hint.NONE
        if self.callee in _CONVERSIONS:
            return self.inherited if self.position == 0 else Hint.NONE
        if self.callee == "compare_digest":
            return Hint.CERTAIN
        if self.callee in _KEY_FIRST:
            return Hint.CERTAIN if self.position == 0 else Hint.NONE
        if self.callee.lower().endswith(_CONNECTING) or hint_of(self.callee):
            return Hint.POSSIBLE
        return min(self.inherited, Hint.POSSIBLE)


def _hint_of_next(literal: str) -> Hint:
    """Return what a literal says about the next one, in a list of arguments or a concatenation."""
    if _URL_UP_TO_PASSWORD.search(literal[-_URL_REACH:]):
        return Hint.CERTAIN
    if literal.endswith("=") or (literal.startswith("--") and "=" not in literal):
        return hint_of(literal[-_OPTION_REACH:])
    return Hint.NONE


def _hint_of_result(function: str) -> Hint:
    """Return what a function's name says about its result. `check_password` may return a mere status."""
    if hint_of(function) is not Hint.CERTAIN:
        return Hint.NONE
    is_getter = function.lstrip("_").startswith(("get", "load", "read", "fetch"))
    return Hint.CERTAIN if is_getter else Hint.POSSIBLE


class LiteralFinder:
    """Scans one text when it is constructed.

    Afterwards `secrets` has the spans of its credentials, and `free_text` has the spans of all its strings
    and comments.
    """

    def __init__(self, text: str, *, is_python: bool, depth: int = 0) -> None:
        self.secrets: list[Span] = []
        self.free_text: list[Span] = []
        self._text, self._is_python, self._depth = text, is_python, depth
        self._scopes = [_Scope()]
        self._returned = Hint.NONE  # what the latest function's name says about its result
        self._previous = ""  # the latest token, if it was a name, and otherwise empty
        for token in (_PYTHON_TOKEN if is_python else _TEXT_TOKEN).finditer(text):
            self._read(token)

    def _read(self, token: re.Match[str]) -> None:
        kind = token.lastgroup or ""
        if kind == "name":
            self._read_name(token)
        elif kind == "mark":
            self._read_mark(token[0], token.start())
        else:
            self._look_inside(*token.span(kind))
            if kind != "comment":
                self._read_literal(token.span(kind), token.end())
        self._previous = token[0] if kind == "name" else ""

    def _look_inside(self, start: int, end: int) -> None:
        """Search a string or a comment, which may itself hold JSON or code."""
        self.free_text.append((start, end))
        content = self._text[start:end]
        if self._depth < _DEEPEST_NESTING and ('"' in content or "'" in content):
            inner = LiteralFinder(content, is_python=False, depth=self._depth + 1)
            self.secrets += [(start + first, start + last) for first, last in inner.secrets]

    def _read_name(self, token: re.Match[str]) -> None:
        """Handle an identifier, a keyword or a number."""
        name, scope = token[0], self._scopes[-1]
        scope.announced = Hint.NONE
        if name in _KEYWORDS:
            self._read_keyword(name)
            return
        if self._follows_a_word(token.start()):
            scope.end_item()  # two words in a row are prose, or a new statement
            if not self._is_python:
                scope.inherited = Hint.NONE  # prose may never close its bracket
        # An unquoted number can be a secret too, as in `pin = 1234`.
        if name.isdecimal() and scope.hint >= Hint.PIN and (scope.bound or scope.compared):
            self._hide(token.span(), scope.hint)
        if scope.compared_literal:  # as in `"abc123" == password`
            self._hide(scope.compared_literal, hint_of(name))
        if self._previous == "def":
            self._returned = _hint_of_result(name)
        if self._previous == "for":
            scope.operand = ""  # `for token in (...)` compares nothing
        elif name not in _CONVERSIONS:
            scope.operand = name
        scope.operand_span = None

    def _follows_a_word(self, start: int) -> bool:
        """Return whether one space separates the token at `start` from a name that is not a keyword."""
        if not self._previous or self._previous in _KEYWORDS:
            return False
        return self._text[start - 1] == " " and self._text[start - 2].isalnum()

    def _read_keyword(self, keyword: str) -> None:
        scope = self._scopes[-1]
        if keyword in _COMPARISONS:
            # The keyword is `in`. A name on its left gives a hint, as in `pin in (...)`. A literal doesn't.
            scope.compared = Hint.NONE if scope.operand_span else hint_of(scope.operand)
        elif keyword in ("return", "for", "assert"):
            scope.end_item()
            if keyword == "return":
                scope.bound = self._returned
        elif keyword != "not":
            scope.compared, scope.compared_literal = Hint.NONE, None
            if keyword in ("if", "else"):
                scope.in_condition = keyword == "if"

    def _read_literal(self, span: Span, token_end: int) -> None:
        """Handle a string. `span` is its content, and `token_end` is the offset after its closing quote."""
        scope = self._scopes[-1]
        content = self._text[span[0] : span[1]]
        precedes_colon = self._text.startswith((":", " :"), token_end)
        is_key = scope.bracket == "{" and not scope.key and precedes_colon
        if is_key:
            self._hide(span, min(scope.inherited, Hint.POSSIBLE))
        elif scope.callee.endswith("b64encode") and ":" in content and " " not in content:
            self._hide(span, Hint.CERTAIN)  # user:password, for basic authentication
        else:
            self._hide(span, max(scope.hint, scope.announced))
        scope.announced = _hint_of_next(content)
        if scope.key in VALUE_KEYS and scope.bracket == "{":
            scope.unnamed_values.append(span)
        elif scope.key in ("name", "key"):
            scope.subject = hint_of(content)
            while scope.unnamed_values:
                self._hide(scope.unnamed_values.pop(), scope.subject)
        if scope.position == 0 and not scope.first_literal:
            scope.first_literal = content
        # A string can serve as a name, like a key in JSON, unless it has enough words to be a sentence.
        scope.operand = content if content.count(" ") < 2 else ""
        scope.operand_span = span

    def _read_mark(self, mark: str, start: int) -> None:
        """Handle an operator, a bracket or a separator, which is at the offset `start`."""
        scope = self._scopes[-1]
        if mark in ("(", "[", "{"):
            self._open(mark, start)
        elif mark in (")", "]", "}"):
            self._close()
        elif mark in _COMPARISONS:
            scope.compared, scope.compared_literal = hint_of(scope.operand), scope.operand_span
        elif mark == ",":
            # At Python's top level a comma makes a tuple, as in `user, password = "a", "b"`.
            if scope.bracket or not self._is_python:
                scope.end_item()
            scope.position += 1
        elif mark in ("\n", ";"):
            # Inside brackets, Python's items run on across lines. In other text, a line's end finishes an
            # item once it has a value.
            if not scope.bracket or (not self._is_python and scope.operand):
                scope.end_item()
        elif mark != "\\\n":  # a line continuation is skipped, which leaves =, :, := and =>
            self._bind(mark)

    def _bind(self, mark: str) -> None:
        """Note that what follows is the value of the latest name."""
        scope = self._scopes[-1]
        name = scope.operand
        hint = scope.subject if name in VALUE_KEYS else hint_of(name)
        if mark == "=" and scope.key and scope.binder == ":":  # an annotation, as in `api_key: str = ...`
            hint = max(hint, scope.bound)
        if scope.in_condition:  # the colon that ends an `if` statement's condition
            name = ""
            hint = Hint.NONE
        scope.end_item()
        scope.key = name
        scope.binder = mark
        scope.bound = hint
        if name == "name":
            scope.subject = Hint.NONE

    def _open(self, bracket: str, start: int) -> None:
        """Push a scope for an opening bracket, and work out which function it calls, if any."""
        outer = self._scopes[-1]
        follows_operand = start > 0 and (self._text[start - 1].isalnum() or self._text[start - 1] in "_)]")
        callee = ""
        if follows_operand and self._previous not in _KEYWORDS:
            callee = self._previous or "?"  # "?" stands for a callee that has no name, as in `f()(...)`
        if self._text.endswith(("hmac.new", "hmac.digest", "AES.new"), 0, start):
            callee = "HMAC"  # like HMAC(), these take the key first
        elif self._text.endswith(("jwt.encode", "jwt.decode"), 0, start):
            callee = "auth"  # like auth(), these take the secret second
        if not callee and bracket == "(" and outer.key.lower().endswith(("auth", "credentials", "creds")):
            callee = "auth"  # auth=("user", "password")
        if len(self._scopes) > _MAX_OPEN_BRACKETS:
            del self._scopes[1]  # forget the outermost, so that unclosed brackets take no more memory
        # A `schema` object describes the same variable as the object around it.
        subject = outer.subject if outer.key == "schema" else outer.bound
        is_plural = outer.key.lower().endswith("s")
        self._scopes.append(
            _Scope(bracket, callee, inherited=outer.hint, subject=subject, is_collection=is_plural)
        )

    def _close(self) -> None:
        """Pop the scope at a closing bracket, and work out which name the whole expression stands for."""
        if len(self._scopes) == 1:
            return
        inner, outer = self._scopes.pop(), self._scopes[-1]
        is_lookup = inner.callee in _LOOKUPS or (inner.callee and inner.bracket == "[")
        if is_lookup and inner.first_literal:
            outer.operand = inner.first_literal  # state["password"] is named by its key
        elif inner.callee in _CONVERSIONS and inner.operand and not inner.operand_span:
            outer.operand = inner.operand  # str(password) is named by its argument
        outer.operand_span = None

    def _hide(self, span: Span, hint: Hint) -> None:
        """Add the span to `secrets` if, given the hint, its text is a credential."""
        if hint is Hint.NONE:
            return
        if secret := secret_part(self._text, *span, hint):
            self.secrets.append(secret)
