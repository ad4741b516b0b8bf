"""A fake of Google's OAuth 2.0 sign-in for people: the consent page, codes, refresh tokens and revocation.

A `Refusal` has the cause "earned" if the client made a mistake, and "circumstance" if even a correct client
could get that error.
"""

import hashlib
import re
import secrets
from base64 import b64decode, urlsafe_b64encode
from dataclasses import dataclass, field
from typing import Literal, Never
from urllib.parse import parse_qsl, unquote, urlencode

from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Route, Service
from bridge.sandbox.base.wire import Cause, Clock, Json, Refusal, Reply, Request
from bridge.sandbox.events import ALEX
from bridge.sandbox.identity.oauth import PROJECT_NUMBER, TOKEN_PATH, TOKEN_SECONDS, TokenEndpoint
from bridge.sandbox.identity.signer import Signer

AUTHORIZE_PATH = "/o/oauth2/v2/auth"
REVOKE_PATH = "/revoke"
CLIENT_ID = f"{PROJECT_NUMBER}-sandbox.apps.googleusercontent.com"
CLIENT_SECRET = "sandbox-client-secret"
CODE_SECONDS = 600

# "partial": the person signs in but unticks the boxes for access.
Consent = Literal["given", "refused", "partial"]

_AUTH = "https://www.googleapis.com/auth/"
_EMAIL = _AUTH + "userinfo.email"
_ALIASES = {"email": _EMAIL, "profile": _AUTH + "userinfo.profile"}
_IDENTITY = frozenset({"openid", *_ALIASES.values()})
_STORAGE = {f"{_AUTH}devstorage.{level}" for level in ("read_only", "read_write", "full_control")}
_GRANTABLE = _IDENTITY | _STORAGE | {CLOUD_SCOPE, _AUTH + "ces"}
_PARAMETERS = frozenset(
    {
        "client_id",
        "redirect_uri",
        "response_type",
        "scope",
        "state",
        "code_challenge",
        "code_challenge_method",
        "access_type",
        "prompt",
        "login_hint",
        "hd",
        "nonce",
        "include_granted_scopes",
        "enable_granular_consent",
    }
)


@dataclass(eq=False)
class Grant:
    """One consent that a person gave, with the code and tokens that were issued for it."""

    user: Json
    scopes: frozenset[str]
    query: dict[str, str]  # the parameters of the authorization request
    given: float  # when the person consented
    refresh_token: str  # empty where Google would send none
    code: str = field(default_factory=lambda: f"4/sandbox-code-{secrets.token_hex(12)}")
    state: Literal["unclaimed", "active", "expired", "revoked"] = "unclaimed"
    access_tokens: list[str] = field(default_factory=list)
    id_tokens: list[str] = field(default_factory=list)
    refusal: Json | None = None  # the error for a refresh after expiry, in place of invalid_grant
    reply_lost: bool = False  # the code exchange failed, so the client can't know if the code was used


class FakeSignIn(Service[Never]):
    """Signs people in. A test sets `user` to the person at the browser, and `consent` to their decision."""

    routes = (
        Route("authorize", "GET", re.compile(f"({AUTHORIZE_PATH})"), _PARAMETERS),
        Route("token", "POST", re.compile(f"({TOKEN_PATH})")),
        Route("revoke", "POST", re.compile(f"({REVOKE_PATH})"), frozenset({"token"})),
    )

    def __init__(self, clock: Clock, tokens: TokenEndpoint, signer: Signer) -> None:
        super().__init__(clock, check_token=None)
        self.user: Json = ALEX
        self.consent: Consent = "given"
        self.client_secret = CLIENT_SECRET
        self.withheld: set[str] = set()  # scopes that "partial" refuses; by default, all but identity
        self.redirect_uris: set[str] = set()  # the URIs registered for the OAuth client
        self.grants: list[Grant] = []
        self._tokens = tokens
        self._signer = signer

    @property
    def issued(self) -> list[str]:
        """Every code and token so far, for tests that search for leaks."""
        values = ([g.code, g.refresh_token, *g.access_tokens, *g.id_tokens] for g in self.grants)
        return [value for group in values for value in group if value]

    def revoke(self, user: Json) -> None:
        """End all of a person's tokens at once, as when they remove the app from their account."""
        for grant in self._grants_of(user):
            grant.state = "revoked"
            for token in grant.access_tokens:
                self._tokens.end(token)

    def expire(self, user: Json, refusal: Json | None = None) -> None:
        """Make a person's refresh tokens stop working. Their access tokens last until they expire."""
        for grant in self._grants_of(user):
            if grant.state == "active":
                grant.state, grant.refusal = "expired", refusal

    def _grants_of(self, user: Json) -> list[Grant]:
        return [grant for grant in self.grants if grant.user["name"] == user["name"]]

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        if call.method == "authorize":
            return self._authorize(call.request.query, call.time)
        form = form_of(call.request)
        if call.method == "revoke":
            return self._revoke(form.get("token") or call.request.query.get("token", ""))
        if _client_credentials(call.request, form) != (CLIENT_ID, self.client_secret):
            raise Refusal(401, "The client's id or secret is wrong.", "invalid_client")
        if form.get("grant_type") == "authorization_code":
            return Reply(200, self._exchange_code(form, call.time))
        if form.get("grant_type") == "refresh_token":
            return self._refresh(form)
        raise Refusal(400, "grant_type is authorization_code or refresh_token.", "unsupported_grant_type")

    def _authorize(self, query: dict[str, str], now: float) -> Reply:
        self._check_authorization(query)
        scopes = _scopes(query.get("scope", ""))
        if not scopes or not scopes <= _GRANTABLE:
            raise Refusal(400, f"invalid_scope: a person can grant {sorted(_GRANTABLE)}.", html=True)
        if self.consent == "partial":
            withheld = self.withheld or (scopes - _IDENTITY)
            scopes -= withheld
        if self.consent == "refused" or not scopes:
            return _redirect(query, error="access_denied")
        # Google sends a refresh token only when it has shown the consent page, which it skips for a repeat.
        repeat = any(
            grant.state == "active" and scopes <= grant.scopes for grant in self._grants_of(self.user)
        )
        shows_consent_page = not repeat or "consent" in query.get("prompt", "").split()
        offline = shows_consent_page and query.get("access_type") == "offline"
        refresh_token = f"1//sandbox-refresh-{secrets.token_hex(12)}" if offline else ""
        self.grants.append(Grant(self.user, scopes, query, now, refresh_token))
        return _redirect(query, code=self.grants[-1].code, scope=" ".join(sorted(scopes)))

    def _check_authorization(self, query: dict[str, str]) -> None:
        """Refuse a malformed request with an error page. Google never redirects for these errors."""
        # A PKCE challenge is a SHA-256 digest in unpadded base64url, which has 43 characters.
        challenge = re.fullmatch(r"[A-Za-z0-9_-]{43}", query.get("code_challenge", ""))
        rules = {
            "invalid_client: no such client_id": query.get("client_id") == CLIENT_ID,
            "redirect_uri_mismatch": query.get("redirect_uri") in self.redirect_uris,
            "response_type must be code": query.get("response_type") == "code",
            "state is required": query.get("state"),
            "an S256 code_challenge is required": challenge and query.get("code_challenge_method") == "S256",
            "access_type is online or offline": query.get("access_type", "online") in ("online", "offline"),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise Refusal(400, f"{broken[0]}.", html=True)

    def _exchange_code(self, form: dict[str, str], now: float) -> Json:
        grant = next((grant for grant in self.grants if grant.code == form.get("code")), None)
        if grant is None:
            raise _invalid_grant("Malformed auth code.")
        if grant.state == "revoked" or now >= grant.given + CODE_SECONDS:
            raise _invalid_grant("The code has expired or been revoked.", "circumstance")
        if grant.state != "unclaimed":
            raise _invalid_grant(
                "The code was already used.", "circumstance" if grant.reply_lost else "earned"
            )
        if form.get("redirect_uri") != grant.query["redirect_uri"]:
            raise Refusal(400, "redirect_uri differs from the authorization's.", "redirect_uri_mismatch")
        verifier = form.get("code_verifier", "")
        # PKCE: the verifier must be well-formed, and must hash to the authorization request's challenge.
        if (
            not re.fullmatch(r"[A-Za-z0-9._~-]{43,128}", verifier)
            or challenge_of(verifier) != grant.query["code_challenge"]
        ):
            raise _invalid_grant("Invalid code verifier.")
        grant.state = "active"
        reply = self._issue(grant, grant.scopes, grant.query.get("nonce"))
        return reply | {"refresh_token": grant.refresh_token} if grant.refresh_token else reply

    def _refresh(self, form: dict[str, str]) -> Reply:
        token = form.get("refresh_token")
        grant = next((grant for grant in self.grants if token and grant.refresh_token == token), None)
        if grant and grant.refusal:
            return Reply(400, grant.refusal)
        if grant is None or grant.state != "active":
            raise _invalid_grant("Token has been expired or revoked.", "circumstance" if grant else "earned")
        scopes = _scopes(form.get("scope", "")) or grant.scopes
        if not scopes <= grant.scopes:
            raise Refusal(400, "A refresh cannot widen the granted scopes.", "invalid_scope")
        return Reply(200, self._issue(grant, scopes, nonce=None))

    def _issue(self, grant: Grant, scopes: frozenset[str], nonce: str | None) -> Json:
        """Issue an access token, plus an ID token if the scopes cover identity, and return the reply."""
        email = grant.user.get("email", "")
        grant.access_tokens.append(self._tokens.issue(*scopes, email=email))
        reply = {
            "access_token": grant.access_tokens[-1],
            "expires_in": TOKEN_SECONDS,
            "token_type": "Bearer",
            "scope": " ".join(sorted(scopes)),
        }
        if not scopes & _IDENTITY:
            return reply
        subject = grant.user["name"].removeprefix("users/")
        email_claim = email if _EMAIL in scopes else None
        grant.id_tokens.append(
            self._signer.id_token(aud=CLIENT_ID, azp=CLIENT_ID, sub=subject, email=email_claim, nonce=nonce)
        )
        return reply | {"id_token": grant.id_tokens[-1]}

    def _revoke(self, token: str) -> Reply:
        grant = next((g for g in self.grants if token and token in (g.refresh_token, *g.access_tokens)), None)
        if grant is None or grant.state != "active":
            cause: Cause = "circumstance" if grant else "earned"
            raise Refusal(400, "Token expired or revoked.", "invalid_token", cause=cause)
        self.revoke(grant.user)
        return Reply(200, {})

    def _after_fault(self, call: Call, path: re.Match[str], unsent: Reply | None) -> None:
        for grant in self.grants:
            if grant.code == form_of(call.request).get("code"):
                grant.reply_lost = True

    def _error(self, refusal: Refusal) -> Reply:
        if refusal.html:
            return refusal.reply()
        return Reply(refusal.code, {"error": refusal.status.lower(), "error_description": refusal.message})


def form_of(request: Request) -> dict[str, str]:
    """Return the fields of a form body, which may be URL-encoded or already a dict."""
    body = request.body.decode(errors="replace") if isinstance(request.body, bytes) else request.body
    return body if isinstance(body, dict) else dict(parse_qsl(str(body or "")))


def challenge_of(verifier: str) -> str:
    """Return the PKCE S256 challenge for a code verifier."""
    return urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")


def _client_credentials(request: Request, form: dict[str, str]) -> tuple[str, str]:
    """Return the client's id and secret, from Basic authentication or else from the form."""
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return form.get("client_id", ""), form.get("client_secret", "")
    try:
        client_id, _, secret = b64decode(encoded).decode().partition(":")
    except ValueError:
        return "", ""
    return unquote(client_id), unquote(secret)


def _scopes(text: str) -> frozenset[str]:
    return frozenset(_ALIASES.get(scope, scope) for scope in text.split())


def _redirect(query: dict[str, str], **result: str) -> Reply:
    uri = query["redirect_uri"]
    location = uri + ("&" if "?" in uri else "?") + urlencode({"state": query["state"], **result})
    return Reply(302, body="", headers={"Location": location})


def _invalid_grant(message: str, cause: Cause = "earned") -> Refusal:
    return Refusal(400, message, "invalid_grant", cause=cause)
