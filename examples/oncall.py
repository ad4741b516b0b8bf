"""Keeps track of who is on call in a space. docs/extending.md walks through this file."""

from dataclasses import dataclass

from bridge import api
from bridge.api import cards

MAX_HOURS = 168
USAGE = f"To take a shift, give its length in hours, from 1 to {MAX_HOURS}. For example: /oncall 8"


@dataclass(frozen=True)
class Shift:
    name: str


SHIFT = api.State("oncall.shift", Shift, api.Scope.SPACE)


def oncall(interaction: api.Interaction) -> api.Reply | None:
    """Say who is on call or, given a number of hours, begin a shift in place of the current one."""
    if not interaction.words:
        return api.private(USAGE, *who_is_on_call(interaction))
    if interaction.words not in map(str, range(1, MAX_HOURS + 1)):
        raise api.Refusal(USAGE, "not a number of hours")
    with interaction.transaction() as tx:
        for shift in tx.all(SHIFT):
            tx.update(shift.closed(f"{shift.value.name} handed over to {interaction.name}."))
        tx.add(SHIFT, Shift(interaction.name), due_at=tx.now + int(interaction.words) * api.HOUR)
    return None  # the new shift's card is the answer


def draw(services: api.Services, shift: api.Record[Shift]) -> api.Message:
    """Show a shift. The bridge edits the message whenever this returns something new."""
    if not shift.is_open:
        return api.message(shift.outcome)
    return api.message(f"{shift.value.name} is on call.", services.buttons(shift.id, oncall_end="End shift"))


def end_early(_: api.Interaction, tx: api.ActionTransaction, shift: api.Record[Shift]) -> None:
    """Handle End shift. By default only the person who took the shift, or an approver, gets this far."""
    tx.update(shift.closed(f"{shift.value.name}'s shift ended early."))


def time_is_up(_: api.Background, _shift: api.Record[Shift]) -> api.Update[Shift]:
    """Run when a shift is due to end. Slow work would go here, and changes go in the update."""

    def update(tx: api.Transaction, shift: api.Record[Shift]) -> None:
        tx.update(shift.closed(f"{shift.value.name}'s shift is over."))
        tx.say("Nobody is on call now. Take the next shift with /oncall.")

    return update


def who_is_on_call(interaction: api.Interaction) -> list[api.Widget]:
    with interaction.reading() as tx:
        names = [shift.value.name for shift in tx.all(SHIFT)]
    return [cards.labelled("On call", ", ".join(names) or "Nobody")]


FEATURE = api.Feature(
    commands=[api.Command(100, "/oncall", "See who is on call, or take a shift", oncall)],
    states=[SHIFT],
    cards=[api.Card(SHIFT, draw)],
    buttons=[api.CardButton("oncall_end", SHIFT, end_early, when_gone="That shift has ended.")],
    timers=[api.Timer(SHIFT, time_is_up)],
    welcome=who_is_on_call,
)
