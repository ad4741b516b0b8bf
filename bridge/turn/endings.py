"""Every way in which a turn can end, and what the person is told."""

from enum import StrEnum


class Ending(StrEnum):
    """The values are stored."""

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
    OVERTAKEN = "overtaken"
    FORBIDDEN = "forbidden"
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
        """We hold all the text that the assistant wrote."""
        return self in (Ending.ANSWERED, Ending.RECOVERED)

    @property
    def stopped(self) -> bool:
        return self in (Ending.STOPPED, Ending.STOPPED_UNSURE, Ending.DISCARDED)

    @property
    def failed(self) -> bool:
        return not self.complete and not self.stopped

    @property
    def retriable(self) -> bool:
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
    Ending.REFUSED: "The assistant refused this request.",
    Ending.UNAVAILABLE: "The assistant is busy or out of reach, so your message was not sent.",
    Ending.STILL_BUSY: "The assistant is still working on an earlier request, so your message was not sent.",
    Ending.UNSURE_SENT: "I can't tell whether this reached the assistant, so I didn't send it again.",
    Ending.SIGNED_OUT: "Your sign-in has ended. Sign in again, and I'll answer without your asking twice.",
    Ending.OTHER_IDENTITY: (
        "Sign-in has been turned on or off for this app, so I can no longer reach this conversation or "
        "finish this answer. Your next message goes to another conversation."
    ),
    Ending.OVERTAKEN: (
        "I couldn't be sure that the card was still open, so I didn't send that answer: it could have "
        "reached another change. Ask for the change again."
    ),
    Ending.FORBIDDEN: "This app's rules no longer allow that, so I didn't send it. Nothing was changed.",
    Ending.UNCHECKED: (
        "I couldn't check whether the approver is in a group that may approve, so I didn't send the "
        "approval. Nothing was changed. Approve it on the card again shortly."
    ),
    Ending.NO_FILES: "There was no text and no file that I could pass on, so I sent nothing.",
    Ending.NO_DOCUMENT: "I couldn't read that document from its bucket.",
    Ending.DISCARDED: "Discarded.",
    Ending.FAILED: "The assistant ran into an error before it finished.",
    Ending.ABANDONED: "The assistant was interrupted before it finished.",
    Ending.LOST: "I lost contact with the assistant, so the answer may be incomplete.",
    Ending.NOT_IN_HISTORY: "I couldn't read that answer from the assistant's history.",
    Ending.TOO_LONG: "The answer is too long for Chat, so I cut it off here. Ask for a part of it at a time.",
    Ending.EVENT_TOO_LARGE: "The assistant sent more data at once than I can take. Try a narrower question.",
    Ending.BUG: "Something went wrong in this Chat app, so the answer may be incomplete.",
    Ending.UNDELIVERED: "Chat refused to show the rest of this answer.",
}
