"""Decides which changes an Undo can revert, and gives the reason for each change that it can't.

A change is an entry in the app's changelog. Its two *sides* are the resource before and after the change. An
Undo works by patching the changed fields back to their old values.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bridge.base.values import Json
from bridge.features.changes.writes import Found
from bridge.studio.masking import secrets_in, withheld_fields
from bridge.studio.resources import Entry

VERB_CHARACTERS = 20
NOT_READ = "more changed at once than I can check"  # the reason for an entry whose sides weren't read


def why_not_undoable(entry: Entry) -> str:
    """Return why patching the old values back wouldn't be safe, or an empty string if it would be."""
    if entry.verb != "update":
        verb = entry.verb[:VERB_CHARACTERS] or "change of unknown kind"
        return f"it is a {verb}"
    if entry.path.startswith("deployments/"):
        return "it is a deployment"
    if entry.path.startswith(("evaluation", "versions/", "scheduled")):
        return "it is not part of the agent's draft"
    if not entry.sides:
        return "the changelog lacks one side of it"
    if entry.dependent_resources:
        return "other resources changed with it"
    if not entry.changed_fields:
        return "no field differs"
    if any(withheld_fields(side) for side in _changed_values(entry)):
        return "Google doesn't reveal the old value of a credential that it changed"
    return ""


def restores_secret(entry: Entry) -> bool:
    """Whether an Undo would bring back a value that diffs hide, such as a password that was replaced."""
    old, new = _changed_values(entry)
    return bool(secrets_in(old) - secrets_in(new))


def split_undoable(
    changes: Sequence[Found], writable_apps: Collection[str]
) -> tuple[list[Found], list[Found]]:
    """Split changes into those that can be undone and the others, whose `no_undo` gives the reason."""
    blocked = {each.resource for each in changes if each.no_undo}
    undoable, others = [], []
    for each in changes:
        if each.app not in writable_apps:
            others.append(replace(each, no_undo="its app is read-only in Chat"))
        elif each.resource in blocked:  # a resource is put back whole or not at all
            others.append(replace(each, no_undo=each.no_undo or "another change to it can't be undone"))
        else:
            undoable.append(each)
    return undoable, others


def _changed_values(entry: Entry) -> tuple[Json, Json]:
    old, new = entry.sides or ({}, {})
    fields = entry.changed_fields
    return {key: old[key] for key in fields if key in old}, {key: new[key] for key in fields if key in new}
