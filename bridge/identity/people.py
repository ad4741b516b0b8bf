"""Obtains, uses and revokes people's grants.

A grant is the OAuth refresh token that a person gives us by signing in. It is stored "sealed", which means
encrypted with the first key in BRIDGE_TOKEN_KEYS. Any of those keys can decrypt it. A grant "covers files" if
its scope also allows access to Cloud Storage.
"""

import json
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass

import requests
from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from bridge.base.credentials import AccessTokens
from bridge.base.errors import GoogleError, SignInNeeded, StoreUnavailable
from bridge.base.settings import Settings
from bridge.base.transport import HttpTransport, Transport
from bridge.identity.oauth import ASSISTANT_SCOPE, FILES_SCOPE, OAuth, Tokens
from bridge.store import grants
from bridge.store.database import Database, SqlTransaction
from bridge.store.grants import Grant

# After these errors from a token refresh, the person must sign in again. The second is google-auth's wording
# for an organisation's Google Cloud session having timed out. The third follows a change of OAuth client.
_GRANT_ENDED = ("invalid_grant", "Reauthentication is needed", "unauthorized_client", "admin_policy_enforced")

RESEAL_BATCH_SIZE = 200
USE_NOTED_SECONDS = 3600  # a grant's last use is written to the store at most this often


@dataclass(frozen=True, repr=False)
class SignInAttempt:
    """A sign-in that has been offered to one Chat user."""

    user: str
    email: str
    files: bool  # whether the grant must cover files
    return_url: str  # Chat's address to send the browser to afterwards, if there is one
    space: str
    question: str  # a digest of the question that Chat will deliver again after the sign-in
    verifier: str = ""  # the PKCE code verifier

    @property
    def scope(self) -> str:
        """The OAuth scope that the person is asked to grant."""
        return FILES_SCOPE if self.files else ASSISTANT_SCOPE


class People:
    """The grants of everyone who has signed in, with a cache of their access tokens."""

    def __init__(self, settings: Settings, database: Database, session: requests.Session) -> None:
        self.oauth = OAuth(settings, session)
        self._database, self._session = database, session
        self._each_key = [Fernet(key) for key in settings.token_keys.split(",")]
        self._keys = MultiFernet(self._each_key)
        # Maps a user's id to their refresh token and the access tokens that were obtained with it.
        self._tokens: dict[str, tuple[str, AccessTokens]] = {}

    def offer(self, attempt: SignInAttempt) -> str:
        """Store the attempt, and return a sign-in link that works once."""
        state = secrets.token_urlsafe(nbytes=32)
        verifier = self.oauth.new_verifier()
        with self._database.transaction("") as tx:  # "" takes no lock
            attempt_json = json.dumps(asdict(attempt) | {"verifier": verifier})
            grants.add_attempt(tx, state, self._seal(attempt_json))
        return self.oauth.authorization_url(state, verifier, attempt.scope, attempt.email)

    def take_attempt(self, state: str) -> SignInAttempt | None:
        """Remove and return the attempt with this OAuth state. Return None if it is used or has expired."""
        with self._database.transaction("") as tx:
            opened = self._unseal(grants.take_attempt(tx, state))
        return SignInAttempt(**json.loads(opened)) if opened else None

    def keep(self, tx: SqlTransaction, attempt: SignInAttempt, tokens: Tokens) -> None:
        """Store the grant from a completed sign-in, replacing any earlier one."""
        tx.lock(attempt.user)
        grants.save(tx, attempt.user, attempt.email, self._seal(tokens.refresh_token), files=attempt.files)

    def admit(self, user: str, email: str, *, files: bool) -> bool:
        """Return whether the person has a usable grant, which must cover files if `files` is set.

        This also records the person's current email and when the grant was last used.
        """
        with self._database.reading() as tx:
            grant = grants.find(tx, user)
        if grant is None:
            return False
        last_use_is_stale = (grant.used_at or 0) < tx.now - USE_NOTED_SECONDS
        if grant.email != email or last_use_is_stale:
            with self._database.transaction(user) as tx:
                grants.note_use(tx, user, email)
        has_scope = grant.files or not files
        return has_scope and self._unseal(grant.sealed) is not None

    def drop(self, tx: SqlTransaction, user: str) -> Grant | None:
        """Delete the person's grant and return it, so that it can be revoked after the transaction."""
        tx.lock(user)
        grant = grants.find(tx, user)
        grants.drop(tx, user)
        return grant

    def revoke(self, grant: Grant) -> bool:
        """Ask Google to revoke the grant. Return False if it may still be valid there."""
        self._tokens.pop(grant.person, None)
        refresh_token = self._unseal(grant.sealed)
        if refresh_token is None:
            return False
        try:
            self.oauth.revoke(refresh_token)
        except GoogleError as error:
            return error.status == "invalid_token"  # it was revoked already
        return True

    def reseal(self) -> None:
        """Encrypt all grants with the newest key, so that older keys can be removed. They stay usable."""
        newest, *older = self._each_key
        if not older:
            return
        with self._database.reading() as tx:
            all_grants = grants.find_all(tx)
        changes = []
        for grant in all_grants:
            # A grant that no older key can decrypt needs no change, or can't be recovered.
            with suppress(InvalidToken):
                resealed = newest.encrypt(MultiFernet(older).decrypt(grant.sealed)).decode()
                changes.append((grant.person, grant.sealed, resealed))
        for start in range(0, len(changes), RESEAL_BATCH_SIZE):
            with self._database.transaction("") as tx:
                for change in changes[start : start + RESEAL_BATCH_SIZE]:
                    grants.reseal(tx, *change)

    def transport(self, user: str) -> Transport:
        """Return a transport that calls Google with this person's rights."""
        return HttpTransport(self._session, lambda other_than: self.access_token(user, other_than))

    def access_token(self, user: str, other_than: str | None = None) -> str:
        """Return an access token for the person, or raise SignInNeeded if their grant has ended.

        `other_than` is a token that Google has just refused, which forces a refresh.
        """
        # The store is read every time, since they may have signed out on another instance.
        try:
            with self._database.reading() as tx:
                grant = grants.find(tx, user)
        except StoreUnavailable:
            raise GoogleError(None, "NO_ACCESS_TOKEN", "the database is unavailable", sent=False) from None
        refresh_token = self._unseal(grant.sealed) if grant else None
        if refresh_token is None:
            self._tokens.pop(user, None)
            raise SignInNeeded
        cached_refresh_token, access_tokens = self._tokens.get(user, (None, None))
        if access_tokens is None or cached_refresh_token != refresh_token:
            credentials = self.oauth.credentials(refresh_token)
            access_tokens = AccessTokens(credentials, self._session, self._database.runtime)
            self._tokens[user] = (refresh_token, access_tokens)
        try:
            return access_tokens.get(other_than)
        except GoogleError as error:
            if not any(words in error.reason for words in _GRANT_ENDED):
                raise
        # The grant has ended. Delete it, unless the person has signed in again meanwhile.
        with suppress(StoreUnavailable), self._database.transaction(user) as tx:
            grant = grants.find(tx, user)
            if grant and self._unseal(grant.sealed) == refresh_token:
                grants.drop(tx, user)
        raise SignInNeeded

    def _seal(self, text: str) -> str:
        return self._keys.encrypt(text.encode()).decode()

    def _unseal(self, sealed: str | None) -> str | None:
        """Decrypt a stored value. Return None if there is none, or if its key has been removed."""
        try:
            return self._keys.decrypt(sealed).decode() if sealed else None
        except InvalidToken:
            return None
