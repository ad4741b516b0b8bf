"""Documents that the assistant writes: a preview on the answer, and the whole text on request."""

from bridge.api import CardButton, Feature, Guards, SignIn
from bridge.api.hooks import TurnHooks
from bridge.features.documents import collecting, posting
from bridge.features.documents.collecting import DOCUMENT

FEATURE = Feature(
    states=(DOCUMENT,),
    buttons=(CardButton("post_document", DOCUMENT, posting.post, Guards(sign_in=SignIn.NEEDED_WITH_FILES)),),
    hooks=TurnHooks(
        fold=collecting.fold, finish=collecting.finish, own_turns={posting.TURN_KIND: posting.fetch}
    ),
)
