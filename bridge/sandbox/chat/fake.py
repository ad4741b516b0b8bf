"""Fakes Google Chat: holds its spaces and messages, answers API calls, and lets tests act as people.

The fake learns of spaces and people's messages from the events that a test delivers to the app. A stream is a
message that the app writes piece by piece and then commits. Each call on a stream returns a chunk token,
which the next call must present. A prompt is Chat's private request that a person sign in.

`switches` are options with which a test chooses a behaviour that Google doesn't document. A `Refusal` with
`cause="circumstance"` is an error that even a correct client can get, whereas the default cause marks a
client's mistake.
"""

import re
from typing import Any, Never
from urllib.parse import parse_qs, urlsplit

from bridge.sandbox.base.service import Call, Fault, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Json, Refusal, Reply, Request
from bridge.sandbox.chat.dialogs import Dialog, Dialogs
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.chat.listing import list_messages
from bridge.sandbox.chat.media import BROWSER_PATH, Media, Upload
from bridge.sandbox.chat.messages import MessageMethods, with_named_enums
from bridge.sandbox.chat.prompts import Prompt, read_prompt
from bridge.sandbox.chat.quota import Quota
from bridge.sandbox.chat.replies import apply_reply
from bridge.sandbox.chat.routes import ROUTES
from bridge.sandbox.chat.spaces import find_direct_chat, membership, space_resource
from bridge.sandbox.chat.state import Content, Message, Space, Stream
from bridge.sandbox.chat.streams import StreamMethods
from bridge.sandbox.chat.switches import ChatSwitches
from bridge.sandbox.chat.threads import set_title

BOT_SCOPE = "https://www.googleapis.com/auth/chat.bot"
READ_SCOPE = "https://www.googleapis.com/auth/chat.app.messages.readonly"

_CHUNK_TOKEN_METHODS = ("streams.append", "streams.patch", "streams.commit")
_RESTRICTIONS = {
    "restricts": "This organization's administrator restricts this Chat app.",
    "must_allow": "This organization's administrator must allow users to install this Chat app.",
}


class FakeChat(Service[Never]):
    """Holds spaces, messages, streams and dialogs, and answers the Chat API's methods."""

    scopes = frozenset({BOT_SCOPE, READ_SCOPE})
    routes = ROUTES

    def __init__(
        self, clock: Clock, switches: ChatSwitches | None = None, check_token: TokenCheck | None = None
    ) -> None:
        super().__init__(clock, check_token)
        self._switches = switches or ChatSwitches()
        self.spaces: dict[str, Space] = {}
        self.prompts: list[Prompt] = []
        self.redeliveries: list[Json] = []  # events to deliver again, now that a sign-in is complete
        self._dialogs = Dialogs()
        self.dialogs = self._dialogs.all  # oldest first, closed ones included
        self._quota = Quota()
        self._streams = StreamMethods(self._switches, self.spaces)
        self._messages = MessageMethods(self._switches)
        self._media = Media(self._switches)

    @property
    def switches(self) -> ChatSwitches:
        """The fake's switches, whose fields may be changed at any time."""
        return self._switches

    # Events

    def hear(self, event: Json) -> None:
        """Learn the space, thread and message of an event that is about to be delivered."""
        envelope = Envelope.of(event)
        if envelope.dialog == "CANCEL_DIALOG":
            self._dialogs.close(envelope.user)
        name = string_at(envelope.space, "name")
        if not name:
            return
        space = self._space(name)
        space.resource |= envelope.space
        if space.resource.get("singleUserBotDm"):
            space.person = space.person or string_at(envelope.user, "name")
        message_name = string_at(envelope.message, "name")
        is_new = bool(message_name) and message_name not in space.by_name
        if envelope.kind == "removed":
            space.member = False
            for stream in self.open_streams:
                if stream.space == name:
                    self.end_stream(stream.name)
        elif envelope.kind == "added" or is_new:  # Chat sends new messages only to a member
            space.member = True
        if is_new:
            message = Message(
                name=message_name,
                thread=envelope.thread,
                created=self.clock(),
                text=string_at(envelope.message, "text"),
                sender=object_at(envelope.message, "sender") or envelope.user,
                from_app=envelope.kind == "click",  # a click's message is the app's, which has the button
                slash_command="slashCommand" in envelope.message,
                as_sent={} if envelope.kind == "click" else envelope.message,
            )
            space.add(message)
        elif envelope.thread and not message_name:
            space.threads.add(envelope.thread)

    def accept_reply(self, event: Json, reply: Any) -> None:
        """Apply the body of the app's 200 response to an event.

        As in the real Chat, the app isn't told when its reply is invalid. The error shows only in `refusals`.
        """
        envelope = Envelope.of(event)
        if reply == {} and envelope.dialog in ("", "CANCEL_DIALOG"):
            return
        call = Call(
            self.clock(), "reply", string_at(envelope.space, "name"), Request("REPLY", "/", body=reply)
        )
        self.calls.append(call)
        try:
            if prompt := read_prompt(event, reply, self._switches):
                self.prompts.append(prompt)
            elif not self._dialogs.accept(envelope, reply):
                apply_reply(
                    envelope, reply, self.spaces.get(call.space), self._messages, self._switches, call.time
                )
                if envelope.dialog:
                    self._dialogs.close(envelope.user)
            call.applied = True
        except Refusal as refusal:
            self._refuse(call, refusal)

    # State that tests inspect

    def messages(self, space: str | None = None) -> list[Message]:
        """Return everyone's messages, including deleted ones, space by space and oldest first."""
        self._streams.expire_due(self.clock())
        spaces = [each for each in self.spaces.values() if space is None or each.name == space]
        return [message for each in spaces for message in each.messages]

    def threads_begun_by_app(self, space: str | None = None) -> list[Message]:
        """Return the first message of each thread that the app started."""
        # In reverse order, each thread's oldest message is the last to be stored under its key.
        firsts = {each.thread: each for each in reversed(self.messages(space))}
        return [each for each in firsts.values() if each.from_app]

    def app_messages(self, space: str | None = None) -> list[Message]:
        """Return the app's messages that have not been deleted."""
        return [message for message in self.messages(space) if message.from_app and not message.deleted]

    def dialog(self, user: Json) -> Dialog | None:
        """Return the dialog that this person has open, if any."""
        latest = self._dialogs.latest(user)
        return latest if latest and latest.open else None

    @property
    def streams(self) -> list[Stream]:
        """Every streaming message so far, oldest first."""
        self._streams.expire_due(self.clock())
        return list(self._streams.all.values())

    @property
    def open_streams(self) -> list[Stream]:
        """The streams that have not been committed, deleted or expired."""
        self._streams.expire_due(self.clock())
        return list(self._streams.open.values())

    # Actions of people and of Google that send no event to the app

    def post_as(self, user: Json, text: str, where: Json | str, **fields: Any) -> Message:
        """Post a person's message that doesn't mention the app, and so causes no event.

        `where` is a space, or the name of a thread. `fields` are added to the message's JSON.
        """
        if isinstance(where, str):
            space, thread = self._space(where.partition("/threads/")[0]), where
        else:
            space, thread = self._space(where["name"]), ""
            space.resource |= where
        details = {"sender": user, "from_app": False, "not_for_app": True, "as_sent": fields}
        return space.post(Content(text=text), thread, self.clock(), **details)

    def upload(
        self, filename: str, content: bytes | int, content_type: str = "", *, cut_after: int | None = None
    ) -> Json:
        """Store a file, and return an attachment for an event.

        `content` is the bytes, or a size whose bytes are made up as they are read. A download breaks off
        after `cut_after` bytes.
        """
        return self._media.add(filename, content, content_type, cut_after)

    def file(self, attachment: Json) -> Upload:
        """Return the upload behind an attachment."""
        return self._media.uploads[attachment["attachmentDataRef"]["resourceName"]]

    def end_stream(self, name: str) -> None:
        """Make a stream expire now."""
        stream = self._streams.all[name]
        stream.expires = min(stream.expires, self.clock())
        stream.changed_unseen = True  # the app isn't told, so its next call's error isn't its mistake
        self._streams.expire_due(self.clock())

    def delete_message(self, name: str) -> None:
        """Delete a message, as a person would."""
        self.spaces[name.partition("/messages/")[0]].by_name[name].deleted = True

    def delete_thread(self, name: str) -> None:
        """Delete a thread with its messages, and end its streams."""
        for stream in self.open_streams:
            if stream.thread == name:
                self.end_stream(stream.name)
        space = self.spaces[name.partition("/threads/")[0]]
        space.threads.discard(name)
        for message in space.messages:
            if message.thread == name:
                message.deleted = True

    def install(self, space: Json, user: Json) -> None:
        """Give a person this direct chat with the app, without any event."""
        installed = self._space(space["name"])
        installed.resource = installed.resource | space
        installed.person = user["name"]
        installed.member = True

    def keep_out(self, space: Json, user: Json) -> None:
        """Make a person a non-member of a space. Everyone else counts as a member."""
        self._space(space["name"]).absent |= {user["name"].removeprefix("users/"), user["email"]}

    def open_to_outsiders(self, space: str) -> None:
        """Allow external users in a space. Only spaces.get shows it, since events may omit the flag."""
        self._space(space).resource["externalUserAllowed"] = True

    def _space(self, name: str) -> Space:
        return self.spaces.setdefault(name, Space(name, {"name": name}))

    # Calls

    def handle(self, request: Request) -> Reply:
        """Answer a call of the Chat API, whose enums may be names or numbers."""
        return super().handle(with_named_enums(request) if request.numbered_enums else request)

    def _route(self, request: Request) -> tuple[Route, re.Match[str]]:
        if request.path == BROWSER_PATH:
            raise Refusal(403, "A downloadUri is for a person's browser; use the media method.", html=True)
        return super()._route(request)

    def _authorise(self, call: Call) -> None:
        if call.method == "prompts.complete":  # a browser makes this request, so it has no token
            return
        super()._authorise(call)
        # messages.get accepts either scope; `_check_may_read` decides which messages each scope can read.
        needed = READ_SCOPE if call.method == "messages.list" else BOT_SCOPE
        if self._check_token and needed not in call.scopes and call.method != "messages.get":
            raise Refusal(403, f"ACCESS_TOKEN_SCOPE_INSUFFICIENT: needs {needed}.")

    def _check_may_read(self, call: Call, message: Message | None) -> None:
        """Refuse a read that the app's scopes or the administrator don't allow.

        With the chat.bot scope, an app reads only its own messages and the messages that invoked it.
        """
        if message and message.not_for_app and READ_SCOPE not in call.scopes:
            raise Refusal(403, "This message did not invoke the app.", cause="circumstance")
        if message and message.from_app and self._switches.own_message_read == "403":
            raise Refusal(403, "The app may not read this message.", cause="circumstance")
        needs_approval = call.method == "messages.list" or (message and message.not_for_app)
        if needs_approval and not self._switches.reading_approved:
            reason = "The administrator must grant the app the required OAuth authorization scope."
            raise Refusal(403, reason, cause="circumstance")

    def _complete_prompt(self, request: Request) -> Reply:
        """Handle a browser's return from a sign-in, and queue the original event for another delivery."""
        token = request.values("token")
        prompts = [p for p in self.prompts if parse_qs(urlsplit(p.return_url).query).get("token") == token]
        if not prompts:
            raise Refusal(404, "No sign-in prompt has this return URL.", cause="circumstance", html=True)
        if not prompts[-1].completed:
            self.redeliveries.append(prompts[-1].event)
        for prompt in prompts:
            prompt.completed = True
        return Reply(200, "<!DOCTYPE html><title>Done</title><p>You may close this page.")

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        self._streams.expire_due(call.time)
        resource, _, action = call.method.partition(".")
        name = path[1] + path[2]  # the full resource name: the space, and the rest of the path
        if resource == "prompts":
            return self._complete_prompt(call.request)
        if resource == "media":
            return self._media.download(name, call.request)
        if action == "findDirectMessage":
            direct_chat = find_direct_chat(self.spaces, call.request.query.get("name", ""))
            return Reply(200, space_resource(direct_chat))
        space = self._require_space(call)
        self._charge_quota(call, name)
        if call.request.method == "GET":
            self._check_may_read(call, space.by_name.get(name))
        if action == "list":
            return Reply(200, list_messages(space, call.request, self._switches))
        if resource == "spaces":
            return Reply(200, space_resource(space))
        if resource == "members":
            return Reply(200, membership(space, name, self._switches))
        if resource == "threads":
            return Reply(200, set_title(space, name, call.request, self._switches))
        methods = self._streams if resource == "streams" else self._messages
        method = getattr(methods, action)  # such as create, patch or delete
        body = method(space, name, call.request, call.time)
        call.next_token = body.get("nextChunkToken", "")
        return Reply(200, body)

    def _require_space(self, call: Call) -> Space:
        """Return the call's space, or refuse the call if the app may not make it there."""
        if self._switches.restricted and call.request.method != "GET":
            raise Refusal(403, _RESTRICTIONS[self._switches.restriction_wording], cause="circumstance")
        preview = self._switches.preview
        if call.method.startswith("streams.") and preview != "enrolled":
            reason = "The project is not enrolled in the Developer Preview."
            status = int(preview.removesuffix("_html"))
            raise Refusal(status, reason, cause="circumstance", html=preview == "404_html")
        space = self.spaces.get(call.space)
        if space is None:
            raise Refusal(404, f"No space {call.space}.")
        if not space.member:
            raise Refusal(403, "This Chat app is not a member of this space.", cause="circumstance")
        return space

    def _charge_quota(self, call: Call, name: str) -> None:
        if call.request.method == "GET":
            self._quota.read(call.space, call.time)
        elif self._switches.stream_quota != "exempt" or not call.method.startswith("streams."):
            try:
                self._quota.write(call.space, call.time, self._switches)
            except Refusal:
                self._maybe_spend_token(call, name)
                raise

    def _maybe_spend_token(self, call: Call, name: str) -> None:
        """Invalidate a stream's chunk token after a failed call, if the switch says that Chat does."""
        if call.method in _CHUNK_TOKEN_METHODS and self._switches.failed_call_token != "kept":
            self._streams.spend_token(name)

    def _next_fault(self, call: Call) -> Fault | None:
        """Return the failure to inject. A switch can make a stream call take effect despite its 5xx."""
        fault = super()._next_fault(call)
        applies = self._switches.failed_call_token == "applied" and call.method in _CHUNK_TOKEN_METHODS
        if applies and fault and fault.status and fault.status >= 500:
            return Fault(fault.status, applied=True)
        return fault

    def _after_fault(self, call: Call, path: re.Match[str], unsent: Reply | None) -> None:
        """Note what a failed call hid from the client, so that it isn't blamed for later errors."""
        name = path[1] + path[2]
        if unsent is None:  # the call was not carried out
            self._maybe_spend_token(call, name)
        elif call.applied and call.method == "streams.create":
            self.streams[-1].name_lost = True
        elif call.applied and name in self._streams.all:
            self._streams.all[name].changed_unseen = True
