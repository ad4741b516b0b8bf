"""Makes calls to Chat. A call that fails raises GoogleError, and is never retried here.

A *stream* is Chat's way of showing a message while it is being written: it is created, appended to in chunks,
and then committed as an ordinary message. Each call on a stream returns a token that the next call must pass.
A stream also shows a *progress line*, such as "Thinking…".
"""

import re
import uuid
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Download, Transport
from bridge.base.values import Json
from bridge.base.wire import read_as, timestamp
from bridge.chat.events import ChatMessage

API = "https://chat.googleapis.com/v1"
MARKDOWN = {"markupSyntax": "MARKUP_SYNTAX_MARKDOWN"}

# The phrases in Google's error when an administrator restricts the app. To keep message text out of logs, our
# errors replace each word that was also in the request with "…", so the pattern accepts "…" for any word.
_RESTRICTIONS = ("administrator restricts this Chat app", "must allow users to install this Chat app")
_RESTRICTION_PATTERNS = [re.sub(r"\w+", lambda word: f"(?:{word[0]}|…)", phrase) for phrase in _RESTRICTIONS]
_RESTRICTION = re.compile("|".join(_RESTRICTION_PATTERNS), re.IGNORECASE)


def is_restriction(error: GoogleError) -> bool:
    """Return whether a call failed because a Workspace administrator restricts the app."""
    return error.code == 403 and _RESTRICTION.search(error.reason) is not None


class Chat:
    """A client for Google Chat's REST API."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def allows_outsiders(self, space: str) -> bool:
        """Return whether people outside the organisation may join the space."""
        return bool(self._call("GET", space).get("externalUserAllowed"))

    def direct_chat_with(self, person: str) -> str:
        """Return the person's direct chat with the app.

        Fails with 404 if there is none; the app can't start one.
        """
        return _required(self._call("GET", "spaces:findDirectMessage", name=person), "name")

    def has_member(self, space: str, person: str) -> bool:
        """Return whether the person has joined the space. `person` is `users/ID` or an email."""
        member = quote(person.removeprefix("users/"), safe="@")
        try:
            return self._call("GET", f"{space}/members/{member}").get("state") == "JOINED"
        except GoogleError as error:
            if error.code != 404:
                raise
            return False

    def messages_in(self, thread: str, since: float) -> Iterator[ChatMessage]:
        """Yield a thread's messages that were written after `since`, newest first."""
        after = f'create_time > "{timestamp(since)}"'
        query = {
            "filter": f"thread.name = {thread} AND {after}",
            "orderBy": "create_time DESC",
            "pageSize": "100",
        }
        space, _, _ = thread.partition("/threads/")
        while True:
            page = self._call("GET", f"{space}/messages", body=None, **query)
            yield from (read_as(ChatMessage, each) for each in page.get("messages", ()))
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    def create_stream(self, space: str, anchor: str, progress: str) -> tuple[str, str]:
        """Open a stream in reply to the message `anchor`. Returns the stream's name and its first token."""
        body = {"referencedMessage": anchor, "progressText": progress, **MARKDOWN}
        reply = self._call("POST", f"{space}/streamMessages", body)
        return _required(reply, "name"), _required(reply, "nextChunkToken")

    def append(self, stream: str, token: str, chunks: Sequence[Json], progress: str) -> str:
        """Add chunks to a stream, and return its next token."""
        body = {"chunkToken": token, "streamContentChunks": list(chunks)}
        if progress:
            body["progressText"] = progress
        return _required(self._call("POST", f"{stream}:appendStreamMessageContent", body), "nextChunkToken")

    def patch_stream(self, stream: str, token: str, chunks: Sequence[Json] | None, progress: str) -> str:
        """Set a stream's progress line, and replace its content if chunks are given.

        Returns its next token.
        """
        changes: Json = {"progressText": progress}
        if chunks is not None:
            changes["streamContentChunks"] = list(chunks)
        body = {"nextChunkToken": token, **changes}
        return _required(self._call("PATCH", stream, body, updateMask=",".join(changes)), "nextChunkToken")

    def commit(self, stream: str, token: str, chunks: Sequence[Json]) -> str:
        """End a stream, and return the name of the message that it has become."""
        last = {"streamContentChunks": list(chunks)} if chunks else {}
        reply = self._call("POST", f"{stream}:commit", {"chunkToken": token, **last})
        return str(reply.get("message", {}).get("name", ""))

    def create_message(self, space: str, message_id: str, thread: str, message: Json) -> str:
        """Post a message, and return the name of the thread that Chat put it in.

        Chat starts a new thread if `thread` is gone or is not in this space. The call is idempotent: if it is
        repeated with the same `message_id`, Chat ignores the body.
        """
        query = {"messageId": message_id, "requestId": str(uuid.uuid5(uuid.NAMESPACE_URL, message_id))}
        body = {**message, **MARKDOWN}
        if thread.startswith(f"{space}/"):
            body["thread"] = {"name": thread}
            query["messageReplyOption"] = "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD"
        reply = self._call("POST", f"{space}/messages", body, **query)
        return str(reply.get("thread", {}).get("name", thread))

    def edit_message(self, name: str, message: Json) -> None:
        """Replace a message's cards and buttons, and its text if one is given.

        Citations can't be changed, since `elements` is not a documented path of the update mask.
        """
        if "text" in message:
            self._call("PATCH", name, {**message, **MARKDOWN}, updateMask="text,cards_v2,accessory_widgets")
        else:
            self._call("PATCH", name, message, updateMask="cards_v2,accessory_widgets")

    def cards_of(self, name: str) -> list[Json]:
        """Fetch the cards that a message has now."""
        return list(self._call("GET", name).get("cardsV2", ()))

    def set_cards(self, name: str, cards: list[Json]) -> None:
        """Replace a message's cards, and leave its text as it is."""
        self._call("PATCH", name, {"cardsV2": cards}, updateMask="cards_v2")

    def name_thread(self, thread: str, title: str) -> None:
        """Set a thread's title. This works only in a direct chat that is a list of separate conversations."""
        self._call("PATCH", thread, {"threadMetadata": {"title": title}}, updateMask="thread_metadata.title")

    def download(self, resource: str) -> Download:
        """Start downloading an attachment, given the resource name of its data."""
        url = f"{API}/media/{quote(resource, safe='/=')}"
        return self._transport.download(Call("GET", url, query={"alt": "media"}))

    def delete(self, name: str) -> None:
        """Delete a stream or a message."""
        self._call("DELETE", name)

    def _call(self, method: str, path: str, body: Json | None = None, **query: str) -> Json:
        return self._transport.call(Call(method, f"{API}/{path}", body, query))


def _required(reply: Json, key: str) -> str:
    """Return a field of Chat's reply, or raise GoogleError if the field is missing or empty."""
    if not reply.get(key):
        raise GoogleError(None, "UNREADABLE_REPLY", f"it has no {key}")
    return str(reply[key])
