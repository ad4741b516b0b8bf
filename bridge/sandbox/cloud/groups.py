"""Fakes the three Cloud Identity methods with which the bridge checks membership of a Google Group.

A `Refusal` with `cause="circumstance"` is an error that even a correct client can get. `call.space` is the
resource name in the request's path.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, Never
from zlib import crc32

from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Json, Refusal, Reply

_GROUPS_SCOPE = "https://www.googleapis.com/auth/cloud-identity.groups"
# Matches member_key_id == 'EMAIL', with single or double quotes.
_QUERY = re.compile(r"""\s*member_key_id\s*==\s*(?:'([^'\\]+)'|"([^"\\]+)")\s*""")


@dataclass
class GroupsSwitches:
    """Test options: the organisation's edition, the caller's rights, and undocumented error statuses."""

    # Nested groups can be checked only for a member who has an Enterprise or Premium edition.
    edition: Literal["premium", "basic"] = "premium"
    basic_members: Collection[str] = ()  # people who lack such an edition, whatever `edition` says
    # What the caller may view: groups with their members, groups without their members, or nothing.
    may_view: Literal["members", "group", "nothing"] = "members"
    hidden_groups: Collection[str] = ()  # hidden whatever `may_view` says, also as nested groups
    unknown_group: Literal["403", "404"] = "403"
    non_member: Literal["404", "403"] = "404"


def _route(name: str, path: str, *parameters: str) -> Route:
    return Route(name, "GET", re.compile(f"/v1/{path}"), frozenset(parameters))


class FakeGroups(Service[Never]):
    """Holds groups and their members, and answers questions about membership."""

    scopes = frozenset({CLOUD_SCOPE, _GROUPS_SCOPE, f"{_GROUPS_SCOPE}.readonly"})
    routes = (
        _route("groups.lookup", "(groups):lookup", "groupKey.id"),
        _route("memberships.lookup", "(groups/[^/:]+)/memberships:lookup", "memberKey.id"),
        _route(
            "memberships.checkTransitiveMembership",
            "(groups/[^/:]+)/memberships:checkTransitiveMembership",
            "query",
        ),
    )

    def __init__(self, clock: Clock, check_token: TokenCheck | None = None) -> None:
        super().__init__(clock, check_token)
        self.switches = GroupsSwitches()
        self.members: dict[str, set[str]] = {}  # by the group's email

    def add(self, group: str, *members: str) -> None:
        """Add members to a group, creating it if needed.

        All are email addresses, and a member may be a group.
        """
        self.members.setdefault(group.lower(), set()).update(member.lower() for member in members)

    def remove(self, group: str, member: str) -> None:
        """Remove a direct member from a group."""
        self.members[group.lower()].remove(member.lower())

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        query = call.request.query
        if call.method == "groups.lookup":
            group = self._require_visible(_email_parameter(query, "groupKey.id"))
            return Reply(200, {"name": f"groups/{_id_of(group)}"})
        group = next((email for email in self.members if call.space == f"groups/{_id_of(email)}"), "")
        self._require_visible(group)
        if self.switches.may_view != "members":
            raise Refusal(403, "Permission denied for the group's members.", cause="circumstance")
        if call.method != "memberships.lookup":
            return Reply(200, self._check_transitive(group, query.get("query", "")))
        member = _email_parameter(query, "memberKey.id")
        if member not in self.members[group]:
            raise Refusal(int(self.switches.non_member), "No such membership.", cause="circumstance")
        return Reply(200, {"name": f"{call.space}/memberships/{_id_of(member)}"})

    def _require_visible(self, group: str) -> str:
        hidden = self.switches.may_view == "nothing" or group in self.switches.hidden_groups
        if hidden or group not in self.members:
            code = 403 if hidden else int(self.switches.unknown_group)
            raise Refusal(code, "Permission denied for the group, or it may not exist.", cause="circumstance")
        return group

    def _check_transitive(self, group: str, query: str) -> Json:
        """Answer whether the query's member is in the group, directly or through nested groups."""
        asked = _QUERY.fullmatch(query)
        if not asked:
            raise Refusal(400, "query must be member_key_id == 'EMAIL'.")
        member = (asked[1] or asked[2]).lower()
        if self.switches.edition == "basic" or member in self.switches.basic_members:
            raise Refusal(403, "The member's edition doesn't have this feature.", cause="circumstance")
        reached: set[str] = set()
        to_expand = [group]
        while to_expand:
            new_members = self.members.get(to_expand.pop(), set()) - reached
            reached |= new_members
            # Any member may itself be a group, but the caller can't look inside a hidden one.
            to_expand += new_members.difference(self.switches.hidden_groups)
        return {"hasMembership": True} if member in reached else {}


def _email_parameter(query: dict[str, str], parameter: str) -> str:
    if "@" not in query.get(parameter, ""):
        raise Refusal(400, f"{parameter} must be an email address.")
    return query[parameter].lower()


def _id_of(email: str) -> str:
    return f"0{crc32(email.encode()):x}"
