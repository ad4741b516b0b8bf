"""Reads JSON as it arrives, and holds in memory only the parts that are wanted.

Parsed whole, 16 MB of JSON can take 400 MB, and nearly all of a large reply is bulk that nobody reads. So the
caller passes a *shape*: a function that reads one value from a `Reader` and returns what to keep of it.
`Reader.whole` and `Reader.abridged` are shapes, and `fields` and `each` combine shapes for objects and
arrays. Whatever a shape leaves out is skipped, and checked only for balanced quotes and brackets.

Memory is accounted in a `Claim`, a share of the process's memory limit, which raises TooLarge when it runs
out.
"""

import codecs
import json
import re
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any, TypeVar

from bridge.base.memory import Claim, TooLarge
from bridge.base.wire import Wire

MAX_TEXT_CHARACTERS = 1_000_001  # one more than an answer may have, so that a cut is noticed
HEAD_CHARACTERS = 50_000  # kept at the start of any other string
TAIL_CHARACTERS = 10_000  # kept at its end, where a script prints its result
SHORT_CHARACTERS = 500  # kept at each end of a string, once an abridged value is over its limit
WHOLE_BYTES = 1_000_000  # the default limit of `Reader.whole`
BULK_BYTES = 4_000_000  # the default limit of `Reader.abridged`
SPARE_BYTES = 30_000  # allowed beyond that limit, so that short members such as a status survive
CONTAINER_BYTES = 300  # the memory of one list or dict, and of the model that it may become
MAX_ENTRIES = 500_000  # the most array items and object members that are read one by one
MAX_DEPTH = 100
_REFERENCE_BYTES = 16  # the memory of a container's reference to one value

# `_SKIPPABLE` matches JSON with balanced brackets, up to four deep. Repetitions are bounded because each one
# takes memory to match, and possessive repetitions of a group misbehave before Python 3.11.5.
# `_FLAT` matches text without brackets, or one string. Each pass of the loop allows one more level around it.
_FLAT = r'[^"\[\]{}]++|"(?>(?:[^"\\]++|\\.){0,500})"'
_BALANCED = _FLAT
for _ in range(4):
    _BALANCED = rf"{_FLAT}|[\[{{](?>(?:{_BALANCED}){{0,500}})[\]}}]"
_SKIPPABLE = re.compile(rf"(?>(?:{_BALANCED}){{0,500}})")
# Tables for `bytes.translate`, which turn text into the depth change of each of its brackets.
_DEEPER, _SHALLOWER = b"\x01", b"\xff"  # +1 and -1, as signed bytes
_DEPTH_CHANGES = bytes.maketrans(b"[{]}", _DEEPER + _DEEPER + _SHALLOWER + _SHALLOWER)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))
_SPACE = re.compile(r"[ \t\r\n]*")
_SCALAR = re.compile(r"[\w.+-]{0,4000}")  # a number, true, false or null
# Matches as much of a string's content as can be decoded now. It stops before an incomplete escape, and
# before the first half of a surrogate pair whose second half may not have arrived.
_CHARACTERS = re.compile(
    r'(?:[^"\\]++|\\[^u]|\\u(?![dD][89abAB])....|\\u....(?=[^\\]|\\[^u]|\\u....)(?:\\u[dD][c-fC-F]..)?)*'
)
_LONGEST_ESCAPE = 12  # the characters of an escaped surrogate pair

Shape = Callable[["Reader"], Any]
T = TypeVar("T")


class Reader:
    """A cursor over a stream of JSON.

    Its methods raise ValueError if the input isn't JSON, and TooLarge if it is over a limit. The memory of
    what it keeps is added to `claim`.
    """

    def __init__(self, chunks: Iterator[bytes], claim: Claim, max_bytes: int) -> None:
        self.claim = claim
        self._chunks, self._max_bytes = chunks, max_bytes
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._text, self._at = "", 0  # the buffered text, and the cursor's position in it
        self._spare = 0  # how much of SPARE_BYTES the current abridged value has used
        self.begin()

    def begin(self) -> None:
        """Reset the limits, so that they count from the next value."""
        self._bytes = self._entries_seen = 0
        self._kept_bytes: Counter[int] = Counter()  # the bytes that `abridged` has kept, for each `max_bytes`

    def peek(self) -> str:
        """Return the next character that is not whitespace, or "" at the end of the input."""
        while True:
            character = self._advance(_SPACE)
            if character or not self._fill():
                return character

    def items(self) -> Iterator[None]:
        """Yield before each item of an array. The caller must then read or skip the item."""
        return self._entries("[", "]")

    def members(self) -> Iterator[str]:
        """Yield each key of an object. The caller must then read or skip its value."""
        for _ in self._entries("{", "}"):
            key = self._string(SHORT_CHARACTERS)
            self._expect(":")
            yield key

    def hold(self, value: T) -> T:
        """Add a value's memory, without that of its items, to the claim, and return the value."""
        if isinstance(value, dict | list):
            self.claim.add(CONTAINER_BYTES)
        else:
            self.claim.add(sys.getsizeof(value) + _REFERENCE_BYTES)
        return value

    def skip(self) -> None:
        """Skip the next value."""
        if self.peek() in ("[", "{"):
            self._at += 1
            self._skip_rest()
        else:
            self._scalar(longest=0)

    def whole(self, longest: int = HEAD_CHARACTERS, max_bytes: int = WHOLE_BYTES) -> Any:
        """Read the next value with all its parts, or raise TooLarge if it takes more than `max_bytes`.

        A string of more than `longest` characters keeps only its start and its end.
        """
        limit = self.claim.size + max_bytes

        def value(depth: int) -> Any:
            if depth > MAX_DEPTH:
                raise TooLarge
            first = self.peek()
            if first == "[":
                result: Any = [value(depth + 1) for _ in self.items()]
            elif first == "{":
                result = {self.hold(key): value(depth + 1) for key in self.members()}
            else:
                result = self._scalar(longest)
            self.hold(result)
            if self.claim.size > limit:
                raise TooLarge
            return result

        return value(depth=0)

    def abridged(self, max_bytes: int = BULK_BYTES) -> Any:
        """Read as much of the next value as fits in `max_bytes`, and skip the rest.

        Past the limit, arrays are cut off, and objects keep only a few more members, with shortened strings.
        Until the next `begin`, all calls with the same `max_bytes` share one budget.
        """
        self._spare = 0
        return self._abridged(max_bytes, depth=0)

    def _abridged(self, max_bytes: int, depth: int) -> Any:
        def has_room() -> bool:
            within_budget = self._kept_bytes[max_bytes] < max_bytes
            # The claim has no room for extras when the whole process is short of memory.
            return within_budget and self.claim.has_room_for_extras and depth < MAX_DEPTH

        def hold(value: T) -> T:
            """Count a value's memory against the claim, the budget and, past the budget, the spare bytes."""
            size_before = self.claim.size
            uses_spare_bytes = not has_room()
            self.hold(value)
            added = self.claim.size - size_before
            self._kept_bytes[max_bytes] += added
            if uses_spare_bytes:
                self._spare += added
            return value

        first = self.peek()
        if first == "[":
            items: list[Any] = hold([])
            for _ in self.items():
                if not has_room():
                    self._skip_rest()
                    break
                items.append(self._abridged(max_bytes, depth + 1))
            return items
        if first == "{":
            members: dict[str, Any] = hold({})
            for key in self.members():
                # Deeper objects get less of the spare bytes, to leave some for the objects around them.
                if not has_room() and self._spare >= SPARE_BYTES // (depth + 1):
                    self._skip_rest()
                    break
                members[hold(key)] = self._abridged(max_bytes, depth + 1)
            return members
        return hold(self._scalar(HEAD_CHARACTERS if has_room() else SHORT_CHARACTERS))

    def _entries(self, opener: str, closer: str) -> Iterator[None]:
        """Yield before each entry between the two brackets, and consume the brackets and commas."""
        self._expect(opener)
        while self.peek() != closer:
            self._entries_seen += 1
            if self._entries_seen > MAX_ENTRIES:
                raise TooLarge
            yield
            if self.peek() != closer:
                self._expect(",")
        self._at += 1

    def _skip_rest(self) -> None:
        """Skip the rest of the array or object that is open."""
        depth = 1
        while depth:
            buffer_before = self._text
            character = self._advance(_SKIPPABLE)
            if character == '"':  # a string that is too long for the pattern, or is not complete yet
                self._string(longest=0)
            elif not character and not self._fill():
                raise ValueError("cut short")
            elif character in ("[", "{", "]", "}"):
                self._at += 1
                depth += 1 if character in "[{" else -1
            if self._text is not buffer_before:  # a new chunk was read
                depth = self._skip_buffered(depth)

    def _skip_buffered(self, depth: int) -> int:
        """Skip all the buffered text, unless the open container ends in it, and return the new depth.

        This is a shortcut for speed: it counts the brackets outside strings in bulk.
        """
        text = self._text[self._at :]
        # Blank out escapes and split at quotes. The parts at even indexes are then outside strings.
        parts = text.replace("\\\\", "..").replace('\\"', "..").split('"')
        outside_strings = "".join(parts[::2]).encode()
        # Keep only the brackets, as +1 and -1, and drop adjacent pairs that cancel: `[{}[` gives +1, +1.
        changes = outside_strings.translate(_DEPTH_CHANGES, delete=_NOT_BRACKETS)
        steps = array("b", changes.replace(_DEEPER + _SHALLOWER, b""))
        if min(accumulate(steps, initial=depth)) <= 0:  # the container ends in this text
            return depth
        self._at += len(text)
        ends_inside_string = len(parts) % 2 == 0
        if ends_inside_string:  # leave that string in the buffer, with its opening quote
            self._at -= len('"') + len(parts[-1])
        return depth + sum(steps)

    def _scalar(self, longest: int) -> Any:
        """Read a string, a number, a boolean or null."""
        if self.peek() == '"':
            return self._string(longest)
        # A value that reaches the end of the buffer may go on in the next chunk.
        while self._end_of(_SCALAR) == len(self._text) and self._fill():
            pass
        start = self._at
        self._at = self._end_of(_SCALAR)
        return json.loads(self._text[start : self._at])

    def _string(self, longest: int) -> str:
        """Read a string. If it has more than `longest` characters, keep only its start and its end."""
        self._expect('"')
        head = []  # the pieces of the start that is kept
        room = longest  # how many more characters the start may take
        tail = ""  # the end that is kept
        overflow = 0  # how many characters came after the start
        longest_tail = min(longest, TAIL_CHARACTERS)
        size_before = self.claim.size
        while True:
            start = self._at
            next_character = self._advance(_CHARACTERS)
            piece = self._text[start : self._at]
            if "\\" in piece:
                piece = json.loads(f'"{piece}"')  # decode the escapes
            if room:
                head.append(piece[:room])
            if len(piece) > room and longest_tail > 0:
                tail = (tail + piece[room:])[-longest_tail:]
                overflow += len(piece) - room
            if next_character == '"':
                self._at += 1
                self.claim.resize(size_before)  # release the pieces; the caller counts the finished string
                ellipsis = "…" if overflow > len(tail) else ""
                return "".join([*head, ellipsis, tail])
            if room:
                self.claim.add(2 * sys.getsizeof(head[-1]))  # joining will copy it
                room -= len(head[-1])
            # Matching stopped early. Unless the chunk ended, perhaps inside an escape, the string is invalid.
            if len(self._text) - self._at >= _LONGEST_ESCAPE or not self._fill():
                raise ValueError("a string is broken")

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise ValueError(f"expected {character}")
        self._at += 1

    def _end_of(self, pattern: re.Pattern[str]) -> int:
        match = pattern.match(self._text, self._at)
        return match.end() if match else self._at

    def _advance(self, pattern: re.Pattern[str]) -> str:
        """Move past what the pattern matches. Returns the next character, or "" if it hasn't arrived."""
        self._at = self._end_of(pattern)
        return self._text[self._at : self._at + 1]

    def _fill(self) -> bool:
        """Add the next chunk to the buffer. Returns False at the end of the input."""
        if (chunk := next(self._chunks, None)) is None:
            return False
        self._bytes += len(chunk)
        if self._bytes > self._max_bytes:
            raise TooLarge
        self._text = self._text[self._at :] + self._decode(chunk)
        self._at = 0
        return True


def full_text(reader: Reader) -> Any:
    """Read text that people will see, keeping up to MAX_TEXT_CHARACTERS of it."""
    # A character takes up to 4 bytes. Allowing 5 leaves room for the kept end of a longer string.
    return reader.whole(longest=MAX_TEXT_CHARACTERS, max_bytes=5 * MAX_TEXT_CHARACTERS)


def each(shape: Shape) -> Shape:
    """Return the shape of an array whose items have this shape."""

    def read(reader: Reader) -> Any:
        if reader.peek() != "[":  # not the expected type; the caller's validation will judge the value
            return reader.abridged()
        return reader.hold([shape(reader) for _ in reader.items()])

    return read


def fields(shapes: Mapping[str, Shape], others: Shape | None = None) -> Shape:
    """Return the shape of an object, given a shape for each key.

    Other members are read with `others`, or left out if that is None.
    """

    def read(reader: Reader) -> Any:
        if reader.peek() != "{":  # not the expected type; the caller's validation will judge the value
            return reader.abridged()
        members = {}
        for key in reader.members():
            if shape := shapes.get(key, others):
                members[reader.hold(key)] = shape(reader)
            else:
                reader.skip()
        return reader.hold(members)

    return read


def members_of(model: type[Wire], shape: Shape) -> dict[str, Shape]:
    """Give each of a model's fields the same shape, under its Python name and its JSON name."""
    return {key: shape for name, field in model.model_fields.items() for key in (name, field.alias or name)}
