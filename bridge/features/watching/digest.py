"""Draws a digest, and handles its Investigate button.

A digest is the message in which /watch sums up an app's recent changes and evaluation runs. It holds only
names and counts, so it can never quote a customer.

A digest is stored in a *record*, a database row that stays open until someone clicks Investigate.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bridge import api
from bridge.api import (
    ActionTransaction,
    Interaction,
    Message,
    Record,
    Refusal,
    Reply,
    Scope,
    Services,
    State,
    Widget,
    cards,
)
from bridge.api.messages import Markdown
from bridge.chat.markdown import escape
from bridge.features.watching.activity import SeenRun
from bridge.features.watching.news import ChangeLine, Paragraph, describe_runs
from bridge.model.requests import as_quote
from bridge.model.turns import Request

APP_IS_GONE = "I no longer have that CX Agent Studio app. Type /app to see the ones that I have."
CANNOT_INVESTIGATE = (
    'That button no longer works. To ask about the digest, choose "Ask about this" in its menu.'
)


@dataclass(frozen=True)
class Digest:
    """One message's summary of an app's recent changes and evaluation runs."""

    app: str
    paragraphs: tuple[Paragraph, ...]
    first: bool  # this is the first digest after /watch, which covers the previous 24 hours
    links: dict[str, str] = field(default_factory=dict)  # maps a change's line to the URL of its Chat thread
    only_passes: bool = False  # it tells only of runs that passed, so there is nothing to investigate


DIGEST = State("digest", Digest, Scope.SPACE)


def digest_of(app: str, runs: Sequence[SeenRun], changes: Sequence[ChangeLine], *, first: bool) -> Digest:
    """Return a digest with a paragraph for each evaluation run, and one for the changes."""
    paragraphs = describe_runs(runs)
    if changes:
        paragraphs.append(("Changed", *(line.text for line in changes)))
    links = {line.text: line.link for line in changes if line.link}
    only_passes = not changes and all(run.state == "COMPLETED" and run.tally.all_passed for run in runs)
    return Digest(app, tuple(paragraphs), first, links, only_passes)


def draw(services: Services, record: Record[Digest]) -> Message:
    """Draw the digest, with Investigate if it tells of more than passing runs and nobody has pressed it."""
    digest = record.value
    app = escape(services.app_names.of(digest.app))
    if not digest.paragraphs:
        return api.message(Markdown(f"**{app}** had no change and no evaluation run in the last day."))
    widgets = [widget for paragraph in digest.paragraphs for widget in _drawn(paragraph, digest.links)]
    title = f"**{app} in the last 24 hours**" if digest.first else f"**What's new in {app}**"
    if not record.is_open:
        widgets.append(cards.quiet(record.outcome))
    elif not digest.only_passes:
        widgets.append(services.buttons(record.id, investigate="Investigate"))
    return api.message(Markdown(title), *widgets)


def _drawn(paragraph: Paragraph, links: dict[str, str]) -> list[Widget]:
    heading, *lines = paragraph
    if not any(line in links for line in lines):
        return [cards.heading(heading, *lines)]
    widgets = [cards.link(line, links[line]) if line in links else cards.paragraph(line) for line in lines]
    return [cards.heading(heading), *widgets]


def investigate(interaction: Interaction, tx: ActionTransaction, record: Record[Digest]) -> Reply | None:
    """Ask the assistant about a digest, in the digest's thread."""
    digest = record.value
    if digest.app not in interaction.settings.app:
        raise Refusal(APP_IS_GONE, "its app is gone")
    news = as_quote("\n\n".join("\n".join(paragraph) for paragraph in digest.paragraphs))
    question = "Investigate this news of the app. Explain what changed, why any evaluation fails, and a fix."
    tx.update(record.closed(f"{interaction.name} asked the assistant to investigate."))
    return tx.ask(Request(f"{question}\n{news}", quote="Investigate the news above.", app=digest.app))
