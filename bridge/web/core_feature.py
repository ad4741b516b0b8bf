"""Declares the bridge's own commands and buttons, and puts them in one catalog with the features'."""

from collections.abc import Callable, Sequence
from typing import Any

from bridge.api import Button, Card, CardButton, Command, Feature, Guards, SignIn, Who
from bridge.features import FEATURES
from bridge.relay.catalog import Catalog
from bridge.relay.state.holding import HELD
from bridge.web import about, held_messages, repeating, sign_in, stopping


def _own(handler: Callable[..., object]) -> Callable[..., Any]:
    """Cast a handler that takes the relay's own classes to the API's type. The dispatcher passes those
    classes.
    """
    return handler


# These show nothing of an app's content, and keep track of repeats themselves where that matters.
_ANYWHERE = Guards(sign_in=SignIn.NOT_NEEDED, repeatable=True, among_outsiders=True)
_EVEN_IF_NOT_ALLOWED = Guards(Who.ANYONE, SignIn.NOT_NEEDED, repeatable=True, among_outsiders=True)

STOP = Command(3, "/stop", "Stop the current answer", _own(stopping.by_typing), _ANYWHERE)
SIGN_OUT = Command(
    8,
    "/signout",
    "Sign out, and revoke my access to your account",
    _own(sign_in.sign_out),
    _EVEN_IF_NOT_ALLOWED,
)

CORE = Feature(
    # These need nothing but the webhook's reply, so they work while an administrator restricts the app.
    commands=(
        Command(1, "/help", "Show what I can do", _own(about.show_help), _ANYWHERE),
        Command(7, "/status", "Show the app, its approvers and my status", _own(about.status), _ANYWHERE),
        STOP,
        SIGN_OUT,
    ),
    buttons=(
        Button("stop", _own(stopping.by_button), _ANYWHERE),
        # Each of these two works once for a turn, and tells a second click so.
        Button("retry", _own(repeating.retry), Guards(repeatable=True)),
        Button("show_again", _own(repeating.show_again), Guards(repeatable=True)),
        Button("sign_in", _own(sign_in.by_button), Guards(sign_in=SignIn.NOT_NEEDED, repeatable=True)),
        CardButton("send_anyway", HELD, _own(held_messages.send_anyway), Guards(Who.ALLOWED)),
        CardButton("discard", HELD, _own(held_messages.discard), Guards(Who.OWNER, SignIn.NOT_NEEDED)),
    ),
    states=(HELD,),
    cards=(Card(HELD, held_messages.draw),),
)


def catalog_with(extra: Sequence[Feature] = ()) -> Catalog:
    """Return the catalog of the core, the built-in features and any others. Raises SetupError on a clash."""
    return Catalog((CORE, *FEATURES, *extra))
