"""Models the CX Agent Studio API's JSON: an app's resources, changelog entries and evaluation runs.

A resource's name is projects/P/locations/L/apps/A, followed by its path within the app, such as
agents/refunds. Google may give P as either the project's id or its number, so two names for the same resource
can differ, and the functions here allow for that.
"""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from pydantic import Field

from bridge.base.values import Json
from bridge.base.wire import Wire

_NAME = re.compile(
    r"projects/(?P<project>[^/]+)/(?P<location_and_app>locations/[^/]+/apps/[^/]+)/?(?P<path>.*)"
)
_SET_BY_GOOGLE = {"@type", "name", "etag", "createTime", "updateTime", "generatedSummary", "validationErrors"}
_SET_BY_GOOGLE |= {"deploymentCount", "predefinedVariableDeclarations", "readOnly", "invalid"}


def app_among(apps: Sequence[str], name: str) -> str | None:
    """Return the app that the resource belongs to, or None if it is none of these or that is unclear."""
    match = _NAME.fullmatch(name)
    if match is None:
        return None
    project = match["project"]
    candidates = [app for app in apps if app.endswith(f"/{match['location_and_app']}")]
    for app in candidates:
        if _project_of(app) == project:
            return app
    # A project's id and a project's number may be the same project, but two ids or two numbers can't be.
    possible = [app for app in candidates if _project_of(app).isdecimal() != project.isdecimal()]
    return possible[0] if len(possible) == 1 else None


def _project_of(name: str) -> str:
    return name.split("/")[1]


def path_of(name: str) -> str:
    """Return a resource's path within its app, such as `agents/refunds`. The app's own is empty."""
    match = _NAME.fullmatch(name)
    return match["path"] if match else name


def set_by_google(resource: str) -> set[str]:
    """Return a resource's read-only top-level fields. For a tool, they include the display name."""
    read_only = set(_SET_BY_GOOGLE)
    if path_of(resource).startswith("tools/"):
        read_only.add("displayName")
    return read_only


def relative(text: str, resource: str) -> str:
    """Replace each full name in `text` with its path, if it is in the same app as `resource`."""
    match = _NAME.fullmatch(resource)
    return re.sub(rf"projects/[\w.:-]+/{re.escape(match['location_and_app'])}/", "", text) if match else text


def same(one: object, other: object, resource: str) -> bool:
    """Return whether two values of a resource are equal, apart from how they spell its project."""
    first, second = (relative(json.dumps(value, sort_keys=True), resource) for value in (one, other))
    return first == second


class EntryHead(Wire):
    """A changelog entry without the resource's content: who changed which resource, and when."""

    name: str
    author: str = ""
    resource: str = ""
    resource_type: str = ""
    display_name: str = ""
    action: str = ""
    create_time: datetime = datetime.fromtimestamp(0, UTC)
    sequence_number: int = 0

    @property
    def id(self) -> str:
        """The last segment of the entry's name."""
        return self.name.rpartition("/")[2]

    @property
    def path(self) -> str:
        """The changed resource's path within its app."""
        return path_of(self.resource)

    @property
    def verb(self) -> str:
        """The action in lower case, such as `create`, `update` or `delete`."""
        return self.action.lower()

    @property
    def time(self) -> float:
        """When the change was made, in Unix seconds."""
        return self.create_time.timestamp()

    @property
    def order(self) -> tuple[int, float]:
        """The key that sorts entries oldest first."""
        return self.sequence_number, self.time

    @property
    def is_edit(self) -> bool:
        """Whether the entry records a change to the app, and not just a run of evaluations."""
        return self.resource_type != "EvaluationRun"


class Entry(EntryHead):
    """A whole changelog entry. Its two sides are the resource before and after, and either may be missing."""

    original_resource: Json | None = None
    new_resource: Json | None = None
    dependent_resources: tuple[object, ...] = ()

    @property
    def sides(self) -> tuple[Json, Json] | None:
        """The resource before and after the change, or None unless both are known."""
        # A resource is `{}` before its creation and after its deletion. Any other empty side is unknown.
        old: Json = {}
        new: Json = {}
        if self.verb != "create":
            if not self.original_resource:
                return None
            old = self.original_resource
        if self.verb != "delete":
            if not self.new_resource:
                return None
            new = self.new_resource
        return old, new

    @property
    def changed_fields(self) -> tuple[str, ...]:
        """The writable top-level fields that differ between the sides."""
        old, new = self.sides or ({}, {})
        ignored = set_by_google(self.resource)
        keys = (key for key in old | new if key not in ignored)
        return tuple(key for key in keys if not same(old.get(key), new.get(key), self.resource))


class TrafficShare(Wire):
    """The share of a deployment's traffic that one version gets."""

    app_version: str = ""
    traffic_percentage: int = 0


class _Release(Wire):
    traffic_allocations: tuple[TrafficShare, ...] = ()


class _Experiment(Wire):
    version_release: _Release = _Release()


class AppDeployment(Wire):
    """A channel through which customers reach a version of the app."""

    name: str = ""
    display_name: str = ""
    app_version: str = ""
    experiment_config: _Experiment = _Experiment()

    @property
    def id(self) -> str:
        """The last segment of the deployment's name."""
        return self.name.rpartition("/")[2]

    @property
    def title(self) -> str:
        """The display name, or else the id."""
        return self.display_name or self.id

    @property
    def shares(self) -> tuple[TrafficShare, ...]:
        """How its traffic is divided among versions. This is empty if it isn't divided."""
        return self.experiment_config.version_release.traffic_allocations

    @property
    def is_split(self) -> bool:
        """Whether its traffic is divided among versions."""
        return bool(self.shares)

    @property
    def serves_draft(self) -> bool | None:
        """Whether the deployment serves the draft (the app's editable state) instead of a saved version.

        None if it names no version, since Google doesn't say what it serves then.
        """
        shares = [each.app_version for each in self.shares]
        versions = [version for version in (self.app_version, *shares) if version]
        # The version "-" means the draft.
        return any(version.endswith("/versions/-") for version in versions) if versions else None


class _Fake(Wire):
    enable_fake_mode: bool = False


class Named(Wire):
    """A tool, a toolset, an agent or an evaluation: its name, and the fields that say what it can call."""

    name: str = ""
    display_name: str = ""
    tool_fake_config: _Fake = _Fake()
    client_function: Wire | None = None
    system_tool: Wire | None = None
    remote_dialogflow_agent: Wire | None = None
    remote_a2a_agent: Wire | None = Field(default=None, alias="remoteA2aAgent")

    @property
    def title(self) -> str:
        """The display name, or else the id."""
        return self.display_name or self.name.rpartition("/")[2]


class Counts(Wire):
    """How many of a run's evaluations there are, and how they have ended so far."""

    total_count: int = 0
    completed_count: int = 0
    passed_count: int = 0
    failed_count: int = 0
    error_count: int = 0


class _RunError(Wire):
    error_type: str = ""


class EvaluationRun(Wire):
    """A run of evaluations, which are an app's tests. The state COMPLETED does not mean that they passed."""

    name: str = ""
    display_name: str = ""
    state: str = ""
    initiated_by: str = ""
    app_version: str = ""  # empty for a run on the draft
    error_info: _RunError = _RunError()
    create_time: datetime = datetime.fromtimestamp(0, UTC)
    progress: Counts = Counts()
    evaluation_run_summaries: dict[str, Counts] = Field(default_factory=dict)  # by evaluation

    @property
    def id(self) -> str:
        """The last segment of the run's name."""
        return self.name.rpartition("/")[2]
