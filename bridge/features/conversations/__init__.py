"""The commands that start, resume, copy and delete conversations, and choose which app they are about."""

from bridge.api import Button, Card, Command, Feature, Guards, Role, SignIn, Who
from bridge.api.hooks import TurnHooks
from bridge.features.conversations import apps, forgetting, sessions, titles
from bridge.features.conversations.titles import TITLE

_WITHOUT_SIGN_IN = Guards(sign_in=SignIn.NOT_NEEDED)
# A command that changes nothing may run again if Chat redelivers its event.
_ONLY_SHOWS = Guards(sign_in=SignIn.NOT_NEEDED, repeatable=True)

FEATURE = Feature(
    states=(TITLE,),
    cards=(Card(TITLE, titles.draw, Role.EXTRA, publish=titles.name_thread),),
    commands=(
        # A command's number is its id in the Chat app's configuration.
        Command(2, "/new", "Start a new conversation here", sessions.new, _WITHOUT_SIGN_IN),
        Command(4, "/sessions", "Go back to an earlier conversation", sessions.list_sessions, _ONLY_SHOWS),
        Command(5, "/forget", "Delete this conversation", forgetting.offer, _ONLY_SHOWS),
        Command(6, "/app", "Choose the CX Agent Studio app: /app NAME", apps.list_apps, _WITHOUT_SIGN_IN),
    ),
    buttons=(
        Button("resume", sessions.resume),
        Button("copy", sessions.copy),
        # If we crash halfway through a deletion, Chat's redelivery of the click must be able to finish it.
        Button("forget", forgetting.forget, Guards(repeatable=True)),
        Button("app", apps.choose_app, Guards(Who.APPROVER_IN_SPACES, SignIn.NOT_NEEDED)),
    ),
    hooks=TurnHooks(prepare=apps.follow_link, on_end=titles.plan),
)
