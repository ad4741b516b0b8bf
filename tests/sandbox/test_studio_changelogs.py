import pytest

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import timestamp
from tests.sandbox.drivers import AGENT, APP, TOOL, Studio, refused

RAIL = f"{APP}/guardrails/polite"


def history(**switches):
    """Three entries, a second apart from 1001."""
    client = Studio(**switches)
    client.now += 1
    client.studio.edit(AGENT, {"instruction": "New"}, author="alex@example.com")
    client.now += 1
    client.studio.create({"name": RAIL, "displayName": "Manners"})
    client.now += 1
    client.studio.delete(TOOL)
    return client


def numbers(entries):
    return [int(entry["sequenceNumber"]) for entry in entries]


def test_every_write_leaves_an_entry_with_its_sides():
    client = history()
    deleted, created, updated = entries = client.listed()
    schemas("ces.v1beta").check("ListChangelogsResponse", {"changelogs": entries})
    assert [(e["action"], e["resourceType"], e["displayName"]) for e in entries] == [
        ("Delete", "Tool", "find_order"),
        ("Create", "Guardrail", "Manners"),
        ("Update", "Agent", "Desk"),
    ]
    assert [updated[side]["instruction"] for side in ("originalResource", "newResource")] == ["Old", "New"]
    assert "originalResource" not in created
    assert "newResource" not in deleted
    assert deleted["dependentResources"] == [client.studio.resource(AGENT)]
    assert "tools" not in client.studio.resource(AGENT)
    assert client.call("GET", updated["name"]).body == updated


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("action:update", [1]),
        ('action="update"', []),
        ("resource_name:polite", [2]),
        ("author:ALEX@example.com", [1]),
        (f'create_time > "{timestamp(1002)}"', [3]),
        (f'create_time <= "{timestamp(1002)}" AND resource_type:agent', [1]),
        ('(action="Create" OR action="Delete") AND resource_type != "Tool"', [2]),
    ],
)
def test_filters(query, found):
    assert numbers(history().listed(filter=query)) == found


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"filter": "sequence_number > 1"}, "A filter"),
        ({"filter": "create_time > 1970-01-01T00:00:00Z"}, "A filter"),
        ({"filter": 'create_time > "1970-01-01"'}, "RFC 3339"),
        ({"orderBy": "update_time"}, "orderBy"),
        ({"pageSize": "-1"}, "pageSize"),
        ({"pageToken": "page-1"}, "pageToken"),
    ],
)
def test_a_bad_query_is_refused(query, words):
    assert refused(Studio().call("GET", f"{APP}/changelogs", **query), words)


def test_orders_and_pages():
    client = history(page_size=2, empty_first_page=True, changelog_order="oldest_first")
    assert numbers(client.listed(pageSize="100")) == [1, 2, 3]
    assert len(client.studio.calls) == 3
    assert numbers(client.listed(orderBy="create_time desc")) == [3, 2, 1]
    assert numbers(client.listed(orderBy="name")) == [3, 1, 2]
    token = client.call("GET", f"{APP}/changelogs").body["nextPageToken"]
    assert refused(client.call("GET", f"{APP}/changelogs", pageToken=token, orderBy="name"), "same other")


def test_entries_can_appear_late_and_out_of_order():
    client = history(changelog_lag=lambda entry: 30 if entry.action == "Update" else 0)
    assert numbers(client.listed()) == [3, 2]
    assert client.call("GET", client.studio.entries[0].name).status == 404
    client.now = 1031
    assert client.listed()[-1]["createTime"] == timestamp(1001)


@pytest.mark.parametrize(
    ("sides", "old", "new"),
    [("no_original", None, "New"), ("no_new", "Old", None), ("neither", None, None), ("equal", "New", "New")],
)
def test_a_side_may_be_missing(sides, old, new):
    entry = history(sides=sides).listed()[-1]
    assert [entry.get(key, {}).get("instruction") for key in ("originalResource", "newResource")] == [
        old,
        new,
    ]


def test_sides_may_be_partial_and_typed_and_entries_may_all_have_dependents():
    entry = history(sides="changed_fields", type_in_sides=True, dependents="always").listed()[-1]
    assert entry["newResource"].keys() == {"@type", "instruction"}
    assert [each["name"] for each in entry["dependentResources"]] == [APP]
