"""Defines the errors that several packages share.

Where it matters, an error says whether the failed operation may have taken effect.
"""


class SetupError(Exception):
    """The bridge can't start. Each problem is a sentence that names its cause and its fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(["chat-bridge can't start:", *(f"  - {p}" for p in problems)]))
        self.problems = problems


class StoreUnavailable(Exception):
    """The database couldn't be reached, or a transaction failed."""

    def __init__(self, reason: str, *, certain: bool = True) -> None:
        super().__init__(reason)
        self.certain = certain  # true if nothing was committed, and false if the commit may have happened


class SignInNeeded(Exception):
    """The person has no valid OAuth grant, so the call on their behalf was not made or was refused."""


class GoogleError(Exception):
    """A failed call to Google. `code` is the HTTP status, or None when no reply came."""

    def __init__(self, code: int | None, status: str, reason: str = "", *, sent: bool = True) -> None:
        super().__init__(" ".join(str(word) for word in (code, status, reason) if word))
        self.code = code
        self.status = status
        self.reason = reason
        self.sent = sent

    @property
    def certain(self) -> bool:
        """Whether the call certainly had no effect. After a timeout or a 5xx, it may have had one."""
        if not self.sent:
            return True
        if self.code is None:
            return False
        return self.code < 500 or self.code == 501  # 501 is Not Implemented, so nothing was done

    @property
    def in_flight(self) -> bool:
        """Whether the call may still take effect, even after a later one, because nobody saw it end."""
        # 502 and 504 come from a gateway, which gave up on a server that may still be working.
        return self.sent and self.code in (None, 502, 504)

    @property
    def transient(self) -> bool:
        """Whether the failure is likely to be temporary, so that the same call may work later."""
        # A 401 can be cured by a new access token, and a 429 by waiting.
        return not self.sent or not self.certain or self.code in (401, 429)

    def for_log(self) -> dict[str, object]:
        """Return the fields that describe this error in a log line."""
        return {"code": self.code, "status": self.status, "reason": self.reason}
