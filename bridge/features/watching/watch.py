"""/watch and /unwatch, which begin and end a space's watch on an app."""

from bridge.base.values import Json, derived_id, to_json
from bridge.chat import cards
from bridge.features.watching.news import Watch
from bridge.relay.interactions.interaction import Interaction, require_approver
from bridge.store import notices
from bridge.store.database import Transaction
from bridge.store.notices import Notice


def begin(interaction: Interaction) -> Json:
    _require_may_watch(interaction)
    interaction.require_closed_space()
    interaction.require_signed_in()
    interaction.acting.learn_app_names()
    with interaction.transaction() as tx:
        interaction.once(tx)
        app = interaction.app_here(tx)
        name = cards.heading(interaction.services.app_names.of(app))
        if any(each.read(Watch).app == app for each in _watches(tx, interaction.space)):
            return interaction.private("This space already follows this app:", name)
        personal = interaction.is_direct or bool(interaction.owner)
        external = interaction.space in interaction.settings.external_spaces
        watch = to_json(Watch(app, interaction.owner, tx.now, personal, external))
        key = derived_id(interaction.space, app, tx.now)
        notices.follow_up(
            tx, Notice(key, _group(interaction.space), "", interaction.origin, tx.now, watch, look_at=tx.now)
        )
        interaction.audit(tx, "watch", "watch_changed", outcome="begun", app=app)
    return interaction.public(
        "This space now follows this app's changes and evaluations, until /unwatch:", name
    )


def end(interaction: Interaction) -> Json:
    _require_may_watch(interaction)
    with interaction.transaction() as tx:
        interaction.once(tx)
        if not (watches := _watches(tx, interaction.space)):
            return interaction.private("This space follows no app.")
        for each in watches:
            notices.change(tx, each.closed(""))
            interaction.audit(tx, "watch", "watch_changed", outcome="ended", app=each.read(Watch).app)
    return interaction.public("This space no longer follows any app.")


def about(interaction: Interaction, app: str) -> list[Json]:
    with interaction.services.database.reading() as tx:
        followed = any(each.read(Watch).app == app for each in _watches(tx, interaction.space))
    return [cards.paragraph("This space follows it.")] if followed else []


def _require_may_watch(interaction: Interaction) -> None:
    if not interaction.is_direct:
        require_approver(interaction.services, interaction.email)


def _watches(tx: Transaction, space: str) -> list[Notice]:
    return notices.open_of(tx, _group(space), Watch.kind)


def _group(space: str) -> str:
    return f"watches of {space}"
