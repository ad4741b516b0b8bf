"""A digest is truthful about evaluations' results, and about who changed what."""

import json
import re

import pytest

from bridge.sandbox.events import direct_chat, named_space
from tests.features.changes.shop import AGENT
from tests.features.watching.watchers import change_here, digests, edit, watch
from tests.scenes import PAT, click, read, saying
from tests.simulation.world import APP


def news_after(world, *runs):
    """Ends the runs in one round each, and returns the lines of the last one's digest."""
    watch(world)
    for results in runs:
        world.studio.finish_run(APP, results)
        world.run(300)
    return digests(world)[-1].splitlines()[2:]


def test_a_skipped_evaluation_is_not_newly_passing(world):
    lines = news_after(world, {"Refund": False}, {"Refund": "skipped"})
    assert lines == ["0 of 1 passed (0%), 1 skipped. Before: 0 of 1 passed (0%).", "Skipped: Refund"]


def test_errors_are_not_told_as_failures(world):
    lines = news_after(world, {"Refund": None, "Hours": None, "Greeting": True})
    assert lines == ["1 of 3 passed (33%), 2 had errors.", "Had an error: Refund, Hours"]


@pytest.mark.parametrize("summaries_in_list", [True, False])
def test_a_run_is_compared_with_the_last_of_the_same_evaluations(world, summaries_in_list):
    world.studio.switches.summaries_in_list = summaries_in_list
    four = dict.fromkeys("ABCD", True)
    lines = news_after(world, four, *[{"A": True}] * 3, four | {"C": False})
    assert lines == ["3 of 4 passed (75%). Before: 4 of 4 passed (100%).", "Newly failing: C"]
    assert "Before" not in digests(world)[1]


def test_a_version_is_told_unless_an_evaluation_made_it_for_itself(world):
    watch(world)
    world.studio.save_version(APP, "Spring")
    world.studio.save_version(APP, "Automatic", hidden=True)
    world.run(300)
    [digest] = digests(world)
    assert "Spring" in digest
    assert "Automatic" not in digest


def test_the_first_digest_has_a_change_that_was_approved_here(world):
    change_here(world)
    watch(world)
    line = "Updated the agent Refunds: instruction, asked by Alex Example, approved by Pat Example"
    assert read(world.answers[-1]).splitlines()[1:] == ["Changed", line]


def test_another_space_is_told_the_people_and_the_thread(world):
    watch(world, space=named_space("Other"))
    report = change_here(world)
    click(world, report, "Undo", PAT)
    world.run(600)
    changed, undone = saying(world, "What's new in")
    assert "instruction, asked by Alex Example, approved by Pat Example" in read(changed)
    assert "an Undo by Pat Example" in read(undone)
    assert "gserviceaccount" not in read(changed, undone)
    assert report.thread.rpartition("/")[2] in json.dumps(changed.cards)


def test_a_direct_chat_is_not_linked(world):
    watch(world)
    change_here(world, space=direct_chat(PAT), user=PAT)
    [digest] = saying(world, "What's new in")
    assert "Pat Example" in read(digest)
    assert "href" not in json.dumps(digest.cards)


def test_a_colleagues_edit_a_second_after_an_undo_is_told(world):
    watch(world)
    world.deliver(world.events.click(change_here(world), "Undo", user=PAT))
    world.run_until(lambda: world.studio.patches)
    world.run(1)
    world.studio.edit(AGENT, {"description": "Theirs."})
    world.run(600)
    [digest] = digests(world)
    assert digest.splitlines()[2:] == ["Updated the agent Refunds: description, by colleague@example.com"]


def test_alike_changes_share_a_line_and_are_counted(world):
    watch(world)
    edit(world)
    world.studio.edit(AGENT, {"description": "Theirs."})
    world.run(300)
    [line] = digests(world)[0].splitlines()[2:]
    assert line == "Updated the agent Refunds: description, instruction, by colleague@example.com (2 times)"


def test_real_edits_are_all_counted_and_none_of_their_text_is_stored(world, shared):
    edits = map(json.loads, (shared / "agents" / "instruction_edits.jsonl").read_text().splitlines())
    watch(world)
    for each in edits:
        title = each["path"].split("/")[-2]
        agent = {"name": f"{APP}/agents/{title}", "displayName": title, "instruction": each["before"]}
        world.studio.seed(agent)
        world.studio.edit(agent["name"], {"instruction": each["after"]})
    world.run(300)
    [digest] = digests(world)
    lines = digest.splitlines()[2:]
    assert all(": instruction, by colleague@example.com" in line for line in lines)
    counts = [re.search(r"\((\d+) times\)$", line) for line in lines]
    assert sum(int(count[1]) if count else 1 for count in counts) == len(world.studio.entries)
    assert max(each["after"].splitlines(), key=len)[:40] not in repr(world.everything_stored())
