"""Shows what the assistant really changed in a CX Agent Studio app, and offers Undo and /changes.

A turn is one request to the assistant with its answer. During a turn, calls.py notes the tool calls that may
write. Afterwards, checking.py looks for their entries in the app's changelog, and report.py draws the message
that lists them, with an Undo button.

A state is a kind of stored value. A card shows each value of a state as a Chat message, and a timer does
background work for each value.
"""

from bridge.api import Button, Card, CardButton, Command, Feature, Guards, SignIn, Timer, Who
from bridge.api.hooks import TurnHooks
from bridge.features.changes import calls, checking, listing, report, undo, undo_card, undoing
from bridge.features.changes.undo import UNDO
from bridge.features.changes.writes import CREDITED_WRITES, REPORT

_ONLY_SHOWS = Guards(repeatable=True)  # changes nothing, so a redelivered event may run it again
_BY_THE_APPS_RULE = Guards(Who.ALLOWED)  # the handler checks the app's approval rule itself

FEATURE = Feature(
    states=(
        REPORT,  # the changes that one turn made
        UNDO,  # one request to undo a report's changes, and its progress
        CREDITED_WRITES,  # the bridge's own recent writes to an app, with who asked for each
    ),
    cards=(
        Card(
            REPORT,
            report.draw,
            draw_in_full=report.draw_in_full,
            is_unfinished=report.is_unfinished,
            # The warnings that /forget shows before it deletes a conversation, and its Undo buttons with it.
            lost_if_forgotten=report.lost_if_forgotten,
        ),
        Card(
            UNDO,
            undo_card.draw,
            draw_in_full=undo_card.draw_in_full,
            decision=undo.decision_of,
            is_unfinished=undo.is_under_way,
            on_space_left=undoing.audit_interruption,
        ),
    ),
    timers=(
        Timer(REPORT, checking.search_changelog),
        # PATCHING declares Undo's write to the app as a call that must not be repeated. If the write's
        # outcome is unknown, as after a crash, the timer finds out the outcome before it takes another step.
        Timer(UNDO, undoing.next_step, effects=(undoing.PATCHING,)),
    ),
    commands=(
        Command(9, "/changes", "Show what waits for you, and recent changes", listing.show, _ONLY_SHOWS),
    ),
    buttons=(
        Button("show_diff", listing.show_whole, _ONLY_SHOWS),
        CardButton("undo", REPORT, undo.ask, _BY_THE_APPS_RULE),
        CardButton("ask_to_undo", REPORT, undo.ask_the_assistant),
        CardButton("approve_undo", UNDO, undo.approve, _BY_THE_APPS_RULE),
        CardButton("decline_undo", UNDO, undo.decline, Guards(Who.OWNER, SignIn.NEEDED_BY_OWNER)),
    ),
    hooks=TurnHooks(
        fold=calls.fold,  # runs with each event of the answer, to note the tool calls
        finish=calls.finish,  # runs when the answer has ended
        on_end=checking.on_end,  # runs when the turn's end is stored
    ),
)
