"""Implements the query parameters `filter`, `orderBy` and `fields` for the fake CX Agent Studio."""

import operator
import re
from collections.abc import Callable
from datetime import datetime

from bridge.sandbox.base.wire import Json, Refusal, parse_time
from bridge.sandbox.studio.switches import StudioSwitches

# One comparison in a filter: a field, an operator, and a value that may be quoted.
_TERM = re.compile(r'(\w+) *(<=|>=|!=|[<>=:]) *("[^"]*"|[^\s"():]+)')
_COMPARISONS: dict[str, Callable[[datetime, datetime], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}
_SORT_KEYS = {"name": "name", "create_time": "createTime", "update_time": "updateTime"}


def changelog_filter(text: str, switches: StudioSwitches) -> Callable[[Json], bool]:
    """Return a function that says whether an entry matches a filter.

    As in AIP-160, OR binds tighter than AND.
    """
    # Every group must match. A group is a list of alternatives, and may be in parentheses.
    groups = []
    if text:
        for group_text in text.split(" AND "):
            without_parentheses = re.sub(r"^\((.*)\)$", r"\1", group_text.strip())
            groups.append([_term(term, switches) for term in without_parentheses.split(" OR ")])
    return lambda entry: all(any(test(entry) for test in group) for group in groups)


def _term(text: str, switches: StudioSwitches) -> Callable[[Json], bool]:
    """Return a function that tests a changelog entry against one comparison, such as `action = "Update"`."""
    named = "resource" if switches.resource_name_filter == "name" else "displayName"
    keys = {"action": "action", "resource_type": "resourceType", "resource_name": named, "author": "author"}
    if term := _TERM.fullmatch(text.strip()):
        field, sign, value = term[1], term[2], term[3].strip('"')
        if field == "create_time" and sign in _COMPARISONS:
            time = parse_time(value)
            return lambda entry: _COMPARISONS[sign](parse_time(entry["createTime"]), time)
        if field in keys and sign == ":":
            return lambda entry: value.lower() in entry.get(keys[field], "").lower()
        if field in keys and sign == "=":
            return lambda entry: bool(entry.get(keys[field], "") == value)
        if field in keys and sign == "!=":
            return lambda entry: bool(entry.get(keys[field], "") != value)
    raise Refusal(400, f"A filter compares {', '.join(keys)} or create_time, unlike {text!r}.")


def ordered(items: list[Json], order: str, of_evaluations: bool = False) -> list[Json]:
    """Sort items as the `orderBy` value in `order` asks. Pass the items oldest first.

    Set `of_evaluations` for evaluations and their runs. When sorted by a time, these always come newest
    first.
    """
    field, _, direction = order.strip().partition(" ")
    known = [key for key in _SORT_KEYS if of_evaluations or key != "update_time"]
    if field not in known or direction.strip() not in ("", "desc"):
        raise Refusal(400, f"orderBy is one of {', '.join(known)}, with or without desc, unlike {order!r}.")
    ascending = sorted(items, key=lambda item: item[_SORT_KEYS[field]])
    is_descending = bool(direction) or (of_evaluations and field != "name")
    return ascending[::-1] if is_descending else ascending


def partial_response(body: Json, fields: str) -> Json:
    """Keep only the selected fields. The sandbox imitates selectors of the form `a,b(c,d)`."""
    if not fields:
        return body
    selector = r"(\w+)(?:\((\w+(?:,\w+)*)\))?"  # a field, optionally with its subfields in parentheses
    if not re.fullmatch(f"{selector}(?:,{selector})*", fields):
        raise Refusal(400, f"The sandbox imitates field selections such as a,b(c,d), unlike {fields!r}.")
    kept: Json = {}
    for key, inner in re.findall(selector, fields):
        if isinstance(body.get(key), list):
            kept[key] = [partial_response(item, inner) for item in body[key]]
        elif key in body:
            kept[key] = partial_response(body[key], inner)
    return kept
