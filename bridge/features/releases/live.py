"""Handles /live, which shows what an app's customers get.

For each deployment, the private reply names the version that it serves, says who released that version, and
shows how the app's editable draft differs from it.
"""

from collections.abc import Sequence
from functools import cache, partial

from bridge.api import Interaction, Refusal, Reply, Widget, cards, private
from bridge.base import overlap
from bridge.base.errors import GoogleError
from bridge.base.memory import Claim, TooLarge
from bridge.features.changes.listing import local_time
from bridge.features.releases import comparison, history
from bridge.features.releases.commands import NO_SUCH_DEPLOYMENT, actor_of, app_here, list_deployments
from bridge.features.releases.decisions import deployments_named
from bridge.features.releases.trouble import explain
from bridge.studio.resources import AppDeployment
from bridge.studio.versions import DRAFT, version_id

MAX_DEPLOYMENTS = 8
MAX_DRAWN_DIFFS = 3  # for any further version, only the changed resources are named
MAX_SHARES = 6  # how many versions are listed for a deployment that splits its traffic
MAX_NAMED_DEPLOYMENTS = 30  # how many are listed when the typed name fits none
MAX_NAMED_RESOURCES = 3  # for a version whose diff isn't drawn
DIFF_BYTES = 15_000  # for all the diffs together


def show(interaction: Interaction) -> Reply:
    """Handle /live."""
    app, services = app_here(interaction), interaction.services
    everything, _ = overlap.both(  # runs the two concurrently
        services.runtime, partial(list_deployments, interaction, app), services.learn_app_names
    )
    deployments = deployments_named(interaction.words, everything)
    if not deployments:
        titles = cards.first([cards.clip(each.title, 60) for each in everything], MAX_NAMED_DEPLOYMENTS)
        raise Refusal(f"{NO_SUCH_DEPLOYMENT} It has:", "no such deployment", cards.paragraph(*titles))
    shown = deployments[:MAX_DEPLOYMENTS]
    widgets = [cards.quiet(services.app_names.of(app))]
    with Claim() as claim:  # reserves memory for the draft, which can be large
        describer = _DeploymentDescriber(interaction, app, shown, claim)
        for deployment in shown:
            widgets += describer.describe(deployment)
    if rest := len(deployments) - len(shown):
        widgets.append(cards.paragraph(f"{cards.more(rest, 'deployment')}. Type /live and its name."))
    return private("What customers get now:", *widgets)


class _DeploymentDescriber:
    """Describes an app's deployments, caching the reads that they share, such as the draft."""

    def __init__(
        self, interaction: Interaction, app: str, deployments: Sequence[AppDeployment], claim: Claim
    ) -> None:
        self._interaction, self._app = interaction, app
        self._runtime = interaction.services.runtime
        self._studio = studio = interaction.services.studio
        self._draft = cache(lambda: studio.draft(app, claim))
        self._changelog = cache(lambda: studio.deployment_changes(app))
        self._label = cache(partial(history.read_label_or_id, studio, app))
        versions = {version_id(each.app_version) for each in deployments} - {"", DRAFT}
        drawn_diffs = min(len(versions), MAX_DRAWN_DIFFS)
        self._bytes_per_diff = DIFF_BYTES // max(1, drawn_diffs)
        self._compared: set[str] = set()  # the versions that have been compared with the draft so far

    def describe(self, deployment: AppDeployment) -> list[Widget]:
        """Return the widgets that describe one deployment."""
        title, served = cards.clip(deployment.title, 60), version_id(deployment.app_version)
        if deployment.is_split:
            shares = [
                f"{share.traffic_percentage}% get {self._label(version_id(share.app_version)).title}."
                for share in deployment.shares[:MAX_SHARES]
            ]
            return [cards.heading(f"{title} splits its traffic", *shares)]
        if not served:
            return [cards.heading(f"{title} names no version", "Google doesn't say what it serves then.")]
        if served == DRAFT:
            return [cards.heading(f"{title} serves the draft", "Its customers get each edit at once.")]

        def heading() -> Widget:
            return cards.heading(
                f"{title} serves {self._label(served).title}", self._who_released(deployment)
            )

        first, rest = overlap.both(self._runtime, heading, partial(self._diff_with_draft, served))
        return [first, *rest]

    def _who_released(self, deployment: AppDeployment) -> str:
        with self._interaction.reading() as tx:
            own = history.own_moves(tx, self._app, deployment.id)  # its releases and rollbacks from Chat
        served = version_id(deployment.app_version)
        try:
            move = history.read_last_move(
                self._studio, self._app, deployment.id, served, own, self._changelog()
            )
        except GoogleError as error:
            return self._explain(error, "read who released it")
        if move is None:
            return "The changelog doesn't say who released it."
        when = local_time(move.time, self._interaction.event.zone)
        return f"{'Rolled back' if move.is_rollback else 'Released'} {move.by}, on {when}."

    def _diff_with_draft(self, version: str) -> list[Widget]:
        if version in self._compared:
            return [cards.paragraph("This version is compared with the draft above.")]
        self._compared.add(version)
        try:
            with Claim() as claim:
                read_live = partial(self._studio.snapshot, self._app, version, claim)
                found = comparison.differences(*overlap.both(self._runtime, read_live, self._draft))
        except (GoogleError, TooLarge) as error:
            return [cards.paragraph(self._explain(error, "compare it with the draft"))]
        if not found:
            return [cards.paragraph("The draft is the same.")]
        lead = "Not released yet:"
        if len(self._compared) > MAX_DRAWN_DIFFS:
            return [
                cards.paragraph(lead, *cards.first([each.headline for each in found], MAX_NAMED_RESOURCES))
            ]
        drawn = comparison.summary(
            self._interaction.services, self._interaction.space, found, self._bytes_per_diff
        )
        return [cards.paragraph(lead), *drawn.widgets]

    def _explain(self, error: GoogleError | TooLarge, task: str) -> str:
        return explain(self._interaction.services, error, task, actor_of(self._interaction))
