"""Handles the ways to stop a turn: Chat's own Stop on a streamed answer, our Stop button, and /stop.

A turn is one request to the assistant, with its answer. These handlers only store that the turn should stop.
The worker that runs the turn then cancels it.

/stop can also end other things. One is the "following" of background work, which means reporting the progress
of a long operation such as an evaluation. Another is an open approval card. A person may stop only what they
asked for, unless they are an approver.

A session is one conversation on the assistant's side. Cards and background work are stored as records, whose
`group` is their session's name. `interaction.repeats.mark` records that the event has been handled, so that a
second delivery of it does nothing.
"""

from bridge import api
from bridge.api import AuditLine, Refusal, Reply, Role
from bridge.api.policy import GROUP_UNREAD, NOT_YOURS
from bridge.assistant.names import app_of
from bridge.model.turns import Turn
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.relay.interactions.transaction import EventTransaction
from bridge.relay.state.holding import holding_cards
from bridge.relay.state.questions import close_card
from bridge.store import jobs, records, stops, turns
from bridge.store.records import StoredRecord
from bridge.turn.endings import Ending
from bridge.web.repeating import clicked_turn

STILL_FOLLOWING = (
    "Stopping the answer. Its background work goes on: type /stop again, and I'll no longer follow it."
)
UNFOLLOWED = (
    "I have stopped following that work, and won't post its result. I haven't cancelled it: it goes on in "
    "CX Agent Studio, and you can ask me for the result later."
)


def by_stream(interaction: RelayInteraction) -> None:
    """Handle Chat's own Stop. Chat offers it only to the asker, so no access check is needed."""
    with interaction.transaction() as tx:
        if turn_id := stops.stop_stream(tx.sql, interaction.event.stream):
            _tell_worker(interaction, tx, turn_id)


def by_button(interaction: RelayInteraction) -> None:
    """Handle the Stop button on an answer that isn't a stream."""
    with interaction.transaction() as tx:
        turn = clicked_turn(interaction, tx)
        if not stops.stop_turn(tx.sql, turn.id):
            raise Refusal("That answer has already ended, so there is nothing to stop.", "Stop after the end")
        _tell_worker(interaction, tx, turn.id)


def by_typing(interaction: RelayInteraction, *, is_command: bool = True) -> Reply | None:
    """Handle /stop, or the word "stop". For the bare word, return None if there is nothing here to stop.

    It stops the first of these that exists: the answer in this conversation, requests that wait for a
    sign-in, the following of background work here, and a change that waits for approval here. The command
    also reaches the person's only answer or background work elsewhere in the space.
    """
    conversation = interaction.event.conversation
    with interaction.transaction() as tx:
        session = tx.sessions.current()
        ready = tx.turns.ready(session.name) if session else []
        running = turns.running_in(tx.sql, interaction.space)
        # After /new, the conversation no longer points to the session that is still answering in it.
        answers_here = ready or [turn for turn in running if turn.origin.conversation == conversation]
        # The event may arrive late, and must not stop anything that began after the person typed it.
        followed = [each for each in background_work(tx) if each.created_at <= interaction.time]
        followed_here = [each for each in followed if each.origin.conversation == conversation]
        if answers_here:
            return _stop(interaction, tx, answers_here[0], has_background_work=bool(followed_here))
        awaiting_sign_in = turns.repeatable(tx.sql, session.name, Ending.SIGNED_OUT) if session else []
        if awaiting_sign_in:
            return _withdraw(interaction, tx, awaiting_sign_in)
        if followed_here:
            return _unfollow(interaction, tx, followed_here)
        open_cards = holding_cards(interaction.services, tx.sql, session.name) if session else []
        earlier_cards = [card for card in open_cards if card.created_at <= interaction.time]
        if earlier_cards:
            return _cancel_cards(interaction, tx, earlier_cards)
        if not is_command:
            return None
        own_answers = [turn for turn in running if turn.origin.asker == interaction.user]
        own_work = [each for each in followed if each.origin.asker == interaction.user]
        sessions_with_own_work = {each.group for each in own_work}
        if not own_answers and len(sessions_with_own_work) == 1:
            return _unfollow(interaction, tx, own_work)
        only_answer = own_answers[0] if len(own_answers) == 1 else None
        return _stop(interaction, tx, only_answer, has_background_work=False)


def background_work(tx: EventTransaction) -> list[StoredRecord]:
    """Return the records of the background work that is being followed in this space."""
    here = records.open_in_space(tx.sql, tx.origin.space)
    return [record for record in here if tx.services.catalog.role_of(record) is Role.PROGRESS]


def _stop(
    interaction: RelayInteraction, tx: EventTransaction, turn: Turn | None, *, has_background_work: bool
) -> Reply:
    """Stop the turn if there is one and the person may stop it, and return what to tell the person."""
    # Return refusals instead of raising them. Raising would roll back the mark that the event was handled,
    # and if Chat then delivered it again, it could stop a later turn.
    interaction.repeats.mark(tx.sql)
    if turn is None or _began_later(tx, turn, interaction.time):
        return api.private(
            "There is no answer to stop here. To stop one in another thread, type /stop there."
        )
    if not interaction.controls(turn.origin.asker):
        tx.audit(AuditLine("refusal", "refused", "neither its asker nor an approver"))
        return api.private(_refusal_text(interaction))
    stops.stop_turn(tx.sql, turn.id)
    _tell_worker(interaction, tx, turn.id)
    return api.private(STILL_FOLLOWING if has_background_work else "Stopping.")


def _unfollow(interaction: RelayInteraction, tx: EventTransaction, followed: list[StoredRecord]) -> Reply:
    """Stop reporting on the background work in `followed` that the person is allowed to stop."""
    interaction.repeats.mark(tx.sql)
    controlled = [each for each in followed if interaction.controls(each.origin.asker)]
    for each in controlled:
        # The card puts the operation's name before this text.
        outcome = f"goes on, but {interaction.name} told me to stop following it. Ask me for the result later"
        records.change(tx.sql, each.closed(outcome))
        tx.audit(AuditLine("stop", "stop_stored", "unfollowed", app_of(each.group), {"notice": each.id}))
    return api.private(UNFOLLOWED if controlled else _refusal_text(interaction))


def _cancel_cards(interaction: RelayInteraction, tx: EventTransaction, cards: list[StoredRecord]) -> Reply:
    """Close the cards that wait for approval. The assistant drops the change at the next message."""
    interaction.repeats.mark(tx.sql)
    if not all(interaction.controls(card.origin.asker) for card in cards):
        tx.audit(AuditLine("refusal", "refused", "neither its asker nor an approver"))
        return api.private(_refusal_text(interaction))
    for card in cards:
        close_card(tx.sql, card, f"Cancelled by {interaction.name}.")
        tx.audit(AuditLine("stop", "stop_stored", "cancelled", app_of(card.group), {"notice": card.id}))
    return api.private("I cancelled the change that was waiting for approval.")


def _refusal_text(interaction: RelayInteraction) -> str:
    """Return why the person may not stop someone else's work: a failed group lookup, or a plain "no"."""
    if interaction.services.directory.unchecked_approver_groups(interaction.email):
        return GROUP_UNREAD
    return NOT_YOURS


def _withdraw(interaction: RelayInteraction, tx: EventTransaction, waiting: list[Turn]) -> Reply:
    """Drop requests that would otherwise be sent at the person's next sign-in."""
    interaction.repeats.mark(tx.sql)
    for turn in waiting:
        turns.mark_repeated(tx.sql, turn)  # uses up the turn's one retry, so that the sign-in skips it
        tx.audit(AuditLine("stop", "stop_stored", "withdrawn", app_of(turn.session), {"turn": turn.id}))
    return api.private("Stopped. What was waiting for your sign-in won't be sent.")


def _began_later(tx: EventTransaction, turn: Turn, typed_at: float) -> bool:
    """Return whether this turn began after the Stop was typed, so that the Stop meant an earlier one."""
    if turn.asked_at > typed_at:  # both times are by Chat's clock
        return True
    # The turn was asked earlier, but may still have been queued behind one that has since ended.
    clock_offset = turn.received_at - turn.asked_at if turn.asked_at else 0  # from Chat's clock to ours
    return turns.any_ended_since(tx.sql, turn.session, typed_at + clock_offset)


def _tell_worker(interaction: RelayInteraction, tx: EventTransaction, turn_id: str) -> None:
    """Notify the turn's worker of a stored Stop, and write the audit line."""
    # A worker in this process is told at once, and needn't wait for its next read of the store.
    tx.after_commit(lambda: interaction.waker.worker.deliver_stops([turn_id]))
    if turn := turns.find(tx.sql, turn_id):
        jobs.schedule(tx.sql, turn.session)  # wake the job again, in case its Cloud Task is delayed
        details: dict[str, object] = {"turn": turn_id, "space": turn.origin.space}
        if not interaction.user:  # Chat's own Stop may name nobody
            details |= turn.origin.audit_fields
        tx.audit(AuditLine("stop", "stop_stored", "stopped", app_of(turn.session), details))
