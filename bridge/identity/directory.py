"""Who is in BRIDGE_ALLOW and BRIDGE_APPROVERS, with their Google Groups.

`learn` asks Google, so it comes before a transaction. Whoever couldn't be looked up is in no group.
"""

from collections.abc import Callable

from bridge.base.audience import Audience
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.settings import Settings
from bridge.base.transport import Call, Transport
from bridge.base.values import Json

API = "https://cloudidentity.googleapis.com/v1"
LOOKUP_SECONDS = 3
FRESH_SECONDS = 120
RETRY_SECONDS = 10
VALID_SECONDS = 300  # a removal takes no longer than this, once Google shows it


class Directory:
    """One for a process."""

    def __init__(self, settings: Settings, transport: Transport, now: Callable[[], float]) -> None:
        self._settings, self._transport, self._now = settings, transport, now
        self._names: dict[str, str] = {}
        self._known: dict[str, tuple[float, dict[str, bool | None]]] = {}  # by person, then by group

    def allows(self, email: str) -> bool:
        return self._includes(self._settings.allow, email)

    def approves(self, email: str) -> bool:
        return self._includes(self._settings.approvers, email)

    def doubts(self, email: str) -> list[str]:
        """The groups in which they couldn't be looked up."""
        return [group for group, answer in self._answers(email).items() if answer is None]

    def learn(self, email: str) -> None:
        email, lists = email.lower(), (self._settings.allow, self._settings.approvers)
        groups = {group for each in lists if "@" in email and email not in each for group in each.groups}
        age = self._now() - self._known.get(email, (0, {}))[0]
        if groups and age >= (RETRY_SECONDS if self.doubts(email) else FRESH_SECONDS):
            began = self._now()
            self._known[email] = began, {group: self._look_up(group, email) for group in sorted(groups)}

    def _includes(self, audience: Audience, email: str) -> bool:
        return email in audience or any(map(self._answers(email).get, audience.groups))

    def _answers(self, email: str) -> dict[str, bool | None]:
        at, answers = self._known.get(email.lower(), (0, {}))
        return answers if self._now() - at < VALID_SECONDS else dict.fromkeys(answers)

    def _look_up(self, group: str, email: str) -> bool | None:
        try:
            if group not in self._names:
                self._names[group] = self._get("groups:lookup", {"groupKey.id": group}).get("name", "")
            return self._is_member(f"{self._names[group]}/memberships", email)
        except GoogleError as error:
            self._names.pop(group, None)  # it may have been made anew
            Log(group=group).warning("group_failed", "Couldn't read a group.", **error.for_log())
            return None

    def _is_member(self, memberships: str, email: str) -> bool:
        if not {"'", "\\"} & set(email):  # the query has no documented escape
            try:
                query = {"query": f"member_key_id == '{email}'"}
                return (
                    self._get(f"{memberships}:checkTransitiveMembership", query).get("hasMembership") is True
                )
            except GoogleError as error:
                if error.code != 403:  # otherwise their edition may allow only the check of direct members
                    raise
        try:
            return bool(self._get(f"{memberships}:lookup", {"memberKey.id": email}).get("name"))
        except GoogleError as error:
            if error.code != 404:
                raise
            return False

    def _get(self, path: str, query: dict[str, str]) -> Json:
        return self._transport.call(Call("GET", f"{API}/{path}", query=query, seconds=LOOKUP_SECONDS))
