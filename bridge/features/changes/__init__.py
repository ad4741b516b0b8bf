"""What a turn really changed, from the app's changelog; Undo; and /changes. It builds on approvals."""

from bridge.features.changes import calls, checking, listing, report, undo, undoing, writes
from bridge.relay.feature import Button, Command, Feature, NoticeKind, Role, in_transaction
from bridge.relay.interactions.deciding import at_home

FEATURE = Feature(
    notices=(
        NoticeKind(
            writes.ChangeReport,
            Role.NOTE,
            report.message,
            checking.when_due,
            in_full=report.in_full,
            unfinished=lambda notice: notice.read(writes.ChangeReport).is_waiting,
        ),
        NoticeKind(undo.Undo, Role.NOTE, undo.message, undoing.when_due, unfinished=undo.is_under_way),
    ),
    commands=(Command(9, "/changes", "Show what waits for you, and recent changes", listing.show),),
    buttons={
        "show_diff": Button(listing.show_whole),
        "undo": Button(at_home(undo.ask)),
        "approve_undo": Button(at_home(undo.approve)),
        "decline_undo": Button(at_home(undo.decline), signed_in=False),
        "ask_to_undo": Button(in_transaction(undo.ask_the_assistant)),
    },
    fold=calls.fold,
    on_end=checking.on_end,
)
