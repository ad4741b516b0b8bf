"""Lists the messages (prompts) that the demo's scripted assistant can answer, and matches typed text to them.

A keyword is not enough: "How long is the return window?" must not start the very long answer. A message
matches only if it has a prompt's words in their order, apart from case, punctuation, filler words and small
typos.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from bridge.sandbox.base.wire import Json
from bridge.sandbox.playground.shop import Shop

MAX_CHARACTERS = 200  # a longer message matches no prompt
MIN_SIMILARITY = 0.8  # between two words; this allows one typo in a word of five letters

_FILLER = frozenset(
    ("a", "an", "the", "this", "our", "my", "me", "please", "can", "could", "would", "you", "now", "thanks")
)


@dataclass(frozen=True)
class Prompt:
    """A message that starts a script. A number in it stands for any number."""

    label: str  # the label of the prompt's button on the page
    message: str
    variants: tuple[str, ...] = ()


EXPLAIN = Prompt(
    "Explain an agent",
    "Explain how the returns agent works.",
    (
        "How does the returns agent work?",
        "Explain the returns agent",
        "What does this app do?",
        "Explain app",
    ),
)
FIX = Prompt("Fix a fault", "Fix the late returns.", ("Fix the fault",))
SET_WINDOW = Prompt(
    "Approve a change", "Change the return window to 60 days.", ("Set the return window to 60 days",)
)
ADD_AGENT = Prompt("Choose options", "Add an agent for repairs.", ("Add a repairs agent",))
EVALUATE = Prompt("Run an evaluation", "Run the evaluations.", ("Run all evaluations", "Run the tests"))
DRAFT = Prompt("Draft a document", "Draft handover notes for this app.", ("Draft handover notes",))
LONG_PLAN = Prompt("A very long answer", "Write a very long test plan.", ("Write a long test plan",))
PROMPTS = (EXPLAIN, FIX, SET_WINDOW, ADD_AGENT, EVALUATE, DRAFT, LONG_PLAN)
# Asks for the list of the prompts above, so it has no button and is not in that list.
HELP = Prompt(
    "Help",
    "What can you do?",
    (
        "Help",
        "I need help",
        "How can you help?",
        "What can you help with?",
        "What do you do?",
        "What else can you do?",
        "What can this demo do?",
        "What can I do?",
        "What can I do here?",
        "What can I ask?",
        "Who are you?",
    ),
)


def starters(shop: Shop) -> list[Json]:
    """Return a button for each prompt."""
    return [{"label": each.label, "message": message_for(each, shop)} for each in PROMPTS]


def message_for(prompt: Prompt, shop: Shop) -> str:
    """Return a prompt's message, with a return window that the shop doesn't have already."""
    days = "30" if shop.window == 60 else "60"  # replaces the 60 in the message of SET_WINDOW
    return prompt.message.replace("60", days)


def prompt_for(message: str) -> Prompt | None:
    """Return the prompt that a message matches, if any."""
    if len(message) > MAX_CHARACTERS:
        return None
    typed = _words(message)
    for prompt in (*PROMPTS, HELP):
        for wanted in map(_words, (prompt.message, *prompt.variants)):
            if len(typed) == len(wanted) and all(map(_is_close, typed, wanted)):
                return prompt
    return None


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"-?\d+|\w+", text.casefold()) if word not in _FILLER]


def _is_close(typed: str, wanted: str) -> bool:
    """Return whether a typed word matches a prompt's word. A number matches any number from 1 to 999."""
    if wanted.isdecimal():
        return bool(re.fullmatch("[1-9][0-9]{0,2}", typed))
    # A different first letter makes another word, such as "exchange" for "change".
    return typed[0] == wanted[0] and SequenceMatcher(None, typed, wanted).ratio() >= MIN_SIMILARITY
