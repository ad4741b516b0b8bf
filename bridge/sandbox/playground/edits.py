"""Defines the changes that the demo's scripted assistant can propose for its made-up shop app.

A change edits the instruction of the app's agent returns_desk, or adds or deletes an evaluation. Each is
proposed on an approval card. When a person approves, the assistant receives only the card's id, so the id
encodes the whole change. A `Script` is the list of events that make up one answer of the assistant. `Shop`
reads the app's current state.
"""

import re
from dataclasses import dataclass

from bridge.sandbox.assistant import Script
from bridge.sandbox.playground import answers
from bridge.sandbox.playground.shop import (
    FAULTY_RULE,
    LATE_TEST,
    RULE_STEP,
    SOUND_RULE,
    WINDOW,
    WINDOW_STEP,
    Shop,
)

TOOL_SECONDS = 1  # how long the tool call that makes a change appears to take


@dataclass(frozen=True)
class Edit:
    """New text for one step of returns_desk's instruction."""

    key: str  # names the edit in a card's id
    step: int
    text: str
    purpose: str  # completes the sentence "In the instructions of returns_desk, …"
    tool = "update_agent"

    @property
    def summary(self) -> str:
        """The sentence that describes the edit on its approval card."""
        return f"In the instructions of returns_desk, {self.purpose}."

    def is_made(self, shop: Shop) -> bool:
        """Return whether the app already has this edit."""
        return shop.step(self.step) == self.text

    def spelt_out(self, shop: Shop) -> str:
        """Return an answer that shows exactly what would change."""
        return answers.exact_edit(self.step, shop.step(self.step), self.text)

    def make(self, shop: Shop, script: Script) -> str:
        """Add the tool call that makes the change to a script, and return what to say afterwards."""
        instruction = shop.rewritten(self.step, self.text)
        script.update(shop.returns_desk, {"instruction": instruction}, takes=TOOL_SECONDS)
        return f"Done. I changed step {self.step} of the instruction of returns_desk."


@dataclass(frozen=True)
class NewEvaluation:
    """An evaluation that is made from a test conversation."""

    key: str
    title: str
    tool = "create_evaluation"

    @property
    def summary(self) -> str:
        """The sentence that describes the new evaluation on its approval card."""
        return f"Add the evaluation “{self.title}”."

    def name_in(self, shop: Shop) -> str:
        """Return the evaluation's resource name."""
        return f"{shop.app}/evaluations/{self.key}"

    def is_made(self, shop: Shop) -> bool:
        """Return whether the app already has this evaluation."""
        return self.title in shop.results()

    def spelt_out(self, shop: Shop) -> str:
        """Return an answer that says exactly what would be added."""
        return f"I would add one evaluation to {shop.title}, named **{self.title}**. Nothing has changed yet."

    def make(self, shop: Shop, script: Script) -> str:
        """Add the tool call that makes the change to a script, and return what to say afterwards."""
        script.create({"name": self.name_in(shop), "displayName": self.title}, takes=TOOL_SECONDS)
        return f"Done. The app now has the evaluation **{self.title}**."


@dataclass(frozen=True)
class Removal:
    """The deletion of an evaluation that the demo added earlier."""

    evaluation: NewEvaluation
    tool = "delete_evaluation"

    @property
    def key(self) -> str:
        """The name of this change in a card's id."""
        return f"remove_{self.evaluation.key}"

    @property
    def summary(self) -> str:
        """The sentence that describes the deletion on its approval card."""
        return f"Delete the evaluation “{self.evaluation.title}”."

    def is_made(self, shop: Shop) -> bool:
        """Return whether the evaluation is gone already."""
        return shop.studio.resource(self.evaluation.name_in(shop)) is None

    def spelt_out(self, shop: Shop) -> str:
        """Return an answer that says exactly what would be deleted."""
        return f"I would delete **{self.evaluation.title}** from {shop.title}. Nothing has changed yet."

    def make(self, shop: Shop, script: Script) -> str:
        """Add the tool call that makes the change to a script, and return what to say afterwards."""
        script.delete(self.evaluation.name_in(shop), takes=TOOL_SECONDS)
        return f"Done. I deleted the evaluation **{self.evaluation.title}**."


Change = Edit | NewEvaluation | Removal

FIX = Edit("fix", RULE_STEP, SOUND_RULE, "send late returns to staff")
UNDO_FIX = Edit("undo_fix", RULE_STEP, FAULTY_RULE, "accept every return again")
LATE_EVALUATION = NewEvaluation("late_return", f"{LATE_TEST}, from Chat")
OTHER_EVALUATION = NewEvaluation("conversation", "Conversation from Chat")
EVALUATIONS = (LATE_EVALUATION, OTHER_EVALUATION)


def set_window(days: int) -> Edit:
    """Return the edit that sets the return window to that many days."""
    return Edit(f"window_{days}", WINDOW_STEP, WINDOW.format(days), f"set the return window to {days} days")


def card_id(change: Change, turn: int) -> str:
    """Return the id of the approval card that proposes a change. `turn` is the answer's number."""
    return f"{change.key}-{turn}"


def change_on(card: str) -> Change | None:
    """Return the change that an approval card's id encodes, or None if the id isn't from `card_id`."""
    key = card.rpartition("-")[0]
    if window := re.fullmatch(r"window_(\d+)", key):
        return set_window(int(window[1]))
    removals = [Removal(evaluation) for evaluation in EVALUATIONS]
    changes: list[Change] = [FIX, UNDO_FIX, *EVALUATIONS, *removals]
    return next((each for each in changes if each.key == key), None)
