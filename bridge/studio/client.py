"""Calls about an app. Each fails with GoogleError, and none repeats itself."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bridge.base.deadline import CALL_SECONDS
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.base.wire import Model, read_as, timestamp
from bridge.studio.agent import AgentTurn
from bridge.studio.resources import AppDeployment, Entry, EvaluationRun, Named

API = "https://ces.googleapis.com/v1beta"
ENTRIES_A_PAGE = 20  # each holds a resource twice
MOST_PAGES = 100
AGENT_SECONDS = 38


class Studio:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def changes_since(self, app: str, time: float) -> Iterator[Entry]:
        """Oldest first."""
        after = f'create_time > "{timestamp(time)}"'
        return self._list(app, "changelogs", Entry, ENTRIES_A_PAGE, filter=after, orderBy="create_time")

    def latest_changes(self, app: str) -> Iterator[Entry]:
        return self._list(app, "changelogs", Entry, ENTRIES_A_PAGE, orderBy="create_time desc")

    def entry(self, app: str, entry: str) -> Entry:
        return read_as(Entry, self.get(f"{app}/changelogs/{entry}"))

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
