"""/changes."""

from datetime import UTC, datetime

import pytest

from bridge.sandbox.events import ALEX, SAM, direct_chat, named_space
from bridge.sandbox.studio import fake
from tests.features.changes.shop import (
    AGENT,
    NEW,
    OLD,
    change,
    edit,
    propose,
    report,
    stock,
)
from tests.scenes import PAT, card_html, click, converse, read, reply_to, say, sign_in
from tests.simulation.world import APP


def test_it_lists_the_latest_changes_by_anyone_with_their_diffs(world):
    stock(world)
    for number in range(10):
        world.run(60)
        world.studio.edit(AGENT, {"instruction": f"Version {number}."})
    world.studio.finish_run(APP, {"A test": True})
    listing = say(world, "/changes")
    assert [line for line in read(listing).splitlines() if line[0] == "+"] == [
        f"+ Version {n}." for n in range(9, 3, -1)
    ]
    assert listing.private_viewer
    assert read(listing).count("by colleague@example.com") == 6


def test_of_another_space_it_gives_only_a_link_and_of_a_direct_chat_nothing(world):
    here = propose(world, text="Here")
    there = propose(world, text="A secret", space=named_space("Private"))
    private = propose(world, text="A secret", space=direct_chat(SAM), user=SAM)
    listing = say(world, "/changes", user=PAT)
    links = [field.split('"')[1] for field in card_html(listing) if field.startswith("<a ")]
    assert links == [
        f"https://chat.google.com/room/{c.thread[7:].replace('/threads', '')}" for c in (here, there)
    ]
    assert read(listing).count("Update the agent") == 1
    assert "A secret" not in read(listing)
    assert "Waiting for your decision" not in read(say(world, "/changes"))
    say(world, "/help", space=direct_chat(PAT), user=PAT)
    click(world, click(world, private, "Request review", SAM), "Send for review", SAM)
    assert direct_chat(PAT)["spaceUri"].partition("?")[0] in links_in(say(world, "/changes", user=PAT))


def test_it_is_read_with_the_viewers_rights(world):
    sign_in(world, PAT, SAM)
    stock(world)
    world.studio.edit(AGENT, {"instruction": NEW})
    world.studio.switches.may_read_changelogs = {PAT["email"]}
    assert OLD in read(say(world, "/changes", user=PAT))
    assert "I may not read this app's changelog" in read(say(world, "/changes", user=SAM))


def test_changes_is_not_blinded_by_runs(world):
    stock(world)
    world.studio.edit(AGENT, {"instruction": NEW})
    for _ in range(100):
        world.run(1)
        world.studio.finish_run(APP, {"A": True})
    text = read(say(world, "/changes"))
    assert NEW in text


def links_in(message):
    return [field.split('"')[1] for field in card_html(message) if field.startswith("<a ")]


def test_a_link_to_a_direct_chat_begins_with_that_chats_own_address(world):
    own_chat = direct_chat(PAT)
    propose(world, space=own_chat, user=PAT)
    [from_a_space] = links_in(say(world, "/changes", user=PAT))
    [from_the_chat] = links_in(say(world, "/changes", space=own_chat, user=PAT))
    assert from_a_space == from_the_chat
    assert from_a_space.startswith(own_chat["spaceUri"].partition("?")[0] + "/")


def test_it_names_who_asked_and_who_approved_and_links_to_the_thread(world):
    shown = change(world)
    listing = say(world, "/changes", user=SAM)
    assert "asked by Alex Example, approved by Pat Example" in read(listing)
    assert "gserviceaccount" not in read(listing)
    assert links_in(listing) == [f"https://chat.google.com/room/{shown.thread[7:].replace('/threads', '')}"]


def test_a_change_that_no_card_covered_has_no_approver(world):
    change(world, edit().update(AGENT, {"description": "Slipped in"}))
    uncovered, covered = [line for line in read(say(world, "/changes")).splitlines() if "asked by" in line]
    assert "approved by" not in uncovered
    assert "approved by Pat Example" in covered


def test_an_undo_is_called_one_and_a_colleagues_edit_a_second_later_is_not(world):
    world.deliver(world.events.click(change(world), "Undo", user=PAT))
    world.run(1)
    world.studio.edit(AGENT, {"description": "Theirs"}, "ci@shop.iam.gserviceaccount.com")
    report(world)
    authors = [line.rpartition(",")[0] for line in read(say(world, "/changes")).splitlines() if "UTC" in line]
    assert authors == [
        "by ci@shop.iam.gserviceaccount.com",
        "an Undo by Pat Example",
        "asked by Alex Example, approved by Pat Example",
    ]


def test_a_direct_chat_is_linked_only_there(world):
    stock(world)
    converse(world, edit(), space=direct_chat(ALEX))
    report(world)
    elsewhere = say(world, "/changes", user=SAM)
    assert "asked by Alex Example" in read(elsewhere)
    assert links_in(elsewhere) == []
    assert len(links_in(say(world, "/changes", space=direct_chat(ALEX)))) == 1


@pytest.mark.parametrize(
    ("zone", "time"),
    [
        ({"id": "Etc/GMT+8", "offset": -2.88e7}, "2030-01-01 19:00 UTC-08:00"),
        ({"id": "Asia/Kolkata", "offset": 19_800_000}, "2030-01-02 08:30 UTC+05:30"),
        ({"id": "Etc/UTC"}, "2030-01-02 03:00 UTC\n"),
        ({"offset": 1e12}, "2030-01-02 03:00 UTC\n"),
        (None, "2030-01-02 03:00 UTC\n"),
    ],
)
def test_times_are_in_the_readers_zone(world, zone, time):
    stock(world)
    world.studio.edit(AGENT, {"instruction": NEW}).time = datetime(2030, 1, 2, 3, tzinfo=UTC).timestamp()
    event = world.events.message("/changes")
    event["commonEventObject"]["timeZone"] = zone
    assert time in read(reply_to(world, event))


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_the_order_in_which_google_lists_does_not_matter(world, monkeypatch, step):
    monkeypatch.setattr(fake, "ordered", lambda items, *_: items[::step])
    world.studio.switches.page_size = 4
    stock(world)
    for number in range(12):
        world.run(60)
        world.studio.edit(AGENT, {"instruction": f"Version {number}."})
    added = [line[2:] for line in read(say(world, "/changes")).splitlines() if line.startswith("+")]
    assert added == [f"Version {number}." for number in range(11, 5, -1)]
