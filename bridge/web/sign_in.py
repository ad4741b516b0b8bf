"""Handles signing in from Chat, the browser's return from Google's consent page, and signing out.

With BRIDGE_IDENTITY set to "user", each person signs in with OAuth, and the assistant acts with that person's
permissions. The stored refresh token is called a grant. A turn is one request to the assistant.
"""

from contextlib import suppress
from dataclasses import dataclass

from bridge import api
from bridge.api import AuditLine, Reply, Widget
from bridge.base.errors import GoogleError, StoreUnavailable
from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.chat.verification import BadToken, Verifier
from bridge.identity.people import People, SignInAttempt
from bridge.model.requests import request_in
from bridge.relay.interactions.interaction import RelayInteraction
from bridge.relay.services import RelayServices
from bridge.relay.turns.resuming import after_sign_in
from bridge.store import audit

NO_SIGN_IN = "You don't need to sign in or out: this Chat app uses one account for everyone."
SIGN_IN = "Sign in so that the assistant can act with your rights. Then come back and try again."
NOT_SIGNED_IN = "You aren't signed in, so I hold no access to your account."
SIGNED_OUT = "You are signed out, and my access to your account is revoked."
SIGNED_OUT_UNREVOKED = (
    "I have deleted your sign-in, but Google didn't confirm that it is revoked. "
    "You can remove this Chat app at myaccount.google.com/connections."
)
# These are shown in the browser.
SIGNED_IN = "You are signed in. You can close this tab and go back to Google Chat."
LINK_SPENT = "This sign-in link has expired or was already used. Send your message in Google Chat again."
WRONG_ACCOUNT = (
    "That Google account is not the one that was asked to sign in, so nothing was saved. "
    "Send a message in Google Chat to get a link of your own."
)
CONSENT_REFUSED = "You didn't give access, so your question was not sent."
CONSENT_PARTIAL = "The assistant needs the access that you left unticked, so nothing was saved."


@dataclass(frozen=True)
class Outcome:
    """The page that the browser gets after a sign-in, unless it is sent back to Chat."""

    status: int
    text: str
    try_again: str = ""  # the address of a new attempt
    return_url: str = ""


@dataclass(frozen=True)
class SignInPrompt:
    """A response that has Chat show its own prompt, after which Chat delivers the event again."""

    url: str


def prompt(interaction: RelayInteraction, *widgets: Widget, files: bool) -> Reply | SignInPrompt:
    """Ask the person to sign in, with Chat's own prompt if the event allows that, or else with a link.

    After Chat's own prompt, Chat delivers the event again. Clicks and dialogs can't use that prompt.
    `widgets` are shown under the link, and `files` also asks for access to Cloud Storage.
    """
    event = interaction.event
    people = interaction.services.people  # the stored sign-ins, or None if sign-in is off
    if people is None:
        return api.private(NO_SIGN_IN)
    resumable = event.return_url.startswith("https://chat.google.com/") and not event.opens_dialog
    return_url = event.return_url if resumable else ""
    request = request_in(event) if return_url else None
    # The digest identifies the question that Chat will deliver again, so that it isn't also resumed.
    question = request.digest(interaction.origin.conversation_key) if request else ""
    attempt = SignInAttempt(
        interaction.user, event.user.email, files, return_url, interaction.space, question
    )
    url = people.offer(attempt)
    if return_url:
        return SignInPrompt(url)
    link = cards.button_row([cards.primary(cards.link_button("Sign in with Google", url))])
    return api.private(SIGN_IN, link, *widgets)


def by_button(interaction: RelayInteraction) -> Reply | SignInPrompt:
    """Handle a Sign in button. Whoever clicks it signs in as themselves."""
    with interaction.transaction() as tx:
        turn = tx.turns.find(interaction.target)
    # If the person's own failed request had files, the sign-in must also cover Cloud Storage.
    request = turn.request if turn and turn.origin.asker == interaction.user else None
    return prompt(interaction, files=bool(request and request.uses_storage))


def sign_out(interaction: RelayInteraction) -> Reply:
    """Handle /signout: delete the person's grant, and then have Google revoke it."""
    people = interaction.services.people
    if people is None:
        return api.private(NO_SIGN_IN)
    with interaction.transaction() as tx:
        interaction.repeats.mark(tx.sql)  # so that a second delivery of this event does nothing
        grant = people.drop(tx.sql, interaction.event.user.name)
        if grant is None:
            return api.private(NOT_SIGNED_IN)
        # This line is logged only if the process dies before it writes the final line below.
        tx.audit(AuditLine("deletion", "signed_out", "grant deleted"), unconfirmed=True)
    revoked = people.revoke(grant)
    with suppress(StoreUnavailable), interaction.transaction() as tx:
        outcome = "grant revoked" if revoked else "grant deleted, not revoked"
        tx.audit(AuditLine("deletion", "signed_out", outcome))
    return api.private(SIGNED_OUT if revoked else SIGNED_OUT_UNREVOKED)


def come_back(services: RelayServices, people: People, verifier: Verifier, state: str, code: str) -> Outcome:
    """Complete a sign-in when Google sends the person's browser back with the OAuth `state` and `code`."""
    attempt = people.take_attempt(state)
    if attempt is None:
        return Outcome(400, LINK_SPENT)
    who: Json = {"user": attempt.user, "email": attempt.email, "space": attempt.space}
    who["app"] = services.settings.app[0]
    log = Log(**who)

    def failure(status: int, text: str, outcome: str) -> Outcome:
        log.warning("sign_in_failed", "A sign-in failed.", audit="refusal", outcome=outcome)
        return Outcome(status, text, try_again=people.offer(attempt))

    if not code:
        return failure(403, CONSENT_REFUSED, "consent refused")
    try:
        tokens = people.oauth.exchange(code, attempt.verifier)
        account = verifier.account_in(tokens.id_token, services.settings.oauth_client_id)
    except (GoogleError, BadToken) as error:
        return failure(502, "Google didn't complete the sign-in.", str(error))
    if f"users/{account}" != attempt.user:
        # No new link: it would carry the prompted person's email.
        log.warning("sign_in_failed", "A sign-in failed.", audit="refusal", outcome="another account")
        return Outcome(403, WRONG_ACCOUNT)
    if attempt.scope not in tokens.scopes or not tokens.refresh_token:
        return failure(403, CONSENT_PARTIAL, "consent given in part")
    with services.database.transaction(attempt.space) as tx:
        people.keep(tx, attempt, tokens)
        # Resume the person's work that was waiting for a sign-in.
        after_sign_in(services, tx, attempt.user, attempt.space, asked_again=attempt.question)
        line = who | {"audit": "sign_in", "outcome": attempt.scope}
        audit.record(tx, derived_id(state), "signed_in", "Someone signed in.", line)
    return Outcome(200, SIGNED_IN, return_url=attempt.return_url)
