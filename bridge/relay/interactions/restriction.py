"""Tells people when a Workspace administrator has restricted (blocked) the Chat app.

Events still arrive then, but Chat refuses every write through its API, so only the webhook's reply can reach
anyone. A write that is refused for this reason is recorded in the database. From then on, the bridge accepts
work only after a test message has got through.

Like every write, the test message must first take the space's *slot*, which is the lock that keeps writes
within Chat's rate limit.
"""

from bridge.api import Refusal
from bridge.base import deadline
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.values import derived_id
from bridge.chat.client import is_restriction
from bridge.chat.quota import Priority
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.store import restrictions
from bridge.store.slots import Slot

# The time limit for getting the slot, and separately for posting the test message.
TEST_SECONDS = 5

RESTRICTED = (
    "I can't answer, because a Google Workspace administrator restricts this Chat app and Chat refuses "
    "every message that I post. An administrator must allow it in the Admin console: turn on Chat apps under "
    "Apps > Google Workspace > Google Chat, and add this one to the Marketplace allowlist if you use one. "
    "Then try again."
)
UNCHECKED = (
    "Chat refused one of my messages earlier, as it does when an administrator restricts a Chat app. This "
    "space is too busy for me to check whether it still does, so I did nothing. Try again in a moment."
)
LIFTED = "Chat was refusing my messages, but it takes them now. If a question got no answer, ask it again."


def refusal() -> Refusal:
    """Return the refusal that tells a person that an administrator restricts the Chat app."""
    return Refusal(RESTRICTED, "an administrator restricts the app")


def is_noted(interaction: RelayInteraction) -> bool:
    """Return whether a restriction that applies to this space has been recorded."""
    with interaction.services.database.reading() as tx:
        return restrictions.find(tx, interaction.space).first() is not None


def require_lifted(interaction: RelayInteraction) -> None:
    """Post a private test message, and raise a Refusal if the restriction still blocks it.

    The event is also refused if the slot can't be had in time. Any other failure proves nothing, so the event
    goes ahead, and its own writes will record the restriction again if it still holds.
    """
    name = derived_id(interaction.event.message, interaction.user, interaction.time, "restriction")
    runtime, space = interaction.services.runtime, interaction.space
    gap = 1 / interaction.settings.writes_per_second
    if not _take_slot(interaction, name, gap):
        raise Refusal(UNCHECKED, "no slot in which to test a restriction")
    restricted = _test_is_refused(interaction, name)
    with interaction.services.database.transaction(space) as tx:
        Slot(tx, space).release(name, free_at=runtime.now() + gap)
        if restricted:
            restrictions.note(tx, space, warn_other_spaces=False)
        else:
            restrictions.clear(tx, space)
    if restricted:
        raise refusal()


def _take_slot(interaction: RelayInteraction, writer: str, gap: float) -> bool:
    """Wait for the space's slot, and return whether we got it. `gap` is the seconds between two writes."""
    runtime, space = interaction.services.runtime, interaction.space
    give_up_at = runtime.now() + TEST_SECONDS
    while True:
        with interaction.services.database.transaction(space) as tx:
            ask_again_at = Slot(tx, space).take(writer, Priority.URGENT, gap)
        if not ask_again_at:
            return True
        if ask_again_at > give_up_at:
            return False
        runtime.sleep(max(0, ask_again_at - runtime.now()))


def _test_is_refused(interaction: RelayInteraction, name: str) -> bool:
    """Post the test message with the id `name`, and return whether the restriction blocked it."""
    services = interaction.services
    message = {"text": LIFTED, "privateMessageViewer": {"name": interaction.user}}
    try:
        with deadline.within(TEST_SECONDS, services.runtime.now):
            services.chat.create_message(
                interaction.space, f"client-{name}", interaction.origin.thread, message
            )
    except GoogleError as error:
        Log(space=interaction.space).warning("write_failed", "A write to Chat failed.", **error.for_log())
        return is_restriction(error)
    return False
