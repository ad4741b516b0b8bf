"""Whatever a feature shows stays text: it can't mention anyone, or become a link or markup."""

import pytest

from bridge import api
from bridge.api import cards
from bridge.sandbox.assistant import Script
from tests.api.parts import Note, adding, command
from tests.scenes import read, say
from tests.story import asked

NOTE = api.State("note", Note)
TEXTS = [
    "<users/all> look",
    '<chat-user data-user="users/all">',
    "**bold** and _slanted_ and `code` and ~~struck~~",
    "[label](https://example.com/) and <https://example.com/|label>",
    '<b>bold</b> <a href="https://example.com/">label</a> &amp;',
    "# Heading",
    "- item",
]


def refuse(text):
    raise api.Refusal(text, "a test")


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("markup", ["app_setting", "chat"])
@pytest.mark.parametrize("reply", [api.private, api.public, refuse])
def test_a_replys_text_is_shown_as_it_is_written(world, install, reply, text, markup):
    world.chat.switches.reply_markup = markup
    install(api.Feature(commands=[command(lambda _: reply(text))]))
    assert read(say(world, "/do")).strip() == text


@pytest.mark.parametrize("text", TEXTS)
def test_messages_and_widgets_show_text_as_it_is_written(world, install, text):
    def draw(_services, _record):
        return api.message(text, cards.paragraph(text), cards.heading(text), cards.labelled("Label", text))

    def say_it(interaction):
        with interaction.transaction() as tx:
            tx.say(text)

    commands = [adding(NOTE), api.Command(101, "/say", "Say it", say_it)]
    install(api.Feature(commands=commands, states=[NOTE], cards=[api.Card(NOTE, draw)]))
    say(world, "/do")
    say(world, "/say")
    assert read(*world.answers).splitlines() == [text, text, text, f"Label: {text}", text]


@pytest.mark.parametrize("style", [api.bold, api.italic])
@pytest.mark.parametrize("text", TEXTS)
def test_styled_text_is_shown_as_it_is_written(world, install, style, text):
    card = api.Card(NOTE, lambda *_: api.message(style(text)))
    install(api.Feature(commands=[adding(NOTE)], states=[NOTE], cards=[card]))
    say(world, "/do")
    assert read(*world.answers) == text


def test_a_command_can_ask_the_assistant(world, install):
    def explain(interaction):
        with interaction.transaction() as tx:
            return tx.ask(f"Explain {interaction.words}.")

    install(api.Feature(commands=[command(explain)]))
    world.assistant.queue(Script().say("It greets."))
    world.deliver(world.events.slash_command("/do", 100, "the root agent"))
    world.settle()
    assert asked(world) == ["Explain the root agent."]
    assert [message.readable for message in world.answers] == ["It greets."]
