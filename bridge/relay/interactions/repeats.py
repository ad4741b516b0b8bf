"""Makes a repeated event do nothing: one that Chat delivers again, or the second half of a double click.

An event is marked as handled by a row in the database, in the same transaction as the event's changes. So a
crash can neither lose the event nor apply it twice.
"""

from bridge.chat.events import Event, EventKind
from bridge.store import intake
from bridge.store.database import SqlTransaction

DOUBLE_CLICK_SECONDS = 1


class RepeatGuard:
    """Checks and records whether one event has been handled."""

    def __init__(self, event: Event, time: float) -> None:
        self._time = time
        target = event.parameters.get("id", "")
        # Chat's events have no id, so we build a key. A message is identified by its name, and any other
        # event by its message, sender, time and target.
        self._event_key = event.message
        if event.text is None:  # the event isn't a message
            self._event_key = f"{event.message} {event.user.name} {time} {target}"
        # The two events of a double click differ in time, so a click has a second key without the time.
        self._click_key = ""
        if event.kind in (EventKind.CLICK, EventKind.DIALOG_SUBMIT):
            pressed = event.message, event.user.name, event.parameters.get("action"), target
            self._click_key = repr((*pressed, sorted(event.form.items())))
        self.is_marked = False  # becomes True once the transaction of `mark` has committed

    def require_new(self, tx: SqlTransaction) -> None:
        """Raise Redelivery if the event has been handled. This only reads, so only `mark` is race-free."""
        intake.require_new(tx, self._event_key, self._click_key, self._time, DOUBLE_CLICK_SECONDS)

    def mark(self, tx: SqlTransaction) -> None:
        """Mark the event as handled. If it already was, the transaction fails with Redelivery."""
        intake.take_once(tx, self._event_key)
        if self._click_key:
            intake.take_click(tx, self._click_key, self._time, DOUBLE_CLICK_SECONDS)
        tx.then(self._note_marked)

    def _note_marked(self) -> None:
        self.is_marked = True
