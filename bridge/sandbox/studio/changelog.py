"""Fakes CX Agent Studio's changelog, which has an entry for each change to an app's resources.

An entry's two "sides" are the resource before and after the change. Google doesn't document exactly what an
entry holds, so the test's `StudioSwitches` choose among the possibilities.
"""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from uuid import UUID

from bridge.sandbox.base.wire import Json, timestamp
from bridge.sandbox.studio.kinds import app_of, kind_of, without_defaults
from bridge.sandbox.studio.switches import StudioSwitches

_STAMPS = ("etag", "updateTime")  # these change with every write, so they don't count as changed fields


@dataclass(eq=False)
class Entry:
    """The record of one write: who changed which resource, and its content before and after."""

    name: str
    number: int  # its sequenceNumber
    time: float
    author: str
    resource: str
    before: Json | None
    after: Json | None
    dependents: list[Json]  # other resources that the entry lists as affected
    appears: float = 0.0  # when the API first shows it

    @property
    def action(self) -> str:
        """The kind of write: Create, Update or Delete."""
        if self.before is None:
            return "Create"
        return "Delete" if self.after is None else "Update"

    @property
    def fields(self) -> list[str]:
        """The top-level fields that differ."""
        old, new = self.before or {}, self.after or {}
        return [key for key in old | new if old.get(key) != new.get(key) and key not in _STAMPS]

    @cached_property
    def head(self) -> Json:
        """The entry's API fields other than its sides and dependents, cached since every list reads them."""
        fields = {
            "name": self.name,
            "author": self.author,
            "resource": self.resource,
            "resourceType": kind_of(self.resource),
            "displayName": (self.after or self.before or {}).get("displayName"),
            "action": self.action,
            "description": ", ".join(self.fields) if self.action == "Update" else None,
            "createTime": timestamp(self.time),
            "sequenceNumber": str(self.number),
        }
        return dict(without_defaults(fields))


class Changelog:
    """Holds the entries of every app, and returns them in the form that the switches choose."""

    def __init__(self, switches: StudioSwitches) -> None:
        self.entries: list[Entry] = []
        self._switches = switches

    def add(
        self, time: float, author: str, name: str, old: Json | None, new: Json | None, dependents: list[Json]
    ) -> Entry:
        """Record a write, and return its entry."""
        number = len(self.entries) + 1
        lag = self._switches.changelog_lag  # the seconds until the API shows the entry, or a function
        own_id = UUID(bytes=sha256(b"%d" % number).digest()[:16])  # so that names don't reveal the order
        entry = Entry(f"{app_of(name)}/changelogs/{own_id}", number, time, author, name, old, new, dependents)
        entry.appears = time + (lag(entry) if callable(lag) else lag)
        self.entries.append(entry)
        return entry

    def readable(self, app: str, now: float) -> list[Json]:
        """Return the app's entries that the API shows by now, oldest first."""
        return [
            self._as_resource(e) for e in self.entries if e.appears <= now and e.name.startswith(f"{app}/")
        ]

    def _as_resource(self, entry: Entry) -> Json:
        """Return an entry as the API does."""
        typed = {"@type": f"type.googleapis.com/google.cloud.ces.v1beta.{entry.head['resourceType']}"}
        sides = zip(("originalResource", "newResource"), self._sides(entry), strict=True)
        shown = dict(entry.head)
        for key, side in sides:
            if side:
                shown[key] = typed | side if self._switches.type_in_sides else side
        if entry.dependents:
            shown["dependentResources"] = entry.dependents
        return shown

    def _sides(self, entry: Entry) -> tuple[Json | None, Json | None]:
        """Return an entry's originalResource and newResource, either of which the switch may leave out."""
        old, new = entry.before, entry.after
        choice = self._switches.sides
        if old and new and choice == "changed_fields":
            old = {key: old[key] for key in entry.fields if key in old}
            new = {key: new[key] for key in entry.fields if key in new}
        if old and new and choice == "equal":
            old = new
        return (
            None if choice in ("no_original", "neither") else old,
            None if choice in ("no_new", "neither") else new,
        )
