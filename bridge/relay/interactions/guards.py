"""Applies the guards (access checks) that a command or a button declares, and then runs its handler.

web/handler.py has already checked BRIDGE_ALLOW, since that applies to every message too. A `CardButton` is a
button on a card, which is the Chat message that shows one of a feature's stored records. The button's target
is that record's id, optionally followed by a dot and a suffix.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bridge.api import Button, CardButton, Command, Guards, Refusal, Reply, Role, SignIn, Who, policy
from bridge.api.messages import STALE_BUTTON
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.relay.interactions.transaction import SignInSwitched
from bridge.relay.state.questions import close_card
from bridge.relay.state.views import as_record
from bridge.store import records


def run_command(interaction: RelayInteraction, command: Command) -> Reply | None:
    """Run a command's handler if its guards pass."""
    return _run_guarded(interaction, command.guards, command.run)


def run_button(interaction: RelayInteraction) -> Reply | None:
    """Run the handler of the clicked button if its guards pass."""
    action = interaction.event.parameters.get("action", "")
    declared = interaction.services.catalog.buttons.get(action)
    if not declared or not interaction.space:
        raise Refusal(STALE_BUTTON, "an unknown button")
    # An action has either one plain Button, or a CardButton for each kind of record that shows it.
    first = declared[0]
    try:
        if isinstance(first, Button):
            return _run_guarded(interaction, first.guards, first.run)
        return _run_on_card(interaction, [button for button in declared if isinstance(button, CardButton)])
    except SignInSwitched:
        _close_stranded_card(interaction)
        raise


def _clicked_record_id(interaction: RelayInteraction) -> str:
    record_id, _, _suffix = interaction.target.partition(".")
    return record_id


def _close_stranded_card(interaction: RelayInteraction) -> None:
    """Close the clicked card if it waits for an answer that nobody can give any more.

    That is the case when sign-in has been turned on or off since the card's conversation began.
    """
    record_id = _clicked_record_id(interaction)
    with interaction.reading() as tx:
        stored = records.find(tx.sql, record_id)
    card = interaction.services.catalog.cards.get(stored.kind) if stored else None
    if stored is None or card is None:
        return
    with interaction.transaction(repeatable=True, home=stored.origin.space) as tx:
        stored = records.find(tx.sql, record_id)
        if stored is None or not stored.is_open:
            return
        # A card waits for an answer if it is the assistant's question, or asks an approver to decide.
        if card.role is Role.QUESTION or (card.decision and card.decision(as_record(card.state, stored))):
            close_card(tx.sql, stored, "No longer open: sign-in was turned on or off, so ask again.")


def _run_guarded(
    interaction: RelayInteraction, guards: Guards, run: Callable[[RelayInteraction], Reply | None]
) -> Reply | None:
    """Check the guards and run the handler. Unless it is repeatable, it runs only once for an event."""
    _check_guards(interaction, guards)
    if guards.repeatable:
        return _validated_reply(run(interaction))
    # A handler may do something outside the database, so a known repeat mustn't even start it.
    with interaction.reading() as tx:
        interaction.repeats.require_new(tx.sql)
    reply = _validated_reply(run(replace(interaction, acts_once=True)))
    if not interaction.repeats.is_marked:  # the handler changed nothing, so the event isn't marked as handled
        with interaction.transaction() as tx:
            interaction.repeats.mark(tx.sql)
    return reply


def _run_on_card(interaction: RelayInteraction, buttons: list[CardButton[Any]]) -> Reply | None:
    """Run the handler that is declared for the clicked record's state, with the record's space locked."""
    with interaction.reading() as tx:
        stored = records.find(tx.sql, _clicked_record_id(interaction))
    # If the record is gone, use the first button, whose `when_gone` text `clicked_among` then raises.
    button = next((each for each in buttons if stored and each.state.name == stored.kind), buttons[0])
    guards = button.guards
    _check_guards(interaction, guards)
    if guards.sign_in is SignIn.NEEDED_BY_OWNER and stored and stored.origin.asker == interaction.user:
        interaction.require_signed_in()
    space_to_lock = stored.origin.space if stored else ""  # "" locks the event's own space
    with interaction.transaction(home=space_to_lock) as tx:
        record = tx.clicked_among([button.state], button.when_gone)
        if not guards.repeatable:
            interaction.repeats.mark(tx.sql)
        if guards.who in (Who.OWNER, None):  # None means OWNER for a card's button
            interaction.require_control(record.origin.asker)
        return _validated_reply(button.run(interaction, tx, record))


def _validated_reply(reply: object) -> Reply | None:
    """Return a handler's result, or raise TypeError here, where the person still gets an apology."""
    if reply is None or isinstance(reply, Reply):
        return reply
    raise TypeError("A handler must return None, or a reply from private() or public().")


def _check_guards(interaction: RelayInteraction, guards: Guards) -> None:
    """Apply the guards that don't depend on a record. They may call Google."""
    if guards.who is Who.APPROVER or (guards.who is Who.APPROVER_IN_SPACES and not interaction.is_direct):
        policy.require_approver(interaction.services, interaction.email)
    if not guards.among_outsiders:
        interaction.require_closed_space()
    if guards.sign_in in (SignIn.NEEDED, SignIn.NEEDED_WITH_FILES):
        interaction.require_signed_in(files=guards.sign_in is SignIn.NEEDED_WITH_FILES)
