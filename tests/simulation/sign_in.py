"""Google's sign-in for the simulated world: its token endpoint, and a person at the browser."""

import io
import json
from urllib.parse import parse_qsl, urlsplit

import requests
from cryptography.fernet import Fernet
from requests.adapters import BaseAdapter

from bridge.base.errors import GoogleError, StoreUnavailable
from bridge.base.transport import Call
from bridge.identity.oauth import CALLBACK
from bridge.identity.people import People
from bridge.sandbox.base.service import CLOUD_SCOPE, Caller
from bridge.sandbox.base.wire import Request
from bridge.sandbox.events import ENDPOINT_URL
from bridge.sandbox.identity.oauth import ACCOUNT, TokenEndpoint
from bridge.sandbox.identity.sign_in import CLIENT_ID, CLIENT_SECRET, FakeSignIn
from bridge.web.sign_in import come_back

SERVICE_TOKEN = "of-the-service-account"
SETTINGS = {
    "identity": "user",
    "oauth_client_id": CLIENT_ID,
    "oauth_client_secret": CLIENT_SECRET,
    "token_keys": Fernet.generate_key().decode(),
}


class _Unsigned:
    """Writes and reads ID tokens without signatures, which would be most of a simulation's cost.

    Signatures are tested with real processes.
    """

    def id_token(self, **claims):
        """Return the claims as plain JSON."""
        return json.dumps(claims)

    def account_in(self, id_token, client_id):
        """Return the account that an ID token names."""
        return json.loads(id_token)["sub"]


class SignIn:
    """The fake sign-in and the access tokens of one world."""

    def __init__(self, world):
        self._world, self._tokens = world, TokenEndpoint("", world.now)
        self.google = FakeSignIn(world.now, self._tokens, _Unsigned())
        self.google.redirect_uris.add(ENDPOINT_URL.rstrip("/") + CALLBACK)

    def check(self, token):
        """Return whom an access token belongs to, or raise a `Refusal`."""
        if token == SERVICE_TOKEN:
            return Caller(ACCOUNT, frozenset({CLOUD_SCOPE}))
        return self._tokens.check(token)

    def follow(self, url, user, process, then=lambda outcome: None):
        """Have a person open a sign-in link, consent, and return to the process's callback.

        Unless the process dies, `then` is called with the outcome, or with None for a 503.
        """
        link, self.google.user = urlsplit(url), user
        reply = self.google.handle(Request("GET", link.path, dict(parse_qsl(link.query))))
        returned = dict(parse_qsl(urlsplit(reply.headers["Location"]).query))

        def serve():
            services = process.services
            try:
                then(come_back(services, services.people, _Unsigned(), returned["state"], returned["code"]))
            except StoreUnavailable:
                then(None)

        process.runtime.spawn("callback", serve)


class SimulatedPeople(People):
    """The bridge's `People`, with its calls sent over the simulated network."""

    def __init__(self, settings, database, network):
        session = requests.Session()
        session.trust_env = False
        session.mount("https://", _Adapter(network))
        super().__init__(settings, database, session)
        self._network = network

    def transport(self, user):
        """Return a transport that makes calls as this person."""
        return self._network.with_tokens(lambda other_than: self.access_token(user, other_than))


class _Adapter(BaseAdapter):
    """Sends the token requests of `requests` over the simulated network."""

    def __init__(self, network):
        self._network = network

    def send(self, request, timeout, **_):
        """Send a form to the fake token endpoint, and return its response."""
        form = request.body.decode() if isinstance(request.body, bytes) else request.body
        try:
            reply = self._network.exchange(Call("POST", request.url, dict(parse_qsl(form))), timeout)
        except GoogleError as error:
            raise requests.ConnectionError(error.reason) from None
        response = requests.Response()
        # google-auth would sleep, on the real clock, before repeating some failures.
        if reply.status >= 500 or reply.status == 429:
            raise requests.ConnectionError("unavailable")
        response.status_code, response.raw = reply.status, io.BytesIO(json.dumps(reply.body).encode())
        return response

    def close(self):
        """Do nothing, since there is no connection."""
