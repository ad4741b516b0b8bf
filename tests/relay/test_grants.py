"""How long a person's grant is kept, and what a sign-in takes up."""

import itertools
import re

import pytest
from cryptography.fernet import Fernet

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, DM, SAM, SPACE, named_space, thread_of
from bridge.store.retention import DAY
from bridge.turn.endings import MAYBE_CHANGED, SENTENCES, Ending
from tests.scenes import PAT, click, gate, read, reply_to, restart, say, sign_in
from tests.simulation import sign_in as simulated
from tests.simulation.world import World
from tests.story import asked, flowing, labels, live, numbers, text_of, wait_for_text, with_button

pytestmark = pytest.mark.both_wakers


def signed_in(world):
    return [row["email"] for row in world.rows("SELECT email FROM grants ORDER BY email")]


def states(world):
    return [grant.state for grant in world.sign_in.google.grants]


def days_later(world, days):
    """With no event meanwhile. Threads are spared all but a moment of each day."""
    if world.tasks:
        world.run(days * DAY)
    for _ in range(0 if world.tasks else days):
        world.process.kill()
        world.run(DAY - 2)
        world.start()
        world.run(2)


def test_someone_who_was_taken_off_the_list_can_sign_out_and_nothing_else(world):
    sign_in(world)
    world.settings["allow"] = SAM["email"]
    restart(world)
    assert "aren't on the list" in say(world, "/status").readable
    assert "is revoked" in say(world, "/signout").readable
    assert (signed_in(world), states(world)) == ([], ["revoked"])
    assert "aren't signed in" in say(world, "/signout").readable


def test_a_token_goes_after_7_days_without_access(world, logs):
    sign_in(world, ALEX, SAM)
    world.settings["allow"] = SAM["email"]
    restart(world)
    days_later(world, 6)
    assert len(signed_in(world)) == 2
    days_later(world, 2)
    assert (signed_in(world), states(world)) == ([SAM["email"]], ["revoked", "active"])
    assert [(line["email"], line["audit"]) for line in logs("grant_expired")] == [(ALEX["email"], "deletion")]


def test_a_mistake_in_the_list_that_is_mended_in_time_costs_no_token(world):
    sign_in(world)
    for allow in (SAM["email"], ALEX["email"], SAM["email"]):
        world.settings["allow"] = allow
        restart(world)
        days_later(world, 5)
    assert states(world) == ["active"]


def test_a_token_goes_after_90_days_without_use(world):
    sign_in(world, ALEX, SAM)
    days_later(world, 50)
    say(world, "Hello", user=SAM)
    days_later(world, 39)
    assert len(signed_in(world)) == 2
    days_later(world, 3)
    assert (signed_in(world), states(world)) == ([SAM["email"]], ["revoked", "active"])


def test_while_google_cannot_revoke_a_token_it_is_kept_a_day_longer(world):
    sign_in(world)
    world.connection.execute("UPDATE grants SET used_at = used_at - 89.5 * 86400")
    world.sign_in.google.fail_next("revoke", 503, times=1000)
    days_later(world, 1)
    assert signed_in(world) == [ALEX["email"]]
    days_later(world, 2)
    assert signed_in(world) == []


def test_a_start_encrypts_again_only_what_an_older_key_sealed(world, monkeypatch):
    sign_in(world)
    monkeypatch.setattr(world.store, "unguarded", type("Ignored", (list,), {"append": lambda *_: None})())
    old, new = simulated.SETTINGS["token_keys"], Fernet.generate_key().decode()

    def start_with(*keys):
        world.settings["token_keys"] = ",".join(keys)
        restart(world)
        world.process.runtime.spawn("start", world.process.services.people.reseal)
        world.run(1)
        return world.rows("SELECT sealed FROM grants")[0]["sealed"]

    first, second, third, fourth = (
        start_with(old),
        start_with(old, new),
        start_with(new, old),
        start_with(new, old),
    )
    assert first == second != third == fourth
    assert Fernet(new).decrypt(third).decode() == world.sign_in.google.grants[0].refresh_token


@pytest.mark.parametrize(("space", "label"), [(DM, "Go on with salaries"), (SPACE, "Explain this app")])
def test_a_persons_own_starters_are_offered_only_in_their_direct_chat(world, space, label):
    sign_in(world)
    world.assistant.starters.suggestions = [{"label": "Go on with salaries", "seedPrompt": "Salaries"}]
    assert labels(reply_to(world, world.events.added(space=space)))[0] == label


def test_a_sign_in_takes_up_the_questions_of_every_space_wherever_its_process_is_killed(queue):
    for target in itertools.count():
        with World(tasks=queue) as world:
            sign_in(world)
            world.assistant.responder = lambda body, session: Script().say(f"On {body['message']}.")
            reply_to(world, world.events.added(space=DM))
            world.sign_in.google.revoke(ALEX)  # its access token still looks good
            for name in "ABC":
                world.post(world.events.message(name, space=named_space(name)), world.process)
            world.run(5)
            [link] = click(world, with_button(world, "Sign in")[0], "Sign in").buttons
            points = itertools.count()

            def strike(process, point, points=points, target=target):
                if "transaction" in point and next(points) == target:
                    process.kill()

            world.at_point = strike
            world.sign_in.follow(link["onClick"]["openLink"]["url"], ALEX, victim := world.process)
            world.run(0.12)
            if victim.serving:
                assert target > 10
                return
            world.at_point = lambda process, point: None
            world.start()
            world.rest(limit=700)
            told = text_of(world.answers).count("can't tell whether")
            assert len(set(asked(world))) == len(asked(world)) == (3 - told if signed_in(world) else 0), (
                target
            )


@pytest.mark.parametrize("streams", ["auto", "off"])
def test_a_sign_out_and_a_kill_as_an_answer_ends_leave_the_ending_that_was_shown(queue, streams):
    endings = set()
    for target in itertools.count():
        with World(tasks=queue, streams=streams) as world:
            sign_in(world)
            world.ask(Script().say("First.\n\n").wait(16).say("Last."))
            world.run(15.9)
            points, victim = itertools.count(), world.process

            def strike(process, point, points=points, target=target, world=world):
                if next(points) == target:
                    world.sign_in.google.revoke(ALEX)
                    process.kill()

            world.at_point = strike
            world.run(4)
            world.at_point = lambda process, point: None
            if victim.serving or not world.rows("SELECT 1 FROM turns WHERE finished_at IS NULL"):
                break
            world.start()
            world.run(25)
            ending = world.rows("SELECT ending FROM turns ORDER BY started_at")[-1]["ending"]
            assert (ending == Ending.SIGNED_OUT) == bool(with_button(world, "Sign in")), target
            endings.add(ending)
    assert endings == {Ending.SIGNED_OUT, Ending.ANSWERED}


@pytest.mark.parametrize("turned", ["on", "off"])
def test_turning_sign_in_on_or_off_in_mid_answer_says_so_and_keeps_the_text(world, either_path, turned):
    if turned == "off":
        sign_in(world)
    world.assistant.queue(flowing(100, 60))
    world.deliver(first := world.events.message("First"))
    thread = thread_of(first)
    shown = numbers(wait_for_text(world, 10))
    world.deliver(world.events.message("Waiting", thread=thread))
    world.run(2)  # so that no write is in doubt
    world.settings |= simulated.SETTINGS if turned == "on" else {"identity": "service"}
    restart(world)
    world.rest()
    warnings = re.findall("⚠️ (.*) Reference", text_of(world.answers))
    assert warnings == [SENTENCES[Ending.OTHER_IDENTITY]] * 2
    assert numbers(*world.answers)[: len(shown)] == shown
    assert (asked(world), with_button(world, "Retry"), live(world)) == (["First"], [], [])
    if turned == "on":
        sign_in(world)
    say(world, "Again", thread=thread)
    assert asked(world)[-1] == "Again"


def test_an_approved_change_that_a_switch_of_identity_cuts_off_may_have_been_made(world):
    card = gate(world)
    world.assistant.queue(flowing(100, 60))
    world.deliver(world.events.click(card, "Approve", user=PAT))
    wait_for_text(world, 10)
    world.settings |= simulated.SETTINGS
    restart(world)
    world.rest(horizon=400)
    assert MAYBE_CHANGED in card.readable
    assert "can't tell whether" not in read(*world.answers)
