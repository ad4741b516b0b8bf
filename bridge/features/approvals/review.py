"""Request review: reaching an approver for a notice whose content has `barred` and `reviewers`."""

from dataclasses import dataclass, replace

from bridge.assistant.names import app_of
from bridge.base import deadline
from bridge.base.app_settings import Rule
from bridge.base.errors import GoogleError
from bridge.base.values import Json, derived_id, to_json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.chat.replies import NOTHING
from bridge.features.approvals import rules
from bridge.relay.interactions.deciding import clicked_card
from bridge.relay.interactions.interaction import Interaction, Refusal, require_certainty
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store import notices, people
from bridge.store.database import Transaction
from bridge.store.notices import Notice

MOST_REVIEWERS = 5
LEARNING_SECONDS = 8

NOBODY_TO_ASK = (
    "I know no other approver by name, and I don't call on a whole domain or group. "
    "Mention an approver yourself, in a space that they are in."
)
OFFER = (
    "I can send this card to these approvers, each in their own direct chat with me. They will see your "
    "name, your request, the card, and what the assistant says if it is asked to show the change. "
    "Whoever approves also gets the diff."
)
NOT_IN_SPACE = "No approver whom I could ask is in this space."
MAYBE_NOT_IN_SPACE = (
    "I couldn't check whether these approvers are in this space. If they aren't, my mention won't reach them:"
)
NOBODY_REACHED = (
    "I couldn't reach any approver: none of them has a direct chat with me, and I can't start one. "
    "Ask one to send me a message and then try again, or ask for the change in a space that they are in."
)


@dataclass(frozen=True)
class Reviewable:
    barred: tuple[str, ...]
    reviewers: tuple[str, ...]


@dataclass(frozen=True)
class Mention:
    by: str
    tags: tuple[str, ...]
    kind: str = "review"


def is_reviewable(notice: Notice) -> bool:
    return {"barred", "reviewers"} <= (notice.content or {}).keys()


def awaits(services: Services, card: Notice, email: str) -> bool:
    barred = card.read(Reviewable).barred
    return rules.may_approve(services, app_of(card.session), email, card.origin.asker_email, barred)


def decision_widgets(services: Services, card: Notice, **labels: str) -> list[Json]:
    """Who can decide it where that is not plain, who has been asked to, and its row of buttons."""
    app, content = app_of(card.session), card.content or {}
    widgets, closed = [], rules.obstacle(services, app)
    if closed or services.settings.rule_of(app) is Rule.SECOND_PERSON:
        widgets.append(cards.paragraph(rules.who_approves(services, app, content.get("barred", ()))))
    if reviewers := content.get("reviewers"):
        widgets.append(cards.labelled("Review requested from", ", ".join(reviewers)))
    elif (
        not closed
        and is_reviewable(card)
        and services.settings.approvers.entries - {card.origin.asker_email.lower()}
    ):
        labels["request_review"] = "Request review"
    return [*widgets, buttons(services, card, **labels)]


def request(interaction: Interaction) -> Json:
    _learn_approvers(interaction)
    with interaction.transaction() as tx:
        card, candidates = _card_and_reviewers(interaction, tx)
        known = people.known(tx, candidates)
    members, unchecked = ([], []) if interaction.is_direct else _in_space(interaction, candidates, known)
    if not (emails := [*members, *unchecked][:MOST_REVIEWERS]):
        offer = OFFER if interaction.is_direct else f"{NOT_IN_SPACE} {OFFER}"
        send_it = cards.button_row([interaction.button("Send for review", "send_review", card.id)])
        return interaction.private(offer, cards.paragraph(*candidates[:MOST_REVIEWERS]), send_it)
    with interaction.transaction() as tx:
        card, _ = _card_and_reviewers(interaction, tx)
        tags = [f'data-user="{known[e].person}"' if e in known else f'data-email="{e}"' for e in emails]
        mention = to_json(Mention(interaction.name, tuple(tags)))
        note = Notice(
            derived_id(card.id, Mention.kind), card.session, card.turn, card.origin, tx.now, mention
        )
        notices.follow_up(tx, note.closed(""))
        notices.change(tx, _requested(interaction, tx, card, emails))
    if doubtful := [email for email in emails if email in unchecked]:
        return interaction.private(MAYBE_NOT_IN_SPACE, cards.paragraph(*doubtful))
    return NOTHING


def _in_space(
    interaction: Interaction, emails: list[str], known: dict[str, people.Person]
) -> tuple[list[str], list[str]]:
    """Return the approvers who are in the space, and those about whom Chat wouldn't say."""
    members: list[str] = []
    unchecked: list[str] = []
    with deadline.within(LEARNING_SECONDS, interaction.services.runtime.now):
        for email in emails:
            if len(members) == MOST_REVIEWERS:
                break
            person = known[email].person if email in known else email
            try:
                if interaction.services.chat.has_member(interaction.space, person):
                    members.append(email)
            except GoogleError:
                unchecked.append(email)
    return members, unchecked


def send(interaction: Interaction) -> Json:
    _learn_approvers(interaction)
    with interaction.transaction() as tx:
        emails = _card_and_reviewers(interaction, tx)[1][:MOST_REVIEWERS]
        known = people.known(tx, emails)
    chats = {}
    for email, approver in known.items():
        try:
            chats[email] = interaction.services.chat.direct_chat_with(approver.person)
        except GoogleError as error:
            if error.passing:
                raise
    if not chats:
        return interaction.private(NOBODY_REACHED)
    with interaction.transaction() as tx:
        card, _ = _card_and_reviewers(interaction, tx)
        notices.mirror(tx, _requested(interaction, tx, card, sorted(chats)), list(chats.values()))
    missed = [email for email in emails if email not in chats]
    rest = [cards.heading("These have no direct chat with me", *missed)] if missed else []
    return interaction.private("I am sending the card for review to:", cards.paragraph(*sorted(chats)), *rest)


def message(services: Services, note: Notice) -> Json:
    mention = note.read(Mention)
    tags = " ".join(f"<chat-user {tag}>" for tag in mention.tags)
    return with_card(f"{tags} {escape(mention.by)} asks you to review the change above.")


def _learn_approvers(interaction: Interaction) -> None:
    """It may be through a group that they are allowed."""
    with deadline.within(LEARNING_SECONDS, interaction.services.runtime.now):
        for email in interaction.settings.approvers.emails:
            interaction.services.directory.learn(email)


def _card_and_reviewers(interaction: Interaction, tx: Transaction) -> tuple[Notice, list[str]]:
    found = notices.find(tx, interaction.target)
    card = clicked_card(interaction, tx, found.kind if found and is_reviewable(found) else "")
    interaction.require_control(card.origin.asker)
    if card.read(Reviewable).reviewers:
        raise Refusal("A review has been requested already.", "a second request for review")
    askers = (interaction.email, card.origin.asker_email.lower())
    others = [email for email in interaction.settings.approvers.emails if email not in askers]
    if not (emails := [email for email in others if awaits(interaction.services, card, email)]):
        require_certainty(
            sorted({g for email in others for g in interaction.services.directory.doubts(email)})
        )
        raise Refusal(NOBODY_TO_ASK, "no approver to ask")
    known = people.known(tx, emails)
    in_reach = {email for email, each in known.items() if each.direct}
    return card, sorted(emails, key=lambda email: (email not in in_reach, email not in known))


def _requested(interaction: Interaction, tx: Transaction, card: Notice, emails: list[str]) -> Notice:
    details: Json = {"notice": card.id, "thread": card.origin.thread, "reviewers": emails}
    interaction.audit(
        tx, "approval", "review_requested", outcome="review requested", session=card.session, **details
    )
    return replace(card, content=(card.content or {}) | {"reviewers": emails})
