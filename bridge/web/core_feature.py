"""Declares the bridge's own commands and buttons, and combines them with the features' in a catalog.

The catalog is the index in which the webhook looks up handlers. `Guards` are the access checks that run
before a handler.
"""

from collections.abc import Callable, Sequence
from typing import Any

from bridge.api import Button, Card, CardButton, Command, Feature, Guards, SignIn, Who
from bridge.features import FEATURES
from bridge.relay.catalog import Catalog
from bridge.relay.state.holding import HELD
from bridge.web import about, held_messages, repeating, sign_in, stopping


def _as_api_handler(handler: Callable[..., object]) -> Callable[..., Any]:
    """Cast a handler for the type checker, so that it fits the public API's signatures.

    The core's handlers take the implementing classes, such as `RelayInteraction`, and not the API's
    protocols. That is safe, because those classes are what every handler gets at run time.
    """
    return handler


# Handlers with these guards reveal no content of a CX Agent Studio app, so they may run in any space and
# without sign-in. They detect repeated events themselves where that matters.
_ANYWHERE = Guards(sign_in=SignIn.NOT_NEEDED, repeatable=True, among_outsiders=True)
_EVEN_IF_NOT_ALLOWED = Guards(Who.ANYONE, SignIn.NOT_NEEDED, repeatable=True, among_outsiders=True)

# A command's first argument is its id in the Chat app's configuration, which must never change.
STOP = Command(3, "/stop", "Stop the current answer", _as_api_handler(stopping.by_typing), _ANYWHERE)
SIGN_OUT = Command(
    8,
    "/signout",
    "Sign out, and revoke my access to your account",
    _as_api_handler(sign_in.sign_out),
    _EVEN_IF_NOT_ALLOWED,
)

CORE = Feature(
    # These need nothing but the webhook's reply, so they work while an administrator restricts the app.
    commands=(
        Command(1, "/help", "Show what I can do", _as_api_handler(about.show_help), _ANYWHERE),
        Command(
            7,
            "/status",
            "Show the app, its approvers and my status",
            _as_api_handler(about.status),
            _ANYWHERE,
        ),
        STOP,
        SIGN_OUT,
    ),
    buttons=(
        Button("stop", _as_api_handler(stopping.by_button), _ANYWHERE),
        # These two handlers detect a second click themselves, and tell the person that it did nothing.
        Button("retry", _as_api_handler(repeating.retry), Guards(repeatable=True)),
        Button("show_again", _as_api_handler(repeating.show_again), Guards(repeatable=True)),
        Button(
            "sign_in", _as_api_handler(sign_in.by_button), Guards(sign_in=SignIn.NOT_NEEDED, repeatable=True)
        ),
        CardButton("send_anyway", HELD, _as_api_handler(held_messages.send_anyway), Guards(Who.ALLOWED)),
        CardButton(
            "discard", HELD, _as_api_handler(held_messages.discard), Guards(Who.OWNER, SignIn.NOT_NEEDED)
        ),
    ),
    # HELD stores the note about a message that is held back until an open approval is decided.
    states=(HELD,),
    cards=(Card(HELD, held_messages.draw),),
)


def catalog_with(extra: Sequence[Feature] = ()) -> Catalog:
    """Return the catalog of the core, the built-in features and any others. Raises SetupError on a clash."""
    return Catalog((CORE, *FEATURES, *extra))
