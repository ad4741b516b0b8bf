"""A change waits for an approver, and so do the messages that would cancel it."""

from bridge.features.approvals import card, deciding, holding
from bridge.relay.feature import Button, Feature, NoticeKind, Role, in_transaction

FEATURE = Feature(
    notices=(
        NoticeKind(card.Approval, Role.CARD, card.message),
        NoticeKind(holding.Held, Role.NOTE, holding.message),
    ),
    buttons={
        "approve": Button(in_transaction(deciding.approve)),
        "decline": Button(in_transaction(deciding.decline)),
        "instruct": Button(in_transaction(deciding.instruct)),
        "send_anyway": Button(in_transaction(holding.send_anyway)),
        "discard": Button(in_transaction(holding.discard), signed_in=False),
    },
    fold=card.fold,
    finish=card.finish,
    hold=holding.hold,
    on_start=holding.on_start,
)
