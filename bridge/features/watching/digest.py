"""A digest's message, and its Investigate button. It holds names and counts, so it can't quote a customer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.features.watching.news import ChangeLine, Paragraph
from bridge.relay.interactions.asking import STALE_BUTTON, as_quote, ask_on_click
from bridge.relay.interactions.deciding import clicked_notice
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.turns import Request


@dataclass(frozen=True)
class Digest:
    app: str
    paragraphs: tuple[Paragraph, ...]
    first: bool  # it covers the day before the watch began
    links: dict[str, str] = field(default_factory=dict)  # from a change's line to its thread
    kind: str = "digest"


def digest_of(app: str, runs: Sequence[Paragraph], changes: Sequence[ChangeLine], *, first: bool) -> Digest:
    paragraphs = list(runs)
    if changes:
        paragraphs.append(("Changed", *(line.text for line in changes)))
    return Digest(app, tuple(paragraphs), first, {line.text: line.link for line in changes if line.link})


def message(services: Services, notice: Notice) -> Json:
    digest = notice.read(Digest)
    app = escape(services.app_names.of(digest.app))
    if not digest.paragraphs:
        return with_card(f"**{app}** had no change and no evaluation run in the last day.")
    widgets = [widget for paragraph in digest.paragraphs for widget in _drawn(paragraph, digest.links)]
    title = f"**{app} in the last 24 hours**" if digest.first else f"**News of {app}**"
    return with_card(title, *widgets, buttons(services, notice, investigate="Investigate"))


def _drawn(paragraph: Paragraph, links: dict[str, str]) -> list[Json]:
    heading, *lines = paragraph
    if not any(line in links for line in lines):
        return [cards.heading(heading, *lines)]
    widgets = [cards.link(line, links[line]) if line in links else cards.paragraph(line) for line in lines]
    return [cards.heading(heading), *widgets]


def investigate(interaction: Interaction, tx: Transaction) -> Json:
    """Ask the assistant about a digest, in the digest's thread."""
    digest = clicked_notice(interaction, tx, Digest.kind).read(Digest)
    if digest.app not in interaction.settings.app:
        raise Refusal(STALE_BUTTON, "its app is gone")
    interaction.once(tx)
    news = as_quote("\n\n".join("\n".join(paragraph) for paragraph in digest.paragraphs))
    wish = "Investigate this news of the app. Explain what changed, why any evaluation fails, and a fix."
    ask_on_click(
        interaction, tx, Request(f"{wish}\n{news}", quote="Investigate the news above.", app=digest.app)
    )
    return interaction.public("Asking the assistant:", interaction.quoted("Investigate this."))
