"""/app: which app a space's new conversations are about."""

from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.relay.interactions.asking import STALE_BUTTON
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.store import spaces


def list_apps(interaction: Interaction) -> Json:
    interaction.acting.learn_app_names()
    with interaction.transaction() as tx:
        current, name_of = interaction.default_app(tx), interaction.services.app_names.of
    others = [app for app in interaction.settings.app if app != current]
    buttons = [interaction.button(f"Use {name_of(app)}", "app", derived_id(app)) for app in others]
    row = [cards.button_row(buttons)] if buttons else []
    return interaction.private("New conversations here use this app:", cards.heading(name_of(current)), *row)


def choose_app(interaction: Interaction) -> Json:
    app = next((app for app in interaction.settings.app if derived_id(app) == interaction.target), None)
    if app is None:
        raise Refusal(STALE_BUTTON, "an app that is not configured")
    if not interaction.is_direct:
        interaction.require_approver()
    interaction.acting.learn_app_names()
    with interaction.transaction() as tx:
        interaction.once(tx)
        spaces.choose_app(tx, interaction.space, app)
    name, by = interaction.services.app_names.of(app), f"Chosen by {interaction.name}. Use /new to start one."
    return interaction.public("New conversations here now use another app:", cards.heading(name, by))
