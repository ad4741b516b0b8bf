"""Defines the statuses of a record and of its card.

A record is one stored value that belongs to a feature. Its card is the Chat message that shows the record. A
turn is one request to the assistant, with its answer.
"""

from enum import StrEnum

from bridge.base.values import derived_id

USUAL_LIFETIME = 7 * 24 * 3600  # seconds until a record is deleted, unless its feature says otherwise


def id_of_copy(record_id: str, space: str) -> str:
    """Return the id of the row that shows a copy of a record's card in another space."""
    return derived_id(record_id, space)


class RecordStatus(StrEnum):
    """Whether a record is still in use."""

    OPEN = "open"
    DECIDED = "decided"  # its card was answered, and the turn that carries the answer hasn't ended
    CLOSED = "closed"


class Delivery(StrEnum):
    """The progress of posting a record's card to Chat."""

    WAITING = "waiting"  # the card must wait until its turn's answer has been shown
    DUE = "due"  # the card is ready to be posted
    ATTEMPTED = "attempted"  # a call to post the card has begun, and may have succeeded
    POSTED = "posted"
    REFUSED = "refused"  # Chat refused the card, so only the record's `outcome` text is posted
    OVER = "over"  # nothing more will be written
