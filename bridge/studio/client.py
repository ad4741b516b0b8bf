"""Calls the CX Agent Studio API to read and change an app.

Each method raises GoogleError when it fails, and none retries. `app` is the app's full resource name.

An app's editable state is its draft. A version is a saved snapshot of the draft, and a deployment serves a
version to customers. The changelog has an entry for each change, which includes the resource's JSON before
and after (its "sides"). A head is an entry without those. Methods that read a whole snapshot count its memory
against a `Claim` (see base/memory.py).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from bridge.base import overlap
from bridge.base.deadline import CALL_SECONDS
from bridge.base.errors import GoogleError
from bridge.base.memory import Claim
from bridge.base.runtime import Runtime
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.base.wire import Model, read_as, timestamp
from bridge.studio.agent import AgentTurn
from bridge.studio.resources import AppDeployment, Entry, EntryHead, EvaluationRun, Named
from bridge.studio.versions import SNAPSHOT_COLLECTIONS, AppSnapshot, AppVersion, read_claimed

API = "https://ces.googleapis.com/v1beta"
HEADS_PER_PAGE = 1000
VERSIONS_PER_PAGE = 200
RESOURCES_PER_PAGE = 100
MAX_PAGES = 100
AGENT_SECONDS = 38  # the time allowed for the app's agent to reply

# Google's `fields` parameter leaves out the sides of each entry, which can be megabytes.
_HEAD_FIELDS = (
    "nextPageToken,changelogs(name,author,resource,resourceType,displayName,action,createTime,sequenceNumber)"
)
_VERSION_FIELDS = "name,displayName,createTime"  # this leaves out the snapshot, which is large


class Studio:
    """A client for an app's resources, changelog, versions, deployments and evaluations."""

    def __init__(self, transport: Transport, runtime: Runtime) -> None:
        self._transport, self._runtime = transport, runtime

    def changelog(self, app: str, since: float, until: float | None = None) -> list[EntryHead]:
        """List the entries made after `since` and up to `until`, oldest first, without their sides.

        Google doesn't document the order of its list, so the whole period is read and then sorted.
        """
        heads: dict[str, EntryHead] = {}  # by id, since a new entry can shift an old one to the next page
        token = ""
        for _ in range(MAX_PAGES):
            page, token = self.changelog_page(app, since, until, token)
            heads |= {head.id: head for head in page}
            if not token:
                return sorted(heads.values(), key=lambda head: head.order)
        raise GoogleError(code=413, status="TOO_MANY_PAGES")

    def changelog_page(
        self, app: str, since: float, until: float | None = None, token: str = ""
    ) -> tuple[list[EntryHead], str]:
        """Return one page of `changelog`, in no known order, and the next page's token if there is one."""
        period = f'create_time > "{timestamp(since)}"'
        if until is not None:
            period += f' AND create_time <= "{timestamp(until)}"'
        query = {"filter": period, "orderBy": "create_time", "fields": _HEAD_FIELDS}
        if token:
            query["pageToken"] = token
        page = self.page(app, "changelogs", pageSize=str(HEADS_PER_PAGE), **query)
        heads = [read_as(EntryHead, each) for each in page.get("changelogs", ())]
        return heads, page.get("nextPageToken", "")

    def latest_edits(self, app: str, count: int) -> list[EntryHead]:
        """List the heads of the app's latest `count` edits, newest first."""
        listed = self._list(
            app, "changelogs", EntryHead, page_size=100, orderBy="create_time desc", fields=_HEAD_FIELDS
        )
        edits = list(islice((head for head in listed if head.is_edit), count))
        if len(edits) == count:
            # Google may not honour `orderBy`. But the latest edits can't be older than the oldest of these,
            # so read everything since then.
            since = min(head.time for head in edits) - 1  # a second earlier, since `since` is exclusive
            edits = [head for head in self.changelog(app, since) if head.is_edit]
        return sorted(edits, key=lambda head: head.order, reverse=True)[:count]

    def deployment_changes(self, app: str) -> list[EntryHead]:
        """List the entries about the app's deployments, newest first, without their sides."""
        only = 'resource_type:"Deployment"'
        heads = self._list(app, "changelogs", EntryHead, HEADS_PER_PAGE, filter=only, fields=_HEAD_FIELDS)
        by_id = {head.id: head for head in heads}  # an entry can appear on two pages
        return sorted(by_id.values(), key=lambda head: head.order, reverse=True)

    def entry(self, app: str, entry: str) -> Entry:
        """Read one changelog entry, with its sides."""
        return read_as(Entry, self.get(f"{app}/changelogs/{entry}"))

    def page(self, app: str, collection: str, **query: str) -> Json:
        """Read one page of a collection, as Google sends it."""
        return self._call("GET", f"{app}/{collection}", **query)

    def deployments(self, app: str) -> Iterator[AppDeployment]:
        """List the app's deployments."""
        return self._list(app, "deployments", AppDeployment, page_size=1000)

    def deployment(self, app: str, deployment: str) -> AppDeployment:
        """Read one deployment."""
        return read_as(AppDeployment, self.get(f"{app}/deployments/{deployment}"))

    def serve(self, app: str, deployment: str, version: str) -> None:
        """Make a deployment serve a version. Nothing else about the deployment changes."""
        values = {"appVersion": f"{app}/versions/{version}"}
        self.patch(f"{app}/deployments/{deployment}", values, ["appVersion"])

    def save_version(self, app: str, title: str, description: str) -> AppVersion:
        """Save the draft as a version. If it hasn't changed, Google returns the earlier version instead."""
        body = {"displayName": title, "description": description}
        return read_as(AppVersion, self._call("POST", f"{app}/versions", body, fields=_VERSION_FIELDS))

    def version(self, app: str, version: str) -> AppVersion:
        """Read a version's name, title and time, without its content."""
        return read_as(AppVersion, self._call("GET", f"{app}/versions/{version}", fields=_VERSION_FIELDS))

    def count_versions(self, app: str) -> int:
        """Return how many versions the app has."""
        pages = self._pages(app, "versions", VERSIONS_PER_PAGE, fields="nextPageToken,appVersions(name)")
        return sum(len(page.get("appVersions", ())) for page in pages)

    def snapshot(self, app: str, version: str, claim: Claim) -> AppSnapshot:
        """Read the resources in a version. Raises TooLarge if there isn't enough memory for them."""
        content = self._get_large(f"{app}/versions/{version}", claim).get("snapshot")
        if not content:
            # An empty snapshot would look as if all had been deleted.
            raise GoogleError(code=None, status="UNREADABLE_REPLY")
        resources = [content.get("app", {}) | {"name": app}]
        for collection in SNAPSHOT_COLLECTIONS:
            resources += content.get(collection, ())
        return AppSnapshot(tuple(resources))

    def snapshots(self, app: str, versions: Sequence[str], claim: Claim) -> list[AppSnapshot]:
        """Read several versions at the same time, as `snapshot` reads one."""
        return overlap.each(self._runtime, partial(self.snapshot, app, claim=claim), versions)

    def draft(self, app: str, claim: Claim) -> AppSnapshot:
        """Read the resources in the app's draft. Raises TooLarge if there isn't enough memory for them."""

        def read(collection: str) -> list[Json]:
            if not collection:  # "" stands for the app resource itself
                return [self._get_large(app, claim) | {"name": app}]
            pages = self._pages(app, collection, RESOURCES_PER_PAGE, claim)
            return [each for page in pages for each in page.get(collection, ())]

        by_collection = overlap.each(self._runtime, read, ("", *SNAPSHOT_COLLECTIONS))  # read concurrently
        return AppSnapshot(tuple(chain.from_iterable(by_collection)))

    def evaluations(self, app: str) -> Iterator[Named]:
        """List the app's evaluations, without their conversations and results."""
        fields = "nextPageToken,evaluations(name,displayName)"
        return self._list(app, "evaluations", Named, page_size=1000, fields=fields)

    def start_run(self, app: str, version: str, evaluations: Sequence[str], title: str) -> str:
        """Start evaluations on a version, with stubs in place of the tools that have them.

        Returns the run's id, or "" if Google's reply lacks it.
        """
        body = {
            "appVersion": f"{app}/versions/{version}",
            "evaluations": list(evaluations),
            "displayName": title,
            "config": {"toolCallBehaviour": "FAKE"},
        }
        operation = self._call("POST", f"{app}:runEvaluation", {"app": app, **body})
        run_name = str(operation.get("metadata", {}).get("evaluationRun", ""))
        return run_name.rpartition("/")[2]

    def named(self, app: str, collection: str) -> Iterator[Named]:
        """List one of the app's collections, such as `tools` or `agents`."""
        return self._list(app, collection, Named, page_size=100)

    def runs(self, app: str, limit: int) -> Iterator[EvaluationRun]:
        """List up to `limit` evaluation runs, the most recently updated first."""
        return islice(self._list(app, "evaluationRuns", EvaluationRun, page_size=limit), limit)

    def run(self, app: str, run: str) -> EvaluationRun:
        """Read one evaluation run."""
        return read_as(EvaluationRun, self.get(f"{app}/evaluationRuns/{run}"))

    def say(self, session: str, text: str) -> AgentTurn:
        """Send a message to the app's draft agent, with tool fakes, and return its reply.

        The call has no idempotency key, so repeating it would make a second turn.
        """
        body = {"config": {"useToolFakes": True}, "inputs": [{"text": text}]}
        return read_as(AgentTurn, self._call("POST", f"{session}:runSession", body, AGENT_SECONDS))

    def get(self, name: str) -> Json:
        """Read any resource, as Google sends it."""
        return self._call("GET", name)

    def patch(self, name: str, values: Json, mask: Sequence[str]) -> None:
        """Update the fields in the update mask. A field that is in `mask` but not in `values` is cleared."""
        self._call("PATCH", name, values, updateMask=",".join(mask))

    def _list(
        self, app: str, collection: str, model: type[Model], page_size: int, **query: str
    ) -> Iterator[Model]:
        for page in self._pages(app, collection, page_size, None, **query):
            yield from (read_as(model, each) for each in page.get(collection, ()))

    def _pages(
        self, app: str, collection: str, page_size: int, claim: Claim | None = None, /, **query: str
    ) -> Iterator[Json]:
        path, query = f"{app}/{collection}", {"pageSize": str(page_size), **query}
        for _ in range(MAX_PAGES):
            page = self._get_large(path, claim, **query) if claim else self._call("GET", path, **query)
            yield page
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]
        raise GoogleError(code=413, status="TOO_MANY_PAGES")

    def _get_large(self, path: str, claim: Claim, /, **query: str) -> Json:
        call = _call_to("GET", path, body=None, seconds=CALL_SECONDS, query=query)
        return self._transport.call(replace(call, read=partial(read_claimed, claim)))

    def _call(
        self, method: str, path: str, body: Json | None = None, seconds: float = CALL_SECONDS, /, **query: str
    ) -> Json:
        return self._transport.call(_call_to(method, path, body, seconds, query))


def _call_to(method: str, path: str, body: Json | None, seconds: float, query: dict[str, str]) -> Call:
    headers = {"x-goog-user-project": path.split("/")[1]}  # charge the quota to the app's project
    return Call(method, f"{API}/{path}", body, query, headers, seconds=seconds)
