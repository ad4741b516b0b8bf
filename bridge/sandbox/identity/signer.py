"""Signs, with throwaway keys, the tokens that Google sends with Chat events, tasks and sign-ins."""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, Literal

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import crypt, jwt

from bridge.sandbox.base.wire import Clock, Json

# The kinds of token that Chat sends: to an add-on, or to a classic app whose authentication audience is its
# project number ("classic") or its URL ("classic_url").
TokenKind = Literal["addon", "classic", "classic_url"]

CHAT_ACCOUNT = "chat@system.gserviceaccount.com"
# The paths at which Google publishes certificates, each with the name of its key set.
CERTIFICATE_PATHS = {
    "/oauth2/v1/certs": "oidc",
    f"/service_accounts/v1/metadata/x509/{CHAT_ACCOUNT}": "chat",
}


class Key:
    """A new RSA key, with a self-signed certificate."""

    def __init__(self, name: str) -> None:
        key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"sandbox {name}")])
        now = datetime.now(UTC)
        year = timedelta(days=365)
        certificate = x509.CertificateBuilder(
            issuer_name=subject,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - year,
            not_valid_after=now + year,
        ).sign(key, hashes.SHA256())
        pem = serialization.Encoding.PEM
        self.id = f"sandbox-{name}"
        self.certificate = certificate.public_bytes(pem).decode()
        self.private_pem = key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ).decode()
        self._signer = crypt.RSASigner(key, self.id)

    def sign(self, claims: Json, key_id: str | None = None) -> str:
        """Return a JWT of the claims. Its header names `key_id` if given, and otherwise this key."""
        token: bytes = jwt.encode(self._signer, claims, key_id=key_id)
        return token.decode()


@cache
def key_named(name: str) -> Key:
    """Return the key with this name. Generating a key is slow, so a process generates each only once."""
    return Key(name)


class Signer:
    """Holds Google's two sets of signing keys: "oidc" for ID tokens, and "chat" for Chat's own."""

    def __init__(self, project_number: str, url: str, clock: Clock) -> None:
        self.project_number = project_number
        self.url = url
        self._clock = clock
        self._keys = {"oidc": [key_named("oidc")], "chat": [key_named("chat")]}

    def certificates(self, key_set: str) -> dict[str, str]:
        """Return the published certificates of a key set, by key id."""
        return {key.id: key.certificate for key in self._keys[key_set]}

    def rotate_keys(self) -> None:
        """Publish new keys beside the old ones, and sign with them from now on."""
        for name, keys in self._keys.items():
            keys.append(key_named(f"{name}-{len(keys)}"))

    def id_token(self, *, email: str | None, **claims: Any) -> str:
        """Return a Google ID token for any account and audience."""
        # An add-on's token is an ordinary Google ID token, so only its claims need replacing.
        return self.token("addon", email=email, email_verified=True if email else None, **claims)

    def token(self, kind: TokenKind = "addon", *, forged: bool = False, **overrides: Any) -> str:
        """Return the bearer token that Chat sends with an event.

        `overrides` replace claims, and None removes one. A `forged` token names a published key but is signed
        with another.
        """
        now = int(self._clock())
        if kind == "classic":
            claims: Json = {"iss": CHAT_ACCOUNT, "aud": self.project_number}
        else:
            addon_account = f"service-{self.project_number}@gcp-sa-gsuiteaddons.iam.gserviceaccount.com"
            claims = {
                "iss": "https://accounts.google.com",
                "aud": self.url,
                "sub": "100000000000000000009",
                "email": addon_account if kind == "addon" else CHAT_ACCOUNT,
                "email_verified": True,
            }
        claims |= {"iat": now, "exp": now + 3600} | overrides
        key_set = "chat" if kind == "classic" else "oidc"
        key = self._keys[key_set][-1]  # the newest key
        present = {name: value for name, value in claims.items() if value is not None}
        signing_key = key_named("stranger") if forged else key
        return signing_key.sign(present, key.id)
