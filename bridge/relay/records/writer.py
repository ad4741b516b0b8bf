"""Makes one write of a record's card to Chat, and stores the outcome.

A record is one of a feature's stored values. Its card is a Chat message of its own, or is attached to the
message of one of the assistant's answers (`on_message`). A write has three steps:

- Take the space's slot, which is the lock that enforces Chat's rate limit, and store the state to assume if
  the call's outcome is never learned.
- Call Chat. We choose the message's id, so posting twice gives a 409 error and not a second message.
- Release the slot, and store a digest of what Chat now shows in the record's `shown`.
"""

from dataclasses import replace
from functools import partial

from bridge.api import Role
from bridge.base import deadline
from bridge.base.deadline import CALL_SECONDS, LANDING_SECONDS
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.chat.quota import Priority
from bridge.model.records import Delivery
from bridge.relay.leased_job import LeasedJob
from bridge.relay.pacer import Pacer
from bridge.relay.records.background import RecordBackground
from bridge.relay.records.drawing import CARD_ID, body_of
from bridge.relay.state.questions import close_card
from bridge.relay.state.views import as_record
from bridge.store import records
from bridge.store.database import SqlTransaction
from bridge.store.jobs import LeaseLost
from bridge.store.records import StoredRecord
from bridge.turn.manuscript import digest

IN_DOUBT = "?"  # in place of a digest, when we don't know what Chat shows

QUESTION_REFUSED = (
    "Chat refused to show a card from the assistant, so it can't be answered here. Reference: {}"
)
NOTE_REFUSED = "Chat refused to show a message that belongs here. Reference: {}"
COPY_REFUSED = "Chat refused to deliver that card to one of the people that I sent it to."


def digest_of(body: Json) -> str:
    """Return the digest of a message body, to compare with `StoredRecord.shown`."""
    return digest(repr(body))


class CardWriter:
    """Writes the card of the record that a job is for."""

    def __init__(self, leased: LeasedJob) -> None:
        self._leased, self._services = leased, leased.services
        self._now = leased.services.runtime.now
        self._pacer = Pacer(leased)
        # The latest result of `_full_body`, cached so that waiting for the slot doesn't repeat its calls.
        self._full_bodies: dict[str, Json] = {}
        # The cards that the assistant's answer has of its own, if our card is attached to an answer.
        self._cards_of_answer: list[Json] | None = None
        self.has_written = False

    def write(self, record: StoredRecord, body: Json) -> None:
        """Write the body if the space's slot is free.

        Otherwise wait for the slot and return without writing. The caller then draws the card afresh.
        """
        full_body = self._full_body(record, body)
        pacer = self._pacer
        pacer.space = record.shown_in or record.origin.space  # `shown_in` is set for a copy in another space
        if ask_again_at := self._leased.transact(partial(self._begin, record=record), space=pacer.space):
            self._leased.wait(ask_again_at - self._now())
            return
        began = self._now()
        error = None
        try:
            with deadline.within(CALL_SECONDS, self._now):  # the slot expires after this long
                self._call(record, full_body)
        except GoogleError as failure:
            error = failure
            log = Log(turn=record.turn, notice=record.id)
            log.warning("write_failed", "A write to Chat failed.", **error.for_log())
        pacer.note(error)
        self.has_written = True

        def end(tx: SqlTransaction) -> bool:
            """Release the slot and store the outcome. Return False if the job's lease was lost meanwhile."""
            if not pacer.release(tx):
                return False
            if stored := records.find(tx, record.id):
                stored = _after_write(record, stored, digest_of(body), error, began)
                records.save(tx, stored)
                # A 409 means that the message exists already. A transient error is simply retried.
                if error and error.code != 409 and (pacer.exhausted or not error.transient):
                    self._after_refusal(tx, stored, error, was_posting=record.delivery is not Delivery.POSTED)
            return True

        if not self._leased.persist(end, space=pacer.space):
            raise LeaseLost

    def _full_body(self, record: StoredRecord, body: Json) -> Json:
        """Return the body with the details that the card fetches from Google, such as a diff."""
        card = self._services.catalog.cards.get(record.kind)
        if card is None or card.draw_in_full is None or record.delivery is Delivery.REFUSED:
            return body
        key = digest_of(body)
        if key not in self._full_bodies:
            background = RecordBackground.of(self._services, record)
            with deadline.within(2 * CALL_SECONDS, self._now):
                message = card.draw_in_full(background, as_record(card.state, record))
            self._full_bodies = {key: body_of(record, message)}
        return self._full_bodies[key]

    def _begin(self, tx: SqlTransaction, record: StoredRecord) -> float:
        """Take the space's slot, store the intent to write and return 0, or return when to ask again."""
        is_urgent = self._services.catalog.role_of(record) in (Role.QUESTION, Role.NOTE)
        priority = Priority.URGENT if is_urgent else Priority.PROGRESS
        ask_again_at = self._pacer.take(self._pacer.slot(tx), priority)
        if ask_again_at:
            return ask_again_at
        if stored := records.find(tx, record.id):
            if record.delivery is Delivery.POSTED:
                # An edit that gets no reply can still take effect for up to LANDING_SECONDS.
                stored = replace(stored, shown=IN_DOUBT, unsure_until=tx.now + LANDING_SECONDS)
            elif record.delivery is Delivery.DUE:
                stored = replace(stored, delivery=Delivery.ATTEMPTED)
            records.save(tx, stored)
        return 0

    def _call(self, record: StoredRecord, body: Json) -> None:
        """Make the call that publishes, attaches, edits or posts the card."""
        chat = self._services.chat
        space = self._pacer.space
        message_id = f"client-{record.id}"  # Chat requires this prefix on an id that an app chooses
        card = self._services.catalog.cards.get(record.kind)
        if card and card.publish:
            card.publish(self._services, as_record(card.state, record))
        elif record.on_message:
            if self._cards_of_answer is None:  # an edit replaces all cards, so read the others first
                existing = chat.cards_of(record.on_message)
                self._cards_of_answer = [each for each in existing if each.get("cardId") != CARD_ID]
            all_cards = self._cards_of_answer + body.get("cardsV2", [])
            if record.replaces_text:
                chat.edit_message(record.on_message, {"text": body["text"], "cardsV2": all_cards})
            else:
                chat.set_cards(record.on_message, all_cards)
        elif record.delivery is Delivery.POSTED:
            chat.edit_message(f"{space}/messages/{message_id}", body)
        else:
            chat.create_message(space, message_id, record.origin.thread, body)

    def _after_refusal(
        self, tx: SqlTransaction, record: StoredRecord, error: GoogleError, *, was_posting: bool
    ) -> None:
        """Choose a fallback for a write that Chat has refused for good.

        `was_posting` is True if the write was to create the message, and False if it was an edit.
        """
        catalog = self._services.catalog
        role = catalog.role_of(record)
        card = catalog.cards.get(record.kind)
        is_message = card is None or card.publish is None  # `publish` writes something other than a message
        content_refused = was_posting and error.code == 400
        if record.copy_of:
            # Give up on this copy in another space, and tell the original's conversation.
            records.save(tx, replace(record, delivery=Delivery.OVER))
            if was_posting:
                sentence_id = derived_id(record.id, COPY_REFUSED)
                records.post_sentence(tx, sentence_id, record.group, record.origin, COPY_REFUSED)
        elif error.code == 404 and was_posting and record.origin.thread and is_message:
            records.save(tx, replace(record, origin=replace(record.origin, thread="")))  # the thread is gone
        elif role is Role.QUESTION and record.is_open and not record.on_message:
            # Nobody can answer the question, so close it. Otherwise new messages would wait for its answer.
            record = replace(record, delivery=Delivery.REFUSED if content_refused else Delivery.OVER)
            close_card(tx, record, QUESTION_REFUSED.format(record.turn))
        elif role is Role.NOTE and content_refused and record.delivery is not Delivery.REFUSED:
            # Post a line of plain text in place of the card.
            outcome = record.outcome or NOTE_REFUSED.format(record.turn or record.id)
            records.save(tx, replace(record, delivery=Delivery.REFUSED, outcome=outcome))
        elif record.on_message and (role is not Role.EXTRA or error.code == 403):
            # Chat may never let us read or patch an answer, so the card gets a message of its own.
            records.save(tx, record.ready_to_post())
        else:
            records.save(tx, replace(record, delivery=Delivery.OVER))


def _after_write(
    before: StoredRecord, stored: StoredRecord, written: str, error: GoogleError | None, began: float
) -> StoredRecord:
    """Return the stored record, updated with a write's outcome. `before` is the record that was drawn."""
    if before.delivery is Delivery.POSTED:
        if error and error.in_flight:  # the edit may yet take effect, so the record stays in doubt
            return stored
        # An earlier edit that got no reply could still land until `unsure_until`, and overwrite this one.
        # Only an edit that began after that time is certainly the last.
        is_settled = not error and before.unsure_until <= began
        unsure_until = 0 if is_settled else before.unsure_until
        return replace(stored, shown=IN_DOUBT if error else written, unsure_until=unsure_until)
    if error and error.code != 409:  # the message wasn't created, as far as we know
        return stored
    # Chat ignores the body of a repeated create, so an edit has to follow it.
    may_be_repeat = error is not None or before.delivery is Delivery.ATTEMPTED
    return replace(stored, delivery=Delivery.POSTED, shown=IN_DOUBT if may_be_repeat else written)
