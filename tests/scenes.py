"""Helpers for tests of cards and commands: people, their actions in a world, and ways to read a card."""

import html
import re

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, person, thread_of
from tests.simulation import sign_in as simulated
from tests.story import with_button

PAT = person("Pat")  # the approver
KIM = person("Kim")
OTHER_APP = "projects/demo/locations/us/apps/billing"

_LINE_BREAK = re.compile("<br>|</li><li>|(?<=</b>)<[uo]l>")


def widgets(message):
    """Return all the widgets of a message's cards."""
    sections = (section for card in message.cards for section in card["card"]["sections"])
    return [widget for section in sections for widget in section["widgets"]]


def card_html(message):
    """Yield the text of each widget that Chat reads as HTML."""
    for widget in widgets(message):
        if paragraph := widget.get("textParagraph"):
            yield paragraph["text"]
        elif labelled := widget.get("decoratedText"):
            yield f"{labelled.get('topLabel', '')}: {labelled['text']}"


def sources_in_card(message):
    """Return the title, address and snippet of each source in a card's "Sources" section."""
    sections = (section for card in message.cards for section in card["card"]["sections"])
    lists = [
        each["widgets"][0]["textParagraph"]["text"] for each in sections if each.get("header") == "Sources"
    ]
    found = re.findall(r'<a href="(.*?)">(.*?)</a>(?:: ([^<]*))?', "".join(lists))
    return [
        (html.unescape(title), html.unescape(uri), html.unescape(snippet)) for uri, title, snippet in found
    ]


def remark(message):
    """Return the text of a short note from the app, whether it is a message or a card added to an answer."""
    if not message.stream and not any(card["cardId"] == "notice" for card in message.cards):
        return message.readable
    [card] = [card for card in message.cards if card["cardId"] == "notice"]
    return html.unescape(card["card"]["sections"][0]["widgets"][0]["textParagraph"]["text"])


def read(*messages):
    """Return the text and cards of messages as a person reads them."""
    lines = []
    for message in messages:
        drawn = (re.sub(r"<[^>]*>", "", _LINE_BREAK.sub("\n", field)) for field in card_html(message))
        lines += [message.readable, *map(html.unescape, drawn)]
    return "\n".join(lines).replace("\u200b", "")


def is_report(message):
    """Return whether a message is the report of what a turn changed, whose title names its only change."""
    return bool(
        re.match(
            r"\*\*(What changed in|(Undone by .*“)?(Updated|Created|Deleted|Changed) the) ", message.text
        )
    )


def reports(world):
    """Return the reports of what turns changed, oldest first."""
    return [message for message in world.answers if is_report(message)]


def saying(world, words):
    """Return the app's public messages whose text or cards contain these words."""
    return [message for message in world.answers if words in read(message)]


def reply_to(world, event):
    """Deliver an event, let the work that it starts finish, and return the webhook's own reply, if any."""
    earlier = {message.name for message in world.chat.app_messages()}
    world.deliver(event)
    replies = [m for m in world.chat.app_messages() if m.synchronous and m.name not in earlier]
    world.rest(horizon=3)
    return replies[0] if replies else None


def click(world, message, label, user=ALEX, **details):
    """Click a message's button, and return the webhook's reply, if any."""
    return reply_to(world, world.events.click(message, label, user=user, **details))


def say(world, text, **where):
    """Send a message to the app, and return the webhook's reply, if any."""
    return reply_to(world, world.events.message(text, **where))


def forged(world, message, label, user=PAT, **parameters):
    """Build a click on a real button, but with some of its parameters replaced."""
    event = world.events.click(message, label, user=user)
    event["commonEventObject"]["parameters"] |= parameters
    return event


def id_on(button):
    """Return the id that a button carries as its second parameter."""
    return button["onClick"]["action"]["parameters"][1]["value"]


def converse(world, script, text="Add a variable.", **where):
    """Ask a question, wait for the answer and its cards, and return the thread's name."""
    thread = thread_of(world.ask(script, text, **where))
    world.rest(horizon=3)
    return thread


def gate(world, script=None, text="Add a variable.", **where):
    """Have Alex ask for a change that Pat may approve, and return the approval card."""
    world.settings.setdefault("approvers", PAT["email"])
    converse(world, script or Script().confirm(), text, **where)
    return with_button(world, "Send instruction")[-1]


def sign_in(world, *users):
    """Turn sign-in on, and sign these people in (by default Alex).

    The question that led to each prompt is not delivered again.
    """
    world.settings |= simulated.SETTINGS
    for user in users or [ALEX]:
        world.deliver(world.events.message("Hello", user=user))
        world.sign_in.follow(world.chat.prompts[-1].url, user, world.process)
        world.run(1)


def outcomes(world):
    """Return what became of each confirmation card, as the assistant saw it."""
    return [card.outcome for card in world.assistant.cards]


def restart(world):
    """Kill the bridge's process, and start a new one."""
    world.process.kill()
    world.start()
