"""Holds the saved versions of apps in the fake CX Agent Studio.

The draft is an app's current, editable state. A version holds a snapshot of the draft's resources at the time
of saving. A `Refusal` with `cause="circumstance"` is an error that even a correct client can get.
"""

from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.studio.kinds import app_of
from bridge.sandbox.studio.resources import Resources
from bridge.sandbox.studio.switches import StudioSwitches

SNAPSHOT_COLLECTIONS = ("agents", "tools", "toolsets", "guardrails", "examples")
DRAFT = "-"  # the version id that stands for the draft

_STAMPS = ("etag", "createTime", "updateTime")


class Versions:
    """Saves versions of apps, and holds their snapshots."""

    def __init__(self, resources: Resources, switches: StudioSwitches) -> None:
        self.hidden: set[str] = set()  # versions created by evaluation runs, which lists omit
        self._snapshots: dict[str, Json] = {}
        self._resources, self._switches = resources, switches

    def add(self, app: str, fields: Json, author: str, time: float, *, hidden: bool = False) -> Json:
        """Save the draft as a new version, and return the version without its snapshot."""
        name = f"{app}/versions/version-{len(self._snapshots) + 1}"
        self._resources.create(fields | {"name": name, "creator": author}, author, time)
        self._snapshots[name] = self.snapshot(f"{app}/versions/{DRAFT}")
        if hidden:
            self.hidden.add(name)
        return self._resources.require(name)

    def save(self, app: str, fields: Json, author: str, time: float) -> Json:
        """Answer versions.create. As in the real API, an unchanged draft returns the last version."""
        existing = self._resources.under(f"{app}/versions")
        if existing and self._switches.unchanged_draft == "earlier_version":
            draft = self.snapshot(f"{app}/versions/{DRAFT}")
            if _content(self.snapshot(existing[-1]["name"])) == _content(draft):
                return existing[-1]
        if len(existing) >= self._switches.versions_per_app:
            code = self._switches.too_many_versions
            status = "RESOURCE_EXHAUSTED" if code == "429" else "FAILED_PRECONDITION"
            raise Refusal(int(code), "The app has too many versions.", status, cause="circumstance")
        return self.add(app, fields, author, time)

    def snapshot(self, version: str) -> Json:
        """Return the resources of a version, or of the draft."""
        app = app_of(version)
        if version != f"{app}/versions/{DRAFT}":
            return self._snapshots[self._resources.require(version)["name"]]
        lists = {each: self._resources.under(f"{app}/{each}") for each in SNAPSHOT_COLLECTIONS}
        return {"app": self._resources.require(app)} | {key: found for key, found in lists.items() if found}

    def with_snapshot(self, version: Json) -> Json:
        """Return a version with its snapshot added."""
        return version | {"snapshot": self.snapshot(version["name"])}

    def check_usable(self, app: str, version: str) -> None:
        """Refuse a version that doesn't exist or belongs to another app."""
        if not version.startswith(f"{app}/versions/"):
            raise Refusal(400, f"{version} is not a version of {app}.")
        self.snapshot(version)


def resources_in(snapshot: Json) -> list[Json]:
    """Return the app and every other resource of a snapshot."""
    return [snapshot["app"], *(each for key in SNAPSHOT_COLLECTIONS for each in snapshot.get(key, ()))]


def _content(snapshot: Json) -> dict[str, Json]:
    """Return a snapshot's resources by name, without the etags and times that change on every write."""
    return {
        each["name"]: {key: value for key, value in each.items() if key not in _STAMPS}
        for each in resources_in(snapshot)
    }
