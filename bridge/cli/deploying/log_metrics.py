"""The log-based metrics that the dashboard draws, as deploy/terraform/data/metrics.json defines them."""

from collections.abc import Callable
from functools import partial

from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.callers import list_all
from bridge.cli.deploying.data import fill_in, read_data
from bridge.cli.deploying.waiting import once_enabled

_TEMPLATES = read_data("metrics.json")


def wanted_metrics(log_filter: str) -> dict[str, Json]:
    """Return each metric by its name, for the service whose log lines the filter selects."""
    return dict(fill_in(_TEMPLATES, log_filter=log_filter))


def metric_changes(operator: Transport, project_id: str, wanted: dict[str, Json]) -> list[Callable[[], Json]]:
    """Return the API calls, not yet made, that create or update the wanted metrics and delete our others.

    A metric is updated in place, since deleting it would also delete its history.
    """
    collection = f"https://logging.googleapis.com/v2/projects/{project_id}/metrics"
    listed = once_enabled(partial(list_all, operator, Call("GET", collection), "metrics"))
    existing = {each["name"]: each for each in listed if each["name"] in _TEMPLATES}
    calls = [
        Call("PUT", f"{collection}/{name}", {"name": name, **metric})
        for name, metric in wanted.items()
        if name not in existing or _essentials(existing[name]) != _essentials(metric)
    ]
    calls += [Call("DELETE", f"{collection}/{name}") for name in existing if name not in wanted]
    return [partial(once_enabled, partial(operator.call, call)) for call in calls]


def _essentials(metric: Json) -> list[object]:
    """Return the fields that decide what a metric records. The rest, which Google alters, are ignored."""
    return [metric.get(field) for field in ("filter", "labelExtractors", "valueExtractor", "bucketOptions")]
