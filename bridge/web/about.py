"""The welcome, /help and /status."""

from bridge import __version__
from bridge.base.errors import GoogleError
from bridge.base.values import Json
from bridge.chat import cards
from bridge.relay.interactions import restriction
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.store import spaces, turns
from bridge.store.connection import StoreUnavailable
from bridge.turn.endings import Ending

MOST_LISTED = 10

WELCOME_IN_SPACE = (
    "Hi! I bring CX Agent Studio's assistant here. Mention me with a question about your agent, such as "
    '"What does this app do?", and mention me again in that thread to follow up. '
    "Everyone in this space can see the answers."
)
WELCOME_IN_DM = (
    "Hi! I bring CX Agent Studio's assistant here. Ask me about your agent, such as "
    '"What does this app do?" You can add me to a space too, where everyone in the space can see the answers.'
)
RESTRICTED_STATUS = (
    "Chat has refused one because an administrator restricts this app. Ask me to test it again."
)
HELP = (
    "Ask me to explain, change or evaluate your agent. In a space I see only messages that mention me, with "
    "their files and the message that they quote, and everyone there sees my answers. Each thread is one "
    "conversation."
)


def welcome(interaction: Interaction) -> Json:
    try:
        interaction.require_allowed()
        interaction.require_closed_space()
        widgets = _about_the_app(interaction)
        widgets += [
            each for feature in interaction.services.features for each in feature.welcome(interaction)
        ]
    except (Refusal, GoogleError, StoreUnavailable):  # the welcome is whole without them
        widgets = []
    return interaction.public(WELCOME_IN_DM if interaction.is_direct else WELCOME_IN_SPACE, *widgets)


def show_help(interaction: Interaction, commands: list[str]) -> Json:
    return interaction.private(HELP, cards.paragraph(*commands), *_about_the_app(interaction))


def status(interaction: Interaction) -> Json:
    with interaction.transaction() as tx:
        refusal = spaces.stream_refusal(tx, interaction.space)
        running = [interaction.services.kinds[n.kind].summary(n) for n in interaction.background_work(tx)]
        counts = turns.tally(tx, [ending for ending in Ending if ending.failed], seconds=24 * 3600)
    if interaction.settings.streams == "off":
        streams = "Off, by the setting BRIDGE_STREAMS"
    elif interaction.event.space.unthreaded:
        streams = "Not here: Chat streams only in spaces with threads"
    elif refusal:
        streams = f"Not here: Chat refused them ({cards.clip(refusal, 200)})"
    else:
        streams = "On, with no recent refusal here"
    widgets = [cards.labelled("Version", __version__), cards.labelled("Streams", streams)]
    if restriction.is_noted(interaction):
        widgets.append(cards.labelled("Messages", RESTRICTED_STATUS))
    widgets += _about_the_app(interaction)
    if running:
        widgets.append(cards.heading("In this space", *cards.first(running, MOST_LISTED)))
    if interaction.is_approver:
        tally = "{} running, {} waiting, {} failed in the last day".format(*counts)
        widgets.append(cards.labelled("Turns", tally))
    return interaction.private("Status:", *widgets)


def _about_the_app(interaction: Interaction) -> list[Json]:
    interaction.acting.learn_app_names()
    with interaction.transaction() as tx:
        app = interaction.app_here(tx)
    more = [each for feature in interaction.services.features for each in feature.about(interaction, app)]
    return [cards.labelled("App", interaction.services.app_names.of(app)), *more]
