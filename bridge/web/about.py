"""Builds the welcome message and the replies to /help and /status.

"The app" here is the CX Agent Studio app that a conversation is about. Features can add widgets to all three
messages. Background work is a long operation of the assistant's, such as an evaluation, whose progress the
bridge reports.
"""

import html

from bridge import __version__, api
from bridge.api import DAY, Refusal, Reply, Widget
from bridge.base.errors import GoogleError, SignInNeeded, StoreUnavailable
from bridge.base.logs import Log
from bridge.chat import cards
from bridge.relay.interactions import restriction
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.relay.interactions.transaction import EventTransaction
from bridge.relay.state.views import as_record
from bridge.store import spaces, turns
from bridge.turn.endings import Ending
from bridge.web.stopping import background_work

MAX_LISTED = 10  # the most pieces of background work that /status lists
MAX_REASON_CHARACTERS = 200

WELCOME_IN_SPACE = (
    "Hi! I bring CX Agent Studio's assistant here. Mention me with a question about your agent, and again "
    "in that thread to follow up. Everyone in this space can see the answers. Type /help for more."
)
WELCOME_IN_DM = (
    "Hi! I bring CX Agent Studio's assistant here. Ask me about your agent, or type /help. "
    "You can add me to a space too, where everyone in the space can see the answers."
)
RESTRICTED_STATUS = (
    "Chat has refused one, because an administrator restricts this Chat app. Ask me anything to check again."
)
HELP = (
    "Ask me to explain, change or evaluate your agent. In a space I see only messages that mention me, with "
    "their files and the message that they quote, and everyone there sees my answers. Each thread is one "
    "conversation."
)


def welcome(interaction: RelayInteraction) -> Reply:
    """Greet a space or a person.

    The details of the app and the features' widgets are added only if the person is allowed to use the Chat
    app, and the space passes the check for people outside the organization.
    """
    try:
        interaction.require_allowed()
        interaction.require_closed_space()
        widgets = _about_the_app(interaction)
        for feature in interaction.services.catalog.features:
            widgets += _added_to_welcome(interaction, feature)
    except (Refusal, GoogleError, StoreUnavailable):  # the greeting is still useful without the widgets
        widgets = []
    return api.public(WELCOME_IN_DM if interaction.is_direct else WELCOME_IN_SPACE, *widgets)


def _added_to_welcome(interaction: RelayInteraction, feature: api.Feature) -> list[Widget]:
    """Return a feature's widgets for the welcome. If it fails, only its own part is left out."""
    try:
        return list(feature.welcome(interaction)) if feature.welcome else []
    except (Refusal, GoogleError, SignInNeeded, StoreUnavailable):
        return []
    except Exception:
        Log(space=interaction.space).bug("A feature failed to add to the welcome.")
        return []


def show_help(interaction: RelayInteraction) -> Reply:
    """Handle /help."""
    return api.private(HELP, command_list(interaction), *_about_the_app(interaction))


def command_list(interaction: RelayInteraction) -> Widget:
    """List the commands. /signout is left out where nobody signs in."""
    services = interaction.services
    offered = [each for each in services.catalog.commands if each.name != "/signout" or services.uses_sign_in]
    lines = []
    for command in sorted(offered, key=lambda each: each.is_action):  # slash commands come first
        where = ", in a message's menu" if command.is_action else ""
        name = html.escape(command.name, quote=False)
        description = html.escape(command.description, quote=False)
        lines.append(f"<b>{name}</b>{where}: {description}")
    return cards.markup("<br>".join(lines))


def status(interaction: RelayInteraction) -> Reply:
    """Handle /status: what matters to this conversation first, and then how the bridge is doing."""
    with interaction.transaction() as tx:
        stream_refusal = spaces.stream_refusal(tx.sql, interaction.space)
        running = _background_work_lines(tx)
        counts = turns.count_by_status(tx.sql, [ending for ending in Ending if ending.failed], seconds=DAY)
    widgets = []
    if restriction.is_noted(interaction):  # a Workspace administrator has blocked the Chat app
        widgets.append(cards.labelled("Messages", RESTRICTED_STATUS))
    widgets += _about_the_app(interaction)
    if running:
        widgets.append(cards.heading("In this space", *cards.first(running, MAX_LISTED)))
    widgets.append(cards.labelled("Streamed answers", _streaming_status(interaction, stream_refusal)))
    if interaction.is_approver:
        tally = "{} running, {} waiting, {} failed in the last day".format(*counts)
        widgets.append(cards.labelled("Requests, in all spaces", tally))
    return api.private(f"This Chat app is chat-bridge {__version__}.", *widgets)


def _streaming_status(interaction: RelayInteraction, refusal: str | None) -> str:
    """Say whether answers are streamed in this space and, if not, why.

    `refusal` is the reason that Chat gave for refusing a recent stream here, if it refused one.
    """
    if interaction.settings.streams == "off":
        return "Off, by the setting BRIDGE_STREAMS"
    if interaction.event.space.unthreaded:
        return "Not here: Chat streams only in spaces with threads"
    if refusal:
        return f"Not here: Chat refused them ({cards.clip(refusal, MAX_REASON_CHARACTERS)})"
    return "On"


def _background_work_lines(tx: EventTransaction) -> list[str]:
    """Return a one-line summary of each piece of background work in this space."""
    lines = []
    for stored in background_work(tx):
        card = tx.services.catalog.cards[stored.kind]
        if card.summary:
            lines.append(card.summary(as_record(card.state, stored)))
    return lines


def _about_the_app(interaction: RelayInteraction) -> list[Widget]:
    """Name this conversation's app, with what the features say about it."""
    services = interaction.services
    services.learn_app_names()
    with interaction.transaction() as tx:
        app = tx.app_here()
    widgets = [cards.labelled("CX Agent Studio app", services.app_names.of(app))]
    for feature in services.catalog.features:
        if feature.about:
            widgets += feature.about(interaction, app)
    return widgets
