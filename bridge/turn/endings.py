"""Lists the ways in which a turn (one request to the assistant) can end, and the sentence shown for each."""

from enum import StrEnum


class Ending(StrEnum):
    """How a turn ended.

    SENTENCES, below, says what each means. The values are stored, so they never change.
    """

    ANSWERED = "answered"
    RECOVERED = "recovered"
    STOPPED = "stopped"
    STOPPED_UNSURE = "stopped_unsure"
    NO_ACCESS = "no_access"
    REFUSED = "refused"
    UNAVAILABLE = "unavailable"
    STILL_BUSY = "still_busy"
    UNSURE_SENT = "unsure_sent"
    SIGNED_OUT = "signed_out"
    OTHER_IDENTITY = "other_identity"
    STALE_CARD = "overtaken"  # the request was a reply to a card that may no longer be open
    FORBIDDEN = "forbidden"  # the approval rules changed between the click and the sending
    UNCHECKED = "unchecked"  # the approver's groups couldn't be read
    NO_FILES = "no_files"
    NO_DOCUMENT = "no_document"
    DISCARDED = "discarded"
    FAILED = "failed"
    ABANDONED = "abandoned"
    LOST = "lost"
    NOT_IN_HISTORY = "not_in_history"
    TOO_LONG = "too_long"
    EVENT_TOO_LARGE = "event_too_large"
    BUG = "bug"
    UNDELIVERED = "undelivered"  # Chat takes no more writes, so the assistant was cancelled

    @property
    def complete(self) -> bool:
        """Whether we have all the text that the assistant wrote."""
        return self in (Ending.ANSWERED, Ending.RECOVERED)

    @property
    def stopped(self) -> bool:
        """Whether a person stopped or discarded the turn."""
        return self in (Ending.STOPPED, Ending.STOPPED_UNSURE, Ending.DISCARDED)

    @property
    def failed(self) -> bool:
        """Whether the turn ended early although nobody asked it to."""
        return not self.complete and not self.stopped

    @property
    def retriable(self) -> bool:
        """Whether the turn failed in a way that sending the same request again could fix."""
        lasting = Ending.TOO_LONG, Ending.NOT_IN_HISTORY, Ending.UNDELIVERED, Ending.OTHER_IDENTITY
        return self.failed and self not in lasting


MAYBE_CHANGED = "The change may have been made, in whole or in part: check it in CX Agent Studio."

SENTENCES = {
    Ending.RECOVERED: (
        "The connection broke, so this answer comes from the assistant's history. "
        "If it ends early, ask me to continue."
    ),
    Ending.STOPPED: "Stopped.",
    Ending.STOPPED_UNSURE: (
        "Stopped here, but the assistant may still be working. Your next message will wait until it is done."
    ),
    Ending.NO_ACCESS: (
        "The assistant gave no answer. Most likely the CX Agent Studio app doesn't exist or I have no access "
        "to it: ask whoever runs this Chat app to check both."
    ),
    Ending.REFUSED: "The assistant refused this request. Try it in other words, or start afresh with /new.",
    Ending.UNAVAILABLE: (
        "The assistant is busy or out of reach, so your message was not sent. Try again in a minute."
    ),
    Ending.STILL_BUSY: (
        "The assistant is still working on an earlier request, so your message was not sent. "
        "Try again later, or start afresh with /new."
    ),
    Ending.UNSURE_SENT: "I can't tell whether this reached the assistant, so I didn't send it again.",
    Ending.SIGNED_OUT: "Your sign-in has ended. Sign in again, and I'll answer. You needn't ask again.",
    Ending.OTHER_IDENTITY: (
        "Sign-in has been turned on or off for this Chat app, so I can no longer reach this conversation or "
        "finish this answer. Ask again, and I'll answer in another conversation."
    ),
    Ending.STALE_CARD: (
        "I couldn't be sure that the card was still open, so I didn't send that answer: the assistant "
        "might have applied it to another change. Ask for the change again."
    ),
    Ending.FORBIDDEN: (
        "The approval rules no longer allow that, so I didn't send it. Nothing was changed. "
        "Type /status to see who can approve."
    ),
    Ending.UNCHECKED: (
        "I couldn't check whether the approver is in a group that may approve, so I didn't send the "
        "approval. Nothing was changed. Approve it on the card again shortly."
    ),
    Ending.NO_FILES: (
        "There was no text and no file that I could pass on, so I sent nothing. Type your question, or "
        "upload the file from your device."
    ),
    Ending.NO_DOCUMENT: "I couldn't read that document from Cloud Storage.",
    Ending.DISCARDED: "Discarded.",
    Ending.FAILED: "The assistant ran into an error before it finished.",
    Ending.ABANDONED: "The assistant was interrupted before it finished.",
    Ending.LOST: "I lost contact with the assistant, so the answer may be incomplete.",
    Ending.NOT_IN_HISTORY: "I couldn't read that answer from the assistant's history. Ask for it again.",
    Ending.TOO_LONG: "The answer is too long for Chat, so I cut it off here. Ask for a part of it at a time.",
    Ending.EVENT_TOO_LARGE: "The assistant sent more data at once than I can take. Try a narrower question.",
    Ending.BUG: "Something went wrong in this Chat app, so the answer may be incomplete.",
    Ending.UNDELIVERED: "Chat refused to show the rest of this answer. Ask again to see it.",
}
