"""The ways to give a command, /help and /status."""

from importlib.metadata import version

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import named_space
from tests.scenes import PAT, converse, read, reply_to, say
from tests.story import asked

COMMANDS = ["/help", "/new", "/stop", "/sessions", "/forget", "/app", "/status"]


def titled(world, title="Refund rules", **where):
    return converse(world, Script().say("Hello.").checkpoint(title), **where)


def test_a_command_is_the_same_typed_as_a_slash_command_or_from_the_menu(world, either_format):
    for number, command in enumerate(COMMANDS, 1):
        world.run(1)  # only their times tell two commands from the menu apart
        events = world.events
        forms = (
            events.message(command.upper()),
            events.slash_command(command, number),
            events.quick_command(number),
        )
        replies = [reply_to(world, event) for event in forms]
        assert len({read(reply) for reply in replies}) == 1
        assert {bool(reply.private_viewer) for reply in replies} == {command != "/new"}
    assert asked(world) == []


def test_help_lists_the_commands_and_says_what_the_app_sees(world):
    text = read(say(world, "/help"))
    assert "only messages that mention me" in text
    assert [line.partition(":")[0] for line in text.splitlines() if line[0] == "/"][:7] == COMMANDS


def test_a_typed_command_with_an_argument_is_still_a_command(world):
    assert read(say(world, "/status please")) == read(say(world, "/status"))
    assert asked(world) == []


def test_status_gives_the_counts_only_to_approvers(world):
    world.settings["approvers"] = PAT["email"]
    converse(world, Script().fail())
    thread = titled(world)
    for _ in range(3):
        world.ask(Script().wait(10), thread=thread)
    world.run(2)
    assert "Requests, in all spaces: 1 running, 2 waiting, 1 failed" in read(say(world, "/status", user=PAT))
    assert read(say(world, "/status")).splitlines() == [
        f"This Chat app is chat-bridge {version('chat-bridge')}.",
        "CX Agent Studio app: support",
        "Changes are approved by: pat@example.com.",
        "Streamed answers: On",
    ]


@pytest.mark.parametrize("why", ["BRIDGE_STREAMS", "Chat refused them", "only in spaces with threads"])
def test_status_says_why_streams_do_not_work(world, why):
    world.settings["streams"] = "off" if why == "BRIDGE_STREAMS" else "auto"
    world.chat.switches.preview = "403"
    space = named_space("Team", "UNTHREADED_MESSAGES" if "threads" in why else "THREADED_MESSAGES")
    titled(world, space=space)
    assert why in read(say(world, "/status", space=space))
