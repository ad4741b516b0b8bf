"""A change that the assistant wants to make waits on a card until an approver decides it.

`bridge.api.policy` says who may approve. The relay checks that again when it sends the approval.
"""

from bridge.api import Button, Card, CardButton, Feature, Guards, Role, SignIn, Who
from bridge.api.hooks import TurnHooks
from bridge.features.approvals import card, deciding, review
from bridge.features.approvals.state import APPROVAL, REVIEW_REQUEST, decision_of

# The change is made with its asker's rights, so nobody else has to sign in to decide it.
_ASKER_OR_APPROVER = Guards(Who.OWNER, SignIn.NEEDED_BY_OWNER)
_BY_THE_APPS_RULE = Guards(Who.ALLOWED, SignIn.NEEDED_BY_OWNER)
_REVIEW = Guards(sign_in=SignIn.NOT_NEEDED)

FEATURE = Feature(
    states=(APPROVAL, REVIEW_REQUEST),
    cards=(
        Card(
            APPROVAL,
            card.draw,
            Role.QUESTION,
            draw_in_full=card.draw_in_full,
            decision=decision_of,
            holds_messages=card.can_be_approved,
        ),
        Card(REVIEW_REQUEST, review.draw_mention),
    ),
    buttons=(
        CardButton("approve", APPROVAL, deciding.approve, _BY_THE_APPS_RULE),
        CardButton("decline", APPROVAL, deciding.decline, _ASKER_OR_APPROVER),
        CardButton("show_change", APPROVAL, deciding.show_change, _ASKER_OR_APPROVER),
        CardButton("instruct", APPROVAL, deciding.instruct),
        Button("request_review", review.request, _REVIEW),
        Button("send_review", review.send_copies, _REVIEW),
    ),
    about=card.about,
    hooks=TurnHooks(fold=card.fold, finish=card.finish, on_end=deciding.prepare_cards),
)
