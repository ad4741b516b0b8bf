"""A fake of Cloud Identity's three ways to ask who is in a Google Group."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, Never
from zlib import crc32

from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Json, Refusal, Reply

_GROUPS_SCOPE = "https://www.googleapis.com/auth/cloud-identity.groups"
_QUERY = re.compile(r"""\s*member_key_id\s*==\s*(?:'([^'\\]+)'|"([^"\\]+)")\s*""")


@dataclass
class GroupsSwitches:
    # Nested groups can be checked only for a member who has an Enterprise or Premium edition.
    edition: Literal["premium", "basic"] = "premium"
    basic_members: Collection[str] = ()
    # The caller's right to view: all groups, a group but not its members, or none.
    may_view: Literal["members", "group", "nothing"] = "members"
    hidden_groups: Collection[str] = ()  # whatever `may_view` says. Nothing is found through them either
    unknown_group: Literal["403", "404"] = "403"
    non_member: Literal["404", "403"] = "404"


def _route(name: str, path: str, *parameters: str) -> Route:
    return Route(name, "GET", re.compile(f"/v1/{path}"), frozenset(parameters))


class FakeGroups(Service[Never]):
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
        """By email. A member may be another group."""
        self.members.setdefault(group.lower(), set()).update(member.lower() for member in members)

    def remove(self, group: str, member: str) -> None:
        self.members[group.lower()].remove(member.lower())

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        query = call.request.query
        if call.method == "groups.lookup":
            return Reply(200, {"name": f"groups/{_id(self._visible(_email(query, 'groupKey.id')))}"})
        group = self._visible(next((g for g in self.members if call.space == f"groups/{_id(g)}"), ""))
        if self.switches.may_view != "members":
            raise Refusal(403, "Permission denied for the group's members.", cause="circumstance")
        if call.method != "memberships.lookup":
            return Reply(200, self._check(group, query.get("query", "")))
        member = _email(query, "memberKey.id")
        if member not in self.members[group]:
            raise Refusal(int(self.switches.non_member), "No such membership.", cause="circumstance")
        return Reply(200, {"name": f"{call.space}/memberships/{_id(member)}"})

    def _visible(self, group: str) -> str:
        hidden = self.switches.may_view == "nothing" or group in self.switches.hidden_groups
        if hidden or group not in self.members:
            code = 403 if hidden else int(self.switches.unknown_group)
            raise Refusal(code, "Permission denied for the group, or it may not exist.", cause="circumstance")
        return group

    def _check(self, group: str, query: str) -> Json:
        if not (asked := _QUERY.fullmatch(query)):
            raise Refusal(400, "query must be member_key_id == 'EMAIL'.")
        member = (asked[1] or asked[2]).lower()
        if self.switches.edition == "basic" or member in self.switches.basic_members:
            raise Refusal(403, "The member's edition doesn't have this feature.", cause="circumstance")
        reached, waiting = set[str](), [group]
        while waiting:
            fresh = self.members.get(waiting.pop(), set()) - reached
            reached |= fresh
            waiting += fresh.difference(self.switches.hidden_groups)
        return {"hasMembership": True} if member in reached else {}


def _email(query: dict[str, str], parameter: str) -> str:
    if "@" not in query.get(parameter, ""):
        raise Refusal(400, f"{parameter} must be an email address.")
    return query[parameter].lower()


def _id(email: str) -> str:
    return f"0{crc32(email.encode()):x}"
