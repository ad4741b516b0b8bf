"""Lists the fields of a CX Agent Studio resource that can be written, but that Google never returns."""

from collections.abc import Sequence

# The keys that lead from a resource to a value, as Google spells them. List indexes may be left out.
FieldPath = Sequence[str | int]

# The only fields that the API's discovery document marks "Input only". It describes no field as redacted.
INPUT_ONLY = ("instagramCredentials", "whatsappCredentials")


def is_withheld(path: FieldPath) -> bool:
    """Return whether Google never returns this field, so that a changelog can't hold its real old value."""
    return bool(path) and path[0] in INPUT_ONLY


def withheld_fields(resource: dict[str, object]) -> list[str]:
    """Return the names of the resource's fields that Google never returns."""
    return [name for name in resource if is_withheld([name])]
