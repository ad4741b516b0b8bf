"""Decides which CX Agent Studio app a conversation is about.

The bridge can be configured with several apps, and each Chat space has a default one. The buttons of /app
change that default. `/app NAME`, or a link to the console in a conversation's first message, picks an app for
that one conversation.
"""

import re
from dataclasses import replace

from bridge import api
from bridge.api import AuditLine, Interaction, Refusal, Reply, Transaction, cards
from bridge.assistant.names import app_of
from bridge.base.values import derived_id
from bridge.model.turns import Request
from bridge.studio.resources import app_among

MAX_LINKS_MENTIONED = 5

_QUOTES = "\"'`\u201c\u201d\u2018\u2019"  # straight quotes, the backtick, and curly quotes
# Matches a link to the CX Agent Studio console, and captures the app's resource name.
_LINK = re.compile(r"ces\.cloud\.google\.com/(projects/[\w.:-]+/locations/[\w-]+/apps/[\w-]+)", re.I | re.A)
UNKNOWN_APP = "an app that I am not set up for."
OTHER_PROJECT = "I can't tell whether that is the project that your link names."
APP_IS_GONE = "I no longer have that CX Agent Studio app. Type /app to see the ones that I have."
ONLY_APPROVERS = (
    "In a shared space only an approver can start a conversation about another app, so I sent nothing. "
    "Ask an approver, or ask me in a direct message."
)


def list_apps(interaction: Interaction) -> Reply:
    """Handle /app: offer the other apps for this space or, given a name, begin a conversation about it."""
    services = interaction.services
    # A name that is out of date would refuse an app that has just been renamed, or pick the wrong one.
    services.app_names.refresh(services.assistant, services.runtime.now())
    if interaction.words:
        return _begin_about(interaction, _app_called(interaction, interaction.words))
    with interaction.transaction() as tx:
        current = tx.default_app()
    name_of = services.app_names.of
    others = [app for app in interaction.settings.app if app != current]
    buttons = [services.button(f"Use {name_of(app)}", "app", derived_id(app)) for app in others]
    choices = cards.button_choices(buttons) if buttons else []
    return api.private(
        "New conversations here are about this CX Agent Studio app:",
        cards.heading(name_of(current)),
        *choices,
    )


def choose_app(interaction: Interaction) -> Reply:
    """Handle a click on an app's button: make that app the default for new conversations in this space."""
    # The button sends back a hash of the app's name. `settings.app` lists all configured apps.
    app = next((app for app in interaction.settings.app if derived_id(app) == interaction.target), None)
    if app is None:
        raise Refusal(APP_IS_GONE, "an app that is not configured")
    interaction.services.learn_app_names()
    with interaction.transaction() as tx:
        tx.choose_default_app(app)
        tx.audit(AuditLine("app", "app_chosen", "chosen for the space", app))
    chosen = cards.heading(
        interaction.services.app_names.of(app), f"Chosen by {interaction.name}. Use /new to start one."
    )
    return api.public("New conversations here are now about another CX Agent Studio app:", chosen)


def follow_link(interaction: Interaction, request: Request, afresh: bool) -> Request:
    """Return the request, directed at the app that it links to if it is a conversation's first message.

    Links to any other app get a remark on the answer. `afresh` is true if the message starts a new
    conversation, as with /new.
    """
    links = _LINK.findall(request.message)
    if not links:
        return request
    interaction.services.learn_app_names()
    apps = interaction.settings.app
    linked = list(dict.fromkeys(app_among(apps, link) or link for link in links))
    # A repeatable transaction doesn't mark the event as handled. The one that stores the message does that.
    with interaction.transaction(repeatable=True) as tx:
        session = None if afresh else tx.sessions.current()
        app = tx.app_here() if session else tx.default_app()
        is_first_message = session is None or app_of(session.name) != app
        chosen = next((each for each in linked if each in apps), None)
        if is_first_message and chosen and app not in linked:  # a link to the current app keeps that app
            require_may_pick(interaction, tx, chosen)
            tx.audit(AuditLine("app", "app_chosen", "chosen by a link", chosen))
            app = chosen
            request = replace(request, app=chosen)
    return replace(request, remarks=(*request.remarks, *_remarks_on_links(interaction, app, links, linked)))


def _remarks_on_links(interaction: Interaction, app: str, links: list[str], linked: list[str]) -> list[str]:
    """Return a remark for each link that leads, or may lead, to an app other than `app`.

    `links` holds the resource names as they were written, and `linked` the configured apps that they resolve
    to, or the name itself if there is none.
    """
    apps, name_of = interaction.settings.app, interaction.services.app_names.of
    remarks = []
    for other in linked[:MAX_LINKS_MENTIONED]:
        if other == app:
            continue
        target = UNKNOWN_APP
        if other in apps:
            app_id = other.rpartition("/")[2]
            target = f"{name_of(other)}. Use /app {app_id} for that."
        remarks.append(f"This answer is about {name_of(app)}, but your link leads to {target}")
    # A link can name the project by id or by number, so an unknown spelling may be another project.
    project = _project_of(app)
    linked_projects = {_project_of(link) for link in links if app_among(apps, link) == app}
    if linked_projects - {project, interaction.settings.project_number}:
        remarks.append(f"This answer is about {name_of(app)} in {project}. {OTHER_PROJECT}")
    return remarks


def _project_of(app: str) -> str:
    """Return the PROJECT of `projects/PROJECT/locations/LOCATION/apps/APP`."""
    return app.split("/")[1]


def _app_called(interaction: Interaction, typed: str) -> str:
    """Return the one app that has that title, id, resource name or link."""
    apps, names = interaction.settings.app, interaction.services.app_names
    link = _LINK.search(interaction.event.writing.markdown)
    linked = app_among(apps, link[1]) if link else None
    if linked:
        return linked
    # Ignore case, spacing, and quotes around the name.
    wanted = " ".join(typed.strip(_QUOTES).casefold().split())

    def goes_by_that_name(app: str) -> bool:
        app_id = app.rpartition("/")[2]
        title = names.titles.get(app, app)
        name_shown_in_chat = names.of(app)
        spellings = (app, app_id, title, name_shown_in_chat)
        return wanted in map(str.casefold, spellings)

    found = list(filter(goes_by_that_name, apps))
    if len(found) != 1:
        problem = "Several apps go by that name." if found else "I know no app by that name."
        choices = cards.paragraph(*map(names.of, found or apps))
        raise Refusal(f"{problem} Type /app and one of these:", "no one such app", choices)
    return found[0]


def _begin_about(interaction: Interaction, app: str) -> Reply:
    with interaction.transaction() as tx:
        require_may_pick(interaction, tx, app)
        tx.begin_session(app)
        tx.audit(AuditLine("app", "app_chosen", "chosen for a conversation", app))
    name = cards.heading(interaction.services.app_names.of(app))
    return api.public("The next message here starts a conversation about:", name)


def require_may_pick(interaction: Interaction, tx: Transaction, app: str) -> None:
    """In a shared space, refuse any app but the space's default unless the person is an approver."""
    if not (interaction.is_direct or app == tx.default_app() or interaction.is_approver):
        # If a group couldn't be read, the person may be an approver after all, so this says that instead.
        interaction.require_approver_groups_checked()
        raise Refusal(ONLY_APPROVERS, "another app than the space's, and not an approver")
