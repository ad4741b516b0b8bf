"""Replaces the credentials in a CX Agent Studio resource with fake values (*stand-ins*), for a recording.

The bridge shows people diffs of resources, in which `Masker` hides credentials. Different credentials get
different stand-ins, so the diff in a replay still shows which credentials changed.
"""

import re
from collections.abc import Callable
from typing import Any

from bridge.studio.masking import Masker

STAND_IN = "REMOVED000"  # the prefix of every stand-in
_HASH_LENGTH = 14  # of the hash that follows the prefix
# The name of a field that holds a credential.
CREDENTIAL_FIELD = re.compile(
    r"(token|secret|password|passphrase|credentials?|(api|private|access)[_-]?key|authorization|cookie)s?$",
    re.IGNORECASE,
)
# Fields that a diff may show and a recording must not keep: any header's value, and an evaluation's
# conversation, which can quote customers.
_PRIVATE_FIELD = re.compile(r"headers$|^(golden|scenario)$", re.IGNORECASE)
# Values that begin like this are not secret: a variable's name, a resource's name, or a stand-in.
_REFERENCES = ("$context.variables.", "projects/", STAND_IN)


class StandIns(Masker):
    """Replaces all that `Masker` hides and some more fields, since a recording may be shared widely.

    `digest` returns a keyed hash of a text, of the given length.
    """

    def __init__(self, digest: Callable[[str, int], str]) -> None:
        super().__init__()
        self._digest = digest

    def mask_for(self, secret: str) -> str:
        return STAND_IN + self._digest(secret, _HASH_LENGTH)

    def replace_in(self, value: Any) -> Any:
        """Return a copy of a JSON value with stand-ins for its credentials and its private fields."""
        masked = self.resource(value)  # `Masker` replaces each credential that it knows, using `mask_for`
        return self._replace_fields(masked, is_private=False)

    def _replace_fields(self, value: Any, *, is_private: bool) -> Any:
        if isinstance(value, list):
            return [self._replace_fields(item, is_private=is_private) for item in value]
        if isinstance(value, dict):
            return {
                key: self._replace_fields(inner, is_private=is_private or _is_private(key, inner))
                for key, inner in value.items()
            }
        if not is_private or isinstance(value, bool | None) or str(value).startswith(_REFERENCES):
            return value
        return self.mask_for(str(value))


def _is_private(key: str, value: Any) -> bool:
    if _PRIVATE_FIELD.search(key):
        return True
    # An object with a type is a parameter's schema, which only describes a credential.
    is_schema = isinstance(value, dict) and "type" in value
    return bool(CREDENTIAL_FIELD.search(key)) and not is_schema
