"""Calls to CX Agent Studio about an app. Each raises GoogleError when it fails, and none is retried."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bridge.base.deadline import CALL_SECONDS
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.base.wire import Model, read_as, timestamp
from bridge.studio.agent import AgentTurn
from bridge.studio.resources import AppDeployment, Entry, EntryHead, EvaluationRun, Named

API = "https://ces.googleapis.com/v1beta"
HEADS_A_PAGE = 1000
MOST_PAGES = 100
AGENT_SECONDS = 38

# Google's `fields` parameter leaves out the sides of each entry, which can be megabytes.
_HEAD_FIELDS = (
    "nextPageToken,changelogs(name,author,resource,resourceType,displayName,action,createTime,sequenceNumber)"
)


class Studio:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def changelog(self, app: str, since: float, until: float | None = None) -> list[EntryHead]:
        """List the entries made after `since` and up to `until`, oldest first, without their sides.

        Google doesn't document the order of its list, so the whole period is read and then sorted.
        """
        heads: dict[str, EntryHead] = {}  # by id, since a new entry can shift an old one to the next page
        token = ""
        for _ in range(MOST_PAGES):
            page, token = self.changelog_page(app, since, until, token)
            heads |= {head.id: head for head in page}
            if not token:
                return sorted(heads.values(), key=lambda head: head.order)
        raise GoogleError(413, "TOO_MANY_PAGES")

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
        page = self.page(app, "changelogs", pageSize=str(HEADS_A_PAGE), **query)
        return [read_as(EntryHead, each) for each in page.get("changelogs", ())], page.get(
            "nextPageToken", ""
        )

    def latest_edits(self, app: str, count: int) -> list[EntryHead]:
        """List the app's latest edits, newest first, without their sides."""
        listed = self._list(
            app, "changelogs", EntryHead, 100, orderBy="create_time desc", fields=_HEAD_FIELDS
        )
        edits = list(islice((head for head in listed if head.is_edit), count))
        if len(edits) == count:
            # Whatever order Google used, the latest edits are no older than the oldest of these.
            since = min(head.time for head in edits) - 1
            edits = [head for head in self.changelog(app, since) if head.is_edit]
        return sorted(edits, key=lambda head: head.order, reverse=True)[:count]

    def entry(self, app: str, entry: str) -> Entry:
        """Read one changelog entry, with its sides."""
        return read_as(Entry, self.get(f"{app}/changelogs/{entry}"))

    def page(self, app: str, collection: str, **query: str) -> Json:
        """Read one page of a collection, as Google sends it."""
        return self._call("GET", f"{app}/{collection}", **query)

    def deployments(self, app: str) -> Iterator[AppDeployment]:
        return self._list(app, "deployments", AppDeployment, 1000)

    def named(self, app: str, collection: str) -> Iterator[Named]:
        return self._list(app, collection, Named, 100)

    def runs(self, app: str, most: int) -> Iterator[EvaluationRun]:
        """The last updated first."""
        return islice(self._list(app, "evaluationRuns", EvaluationRun, most), most)

    def run(self, app: str, run: str) -> EvaluationRun:
        return read_as(EvaluationRun, self.get(f"{app}/evaluationRuns/{run}"))

    def say(self, session: str, text: str) -> AgentTurn:
        """To the app's draft agent. There is no idempotency key, so a repeat would be a second turn."""
        body = {"config": {"useToolFakes": True}, "inputs": [{"text": text}]}
        return read_as(AgentTurn, self._call("POST", f"{session}:runSession", body, AGENT_SECONDS))

    def get(self, name: str) -> Json:
        return self._call("GET", name)

    def patch(self, name: str, values: Json, mask: Sequence[str]) -> None:
        """A field in the mask that has no value is cleared."""
        self._call("PATCH", name, values, updateMask=",".join(mask))

    def _list(self, app: str, what: str, model: type[Model], size: int, **query: str) -> Iterator[Model]:
        for _ in range(MOST_PAGES):
            page = self._call("GET", f"{app}/{what}", pageSize=str(size), **query)
            yield from (read_as(model, each) for each in page.get(what, ()))
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]
        raise GoogleError(413, "TOO_MANY_PAGES")

    def _call(
        self, method: str, path: str, body: Json | None = None, seconds: float = CALL_SECONDS, /, **query: str
    ) -> Json:
        headers = {"x-goog-user-project": path.split("/")[1]}
        return self._transport.call(Call(method, f"{API}/{path}", body, query, headers, seconds=seconds))
