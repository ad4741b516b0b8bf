"""Which app a conversation is about: the space's own, or the one that /app or a console link names."""

import re
from dataclasses import replace

from bridge.assistant.names import app_of
from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.relay.interactions.asking import STALE_BUTTON, begin_session, new_session_name
from bridge.relay.interactions.interaction import Interaction, Refusal, require_approver
from bridge.store import sessions, spaces
from bridge.store.database import Transaction
from bridge.store.turns import Request
from bridge.studio.resources import app_among

_LINK = re.compile(r"ces\.cloud\.google\.com/(projects/[\w.:-]+/locations/[\w-]+/apps/[\w-]+)", re.I | re.A)
UNKNOWN_APP = "an app that I am not set up for."
OTHER_PROJECT = "I can't tell whether that is the project that your link names."
ONLY_APPROVERS = (
    "In a shared space only an approver can start a conversation about another app, so I sent nothing. "
    "Ask an approver, or ask me in a direct message."
)


def list_apps(interaction: Interaction) -> Json:
    interaction.acting.learn_app_names()
    if typed := interaction.event.writing.plain.strip():
        return _begin_about(interaction, _app_called(interaction, typed))
    with interaction.transaction() as tx:
        current, name_of = interaction.default_app(tx), interaction.services.app_names.of
    others = [app for app in interaction.settings.app if app != current]
    buttons = [interaction.button(f"Use {name_of(app)}", "app", derived_id(app)) for app in others]
    row = cards.button_choices(buttons) if buttons else []
    return interaction.private("New conversations here use this app:", cards.heading(name_of(current)), *row)


def choose_app(interaction: Interaction) -> Json:
    app = next((app for app in interaction.settings.app if derived_id(app) == interaction.target), None)
    if app is None:
        raise Refusal(STALE_BUTTON, "an app that is not configured")
    if not interaction.is_direct:
        require_approver(interaction.services, interaction.email)
    interaction.acting.learn_app_names()
    with interaction.transaction() as tx:
        interaction.once(tx)
        spaces.choose_app(tx, interaction.space, app)
        interaction.audit(tx, "app", "app_chosen", outcome="chosen for the space", app=app)
    name, by = interaction.services.app_names.of(app), f"Chosen by {interaction.name}. Use /new to start one."
    return interaction.public("New conversations here now use another app:", cards.heading(name, by))


def follow_link(interaction: Interaction, request: Request, afresh: bool) -> Request:
    """A first message is about the app that it links to. Any other link to an app is pointed out."""
    if not (links := _LINK.findall(request.message)):
        return request
    interaction.acting.learn_app_names()
    apps, name_of = interaction.settings.app, interaction.services.app_names.of
    linked = dict.fromkeys(app_among(apps, link) or link for link in links)
    with interaction.transaction() as tx:
        session = None if afresh else sessions.at(tx, interaction.place)
        app = interaction.app_here(tx) if session else interaction.default_app(tx)
        is_first = session is None or app_of(session.name) != app
        if is_first and app not in linked and (chosen := next(filter(apps.__contains__, linked), None)):
            require_may_pick(interaction, tx, chosen)
            interaction.audit(tx, "app", "app_chosen", outcome="chosen by a link", app=chosen)
            app, request = chosen, replace(request, app=chosen)
    asides = [
        f"This answer is about {name_of(app)}, but your link leads to "
        + (
            f"{name_of(other)}. Use /app {other.rpartition('/')[2]} for that."
            if other in apps
            else UNKNOWN_APP
        )
        for other in list(linked)[:5]
        if other != app
    ]
    projects = {link.split("/")[1] for link in links if app_among(apps, link) == app}
    if projects - {app.split("/")[1], interaction.settings.project_number}:
        asides.append(f"This answer is about {name_of(app)} in {app.split('/')[1]}. {OTHER_PROJECT}")
    return replace(request, asides=(*request.asides, *asides))


def _app_called(interaction: Interaction, typed: str) -> str:
    apps, names = interaction.settings.app, interaction.services.app_names
    wanted = " ".join(typed.strip("\"'`\u201c\u201d\u2018\u2019").casefold().split())
    link = _LINK.search(interaction.event.writing.markdown)
    found = [app for app in apps if link and app == app_among(apps, link[1])] or [
        app
        for app in apps
        if wanted
        in map(str.casefold, (app, app.rpartition("/")[2], names.titles.get(app, app), names.of(app)))
    ]
    if len(found) != 1:
        words = "Several apps go by that name." if found else "I know no app by that name."
        raise Refusal(
            f"{words} Give one of these:", "no one such app", cards.paragraph(*map(names.of, found or apps))
        )
    return found[0]


def _begin_about(interaction: Interaction, app: str) -> Json:
    interaction.require_closed_space()
    with interaction.transaction() as tx:
        require_may_pick(interaction, tx, app)
        interaction.once(tx)
        begin_session(interaction, tx, new_session_name(interaction, app))
        interaction.audit(tx, "app", "app_chosen", outcome="chosen for a conversation", app=app)
    name = cards.heading(interaction.services.app_names.of(app))
    return interaction.public("The next message here starts a conversation about this app:", name)


def require_may_pick(interaction: Interaction, tx: Transaction, app: str) -> None:
    if not (interaction.is_direct or app == interaction.default_app(tx) or interaction.is_approver):
        interaction.require_approvers_read()
        raise Refusal(ONLY_APPROVERS, "another app than the space's, and not an approver")
