"""A change waits for an approver, and so do the messages that would cancel it."""

from bridge.features.approvals import card, deciding, holding, review, rules
from bridge.relay.feature import Button, Feature, NoticeKind, Role, in_transaction
from bridge.relay.interactions.deciding import at_home

FEATURE = Feature(
    notices=(
        NoticeKind(card.Approval, Role.CARD, card.message, in_full=card.in_full),
        NoticeKind(holding.Held, Role.NOTE, holding.message),
        NoticeKind(review.Mention, Role.NOTE, review.message),
    ),
    buttons={
        "approve": Button(at_home(deciding.approve), signed_in=False),
        "decline": Button(at_home(deciding.decline), signed_in=False),
        "show_change": Button(at_home(deciding.show), signed_in=False),
        "instruct": Button(in_transaction(deciding.instruct)),
        "request_review": Button(review.request, signed_in=False),
        "send_review": Button(review.send, signed_in=False),
        "send_anyway": Button(in_transaction(holding.send_anyway)),
        "discard": Button(in_transaction(holding.discard), signed_in=False),
    },
    about=rules.about,
    fold=card.fold,
    finish=card.finish,
    hold=holding.hold,
    forbids=rules.forbids,
    on_start=holding.on_start,
    on_send=rules.note_speakers,
    on_end=deciding.prepare_cards,
)
