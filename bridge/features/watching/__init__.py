"""/watch: a space is told of changes made elsewhere, and of evaluation runs. It builds on changes."""

from bridge.features.watching import digest, rounds, watch
from bridge.features.watching.news import Watch
from bridge.features.watching.sighting import Sighting
from bridge.relay.feature import Button, Command, Feature, NoticeKind, Role, in_transaction

FEATURE = Feature(
    notices=(
        NoticeKind(Watch, Role.NOTE, lambda services, notice: None, rounds.when_due),
        NoticeKind(digest.Digest, Role.NOTE, digest.message),
        NoticeKind(Sighting, Role.EXTRA),
    ),
    commands=(
        Command(11, "/watch", "Follow this app's changes and evaluations here", watch.begin),
        Command(12, "/unwatch", "Stop following the app here", watch.end),
    ),
    buttons={"investigate": Button(in_transaction(digest.investigate))},
    about=watch.about,
)
