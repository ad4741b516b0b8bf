"""Shows each document that the assistant writes: a preview under its answer, and the full text on request."""

from bridge.api import Card, CardButton, Feature, Guards, Role, SignIn, Who
from bridge.api.hooks import TurnHooks
from bridge.features.documents import collecting, posting, spent_button
from bridge.features.documents.collecting import DOCUMENT
from bridge.features.documents.spent_button import SPENT_BUTTON

# A sign-in must include access to Cloud Storage.
_READS_STORAGE = Guards(Who.ALLOWED, SignIn.NEEDED_WITH_FILES)

FEATURE = Feature(
    states=(DOCUMENT, SPENT_BUTTON),
    cards=(Card(SPENT_BUTTON, spent_button.draw, Role.EXTRA, publish=spent_button.remove),),
    buttons=(CardButton("post_document", DOCUMENT, posting.post, _READS_STORAGE, posting.CANNOT_POST),),
    hooks=TurnHooks(
        fold=collecting.fold,
        finish=collecting.finish,
        on_end=spent_button.note_answer,
        own_turns={posting.TURN_KIND: posting.fetch},
    ),
)
