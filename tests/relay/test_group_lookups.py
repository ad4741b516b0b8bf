"""When groups are looked up, and what happens when a lookup fails."""

import pytest

from bridge.sandbox.events import ALEX, SAM, thread_of
from bridge.store import grants
from tests.features.changes import shop
from tests.scenes import PAT, click, gate, outcomes, restart, say, saying, sign_in
from tests.story import calls, flowing, labels, wait_for_text, with_button

DAY = 86_400
CHECK = "memberships.checkTransitiveMembership"


@pytest.fixture(autouse=True)
def leads(world):
    world.settings["approvers"] = "group:a@example.com,group:b@example.com,group:leads@example.com"
    world.groups.add("a@example.com")
    world.groups.add("b@example.com")
    world.groups.add("leads@example.com", PAT["email"])


def hang_lookups(world):
    """Returns the list of the lookups that are attempted."""
    attempted = []

    def delay(call):
        if "cloudidentity" not in call.url:
            return 0.05, 0.05
        attempted.append(call)
        return 0.05, 60

    world.delay = delay
    return attempted


@pytest.mark.parametrize("how", ["/stop", "stop", "button"])
def test_a_question_and_its_stop_look_up_no_approver_group(world, how):
    world.settings["streams"] = "off"
    attempted = hang_lookups(world)
    thread = thread_of(world.ask(flowing(seconds=60)))
    draft = wait_for_text(world)
    click(world, draft, "Stop") if how == "button" else say(world, how, thread=thread)
    assert saying(world, "Stopped")
    assert attempted == []


@pytest.mark.parametrize(("user", "words"), [(PAT, "Stopping."), (SAM, "Only the person who asked")])
def test_a_stop_of_someone_elses_answer_does_look_the_sender_up(world, user, words):
    thread = thread_of(world.ask(flowing(seconds=20)))
    wait_for_text(world)
    assert words in say(world, "/stop", thread=thread, user=user).readable


def test_one_failed_lookup_is_repeated_at_the_click(world):
    card = gate(world)
    world.groups.fail_next("groups.lookup", 503)
    world.settings["approvers"] = "group:leads@example.com"
    restart(world)
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["approved"]


@pytest.mark.parametrize("button", ["Approve", "Decline"])
def test_a_click_that_cannot_be_checked_says_so_and_leaves_the_card(world, button):
    card = gate(world)
    world.groups.switches.may_view = "nothing"
    assert "couldn't check" in click(world, card, button, PAT).readable
    assert button in labels(card)


def approve_and_lose_the_lookups(world, message, label):
    """The click is accepted, and a new process, which can't read the groups, has to carry it out."""
    process, answered = world.process, []

    def fail():
        process.kill()
        world.groups.switches.may_view = "nothing"
        answered.append(True)

    world.post(world.events.click(message, label, user=PAT), process, fail)
    world.run_until(lambda: answered, step=0.01)
    world.start()


def test_an_approval_outlasts_a_short_outage_of_the_lookup(world):
    approve_and_lose_the_lookups(world, gate(world), "Approve")
    world.run(15)
    world.groups.switches.may_view = "members"
    world.rest()
    assert outcomes(world) == ["approved"]


def test_after_a_long_outage_the_approval_card_is_open_again(world):
    approve_and_lose_the_lookups(world, card := gate(world), "Approve")
    world.rest()
    assert saying(world, "couldn't check whether the approver")
    assert saying(world, "rules") == []
    world.groups.switches.may_view = "members"
    world.run(11)
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["approved"]


def test_an_undo_outlasts_a_short_outage_of_the_lookup(world):
    approve_and_lose_the_lookups(world, shop.change(world), "Undo")
    world.run(15)
    world.groups.switches.may_view = "members"
    world.rest()
    assert shop.instruction(world) == shop.OLD


def test_after_a_long_outage_the_undo_waits_for_approval(world):
    approve_and_lose_the_lookups(world, shop.change(world), "Undo")
    world.rest()
    assert saying(world, "couldn't check whether Pat Example")
    assert shop.instruction(world) == shop.NEW
    world.groups.switches.may_view = "members"
    world.run(11)
    click(world, *with_button(world, "Approve"), "Approve", PAT)
    assert shop.instruction(world) == shop.OLD


def signed_in_crowd(world, count):
    world.settings |= {"allow": "group:team@example.com,group:a@example.com", "approvers": ""}
    emails = [f"person{number}@example.com" for number in range(count)]
    world.groups.add("team@example.com", ALEX["email"], *emails)
    sign_in(world)
    with world.process.services.database.transaction("") as tx:
        for number, email in enumerate(emails):
            tx.lock(f"users/{number:02}")
            grants.save(tx, f"users/{number:02}", email, "sealed", files=False)


def test_frequent_sweeps_look_each_person_up_once_a_day(world):
    signed_in_crowd(world, 20)
    for _ in range(24):  # two hours of sweeps, as a watch causes them, each on a new instance
        restart(world)
        world.run(300)
    assert len(lookups_of(world, "person7@")) == 2  # one for each group
    world.scheduler.skip(DAY)
    world.run(400)
    assert len(lookups_of(world, "person7@")) == 4


def lookups_of(world, email):
    return [call for call in calls(world.groups, CHECK) if email in call.request.query["query"]]


def test_a_grant_that_is_both_unused_and_newly_disallowed_is_revoked_once(world, logs):
    sign_in(world)
    world.process.kill()
    world.settings["allow"] = "elsewhere.test"
    world.scheduler.skip(91 * DAY)
    world.start()
    world.run(1000)
    assert len([call for call in world.sign_in.google.calls if "revoke" in call.method]) == 1
    assert len(logs("grant_expired")) == 1
