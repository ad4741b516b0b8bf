"""Anonymises recordings: removes tokens, and replaces names, emails and ids with aliases.

An alias is an HMAC of the real value, under a key that stays in the recordings' folder. So every process that
shares the folder picks the same alias, and someone who gets only a recording can't confirm a guess.

Credentials inside a CX Agent Studio resource are replaced with fake values, or *stand-ins*, rather than
dropped, so that a replay can still show a diff of the resource.
"""

import hmac
import os
import re
import secrets
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from bridge.base.errors import SetupError
from bridge.recording.messages import formatted_text, with_moved_annotations
from bridge.recording.stand_ins import CREDENTIAL_FIELD, STAND_IN, StandIns

REMOVED = "REMOVED"

# Fields that give access to something, by a token or by an address.
_ACCESS_FIELD = re.compile(
    r"^(authorizationEventObject|configCompleteRedirectUr[il]|(avatar|download|thumbnail|space|temporaryImage)Ur[il])$"
    r"|^(invokedFunction|actionMethodName)$",  # the endpoint's address
    re.IGNORECASE,
)
# The tokens that can turn up in any message: Google's own, JWTs, bearer tokens and private keys.
_SECRET_VALUE = re.compile(
    r"\bya29\.[\w.-]+|\b1//[\w-]{20,}|\bAIza[\w-]{30,}|\bGOCSPX-[\w-]+|(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*"
    rf"|(?!{STAND_IN})(?:(?<=Bearer\s)[\w.~+/=-]{{16,}}|(?:(?<=token=)|(?<=Signature=))[\w.%~+/=-]+)"
    r"|https://accounts\.google\.com/[\w/.]+\?[^\s<>|()\"]+"  # a sign-in's address
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{20,})*"  # it may be cut off
    r"(?:(?:\s|\\n)*+[A-Za-z0-9+/=]*(?:\s|\\n)*+-----END [A-Z ]*-----)?",
    re.ASCII,
)
_KEY_END = re.compile(r"-----END [A-Z ]*-----")
# Leading punctuation, the local part and the domain of an email address, which may be URL-encoded.
_EMAIL = re.compile(r"(?<![\w.+%'-])([.+%'-]*)(\w[\w.+%'-]*)(?:@|%40)((?:[\w-]+\.)+[^\W\d_][\w-]+)")
_UUID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")
_SESSION = re.compile(r"(?<=\bchat-)[0-9a-f]{32}")  # the id of a session with the assistant
_USER = re.compile(r"\busers/(\d+)")
# A project's id or number: in a resource's name, in a console link, or in the name of the uploads' bucket.
_PROJECT = re.compile(
    r"(?:(?<=projects/)|(?<=[?&]project=))[\w-]+(?:[.:][\w-]+)*"
    r"|(?<![\w-])[a-z][a-z0-9-]+(?=-agent-assist-artifacts)",
    re.ASCII,
)
_CHAT_NAME = re.compile(r"spaces/[\w-]+(?:/(?:messages|threads|streamMessages|attachments)/[\w.=-]+)*")
# The look-ahead leaves words such as spaces/tabs alone.
_CHAT_NAME_IN_TEXT = re.compile(rf"\b(?=spaces/[a-z_-]*[A-Z0-9]){_CHAT_NAME.pattern}(?<!\.)")
# A link to a Google Workspace document or meeting. Anyone who has the link may be able to open it.
_WORKSPACE_URL = re.compile(r"(?<=://)((?:docs|drive|chat|meet|calendar|mail)\.google\.com/)([^\s<>|()\"]+)")
# A part of such a link that looks like an id: eight or more characters, and not just a lowercase word.
_ID_IN_URL = re.compile(r"(?<![\w-])(?![a-z]+(?![\w-]))[\w-]{8,}", re.ASCII)
_ID_KEYS = ("domainId", "driveFileId", "resourceName", "threadKey", "meetingCode", "calendarId", "eventId")


def folder_key(folder: Path) -> bytes:
    """Return the key of a folder's aliases. The folder and the key are created if they are missing."""
    path = folder / ".alias-key"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError), open(path, "xb", opener=owner_only) as file:
            file.write(secrets.token_bytes(32))
        return path.read_bytes()
    except OSError as error:
        raise SetupError(f"BRIDGE_RECORD: can't write to the folder {folder}: {error.strerror}.") from None


def owner_only(path: str, flags: int) -> int:
    """Open a file that only its owner can read. This is an `opener` for `open`."""
    return os.open(path, flags, 0o600)


class Disguise:
    """Makes the copies of events and replies that are safe to record."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._names: frozenset[str] = frozenset()  # never changed in place, since threads share it
        self._learning = threading.Lock()

    def __call__(self, value: Any) -> Any:
        """Return a disguised copy of a JSON value, and remember the people's names in it for later calls."""
        found = set(_people_in(value))
        with self._learning:  # or a name that another thread adds meanwhile would be lost
            self._names |= found
        # A recorded call to CX Agent Studio's API, whose reply may be a resource with credentials.
        if isinstance(value, dict) and value.get("call", {}).get("path", "").startswith("/v1beta/"):
            return self._copy(StandIns(self._digest).replace_in(value), key="", has_stand_ins=True)
        return self._copy(value, key="")

    def text(self, text: str) -> str:
        """Return the text without its tokens, and with aliases for its emails, ids and known names."""
        if _CHAT_NAME.fullmatch(text):
            return self._chat_name(text)
        text = _SECRET_VALUE.sub(REMOVED, text)
        text = _EMAIL.sub(self._email_alias, text)
        text = _WORKSPACE_URL.sub(self._link_alias, text)
        text = _UUID.sub(lambda match: str(uuid.UUID(self._digest(match[0], length=32))), text)
        text = _SESSION.sub(lambda match: self._digest(match[0], length=32), text)
        text = _CHAT_NAME_IN_TEXT.sub(lambda match: self._chat_name(match[0]), text)
        text = _USER.sub(lambda match: f"users/{self._number(match[1])}", text)
        text = _PROJECT.sub(lambda match: self._project(match[0]), text)
        for name in sorted(self._names, key=len, reverse=True):
            words = name.split()
            if words[0] in text:
                pattern = r"\s+".join(map(re.escape, words))  # Markdown may wrap a line inside a name
                text = re.sub(rf"(?<!\w){pattern}(?!\w)", f"Person {self._digest(name)}", text)
        return text

    def unfinished_length(self, text: str) -> int:
        """Return how many characters at the end of a streamed text may be the start of something to disguise.

        This counts the last word, unless a space has ended it. It also counts from any earlier word that may
        begin a person's name, a bearer token or a private key.
        """
        key_start = text.rfind("-----BEGIN")
        if key_start >= 0 and not _KEY_END.search(text, key_start):
            return len(text) - key_start
        # The sensitive texts that have several words. "TOKEN" is a placeholder for the word after "Bearer".
        phrases = [name.split() for name in self._names] + [["Bearer", "TOKEN"]]
        longest = max(map(len, phrases))
        words = text.rsplit(maxsplit=longest)[-longest:]
        if not text or text[-1].isspace():
            words.append("")  # stands for the next word, which has not started yet
        # Walk back from the last word. If "Ann Lee" is a known name, "Ask Ann Le" is unfinished from "Ann".
        start = position = len(text)
        for words_from_end, word in enumerate(reversed(words), start=1):
            position = text.rindex(word, 0, position)
            # `endswith` allows for punctuation before the word, as in "(Ann".
            may_begin_phrase = any(
                len(phrase) >= words_from_end and word.endswith(phrase[0]) for phrase in phrases
            )
            if words_from_end == 1 or may_begin_phrase:
                start = position
        return len(text) - start

    def address(self, email_or_domain: str) -> str:
        """Return the alias of an email or a domain.

        An email's alias ends with its domain's alias, so that BRIDGE_ALLOW admits the same people in a
        replay.
        """
        local, at, domain = email_or_domain.lower().rpartition("@")
        # A service account keeps its suffix, by which the assistant's edits are told from a person's.
        ending = "gserviceaccount.com" if domain.endswith(".gserviceaccount.com") else "example"
        domain_alias = f"domain-{self._digest(domain)}.{ending}"
        return f"person-{self._digest(local)}@{domain_alias}" if at else domain_alias

    def _copy(self, value: Any, key: str, *, has_stand_ins: bool = False) -> Any:
        """Return a disguised copy of `value`, which is stored under `key` in its parent object.

        Fields that hold credentials are dropped, unless `has_stand_ins` says that they are already replaced.
        """
        if key in ("toolCall", "toolResponse"):  # a tool's arguments and result can hold resources
            value = StandIns(self._digest).replace_in(value)
        if isinstance(value, list):
            return [self._copy(item, key, has_stand_ins=has_stand_ins) for item in value]
        if isinstance(value, dict):
            is_space = str(value.get("name")).startswith("spaces/")
            if is_space and isinstance(value.get("displayName"), str):
                value = value | {"displayName": f"Space {self._digest(value['displayName'])}"}
            if isinstance(value.get("annotations"), list):
                value = with_moved_annotations(value, self.text)
            return {
                self.text(name): self._copy(inner, name, has_stand_ins=has_stand_ins)
                for name, inner in value.items()
                if not _ACCESS_FIELD.search(name) and (has_stand_ins or not CREDENTIAL_FIELD.search(name))
            }
        if not isinstance(value, str):
            return value
        if key == "function" and value.startswith("http"):  # a button's function is our own address
            return REMOVED
        if key == "spaceDisplayName":
            return f"Space {self._digest(value)}"
        if key == "formattedText":
            return formatted_text(value, self.text)
        return self._id(value) if key in _ID_KEYS else self.text(value)

    def _email_alias(self, match: re.Match[str]) -> str:
        punctuation, local_part, domain = match.groups()
        return punctuation + self.address(f"{local_part}@{domain}")

    def _link_alias(self, match: re.Match[str]) -> str:
        host, path = match.groups()
        return host + _ID_IN_URL.sub(lambda found: self._id(found[0]), path)

    def _id(self, text: str) -> str:
        return self._digest(text.strip("_"), length=12)  # an outer underscore may be Chat's italics markup

    def _chat_name(self, name: str) -> str:
        """Replace each id in a resource name such as spaces/ID/messages/ID."""
        parts = name.split("/")
        # A message's id is THREAD.MESSAGE. Each half gets its own alias, so that it still matches the
        # thread's.
        for index in range(1, len(parts), 2):  # collections and ids alternate
            halves = parts[index].split(".")
            parts[index] = ".".join(self._digest(half, length=10) for half in halves)
        return "/".join(parts)

    def _project(self, project: str) -> str:
        return self._number(project) if project.isdecimal() else f"project-{self._digest(project)}"

    def _number(self, digits: str) -> str:
        return str(int(self._digest(digits, length=12), base=16))

    def _digest(self, text: str, length: int = 6) -> str:
        return hmac.new(self._key, text.encode(errors="replace"), "sha256").hexdigest()[:length]


def _people_in(value: Any) -> Iterator[str]:
    """Yield the display names of the people anywhere in a JSON value."""
    if isinstance(value, dict):
        names = []
        is_person = str(value.get("name")).startswith("users/") and value.get("type") != "BOT"
        if is_person:
            names.append(value.get("displayName"))
        quote = value.get("quotedMessageSnapshot")
        if isinstance(quote, dict):
            names.append(quote.get("sender"))  # a plain string: a display name, or users/ID
        for name in names:
            if isinstance(name, str) and name.strip() and not name.startswith("users/"):
                yield name
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _people_in(inner)
