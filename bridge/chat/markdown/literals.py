"""Decides whether `*`, `_`, `~`, `[` or a backslash is Markdown, or part of a name, path, formula or glob.

Models don't write strict CommonMark, which would drop characters from `2*3*4` or `__init__.py`. The rules
here only stop characters from being read as markup, so a wrong guess shows a stray marker and loses no text.
The one exception, `unspaced_sides`, allows emphasis in scripts without spaces. No rule looks beyond the
adjacent words, because streamed text is finalised a few words at a time.

In the patterns, the comment beside each alternative gives examples of the text that it protects. Most
alternatives have three parts: a lookbehind `(?<=…)` for the text before the markers, the markers themselves,
and the text after them. So `(?<=\\d) \\*+ -?[\\d(]` matches at the stars in `10**-3`.
"""

import re
import unicodedata

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\U0010ffff"  # Thai to Khmer, CJK, emoji
_LONGEST_WORD = 40  # how far to look back for the stars that opened emphasis in the same word
_W = "0-9A-Za-z\u00c0-\u052f"  # letters and digits, in scripts that put spaces between words

# The next three patterns are matched at the start of a run of markers. This one matches markers that can
# neither open nor close emphasis.
_INERT = re.compile(
    rf"""
      \*{{4}} | _{{4}}                                      # ****1234
    | (?<=") [*_]+ " | (?<=') [*_]+ '                       # "*"
    | (?<=[(\[{{<]) [*_]+ [)\]}}>]                          # COUNT(*)
    | (?<=[/\\]) \*+ [/\\] | (?<=[\s(\[]["']) \*\*/          # src/**/a, "**/a"
    | (?<=[{_W})\]]) \*+ [\d@]                              # x**2, j***@a.example
    | (?<=\d) \*+ -?[\d(] | (?<=\d[-./]) \*+ [-./][\d*]     # 10**-3, 123-**-4567
    | (?: (?<=\\[a-zA-Z]) | (?<=[\s(^*]\.) ) \* (?!\*)      # \d*, (.*)
    | (?<=[{_W}]) ~~ [{_W}]                                 # a~~b
    """,
    re.VERBOSE,
)
# Markers that can't open emphasis, though they may close it.
_NEVER_OPENS = re.compile(
    rf"""
      (?<=[{_W})\]}}]) \*++ (?! [{UNSPACED}] | (?<=\*\*)(?<!\*{{3}}) [{_W}]*+ (?:\*\*|\Z) )  # a*b, a**n
    | (?: (?<=[.\\?+^%$=]) | (?<=[{_W}]_) ) \* (?!\*)       # .*a
    | (?<=/)(?<![*_]/) (?! \*\*[{_W}] )                     # logs/*a, "src/**"
    | \* (?: \.[{_W}*{{] | [/?|=:] | [-_][A-Za-z*] )        # *.py, */5, *_test.go
    | \*\* (?: /\* | \*[-@/] | \*\d{{3}} ) | (?<=["']) \*\*/  # **/*.md, ***1234
    | (?<=[:-]) \*+ ["']                                    # "s3:*"
    | [*_]+ [)\]}},;]                                       # (a, *)
    | \*{{1,2}} (?:args|kwargs) [^\w*]
    | (?: (?<=[)\]}}.\\%$]) | (?<=\*)(?<!\*\*) ) _          # {{a}}_i, a.__b, *_test
    """,
    re.VERBOSE,
)
# Markers that can't close emphasis, though they may open it.
_NEVER_CLOSES = re.compile(
    rf"""
      (?: (?<=[/\\(\[=]) | (?<=[{_W}][-_]) ) \* (?!\*)      # logs/*, test_*
    | \* (?: \.[{_W}] | \$ | \\\S )                         # a*.py, a*$
    | (?<=[{_W})\]]) \* (?!(?:s|th)\b) [{_W}(]              # a*b, not *n*th
    | (?<=\]) \* \[                                         # [a-z]*[0-9]
    | _+ (?: [{{(@%] | [./][{_W}] | \*(?!\*) )              # a_{{i}}, a_.yml
    | (?<=[/\\]) _                                          # docs/_build
    """,
    re.VERBOSE,
)
# Double stars between two letters, as in a**n, but not before a plural ending, as in **API**s.
_WITHIN_WORD = re.compile(rf"(?<=[{_W}])\*\*+(?!s\b)[{_W}]")
# Text that ends with double stars and the start of a word, as in **S.
_OPENED_IN_WORD = re.compile(rf"\*\*[{_W}]+\Z")
# Repeated powers, as in a**b**c.
_POWER_TOWER = re.compile(rf"(?<![{_W}]{{2}})(?<=[{_W}])\*\*[{_W}]+\*\*[{_W}](?![{_W}])")
# Double stars that belong to globs at both ends, as in **/src/**.
_GLOBS = re.compile(r"\*\*/.*(?:/\*\*[^*]?|\*\*/)", re.DOTALL)

# `__init__` is a name and `__really__` is bold. Only the word tells them apart, so known names are listed.
_DUNDER_WORDS = """
    abs add all annotations attribute author await bases bool build builtins bytes cached call cause ceil
    class closure code complex construct contains context copy cplusplus date debug deepcopy defaults del
    delattr delete delitem destruct dev dict dir dirname div divmod doc enter eq exit file filename fixtures
    float floor floordiv format fspath func function future ge generated get getattr getattribute getitem
    getnewargs getstate globals gt hash import index init inline instancecheck int invert iter le len
    license line loader lshift lt main matmul metaclass method missing mocks mod module mro mul name
    namespace ne neg new next nonzero package path pos pow prepare proto pycache qualname reduce repr
    reversed round rshift self set setattr setitem setstate signature sizeof slots snapshots spec str sub
    subclasscheck subclasses subclasshook table tablename test tests time traceback truediv trunc typename
    unicode version weakref wrapped xor and or
"""
_DUNDER = "|".join(_DUNDER_WORDS.split())
# A whole name with underscores or stars around it, or a value that is hidden behind stars.
# The alternatives match, in order:
# - a known or mixed-case name in double underscores: __init__, __radd__, __FILE__, __myName__
# - a name with underscores both around it and inside it: _get_agent_
# - any name in double underscores that is called, indexed, in a path or an attribute: __foo__(), a.__foo__
# - a file name before its extension: _a_.py, *a*.py
# - groups of stars with separators between them: ***-**-1234
_LITERAL = re.compile(
    rf"""
      (?<![{_W}_]) (?:
          __ (?: [air]?(?:{_DUNDER}) | {_DUNDER.upper()} | [a-z]+[A-Z0-9][A-Za-z0-9]* ) __ (?![{_W}_])
        | _+ [A-Za-z0-9]+ (?: _+[A-Za-z0-9]+ )+ _+ (?![{_W}_])      # _get_agent_
        | __ [A-Za-z0-9]+ __ (?=[(\[/]) | (?<=[."']) __ [A-Za-z0-9]+ __ (?![{_W}_])
        | (?: _+ [A-Za-z0-9]+ _+ | \* [A-Za-z0-9]+ \* ) (?=\.[{_W}])  # *a*.py
      )
    | (?: (?<![^\s("']) | (?<=\d[-./]) )                            # ***-**-1234, but not a bold dash
      (?! \*\*[-./:@]\*\* (?![-./:@]?[{_W}*]) ) \*++ (?: [-./:@]\*++ )+ (?<=\*\*)
    """,
    re.VERBOSE,
)

# Any character but whitespace, a backtick or CJK punctuation.
_IN_WORD = r"[^\s`\u3001\u3002\uff01\uff0c\uff1a\uff1f]"
# One word. A Windows path counts as one word even if it goes on over a space, as in `C:\My Files\_old`.
_WORD = re.compile(rf"{_IN_WORD}*?[A-Za-z]:\\{_IN_WORD}*(?: [A-Z(]{_IN_WORD}*)*|{_IN_WORD}+")
_WORD_END = re.compile(f"{_IN_WORD}*")  # matched on reversed text, to find the `C:\a` that ends "in C:\a"
# Signs that a word with a backslash is a Windows path or a regular expression: a drive or variable, an escape
# that Markdown would not need, an anchor (^ or $), or a repetition such as `.*`.
# The second line matches in `a\?` and `a\.b`, and the third in `^a\_`, `a\_b$`, `\_.*` and `[a\-z]+`.
_PATH_OR_PATTERN = re.compile(
    r"""
      \\[^\W_] | [A-Za-z%]:\\ | %\w+%\\ | (?<![^"'(])\.{1,2}\\ | \\\\(?![*_])  # \d, C:\_a, ..\_b
    | \\[?^{}/"',;=@%] | (?<!\])\\\( | \\\.\S | (?<!\w)\\\. | .\\\+ | (?<![\d\\])\\\)  # needless escapes
    | (?<![A-Za-z0-9])\^ | [^\\]\$(?![A-Za-z0-9]) | \.[*+](?!\*) | \][*+](?!\*) | ^\\[\[\]]?$
    """,
    re.VERBOSE,
)
# `[…](` directly after a name, or a character class before `(`, unless a URL follows.
# Examples are `handlers[name](event)` and `[a-z](b|c)`, but not `docs[1](https://a.example)`.
_SUBSCRIPT = re.compile(rf"(?:(?<=[{_W}_\]^])\[|\[\^?(?:\w-\w)+)[^\[\]]*\]\((?!<|https?:|mailto:)")
_IN_UNSPACED = re.compile(f"[{UNSPACED}]")  # one character of a script without spaces, such as 字


def may_open(source: str, start: int) -> bool:
    """Whether the sequence of stars or underscores at `start` looks as if it begins emphasis."""
    return not (_INERT.match(source, start) or _NEVER_OPENS.match(source, start))


def may_close(source: str, start: int) -> bool:
    """Whether the run of stars or underscores at `start` looks as if it ends emphasis."""
    # Stars inside a word close only emphasis that opened in the same word: **S**pecific, but not a**n.
    if _WITHIN_WORD.match(source, start):
        search_from = max(start - _LONGEST_WORD, 0)
        if not _OPENED_IN_WORD.search(source, search_from, start):
            return False
    return not (_INERT.match(source, start) or _NEVER_CLOSES.match(source, start))


def may_pair(source: str, start: int, end: int) -> bool:
    """Whether this stretch, from one run of markers to another, looks like emphasis as a whole."""
    if _POWER_TOWER.match(source, start):
        return False
    return not _GLOBS.fullmatch(source, start, end + 1)  # the pattern also needs the character after the end


def unspaced_sides(before: str, after: str) -> tuple[bool, bool]:
    """Return whether a marker between these characters may open, and whether it may close, emphasis.

    This is for scripts without spaces, where CommonMark's rules would allow neither.
    """
    touches_text_on_both_sides = before.strip() and after.strip()
    if not touches_text_on_both_sides or not _IN_UNSPACED.search(before + after):
        return False, False
    # A marker can't open before closing or ordinary punctuation (Unicode's Pe, Pf and Po), except a straight
    # quote. It can't close after opening punctuation (Ps and Pi).
    opens = after in "\"'" or unicodedata.category(after) not in ("Pe", "Pf", "Po")
    closes = unicodedata.category(before) not in ("Ps", "Pi")
    return opens, closes


def literal_end(source: str, start: int) -> int | None:
    """Return the end of the name (`__init__`) or hidden value (`***-**`) that begins at `start`, or None."""
    literal = _LITERAL.match(source, start)
    return literal.end() if literal else None


def literal_backslashes(source: str) -> set[int]:
    """Return the positions of the backslashes that are part of a path or a pattern, and so escape nothing."""
    positions: set[int] = set()
    for word in _WORD.finditer(source):
        if "\\" in word[0] and _PATH_OR_PATTERN.search(word[0]):
            positions.update(at for at in range(word.start(), word.end()) if source[at] == "\\")
    return positions


def decided_length(source: str) -> int:
    """Return the length of the part of a still-growing text that can be parsed now.

    If the last word has a backslash, the part ends before it. Whether that backslash is an escape depends on
    the rest of the word, which may not have arrived.
    """
    last_word_reversed = _WORD_END.match(source[::-1])
    assert last_word_reversed
    last_word_start = len(source) - len(last_word_reversed[0])
    backslash = source.find("\\", last_word_start)
    return backslash if backslash >= 0 else len(source)


def is_subscript(source: str, start: int) -> bool:
    """Whether the bracket at `start` is code, not a link, as in `handlers[name](event)` or `[a-z](b|c)`."""
    return _SUBSCRIPT.match(source, start) is not None
