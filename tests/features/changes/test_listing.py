"""/changes."""

from bridge.sandbox.events import SAM, direct_chat, named_space
from tests.features.changes.shop import (
    AGENT,
    NEW,
    OLD,
    propose,
    stock,
)
from tests.scenes import PAT, card_html, click, read, say, sign_in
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
    assert (bool(listing.private_viewer), read(listing).count("by colleague@example.com")) == (True, 6)


def test_of_another_space_it_gives_only_a_link_and_of_a_direct_chat_nothing(world):
    here = propose(world, text="Here")
    there = propose(world, text="A secret", space=named_space("Private"))
    private = propose(world, text="A secret", space=direct_chat(SAM), user=SAM)
    listing = say(world, "/changes", user=PAT)
    links = [field.split('"')[1] for field in card_html(listing) if field.startswith("<a ")]
    assert links == [
        f"https://chat.google.com/room/{c.thread[7:].replace('/threads', '')}" for c in (here, there)
    ]
    assert read(listing).count("Updating the agent") == 1
    assert "Waiting for your decision\nNothing." in read(say(world, "/changes"))
    say(world, "/help", space=direct_chat(PAT), user=PAT)
    click(world, click(world, private, "Request review", SAM), "Send for review", SAM)
    assert "A card in your direct chat with me" in read(say(world, "/changes", user=PAT))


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
