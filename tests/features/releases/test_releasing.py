"""From /release to a deployment that serves the version which the card showed."""

import pytest

from bridge.features.releases import steps
from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, direct_chat, named_space
from tests.features.releases.launch import AGENT, FAULTY, WEB, edit, launch, press, propose, served, ship
from tests.scenes import KIM, PAT, click, forged, gate, read, reply_to, say, sign_in
from tests.simulation.world import APP
from tests.story import asked, labels, with_button

MINUS = "\N{MINUS SIGN}"


@pytest.mark.both_wakers
def test_a_version_that_passes_is_shown_and_released(world, logs, either_format):
    launch(world)
    card = propose(world)
    text = read(card)
    assert f"{MINUS} Be brief.\n+ Be kind." in text
    assert "2 of 2 passed" in text
    assert "robin@example.com" in text
    assert labels(card)[0] == "Release"
    assert "Release anyway" not in labels(card)
    [run] = world.studio.evaluating.requested
    assert run.uses_fakes
    assert served(world) == "Be brief."

    edit(world, "An edit that nobody has seen.")
    press(world, card, "Release")
    assert served(world) == "Be kind."
    [patch] = world.studio.patches
    assert patch.mask == ["appVersion"]
    assert patch.after["appVersion"] == run.version
    assert "Released by Pat Example. Website now serves v20" in read(card)
    assert card.cards == []
    assert world.answers == [card]
    [line] = logs("release_ended")
    expected = {
        "audit": "release",
        "outcome": "released",
        "proposer": ALEX["email"],
        "approver": PAT["email"],
        "from_version": "version-1",
        "to_version": "version-2",
        "results": {"passed": 2, "failed": 0, "errored": 0, "skipped": 0},
    }
    assert {key: line[key] for key in expected} == expected


def test_the_card_shows_progress_and_the_store_never_holds_the_diff(world):
    launch(world)
    world.deliver(world.events.message("/release"))
    world.run_until(lambda: "1 of 2" in read(*world.answers))
    world.rest(horizon=100)
    assert "Be kind" in read(*world.answers)
    assert "Be kind" not in str(world.everything_stored())


def test_a_failing_evaluation_holds_it_up_and_can_be_investigated(world, logs):
    launch(world, draft=FAULTY)
    world.studio.finish_run(APP, {"Greeting": True, "Late return": True}, ago=30)
    card = propose(world)
    assert "Newly failing: Late return" in read(card)
    assert labels(card)[0] == "Investigate"
    assert "Release" not in labels(card)

    reply_to(world, forged(world, card, "Release anyway", action="release"))
    assert world.studio.patches == []
    world.assistant.queue(Script().say("It accepts every return."))
    press(world, card, "Investigate", ALEX)
    assert "Late return" in asked(world)[0]

    press(world, card, "Release anyway")
    assert served(world) == FAULTY
    assert "without passing evaluations" in read(card)
    assert "without passing evaluations" in read(say(world, "/live"))
    assert [line["outcome"] for line in logs("release_ended")] == ["released anyway"]


@pytest.mark.parametrize(
    ("result", "words"), [(None, "Had an error: Greeting"), ("skipped", "Skipped: Greeting")]
)
def test_a_result_that_is_not_a_pass_does_not_count_as_one(world, result, words):
    launch(world)
    world.studio.evaluating.examiner = lambda snapshot, title: title != "Greeting" or result
    card = propose(world)
    assert words in read(card)
    assert "Release" not in labels(card)
    world.studio.evaluating.examiner = lambda snapshot, title: True
    stale = world.events.click(card, "Release anyway", user=PAT)
    press(world, card, "Run the evaluations", ALEX)
    assert labels(card)[0] == "Release"
    assert "has changed since you saw it" in reply_to(world, stale).text


def test_an_app_without_evaluations_can_only_be_released_anyway(world):
    launch(world, tests=())
    card = propose(world)
    assert "no evaluations" in read(card)
    assert labels(card)[0] == "Release anyway"
    assert world.studio.evaluating.requested == []


def test_real_tools_are_named_before_anything_runs(world):
    launch(world)
    world.studio.create({"name": f"{APP}/tools/t", "pythonFunction": {"name": "refund", "pythonCode": "..."}})
    card = propose(world)
    assert "The tool refund has no fake." in read(card)
    assert "Only the person who asked" in press(world, card, "Run the evaluations", KIM)
    assert world.studio.evaluating.requested == []
    press(world, card, "Run the evaluations", ALEX)
    assert "Created the tool refund" in read(card)
    assert labels(card)[0] == "Release"


def test_removed_resources_are_shown_and_credentials_are_masked(world):
    guardrail, key = f"{APP}/guardrails/g", "AIza" + "Sy0123456789abcdefghijklmnopqrstuvw"
    world.studio.seed({"name": guardrail, "displayName": "No insults", "enabled": True})
    launch(world, draft=f"Use the key {key} to call.")
    world.studio.delete(guardrail)
    card = propose(world)
    assert "Deleted the guardrail No insults" in read(card)
    assert "Use the key" in read(card)
    assert key not in str(card.cards)


def test_a_change_made_from_chat_is_credited_to_its_people(world):
    launch(world, draft="")
    write = Script().update(AGENT, {"instruction": "Be kind."}).say("Done.")
    click(world, gate(world, Script().confirm(tool="update_agent", approved=write)), "Approve", user=PAT)
    world.rest(horizon=100)
    text = read(propose(world))
    assert "Edited by Alex Example (approved by Pat Example)." in text
    assert "gserviceaccount" not in text


@pytest.mark.parametrize("choice", ["earlier_version", "new_version"])
def test_an_unchanged_draft_is_already_live(world, choice):
    launch(world, draft="")
    world.studio.switches.unchanged_draft = choice
    card = propose(world)
    assert "The draft is the same as Launch, which Website already serves" in read(card)
    assert world.studio.evaluating.requested == []


def test_the_version_keeps_the_name_that_google_returns(world):
    launch(world)
    world.studio.save_version(APP, "Saved by hand")
    assert "Saved by hand" in propose(world).text


def test_a_deployment_on_the_draft_is_pinned(world):
    launch(world)
    world.studio.edit(WEB, {"appVersion": f"{APP}/versions/-"})
    card = propose(world)
    assert "later edits will wait for a release" in read(card)
    press(world, card, "Release")
    edit(world, "Later.")
    assert served(world) == "Be kind."


def split(world):
    shares = [
        {"appVersion": f"{APP}/versions/{each}", "trafficPercentage": 50} for each in ("version-1", "-")
    ]
    world.studio.edit(WEB, {"experimentConfig": {"versionRelease": {"trafficAllocations": shares}}})


def test_a_split_is_refused_at_the_command_and_at_the_click(world):
    launch(world)
    card = propose(world)
    split(world)
    for command in ("/release", "/rollback"):
        assert "splits its traffic" in read(say(world, command))
    press(world, card, "Release")
    assert "splits its traffic" in read(card)
    assert world.studio.patches == []
    assert "50% get Launch.\n50% get the draft." in read(say(world, "/live"))


def add_phone(world):
    phone = {"name": f"{APP}/deployments/d2", "displayName": "Phone line"}
    world.studio.seed(phone | {"appVersion": f"{APP}/versions/version-1"})
    return phone["name"]


def test_with_several_deployments_the_person_chooses(world):
    launch(world)
    phone = add_phone(world)
    assert "no deployment of that name" in say(world, "/release kiosk").text
    offer = say(world, "/release")
    assert sorted(labels(offer)) == ["Phone line", "Website"]
    press(world, offer, "Phone line", ALEX)
    press(world, with_button(world, "Release")[0], "Release")
    assert served(world, phone) == "Be kind."
    assert served(world) == "Be brief."


@pytest.mark.parametrize("typed", ["d2", "phone  LINE", "\u201cPhone\xa0line\u201d", f"{APP}/deployments/d2"])
def test_a_deployment_can_be_named_as_people_type_it(world, typed):
    launch(world)
    add_phone(world)
    assert "Phone line" in propose(world, f"/release {typed}").text


def test_paged_lists_and_another_spelling_of_the_project_change_nothing(world):
    launch(world)
    switches = world.studio.switches
    switches.page_size, switches.empty_first_page, switches.project_in_names = 1, True, "number"
    switches.summaries_in_list = switches.operation_names_run = False
    ship(world)
    assert served(world) == "Be kind."
    assert list(world.studio.evaluating.requested[0].results) == ["Late return", "Greeting"]
    assert "The draft is the same." in read(say(world, "/live"))


@pytest.mark.parametrize("command", ["/release", "/rollback"])
def test_it_is_off_by_default_and_says_how_to_turn_it_on(world, command):
    assert "deploy --release support" in read(say(world, command))
    assert world.studio.calls == []


@pytest.mark.parametrize("command", ["/release", "/rollback", "/live"])
def test_an_app_without_deployments(world, command):
    world.settings |= {"release": "support", "approvers": PAT["email"]}
    assert "has no deployment" in say(world, command).text


def test_only_an_approver_releases_and_only_once(world):
    launch(world)
    card = propose(world)
    assert "Only an approver" in press(world, card, "Release", ALEX)
    first, second = (world.events.click(card, "Release", user=PAT) for _ in range(2))
    for event in (first, first, second):
        world.deliver(event)
    world.rest(horizon=100)
    assert len(world.studio.patches) == 1


def test_under_second_person_the_proposer_cannot_release_but_can_ask_for_review(world):
    launch(world, approvers=f"{PAT['email']},{KIM['email']}", rules="support=second-person")
    say(world, "/help", user=KIM, space=direct_chat(KIM))
    card = propose(world, user=PAT, space=direct_chat(PAT))
    assert "needs a second person" in press(world, card, "Release")
    press(world, click(world, card, "Request review", user=PAT), "Send for review")
    [copy] = [each for each in with_button(world, "Release") if each.space == direct_chat(KIM)["name"]]
    assert "+ Be kind." in read(copy)
    press(world, copy, "Release", KIM)
    assert served(world) == "Be kind."
    assert read(copy) == read(card)
    assert "Released by Kim Example" in read(card)


def test_with_sign_in_each_step_has_the_rights_of_whoever_takes_it(world):
    launch(world)
    world.studio.create({"name": f"{APP}/toolsets/s", "displayName": "Bank"})
    sign_in(world, ALEX, PAT)
    card = propose(world)
    press(world, card, "Run the evaluations", PAT)
    press(world, card, "Release", PAT)
    writes = {call.method: call.caller for call in world.studio.calls if call.request.method != "GET"}
    assert writes == {
        "versions.create": ALEX["email"],
        "apps.runEvaluation": PAT["email"],
        "deployments.patch": PAT["email"],
    }
    assert {call.caller for call in world.studio.calls} == {ALEX["email"], PAT["email"]}


def test_a_card_can_be_cancelled_and_expires(world, monkeypatch):
    monkeypatch.setattr(steps, "WAITING_SECONDS", 600)
    launch(world)
    cancelled, forgotten = propose(world), propose(world)
    press(world, cancelled, "Cancel", ALEX)
    assert "Cancelled by Alex Example. There was no release for Website." in read(cancelled)
    late = world.events.click(forgotten, "Release", user=PAT)
    world.run(600)
    assert "Expired." in read(forgotten)
    reply_to(world, late)
    assert world.studio.patches == []


def test_among_outsiders_the_changes_are_only_named(world):
    partners = named_space("Partners") | {"externalUserAllowed": True}
    launch(world, external_spaces=partners["name"])
    text = read(propose(world, space=partners), say(world, "/live", space=partners))
    assert text.count("Updated the agent Desk") == 2
    assert "Be kind" not in text


def test_yes_reaches_the_assistant_once_it_has_spoken_below_the_card(world):
    launch(world, draft=FAULTY)
    card = propose(world)
    assert "I didn't send that" in read(say(world, "yes", thread=card.thread))
    world.assistant.queue(Script().say("It accepts every return. Shall I fix that?"))
    press(world, card, "Investigate", ALEX)
    reply = say(world, "yes", thread=card.thread)
    assert asked(world)[-1] == "yes"
    assert "Typing neither approves nor declines" in read(reply)
    assert world.studio.patches == []


def test_a_card_from_before_sign_in_was_turned_off_closes_and_says_why(world):
    launch(world)
    without_sign_in = dict(world.settings)
    sign_in(world, ALEX, PAT)
    card = propose(world)
    world.process.kill()
    world.settings.clear()
    world.settings |= without_sign_in
    world.start()
    press(world, card, "Release")
    assert "Sign-in has been turned off" in read(card)
    assert labels(card) == []
    assert world.studio.patches == []
