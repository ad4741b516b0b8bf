"""Signing in from Chat, coming back from Google, and signing out."""

from contextlib import suppress
from dataclasses import dataclass

from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.transport import Json
from bridge.chat import cards, replies
from bridge.chat.verification import BadToken, Verifier
from bridge.identity.people import Attempt, People
from bridge.notice.model import derived_id
from bridge.relay.resuming import after_sign_in
from bridge.relay.services import Services
from bridge.store import audit, turns
from bridge.store.connection import StoreUnavailable
from bridge.web import phrases
from bridge.web.asking import request_in
from bridge.web.visit import Visit


@dataclass(frozen=True)
class Outcome:
    """What the browser is shown, unless it is sent back to Chat."""

    status: int
    text: str
    try_again: str = ""
    return_url: str = ""


def prompt(visit: Visit, *, files: bool) -> Json:
    """Chat's own prompt sends the event again afterwards. A click has no return URL, so it gets a link."""
    event, people = visit.event, visit.services.people
    if people is None:
        return visit.private(phrases.NO_SIGN_IN)
    return_url = event.return_url if event.return_url.startswith("https://chat.google.com/") else ""
    request = request_in(event) if return_url else None
    question = request.digest(visit.place) if request else ""
    url = people.offer(
        Attempt(event.user.name, event.user.email, files, return_url, event.space.name, question)
    )
    if return_url:
        return replies.sign_in_prompt(event, url)
    return visit.private(phrases.SIGN_IN, cards.button_row([cards.link_button("Sign in with Google", url)]))


def by_button(visit: Visit) -> Json:
    """Whoever clicks signs in as themselves."""
    with visit.transaction() as tx:
        turn = turns.find(tx, visit.target)
    request = turn.request if turn and turn.origin.asker == visit.owner else None
    return prompt(visit, files=bool(request and request.uses_storage))


def sign_out(visit: Visit) -> Json:
    if (people := visit.services.people) is None:
        return visit.private(phrases.NO_SIGN_IN)
    with visit.transaction() as tx:
        visit.once(tx)
        if (grant := people.drop(tx, visit.event.user.name)) is None:
            return visit.private(phrases.NOT_SIGNED_IN)
        visit.audit(tx, "deletion", "signed_out", outcome="grant deleted", unconfirmed=True)
    revoked = people.revoke(grant)
    with suppress(StoreUnavailable), visit.transaction() as tx:
        outcome = "grant revoked" if revoked else "grant deleted, not revoked"
        visit.audit(tx, "deletion", "signed_out", outcome=outcome)
    return visit.private(phrases.SIGNED_OUT if revoked else phrases.SIGNED_OUT_UNREVOKED)


def come_back(services: Services, people: People, verifier: Verifier, state: str, code: str) -> Outcome:
    attempt = people.take_attempt(state)
    if attempt is None:
        return Outcome(400, phrases.LINK_SPENT)
    who: Json = {"user": attempt.user, "email": attempt.email, "space": attempt.space}
    who["app"] = services.settings.app[0]
    log = Log(**who)

    def failure(status: int, text: str, outcome: str) -> Outcome:
        log.warning("sign_in_failed", "A sign-in failed.", audit="refusal", outcome=outcome)
        return Outcome(status, text, try_again=people.offer(attempt))

    if not code:
        return failure(403, phrases.CONSENT_REFUSED, "consent refused")
    try:
        tokens = people.oauth.exchange(code, attempt.verifier)
        account = verifier.account_in(tokens.id_token, services.settings.oauth_client_id)
    except (GoogleError, BadToken) as error:
        return failure(502, phrases.SIGN_IN_FAILED, str(error))
    if f"users/{account}" != attempt.user:
        # No new link: it would carry the prompted person's email.
        log.warning("sign_in_failed", "A sign-in failed.", audit="refusal", outcome="another account")
        return Outcome(403, phrases.WRONG_ACCOUNT)
    if attempt.scope not in tokens.scopes or not tokens.refresh_token:
        return failure(403, phrases.CONSENT_PARTIAL, "consent given in part")
    with services.database.transaction(attempt.space) as tx:
        people.keep(tx, attempt, tokens)
        after_sign_in(tx, attempt.user, attempt.space, asked_again=attempt.question)
        line = who | {"audit": "sign_in", "outcome": attempt.scope}
        audit.record(tx, derived_id(state), "signed_in", "Someone signed in.", line)
    return Outcome(200, phrases.SIGNED_IN, return_url=attempt.return_url)
