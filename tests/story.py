"""Answers whose words are numbered ("w0x w1x ..."), so that a test can see any that is lost or repeated."""

import re

from bridge.sandbox.assistant import Script

WORD = re.compile(r"w(\d+)x")


def words(count, start=0):
    """Return this many numbered words."""
    return " ".join(f"w{n}x" for n in range(start, start + count))


def prose(count, start=0):
    """Return this many numbered words, in paragraphs of ten."""
    return "".join(f"{words(min(10, start + count - n), n)}.\n\n" for n in range(start, start + count, 10))


def flowing(count=100, seconds=10, script=None):
    """Return a script that says `count` words, ten at a time, evenly over `seconds`."""
    script = script or Script()
    for start in range(0, count, 10):
        script.say(prose(10, start)).wait(seconds * 10 / count)
    return script


def numbers(*messages):
    """Return the numbers of the words in these messages, in order."""
    return [int(number) for message in messages for number in WORD.findall(message.text)]


def upto(count):
    """Return the numbers that a complete answer of this many words has."""
    return list(range(count))


def text_of(messages):
    """Return the readable text of these messages, joined by line breaks."""
    return "\n".join(message.readable for message in messages)


def labels(message):
    """Return the labels of a message's buttons."""
    return [button["text"] for button in message.buttons]


def with_button(world, label):
    """Return the app's messages that have a button with this label."""
    return [message for message in world.chat.app_messages() if label in labels(message)]


def calls(fake, *methods):
    """Return a fake's calls of these methods."""
    return [call for call in fake.calls if call.method in methods]


def writes(chat):
    """Return the calls to Chat that create, change or delete something."""
    return [call for call in chat.calls if call.request.method in ("POST", "PATCH", "DELETE")]


def asked(world):
    """Return the message of each turn that the assistant received."""
    return [turn.message for turn in world.assistant.turns]


def live(world):
    """Return the streams and messages that look unfinished."""
    spinning = [m for m in world.chat.app_messages() if "⏳" in f"{m.text}{m.cards}" or "Stop" in labels(m)]
    return world.chat.open_streams + spinning


def wait_for_text(world, count=1):
    """Wait until an unfinished stream or message shows this many words, and return it."""
    return world.run_until(lambda: next((each for each in live(world) if len(numbers(each)) >= count), None))


def assert_whole(world, count):
    """Assert that the assistant was asked once, and that its answer is complete, in order and finished."""
    assert numbers(*world.answers) == upto(count)
    assert len(world.assistant.turns) == 1
    assert live(world) == []
    assert "Reference:" not in text_of(world.answers)


def tools(app, *names):
    """Return a list_tools response for tools with these names."""
    return {
        "tools": [
            {"name": f"{app}/tools/{n}", "displayName": name, "description": f"About {name}."}
            for n, name in enumerate(names)
        ]
    }
