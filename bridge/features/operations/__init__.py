"""Work that outlasts its turn, such as an evaluation: its progress shows, and its end is reported."""

from bridge.features.operations.following import Operation, fold, message, summary, when_due
from bridge.relay.feature import Feature, NoticeKind, Role

FEATURE = Feature(
    notices=(NoticeKind(Operation, Role.BACKGROUND, message, when_due, summary=summary),), fold=fold
)
