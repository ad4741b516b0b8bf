"""Lists the methods of the Chat API that the fake Chat answers, with their paths and query parameters.

Each path pattern has two groups, which are joined to give the resource's name. The first is usually the
space. The second is the rest of the name, and is written as an empty `()` where there is no more.
"""

import re

from bridge.sandbox.base.service import Route
from bridge.sandbox.chat.messages import NOTIFICATION
from bridge.sandbox.chat.prompts import RETURN_PATH


def _route(name: str, verb: str, path: str, *parameters: str) -> Route:
    return Route(name, verb, re.compile(rf"/v1/(spaces/[^/:]+){path}"), frozenset(parameters))


ROUTES = (
    _route("streams.append", "POST", "(/streamMessages/[^/:]+):appendStreamMessageContent"),
    _route("streams.create", "POST", "()/streamMessages"),
    _route("streams.commit", "POST", "(/streamMessages/[^/:]+):commit"),
    _route("streams.patch", "PATCH", "(/streamMessages/[^/:]+)", "updateMask"),
    _route("streams.delete", "DELETE", "(/streamMessages/[^/:]+)"),
    _route(
        "messages.create",
        "POST",
        "()/messages",
        "requestId",
        "messageId",
        "messageReplyOption",
        "threadKey",
        NOTIFICATION,
    ),
    _route("messages.patch", "PATCH", "(/messages/[^/:]+)", "updateMask", "allowMissing"),
    _route("messages.patch", "PUT", "(/messages/[^/:]+)", "updateMask", "allowMissing"),  # messages.update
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
