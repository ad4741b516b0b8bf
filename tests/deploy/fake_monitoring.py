"""Cloud Monitoring's channels, uptime checks, alerting policies and dashboards, and log-based metrics."""

import json
import re

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import Refusal
from tests.deploy.cloud import PROJECT

# Each collection's API version, its schema there, and the field that holds its labels.
_COLLECTIONS = {
    "alertPolicies": ("v3", "AlertPolicy", "userLabels"),
    "uptimeCheckConfigs": ("v3", "UptimeCheckConfig", "userLabels"),
    "notificationChannels": ("v3", "NotificationChannel", "userLabels"),
    "dashboards": ("v1", "Dashboard", "labels"),
}
_METRICS = f"projects/{PROJECT}/metrics/"
_SEVERITIES = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]


def require(condition, code, message):
    if not condition:
        raise Refusal(code, message)


def paged(key, items, token, size):
    start = int(token or 0)
    more = {"nextPageToken": str(start + size)} if items[start + size :] else {}
    return {key: items[start : start + size], **more} if items else {}


def of_kind(cloud, kind):
    return [each for name, each in cloud.monitoring.items() if f"/{kind}/" in name]


def serve(cloud, request, kind, identifier):
    if kind == "metrics":
        return _serve_metrics(cloud, request, identifier)
    version, schema, labels_field = _COLLECTIONS[kind]
    _require_api(cloud, request, "monitoring", version)
    home, stored = f"projects/{PROJECT}/{kind}", cloud.monitoring
    if request.method == "GET":
        return paged(kind, of_kind(cloud, kind), request.query.get("pageToken"), 2)
    if request.method == "DELETE":
        others = json.dumps([each for each in stored.values() if each["name"] != home + identifier])
        require(f'{identifier[1:]}"' not in others.replace("\\", ""), 400, "An alerting policy refers to it.")
        del stored[home + identifier]
        return {}
    require(request.method == "POST", 404, "No such method.")
    require((PROJECT, f"monitoring.{kind}.create") not in cloud.lacks, 403, "Permission denied.")
    schemas(f"monitoring.{version}").check(schema, body := request.body)
    for key in body.get(labels_field, {}):
        require(re.fullmatch(r"[a-z][a-z0-9_-]*", key), 400, "Not a label's key.")
    if kind == "uptimeCheckConfigs":
        require(body["period"] in ("60s", "300s", "600s", "900s"), 400, "Not a period.")
        require(int(body["timeout"].removesuffix("s")) <= 60, 400, "The timeout is too long.")
        require(re.fullmatch(r"[\w.-]+", body["monitoredResource"]["labels"]["host"]), 400, "Not a host.")
    if kind == "alertPolicies":
        _check_policy(cloud, body)
    cloud.make("monitoring", len(cloud.made_at))
    name = f"{home}/{kind[0]}{len(cloud.made_at)}"
    stored[name] = {"name": name, **body}
    return stored[name]


def _require_api(cloud, request, api, version):
    require(request.headers["x-meant-for"] == f"{api}.googleapis.com", 404, "Another host serves this.")
    require(request.path.startswith(f"/{version}/"), 404, "Another version of the API has this.")
    require(not (refusal := cloud.api_refusal(api)), 403, refusal)


def _check_policy(cloud, body):
    require(set(body["notificationChannels"]) <= cloud.monitoring.keys(), 400, "No such channel.")
    on_logs = any("conditionMatchedLog" in each for each in body["conditions"])
    limited = "notificationRateLimit" in body.get("alertStrategy", {})
    require(on_logs == limited, 400, "A rate limit is for, and required by, a policy on logs.")
    require(len(body["conditions"]) == 1 or not on_logs, 400, "A policy on logs has one condition.")
    require(not on_logs or (PROJECT, "logging.notificationRules.create") not in cloud.lacks, 403, "Denied.")


def _serve_metrics(cloud, request, identifier):
    _require_api(cloud, request, "logging", "v2")
    if request.method == "GET":
        return paged("metrics", of_kind(cloud, "metrics"), request.query.get("pageToken"), 2)
    name = identifier.removeprefix("/")
    if request.method == "DELETE":
        require(cloud.monitoring.pop(_METRICS + name, None), 404, "No such metric.")
        return {}
    require(request.method == "PUT", 404, "No such method.")
    require((PROJECT, "logging.logMetrics.create") not in cloud.lacks, 403, "Permission denied.")
    schemas("logging.v2").check("LogMetric", body := request.body)
    require(body["name"] == name, 400, "The body names another metric.")
    descriptor = body["metricDescriptor"]
    labels = {label["key"] for label in descriptor.get("labels", [])}
    require(labels == body.get("labelExtractors", {}).keys(), 400, "Each label needs one extractor.")
    for field in ("valueExtractor", "bucketOptions"):
        is_distribution = descriptor["valueType"] == "DISTRIBUTION"
        require((field in body) == is_distribution, 400, f"{field} is for, and required by, a distribution.")
    output_only = {"type": f"logging.googleapis.com/user/{name}", "description": body["description"]}
    cloud.monitoring[_METRICS + name] = body | {"metricDescriptor": descriptor | output_only}
    return cloud.monitoring[_METRICS + name]


def log_entry(resource, line):
    """Return a log line's fields as Cloud Logging's filters name them."""
    payload = {f"jsonPayload.{key}": value for key, value in line.items()}
    return resource | payload | {"severity": line["severity"]}


def matches(query, entry):
    """Evaluate a filter that has only =, >=, AND, OR, NOT and brackets."""

    def compare(term):
        field, operator, value = term.groups()
        if field not in entry:
            return "False"
        if field == "severity":
            found, wanted = _SEVERITIES.index(entry[field]), _SEVERITIES.index(value)
        else:
            found, wanted = entry[field], json.loads(value)
        return str(found == wanted if operator == "=" else found >= wanted)

    query = re.sub(r'([\w.]+)(=|>=)("[^"]*"|\w+)', compare, query)
    assert re.fullmatch(r"(True|False|AND|OR|NOT|[() ])+", query), query
    # In Google's filters OR binds more tightly than AND. Python's | does too, beside its "and".
    return eval(query.replace("AND", "and").replace("OR", "|").replace("NOT", "not"))


def fired_by(cloud, entry):
    """Return the names of the policies that a log entry matches."""
    return [
        policy["displayName"]
        for policy in of_kind(cloud, "alertPolicies")
        for condition in policy["conditions"]
        if "conditionMatchedLog" in condition and matches(condition["conditionMatchedLog"]["filter"], entry)
    ]


def recorded_by(cloud, name, entries):
    """Return what a metric takes from each entry that it matches: its labels, and any value."""
    metric = cloud.monitoring[_METRICS + name]
    extractors = dict(metric.get("labelExtractors", {}))
    if "valueExtractor" in metric:
        extractors["value"] = metric["valueExtractor"]
    fields = {key: re.fullmatch(r"EXTRACT\(([\w.]+)\)", each)[1] for key, each in extractors.items()}
    matching = [entry for entry in entries if matches(metric["filter"], entry)]
    return [{key: entry[field] for key, field in fields.items()} for entry in matching]
