"""Handles /watch and /unwatch, which begin and end a Chat space's subscription to an app.

The subscription is stored as a `Watch`, whose timer (rounds.py) posts the app's changes and evaluation runs.
"""

from bridge import api
from bridge.api import AuditLine, Interaction, Reply, Widget, cards
from bridge.features.watching.news import WATCH, Watch

NOW_FOLLOWS = "This space now follows the CX Agent Studio app's changes and evaluations, until /unwatch."
ALREADY_FOLLOWS = "This space already follows the CX Agent Studio app. Type /unwatch to stop."


def begin(interaction: Interaction) -> Reply:
    """Handle /watch."""
    interaction.services.learn_app_names()
    with interaction.transaction() as tx:
        app = tx.app_here()
        owner = interaction.origin.owner  # the signed-in user's id, or empty for the service account
        name = interaction.services.app_names.if_several(app)  # empty if only one app is configured
        which_app = [cards.heading(name)] if name else []
        if any(watch.value.app == app for watch in tx.all(WATCH)):
            return api.private(ALREADY_FOLLOWS, *which_app)
        personal = interaction.is_direct or bool(owner)
        external = interaction.space in interaction.settings.external_spaces
        tx.add(WATCH, Watch(app, owner, began=tx.now, personal=personal, external=external), due_at=tx.now)
        tx.audit(AuditLine("watch", "watch_changed", "begun", app))
    return api.public(NOW_FOLLOWS, *which_app)


def end(interaction: Interaction) -> Reply:
    """Handle /unwatch."""
    with interaction.transaction() as tx:
        watches = tx.all(WATCH)
        if not watches:
            return api.private("This space follows no app. Type /watch to begin.")
        for watch in watches:
            tx.delete(watch)
            tx.audit(AuditLine("watch", "watch_changed", "ended", watch.value.app))
    return api.public("This space no longer follows any app.")


def about(interaction: Interaction, app: str) -> list[Widget]:
    """Return a line for the welcome, /help and /status if this space follows the app."""
    with interaction.reading() as tx:
        is_followed = any(watch.value.app == app for watch in tx.all(WATCH))
    return [cards.quiet("This space follows its changes and evaluations.")] if is_followed else []
