"""Builds the addresses of the bridge's routes from BRIDGE_URL."""

from urllib.parse import urlsplit


def address(endpoint: str, route: str, *, under_path: bool = True) -> str:
    """Return the full URL of one of the bridge's routes, where `endpoint` is the value of BRIDGE_URL.

    With the endpoint https://host/chat, the route /x gives https://host/chat/x, or https://host/x if
    `under_path` is false. The bridge serves both.
    """
    url = urlsplit(endpoint)
    path = url.path.rstrip("/") if under_path else ""
    return f"{url.scheme}://{url.netloc}{path}{route}"
