"""The welcome, /help and /status."""

from collections.abc import Sequence
from contextlib import suppress

from bridge import __version__
from bridge.assistant.client import Starter
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.transport import Json
from bridge.chat import cards
from bridge.notice.messages import choice_buttons, described
from bridge.notice.model import Choice, Notice, Operation, Starters, derived_id
from bridge.store import notices, spaces, turns
from bridge.store.connection import StoreUnavailable
from bridge.turn.endings import Ending
from bridge.web import phrases
from bridge.web.command_list import Command
from bridge.web.visit import Refusal, Visit

MOST_STARTERS = 4
MOST_OPERATIONS = 10
OUR_STARTERS: tuple[Choice, ...] = (
    Choice("Explain this app", "What does this app do?"),
    Choice("Run the evaluations", "Run the evaluations."),
    Choice("Add a tool", "Add a tool that ", is_draft=True),
)


def welcome(visit: Visit) -> Json:
    text = phrases.WELCOME_IN_DM if visit.event.space.single_user_bot_dm else phrases.WELCOME_IN_SPACE
    try:
        return visit.public(text, *_starters(visit))
    except (Refusal, GoogleError, StoreUnavailable):  # the welcome is whole without them
        return visit.public(text)


def _starters(visit: Visit) -> list[Json]:
    visit.require_allowed()
    visit.require_closed_space()
    with visit.transaction() as tx:
        app = spaces.app_for(tx, visit.event.space.name, visit.settings.app)
    choices, token = OUR_STARTERS, ""
    # Google's draw on the caller's history, which under the service account is everybody's.
    if visit.owner and visit.event.space.single_user_bot_dm:
        with suppress(GoogleError, SignInNeeded):
            offered = visit.assistant.starters(app)
            if theirs := _choices(offered.suggestions):
                choices, token = theirs, offered.context_token
    notice_id = derived_id(visit.origin, visit.time)
    with visit.transaction() as tx:
        notices.save(tx, Notice(notice_id, "", "", visit.origin, tx.now, Starters(choices, app, token)))
    return [cards.button_row(choice_buttons(choices, visit.settings.url, notice_id))]


def _choices(starters: Sequence[Starter]) -> tuple[Choice, ...]:
    """A starter with no text would open a session that we don't know."""
    return tuple(
        Choice(cards.clip(starter.label or text, 60), text[:4000], is_draft=not starter.send_message)
        for starter in starters
        if (text := starter.send_message or starter.seed_prompt)
    )[:MOST_STARTERS]


def show_help(visit: Visit) -> Json:
    return visit.private(phrases.HELP, commands(visit))


def commands(visit: Visit) -> Json:
    offered = [command for command in Command if command is not Command.SIGNOUT or visit.owner]
    return cards.paragraph(*(f"{command.slash}: {command.description}" for command in offered))


def status(visit: Visit) -> Json:
    with visit.transaction() as tx:
        refusal = spaces.stream_refusal(tx, visit.event.space.name)
        followed = notices.operations_in(tx, visit.event.space.name)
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
    if running := [
        described(each.content, f"that {each.origin.asker_name} started is running")
        for each in followed
        if isinstance(each.content, Operation)
    ]:
        if left := len(running[MOST_OPERATIONS:]):
            running[MOST_OPERATIONS:] = [cards.more(left, "operation")]
        widgets.append(cards.heading("In this space", *running))
    if visit.is_approver:
        widgets.append(
            cards.labelled("Turns", "{} running, {} waiting, {} failed in the last day".format(*counts))
        )
    return visit.private(phrases.STATUS, *widgets)
