"""Fakes Google's OAuth token endpoint for a throwaway service account, and checks the issued tokens."""

import secrets

from google.auth import jwt

from bridge.sandbox.base.service import Caller
from bridge.sandbox.base.wire import Clock, Json, Refusal, Reply
from bridge.sandbox.identity.signer import key_named

PROJECT_ID = "sandbox-project"
PROJECT_NUMBER = "123456789012"
ACCOUNT_ID = "100000000000000000008"
ACCOUNT = f"bridge@{PROJECT_ID}.iam.gserviceaccount.com"
TOKEN_PATH = "/token"
TOKEN_SECONDS = 3600

_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
# google-auth names this audience whatever the file's token_uri says.
_GOOGLE_AUDIENCE = "https://oauth2.googleapis.com/token"


class TokenEndpoint:
    """Issues access tokens, and checks them for the other fakes."""

    def __init__(self, origin: str, clock: Clock) -> None:
        self.issued: dict[str, Caller] = {}
        self._expiry: dict[str, float] = {}
        self._url = origin + TOKEN_PATH
        self._clock = clock

    def service_account(self) -> Json:
        """Return the content of a key file for GOOGLE_APPLICATION_CREDENTIALS."""
        key = key_named("service-account")
        return {
            "type": "service_account",
            "project_id": PROJECT_ID,
            "private_key_id": key.id,
            "private_key": key.private_pem,
            "client_email": ACCOUNT,
            "client_id": ACCOUNT_ID,
            "token_uri": self._url,
        }

    def exchange(self, form: dict[str, str]) -> Reply:
        """Answer a token request: verify the service account's signed assertion, and issue a token."""
        if form.get("grant_type") != _GRANT:
            return _error("unsupported_grant_type", f"grant_type must be {_GRANT}.")
        certificate = key_named("service-account").certificate
        try:
            claims = jwt.decode(
                form.get("assertion", ""), certificate, audience=[_GOOGLE_AUDIENCE, self._url]
            )
        except ValueError as error:
            return _error("invalid_grant", str(error))
        if claims.get("iss") != ACCOUNT:
            return _error("invalid_grant", f"iss must be {ACCOUNT}.")
        if not claims.get("scope"):
            return _error("invalid_scope", "The assertion names no scope.")
        token = self.issue(*claims["scope"].split())
        return Reply(200, {"access_token": token, "expires_in": TOKEN_SECONDS, "token_type": "Bearer"})

    def issue(self, *scopes: str, email: str = ACCOUNT) -> str:
        """Return a new access token with these scopes."""
        token = f"sandbox-access-{secrets.token_hex(12)}"
        self.issued[token] = Caller(email, frozenset(scopes))
        self._expiry[token] = self._clock() + TOKEN_SECONDS
        return token

    def end(self, token: str) -> None:
        """Make one token stop working now."""
        self._expiry[token] = float("-inf")

    def expire_tokens(self) -> None:
        """Make every token issued so far stop working, earlier than its holder expects."""
        self._expiry = dict.fromkeys(self._expiry, float("-inf"))

    def check(self, token: str) -> Caller:
        """Return the caller that a token belongs to, or raise a 401 `Refusal`."""
        if token not in self.issued:
            raise Refusal(401, "The access token was not issued by this sandbox.")
        if self._expiry[token] <= self._clock():
            # The cause "circumstance" tells tests that even a correct client can get this error.
            raise Refusal(401, "The access token has expired or been revoked.", cause="circumstance")
        return self.issued[token]


def _error(code: str, description: str) -> Reply:
    return Reply(400, {"error": code, "error_description": description})
