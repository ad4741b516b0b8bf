"""Approvals: a change that the assistant wants to make waits until an approver approves or declines it.

The assistant's request is shown as a card, a Chat message with buttons. `bridge.api.policy` says who may
approve, and the bridge checks that again just before it sends the approval to the assistant.
"""

from bridge.api import Button, Card, CardButton, Feature, Guards, Role, SignIn, Who
from bridge.api.hooks import TurnHooks
from bridge.features.approvals import card, deciding, review
from bridge.features.approvals.state import APPROVAL, REVIEW_REQUEST, decision_of

# The change is made with the credentials of the person who asked, so only they need to be signed in.
_ASKER_OR_APPROVER = Guards(Who.OWNER, SignIn.NEEDED_BY_OWNER)
_BY_THE_APPS_RULE = Guards(Who.ALLOWED, SignIn.NEEDED_BY_OWNER)  # the handler checks the app's approval rule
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
