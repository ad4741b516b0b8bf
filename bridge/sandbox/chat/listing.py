"""Implements spaces.messages.list, for an app that an administrator has allowed to read messages."""

import json
import re
from collections.abc import Callable

from bridge.sandbox.base.paging import page
from bridge.sandbox.base.wire import Json, Refusal, Request, parse_time
from bridge.sandbox.chat.formatted_text import CHAT_SYNTAX, MARKDOWN_SYNTAX, as_read
from bridge.sandbox.chat.state import Space
from bridge.sandbox.chat.switches import ChatSwitches

USUAL_PAGE = 25  # the page size when the request gives none


def list_messages(space: Space, request: Request, switches: ChatSwitches) -> Json:
    """Return a page of a space's messages, without deleted ones, private ones and slash commands."""
    query = request.query
    order = query.get("orderBy", "create_time ASC")
    if not re.fullmatch("create_time (asc|desc)", order, re.IGNORECASE):
        raise Refusal(400, f"orderBy is create_time ASC or create_time DESC, not {order!r}.")
    terms = re.split(r"\s+AND\s+", query["filter"].strip()) if query.get("filter") else []
    thread_terms = [term for term in terms if term.startswith("thread.name")]
    if len(thread_terms) > 1:
        raise Refusal(400, "A filter names one thread at most.")
    tests = [_parse_filter_term(term, space) for term in terms]
    syntax = query.get("markupSyntax", MARKDOWN_SYNTAX)
    if syntax not in (CHAT_SYNTAX, MARKDOWN_SYNTAX):
        raise Refusal(400, f"markupSyntax is {CHAT_SYNTAX} or {MARKDOWN_SYNTAX}, not {syntax!r}.")
    public = (m for m in space.messages if not (m.deleted or m.private_viewer or m.slash_command))
    matching = (message for message in public if all(test(message.in_full()) for test in tests))
    found = [as_read(message, syntax) for message in matching]
    found.sort(key=lambda message: parse_time(message["createTime"]))
    ordered = found[::-1] if order.lower().endswith("desc") else found
    messages, more = page(ordered, request, USUAL_PAGE, switches.page_size)
    # A message taken from an add-on's event has floats such as 3.0, whereas the API returns integers.
    messages = json.loads(json.dumps(messages), parse_float=lambda number: int(float(number)))
    return ({"messages": messages} if messages else {}) | more


def _parse_filter_term(term: str, space: Space) -> Callable[[Json], bool]:
    """Return a function that says whether a message matches one term of a filter."""
    if thread := re.fullmatch(rf"thread\.name *= *({re.escape(space.name)}/threads/[^\s\"/]+)", term):
        return lambda message: bool(message["thread"]["name"] == thread[1])
    if comparison := re.fullmatch(r'create_time *(?P<sign>[<>]) *"(?P<time>[^"]*)"', term):
        time = parse_time(comparison["time"])
        if comparison["sign"] == ">":
            return lambda message: parse_time(message["createTime"]) > time
        return lambda message: parse_time(message["createTime"]) < time
    raise Refusal(400, f"A filter takes an unquoted thread of this space and quoted times, not {term!r}.")
