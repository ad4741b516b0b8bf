"""Cloud Monitoring's channels, uptime checks and alerting policies."""

import json
import re

from bridge.sandbox.discovery import schemas
from bridge.sandbox.wire import Refusal
from tests.deploy.cloud import PROJECT

_SCHEMAS = {
    "alertPolicies": "AlertPolicy",
    "uptimeCheckConfigs": "UptimeCheckConfig",
    "notificationChannels": "NotificationChannel",
}


def require(condition, code, message):
    if not condition:
        raise Refusal(code, message)


def paged(key, items, token, size):
    start = int(token or 0)
    more = {"nextPageToken": str(start + size)} if items[start + size :] else {}
    return {key: items[start : start + size], **more} if items else {}


def serve(cloud, request, kind, identifier):
    require(not (refusal := cloud.api_refusal("monitoring")), 403, refusal)
    home, stored = f"projects/{PROJECT}/{kind}", cloud.monitoring
    if request.method == "GET":
        items = [each for name, each in stored.items() if name.startswith(home)]
        return paged(kind, items, request.query.get("pageToken"), 2)
    if request.method == "DELETE":
        others = json.dumps([each for each in stored.values() if each["name"] != home + identifier])
        require(f'{identifier[1:]}"' not in others.replace("\\", ""), 400, "An alerting policy refers to it.")
        del stored[home + identifier]
        return {}
    require((PROJECT, f"monitoring.{kind}.create") not in cloud.lacks, 403, "Permission denied.")
    schemas("monitoring.v3").check(_SCHEMAS[kind], body := request.body)
    require(all(re.fullmatch(r"[a-z][a-z0-9_-]*", key) for key in body.get("userLabels", {})), 400, "Label.")
    if kind == "uptimeCheckConfigs":
        require(
            body["period"] in ("60s", "300s", "600s", "900s") and int(body["timeout"][:-1]) <= 60,
            400,
            "Time.",
        )
        require(re.fullmatch(r"[\w.-]+", body["monitoredResource"]["labels"]["host"]), 400, "Not a host.")
    if kind == "alertPolicies":
        _check_policy(cloud, body)
    cloud.make("monitoring", len(cloud.made_at))
    name = f"{home}/{kind[0]}{len(cloud.made_at)}"
    stored[name] = {"name": name, **body}
    return stored[name]


def _check_policy(cloud, body):
    require(set(body["notificationChannels"]) <= cloud.monitoring.keys(), 400, "No such channel.")
    on_logs = any("conditionMatchedLog" in each for each in body["conditions"])
    limited = "notificationRateLimit" in body.get("alertStrategy", {})
    require(on_logs == limited, 400, "A rate limit is for, and required by, a policy on logs.")
    require(len(body["conditions"]) == 1 or not on_logs, 400, "A policy on logs has one condition.")
    require(not on_logs or (PROJECT, "logging.notificationRules.create") not in cloud.lacks, 403, "Denied.")


def fired_by(cloud, resource, line):
    """The policies that a log line matches. It knows =, >=ERROR, AND, OR and brackets."""
    entry = resource | {f"jsonPayload.{key}": value for key, value in line.items()}

    def matches(query):
        query = query.replace("severity>=ERROR", str(line["severity"] in ("ERROR", "CRITICAL")))
        query = re.sub(r'([\w.]+)="([^"]*)"', lambda term: str(entry.get(term[1]) == term[2]), query)
        assert re.fullmatch(r"(True|False|AND|OR|[() ])+", query), query
        return eval(query.replace("AND", "and").replace("OR", "or"))

    return [
        policy["displayName"]
        for policy in cloud.monitoring.values()
        for condition in policy.get("conditions", [])
        if "conditionMatchedLog" in condition and matches(condition["conditionMatchedLog"]["filter"])
    ]
