"""Who may approve a change to an app. It is checked at the click, and again at the moment of sending."""

from collections.abc import Collection

from bridge.assistant.names import app_of
from bridge.base.app_settings import Rule
from bridge.base.values import Json
from bridge.chat import cards
from bridge.relay.interactions.interaction import Interaction, Refusal, require_allowed, require_approver
from bridge.relay.services import Services
from bridge.store import people, sessions
from bridge.store.database import Transaction
from bridge.store.turns import Request, Turn, TurnKind

NO_APPROVERS = (
    "Nobody may approve changes from Chat yet. Whoever runs this Chat app can allow that by setting "
    "BRIDGE_APPROVERS. Until then, make the change in CX Agent Studio."
)
READ_ONLY = "This app is read-only in Chat, so nobody can approve a change to it here."
SECOND_PERSON = "This app needs a second person: an approver who had no part in asking for the change."
NOBODY_LEFT = (
    "This app needs a second person, but every approver had a part in asking. "
    "Ask for the change again in a new conversation."
)


def require_may_approve(
    services: Services, app: str, email: str, asker: str, barred: Collection[str]
) -> None:
    """All are emails. `barred` had a part in asking."""
    settings = services.settings
    if app not in settings.app or settings.rule_of(app) is Rule.READ_ONLY:
        raise Refusal(READ_ONLY, "the app is read-only")
    require_allowed(services, email)
    if settings.approvers or not services.people or email != asker.lower():
        require_approver(services, email)  # without any, those who sign in approve their own changes
    if settings.rule_of(app) is Rule.SECOND_PERSON and email in barred:
        raise Refusal(SECOND_PERSON, "the rule needs a second person")


def may_approve(services: Services, app: str, email: str, asker: str, barred: Collection[str]) -> bool:
    try:
        require_may_approve(services, app, email, asker, barred)
    except Refusal:
        return False
    return True


def obstacle(services: Services, app: str) -> str:
    """Why nobody at all may approve, if that is so."""
    if services.settings.rule_of(app) is Rule.READ_ONLY:
        return READ_ONLY
    return "" if services.settings.approvers or services.people else NO_APPROVERS


def who_approves(services: Services, app: str, barred: Collection[str] = ()) -> str:
    second = services.settings.rule_of(app) is Rule.SECOND_PERSON
    left = sorted(services.settings.approvers.entries - set(barred if second else ()))
    listed = cards.clip(", ".join(cards.first(left, 10)), 600)
    if words := obstacle(services, app):
        return words
    if second:
        return f"{SECOND_PERSON} That can be: {listed}." if left else NOBODY_LEFT
    return f"Changes are approved by: {listed}." if left else "Each person approves their own changes."


def about(interaction: Interaction, app: str) -> list[Json]:
    return [cards.paragraph(who_approves(interaction.services, app))]


def barred_in(tx: Transaction, session: str, asker: str) -> tuple[str, ...]:
    found = sessions.find(tx, session)
    speakers = found.speakers if found else set()
    by_id = people.known(tx, [each for each in speakers if "@" not in each])
    return tuple(sorted({asker.lower(), *speakers, *(each.email for each in by_id.values())}))


def note_speakers(tx: Transaction, turn: Turn) -> None:
    asker = (turn.origin.asker_email,) if turn.kind == TurnKind.MESSAGE else ()
    for email in (*asker, *(turn.request or Request()).voices):
        sessions.add_speaker(tx, turn.session, email)


def forbids(services: Services, tx: Transaction, turn: Turn) -> bool:
    if not (turn.request and turn.request.confirms):
        return False
    app, asker, decider = app_of(turn.session), turn.origin.asker_email, turn.request.decider
    if not decider:  # it was stored before approvals named theirs
        return services.settings.rule_of(app) is not Rule.APPROVER
    return not may_approve(services, app, decider, asker, barred_in(tx, turn.session, asker))
