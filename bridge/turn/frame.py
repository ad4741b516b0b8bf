"""Describes the turn (one request to the assistant) that an answer belongs to: who asked, and about what."""

from dataclasses import dataclass

from bridge.base.values import derived_id
from bridge.chat import cards


@dataclass(frozen=True)
class Frame:
    """The facts about a turn that are needed to draw its answer, apart from what the assistant sent."""

    turn: str  # the turn's id
    asker: str  # the person's id in Chat
    app: str  # the CX Agent Studio app's resource name
    endpoint: str  # the bridge's URL, to which Chat sends clicks
    started_at: float
    ended_at: float | None = None  # when the assistant finished, which may be before Chat shows it all
    retriable: bool = True  # whether a failed request may be sent again
    approval_sent: bool = False  # the turn carries an approval, which may have reached the assistant
    is_first: bool = True  # no earlier turn of the conversation has been answered
    again: bool = False  # someone clicked "Show again", so the turn reposts an earlier answer
    crowded: bool = False  # the space is near Chat's rate limit, and the person was already told to wait
    app_name: str = ""  # set only when the bridge serves several apps
    app_title: str = ""  # the app's display name, if it is known

    def button(self, label: str, action: str, target: str = "") -> cards.ButtonWidget:
        """Return a button whose click comes back to the bridge.

        The click carries `action`, and the id of the thing to act on: `target`, or else this turn.
        """
        return cards.action_button(label, self.endpoint, action, target or self.turn)

    def record_id(self, key: str) -> str:
        """Return the id of the record (a feature's stored value) that this turn creates under that key."""
        return derived_id(self.turn, key)

    def with_reference(self, sentence: str) -> str:
        """Add the turn's id to a sentence, so that an operator can find the turn in the logs."""
        return f"{sentence} Reference: `{self.turn}`"
