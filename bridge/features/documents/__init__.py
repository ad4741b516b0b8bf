"""Documents that the assistant writes: a preview on the answer, and the whole on request."""

from bridge.features.documents import collecting, posting
from bridge.relay.feature import Button, Feature, NoticeKind, Role, in_transaction

FEATURE = Feature(
    notices=(NoticeKind(collecting.Document, Role.EXTRA),),
    buttons={"post_document": Button(in_transaction(posting.post), files=True)},
    turns={posting.TURN: posting.fetch},
    fold=collecting.fold,
    finish=collecting.finish,
)
