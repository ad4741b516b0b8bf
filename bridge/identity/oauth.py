"""The calls of Google's OAuth 2.0 for web applications: the authorization code flow, with PKCE."""

from dataclasses import dataclass

import requests
from google.oauth2.credentials import Credentials
from oauthlib.oauth2 import WebApplicationClient

from bridge.base.addresses import address
from bridge.base.connections import no_reply
from bridge.base.deadline import CALL_SECONDS
from bridge.base.errors import GoogleError
from bridge.base.settings import Settings

CALLBACK = "/oauth/callback"
AUTHORIZE_URL = "https://accounts.google.com/o/oauth2/v2/auth"
TOKEN_URL = "https://oauth2.googleapis.com/token"
REVOKE_URL = "https://oauth2.googleapis.com/revoke"

ASSISTANT_SCOPE = "https://www.googleapis.com/auth/ces"
# A request that touches Cloud Storage needs this broad scope, so we ask for it only when there are files.
FILES_SCOPE = "https://www.googleapis.com/auth/cloud-platform"

VERIFIER_LENGTH = 64  # PKCE allows 43 to 128 characters
MAX_ERROR_CHARACTERS = 80


@dataclass(frozen=True, repr=False)
class Tokens:
    """What Google gives in exchange for an authorization code. It has no repr, to keep it out of logs."""

    refresh_token: str
    id_token: str
    scopes: frozenset[str]


class OAuth:
    """The bridge's OAuth client. Its calls to Google raise GoogleError."""

    def __init__(self, settings: Settings, session: requests.Session) -> None:
        self._id, self._secret = settings.oauth_client_id, settings.oauth_client_secret
        self._redirect = address(settings.url, CALLBACK, under_path=settings.callback_under_path)
        self._session = session

    def new_verifier(self) -> str:
        """Return a random PKCE code verifier."""
        return str(WebApplicationClient(self._id).create_code_verifier(VERIFIER_LENGTH))

    def authorization_url(self, state: str, verifier: str, scope: str, email: str) -> str:
        """Return the address of Google's consent page."""
        client = WebApplicationClient(self._id)
        url = client.prepare_request_uri(
            AUTHORIZE_URL,
            redirect_uri=self._redirect,
            scope=["openid", scope],
            state=state,
            code_challenge=client.create_code_challenge(verifier, "S256"),
            code_challenge_method="S256",
            access_type="offline",
            prompt="consent",  # without it, a second sign-in brings no refresh token
            login_hint=email,
        )
        return str(url)

    def exchange(self, code: str, verifier: str) -> Tokens:
        """Exchange the code that the browser came back with for tokens."""
        form = WebApplicationClient(self._id).prepare_request_body(
            code, self._redirect, code_verifier=verifier, client_secret=self._secret
        )
        reply = self._post(TOKEN_URL, form)
        scopes = frozenset(reply.get("scope", "").split())
        return Tokens(reply.get("refresh_token", ""), reply.get("id_token", ""), scopes)

    def revoke(self, refresh_token: str) -> None:
        self._post(REVOKE_URL, {"token": refresh_token})

    def credentials(self, refresh_token: str) -> Credentials:
        """Return credentials that get access tokens with this refresh token."""
        return Credentials(
            token=None,
            refresh_token=refresh_token,
            token_uri=TOKEN_URL,
            client_id=self._id,
            client_secret=self._secret,
        )

    def _post(self, url: str, form: str | dict[str, str]) -> dict[str, str]:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        try:
            response = self._session.post(
                url, form, headers=headers, timeout=CALL_SECONDS, allow_redirects=False
            )
            reply = dict(response.json()) if response.content else {}
        except requests.RequestException as error:
            raise no_reply(error) from None
        if response.status_code != 200:
            raise GoogleError(response.status_code, str(reply.get("error"))[:MAX_ERROR_CHARACTERS])
        return reply
