"""Plans the uptime check and the alerts in Cloud Monitoring, as deploy/terraform/data/alerts.json has them.

This uses the REST API, because gcloud has only beta commands for alerts.
"""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from bridge.base.addresses import address
from bridge.base.errors import GoogleError
from bridge.base.transport import Call, Transport
from bridge.base.values import Json
from bridge.cli.deploying.callers import list_all
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.data import fill_in, read_data
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.service import Platform
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.waiting import once_enabled

_API = "https://monitoring.googleapis.com/v3"
# In the order in which they can be deleted: a policy refers to a check and to channels.
_KINDS = _POLICIES, _CHECKS, _CHANNELS = "alertPolicies", "uptimeCheckConfigs", "notificationChannels"
_TEMPLATES = read_data("alerts.json")


class Alerts:
    """Each resource that deploy makes is labelled with a hash of its content.

    One that differs from what is wanted is replaced, and never edited.
    """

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
            if "monitoring" in project.apis and not self._reconcile(write=False):
                return []
        except GoogleError as error:
            if error.code != 403:
                raise Problem(f"Cloud Monitoring failed, perhaps only for now: {error}") from None
        project.need(*(f"monitoring.{kind}.create" for kind in _KINDS), "logging.notificationRules.create")
        text = f"Alert {', '.join(emails)} when the service is down, a turn fails or a bug is hit"
        return [DeployStep(text if emails else "Remove the uptime check and the alerts", self._write)]

    def _write(self) -> None:
        try:
            self._reconcile(write=True)
        except GoogleError as error:
            raise Problem(f"Cloud Monitoring answered {error}") from None

    def _reconcile(self, *, write: bool) -> bool:
        """Return whether the project differs from what is wanted. With `write`, also make it match."""
        home = f"{_API}/projects/{self._project.id}"
        unwanted = {
            each["name"]: each["userLabels"][NAME]
            for kind in _KINDS
            for each in once_enabled(partial(list_all, self._operator, Call("GET", f"{home}/{kind}"), kind))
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
            channels = [
                ensure(_CHANNELS, fill_in(_TEMPLATES["channel"], email=email))
                for email in self._choices.alerts
            ]
            for policy in self._policies(ensure(_CHECKS, self._uptime_check()).rpartition("/")[2]):
                ensure(_POLICIES, policy | {"notificationChannels": channels})
        if not write:
            return bool(missing or unwanted)
        for name in unwanted:
            try:
                self._operator.call(Call("DELETE", f"{_API}/{name}"))
            except GoogleError as error:
                if error.code != 400:
                    raise
                print(f"  {name} stays, since an alert of someone else's uses it.")
        return bool(missing or unwanted)

    def _uptime_check(self) -> Json:
        health = urlsplit(address(self._url(), "/health"))
        check: Json = fill_in(
            _TEMPLATES["uptime_check"], project=self._project.id, host=health.hostname or "", path=health.path
        )
        if health.port:
            check["httpCheck"]["port"] = health.port
        return check

    def _policies(self, check_id: str) -> list[Json]:
        platform, choices = self._platform, self._choices
        policies = fill_in(
            _TEMPLATES["policies"],
            project=self._project.id,
            platform=platform.command,
            check_id=check_id,
            log_filter=platform.log_filter(choices.service),
            logs_command=platform.logs_command(choices.service, choices.region),
        )
        return list(policies.values())
