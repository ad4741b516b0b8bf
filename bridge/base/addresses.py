"""Builds the addresses of the bridge's routes from BRIDGE_URL."""

from urllib.parse import urlsplit


def address(endpoint: str, route: str, *, under_path: bool = True) -> str:
    """Return a route's URL, under the endpoint's path or else at the root. The bridge serves both."""
    url = urlsplit(endpoint)
    path = url.path.rstrip("/") if under_path else ""
    return f"{url.scheme}://{url.netloc}{path}{route}"
