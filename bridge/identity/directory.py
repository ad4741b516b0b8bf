"""Says who is in BRIDGE_ALLOW and BRIDGE_APPROVERS, including through Google Groups.

Each of these two settings is an `Audience`: a list of emails, domains and groups. The `learn` methods ask
Google about the groups and cache the answers, so they must run before a transaction begins. All other methods
read only the cache. Someone who couldn't be looked up is treated as outside the group. The `unchecked_`
methods and `is_unsure` distinguish that case from a real "no".
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from bridge.base.audience import Audience
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.settings import Settings
from bridge.base.transport import Call, Transport
from bridge.base.values import Json

API = "https://cloudidentity.googleapis.com/v1"
LOOKUP_SECONDS = 3
FRESH_SECONDS = 120  # after an answer, Google isn't asked again for this long
RETRY_SECONDS = 10  # after a failed lookup, Google isn't asked again for this long
VALID_SECONDS = 300  # an older answer is never used, so a removal takes effect within this time


@dataclass(frozen=True)
class _Membership:
    """What is known about one person in one group."""

    is_member: bool | None = None
    valid_until: float = -math.inf
    ask_again_at: float = -math.inf


class Directory:
    """The cache of group memberships that all threads of a process share."""

    def __init__(self, settings: Settings, transport: Transport, now: Callable[[], float]) -> None:
        self._allow, self._approvers = settings.allow, settings.approvers
        self._transport, self._now = transport, now
        self._resource_names: dict[str, str] = {}  # by the group's email
        self._memberships: dict[str, dict[str, _Membership]] = {}  # by person, then by group

    def learn(self, email: str) -> None:
        """Look the person up in the groups of both lists."""
        self.learn_allowed(email)
        self._learn(self._approvers, email)

    def learn_allowed(self, email: str) -> None:
        """Look the person up in the groups of BRIDGE_ALLOW only, which is all that a question needs."""
        self._learn(self._allow, email)

    def allows(self, email: str) -> bool:
        return self._includes(self._allow, email)

    def approves(self, email: str) -> bool:
        return self._includes(self._approvers, email)

    def allow_depends_on_groups(self, email: str) -> bool:
        """Return whether only a lookup can tell if the person is allowed."""
        return bool(_deciding_groups(self._allow, email))

    def unchecked_allow_groups(self, email: str) -> list[str]:
        """Return the groups that might allow the person, and whose answer is missing."""
        return self._unanswered(self._allow, email)

    def unchecked_approver_groups(self, email: str) -> list[str]:
        """Return the groups that might make the person an approver, and whose answer is missing."""
        return self._unanswered(self._approvers, email)

    def is_unsure(self, email: str) -> bool:
        """Return whether a missing answer leaves it unknown if the person may approve."""
        if self.unchecked_allow_groups(email):
            return True
        return self.allows(email) and bool(self.unchecked_approver_groups(email))

    def answers(self, email: str) -> dict[str, bool | None]:
        """Return the person's cached membership of each group. None means unknown or expired."""
        now = self._now()
        memberships = self._memberships.get(email.lower(), {}).copy()  # another thread may add to it
        return {
            group: known.is_member if now < known.valid_until else None
            for group, known in memberships.items()
        }

    def _includes(self, audience: Audience, email: str) -> bool:
        answers = self.answers(email)
        return email in audience or any(answers.get(group) for group in audience.groups)

    def _unanswered(self, audience: Audience, email: str) -> list[str]:
        if self._includes(audience, email):
            return []
        answers = self.answers(email)
        return [group for group in _deciding_groups(audience, email) if answers.get(group) is None]

    def _learn(self, audience: Audience, email: str) -> None:
        """Look the person up in each of the audience's groups whose cached answer is due for a refresh."""
        email = email.lower()
        for group in _deciding_groups(audience, email):
            memberships = self._memberships.setdefault(email, {})
            known = memberships.get(group, _Membership())
            began = self._now()
            if began < known.ask_again_at:
                continue
            is_member = self._look_up(group, email)
            if is_member is None:  # an earlier answer stays in force for as long as it is valid
                known = memberships.get(group, known)  # another thread may have got an answer meanwhile
                memberships[group] = replace(known, ask_again_at=began + RETRY_SECONDS)
            else:
                memberships[group] = _Membership(
                    is_member, valid_until=began + VALID_SECONDS, ask_again_at=began + FRESH_SECONDS
                )

    def _look_up(self, group: str, email: str) -> bool | None:
        """Ask Google whether the person is in the group. Return None if it doesn't say."""
        try:
            name = self._resource_names.get(group)
            if name is None:
                name = self._get("groups:lookup", {"groupKey.id": group}).get("name", "")
                self._resource_names[group] = name
            return self._is_member(f"{name}/memberships", email)
        except GoogleError as error:
            self._resource_names.pop(group, None)  # the group may have been deleted and created again
            Log(group=group).warning("group_failed", "Couldn't read a group.", **error.for_log())
            return None

    def _is_member(self, memberships: str, email: str) -> bool:
        """Check for membership through nested groups or, where that can't be done, for direct membership.

        `memberships` is the resource path of the group's memberships.
        """
        # The query has no documented way to escape a quote or a backslash.
        if "'" not in email and "\\" not in email:
            query = {"query": f"member_key_id == '{email}'"}
            try:
                reply = self._get(f"{memberships}:checkTransitiveMembership", query)
                return reply.get("hasMembership") is True
            except GoogleError as error:
                # A 403 can mean that the Workspace edition allows only the check for direct members.
                if error.code != 403:
                    raise
        try:
            return bool(self._get(f"{memberships}:lookup", {"memberKey.id": email}).get("name"))
        except GoogleError as error:
            if error.code != 404:
                raise
            return False

    def _get(self, path: str, query: dict[str, str]) -> Json:
        """Make a GET request, and retry once after a transient HTTP error, but not after a timeout."""
        call = Call("GET", f"{API}/{path}", query=query, seconds=LOOKUP_SECONDS)
        try:
            return self._transport.call(call)
        except GoogleError as error:
            if error.code is None or not error.transient:
                raise
            return self._transport.call(call)


def _deciding_groups(audience: Audience, email: str) -> list[str]:
    """Return the groups that must be looked up to tell whether the person is in the audience.

    There are none if the audience names the person or their domain, or if the person has no email.
    """
    return audience.groups if "@" in email and email not in audience else []
