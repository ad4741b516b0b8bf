"""Gives the assistant other people's messages as context: one that somebody picks, or a whole thread."""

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
            # The handler asks for the sign-in, since the chosen message's files decide its scope.
            Guards(sign_in=SignIn.NOT_NEEDED, repeatable=True),
        ),
    ),
    buttons=(Button("ask_about", action.submit),),
    hooks=TurnHooks(prepare=reading.add_context),
)
