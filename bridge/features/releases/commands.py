"""Handles /release and /rollback, which change the version of an app that a deployment serves to customers.

The handlers work out which deployment is meant, and store a `Release` record. The record's timer does the
rest, and its progress is shown in one Chat message (its card).
"""

from collections.abc import Sequence

from bridge.api import Interaction, Refusal, Reply, cards, private
from bridge.api.messages import ALREADY_SETTLED, STALE_BUTTON, in_place
from bridge.base.errors import GoogleError
from bridge.base.values import derived_id
from bridge.features.releases import steps
from bridge.features.releases.decisions import SPLIT, deployments_named
from bridge.features.releases.permission import require_releasable, require_second_person
from bridge.features.releases.state import RELEASE, Actor, Release
from bridge.features.releases.trouble import explain
from bridge.studio.resources import AppDeployment

MAX_CHOICES = 20

NO_DEPLOYMENTS = "This app has no deployment, so no customer reaches it. Create one in CX Agent Studio."
NO_SUCH_DEPLOYMENT = "This app has no deployment of that name."


def release(interaction: Interaction) -> Reply | None:
    """Handle /release."""
    return _propose(interaction, app_here(interaction), interaction.words, is_rollback=False)


def roll_back(interaction: Interaction) -> Reply | None:
    """Handle /rollback."""
    return _propose(interaction, app_here(interaction), interaction.words, is_rollback=True)


def choose(interaction: Interaction) -> Reply | None:
    """Handle a click on one of the offered deployments, as if the command had been typed with its name."""
    # The button sends back NOUN.APP_HASH.DEPLOYMENT_ID, as `_offer` builds it.
    noun, _, rest = interaction.target.partition(".")
    app_key, _, deployment = rest.partition(".")
    app = next((each for each in interaction.settings.app if derived_id(each) == app_key), None)
    if app is None or not deployment:
        raise Refusal(STALE_BUTTON, "its app is gone")
    offer = interaction.event.message
    return _propose(interaction, app, deployment, is_rollback=noun == "rollback", offer=offer)


def app_here(interaction: Interaction) -> str:
    """Return the app that this conversation is about."""
    with interaction.reading() as tx:
        return tx.app_here()


def actor_of(interaction: Interaction) -> Actor:
    """Return the person who acted, in the form that a release stores."""
    return Actor(interaction.origin.owner, interaction.email, interaction.name)


def list_deployments(interaction: Interaction, app: str) -> list[AppDeployment]:
    """Return the app's deployments, or refuse if it has none or they can't be read."""
    try:
        deployments = list(interaction.services.studio.deployments(app))
    except GoogleError as error:
        reason = explain(interaction.services, error, "list the deployments", actor_of(interaction))
        raise Refusal("That didn't work.", "no list of deployments", cards.paragraph(reason)) from None
    if not deployments:
        raise Refusal(NO_DEPLOYMENTS, "no deployment")
    return deployments


def _propose(
    interaction: Interaction, app: str, typed: str, *, is_rollback: bool, offer: str = ""
) -> Reply | None:
    """Start a release or rollback of the deployment that `typed` names, or offer a choice of deployments.

    `offer` is the name of the Chat message with that choice, if the person clicked a button on it.
    """
    require_releasable(interaction.services, app)
    if not is_rollback:
        require_second_person(interaction.services, app, interaction.email)
    deployments = list_deployments(interaction, app)
    meant = deployments_named(typed, deployments)
    if len(meant) != 1:
        return _offer(interaction, app, meant or deployments, is_rollback=is_rollback, is_unknown=not meant)
    [deployment] = meant
    title = cards.clip(deployment.title, 60)
    if deployment.is_split:
        raise Refusal(
            "I changed nothing.", "a traffic split", cards.paragraph(SPLIT.format(deployment=title))
        )
    interaction.services.learn_app_names()
    with interaction.transaction() as tx:
        # Two clicks on one button give the same id, so the second is refused. An empty id gets a new one.
        record_id = derived_id(offer, deployment.id) if offer else ""
        if record_id and tx.find(RELEASE, record_id):
            raise Refusal(ALREADY_SETTLED, "a second choice of the deployment")
        proposal = Release(app, deployment.id, title, actor_of(interaction), is_rollback)
        record = tx.add(RELEASE, proposal, record_id=record_id, due_at=tx.now)
        steps.audit(tx, record, "release_proposed", "proposed")
        tx.await_card(record)
    # Replace the message that offered the choice, so that its buttons disappear.
    return in_place(f"You chose {title}.") if offer else None


def _offer(
    interaction: Interaction,
    app: str,
    deployments: Sequence[AppDeployment],
    *,
    is_rollback: bool,
    is_unknown: bool,
) -> Reply:
    """Return a private reply with a button for each deployment.

    `is_unknown` means the typed name fit none.
    """
    noun = "rollback" if is_rollback else "release"
    question = (
        "Which deployment should I roll back?" if is_rollback else "Which deployment is the release for?"
    )
    titles = [each.title for each in deployments]
    buttons = []
    for each in deployments[:MAX_CHOICES]:
        label = each.title if titles.count(each.title) == 1 else f"{each.title} ({each.id})"
        target = f"{noun}.{derived_id(app)}.{each.id}"
        buttons.append(interaction.services.button(cards.clip(label, 100), "choose_deployment", target))
    widgets = cards.button_choices(buttons)
    if rest := len(deployments) - len(buttons):
        widgets.append(cards.paragraph(f"{cards.more(rest, 'deployment')}. Type /{noun} and its name."))
    return private(f"{NO_SUCH_DEPLOYMENT} {question}" if is_unknown else question, *widgets)
