"""The assistant's questions, as one form."""

from functools import partial

from bridge.features.forms import card
from bridge.relay.feature import Button, Feature, NoticeKind, Role, in_transaction

_TYPED_OVER = "The conversation went on in a message."

FEATURE = Feature(
    notices=(NoticeKind(card.Form, Role.CARD, card.message, typed_over=_TYPED_OVER),),
    buttons={
        "answer": Button(in_transaction(card.submit)),
        "skip": Button(in_transaction(partial(card.submit, skip=card.SKIP))),
        "skip_all": Button(in_transaction(partial(card.submit, skip=card.SKIP_ALL))),
    },
    fold=card.fold,
    finish=card.finish,
)
