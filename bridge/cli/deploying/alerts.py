"""Plans the monitoring for deploy --alerts: an uptime check, alerts, log-based metrics and a dashboard.

This uses the REST APIs, because gcloud has only beta commands for alerts. `operator` calls Google as the
person who runs deploy.
"""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from bridge.base.addresses import address
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.callers import list_all
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.data import fill_in, read_data
from bridge.cli.deploying.log_metrics import metric_changes, wanted_metrics
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.service import Platform
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import once_enabled


@dataclass(frozen=True)
class _Kind:
    """A kind of resource in Cloud Monitoring."""

    collection: str
    api: str = "https://monitoring.googleapis.com/v3"
    labels_field: str = "userLabels"


_POLICIES = _Kind("alertPolicies")
_CHECKS = _Kind("uptimeCheckConfigs")
_CHANNELS = _Kind("notificationChannels")
_DASHBOARDS = _Kind("dashboards", "https://monitoring.googleapis.com/v1", "labels")
# In a safe order for deletion: alert policies refer to checks and channels, so they go first.
_KINDS = (_POLICIES, _CHECKS, _CHANNELS, _DASHBOARDS)

_ALERT_TEMPLATES = read_data("alerts.json")
_DASHBOARD_TEMPLATE = read_data("dashboard.json")


class _Reconciler:
    """Compares deploy's resources in Cloud Monitoring with the wanted ones and, with `write`, fixes them.

    Call `ensure` for each wanted resource, and then `remove_the_rest`. Each resource that deploy creates is
    labelled with a hash of its content. A resource that differs is replaced, not edited.
    """

    def __init__(self, operator: Transport, project_id: str, *, write: bool) -> None:
        self._operator, self._project_id, self._write = operator, project_id, write
        self.differed = False
        # The kind and hash of each existing resource, by its name. `ensure` removes the entries that are
        # wanted.
        self._unwanted: dict[str, tuple[_Kind, str]] = {}
        for kind in _KINDS:
            list_resources = partial(list_all, operator, Call("GET", self._url(kind)), kind.collection)
            for resource in once_enabled(list_resources):
                labels = resource.get(kind.labels_field, {})
                if digest := labels.get(NAME):  # only the resources that deploy created have this label
                    self._unwanted[resource["name"]] = (kind, digest)

    def ensure(self, kind: _Kind, body: Json) -> str:
        """Return the name of the resource with this body.

        A missing resource is created with `write`. Without `write`, its name is "".
        """
        digest = hashlib.sha256(json.dumps(body).encode()).hexdigest()[:16]
        for name, found in self._unwanted.items():
            if found == (kind, digest):
                del self._unwanted[name]
                return name
        self.differed = True
        if not self._write:
            return ""
        create = Call("POST", self._url(kind), body | {kind.labels_field: {NAME: digest}})
        return str(once_enabled(partial(self._operator.call, create))["name"])

    def remove_the_rest(self) -> None:
        """Delete each of our resources that `ensure` wasn't asked for."""
        if self._unwanted:
            self.differed = True
        if not self._write:
            return
        for name, (kind, _) in self._unwanted.items():
            try:
                self._operator.call(Call("DELETE", f"{kind.api}/{name}"))
            except GoogleError as error:
                if error.code != 400:
                    raise
                print(f"  {name} stays, since an alert of someone else's uses it.")

    def _url(self, kind: _Kind) -> str:
        return f"{kind.api}/projects/{self._project_id}/{kind.collection}"


class Alerts:
    """The monitoring of one service. `url` is a function, since App Engine's URL may be known only later."""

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
        """Return the step that makes the monitoring agree with --alerts, unless it already does."""
        project, emails = self._project, self._choices.alerts
        if emails is None:  # --alerts was omitted
            return []
        if not emails and "monitoring" not in project.apis:  # --alerts none, with nothing to remove
            return []
        # New alerts can be compared with the existing ones only once both APIs are enabled.
        can_compare = not emails or project.apis >= {"monitoring", "logging"}
        try:
            if can_compare and not self._reconcile(write=False):
                return []
        except GoogleError as error:
            if error.code != 403:  # a refusal is reported below, as the permissions that are missing
                raise Problem(f"Cloud Monitoring or Logging failed, perhaps only for now: {error}") from None
        project.need_permissions(*(f"monitoring.{kind.collection}.create" for kind in _KINDS))
        project.need_permissions("logging.notificationRules.create", "logging.logMetrics.create")
        if not emails:
            return [DeployStep("Remove the uptime check, the alerts and the dashboard", self._write)]
        when = "when the service is down, a turn fails or a bug is hit"
        return [DeployStep(f"Alert {', '.join(emails)} {when}, and keep a dashboard", self._write)]

    def _write(self) -> None:
        try:
            self._reconcile(write=True)
        except GoogleError as error:
            raise Problem(f"Cloud Monitoring or Logging answered {error}") from None

    def _reconcile(self, *, write: bool) -> bool:
        """Return whether the monitoring differs from what is wanted. With `write`, also correct it."""
        project, emails = self._project, self._choices.alerts
        log_filter = self._platform.log_filter(self._choices.service)

        changes = []
        if emails or "logging" in project.apis:
            metrics = wanted_metrics(log_filter) if emails else {}
            changes = metric_changes(self._operator, project.id, metrics)
        if write:
            for change in changes:
                change()

        resources = _Reconciler(self._operator, project.id, write=write)
        if emails:
            channel = _ALERT_TEMPLATES["channel"]
            channels = [resources.ensure(_CHANNELS, fill_in(channel, email=email)) for email in emails]
            check_id = resources.ensure(_CHECKS, self._uptime_check()).rpartition("/")[2]
            for policy in self._policies(check_id, log_filter):
                resources.ensure(_POLICIES, policy | {"notificationChannels": channels})
            [resource_type] = re.findall(r'resource\.type="(\w+)"', log_filter)
            resources.ensure(_DASHBOARDS, fill_in(_DASHBOARD_TEMPLATE, resource_type=resource_type))
        resources.remove_the_rest()
        return bool(changes) or resources.differed

    def _uptime_check(self) -> Json:
        health = urlsplit(address(self._url(), "/health"))
        check: Json = fill_in(
            _ALERT_TEMPLATES["uptime_check"],
            project=self._project.id,
            host=health.hostname or "",
            path=health.path,
        )
        if health.port:
            check["httpCheck"]["port"] = health.port
        return check

    def _policies(self, check_id: str, log_filter: str) -> list[Json]:
        platform, choices = self._platform, self._choices
        policies = fill_in(
            _ALERT_TEMPLATES["policies"],
            project=self._project.id,
            platform=platform.command,
            check_id=check_id,
            log_filter=log_filter,
            logs_command=platform.logs_command(choices.service, choices.region),
        )
        return list(policies.values())
