"""A digest: what it says, and Investigate. It holds names and counts, so it can't quote a customer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from bridge.base.errors import GoogleError
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.features.watching.lookout import SeenChange, SeenRun
from bridge.relay.interactions.asking import STALE_BUTTON, as_quote, ask_on_click
from bridge.relay.interactions.deciding import clicked_notice
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.turns import Request
from bridge.studio.client import Studio

MOST_CHANGES = 15
MOST_RUNS = 5
MOST_TESTS = 8
LOOK_BACK = 3  # earlier runs in which a test is looked for

Paragraph = tuple[str, ...]  # a heading, and its lines


@dataclass(frozen=True)
class Digest:
    app: str
    paragraphs: tuple[Paragraph, ...]
    first: bool
    kind: str = "digest"


def results_of(
    studio: Studio, app: str, fresh: Sequence[SeenRun], known: Sequence[SeenRun]
) -> list[Paragraph]:
    @cache
    def passing(run: str) -> dict[str, bool]:
        summaries = studio.run(app, run).evaluation_run_summaries.items()
        return {test.rpartition("/")[2]: not (c.failed_count or c.error_count) for test, c in summaries}

    @cache
    def titles() -> dict[str, str]:
        with suppress(GoogleError):  # their ids will do
            return {each.name.rpartition("/")[2]: each.title for each in studio.named(app, "evaluations")}
        return {}

    def described(run: SeenRun) -> Paragraph:
        heading = f"Evaluation run {run.title or run.id}" + f", by {run.by}" * bool(run.by)
        if run.state != "COMPLETED":
            return heading, "It was cancelled." if run.state == "CANCELLED" else "It ended in an error."
        earlier = [each for each in known if each.time < run.time and each.state == "COMPLETED"][-LOOK_BACK:]
        before = {test: passed for each in earlier for test, passed in passing(each.id).items()}
        lines = [_rate(run) + (f". Before: {_rate(earlier[-1])}." if earlier else ".")]
        for label, change in (
            ("Newly failing", (True, False)),
            ("Failing", (None, False)),
            ("Newly passing", (False, True)),
        ):
            tests = [test for test, passed in passing(run.id).items() if (before.get(test), passed) == change]
            names = cards.first([cards.clip(titles().get(test, test), 60) for test in tests], MOST_TESTS)
            lines += [f"{label}: {', '.join(names)}"] if tests else []
        return heading, *lines

    skipped = [(cards.more(len(fresh) - MOST_RUNS, "earlier run"),)] if len(fresh) > MOST_RUNS else []
    return [*map(described, reversed(fresh[-MOST_RUNS:])), *skipped]


def of(
    app: str, changes: Sequence[SeenChange], results: Sequence[Paragraph], *, first: bool, cut_short: bool
) -> Digest:
    lines = list(dict.fromkeys(f"{each.what}, by {each.author or 'an unnamed author'}" for each in changes))
    lines = [*cards.first(lines[::-1], MOST_CHANGES), *["There were more than I could read."] * cut_short]
    return Digest(app, (*results, *([("Changed", *lines)] if changes else [])), first)


def message(services: Services, notice: Notice) -> Json:
    digest = notice.read(Digest)
    app = escape(services.app_names.of(digest.app))
    if not digest.paragraphs:
        return with_card(f"**{app}** had no change and no evaluation run in the last day.")
    widgets = [cards.heading(*paragraph) for paragraph in digest.paragraphs]
    title = f"**The last day of {app}**" if digest.first else f"**News of {app}**"
    return with_card(title, *widgets, buttons(services, notice, investigate="Investigate"))


def investigate(interaction: Interaction, tx: Transaction) -> Json:
    digest = clicked_notice(interaction, tx, Digest.kind).read(Digest)
    if digest.app not in interaction.settings.app:
        raise Refusal(STALE_BUTTON, "its app is gone")
    interaction.once(tx)
    news = as_quote("\n\n".join("\n".join(paragraph) for paragraph in digest.paragraphs))
    wish = "Investigate this news of the app. Explain what changed and why any test fails, and suggest a fix."
    ask_on_click(
        interaction, tx, Request(f"{wish}\n{news}", quote="Investigate the news above.", app=digest.app)
    )
    return interaction.public("Asking the assistant:", interaction.quoted("Investigate this."))


def _rate(run: SeenRun) -> str:
    return f"{run.passed} of {run.total} passed ({run.passed * 100 // max(run.total, 1)}%)"
