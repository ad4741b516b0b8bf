"""Fakes the CX Agent Studio API apart from its assistant, and lets tests act as people in the console.

An app has resources (agents, tools and so on), whose current state is called the draft. It also has saved
versions, evaluation runs, and a changelog with an entry for each change.

`switches` are options with which a test sets permissions and chooses behaviours that Google doesn't document.
A `Refusal` with `cause="circumstance"` is an error that even a correct client can get. `call.space` is the
resource name in the request's path.
"""

import re
from collections import deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Never

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.paging import page
from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Json, Refusal, Reply, Request
from bridge.sandbox.identity.oauth import PROJECT_ID, PROJECT_NUMBER
from bridge.sandbox.studio import masks
from bridge.sandbox.studio.agent import Agent, AgentReply, Sessions
from bridge.sandbox.studio.changelog import Changelog, Entry
from bridge.sandbox.studio.encoding import with_named_enums
from bridge.sandbox.studio.evaluating import Evaluating
from bridge.sandbox.studio.kinds import (
    APP,
    COLLECTIONS,
    app_of,
    check_given,
    fields_of,
    kind_of,
    with_projects_replaced,
)
from bridge.sandbox.studio.queries import changelog_filter, ordered, partial_response
from bridge.sandbox.studio.resources import Resources
from bridge.sandbox.studio.runs import Ending, Results, Run, Runs
from bridge.sandbox.studio.switches import StudioSwitches
from bridge.sandbox.studio.versions import Versions

COLLEAGUE = "colleague@example.com"

# The switch that lists who may call a method. It is looked up by the method's verb, and then by its
# collection.
_RIGHTS = {
    "patch": "may_patch",
    "runSession": "may_run_sessions",
    "runEvaluation": "may_run_evaluations",
    "create": "may_save_versions",
    "versions": "may_read_versions",
    "changelogs": "may_read_changelogs",
    "deployments": "may_read_deployments",
    **dict.fromkeys(("tools", "toolsets"), "may_read_tools"),
    **dict.fromkeys(("evaluations", "evaluationRuns"), "may_read_runs"),
}
_CHANGELOG_ORDERS = {"newest_first": "create_time desc", "oldest_first": "create_time", "by_name": "name"}


@dataclass(frozen=True)
class Patch:
    """The record of a patch that took effect through the API."""

    time: float
    caller: str
    name: str
    mask: list[str]  # in camelCase
    before: Json
    after: Json
    etag: str  # the etag that the client sent


def permission_for(method: str) -> str:
    """Return the IAM permission that one of the fake's methods needs."""
    collection, _, verb = method.partition(".")
    kind = "appVersions" if collection == "versions" else collection
    return f"ces.{kind}.{'update' if verb == 'patch' else verb}"


def _route(name: str, verb: str, path: str, *parameters: str) -> Route:
    return Route(name, verb, re.compile(f"/v1beta/{path}"), frozenset(parameters))


def _list_route(collection: str) -> Route:
    parameters = ["pageSize", "pageToken", "orderBy"]
    if collection != "deployments":
        parameters.append("filter")
    return _route(f"{collection}.list", "GET", f"({APP})/{collection}", *parameters)


class FakeStudio(Service[Never]):
    """Holds apps with their resources, changelogs, versions and evaluation runs.

    `apps.get` and `evaluationRuns.get` are routes of the fake assistant, which passes them to `answer`.
    """

    scopes = frozenset({"https://www.googleapis.com/auth/ces", CLOUD_SCOPE})
    routes = (
        _route("apps.patch", "PATCH", f"({APP})", "updateMask"),
        *(_route(f"{c}.patch", "PATCH", f"({APP}/{c}/[^/:]+)", "updateMask") for c in COLLECTIONS),
        *(_route(f"{c}.get", "GET", f"({APP}/{c}/[^/:]+)") for c in (*COLLECTIONS, "changelogs", "versions")),
        *(_list_route(c) for c in (*COLLECTIONS, "changelogs", "evaluationRuns", "versions")),
        _route("sessions.runSession", "POST", f"({APP}/sessions/[^/:]+):runSession"),
        _route("versions.create", "POST", f"({APP})/versions"),
        _route("apps.runEvaluation", "POST", f"({APP}):runEvaluation"),
    )

    def __init__(
        self, clock: Clock, switches: StudioSwitches | None = None, check_token: TokenCheck | None = None
    ) -> None:
        super().__init__(clock, check_token)
        self._switches = switches or StudioSwitches()
        self._changelog = Changelog(self._switches)
        self._recent_writes: deque[float] = deque()
        self._recent_reads: deque[float] = deque()
        self.resources = Resources(self._changelog, self._switches)
        self.patches: list[Patch] = []  # the successful patches made through the API
        self.runs = Runs(self.resources, self._changelog, self._switches)
        self._sessions = Sessions(self.resources, self._switches)
        self.versions = Versions(self.resources, self._switches)
        self.evaluating = Evaluating(self.resources, self.versions, self.runs, self._switches)
        self.said = self._sessions.said
        self.agent: Agent = lambda app, session, text: AgentReply(f"You said: {text}")
        self.project_numbers = {PROJECT_ID: PROJECT_NUMBER}
        # The fake assistant sets these hooks. `catch_up` applies its scripted edits that have become due, and
        # `check_access` applies its access rules.
        self.catch_up: Callable[[], None] = lambda: None
        self.check_access: Callable[[Call], None] = lambda call: None

    @property
    def switches(self) -> StudioSwitches:
        """The fake's switches, whose fields may be changed at any time."""
        return self._switches

    def serves(self, request: Request) -> bool:
        """Return whether the request is for one of this fake's routes."""
        return any(each.verb == request.method and each.path.fullmatch(request.path) for each in self.routes)

    # State that tests inspect

    def resource(self, name: str) -> Json | None:
        """Return a copy of a resource, or None if it doesn't exist."""
        self.catch_up()
        return deepcopy(self.resources.find(name))

    @property
    def entries(self) -> list[Entry]:
        """Every changelog entry, oldest first, including those that the API doesn't show yet."""
        self.catch_up()
        return self._changelog.entries

    # Actions of people in the console. These raise a Refusal if the console would refuse.

    def seed(self, *resources: Json) -> None:
        """Store resources as if they had always existed, without changelog entries."""
        for resource in resources:
            self._prepare(resource["name"], resource)
            self.resources.put(resource, self.clock())

    def create(self, resource: Json, author: str = COLLEAGUE) -> Entry:
        """Create a resource, and return its changelog entry."""
        self._prepare(resource["name"], resource)
        return self.resources.create(resource, author, self.clock())

    def edit(self, name: str, fields: Json, author: str = COLLEAGUE) -> Entry:
        """Replace top-level fields of a resource, and return the changelog entry. None clears a field."""
        self._prepare(name, fields)
        return self.resources.update(self.resources.require(name) | fields, author, self.clock())

    def delete(self, name: str, author: str = COLLEAGUE) -> Entry:
        """Delete a resource, and return its changelog entry."""
        self._prepare(name, fields={})
        return self.resources.delete(name, author, self.clock())

    def save_version(self, app: str, title: str, author: str = COLLEAGUE, *, hidden: bool = False) -> Entry:
        """Save the draft as a new version. Lists omit `hidden` versions, which evaluation runs create."""
        self.catch_up()
        self.versions.add(app, {"displayName": title}, author, self.clock(), hidden=hidden)
        return self.entries[-1]

    def start_run(self, app: str, *, by: str = COLLEAGUE, title: str = "", ago: float = 0.0) -> Run:
        """Start an evaluation run, `ago` seconds in the past."""
        self.catch_up()
        return self.runs.start(app, by, title, self.clock() - ago)

    def finish_run(
        self,
        app: str,
        results: Results,
        *,
        run: Run | None = None,
        state: Ending = "COMPLETED",
        by: str = COLLEAGUE,
        title: str = "",
        ago: float = 0.0,
        error_type: str = "RUNTIME_FAILURE",
    ) -> Run:
        """End an evaluation run with these results, `ago` seconds in the past.

        Without `run`, this ends the app's oldest unfinished run. If there is none, a run is started first.
        """
        run = run or self.runs.running(app) or self.start_run(app, by=by, title=title, ago=ago)
        self.runs.finish(run, results, state, self.clock() - ago, error_type)
        return run

    def _prepare(self, name: str, fields: Json) -> None:
        """Validate a test's fields, and apply the assistant's due edits so that changes stay in order."""
        check_given(name, fields)
        self.catch_up()

    # Calls

    def answer(self, call: Call) -> Json:
        """Check the caller's rights and quota, carry out the call, and return the reply's body."""
        self.catch_up()
        self.evaluating.advance(call.time)
        collection, _, verb = call.method.partition(".")
        # A request may name a project by its number, but resources are stored under the project's id.
        ids = {number: project for project, number in self.project_numbers.items()}
        name: str = with_projects_replaced(call.space, ids)
        self.check_right(call.caller, call.method, name)
        if verb == "runSession":
            request = _body_of(call, "RunSessionRequest", ids)
            return self.with_project_names(self._sessions.run(call, name, request, self.agent))
        self._charge_quota(call, is_write=call.request.method != "GET")
        if verb == "patch":
            body = self._patch(call, name, _body_of(call, kind_of(name), ids))
        elif verb == "create":
            body = self._save_version(call, name, _body_of(call, "AppVersion", ids))
        elif verb == "runEvaluation":
            body = self.evaluating.start(call, name, _body_of(call, "RunEvaluationRequest", ids))
        elif verb == "list":
            body = self._list(call, name, collection)
        else:
            body = self._get(call, name, collection)
        body = partial_response(body, call.request.query.get("fields", ""))
        return self.with_project_names(body, in_changelog=collection == "changelogs")

    def check_right(self, caller: str, method: str, name: str) -> None:
        """Raise a 403 `Refusal` unless the switches let this caller use this method."""
        collection, _, verb = method.partition(".")
        switch = _RIGHTS.get(verb) or _RIGHTS.get(collection, "may_read_resources")
        callers = getattr(self._switches, switch)
        read_only = verb == "patch" and app_of(name) in self._switches.read_only_apps
        if read_only or (callers is not None and caller not in callers):
            raise Refusal(
                403, f"Permission '{permission_for(method)}' denied on {name}.", cause="circumstance"
            )

    def with_project_names(self, body: Json, in_changelog: bool = False) -> Json:
        """Return a copy of a reply that names the project by id or by number, as the switch says."""
        choice = self._switches.project_in_names
        by_number = choice == "number" or (in_changelog and choice == "number_in_changelogs")
        copy: Json = with_projects_replaced(body, self.project_numbers if by_number else {})
        return copy

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        self.check_access(call)
        return Reply(200, self.answer(call))

    def _charge_quota(self, call: Call, is_write: bool) -> None:
        recent = self._recent_writes if is_write else self._recent_reads
        limit = self._switches.writes_per_minute if is_write else self._switches.reads_per_minute
        while recent and recent[0] <= call.time - 60:
            recent.popleft()
        if len(recent) >= limit:
            raise Refusal(429, f"Quota exceeded: {limit} such calls a minute.", cause="circumstance")
        recent.append(call.time)

    def _readable(self, call: Call, app: str, collection: str) -> list[Json]:
        """Return the items of an app's collection that the API shows at the time of the call."""
        if collection == "changelogs":
            return self._changelog.readable(app, call.time)
        if collection == "evaluationRuns":
            return self.runs.of(app, in_list=call.method.endswith(".list"))
        return self.resources.under(f"{app}/{collection}")

    def _get(self, call: Call, name: str, collection: str) -> Json:
        found = (each for each in self._readable(call, app_of(name), collection) if each["name"] == name)
        resource = next(found, {}) or self.resources.require(name)
        return self.versions.with_snapshot(resource) if collection == "versions" else _as_read(resource)

    def _list(self, call: Call, app: str, collection: str) -> Json:
        switches, query = self._switches, call.request.query
        items = self._readable(call, app, collection)
        of_evaluations = collection in ("evaluations", "evaluationRuns")
        order = "update_time" if of_evaluations else "name"
        if collection == "changelogs":
            items = list(filter(changelog_filter(query.get("filter", ""), switches), items))
            order = _CHANGELOG_ORDERS[switches.changelog_order]
        elif query.get("filter"):
            raise Refusal(501, "The sandbox imitates only the filters of changelogs.")
        items = [each for each in items if each["name"] not in self.versions.hidden]
        items = ordered(items, query.get("orderBy") or order, of_evaluations)
        size = switches.page_size
        found, more = page(
            items, call.request, default_size=size, max_size=size, empty_first=switches.empty_first_page
        )
        if collection == "versions" and switches.snapshots_in_list:
            found = [self.versions.with_snapshot(each) for each in found]
        key = "appVersions" if collection == "versions" else collection
        if not found:  # Google omits an empty list
            return more
        return {key: [_as_read(each) for each in found]} | more

    def _save_version(self, call: Call, app: str, body: Json) -> Json:
        schemas("ces.v1beta").check("AppVersion", body)
        fields: Json = {key: body[key] for key in ("displayName", "description") if key in body}
        return self.versions.with_snapshot(self.versions.save(app, fields, call.caller, call.time))

    def _patch(self, call: Call, name: str, body: Json) -> Json:
        kind = kind_of(name)
        schemas("ces.v1beta").check(kind, body)
        paths = masks.paths_in(call.request.query.get("updateMask", ""), kind, self._switches)
        before = self.resources.require(name)
        etag = body.get("etag", "")
        is_stale = etag not in ("", before["etag"])
        # A stale etag normally gets a 409. For kinds whose etag is output-only, a switch decides.
        on_stale = self._switches.stale_app_etag if fields_of(kind)["etag"].get("readOnly") else "409"
        if is_stale and on_stale != "ignored":
            status = "ABORTED" if on_stale == "409" else "FAILED_PRECONDITION"
            raise Refusal(int(on_stale), "The etag is not the resource's.", status, cause="circumstance")
        if kind == "Deployment" and "appVersion" in paths and body.get("appVersion"):
            self.versions.check_usable(app_of(name), body["appVersion"])
        self.resources.update(masks.patched(before, body, paths, kind), call.caller, call.time)
        after = self.resources.require(name)
        self.patches.append(Patch(call.time, call.caller, name, paths, before, after, etag))
        return after


def _body_of(call: Call, kind: str, project_ids: dict[str, str]) -> Json:
    """Return the request's body with enums by name and projects by id. Google takes either form of both."""
    body: Json = with_projects_replaced(call.request.body, project_ids)
    return with_named_enums(kind, body) if isinstance(body, dict) else body


def _as_read(resource: Json) -> Json:
    """Return a resource without the field that Google omits from get and list responses."""
    # In recordings of the real API, a deployment has an etag only in the reply to a patch.
    hidden = {"Deployment": "etag", "EvaluationRun": "updateTime"}.get(kind_of(resource["name"]))
    return {key: value for key, value in resource.items() if key != hidden}
