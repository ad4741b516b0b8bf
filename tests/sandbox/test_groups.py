import pytest
import requests

from bridge.sandbox.base.service import CLOUD_SCOPE
from bridge.sandbox.base.wire import Request
from bridge.sandbox.cloud.groups import FakeGroups, GroupsSwitches
from bridge.sandbox.serving.server import Sandbox

TEAM, LEADS = "team@example.com", "leads@example.com"


def groups(**switches):
    fake = FakeGroups(lambda: 0.0)
    fake.switches = GroupsSwitches(**switches)
    fake.add(TEAM, "sam@example.com", LEADS)
    fake.add(LEADS, "alex@example.com", TEAM)
    return fake


def ask(fake, person, group=TEAM):
    """The status of the direct lookup, and the answer that follows nesting."""
    found = fake.handle(Request("GET", "/v1/groups:lookup", {"groupKey.id": group}))
    if found.status != 200:
        return found.status
    path, email = f"/v1/{found.body['name']}/memberships", f"{person}@example.com"
    direct = fake.handle(Request("GET", f"{path}:lookup", {"memberKey.id": email}))
    query = {"query": f"member_key_id == '{email}'"}
    nested = fake.handle(Request("GET", f"{path}:checkTransitiveMembership", query))
    return direct.status, nested.body.get("hasMembership") if nested.status == 200 else nested.status


@pytest.mark.parametrize(
    ("switches", "person", "answer"),
    [
        ({}, "Sam", (200, True)),
        ({}, "alex", (404, True)),
        ({}, "kim", (404, None)),
        ({"non_member": "403"}, "kim", (403, None)),
        ({"edition": "basic"}, "sam", (200, 403)),
        ({"basic_members": {"alex@example.com"}}, "alex", (404, 403)),
        ({"hidden_groups": {LEADS}}, "alex", (404, None)),
        ({"may_view": "group"}, "sam", (403, 403)),
        ({"may_view": "nothing"}, "sam", 403),
    ],
)
def test_who_is_a_member(switches, person, answer):
    fake = groups(**switches)
    assert ask(fake, person) == answer
    assert fake.refusals == []


def test_a_removal_an_unknown_group_and_a_broken_query():
    fake = groups()
    fake.remove(TEAM, LEADS)
    assert ask(fake, "alex") == (404, None)
    assert ask(fake, "sam", "nobody@example.com") == 403
    assert ask(fake, "o'neil") == (404, 400)


def test_it_is_served_over_http():
    with Sandbox() as sandbox:
        sandbox.groups.add(TEAM)
        headers = {"Authorization": f"Bearer {sandbox.tokens.issue(CLOUD_SCOPE)}"}
        assert requests.get(f"{sandbox.url}/v1/groups:lookup?groupKey.id={TEAM}", headers=headers).ok
