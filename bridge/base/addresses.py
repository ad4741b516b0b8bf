"""The bridge's other addresses, given BRIDGE_URL."""

from urllib.parse import urlsplit


def address(endpoint: str, route: str, *, under_path: bool = True) -> str:
    """The bridge serves every route both under the endpoint's path and at the root."""
    url = urlsplit(endpoint)
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/') if under_path else ''}{route}"
