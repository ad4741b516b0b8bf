"""Other people's messages as context: the one that somebody picks, or a whole thread."""

from bridge.features.threads import action, reading
from bridge.relay.feature import Button, Command, Feature, NoticeKind, Role

FEATURE = Feature(
    notices=(NoticeKind(action.Picked, Role.NOTE, action.message, action.expire),),
    commands=(Command(13, action.NAME, "Ask the assistant about a message", action.open_dialog),),
    buttons={"ask_about": Button(action.submit)},
    prepare=reading.add_context,
)
