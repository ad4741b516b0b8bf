"""What a thread and the whole diff show of an approved edit. tests/diff has the details of the drawing."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX
from tests.features.changes.shop import AGENT, TOOL, change, edit, stock
from tests.scenes import click, read
from tests.simulation.world import APP
from tests.story import labels

RULES = [f"Rule {number}: answer in a friendly way, whatever happens." for number in range(2000)]


def tool(number, title):
    name = f"{APP}/tools/{number:08x}-1111-4222-8333-444455556666"
    return {"name": name, "displayName": title, "clientFunction": {"name": title}}


def whole_diff(world, report):
    pages = [click(world, report, "Show the whole diff")]
    while labels(pages[-1]):
        pages.append(click(world, pages[-1], "Next page"))
    return pages


def change_code(world, old, new):
    stock(world)
    name = f"{APP}/tools/stock"
    world.studio.seed({"name": name, "pythonFunction": {"name": "stock", "pythonCode": old}})
    script = Script().update(name, {"pythonFunction": {"name": "stock", "pythonCode": new}})
    return change(world, script, "update_tool")


def test_the_whole_diff_goes_straight_to_a_late_edit(world):
    stock(world, instruction="\n".join(RULES))
    report = change(world, edit("\n".join([*RULES[:1900], "Be curt.", *RULES[1901:]])))
    assert "+ Be curt." in read(report)
    [page] = whole_diff(world, report)
    assert page.private_viewer == ALEX["name"]
    assert "+ Be curt." in read(page)
    assert "Rule 1897:" in read(page)
    assert "Rule 1896:" not in read(page)


def test_a_large_edit_is_whole_in_private_pages(world):
    stock(world)
    pages = whole_diff(world, change(world, edit("\n".join(RULES[:600]))))
    assert len(pages) > 1
    assert {page.private_viewer for page in pages} == {ALEX["name"]}
    assert [line[2:] for line in read(*pages).splitlines() if line.startswith("+ ")] == RULES[:600]


@pytest.mark.parametrize("others", [0, 5])
def test_a_swapped_tool_shows_both_display_names(world, others):
    old, new = tool(1, "find_order"), tool(2, "track_parcel")
    kept = [tool(10 + number, f"other_{number}") for number in range(others)]
    world.studio.seed(old, new, *kept)
    names = [each["name"] for each in kept]
    stock(world, tools=[old["name"], *names])
    text = read(change(world, Script().update(AGENT, {"tools": [new["name"], *names]})))
    assert "tools\n\u2212 • find_order\n+ • track_parcel" in text
    assert "1111-4222" not in text


def test_a_tool_that_was_deleted_keeps_its_display_name(world):
    old = tool(1, "find_order")
    world.studio.seed(old)
    stock(world, tools=[old["name"], TOOL])
    text = read(change(world, Script().update(AGENT, {"tools": [TOOL]}).delete(old["name"])))
    assert "\u2212 • find_order" in text


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ('dsn = "host=db.example user=shop password=plumtreeharbour"', ["plumtree"]),
        ('dsn = "postgresql://shop:Wheel@Spoke77@db.example/stock"', ["Wheel", "Spoke77"]),
    ],
)
def test_a_password_beside_an_edit_appears_nowhere(world, line, parts):
    report = change_code(world, f"{line}\nlimit = 10\n", f"{line}\nlimit = 20\n")
    assert "+ limit = 20" in read(report)
    assert "dsn" not in read(report)
    assert "dsn" in read(*whole_diff(world, report))
    for part in parts:
        assert part not in repr([world.chat.calls, world.everything_stored()])


def test_a_changed_credential_is_hidden_and_the_code_around_it_is_not(world):
    code = 'api_key = state.get("k") or "{}"'
    text = read(change_code(world, code.format("plum7TreeHarbour"), code.format("pear9TreeHarbour")))
    assert f"\u2212 {code.format('[hidden 1]')}\n+ {code.format('[hidden 2]')}" in text
