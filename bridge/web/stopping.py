"""The ways to stop a turn. Each stores the Stop first; the turn's worker then cancels it."""

from bridge.base.values import Json
from bridge.chat.replies import NOTHING
from bridge.relay.interactions.asking import clicked_turn
from bridge.relay.interactions.interaction import GROUP_UNREAD, NOT_YOURS, Interaction, Refusal
from bridge.relay.turns.lifecycle import ready_turns
from bridge.store import jobs, notices, sessions, stops, turns
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.turns import Turn
from bridge.turn.endings import Ending

STILL_FOLLOWING = (
    "Stopping the answer. Its background work goes on: stop again, and I'll no longer follow it."
)
UNFOLLOWED = (
    "I have stopped following that work, and won't post its result. I haven't cancelled it: it goes on in "
    "CX Agent Studio, and you can ask me for the result later."
)


def by_stream(interaction: Interaction) -> Json:
    """Chat offers its Stop only to the asker and may name no user, so the stream's name is enough."""
    with interaction.transaction() as tx:
        if turn := stops.stop_stream(tx, interaction.event.stream):
            _announce(interaction, tx, turn)
    return NOTHING


def by_button(interaction: Interaction, tx: Transaction) -> Json:
    turn = clicked_turn(interaction, tx)
    if not stops.stop_turn(tx, turn.id):
        raise Refusal("That answer has already ended.", "Stop after the end")
    _announce(interaction, tx, turn.id)
    return NOTHING


def by_typing(interaction: Interaction, *, command: bool = True) -> Json | None:
    """Returns None for a plain "stop" while nothing runs, which is a message like any other."""
    event = interaction.event
    with interaction.transaction() as tx:
        session = sessions.at(tx, interaction.place)
        ready = ready_turns(interaction.services, tx, session.name) if session else []
        running = turns.running_in(tx, event.space.name)
        # After /new, the conversation no longer points to the session that is still answering in it.
        candidates = ready or [turn for turn in running if turn.origin.conversation == event.conversation]
        if not candidates and session and (waiting := turns.awaiting(tx, session.name, Ending.SIGNED_OUT)):
            return _withdraw(interaction, tx, waiting)
        in_space = [each for each in interaction.background_work(tx) if each.created_at <= interaction.time]
        followed = [each for each in in_space if each.origin.conversation == event.conversation]
        if not candidates and followed:
            return _unfollow(interaction, tx, followed)
        if not candidates and not command:
            return None
        theirs = [turn for turn in running if turn.origin.asker == event.user.name]
        if not candidates and len(theirs) == 1:  # a command typed outside the answer's thread
            candidates = theirs
        own = [each for each in in_space if each.origin.asker == event.user.name]
        if not candidates and not theirs and len({each.session for each in own}) == 1:
            return _unfollow(interaction, tx, own)
        # These refusals are replies, so that the receipt is kept and a redelivery stops no later turn.
        interaction.once(tx)
        if not candidates or _came_later(tx, candidates[0], interaction.time):
            return interaction.private("There is no answer to stop here.")
        if not interaction.controls(candidates[0].origin.asker):
            interaction.audit(tx, "refusal", "refused", outcome="neither its asker nor an approver")
            return interaction.private(_why_not_theirs(interaction))
        stops.stop_turn(tx, candidates[0].id)
        _announce(interaction, tx, candidates[0].id)
    return interaction.private(STILL_FOLLOWING if followed else "Stopping.")


def _unfollow(interaction: Interaction, tx: Transaction, followed: list[Notice]) -> Json:
    interaction.once(tx)
    controlled = [each for each in followed if interaction.controls(each.origin.asker)]
    for each in controlled:
        outcome = f"goes on, but {interaction.name} told me to stop following it. Ask me for the result later"
        notices.change(tx, each.closed(outcome))
        details: Json = {"session": each.session, "notice": each.id}
        interaction.audit(tx, "stop", "stop_stored", outcome="unfollowed", **details)
    return interaction.private(UNFOLLOWED if controlled else _why_not_theirs(interaction))


def _why_not_theirs(interaction: Interaction) -> str:
    return GROUP_UNREAD if interaction.services.directory.approver_doubts(interaction.email) else NOT_YOURS


def _withdraw(interaction: Interaction, tx: Transaction, waiting: list[Turn]) -> Json:
    """These would otherwise run at the person's next sign-in."""
    interaction.once(tx)
    for turn in waiting:
        turns.spend_repeat(tx, turn)
        interaction.audit(tx, "stop", "stop_stored", outcome="withdrawn", session=turn.session, turn=turn.id)
    return interaction.private("Stopped. What was waiting for your sign-in won't be sent.")


def _came_later(tx: Transaction, turn: Turn, typed_at: float) -> bool:
    """An event can be delivered late, when the turn that it meant has made way for this one."""
    skew = turn.received_at - turn.asked_at if turn.asked_at else 0  # from Chat's clock to ours
    return turn.asked_at > typed_at or turns.any_ended_since(tx, turn.session, typed_at + skew)


def _announce(interaction: Interaction, tx: Transaction, turn: str) -> None:
    # This spares a worker in this process the wait for its next look at the store.
    tx.then(lambda: interaction.waker.worker.notice_stops([turn]))
    if stopped := turns.find(tx, turn):
        jobs.schedule(tx, stopped.session)  # its task may be late
        who = {} if interaction.user else stopped.origin.who
        details: Json = {"turn": turn, "space": stopped.origin.space, **who}
        interaction.audit(tx, "stop", "stop_stored", outcome="stopped", session=stopped.session, **details)
