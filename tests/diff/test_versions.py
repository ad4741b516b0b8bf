"""Several resources in one diff, as when two versions of an app are compared."""

import re

import pytest

from bridge import diff
from bridge.chat import cards
from tests.diff.reading import APP, MINUS, text_of


def resource(path, title, **fields):
    return {"name": f"{APP}/{path}".rstrip("/"), "displayName": title, **fields}


def agents(word):
    rules = "\n".join(f"Rule {number}: answer politely." for number in range(200))
    return [resource(f"agents/{n}", f"Agent {n}", instruction=f"{rules}\nBe {word}, {n}.") for n in range(50)]


def test_resources_are_matched_by_name_and_lend_their_display_names():
    same = resource("agents/same", "Same", instruction="Be kind.")
    old = [
        resource("", "Shop", globalInstruction="Old"),
        resource("agents/a", "Refunds", tools=[f"{APP}/tools/1"]),
        resource("tools/1", "find_order"),
        same,
    ]
    new = [
        same | {"name": same["name"].replace("demo", "123"), "etag": "2"},
        resource("", "Shop", globalInstruction="New"),
        resource("agents/a", "Refunds", tools=[f"{APP}/tools/2"]),
        resource("tools/2", "track_parcel"),
        resource("guardrails/g", "No insults", enabled=True),
    ]
    found = diff.compare_resources(old, new)
    assert [each.headline for each in found] == [
        "Updated the app",
        "Updated the agent Refunds",
        "Deleted the tool find_order",
        "Created the tool track_parcel",
        "Created the guardrail No insults",
    ]
    drawn = diff.summarize_resources(found, 20_000)
    assert f"{MINUS} • find_order\n+ • track_parcel" in text_of(drawn.widgets)
    assert not drawn.has_more


def test_equal_versions_have_no_difference():
    assert diff.compare_resources(agents("kind"), agents("kind")) == []
    assert text_of(diff.summarize_resources([], 1000).widgets) == "No field differs."


@pytest.mark.parametrize("room", [300, 1_000, 4_000, 20_000])
def test_many_resources_share_one_budget_and_none_is_lost(room):
    found = diff.compare_resources(agents("kind"), [*agents("curt"), resource("guardrails/g", "No insults")])
    drawn = diff.summarize_resources(found, room)
    text = text_of(drawn.widgets)
    counted = re.search(r"and (\d+) more changed resources", text)
    assert len(re.findall("^(Updated|Created) the ", text, re.M)) + int(counted[1] if counted else 0) == 51
    assert "Created the guardrail No insults" in text
    assert cards.size(drawn.widgets) <= room
    assert drawn.has_more


def test_the_pages_have_every_resource_and_start_with_a_headline():
    pages = diff.paginate_resources(diff.compare_resources(agents("kind"), agents("curt")))
    assert len(pages) > 1
    assert all(text_of(page).startswith("Updated the agent") for page in pages)
    text = "\n".join(map(text_of, pages))
    assert re.findall(r"\+ Be curt, (\d+)", text) == [str(number) for number in range(50)]
