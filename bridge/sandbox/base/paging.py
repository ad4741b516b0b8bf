"""Splits a list into pages.

A page token is an offset, so an item that arrives between two pages shifts the rest.
"""

from collections.abc import Sequence
from typing import TypeVar
from zlib import crc32

from bridge.sandbox.base.wire import Json, Refusal, Request

Item = TypeVar("Item")


def page(
    items: Sequence[Item], request: Request, default_size: int, max_size: int, empty_first: bool = False
) -> tuple[Sequence[Item], Json]:
    """Return the requested page, and a dict that holds `nextPageToken` if more items may follow.

    With `empty_first`, the first page has a token but no items, as Google's APIs are allowed to answer.
    """
    query = request.query
    size = query.get("pageSize", "0")  # 0 asks for the default size
    token = query.get("pageToken", "")
    if not size.isdecimal():
        raise Refusal(400, f"pageSize is a number that is not negative, unlike {size!r}.")
    # The token holds a checksum of the other parameters, so that it works only for the same query.
    others = sorted((name, value) for name, value in query.items() if name not in ("pageSize", "pageToken"))
    checksum = crc32(repr((request.path, others)).encode())
    prefix = f"page-{checksum:x}-"  # the offset follows
    if token and not (token.startswith(prefix) and token.removeprefix(prefix).isdecimal()):
        raise Refusal(400, "pageToken must come from a call with the same other parameters.")
    if empty_first and not token:
        return [], {"nextPageToken": f"{prefix}0"}
    start = int(token.removeprefix(prefix) or 0)
    end = start + min(int(size) or default_size, max_size)
    more = {"nextPageToken": f"{prefix}{end}"} if end < len(items) else {}
    return items[start:end], more
