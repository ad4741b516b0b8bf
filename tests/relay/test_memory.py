"""What the turns of one process may hold between them."""

from bridge.assistant import events
from bridge.base import memory
from bridge.relay.turns import channel
from bridge.sandbox.assistant import Script
from bridge.sandbox.events import named_space
from tests.story import numbers, prose, upto

TEXT = prose(1000)


def test_a_turn_that_finds_no_room_ends_in_words_and_the_room_comes_back(world, monkeypatch):
    monkeypatch.setattr(memory, "OWN_BYTES", len(TEXT) * 4)
    monkeypatch.setattr(memory, "SHARED_BYTES", len(TEXT) * 30)
    world.ask(Script().say(TEXT).wait(60), space=named_space("Stalled"))
    world.run(5)
    world.ask(Script().say("So far. ").say(TEXT), space=named_space("Large"))
    world.ask(Script().say("Small."), space=named_space("Small"))
    world.settle()
    large, small, stalled = sorted(world.answers, key=lambda message: message.name)
    assert large.readable.startswith("So far.")
    assert "more data at once" in large.readable
    assert (small.readable, numbers(stalled)) == ("Small.", upto(1000))
    assert numbers(world.answer_to(Script().say(TEXT))[-1]) == upto(1000)


def test_what_an_answer_lets_go_of_or_gets_again_is_not_counted(world, monkeypatch):
    monkeypatch.setattr(memory, "SHARED_BYTES", 0)
    monkeypatch.setattr(memory, "OWN_BYTES", len(TEXT) * 30)
    monkeypatch.setattr(events, "DOCUMENT_CHARACTERS", 100)
    script = Script().say(TEXT).wait(1).cut().wait(1).cut().wait(1).artifact("plan.md", TEXT * 3, chunk=1000)
    for _ in range(40):
        script.tool("get_app", {"a": TEXT}, takes=0.1)
    message = world.answer_to(script)[0]
    assert numbers(message) == upto(1000)
    assert "more data at once" not in message.readable


def test_large_events_do_not_pile_up_while_chat_is_slow(world, monkeypatch):
    def deliver(self, item, deliver=channel.Channel.deliver):
        deliver(self, item)
        waiting.append(len(self.inbox))

    waiting, script = [], Script().wait(1)
    monkeypatch.setattr(channel.Channel, "deliver", deliver)
    monkeypatch.setattr(channel, "INBOX_BYTES", 10_000)
    world.delay = lambda call: (3, 3) if "chat.googleapis" in call.url else (0.05, 0.05)
    for _ in range(20):
        script.tool("get_app", response={"a": "b" * 20_000})
    [message] = world.answer_to(script.say("Done."))
    assert message.readable == "Done."
    assert max(waiting) <= 3
