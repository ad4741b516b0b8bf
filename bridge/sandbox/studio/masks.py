"""Applies a PATCH request to a resource of the fake CX Agent Studio, following the request's update mask.

The mask lists the paths of the fields to change. `kind` is the name of the resource's schema, such as
"Agent".
"""

import re
from copy import deepcopy

from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.chat.envelope import object_at
from bridge.sandbox.studio.kinds import fields_of
from bridge.sandbox.studio.switches import StudioSwitches


def paths_in(mask: str, kind: str, switches: StudioSwitches) -> list[str]:
    """Return the writable paths of a mask, in camelCase. An empty mask or "*" means every field."""
    if mask in ("", "*"):
        return [key for key, field in fields_of(kind).items() if not _is_read_only(key, field)]
    paths = re.sub(r"_(.)", lambda match: match[1].upper(), mask).split(",")
    read_only = [path for path in paths if _is_read_only(path, _field_at(path, kind))]
    if read_only and switches.output_only_in_mask == "refused":
        raise Refusal(400, f"updateMask names {read_only[0]}, which cannot be written.")
    return [path for path in paths if path not in read_only]


def patched(resource: Json, body: Json, paths: list[str], kind: str) -> Json:
    """Return a copy of a resource in which each path has the body's value, or is cleared if it has none."""
    result = deepcopy(resource)
    for path in paths:
        *parents, last = path.split(".")
        value = object_at(body, *parents).get(last)
        if not value and _field_at(path, kind).get("description", "").startswith("Required."):
            raise Refusal(400, f"{path} is required.")
        # Don't create a missing parent object only to clear a field inside it.
        if value is not None or object_at(result, *parents):
            holder = result
            for parent in parents:
                holder = holder.setdefault(parent, {})
            holder[last] = value
    return result


def _is_read_only(path: str, field: Json) -> bool:
    return path in ("name", "etag") or bool(field.get("readOnly"))


def _field_at(path: str, kind: str) -> Json:
    """Return the schema of the field at a dotted path, or refuse a path that doesn't exist."""
    field: Json = {"$ref": kind}
    for step in path.split("."):
        if "$ref" not in field or step not in fields_of(field["$ref"]):
            raise Refusal(400, f"updateMask names {path!r}, which is no field of {kind}.")
        field = fields_of(field["$ref"])[step]
    return field
