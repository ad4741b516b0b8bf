"""Fakes Secret Manager's versions.access method, which reads a secret's value."""

import re
from base64 import b64encode
from typing import Never

from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Refusal, Reply
from bridge.sandbox.identity.oauth import PROJECT_ID, PROJECT_NUMBER


class FakeSecrets(Service[Never]):
    """Holds the versions of secrets, and returns them to the app."""

    scopes = frozenset({CLOUD_SCOPE})
    routes = (
        Route(
            "versions.access",
            "GET",
            re.compile(r"/v1/(projects/([^/]+)/secrets/([^/]+))/versions/([^/:]+):access"),
        ),
    )

    def __init__(self, clock: Clock, check_token: TokenCheck | None = None) -> None:
        super().__init__(clock, check_token)
        self.versions: dict[str, list[bytes]] = {}  # by secret id, oldest first
        self.forbidden: set[str] = set()  # ids of secrets that the caller may not read

    def add(self, secret: str, value: str) -> str:
        """Add a version of a secret, and return its resource name."""
        self.versions.setdefault(secret, []).append(value.encode())
        return f"projects/{PROJECT_ID}/secrets/{secret}/versions/{len(self.versions[secret])}"

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        _, project, secret, version = path.groups()
        if project not in (PROJECT_ID, PROJECT_NUMBER) or secret in self.forbidden:
            raise Refusal(403, "Permission secretmanager.versions.access is denied.", cause="circumstance")
        if version != "latest" and not version.isdecimal():
            raise Refusal(400, "A version is a number or latest.")
        versions = self.versions.get(secret, [])
        number = len(versions) if version == "latest" else int(version)
        if not 1 <= number <= len(versions):
            raise Refusal(404, f"Secret {secret} has no version {version}.", cause="circumstance")
        data = versions[number - 1]
        payload = {"data": b64encode(data).decode(), "dataCrc32c": str(_crc32c(data))}
        return Reply(
            200, {"name": f"projects/{PROJECT_NUMBER}/secrets/{secret}/versions/{number}", "payload": payload}
        )


def _crc32c(data: bytes) -> int:
    """Compute the CRC-32C checksum, which the standard library lacks."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ 0x82F63B78 if crc & 1 else crc >> 1  # the CRC-32C polynomial, bit-reversed
    return crc ^ 0xFFFFFFFF
