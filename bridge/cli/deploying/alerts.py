"""An uptime check and alerts in Cloud Monitoring. By REST: gcloud has only beta commands for alerts."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from bridge.base.addresses import address
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.callers import listed
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.service import Platform
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import once_enabled

_API = "https://monitoring.googleapis.com/v3"
# What refers to another comes before it, since that is the order in which they can be deleted.
_KINDS = _POLICIES, _CHECKS, _CHANNELS = "alertPolicies", "uptimeCheckConfigs", "notificationChannels"
_FAILED = (
    'severity>=ERROR AND (jsonPayload.audit="turn" OR jsonPayload.event="task_failed"'
    ' OR jsonPayload.event="store_unavailable")'
)
_BUG = '(jsonPayload.event="bug" OR jsonPayload.event="job_given_up")'


class Alerts:
    """Each of ours has a label with a digest of what we wrote. One that differs is replaced, not edited."""

    def __init__(
        self,
        project: Project,
        operator: Transport,
        platform: Platform,
        choices: Choices,
        url: Callable[[], str],
    ) -> None:
        self._project, self._operator, self._platform = project, operator, platform
        self._choices, self._url = choices, url

    def steps(self) -> list[DeployStep]:
        project, emails = self._project, self._choices.alerts
        if emails is None or (not emails and "monitoring" not in project.apis):
            return []
        try:
            if "monitoring" in project.apis and not self._match(write=False):
                return []
        except GoogleError as error:
            if error.code != 403:
                raise Problem(f"Cloud Monitoring failed, perhaps only for now: {error}") from None
        project.need(*(f"monitoring.{kind}.create" for kind in _KINDS), "logging.notificationRules.create")
        text = f"Alert {', '.join(emails)} when the service is down, a turn fails or a bug is hit"
        return [DeployStep(text if emails else "Remove the uptime check and the alerts", self._write)]

    def _write(self) -> None:
        try:
            self._match(write=True)
        except GoogleError as error:
            raise Problem(f"Cloud Monitoring answered {error}") from None

    def _match(self, *, write: bool) -> bool:
        """Whether anything differed."""
        home = f"{_API}/projects/{self._project.id}"
        unwanted = {
            each["name"]: each["userLabels"][NAME]
            for kind in _KINDS
            for each in once_enabled(partial(listed, self._operator, Call("GET", f"{home}/{kind}"), kind))
            if NAME in each.get("userLabels", {})
        }
        missing = []

        def ensure(kind: str, body: Json) -> str:
            digest = hashlib.sha256(json.dumps(body).encode()).hexdigest()[:16]
            if name := next((name for name, label in unwanted.items() if label == digest), ""):
                del unwanted[name]
                return str(name)
            missing.append(body)
            create = Call("POST", f"{home}/{kind}", body | {"userLabels": {NAME: digest}})
            return str(once_enabled(lambda: self._operator.call(create))["name"]) if write else ""

        if self._choices.alerts:
            channels = [ensure(_CHANNELS, _channel(email)) for email in self._choices.alerts]
            for policy in self._policies(ensure(_CHECKS, self._uptime_check()).rpartition("/")[2]):
                ensure(_POLICIES, policy | {"notificationChannels": channels})
        for name in unwanted if write else ():
            try:
                self._operator.call(Call("DELETE", f"{_API}/{name}"))
            except GoogleError as error:
                if error.code != 400:
                    raise
                print(f"  {name} stays, since an alert of someone else's uses it.")
        return bool(missing or unwanted)

    def _uptime_check(self) -> Json:
        health = urlsplit(address(self._url(), "/health"))
        labels = {"project_id": self._project.id, "host": health.hostname}
        return {
            "displayName": NAME,
            "monitoredResource": {"type": "uptime_url", "labels": labels},
            "httpCheck": {
                "path": health.path,
                "port": health.port or 443,
                "useSsl": True,
                "validateSsl": True,
            },
            "period": "300s",
            "timeout": "60s",  # room for a cold start
        }

    def _policies(self, check: str) -> list[Json]:
        platform, choices = self._platform, self._choices
        doctor = f"`chat-bridge doctor {platform.command} --project {self._project.id}`"
        logs = f"`{platform.logs_command(choices.service, choices.region)}`"
        failing_places = {
            "filter": 'metric.type="monitoring.googleapis.com/uptime_check/check_passed" AND '
            f'metric.label.check_id="{check}" AND resource.type="uptime_url"',
            "aggregations": [
                {
                    "alignmentPeriod": "1200s",
                    "perSeriesAligner": "ALIGN_NEXT_OLDER",
                    "crossSeriesReducer": "REDUCE_COUNT_FALSE",
                    "groupByFields": ["resource.label.*"],
                }
            ],
            "comparison": "COMPARISON_GT",
            "thresholdValue": 1,
            "duration": "300s",
        }
        down = (
            f"Nobody in Chat gets an answer. Run {doctor}. If it can't start, the log's end says why: {logs}"
        )
        failed = (
            f"Someone got no answer, or only part of one. The log line's `message` says why. Run {doctor}, "
            "which names the fix for a missing role, queue or database. If all is well, they can press Retry."
        )
        bug = (
            "Report it to chat-bridge's maintainers with the log line, which holds no message text. If it "
            "began with an upgrade, roll back as docs/deploy.md says."
        )
        return [
            _policy("is down", down, {"conditionThreshold": failing_places}),
            self._on_log("failed to answer", failed, _FAILED),
            self._on_log("hit a bug", bug, _BUG),
        ]

    def _on_log(self, what: str, advice: str, lines: str) -> Json:
        condition = {"filter": f"{self._platform.log_filter(self._choices.service)} AND {lines}"}
        strategy = {"notificationRateLimit": {"period": "3600s"}, "autoClose": "3600s"}
        return _policy(what, advice, {"conditionMatchedLog": condition}) | {"alertStrategy": strategy}


def _channel(email: str) -> Json:
    return {"type": "email", "displayName": f"{NAME}: {email}", "labels": {"email_address": email}}


def _policy(what: str, advice: str, condition: Json) -> Json:
    return {
        "displayName": f"{NAME} {what}",
        "documentation": {"content": advice, "mimeType": "text/markdown"},
        "combiner": "OR",
        "conditions": [{"displayName": f"{NAME} {what}", **condition}],
    }
