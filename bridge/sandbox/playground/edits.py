"""The changes that the scripted assistant offers. Each starts from the shop as it is now."""

import re
from typing import NamedTuple, Self

from bridge.sandbox.playground.shop import RULE_STEP, SOUND_RULES, WINDOW, WINDOW_STEP, Shop


class Edit(NamedTuple):
    """New words for one step of returns_desk's instruction. A card's id holds all of it."""

    step: int
    choice: int  # the window's days, or which of the sound rules

    @classmethod
    def of_window(cls, shop: Shop, message: str) -> Self:
        days = int([60, *re.findall(r"\b([0-9]{1,3}) days", message)][-1])
        return cls(WINDOW_STEP, days if days != shop.window else 60 if days == 30 else 30)

    @classmethod
    def of_rule(cls, shop: Shop) -> Self:
        return cls(RULE_STEP, int(shop.step(RULE_STEP) == SOUND_RULES[0]))

    @classmethod
    def on_card(cls, card_id: str) -> Self | None:
        found = re.fullmatch(r"edit-(\d+)-(\d+)-\d+", card_id)
        return cls(int(found[1]), int(found[2])) if found else None

    def card_id(self, turn: int) -> str:
        return f"edit-{self.step}-{self.choice}-{turn}"

    @property
    def text(self) -> str:
        return WINDOW.format(self.choice) if self.step == WINDOW_STEP else SOUND_RULES[self.choice]

    def summary(self, shop: Shop) -> str:
        if self.step == WINDOW_STEP:
            what = f"change the return window from {shop.window} days to {self.choice} days"
        else:
            what = "send late returns to staff" if shop.faulty else "reword the rule on late returns"
        return f"In the instructions of returns_desk, {what}."
