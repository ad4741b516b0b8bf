"""A turn that begins with a command or a message action tries a stream, and falls back if Chat refuses."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, SAM, SPACE
from bridge.web.core_feature import catalog_with
from tests.scenes import saying

IDS = {command.name: command.id for command in catalog_with().commands}


def by_command(world):
    world.deliver(world.events.slash_command("/new", IDS["/new"], "What does it do?"))


def by_action(world, sender=ALEX):
    picked = world.chat.post_as(sender, "Refunds are slow.", SPACE)
    world.deliver(world.events.message_action(IDS["Ask about this"], picked))
    world.deliver(world.events.submit(world.chat.dialog(ALEX), "Ask"))


@pytest.mark.parametrize("begin", [by_command, by_action])
@pytest.mark.parametrize("odd_anchor", ["works", "400", "403", "404"])
def test_it_streams_where_chat_allows_that_and_a_refusal_affects_no_other_turn(world, begin, odd_anchor):
    world.chat.switches.odd_anchor = odd_anchor
    world.assistant.queue(Script().say("First answer."))
    begin(world)
    world.rest()
    [answer] = saying(world, "First answer.")
    assert bool(answer.stream) == (odd_anchor == "works")
    assert world.answer_to(Script().say("Second answer."))[-1].stream


def test_no_stream_replies_to_someone_elses_message_since_only_they_could_stop_it(world):
    world.chat.switches.odd_anchor = "works"
    world.assistant.queue(Script().say("First answer."))
    by_action(world, sender=SAM)
    world.rest()
    assert saying(world, "First answer.")
    assert world.chat.streams == []
