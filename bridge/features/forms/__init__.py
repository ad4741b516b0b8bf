"""Shows the questions that the assistant asks as one form in Chat, and sends the answers back."""

from bridge.api import Card, CardButton, Feature, Guards, Role, Who
from bridge.api.hooks import TurnHooks
from bridge.features.forms import card
from bridge.features.forms.card import FORM

# Anyone who is allowed to use the bridge may answer, as they could by typing a message.
_ANYONE_ALLOWED = Guards(Who.ALLOWED)

FEATURE = Feature(
    states=(FORM,),
    cards=(
        Card(
            FORM, card.draw, Role.QUESTION, outcome_when_typed_over="The conversation went on in a message."
        ),
    ),
    buttons=(
        CardButton("answer", FORM, card.submit, _ANYONE_ALLOWED),
        CardButton("skip", FORM, card.skip, _ANYONE_ALLOWED),
        CardButton("skip_all", FORM, card.skip_all, _ANYONE_ALLOWED),
    ),
    hooks=TurnHooks(fold=card.fold, finish=card.finish),
)
