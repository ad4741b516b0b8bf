"""Buttons that stand for a message: suggested replies on an answer, and starters on the welcome."""

from bridge.features.suggestions import choosing, replies, starters
from bridge.relay.feature import Button, Feature, NoticeKind, Role, in_transaction

FEATURE = Feature(
    notices=(
        NoticeKind(choosing.Suggestions, Role.EXTRA, replies.message, replies.when_due),
        NoticeKind(choosing.Starters, Role.EXTRA),
    ),
    buttons={"choose": Button(in_transaction(choosing.choose))},
    welcome=starters.offer,
    on_send=replies.withdraw,
    on_end=replies.plan,
)
