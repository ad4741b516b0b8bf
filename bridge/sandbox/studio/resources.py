"""Stores the resources (apps, agents, tools and so on) of the fake CX Agent Studio.

A stored resource is replaced and never changed in place, so changelog entries can share it. A `Refusal` with
`cause="circumstance"` is an error that even a correct client can get.
"""

import json
from base64 import b64encode
from itertools import count
from zlib import crc32

from bridge.sandbox.base.wire import Json, Refusal, timestamp
from bridge.sandbox.chat.envelope import string_at
from bridge.sandbox.studio.changelog import Changelog, Entry
from bridge.sandbox.studio.encoding import as_stored
from bridge.sandbox.studio.kinds import app_of, kind_of
from bridge.sandbox.studio.switches import StudioSwitches


class Resources:
    """All resources by name. Creating, updating or deleting one also adds a changelog entry."""

    def __init__(self, changelog: Changelog, switches: StudioSwitches) -> None:
        self.titles: dict[str, str] = {}  # default display names of apps, by resource name
        self._stored: dict[str, Json] = {}
        self._changelog, self._switches = changelog, switches
        self._etag_numbers = count(1)

    def find(self, name: str) -> Json | None:
        """Return a resource, or None. An app always exists, even if nobody created it."""
        if name != app_of(name):
            return self._stored.get(name)
        title = self.titles.get(name, name.rpartition("/")[2])
        default_app = {"name": name, "displayName": title, "etag": _etag(version=0)}
        return default_app | self._stored.get(name, {})

    def require(self, name: str) -> Json:
        """Return a resource, or raise a 404 `Refusal`."""
        if found := self.find(name):
            return found
        # This imitates Google's real error text, which the bridge must not show to a person.
        reason = f"com.google.apps.framework.request.NotFoundException: {name} does not exist in the app."
        raise Refusal(404, reason, cause="circumstance")

    def under(self, parent: str) -> list[Json]:
        """Return the resources whose names start with this parent."""
        return [resource for name, resource in self._stored.items() if name.startswith(f"{parent}/")]

    def by_display_name(self, app: str, collection: str, title: str) -> Json:
        """Return the resource with this display name. If there is none, make one up without storing it."""
        found = (each for each in self.under(f"{app}/{collection}") if each.get("displayName") == title)
        return next(found, {"name": f"{app}/{collection}/{crc32(title.encode()):x}", "displayName": title})

    def put(self, resource: Json, time: float) -> Json:
        """Store a resource with a new etag and update time, without a changelog entry."""
        name = resource["name"]
        now = timestamp(time)
        stamps = {"updateTime": now, "etag": _etag(next(self._etag_numbers))}
        stored: Json = {"createTime": now} | as_stored(kind_of(name), resource) | stamps
        # A tool takes its display name from its definition, such as `pythonFunction.name`.
        if kind_of(name) == "Tool":
            for value in list(stored.values()):
                if title := string_at(value, "name"):
                    stored["displayName"] = title
        self._stored[name] = stored
        return stored

    def create(self, resource: Json, author: str, time: float) -> Entry:
        """Store a new resource, and return the changelog entry."""
        name = resource["name"]
        self._check_unlocked(name)
        if name in self._stored:
            raise Refusal(409, f"{name} already exists.", "ALREADY_EXISTS", cause="circumstance")
        return self._log(name, before=None, after=self.put(resource, time), author=author, time=time)

    def update(self, resource: Json, author: str, time: float) -> Entry:
        """Replace a resource, and return the changelog entry."""
        name = resource["name"]
        before = self.require(name)
        if name != app_of(name) or resource.get("locked"):  # an app can always be unlocked
            self._check_unlocked(name)
        return self._log(name, before, self.put(resource, time), author, time)

    def delete(self, name: str, author: str, time: float) -> Entry:
        """Delete a resource, and return the changelog entry.

        As with the API's `force`, it is also removed from other resources' lists.
        """
        before = self.require(name)
        changed = []
        self._check_unlocked(name)
        self._stored.pop(name, None)
        for other in self._referring_to(name):
            lists = {key: value for key, value in other.items() if isinstance(value, list) and name in value}
            stripped = {key: [item for item in value if item != name] for key, value in lists.items()}
            if stripped:
                changed.append(self.put(other | stripped, time))
        return self._log(name, before, after=None, author=author, time=time, changed=changed)

    def _check_unlocked(self, name: str) -> None:
        if self.require(app_of(name)).get("locked"):
            raise Refusal(400, "The app is locked for changes.", "FAILED_PRECONDITION", cause="circumstance")

    def _referring_to(self, name: str) -> list[Json]:
        others = [self.require(app_of(name)), *self.under(app_of(name))]
        return [other for other in others if other["name"] != name and f'"{name}"' in json.dumps(other)]

    def _log(
        self,
        name: str,
        before: Json | None,
        after: Json | None,
        author: str,
        time: float,
        changed: list[Json] | None = None,
    ) -> Entry:
        """Add a changelog entry. `changed` are the other resources that a delete modified."""
        # An entry lists other affected resources as its dependents. A switch decides which are listed.
        dependents = changed if changed and self._switches.dependents != "never" else []
        if self._switches.dependents == "always" and not dependents:
            dependents = self._referring_to(name) or [self.require(app_of(name))]
        return self._changelog.add(time, author, name, before, after, dependents)


def _etag(version: int) -> str:
    return b64encode(version.to_bytes(8)).decode()
