"""The fake Chat's front: its routes, what it learns from events, and what tests can see and do."""

import re
from typing import Any, Never
from urllib.parse import parse_qs, urlsplit

from bridge.sandbox.base.service import Call, Fault, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Json, Refusal, Reply, Request
from bridge.sandbox.chat.dialogs import Dialog, Dialogs
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.chat.listing import list_messages
from bridge.sandbox.chat.media import BROWSER_PATH, Media, Upload
from bridge.sandbox.chat.messages import NOTIFICATION, MessageMethods, with_named_enums
from bridge.sandbox.chat.prompts import RETURN_PATH, Prompt, read_prompt
from bridge.sandbox.chat.quota import Quota
from bridge.sandbox.chat.replies import apply_reply
from bridge.sandbox.chat.state import Content, Message, Space, Stream
from bridge.sandbox.chat.streams import StreamMethods
from bridge.sandbox.chat.switches import ChatSwitches
from bridge.sandbox.chat.threads import set_title

BOT_SCOPE = "https://www.googleapis.com/auth/chat.bot"
READ_SCOPE = "https://www.googleapis.com/auth/chat.app.messages.readonly"

_TOKEN_METHODS = ("streams.append", "streams.patch", "streams.commit")
_RESTRICTIONS = {
    "restricts": "This organization's administrator restricts this Chat app.",
    "must_allow": "This organization's administrator must allow users to install this Chat app.",
}


def _route(name: str, verb: str, path: str, *parameters: str) -> Route:
    return Route(name, verb, re.compile(rf"/v1/(spaces/[^/:]+){path}"), frozenset(parameters))


class FakeChat(Service[Never]):
    scopes = frozenset({BOT_SCOPE, READ_SCOPE})
    routes = (
        _route("streams.append", "POST", "(/streamMessages/[^/:]+):appendStreamMessageContent"),
        _route("streams.create", "POST", "()/streamMessages"),
        _route("streams.commit", "POST", "(/streamMessages/[^/:]+):commit"),
        _route("streams.patch", "PATCH", "(/streamMessages/[^/:]+)", "updateMask"),
        _route("streams.delete", "DELETE", "(/streamMessages/[^/:]+)"),
        _route(
            "messages.create",
            "POST",
            "()/messages",
            *("requestId", "messageId", "messageReplyOption", "threadKey", NOTIFICATION),
        ),
        _route("messages.patch", "PATCH", "(/messages/[^/:]+)", "updateMask", "allowMissing"),
        _route("messages.patch", "PUT", "(/messages/[^/:]+)", "updateMask", "allowMissing"),  # its `update`
        _route("messages.delete", "DELETE", "(/messages/[^/:]+)", "force"),
        _route("messages.get", "GET", "(/messages/[^/:]+)", "markupSyntax"),
        _route(
            "messages.list",
            "GET",
            "()/messages",
            "filter",
            "orderBy",
            "pageSize",
            "pageToken",
            "markupSyntax",
        ),
        _route("spaces.get", "GET", "()"),
        _route("members.get", "GET", "(/members/[^/:]+)"),
        Route(
            "spaces.findDirectMessage",
            "GET",
            re.compile("/v1/(spaces):findDirectMessage()"),
            frozenset({"name"}),
        ),
        _route("threads.patch", "PATCH", "(/threads/[^/:]+)", "updateMask"),
        Route("media.download", "GET", re.compile("/v1/media/(.+)()")),
        Route("prompts.complete", "GET", re.compile(f"({RETURN_PATH})()"), frozenset({"token"})),
    )

    def __init__(
        self, clock: Clock, switches: ChatSwitches | None = None, check_token: TokenCheck | None = None
    ) -> None:
        super().__init__(clock, check_token)
        self._switches = switches or ChatSwitches()
        self.spaces: dict[str, Space] = {}
        self.prompts: list[Prompt] = []
        self.redeliveries: list[Json] = []  # events to send again after a sign-in; their deliverer takes them
        self._dialogs = Dialogs()
        self.dialogs = self._dialogs.all  # oldest first, closed ones included
        self._quota = Quota()
        self._streams = StreamMethods(self._switches, self.spaces)
        self._messages = MessageMethods(self._switches)
        self._media = Media(self._switches)

    @property
    def switches(self) -> ChatSwitches:
        """Its fields may be changed at any time."""
        return self._switches

    # Events

    def hear(self, event: Json) -> None:
        """Learns the space, thread and message of an event that is about to be delivered."""
        heard = Envelope.of(event)
        if heard.dialog == "CANCEL_DIALOG":
            self._dialogs.close(heard.user)
        name = string_at(heard.space, "name")
        if not name:
            return
        space = self._space(name)
        space.resource |= heard.space
        if space.resource.get("singleUserBotDm"):
            space.person = space.person or string_at(heard.user, "name")
        message_name = string_at(heard.message, "name")
        is_new = bool(message_name) and message_name not in space.by_name
        if heard.kind == "removed":
            space.member = False
            for stream in self.open_streams:
                if stream.space == name:
                    self.end_stream(stream.name)
        elif heard.kind == "added" or is_new:  # Chat sends new messages only to a member
            space.member = True
        if is_new:
            message = Message(
                name=message_name,
                thread=heard.thread,
                created=self.clock(),
                text=string_at(heard.message, "text"),
                sender=object_at(heard.message, "sender") or heard.user,
                from_app=heard.kind == "click",
                slash_command="slashCommand" in heard.message,
                as_sent={} if heard.kind == "click" else heard.message,
            )
            space.add(message)
        elif heard.thread and not message_name:
            space.threads.add(heard.thread)

    def accept_reply(self, event: Json, reply: Any) -> None:
        """Takes the body of the webhook's 200. As in Chat, a bad one raises nothing: see `refusals`."""
        heard = Envelope.of(event)
        if reply == {} and heard.dialog in ("", "CANCEL_DIALOG"):
            return
        call = Call(self.clock(), "reply", string_at(heard.space, "name"), Request("REPLY", "/", body=reply))
        self.calls.append(call)
        try:
            if prompt := read_prompt(event, reply, self._switches):
                self.prompts.append(prompt)
            elif not self._dialogs.accept(heard, reply):
                apply_reply(
                    heard, reply, self.spaces.get(call.space), self._messages, self._switches, call.time
                )
                if heard.dialog:
                    self._dialogs.close(heard.user)
            call.applied = True
        except Refusal as refusal:
            self._refuse(call, refusal)

    # What tests see

    def messages(self, space: str | None = None) -> list[Message]:
        """Everyone's messages, deleted ones included, space by space and oldest first."""
        self._streams.expire_due(self.clock())
        return [m for each in self.spaces.values() if space in (None, each.name) for m in each.messages]

    def threads_begun_by_app(self, space: str | None = None) -> list[Message]:
        """The first message of each."""
        firsts = {each.thread: each for each in reversed(self.messages(space))}
        return [each for each in firsts.values() if each.from_app]

    def app_messages(self, space: str | None = None) -> list[Message]:
        """The app's messages that a person can still read."""
        return [message for message in self.messages(space) if message.from_app and not message.deleted]

    def dialog(self, user: Json) -> Dialog | None:
        """The one that this person has open."""
        latest = self._dialogs.latest(user)
        return latest if latest and latest.open else None

    @property
    def streams(self) -> list[Stream]:
        self._streams.expire_due(self.clock())
        return list(self._streams.all.values())

    @property
    def open_streams(self) -> list[Stream]:
        self._streams.expire_due(self.clock())
        return list(self._streams.open.values())

    # What people and Google do behind the app's back

    def post_as(self, user: Json, text: str, where: Json | str, **fields: Any) -> Message:
        """A message that doesn't mention the app, so no event tells of it. `where` is a space or a thread."""
        thread = where if isinstance(where, str) else ""
        space = self._space(thread.partition("/threads/")[0] if isinstance(where, str) else where["name"])
        space.resource |= {} if isinstance(where, str) else where
        details = {"sender": user, "from_app": False, "overheard": True, "as_sent": fields}
        return space.post(Content(text=text), thread, self.clock(), **details)

    def upload(
        self, filename: str, content: bytes | int, content_type: str = "", *, cut_after: int | None = None
    ) -> Json:
        """An attachment for an event. A number stands for so many bytes, which cost no memory."""
        return self._media.add(filename, content, content_type, cut_after)

    def file(self, attachment: Json) -> Upload:
        return self._media.uploads[attachment["attachmentDataRef"]["resourceName"]]

    def end_stream(self, name: str) -> None:
        """Lets a stream expire now."""
        stream = self._streams.all[name]
        stream.expires, stream.surprised = min(stream.expires, self.clock()), True
        self._streams.expire_due(self.clock())

    def delete_message(self, name: str) -> None:
        self.spaces[name.partition("/messages/")[0]].by_name[name].deleted = True

    def delete_thread(self, name: str) -> None:
        for stream in self.open_streams:
            if stream.thread == name:
                self.end_stream(stream.name)
        space = self.spaces[name.partition("/threads/")[0]]
        space.threads.discard(name)
        for message in space.messages:
            message.deleted |= message.thread == name

    def install(self, space: Json, user: Json) -> None:
        """Gives the person that direct chat with the app, of which no event tells."""
        made = self._space(space["name"])
        made.resource, made.person, made.member = made.resource | space, user["name"], True

    def keep_out(self, space: Json, user: Json) -> None:
        """Makes the person no member of that space. Everyone else counts as one."""
        self._space(space["name"]).absent |= {user["name"].removeprefix("users/"), user["email"]}

    def open_to_outsiders(self, space: str) -> None:
        """Shows in spaces.get only, since events may leave the flag out."""
        self._space(space).resource["externalUserAllowed"] = True

    def _space(self, name: str) -> Space:
        return self.spaces.setdefault(name, Space(name, {"name": name}))

    # Calls

    def handle(self, request: Request) -> Reply:
        return super().handle(with_named_enums(request) if request.numbered_enums else request)

    def _route(self, request: Request) -> tuple[Route, re.Match[str]]:
        if request.path == BROWSER_PATH:
            raise Refusal(403, "A downloadUri is for a person's browser; use the media method.", html=True)
        return super()._route(request)

    def _authorise(self, call: Call) -> None:
        if call.method == "prompts.complete":  # a browser comes there, without a token
            return
        super()._authorise(call)
        needed = READ_SCOPE if call.method == "messages.list" else BOT_SCOPE
        if self._check_token and needed not in call.scopes and call.method != "messages.get":
            raise Refusal(403, f"ACCESS_TOKEN_SCOPE_INSUFFICIENT: needs {needed}.")

    def _check_may_read(self, call: Call, message: Message | None) -> None:
        """With chat.bot, an app reads only its own messages and those that invoked it."""
        if message and message.overheard and READ_SCOPE not in call.scopes:
            raise Refusal(403, "This message did not invoke the app.", cause="circumstance")
        if message and message.from_app and self._switches.own_message_read == "403":
            raise Refusal(403, "The app may not read this message.", cause="circumstance")
        reads_more = call.method == "messages.list" or (message and message.overheard)
        if reads_more and not self._switches.reading_approved:
            reason = "The administrator must grant the app the required OAuth authorization scope."
            raise Refusal(403, reason, cause="circumstance")

    def _complete_prompt(self, request: Request) -> Reply:
        token = request.values("token")
        prompts = [p for p in self.prompts if parse_qs(urlsplit(p.return_url).query).get("token") == token]
        if not prompts:
            raise Refusal(404, "No sign-in prompt has this return URL.", cause="circumstance", html=True)
        if not prompts[-1].completed:
            self.redeliveries.append(prompts[-1].event)
        for prompt in prompts:
            prompt.completed = True
        return Reply(200, "<!DOCTYPE html><title>Done</title><p>You may close this page.")

    def _find_direct_chat(self, user: str) -> Space:
        if re.fullmatch("users/.+@.+", user):
            raise Refusal(403, "An email stands for a user only under user authentication.")
        if not re.fullmatch("users/[0-9]+", user):
            raise Refusal(400, f"name must be users/{{id}}, not {user!r}.")
        for space in reversed(self.spaces.values()):
            if space.person == user and space.member:
                return space
        raise Refusal(404, f"The app has no direct message with {user}.", cause="circumstance")

    def _membership(self, space: Space, name: str) -> Json:
        member = name.rpartition("/")[2]
        if "@" in member and self._switches.member_by_email == "403":
            raise Refusal(403, "An email can't stand for a member here.", cause="circumstance")
        if "@" not in member and not member.isdecimal():
            raise Refusal(400, f"A member is named by a user's id or email, not {member!r}.")
        if member in space.absent:
            raise Refusal(404, f"No membership {name}.", cause="circumstance")
        return {"name": name, "state": "JOINED", "role": "ROLE_MEMBER"}

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        self._streams.expire_due(call.time)
        resource, _, action = call.method.partition(".")
        name = path[1] + path[2]
        if resource == "prompts":
            return self._complete_prompt(call.request)
        if resource == "media":
            return self._media.download(name, call.request)
        if action == "findDirectMessage":
            return Reply(200, _space_resource(self._find_direct_chat(call.request.query.get("name", ""))))
        if self._switches.restricted and call.request.method != "GET":
            raise Refusal(403, _RESTRICTIONS[self._switches.restriction_wording], cause="circumstance")
        if resource == "streams" and (preview := self._switches.preview) != "enrolled":
            reason = "The project is not enrolled in the Developer Preview."
            raise Refusal(int(preview[:3]), reason, cause="circumstance", html=preview == "404_html")
        space = self.spaces.get(call.space)
        if space is None:
            raise Refusal(404, f"No space {call.space}.")
        if not space.member:
            raise Refusal(403, "This Chat app is not a member of this space.", cause="circumstance")
        self._charge_quota(call, name)
        if call.request.method == "GET":
            self._check_may_read(call, space.by_name.get(name))
        if action == "list":
            return Reply(200, list_messages(space, call.request, self._switches))
        if resource == "spaces":
            return Reply(200, _space_resource(space))
        if resource == "members":
            return Reply(200, self._membership(space, name))
        if resource == "threads":
            return Reply(200, set_title(space, name, call.request, self._switches))
        method = getattr(self._streams if resource == "streams" else self._messages, action)
        body = method(space, name, call.request, call.time)
        call.next_token = body.get("nextChunkToken", "")
        return Reply(200, body)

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
        if call.method in _TOKEN_METHODS and self._switches.failed_call_token != "kept":
            self._streams.spend_token(name)

    def _next_fault(self, call: Call) -> Fault | None:
        fault = super()._next_fault(call)
        applies = self._switches.failed_call_token == "applied" and call.method in _TOKEN_METHODS
        if applies and fault and fault.status and fault.status >= 500:
            return Fault(fault.status, applied=True)
        return fault

    def _after_fault(self, call: Call, path: re.Match[str], unsent: Reply | None) -> None:
        name = path[1] + path[2]
        if unsent is None:
            self._maybe_spend_token(call, name)
        elif call.applied and call.method == "streams.create":
            self.streams[-1].name_lost = True
        elif call.applied and name in self._streams.all:
            self._streams.all[name].surprised = True


def _space_resource(space: Space) -> Json:
    # Google leaves out a false flag.
    return {key: value for key, value in space.resource.items() if value is not False}
