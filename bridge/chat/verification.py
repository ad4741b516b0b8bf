"""Verifies the signed tokens (JWTs) of incoming requests: from Chat, from Cloud Tasks and from sign-ins.

A token from Chat must also be meant for our own app. Chat signs a classic Chat app's token itself, with the
project number as the audience. A Workspace add-on gets a Google ID token instead, issued to the project's
add-on service account, with our URL as the audience.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import requests
from google.auth import jwt
from google.auth.exceptions import GoogleAuthError

from bridge.base.errors import GoogleError
from bridge.base.renewal import Renewal
from bridge.base.runtime import Runtime

CHAT_ACCOUNT = "chat@system.gserviceaccount.com"
GOOGLE_ISSUERS = ("https://accounts.google.com", "accounts.google.com")
GOOGLE_KEYS = "https://www.googleapis.com/oauth2/v1/certs"
CHAT_KEYS = f"https://www.googleapis.com/service_accounts/v1/metadata/x509/{CHAT_ACCOUNT}"

# Anyone can send a token with an unknown key id, so the fetches that it causes are rate-limited.
REFETCH_SECONDS = 30
FETCH_SECONDS = 5  # the timeout of one fetch
_DEFAULT_MAX_AGE = 3600  # seconds for which certificates are cached, if Google's reply doesn't say
_NO_KEY_ID = ""  # no certificate has this id, so asking for it causes a fetch


class BadToken(Exception):
    """A request's token was refused. The message, for the log, names the claim and the setting to change."""

    def __init__(self, claim: str, message: str) -> None:
        super().__init__(message)
        self.claim = claim


class KeysUnavailable(Exception):
    """Google's certificates couldn't be fetched, so no token can be checked."""


class _Keys:
    """Caches one issuer's certificates until their max-age, or longer while Google can't be reached."""

    def __init__(self, url: str, session: requests.Session, clock: Callable[[], float]) -> None:
        self._url, self._session, self._clock = url, session, clock
        # Renewal runs `_fetch` in the background, with one attempt at a time for all threads.
        self._renewal = Renewal(self._fetch, FETCH_SECONDS, Runtime())
        self._keys: dict[str, str] = {}
        self._fresh_until = 0.0  # when the cached certificates expire
        self._refetch_at = 0.0  # the earliest time at which another fetch is allowed

    def including(self, key_id: str) -> dict[str, str]:
        """Return the certificates by key id. If `key_id` is unknown, first fetch them again, if allowed."""
        if key_id in self._keys:  # answer from the cache, and refresh it in the background if it has expired
            self._renewal.start_if_due(lambda: self._clock() >= max(self._fresh_until, self._refetch_at))
            return self._keys
        try:
            # Fetch and wait, unless there are certificates and the last fetch was too recent.
            self._renewal.require(lambda: not self._keys or self._clock() >= self._refetch_at)
        except GoogleError:
            raise KeysUnavailable from None
        if not self._keys:
            raise KeysUnavailable
        return self._keys

    def _fetch(self) -> None:
        with suppress(requests.RequestException):
            response = self._session.get(self._url, timeout=FETCH_SECONDS)
            response.raise_for_status()
            self._keys = response.json()
            max_age = re.search(r"max-age=(\d+)", response.headers.get("Cache-Control", ""))
            self._fresh_until = self._clock() + (int(max_age[1]) if max_age else _DEFAULT_MAX_AGE)
        self._refetch_at = self._clock() + REFETCH_SECONDS


class Verifier:
    """Checks the signed tokens of Chat, of Cloud Tasks and of a person's sign-in."""

    def __init__(
        self, url: str, project_number: str, session: requests.Session, clock: Callable[[], float]
    ) -> None:
        self._url = url
        self._project_number = project_number
        self._google_keys = _Keys(GOOGLE_KEYS, session, clock)
        self._chat_keys = _Keys(CHAT_KEYS, session, clock)

    def fetch_google_keys(self) -> None:
        """Prefetch the keys that sign add-on events and tasks. Raises KeysUnavailable."""
        self._google_keys.including(_NO_KEY_ID)

    def fetch_chat_keys(self) -> None:
        """Prefetch the keys that sign classic apps' events. Raises KeysUnavailable."""
        self._chat_keys.including(_NO_KEY_ID)

    def verify(self, authorization: str) -> None:
        """Raise BadToken unless this Authorization header is Chat's, for our own app."""
        claims = self._signed_claims(_bearer(authorization))
        if claims["iss"] == CHAT_ACCOUNT:
            _expect(claims, "aud", self._project_number, "BRIDGE_PROJECT_NUMBER")
            return
        if claims.get("email") == CHAT_ACCOUNT:
            raise BadToken(
                "email",
                "This classic app's token names no project, so anyone's app could have sent it. In the Chat "
                'API\'s configuration, set "Authentication Audience" to "Project Number".',
            )
        account = f"service-{self._project_number}@gcp-sa-gsuiteaddons.iam.gserviceaccount.com"
        _expect(claims, "email", account, "BRIDGE_PROJECT_NUMBER")
        _expect(claims, "aud", self._url, "BRIDGE_URL")
        if claims.get("email_verified") is not True:
            raise BadToken("email_verified", "The token's email is not verified, so it is not from Chat.")

    def verify_task(self, authorization: str, url: str, account: str) -> None:
        """Raise BadToken unless this Authorization header is from our Cloud Tasks queue.

        A task's token has another audience and account than Chat's token, so neither is accepted as the
        other.
        """
        claims = self._from_google(_bearer(authorization))
        _expect(claims, "aud", url, "BRIDGE_URL")
        _expect(claims, "email", account, "BRIDGE_TASKS_ACCOUNT")
        if claims.get("email_verified") is not True:
            raise BadToken("email_verified", "The token's email is not verified.")

    def account_in(self, id_token: str, client_id: str) -> str:
        """Verify a sign-in's ID token, and return the number of its Google account."""
        claims = self._from_google(id_token)
        _expect(claims, "aud", client_id, "BRIDGE_OAUTH_CLIENT_ID")
        return str(claims.get("sub"))

    def _from_google(self, token: str) -> Mapping[str, Any]:
        """Return the claims of a valid token that Google's accounts service issued, or raise BadToken."""
        claims = self._signed_claims(token)
        if claims["iss"] not in GOOGLE_ISSUERS:
            raise BadToken("iss", "The token was issued by Chat, and this route is not for Chat.")
        return claims

    def _signed_claims(self, token: str) -> Mapping[str, Any]:
        """Check a token's signature and expiry, and return its claims."""
        try:
            # The unverified issuer only chooses whose keys must have signed the token.
            issuer = jwt.decode(token, verify=False).get("iss")
            header = jwt.decode_header(token)
            if issuer != CHAT_ACCOUNT and issuer not in GOOGLE_ISSUERS:
                raise BadToken("iss", "The token was issued by neither Google nor Chat.")
            if header.get("alg") != "RS256":
                raise BadToken("alg", "The token is not signed with RS256, so it is not from Chat.")
            keys = self._chat_keys if issuer == CHAT_ACCOUNT else self._google_keys
            certs = keys.including(str(header.get("kid")))
            claims: Mapping[str, Any] = jwt.decode(token, certs=certs, clock_skew_in_seconds=30)
        except (GoogleAuthError, ValueError, TypeError, RecursionError) as error:
            # The library's messages can quote the token, so they are replaced with our own.
            if str(error).startswith(("Token expired", "Token used too early")):
                raise BadToken("exp", "The token is out of date. Check this machine's clock.") from None
            raise BadToken("signature", "The token is malformed or is not signed by Google.") from None
        return claims


def _bearer(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise BadToken("token", "The request has no bearer token, so it is not from Chat.")
    if token.endswith(".SIGNATURE_REMOVED_BY_GOOGLE"):
        advice = "Cloud Run's invoker check removed the signature. Deploy with --no-invoker-iam-check."
        raise BadToken("signature", advice)
    return token


def _expect(claims: Mapping[str, Any], claim: str, expected: str, setting: str) -> None:
    """Raise BadToken, naming the setting to correct, unless the claim has the expected value."""
    if claims.get(claim) != expected:
        raise BadToken(
            claim,
            f"The token's {claim} is {str(claims.get(claim))[:200]!r}, not {expected!r}. "
            f"If the request came from your Chat app, correct {setting}.",
        )
