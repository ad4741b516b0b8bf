"""Describes the turn that an answer belongs to: who asked, about which app, and where its buttons lead."""

from dataclasses import dataclass

from bridge.base.values import derived_id
from bridge.chat import cards


@dataclass(frozen=True)
class Frame:
    """The facts about a turn that are needed to draw its answer, apart from what the assistant sent."""

    turn: str
    asker: str
    app: str
    endpoint: str
    started_at: float
    ended_at: float | None = None  # when the assistant finished, however long Chat then takes
    retriable: bool = True
    approval_sent: bool = False  # the turn carries an approval, which may have reached the assistant
    is_first: bool = True  # no earlier turn of the conversation has been answered
    again: bool = False  # the turn shows an earlier answer again
    crowded: bool = False  # writes are scarce, and the person already knows that their message was received
    app_name: str = ""  # set only when the bridge serves several apps
    app_title: str = ""

    def button(self, label: str, action: str, target: str = "") -> cards.ButtonWidget:
        """Return a button whose click comes back to the bridge.

        Its target is this turn unless one is given.
        """
        return cards.action_button(label, self.endpoint, action, target or self.turn)

    def record_id(self, key: str) -> str:
        """Return the id of the record that this turn leaves behind under that key."""
        return derived_id(self.turn, key)

    def with_reference(self, sentence: str) -> str:
        """Add the turn's id to a sentence, so that an operator can find the turn in the logs."""
        return f"{sentence} Reference: `{self.turn}`"
