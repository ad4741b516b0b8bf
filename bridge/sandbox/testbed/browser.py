"""Simulates a person's browser for sign-in tests. It can reach only the bridge and the fakes of Google."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import parse_qsl, urljoin, urlsplit

from bridge.sandbox.base.wire import Json, Reply, Request
from bridge.sandbox.identity.sign_in import Consent
from bridge.sandbox.serving.server import Sandbox
from bridge.sandbox.testbed.process import BridgeProcess, HarnessError

PAGE_SECONDS = 30.0

_GOOGLE = ("https://accounts.google.com/", "https://chat.google.com/")


@dataclass(frozen=True)
class Page:
    """One response that the browser received."""

    url: str
    status: int
    text: str
    location: str  # where it redirects to, if anywhere


class Browser:
    """Follows links and redirects for one person, and keeps the bridge's cookies."""

    def __init__(
        self, sandbox: Sandbox, user: Json, bridge_url: str, bridge: Callable[[], BridgeProcess]
    ) -> None:
        self._sandbox = sandbox
        self._user = user
        self._origin = urljoin(bridge_url, "/")
        self._bridge = bridge  # chooses the bridge process that serves the next page
        self._cookies: dict[str, str] = {}

    def open(self, url: str, consent: Consent, hops: int) -> list[Page]:
        """Open a URL, follow its redirects, and return the pages visited, up to `hops` of them.

        `consent` is the person's decision if Google's consent page appears.
        """
        pages: list[Page] = []
        while url and len(pages) < hops:
            if url.startswith(self._origin):
                pages.append(self._from_bridge(url))
            elif url.startswith((*_GOOGLE, f"{self._sandbox.url}/")):
                pages.append(self._from_google(url, consent))
            else:
                raise HarnessError(f"The browser was sent to {url}, which is neither the bridge nor Google.")
            url = pages[-1].location
        return pages

    def _from_bridge(self, url: str) -> Page:
        cookies = "; ".join(f"{name}={value}" for name, value in self._cookies.items())
        path = "/" + url.removeprefix(self._origin)
        headers = {"Cookie": cookies} if cookies else {}
        response = self._bridge().request("GET", path, headers, body=None, seconds=PAGE_SECONDS)
        self._cookies |= {cookie.name: cookie.value or "" for cookie in response.cookies}
        location = urljoin(url, response.headers["Location"]) if response.is_redirect else ""
        return Page(url, response.status_code, response.text, location)

    def _from_google(self, url: str, consent: Consent) -> Page:
        sandbox, parts = self._sandbox, urlsplit(url)
        with sandbox.lock:
            sandbox.sign_in.user, sandbox.sign_in.consent = self._user, consent
            reply = sandbox.handle(Request("GET", parts.path, dict(parse_qsl(parts.query))))
        assert isinstance(reply, Reply)
        return Page(url, reply.status, str(reply.body), reply.headers.get("Location", ""))
