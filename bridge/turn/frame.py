"""What surrounds an answer: whose it is, and where its buttons lead."""

from dataclasses import dataclass

from bridge.base.values import derived_id
from bridge.chat import cards


@dataclass(frozen=True)
class Frame:
    turn: str
    asker: str
    app: str
    endpoint: str
    started_at: float
    ended_at: float | None = None  # when the assistant had done, however long Chat then takes
    retriable: bool = True
    approval_sent: bool = False  # the turn carries one, which may have reached the assistant
    again: bool = False  # it shows an earlier answer again
    crowded: bool = False  # writes are scarce, and the person already knows that their message was received
    app_name: str = ""  # only when there are several
    app_title: str = ""

    def button(self, label: str, action: str, target: str = "") -> cards.ButtonWidget:
        return cards.action_button(label, self.endpoint, action, target or self.turn)

    def record_id(self, key: str) -> str:
        return derived_id(self.turn, key)

    def with_reference(self, sentence: str) -> str:
        return f"{sentence} Reference: `{self.turn}`"
