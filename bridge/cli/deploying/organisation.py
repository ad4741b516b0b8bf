"""Reads Google Cloud's organisation policies, so that deploy can report what they forbid before it starts.

A policy sets a *constraint*, which is either boolean (enforced or not) or a list of allowed and denied
values.
"""

import re
from typing import Any, Protocol

from bridge.base.values import Json
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.step import Preflight

LOCATIONS = "gcp.resourceLocations"
REGION = "[a-z]+-[a-z]+[0-9]+"
# The policies that restrict services apply only to services that store data. deploy uses these.
_HOLD_DATA = {"artifactregistry", "run", "secretmanager", "sqladmin", "storage"}


class _Project(Protocol):
    """The part of `Project` that this module needs. A protocol avoids a circular import."""

    id: str
    apis: set[str]
    preflight: Preflight

    def run(self, *arguments: str, in_project: str = "") -> Any: ...


class Organisation:
    """Checks a plan against the organisation's policies.

    Policies restrict only new resources, so each is read when something new depends on it. In each method,
    `in_project` is the project to ask about, if that isn't the Chat app's.
    """

    def __init__(self, project: _Project) -> None:
        self._project = project
        self._rules: dict[tuple[str, str], Json] = {}

    def enforced(self, *constraints: str) -> str:
        """Return the first of the boolean constraints that is enforced, or ""."""
        return next((each for each in constraints if self._rule(each).get("enforced")), "")

    def limits(self, constraint: str, in_project: str = "") -> bool:
        """Return whether a list constraint rules out any value."""
        rule = self._rule(constraint, in_project)
        return bool(rule.get("allowedValues") or rule.get("deniedValues") or rule.get("allValues") == "DENY")

    def refuses(self, constraint: str, value: str, in_project: str = "") -> bool:
        """Return whether a list constraint certainly rules out the value.

        If the allowed values include a group, such as in:us-locations, any value is assumed to be in that
        group.
        """
        rule = self._rule(constraint, in_project)
        allowed, denied = _values(rule, "allowedValues"), _values(rule, "deniedValues")
        if rule.get("allValues") == "DENY" or value in denied:
            return True
        allows_a_group = any(each.startswith("in:") for each in allowed)
        return bool(allowed) and value not in allowed and not allows_a_group

    def locations(self, in_project: str = "") -> list[str]:
        """Return the locations that the policy allows by name."""
        allowed = _values(self._rule(LOCATIONS, in_project), "allowedValues")
        return sorted(each for each in allowed if not self.refuses(LOCATIONS, each, in_project))

    def regions(self, in_project: str = "") -> list[str]:
        """Return the single regions among the locations that the organisation allows."""
        return [each for each in self.locations(in_project) if re.fullmatch(REGION, each)]

    def check_services(self, apis: set[str]) -> None:
        """Record an obstacle for each API that is forbidden, or that needs customer-managed keys."""
        for service in sorted(f"{api}.googleapis.com" for api in apis & _HOLD_DATA):
            if self.refuses("gcp.restrictServiceUsage", service):
                self.block("gcp.restrictServiceUsage", f"using {service}")
            if self.refuses("gcp.restrictNonCmekServices", service):
                self.block(
                    "gcp.restrictNonCmekServices", f"using {service} with Google's keys, as deploy does"
                )

    def block(self, constraint: str, what: str, alternative: str = "", in_project: str = "") -> None:
        """Record that the constraint forbids `what`, and say what can be done about it."""
        start = f"{alternative} Or an" if alternative else "An"
        self._project.preflight.block(
            f"The organisation policy {constraint} forbids {what}. {start} Organization Policy Administrator "
            f"can exempt the project {in_project or self._project.id}."
        )

    def _rule(self, constraint: str, in_project: str = "") -> Json:
        """Return the effective policy for a constraint, cached. An unreadable policy is treated as empty."""
        project_id = in_project or self._project.id
        key = (constraint, project_id)
        if key not in self._rules:
            try:
                self._rules[key] = self._read(constraint, project_id)
            except GcloudFailed:
                self._rules[key] = {}
                self._project.preflight.note(
                    f"Not checked: some of the organisation's policies for {project_id}, which can't be read."
                )
        return self._rules[key]

    def _read(self, constraint: str, project_id: str) -> Json:
        describe = ("org-policies", "describe", constraint, "--effective")
        # Only the newer, "managed" constraints need the orgpolicy API. The older command reads all others.
        if ".managed." not in constraint:
            policy = self._project.run("resource-manager", *describe, in_project=project_id) or {}
            return dict(policy.get("booleanPolicy") or policy.get("listPolicy") or {})
        if "orgpolicy" not in self._project.apis:
            return {}  # the plan is made again once that API is enabled
        rules = (self._project.run(*describe, in_project=project_id) or {}).get("spec", {}).get("rules", [])
        return {"enforced": any(rule.get("enforce") for rule in rules)}


def _values(rule: Json, key: str) -> set[str]:
    """Return a rule's allowed or denied values. The group in:us-east1-locations becomes us-east1."""
    typed = (value.lower().removeprefix("is:") for value in rule.get(key, []))
    return {re.sub(f"^in:({REGION})-locations$", r"\1", value) for value in typed}
