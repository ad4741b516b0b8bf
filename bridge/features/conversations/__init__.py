"""Starting, going back to, copying and deleting conversations, and choosing their app."""

from bridge.features.conversations import apps, sessions, titles
from bridge.relay.feature import Button, Command, Feature, NoticeKind, Role, in_transaction

FEATURE = Feature(
    notices=(NoticeKind(titles.Title, Role.EXTRA, lambda _, title: title.content, write=titles.write),),
    commands=(
        Command(2, "/new", "Start a new conversation here", sessions.new),
        Command(4, "/sessions", "Go back to an earlier conversation", sessions.list_sessions),
        Command(5, "/forget", "Delete this conversation", sessions.offer_to_forget),
        Command(6, "/app", "Choose the app, or talk about one: /app NAME", apps.list_apps),
    ),
    buttons={
        "resume": Button(in_transaction(sessions.resume)),
        "copy": Button(sessions.copy),
        "forget": Button(sessions.forget),
        "app": Button(apps.choose_app, signed_in=False),
    },
    prepare=apps.follow_link,
    on_end=titles.plan,
)
