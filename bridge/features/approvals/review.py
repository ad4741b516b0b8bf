"""Handles "Request review", which asks approvers to look at a card: a Chat message that awaits a decision.

Approvers who are in the card's space are mentioned there. If there are none, the person can have a copy of
the card sent to each approver's direct chat with the bridge.

This works for any feature's card that declares a `decision` (approvals, Undos and releases), as long as its
stored value has a field called `reviewers`.
"""

from dataclasses import replace
from typing import Any

from bridge import api
from bridge.api import (
    ActionTransaction,
    AuditLine,
    Interaction,
    Message,
    Record,
    Refusal,
    Reply,
    Services,
    Widget,
    cards,
    policy,
)
from bridge.api.messages import Markdown, in_place
from bridge.api.transaction import Decision
from bridge.base import deadline
from bridge.base.errors import GoogleError
from bridge.base.values import derived_id
from bridge.chat.cards import ButtonWidget
from bridge.chat.markdown import escape
from bridge.features.approvals.state import REVIEW_REQUEST, ReviewRequest
from bridge.model.people import Person

MAX_REVIEWERS = 5
LOOKUP_SECONDS = 8  # the time limit for looking up approvers' groups, and again for their memberships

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


def may_decide(services: Services, card: Record[Any], decision: Decision, email: str) -> bool:
    """Return whether the app's rule lets that person approve the card."""
    return policy.may_approve(services, decision.app, email, card.origin.asker_email, decision.excluded)


def decision_widgets(
    services: Services, card: Record[Any], decision: Decision, target: str = "", /, **labels: str
) -> list[Widget]:
    """Draw the lines that say who can decide a card, and its buttons.

    `labels` maps each button's action to its label. The first is the primary button, the second stands beside
    it, and any others go in a menu. `target`, which Chat sends back with a click, defaults to the card's id.
    """
    buttons = [services.button(label, action, target or card.id) for action, label in labels.items()]
    row = [cards.primary(buttons[0]), *buttons[1:2]]
    if in_menu := [*buttons[2:], *review_button(services, card, decision, target)]:
        row.append(cards.menu(*in_menu))
    return [cards.quiet(*who_decides(services, card, decision)), cards.button_row(row)]


def who_decides(services: Services, card: Record[Any], decision: Decision) -> list[str]:
    """Return the lines that say who can approve a card, and who has been asked to."""
    lines = [policy.who_can_approve(services, decision.app, card.origin.asker_name, decision.excluded)]
    if decision.reviewers:
        lines.append(f"Review requested from: {', '.join(decision.reviewers)}.")
    return lines


def review_button(
    services: Services, card: Record[Any], decision: Decision, target: str = ""
) -> list[ButtonWidget]:
    """Return a list with the button Request review, or an empty list if there is nobody left to ask."""
    other_approvers = services.settings.approvers.entries - {card.origin.asker_email.lower()}
    if decision.reviewers or not other_approvers or policy.why_nobody_approves(services, decision.app):
        return []
    if policy.has_no_second_person(services, decision.app, decision.excluded):
        return []
    return [services.button("Request review", "request_review", target or card.id)]


def review_offer(services: Services, card: Record[Any], decision: Decision) -> list[Widget]:
    """Return a row with the button Request review for a private reply, or nothing if it can't work."""
    buttons = review_button(services, card, decision)
    return [cards.button_row(buttons)] if buttons else []


def request(interaction: Interaction) -> Reply | None:
    """Handle Request review: mention the approvers who are in this space, or offer to send them the card."""
    _look_up_approvers(interaction)
    with interaction.transaction() as tx:
        card, _, candidates = _card_and_candidates(interaction, tx)
        known = tx.people(candidates)
    members, unchecked = ([], []) if interaction.is_direct else _in_space(interaction, candidates, known)
    emails = [*members, *unchecked][:MAX_REVIEWERS]
    if not emails:
        offer = OFFER if interaction.is_direct else f"{NOT_IN_SPACE} {OFFER}"
        button = cards.primary(interaction.services.button("Send for review", "send_review", card.id))
        return api.private(offer, cards.paragraph(*candidates[:MAX_REVIEWERS]), cards.button_row([button]))
    with interaction.transaction() as tx:
        card, decision, _ = _card_and_candidates(interaction, tx)
        tags = tuple(_mention_attribute(email, known) for email in emails)
        mention_id = derived_id(card.id, REVIEW_REQUEST.name)
        in_cards_thread = tx.at(card)
        # A record that is stored as closed is posted once, and then erased.
        in_cards_thread.add(
            REVIEW_REQUEST, ReviewRequest(interaction.name, tags), record_id=mention_id, closed=True
        )
        _note_reviewers(tx, card, decision, emails)
    if doubtful := [email for email in emails if email in unchecked]:
        return api.private(MAYBE_NOT_IN_SPACE, cards.paragraph(*doubtful))
    return None


def send_copies(interaction: Interaction) -> Reply:
    """Handle Send for review: show the card in each approver's direct chat with the app."""
    _look_up_approvers(interaction)
    with interaction.transaction() as tx:
        _, _, candidates = _card_and_candidates(interaction, tx)
        emails = candidates[:MAX_REVIEWERS]
        known = tx.people(emails)
    chats = {}
    for email, approver in known.items():
        try:
            chats[email] = interaction.services.chat.direct_chat_with(approver.id)
        except GoogleError as error:
            if error.transient:
                raise
    if not chats:
        return api.private(NOBODY_REACHED)
    with interaction.transaction() as tx:
        card, decision, _ = _card_and_candidates(interaction, tx)
        _note_reviewers(tx, card, decision, sorted(chats))
        tx.show_copies(card, list(chats.values()))
    widgets = [cards.paragraph(*sorted(chats))]
    if missed := [email for email in emails if email not in chats]:
        widgets.append(cards.heading("These have no direct chat with me", *missed))
    # Replace the message that made the offer, so that its button disappears.
    return in_place("Sent for review to:", *widgets)


def draw_mention(services: Services, mention: Record[ReviewRequest]) -> Message:
    """Draw the message that mentions the reviewers."""
    tags = " ".join(f"<chat-user {tag}>" for tag in mention.value.tags)
    return api.message(Markdown(f"{tags} {escape(mention.value.by)} asks you to review the change above."))


def _mention_attribute(email: str, known: dict[str, Person]) -> str:
    """Return the attribute of a <chat-user> tag: the user's id if we know it, and otherwise the email."""
    return f'data-user="{known[email].id}"' if email in known else f'data-email="{email}"'


def _in_space(
    interaction: Interaction, emails: list[str], known: dict[str, Person]
) -> tuple[list[str], list[str]]:
    """Return the emails of the approvers who are in the space, and of those whose lookup failed."""
    members: list[str] = []
    unchecked: list[str] = []
    with deadline.within(LOOKUP_SECONDS, interaction.services.runtime.now):
        for email in emails:
            if len(members) == MAX_REVIEWERS:
                break
            person = known[email].id if email in known else email
            try:
                if interaction.services.chat.has_member(interaction.space, person):
                    members.append(email)
            except GoogleError:
                unchecked.append(email)
    return members, unchecked


def _look_up_approvers(interaction: Interaction) -> None:
    """Cache the groups of the individually listed approvers, which may be what puts them in BRIDGE_ALLOW."""
    with deadline.within(LOOKUP_SECONDS, interaction.services.runtime.now):
        for email in interaction.settings.approvers.emails:
            interaction.services.directory.learn(email)


def _card_and_candidates(
    interaction: Interaction, tx: ActionTransaction
) -> tuple[Record[Any], Decision, list[str]]:
    """Return the clicked card, and the approvers who could review it, the easiest to reach first."""
    services = interaction.services
    card, decision = tx.clicked_decision()
    interaction.require_control(card.origin.asker)  # only the asker or an approver may request a review
    if decision.reviewers:
        names = cards.paragraph(*decision.reviewers)
        raise Refusal("A review has been requested already, from:", "a second request for review", names)
    askers = (interaction.email, card.origin.asker_email.lower())
    others = [email for email in interaction.settings.approvers.emails if email not in askers]
    emails = [email for email in others if may_decide(services, card, decision, email)]
    if not emails:
        # If a failed group lookup may be why nobody qualifies, refuse with that reason instead.
        policy.require_certainty(
            sorted({group for each in others for group in services.directory.unchecked_allow_groups(each)})
        )
        raise Refusal(NOBODY_TO_ASK, "no approver to ask")
    known = tx.people(emails)
    with_direct_chat = {email for email, person in known.items() if person.direct_chat}
    # Those with a direct chat come first, then others who have used the bridge, then the rest.
    easiest_first = sorted(emails, key=lambda email: (email not in with_direct_chat, email not in known))
    return card, decision, easiest_first


def _note_reviewers(tx: ActionTransaction, card: Record[Any], decision: Decision, emails: list[str]) -> None:
    details = {"notice": card.id, "thread": card.origin.thread, "reviewers": emails}
    tx.audit(AuditLine("approval", "review_requested", "review requested", decision.app, details))
    tx.update(card.with_value(replace(card.value, reviewers=tuple(emails))))
