"""How far a record has come. A record is one piece of a feature's state, which may be shown as a card."""

from enum import StrEnum


class RecordStatus(StrEnum):
    """Whether a record is still in use."""

    OPEN = "open"
    DECIDED = "decided"  # its card was answered, and the turn that carries the answer hasn't ended
    CLOSED = "closed"


class Delivery(StrEnum):
    """How far the posting of a record's card has come."""

    WAITING = "waiting"  # for its turn's answer, which is shown first
    DUE = "due"
    ATTEMPTED = "attempted"  # it may have been posted
    POSTED = "posted"
    REFUSED = "refused"  # Chat refused the card, so only its outcome is posted
    OVER = "over"  # nothing more will be written
