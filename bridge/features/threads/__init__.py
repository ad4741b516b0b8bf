"""Gives the assistant other people's Chat messages as context.

action.py passes on one message that somebody picks with "Ask about this". reading.py passes on the earlier
messages of a thread in which the bridge is mentioned.
"""

from bridge.api import Button, Card, Command, Feature, Guards, SignIn
from bridge.api.hooks import TurnHooks
from bridge.features.threads import action, reading
from bridge.features.threads.action import CHOSEN_MESSAGE

FEATURE = Feature(
    states=(CHOSEN_MESSAGE,),
    cards=(Card(CHOSEN_MESSAGE, action.draw),),
    commands=(
        Command(
            13,
            action.NAME,
            "Ask the assistant about a message",
            action.open_dialog,
            # The handler checks the sign-in itself, since a message with files needs a wider OAuth scope.
            Guards(sign_in=SignIn.NOT_NEEDED, repeatable=True),
        ),
    ),
    buttons=(Button("ask_about", action.submit),),
    hooks=TurnHooks(prepare=reading.add_context),
)
