"""Every command and button: the bridge's own, and those of the features."""

from bridge.features import FEATURES
from bridge.relay.feature import Button, Command, in_transaction
from bridge.web import about, repeating, sign_in, stopping

STOP = Command(3, "/stop", "Stop the current answer", stopping.by_typing)
SIGN_OUT = Command(8, "/signout", "Sign out, and revoke this app's access", sign_in.sign_out)
_OWN = (
    Command(1, "/help", "How to use this app", lambda each: about.show_help(each, offered_to(each.owner))),
    Command(7, "/status", "Show the version and whether streams work", about.status),
    STOP,
    SIGN_OUT,
)
# These need nothing but the webhook's reply, so they work while an administrator restricts the app.
ALWAYS_AVAILABLE = _OWN
COMMANDS = sorted([*_OWN, *(c for feature in FEATURES for c in feature.commands)], key=lambda c: c.id)
BUTTONS = {
    "stop": Button(in_transaction(stopping.by_button), signed_in=False),
    "retry": Button(in_transaction(repeating.retry)),
    "show_again": Button(in_transaction(repeating.show_again)),
    "sign_in": Button(sign_in.by_button, signed_in=False),
} | {action: button for feature in FEATURES for action, button in feature.buttons.items()}


def offered_to(owner: str) -> list[str]:
    return [f"{c.slash}: {c.description}" for c in COMMANDS if c is not SIGN_OUT or owner]


def command_in(said: str, command_id: int | None) -> Command | None:
    """A quick command has only its id."""
    word = said.split()[:1]
    return next((c for c in COMMANDS if (word == [c.slash] if word else command_id == c.id)), None)
