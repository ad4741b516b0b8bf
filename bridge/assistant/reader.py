"""Reads JSON as it arrives, and holds only what is to be kept.

Parsed whole, 16 MB of JSON can take 400 MB, and nearly all of a large reply is bulk that nobody reads. So a
*shape* says what to keep of each value. The rest is passed over, checked only for its quotes and brackets.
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

WORDS = 1_000_001  # characters: one more than an answer may have, so that a cut is noticed
LONG = 50_000  # at the start of any other string
TAIL = 10_000  # and at its end, where a script prints its result
SHORT = 500  # at each end, once the room for bulk is used up
WHOLE_BYTES = 1_000_000
BULK_BYTES = 4_000_000
SPARE_BYTES = 30_000  # for the short members that follow bulk, such as a status
CONTAINER_BYTES = 300  # with a share of the model that it may become
MOST_ENTRIES = 500_000  # that are looked at one by one
MOST_DEPTH = 100

# Repeats are counted, since each takes memory to match. Possessive ones misbehave before Python 3.11.5.
_FLAT = r'[^"\[\]{}]++|"(?>(?:[^"\\]++|\\.){0,500})"'
_BALANCED = _FLAT
for _ in range(4):
    _BALANCED = rf"{_FLAT}|[\[{{](?>(?:{_BALANCED}){{0,500}})[\]}}]"
_PASSABLE = re.compile(rf"(?>(?:{_BALANCED}){{0,500}})")
_STEPS = bytes.maketrans(b"[{]}", b"\1\1\xff\xff")  # in and out, as signed bytes
_NO_STEP = bytes(set(range(256)) - set(b"[{]}"))
_SPACE = re.compile(r"[ \t\r\n]*")
_SCALAR = re.compile(r"[\w.+-]{0,4000}")
# As much of a string as can be decoded by itself: no part of an escape, nor half of a surrogate pair.
_CHARACTERS = re.compile(
    r'(?:[^"\\]++|\\[^u]|\\u(?![dD][89abAB])....|\\u....(?=[^\\]|\\[^u]|\\u....)(?:\\u[dD][c-fC-F]..)?)*'
)
_PAIR = 12  # characters in the longest escape

Shape = Callable[["Reader"], Any]
T = TypeVar("T")


class Reader:
    """Fails with ValueError on what isn't JSON, and with TooLarge. What it keeps is added to the claim."""

    def __init__(self, chunks: Iterator[bytes], claim: Claim, most_bytes: int) -> None:
        self.claim = claim
        self._chunks, self._most_bytes = chunks, most_bytes
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._text, self._at = "", 0
        self._spare = 0
        self.begin()

    def begin(self) -> None:
        """The limits count from here."""
        self._bytes = self._entries_seen = 0
        self._bulk: Counter[int] = Counter()

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        while not (character := self._pass(_SPACE)) and self._fill():
            pass
        return character

    def items(self) -> Iterator[None]:
        """Stops before each item of an array, for the caller to read or skip it."""
        return self._entries("[", "]")

    def members(self) -> Iterator[str]:
        for _ in self._entries("{", "}"):
            key = self._string(SHORT)
            self._expect(":")
            yield key

    def hold(self, value: T) -> T:
        self.claim.add(CONTAINER_BYTES if isinstance(value, dict | list) else sys.getsizeof(value) + 16)
        return value

    def skip(self) -> None:
        if self.peek() in ("[", "{"):
            self._at += 1
            self._leave()
        else:
            self._leaf(0)

    def whole(self, longest: int = LONG, most_bytes: int = WHOLE_BYTES) -> Any:
        """Every value or TooLarge, though a string may lose its middle."""
        limit = self.claim.size + most_bytes

        def value(depth: int) -> Any:
            if depth > MOST_DEPTH:
                raise TooLarge
            if (first := self.peek()) == "[":
                result: Any = [value(depth + 1) for _ in self.items()]
            elif first == "{":
                result = {self.hold(key): value(depth + 1) for key in self.members()}
            else:
                result = self._leaf(longest)
            self.hold(result)
            if self.claim.size > limit:
                raise TooLarge
            return result

        return value(0)

    def gist(self, most_bytes: int = BULK_BYTES) -> Any:
        """As much as there is room for. Then arrays end, and objects keep a few more members, cut short.

        Values that are read with the same limit share it.
        """
        self._spare = 0
        return self._gist(most_bytes, 0)

    def _gist(self, most_bytes: int, depth: int) -> Any:
        def has_room() -> bool:
            return self._bulk[most_bytes] < most_bytes and self.claim.is_easy and depth < MOST_DEPTH

        def hold(value: T) -> T:
            before, was_spare = self.claim.size, not has_room()
            self.hold(value)
            self._bulk[most_bytes] += self.claim.size - before
            self._spare += (self.claim.size - before) * was_spare
            return value

        if (first := self.peek()) == "[":
            items: list[Any] = hold([])
            for _ in self.items():
                if not has_room():
                    self._leave()
                    break
                items.append(self._gist(most_bytes, depth + 1))
            return items
        if first == "{":
            members: dict[str, Any] = hold({})
            for key in self.members():
                # An inner object leaves some of the spare room to those around it.
                if not has_room() and self._spare >= SPARE_BYTES // (depth + 1):
                    self._leave()
                    break
                members[hold(key)] = self._gist(most_bytes, depth + 1)
            return members
        return hold(self._leaf(LONG if has_room() else SHORT))

    def _entries(self, opener: str, closer: str) -> Iterator[None]:
        self._expect(opener)
        while self.peek() != closer:
            self._entries_seen += 1
            if self._entries_seen > MOST_ENTRIES:
                raise TooLarge
            yield
            if self.peek() != closer:
                self._expect(",")
        self._at += 1

    def _leave(self) -> None:
        """Passes over the rest of the array or object that is open."""
        depth = 1
        while depth:
            text = self._text
            if (character := self._pass(_PASSABLE)) == '"':
                self._string(0)
            elif not character and not self._fill():
                raise ValueError("cut short")
            elif character in ("[", "{", "]", "}"):
                self._at += 1
                depth += 1 if character in "[{" else -1
            if self._text is not text:
                depth = self._leap(depth)

    def _leap(self, depth: int) -> int:
        """Passes over all that has arrived, unless the end is in it. It only saves time, and much of it."""
        text = self._text[self._at :]
        parts = text.replace("\\\\", "..").replace('\\"', "..").split('"')
        open_string = len(parts[-1]) + 1 if len(parts) % 2 == 0 else 0
        steps = array("b", "".join(parts[::2]).encode().translate(_STEPS, _NO_STEP).replace(b"\1\xff", b""))
        if min(accumulate(steps, initial=depth)) <= 0:
            return depth
        self._at += len(text) - open_string
        return depth + sum(steps)

    def _leaf(self, longest: int) -> Any:
        if self.peek() == '"':
            return self._string(longest)
        while self._end_of(_SCALAR) == len(self._text) and self._fill():
            pass
        start, self._at = self._at, self._end_of(_SCALAR)
        return json.loads(self._text[start : self._at])

    def _string(self, longest: int) -> str:
        """One that is too long keeps its start and its end."""
        self._expect('"')
        head, room, tail, rest, before = [], longest, "", 0, self.claim.size
        while True:
            start, closed = self._at, self._pass(_CHARACTERS) == '"'
            piece = self._text[start : self._at]
            piece = json.loads(f'"{piece}"') if "\\" in piece else piece
            if room:
                head.append(piece[:room])
            if len(piece) > room and longest:
                tail, rest = (tail + piece[room:])[-min(longest, TAIL) :], rest + len(piece) - room
            if closed:
                self._at += 1
                self.claim.resize(before)
                return "".join([*head, "…" * (rest > len(tail)), tail])
            if room:
                self.claim.add(2 * sys.getsizeof(head[-1]))  # joining will copy it
                room -= len(head[-1])
            if len(self._text) - self._at >= _PAIR or not self._fill():
                raise ValueError("a string is broken")

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise ValueError(f"expected {character}")
        self._at += 1

    def _end_of(self, pattern: re.Pattern[str]) -> int:
        match = pattern.match(self._text, self._at)
        return match.end() if match else self._at

    def _pass(self, pattern: re.Pattern[str]) -> str:
        """Returns the character that stopped it, if that has arrived."""
        self._at = self._end_of(pattern)
        return self._text[self._at : self._at + 1]

    def _fill(self) -> bool:
        if (chunk := next(self._chunks, None)) is None:
            return False
        self._bytes += len(chunk)
        if self._bytes > self._most_bytes:
            raise TooLarge
        self._text, self._at = self._text[self._at :] + self._decode(chunk), 0
        return True


def words(reader: Reader) -> Any:
    """Text that people will read."""
    return reader.whole(WORDS, 5 * WORDS)


def each(shape: Shape) -> Shape:
    def read(reader: Reader) -> Any:
        if reader.peek() != "[":
            return reader.gist()
        return reader.hold([shape(reader) for _ in reader.items()])

    return read


def fields(shapes: Mapping[str, Shape], others: Shape | None = None) -> Shape:
    """An object. Without a shape for the other members, they are left out."""

    def read(reader: Reader) -> Any:
        if reader.peek() != "{":
            return reader.gist()
        members = {}
        for key in reader.members():
            if shape := shapes.get(key, others):
                members[reader.hold(key)] = shape(reader)
            else:
                reader.skip()
        return reader.hold(members)

    return read


def members_of(model: type[Wire], shape: Shape) -> dict[str, Shape]:
    return {key: shape for name, field in model.model_fields.items() for key in (name, field.alias or name)}
