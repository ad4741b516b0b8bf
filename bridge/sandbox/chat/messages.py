"""Implements the fake Chat's spaces.messages methods: create, get, patch and delete.

`switches` are options with which a test chooses a behaviour that Google doesn't document. A `Refusal` with
`cause="circumstance"` is an error that even a correct client can get. A message's `elements` are its
citations and sources. A synchronous reply is the app's HTTP response to an event, which can also post or edit
a message. A streamed message is one that the app first wrote piece by piece; its `stream` field is then set.
"""

import re
from collections.abc import Collection
from dataclasses import replace

from bridge.sandbox.base.wire import Json, Refusal, Request
from bridge.sandbox.chat import rules
from bridge.sandbox.chat.state import Content, Message, Space
from bridge.sandbox.chat.switches import ChatSwitches

NOTIFICATION = "createMessageNotificationOptions.notificationType"

_CLIENT_ID = re.compile(r"client-[a-z0-9-]{1,56}")
_NEW_THREAD = ""  # in place of a thread's name, this makes a message start a new thread
_NO_REPLY_OPTION = "MESSAGE_REPLY_OPTION_UNSPECIFIED"
_REPLY_OPTIONS = (_NO_REPLY_OPTION, "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD", "REPLY_MESSAGE_OR_FAIL")
_NOTIFICATIONS = ("NOTIFICATION_TYPE_NONE", "NOTIFICATION_TYPE_FORCE_NOTIFY", "NOTIFICATION_TYPE_SILENT")
_MASK_PATHS = ("text", "attachment", "cards", "cardsV2", "accessoryWidgets", "quotedMessageMetadata")
_ALL_FIELDS = (*_MASK_PATHS, "elements")
# For each enum query parameter, the name that each number stands for. Notification types skip the number 1.
_ENUM_NAMES = {
    "messageReplyOption": dict(zip(("0", "1", "2"), _REPLY_OPTIONS, strict=True)),
    NOTIFICATION: dict(zip(("0", "2", "3"), _NOTIFICATIONS, strict=True)),
}


def with_named_enums(request: Request) -> Request:
    """Return the request with the numbered enums of its query and body replaced by their names."""
    query = {key: _ENUM_NAMES.get(key, {}).get(value, value) for key, value in request.query.items()}
    body = rules.schemas().with_named_enums({"$ref": "Message"}, request.body)
    return replace(request, query=query, body=body)


class MessageMethods:
    """Implements creating, reading, updating and deleting a message."""

    def __init__(self, switches: ChatSwitches) -> None:
        self._switches = switches

    def create(self, space: Space, _name: str, request: Request, now: float) -> Json:
        """Post a message. A repeated `requestId` posts nothing, and returns the first message's name."""
        body, query = request.body, request.query
        rules.schemas().check("Message", body)
        option = _enum_parameter(query, "messageReplyOption", _REPLY_OPTIONS)
        silent = _enum_parameter(query, NOTIFICATION, _NOTIFICATIONS) == "NOTIFICATION_TYPE_SILENT"
        threaded = option != _NO_REPLY_OPTION or "thread" in body or "threadKey" in query
        if silent and (threaded or space.resource.get("spaceType") == "DIRECT_MESSAGE"):
            raise Refusal(400, "A silent message can't start or reply to a thread, or be a direct message.")
        if first := space.by_request_id.get(query.get("requestId", "")):
            # The reply echoes the new body although it was not applied, so a client must not trust it.
            return {**body, "name": first.name, "thread": {"name": first.thread}}
        client_id = query.get("messageId", "")
        if client_id:
            self._check_client_id(space, client_id)
        key = body.get("thread", {}).get("threadKey") or query.get("threadKey", "")
        if option == _NO_REPLY_OPTION or not space.threaded:
            thread = _NEW_THREAD
        else:
            thread = _reply_thread(space, body, key, option)
        message = self.post(space, body, thread, now)
        message.silent = silent
        if client_id:
            _assign_id(space, message, client_id)
        if key:
            space.thread_keys.setdefault(key, message.thread)
        if query.get("requestId"):
            space.by_request_id[query["requestId"]] = message
        return message.resource()

    def patch(self, space: Space, name: str, request: Request, now: float) -> Json:
        """Update the fields in the mask. With `allowMissing`, a message that doesn't exist is created."""
        rules.schemas().check("Message", request.body)
        if name not in space.by_name and request.query.get("allowMissing") == "true":
            client_id = name.rpartition("/")[2]
            self._check_client_id(space, client_id)
            message = self.post(space, request.body, _NEW_THREAD, now)
            _assign_id(space, message, client_id)
        else:
            paths = self._mask_paths(request.query.get("updateMask", ""))
            message = self._require_own(space, name)
            refuses_streamed_messages = self._switches.committed_patch == "403"
            if message.stream and refuses_streamed_messages:
                raise Refusal(403, "A streamed message cannot be updated.", cause="circumstance")
            self.edit(message, request.body, paths)
        return message.resource()

    def delete(self, space: Space, name: str, request: Request, _now: float) -> Json:
        """Delete one of the app's messages."""
        if request.body is not None:
            raise Refusal(400, "The body of a delete must be empty.")
        if name in space.by_name and space.by_name[name].deleted:
            raise Refusal(404, f"No message {name}.", cause="circumstance")  # a delete may be repeated
        message = self._require_own(space, name)
        message.deleted = message.deleted_by_app = True
        return {}

    def get(self, space: Space, name: str, _request: Request, _now: float) -> Json:
        """Return a message."""
        message = space.by_name.get(name)
        if message is None or message.deleted:
            raise Refusal(404, f"No message {name}.", cause="circumstance")
        return message.resource()

    def post(self, space: Space, body: Json, thread: str, now: float) -> Message:
        """Check a message's body and add it to the space, for an API call or a synchronous reply."""
        viewer = body.get("privateMessageViewer", {}).get("name", "")
        if "privateMessageViewer" in body and not viewer.startswith("users/"):
            raise Refusal(400, "privateMessageViewer.name must be users/{user}.")
        content = self._updated_content(Content(), body, _ALL_FIELDS, viewer)
        return space.post(content, thread, now, private_viewer=viewer)

    def edit(self, message: Message, body: Json, paths: Collection[str] = _ALL_FIELDS) -> None:
        """Check and apply the body's values for the fields in `paths`."""
        message.show(self._updated_content(message, body, paths, message.private_viewer))
        message.edits += 1
        if message.stream and self._switches.patched_extras == "dropped":
            # With this switch, an edit of a streamed message removes its progress steps and its elements.
            message.steps, message.citations, message.sources = [], {}, []

    def _updated_content(self, old: Content, body: Json, paths: Collection[str], viewer: str) -> Content:
        """Return a copy of the content with the body's fields applied, or refuse it if it breaks a rule."""
        switches = self._switches
        content = Content(**old.content())
        if "actionResponse" in body:
            raise Refusal(400, "actionResponse belongs in a classic app's synchronous reply.")
        if "attachment" in body:
            raise Refusal(400, "An app cannot attach files.")
        if "text" in paths:
            content.text = body.get("text", "")
            content.markdown = rules.is_markdown(body, switches)
        if "cardsV2" in paths:
            content.cards = body.get("cardsV2", [])
            content.lost_widgets = 0  # `drop_excess_widgets` counts them again for the new cards
        if "accessoryWidgets" in paths:
            content.accessory_widgets = body.get("accessoryWidgets", [])
        if "elements" in paths:
            self._set_elements(content, body.get("elements", {}))
        if not content.text.strip() and not content.cards:
            raise Refusal(400, "A message needs text or a card.")
        if viewer and content.accessory_widgets and switches.private_accessory_widgets == "refused":
            raise Refusal(400, "A private message cannot have accessory widgets.")
        # `literal_tags` lists the invalid citation tags in the text, which Chat shows as raw text. Forget the
        # old text's, and check the whole of the new text, as one piece that starts at offset 0.
        content.literal_tags = frozenset()
        rules.check_citation_tags(content, chunk_starts=[0], switches=switches)
        rules.check_cards(content)
        rules.check_size(content, switches)
        rules.drop_excess_widgets(content)
        return content

    def _set_elements(self, content: Content, elements: Json) -> None:
        content.citations = {}
        content.sources = elements.get("citedSources", [])
        for citation in elements.get("citations", []):
            rules.add_citation(content, citation, self._switches)
        for source in content.sources:
            rules.check_source(source, self._switches)

    def _mask_paths(self, mask: str) -> set[str]:
        """Return the fields that an update mask changes, in camelCase, or refuse an invalid mask."""
        elements_rule = self._switches.elements_in_patch  # how Chat treats `elements` in a patch
        camel_case_mask = re.sub(r"_(.)", lambda match: match[1].upper(), mask)
        paths = set(_MASK_PATHS if mask == "*" else camel_case_mask.split(","))
        allowed = _MASK_PATHS if elements_rule == "refused" else _ALL_FIELDS
        if not paths.issubset(allowed):
            raise Refusal(400, f"updateMask takes {', '.join(_MASK_PATHS)} or *, not {mask!r}.")
        if elements_rule == "applied" and "text" in paths:  # the elements are updated along with the text
            paths.add("elements")
        elif elements_rule == "ignored":
            paths.discard("elements")
        return paths

    def _check_client_id(self, space: Space, client_id: str) -> None:
        if not _CLIENT_ID.fullmatch(client_id):
            raise Refusal(400, "A messageId starts with client- and has at most 63 of a-z, 0-9 and hyphens.")
        if f"{space.name}/messages/{client_id}" in space.by_name:
            status = self._switches.reused_message_id
            raise Refusal(
                409 if status == "ALREADY_EXISTS" else 400, f"{client_id} is already in use.", status
            )

    @staticmethod
    def _require_own(space: Space, name: str) -> Message:
        """Return a message that the app may change, or refuse the call.

        Using a message that the app itself deleted is the app's mistake. If a person deleted the message, the
        app couldn't know.
        """
        message = space.by_name.get(name)
        if message is None or message.deleted_by_app:
            raise Refusal(404, f"No message {name}.")
        if message.deleted:
            raise Refusal(404, f"No message {name}.", cause="circumstance")
        if not message.from_app:
            raise Refusal(403, "An app changes only its own messages.")
        return message


def _assign_id(space: Space, message: Message, client_id: str) -> None:
    message.client_id = client_id
    space.by_name[f"{space.name}/messages/{client_id}"] = message


def _enum_parameter(query: dict[str, str], name: str, allowed: tuple[str, ...]) -> str:
    """Return the value of an enum query parameter, which defaults to the first allowed value."""
    value = query.get(name, allowed[0])
    if value not in allowed:
        raise Refusal(400, f"{name} is one of {', '.join(allowed)}, not {value!r}.")
    return value


def _reply_thread(space: Space, body: Json, key: str, option: str) -> str:
    """Return the thread that a new message asks for, or an empty string for a new thread."""
    name: str = body.get("thread", {}).get("name", "")
    if not name:
        return space.thread_keys.get(key, _NEW_THREAD)
    if not name.startswith(f"{space.name}/threads/"):
        raise Refusal(400, f"thread.name must be a thread of {space.name}.")
    if name not in space.threads and option == "REPLY_MESSAGE_OR_FAIL":
        raise Refusal(404, f"No thread {name}.", cause="circumstance")
    return name
