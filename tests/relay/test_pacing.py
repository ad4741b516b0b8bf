"""Write slots, shared by turns and processes. The fake Chat refuses any write beyond a quota."""

import itertools
from collections import Counter

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import named_space, person
from tests.story import flowing, numbers, prose, upto, wait_for_text, writes


@pytest.fixture(autouse=True)
def many_streams(world):
    world.chat.switches.one_stream_per = "unlimited"


def gaps(calls):
    return [later.time - earlier.time for earlier, later in itertools.pairwise(calls)]


def pondering(seconds):
    script = Script()
    for number in range(seconds * 2):
        script.event({"status": {"message": f"Idea {number}"}}).wait(0.5)
    return script


def ask_each(world, scripts, processes=1, apart=0.2):
    instances = [world.start() for _ in range(processes)]
    for script, process in zip(scripts, itertools.cycle(instances), strict=False):
        world.assistant.queue(script)
        world.deliver(world.events.message("Hello"), to=process)
        world.run(apart)


@pytest.mark.parametrize("rate", [0.5, 1, 5])
def test_a_spaces_rate_is_kept_and_used(world, either_path, rate):
    world.settings["writes_per_second"] = world.chat.switches.writes_per_second = rate
    world.answer_to(flowing(1000, 10))
    assert 1 / rate <= min(gaps(writes(world.chat))) <= max(gaps(writes(world.chat))) < 1 / rate + 0.5


@pytest.mark.parametrize("processes", [1, 3])
def test_turns_in_one_space_share_its_slots_fairly(world, processes):
    ask_each(world, [flowing(400, 40) for _ in range(3)], processes, apart=1.2)  # so each gets a stream
    world.settle()
    assert [numbers(message) for message in world.answers] == [upto(400)] * 3
    assert min(gaps(writes(world.chat))) >= 1
    shares = Counter(call.request.path for call in writes(world.chat) if call.method == "streams.append")
    assert max(shares.values()) - min(shares.values()) <= 2
    assert min(shares.values()) >= 7


@pytest.mark.parametrize("processes", [1, 2])
def test_first_text_and_the_commit_go_before_more_text(world, processes):
    ask_each(world, [Script().wait(20).say(prose(10)).wait(10), *[flowing(500, 50)] * 5], processes)
    turn, stream = world.assistant.turns[0], world.chat.streams[0]
    world.run_until(lambda: stream.text)
    assert world.now() - (turn.started + 20) < 3
    world.run_until(lambda: stream.state == "committed")
    assert world.now() - turn.ends < 3


def test_a_stop_goes_before_more_text(world):
    ask_each(world, [flowing(500, 50)] * 6, processes=2)
    world.run(20)
    stream = world.chat.streams[0]
    world.deliver(world.events.stop(stream))
    world.run(3)
    assert stream.state == "committed"


def test_text_goes_before_progress_which_does_not_starve(world):
    ask_each(world, [flowing(1000, 50), pondering(50), pondering(50)])
    world.run(5)
    before = len(writes(world.chat))
    world.run(44)
    kinds = Counter(call.method for call in writes(world.chat)[before:])
    assert kinds["streams.append"] > 3 * kinds["streams.patch"] > 0


def test_a_429_slows_every_turn_in_that_space_and_no_other_space(world):
    ask_each(world, [flowing(400, 40)] * 2)
    world.ask(flowing(400, 40), space=named_space("Other"))
    wait_for_text(world)
    world.chat.fault = lambda method, request: Fault(429) if "/Team/" in request.path else None
    before = len(writes(world.chat))
    world.run(30)
    counts = Counter(call.space for call in writes(world.chat)[before:])
    assert counts["spaces/Team"] <= 10
    assert counts["spaces/Other"] >= 20


def test_the_projects_quota_holds_across_spaces_and_processes(world):
    world.settings["writes_per_second"] = world.chat.switches.writes_per_second = 20
    world.delay = lambda call: (0.005, 0.005)
    processes = [world.start(), world.start()]
    for number in range(6):
        script = Script()
        for idea in range(62 * 12):
            script.event({"status": {"message": f"Idea {idea}"}}).wait(1 / 12)
        world.assistant.queue(script.say("Done."))
        event = world.events.message("Hello", space=named_space(f"S{number}"), user=person(f"P{number}"))
        world.deliver(event, to=processes[number % 2])
    world.settle()
    times = [call.time for call in writes(world.chat)]
    assert 2400 < sum(time < times[0] + 60 for time in times) <= 3000
    assert sum(message.readable == "Done." for message in world.answers) == 6


@pytest.mark.parametrize("streams", ["auto", "off"])
def test_thoughts_seldom_take_the_slot_before_the_first_text(world, streams):
    world.settings["streams"] = streams
    script = Script().wait(2).think("First").wait(2).think("Too soon").wait(4).think("Late enough")
    script.wait(2).tool("list_agents").wait(2).think("Just before the text").wait(0.3)
    world.answer_to(script.say("The answer. ").wait(3).say("The end."))
    bodies = {str(call.request.body): call.time for call in writes(world.chat)}
    shown = "".join(bodies)
    assert "First" in shown
    assert "Too soon" not in shown
    assert "Late enough" in shown
    assert "Just before" not in shown
    first_text = min(time for body, time in bodies.items() if "The answer" in body)
    [sent] = [at for at, event in script.beats if event.get("textChunk") == "The answer. "]
    assert first_text - writes(world.chat)[0].time < sent + 0.2
