"""Nothing happens twice or blindly, and a failure is said in words."""

import pytest

from bridge.sandbox.events import ALEX, named_space
from bridge.sandbox.identity.oauth import ACCOUNT
from tests.features.releases.launch import edit, launch, press, propose, release_in_console, served
from tests.scenes import PAT, read, restart, sign_in
from tests.simulation.world import APP
from tests.story import calls, labels


@pytest.mark.parametrize("method", ["versions.create", "apps.runEvaluation", "deployments.patch"])
def test_a_lost_reply_is_settled_by_reading(world, method):
    launch(world)
    world.studio.lose_next_reply(method)
    card = propose(world)
    press(world, card, "Release")
    assert "Released by Pat Example" in read(card)
    assert len(world.studio.resources.under(f"{APP}/versions")) == 2
    assert len(calls(world.studio, "apps.runEvaluation")) == 1
    assert len(calls(world.studio, "deployments.patch")) == 1


def test_a_patch_that_never_arrived_is_not_repeated_unasked(world, logs):
    launch(world)
    card = propose(world)
    world.studio.fail_next("deployments.patch", None)
    press(world, card, "Release")
    assert "didn't take effect. Website is unchanged." in read(card)
    assert len(calls(world.studio, "deployments.patch")) == 1
    press(world, card, "Release")
    assert served(world) == "Be kind."
    assert [line["outcome"] for line in logs("release_ended")][-2:] == ["not applied", "released"]


def test_a_run_whose_start_is_in_doubt_is_not_repeated_unasked(world):
    launch(world)
    world.studio.fail_next("apps.runEvaluation", 503)
    card = propose(world)
    assert "I can't find it" in read(card)
    assert len(calls(world.studio, "apps.runEvaluation")) == 1
    assert labels(card)[0] == "Run the evaluations"


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_crash_around_the_patch_leaves_the_card_truthful(world, moment):
    launch(world)
    card = propose(world)

    def crash(process, point):
        if point.startswith(f"{moment} PATCH /v1beta"):
            world.at_point = lambda process, point: None
            process.kill()
            world.after(1, world.start)

    world.at_point = crash
    press(world, card, "Release")
    assert served(world) == ("Be kind." if moment == "after" else "Be brief.")
    assert ("Released by Pat Example" if moment == "after" else "Website is unchanged") in read(card)


def test_of_two_releases_in_two_spaces_only_one_wins(world):
    launch(world)
    first = propose(world)
    edit(world, "Be curt.")
    second = propose(world, space=named_space("Nights"))
    for card in (first, second):
        world.post(world.events.click(card, "Release", user=PAT), world.process)
    world.run(1)
    world.rest(horizon=100)
    assert len(world.studio.patches) == 1
    text = read(first, second)
    assert text.count("Released by Pat Example") == 1
    assert text.count("has changed version since") == 1


def test_a_card_does_not_overwrite_a_release_from_the_console(world):
    launch(world)
    card = propose(world)
    release_in_console(world, "Hotfix.", "Hotfix")
    press(world, card, "Release")
    assert served(world) == "Hotfix."
    assert "has changed version since" in read(card)


def test_a_release_closes_the_older_cards_and_a_rollback_does_not_revive_them(world):
    launch(world)
    here, elsewhere, winner = propose(world), propose(world, space=named_space("Other")), propose(world)
    press(world, winner, "Release")
    assert labels(here) == []
    press(world, propose(world, "/rollback"), "Roll back")
    press(world, elsewhere, "Release")
    assert served(world) == "Be brief."


def test_a_setting_that_was_taken_away_stops_an_open_card(world):
    launch(world)
    card = propose(world)
    del world.settings["release"]
    restart(world)
    assert "turned off" in press(world, card, "Release")
    assert world.studio.patches == []


def test_a_run_that_never_ends(world):
    launch(world)
    world.studio.switches.run_seconds = 1e9
    card = propose(world)
    assert "hadn't ended after an hour" in read(card)
    assert "Release" not in labels(card)


def test_the_quota_of_runs(world):
    launch(world)
    world.studio.switches.runs_per_ten_minutes = 0
    card = propose(world)
    assert "used up a quota" in read(card)
    assert "Release" not in labels(card)


def test_a_run_that_ends_for_lack_of_quota(world):
    launch(world)
    world.deliver(world.events.message("/release"))
    world.run_until(lambda: world.studio.evaluating.requested)
    world.studio.finish_run(APP, {"Greeting": True}, state="ERROR", error_type="QUOTA_EXHAUSTED")
    world.rest(horizon=100)
    assert "quota for evaluations ran out" in read(*world.answers)
    assert "Release" not in labels(world.answers[0])


def test_a_run_that_leaves_an_evaluation_out_has_not_passed(world):
    launch(world)
    world.deliver(world.events.message("/release"))
    world.run_until(lambda: world.studio.evaluating.requested)
    world.studio.finish_run(APP, {"Greeting": True})
    world.rest(horizon=100)
    assert "Only 1 of the 2 evaluations ran." in read(*world.answers)
    assert "Release" not in labels(world.answers[0])


@pytest.mark.parametrize("status", ["429", "400"])
def test_the_limit_of_versions(world, status):
    launch(world)
    for number in range(199):
        world.studio.save_version(APP, f"Old {number}")
    edit(world, "One more.")
    world.studio.switches.too_many_versions = status
    assert "limit of 200 versions" in read(propose(world))


@pytest.mark.parametrize(
    ("right", "task"),
    [
        ("may_save_versions", "save the draft as a version"),
        ("may_read_versions", "read the deployment and its versions"),
        ("may_read_runs", "list the evaluations"),
        ("may_run_evaluations", "run the evaluations"),
    ],
)
def test_a_missing_right_is_named(world, right, task):
    launch(world)
    setattr(world.studio.switches, right, ())
    card = propose(world)
    assert f"I lack the right to {task}" in read(card)
    assert "Release" not in labels(card)


def test_an_approver_without_the_right_leaves_the_card_open_for_another(world):
    launch(world, approvers=f"{PAT['email']},{ALEX['email']}")
    sign_in(world, ALEX, PAT)
    world.studio.switches.may_patch = {ALEX["email"], ACCOUNT}
    card = propose(world)
    press(world, card, "Release", PAT)
    assert "Pat Example lacks the right to change the deployment" in read(card)
    assert served(world) == "Be brief."
    press(world, card, "Release", ALEX)
    assert served(world) == "Be kind."


def test_a_passing_failure_of_each_read_only_delays_it(world):
    launch(world)
    for method in ("deployments.get", "versions.get", "evaluations.list", "changelogs.list"):
        world.studio.fail_next(method, 503)
    card = propose(world)
    assert "robin@example.com" in read(card)
    world.studio.fail_next("deployments.get", 503, times=2)
    press(world, card, "Release")
    assert served(world) == "Be kind."


def test_a_database_outage_in_the_middle_of_a_step_only_delays_it(world):
    launch(world)

    def begin_outage(process, point):
        if point.startswith("after GET") and point.endswith("/changelogs"):
            world.at_point = lambda process, point: None
            world.outage_until = world.now() + 3

    world.at_point = begin_outage
    assert labels(propose(world))[0] == "Release"
    assert world.outage_until


def test_the_deployment_is_read_again_if_an_outage_delays_the_patch(world):
    launch(world)
    card = propose(world)

    def begin_outage(process, point):
        if point.startswith("after GET") and point.endswith("/deployments/web"):
            world.at_point = lambda process, point: None
            world.outage_until = world.now() + 59
            world.after(20, lambda: release_in_console(world, "Hotfix.", "Hotfix"))

    world.at_point = begin_outage
    press(world, card, "Release")
    assert world.outage_until
    assert served(world) == "Hotfix."
    assert "has changed version since" in read(card)


def test_one_failed_read_does_not_cost_the_card_its_diff(world):
    launch(world)
    world.deliver(world.events.message("/release"))
    world.run_until(lambda: world.studio.evaluating.requested)
    world.studio.fail_next("versions.get", 503)
    world.rest(horizon=100)
    assert "+ Be kind." in read(*world.answers)
