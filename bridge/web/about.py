"""The welcome, /help and /status."""

from bridge import __version__
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.transport import Json
from bridge.chat import cards
from bridge.notice.messages import choice_buttons
from bridge.notice.model import Choice, Notice, Starters, derived_id
from bridge.store import notices, spaces, turns
from bridge.store.connection import StoreUnavailable
from bridge.turn.endings import Ending
from bridge.web import phrases
from bridge.web.command_list import Command
from bridge.web.visit import Refusal, Visit

MOST_STARTERS = 4


def welcome(visit: Visit) -> Json:
    text = phrases.WELCOME_IN_DM if visit.event.space.single_user_bot_dm else phrases.WELCOME_IN_SPACE
    try:
        return visit.public(text, *_starters(visit))
    except (Refusal, GoogleError, SignInNeeded, StoreUnavailable):  # the welcome is whole without them
        return visit.public(text)


def _starters(visit: Visit) -> list[Json]:
    visit.require_allowed()
    if visit.owner and not visit.event.space.single_user_bot_dm:
        return []  # they are drawn from that person's own history
    visit.require_closed_space()
    with visit.transaction() as tx:
        app = spaces.app_for(tx, visit.event.space.name, visit.settings.app)
    offered = visit.assistant.starters(app)
    # A starter with neither would open a session, which may be anybody's.
    choices = tuple(
        Choice(cards.clip(starter.label or text, 60), text[:4000], is_draft=not starter.send_message)
        for starter in offered.suggestions
        if (text := starter.send_message or starter.seed_prompt)
    )[:MOST_STARTERS]
    if not choices:
        return []
    notice_id = derived_id(visit.origin, visit.time)
    with visit.transaction() as tx:
        notices.save(
            tx, Notice(notice_id, "", "", visit.origin, tx.now, Starters(choices, app, offered.context_token))
        )
    return [cards.button_row(choice_buttons(choices, visit.settings.url, notice_id))]


def show_help(visit: Visit) -> Json:
    commands = [command for command in Command if command is not Command.SIGNOUT or visit.owner]
    return visit.private(
        phrases.HELP, cards.paragraph(*(f"{command.slash}: {command.description}" for command in commands))
    )


def status(visit: Visit) -> Json:
    with visit.transaction() as tx:
        refusal = spaces.stream_refusal(tx, visit.event.space.name)
        counts = turns.tally(tx, [ending for ending in Ending if ending.failed], seconds=24 * 3600)
    if visit.settings.streams == "off":
        streams = "Off, by the setting BRIDGE_STREAMS"
    elif visit.event.space.unthreaded:
        streams = "Not here: Chat streams only in spaces with threads"
    elif refusal:
        streams = f"Not here: Chat refused them ({cards.clip(refusal, 200)})"
    else:
        streams = "On, with no recent refusal here"
    widgets = [cards.labelled("Version", __version__), cards.labelled("Streams", streams)]
    if visit.is_approver:
        widgets.append(
            cards.labelled("Turns", "{} running, {} waiting, {} failed in the last day".format(*counts))
        )
    return visit.private(phrases.STATUS, *widgets)
