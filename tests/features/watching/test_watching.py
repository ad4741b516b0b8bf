"""/watch, its digests, and Investigate."""

import pytest

from bridge.sandbox.events import ALEX, DM, SAM, direct_chat, named_space
from tests.features.changes.shop import (
    AGENT,
    NEW,
    stock,
)
from tests.features.watching.watchers import change_here, digests, edit, watch
from tests.scenes import (
    PAT,
    click,
    read,
    restart,
    say,
    saying,
    sign_in,
)
from tests.simulation.world import APP
from tests.story import asked

pytestmark = pytest.mark.both_wakers


def test_the_first_digest_is_of_the_last_day(world):
    world.studio.finish_run(APP, {"Refund": True, "Hours": False, "Greeting": True}, ago=2 * 86_400)
    world.studio.finish_run(
        APP, {"Refund": False, "Hours": True, "Greeting": False}, ago=3600, title="Nightly"
    )
    edit(world, "A customer's words")
    watch(world)
    assert read(world.answers[-1]).splitlines() == [
        "support in the last 24 hours",
        "Evaluation run Nightly, by colleague@example.com",
        "1 of 3 passed (33%). Before: 2 of 3 passed (66%).",
        "Newly failing: Refund, Greeting",
        "Newly passing: Hours",
        "Changed",
        "Updated the agent Refunds: instruction, by colleague@example.com",
    ]
    world.run(1000)
    assert len(world.answers) == 2


@pytest.mark.parametrize(
    "switches",
    [
        {},
        {"page_size": 1, "empty_first_page": True},
        {"summaries_in_list": False, "summary_keys": "displayName"},
    ],
    ids=["plain", "paged", "other summaries"],
)
def test_news_comes_within_five_minutes_and_once(world, switches):
    vars(world.studio.switches).update(switches)
    run = world.studio.start_run(APP)
    watch(world)
    edit(world)
    world.studio.finish_run(APP, {"Refund": False}, run=run)
    world.run(300)
    [digest] = digests(world)
    assert "Failing: Refund" in digest
    assert "Updated the agent" in digest
    restart(world)
    world.run(1500)
    assert digests(world) == [digest]


def test_a_burst_across_a_look_is_one_message(world):
    watch(world)
    world.run(240 - world.now() % 240 - 20)
    for number in range(10):
        edit(world, f"Version {number}")
        world.run(5)
    world.run(600)
    assert len(digests(world)) == 1


@pytest.mark.parametrize("why", ["a late entry", "a long outage", "failures"])
def test_nothing_is_missed(world, why):
    watch(world)
    if why == "a late entry":
        world.studio.switches.changelog_lag = 600
    if why == "failures":
        world.studio.fail_next("changelogs.list", 503, times=5)
    if why == "a long outage":
        world.process.kill()
    edit(world)
    world.run(2000)
    world.start()
    world.run(600)
    assert len(digests(world)) == 1


def test_a_change_and_an_undo_made_here_are_news_only_elsewhere(world):
    world.studio.switches.changelog_lag = 20
    watch(world)
    watch(world, space=named_space("Other"))
    click(world, change_here(world), "Undo", PAT)
    world.run(600)
    assert {message.space for message in saying(world, "What's new in")} == {named_space("Other")["name"]}


def test_idle_watches_share_two_calls_a_round(world):
    for number in range(4):
        watch(world, space=named_space(f"S{number}"))
    world.run(500)
    before = len(world.studio.calls + world.assistant.calls)
    world.run(2400)
    assert len(world.studio.calls + world.assistant.calls) - before == 20


def test_a_watch_outlives_the_week_for_which_notices_are_kept(world):
    watch(world)
    for _ in range(2):
        world.scheduler.skip(4 * 86_400)
        world.run(700)
    edit(world)
    world.run(300)
    assert len(digests(world)) == 1


def test_investigate_starts_a_conversation_in_the_digests_thread(world):
    watch(world)
    edit(world)
    world.run(300)
    [digest] = saying(world, "What's new in")
    news = read(digest)
    assert click(world, digest, "Investigate", SAM) is None
    assert read(digest) == f"{news}\nSam Example asked the assistant to investigate."
    assert digest.buttons == []
    assert "\n> Updated the agent Refunds: instruction" in asked(world)[0]
    assert world.answers[-1].thread == digest.thread != world.answers[1].thread


@pytest.mark.parametrize(
    ("passes", "with_change", "labels"),
    [(True, False, []), (False, False, ["Investigate"]), (True, True, ["Investigate"])],
)
def test_investigate_is_offered_only_for_a_failure_or_a_change(world, passes, with_change, labels):
    watch(world)
    if with_change:
        edit(world)
    world.studio.finish_run(APP, {"Refund": passes, "Hours": True})
    world.run(300)
    [digest] = saying(world, "What's new in")
    assert [button["text"] for button in digest.buttons] == labels


@pytest.mark.parametrize("command", ["/watch", "/unwatch"])
def test_in_a_shared_space_it_takes_an_approver(world, command):
    assert "Only an approver" in say(world, command).readable
    assert "Only an approver" not in say(world, command, space=DM).readable


@pytest.mark.parametrize("how", ["/unwatch", "rights", "sign-in", "allow list", "removal"])
def test_how_it_ends(world, how):
    if how in ("sign-in", "allow list"):
        sign_in(world, PAT)
    watch(world)
    assert "already follows" in watch(world).readable
    if how == "/unwatch":
        say(world, how, user=PAT)
    elif how == "rights":
        world.studio.switches.may_read_changelogs = ()
    elif how == "sign-in":
        world.sign_in.google.revoke(PAT)
    elif how == "allow list":
        world.settings["allow"] = ALEX["email"]
        restart(world)
    else:
        world.deliver(world.events.removed())
    world.run(600)
    calls = len(world.studio.calls)
    edit(world)
    world.run(600)
    told = saying(world, "no longer follows support")
    assert (len(told), digests(world), len(world.studio.calls)) == (
        how not in ("/unwatch", "removal"),
        [],
        calls,
    )


def test_people_with_other_rights_share_nothing(world):
    sign_in(world, PAT, SAM)
    watch(world)
    watch(world, SAM, space=DM)
    world.studio.switches.may_read_changelogs = {PAT["email"]}
    edit(world)
    world.run(600)
    assert [message.space for message in saying(world, "What's new in")] == [world.answers[0].space]


def test_a_direct_chats_watch_ends_with_its_persons_access(world):
    stock(world)
    say(world, "/watch", space=direct_chat(SAM), user=SAM)
    world.run(5)
    world.settings["allow"] = ALEX["email"]
    restart(world)
    say(world, "/unwatch", space=direct_chat(SAM), user=SAM)
    world.studio.edit(AGENT, {"instruction": NEW})
    world.run(900)
    assert [read(m) for m in saying(world, "What's new in")] == []


def test_a_watch_ends_when_a_space_with_outsiders_is_no_longer_listed(world):
    space = named_space("Partners") | {"externalUserAllowed": True}
    world.settings |= {"approvers": PAT["email"], "external_spaces": space["name"]}
    stock(world)
    say(world, "/watch", space=space, user=PAT)
    world.run(5)
    world.settings["external_spaces"] = ""
    restart(world)
    say(world, "/unwatch", space=space, user=PAT)
    world.studio.edit(AGENT, {"instruction": NEW})
    world.run(900)
    assert [read(m) for m in saying(world, "What's new in")] == []


def test_a_busy_changelog_still_gets_a_digest_or_a_sentence(world):
    world.settings["approvers"], world.studio.switches.page_size = PAT["email"], 20
    stock(world)
    for n in range(500):
        world.studio.edit(AGENT, {"instruction": f"V{n}"})
    world.delay = lambda call: (0.5, 0.5) if "changelogs" in call.url else (0.05, 0.05)
    world.deliver(world.events.message("/watch", user=PAT))
    world.run(1200)
    assert len(world.answers) > 1
