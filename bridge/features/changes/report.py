"""The message that says what a turn changed. Its diffs are read again each time that it is written."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from bridge.assistant.names import app_of
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.features.approvals.rules import obstacle
from bridge.features.changes import drawing
from bridge.features.changes.writes import LOOKS, ChangeReport, Found, Search, Whose
from bridge.relay.notices.messages import buttons, with_card
from bridge.relay.services import Services
from bridge.store.notices import Notice, State
from bridge.studio.resources import app_among, path_of
from bridge.turn.resources import words

READ_ATTEMPTS = 2
MOST_DRAWN = 6
MOST_NAMED = 12
DIFF_BYTES = 12_000

_MINUTES = f"{LOOKS[-1] // 60} minutes"
_NOTHING = {
    Search.BEGUN: "",
    Search.SLOW: "The app's changelog doesn't show {} yet. I'll keep looking.",
    Search.OVER: f"After {_MINUTES}, the app's changelog has no record of {{}}.",
    Search.REFUSED: (
        "I can't verify {}: I may not read the app's changelog. "
        "Whoever runs this Chat app can see which role that takes with chat-bridge doctor."
    ),
    Search.SIGNED_OUT: "I can't verify {}, since the asker's sign-in has ended. Try /changes.",
    Search.FAILED: "I can't verify {}: the app's changelog couldn't be read. Try /changes later.",
}
_GROUPS = {
    Whose.CONTESTED: "Someone else changed the same thing meanwhile, so I can't tell which change is whose:",
    Whose.OTHER: "Also changed meanwhile:",
}


def in_full(services: Services, notice: Notice) -> Json:
    services.learn_app_names()
    report = notice.read(ChangeReport)
    # With no change that is surely ours, any of the others may be.
    drawn = [each for each in report.found if each.whose is not Whose.OTHER or not report.ours][:MOST_DRAWN]
    diffs = {}
    for each in drawn:
        diffs[each] = _diff(services, notice, each, DIFF_BYTES // len(drawn))
    return message(services, notice, diffs) or {}


def message(services: Services, notice: Notice, diffs: Mapping[Found, list[Json]] = {}) -> Json | None:
    report, app = notice.read(ChangeReport), app_of(notice.session)
    matched = sum(each.whose is not Whose.OTHER for each in report.found)
    if not (matched or (report.is_expected and report.search is not Search.BEGUN)):
        return None
    flags = cards.first(list(_flags(services, report, app)), MOST_NAMED)
    widgets = [cards.heading("⚠️ Not covered by an approval", *flags)] if flags else []
    for whose in Whose:
        group = [each for each in report.found if each.whose is whose]
        widgets += [cards.paragraph(_GROUPS[whose])] if group and whose in _GROUPS else []
        for each in group:
            if each in diffs:
                widgets += [cards.heading(*_titles(services, report, app, each)), *diffs[each]]
        if named := [", ".join(_titles(services, report, app, each)) for each in group if each not in diffs]:
            widgets.append(cards.paragraph(*cards.first(named, MOST_NAMED)))
    if matched < max(1, len(report.live_calls)):
        what = "the other changes that the assistant tried" if matched else "a change by the assistant"
        widgets += [cards.paragraph(said.format(what))] if (said := _NOTHING[report.search]) else []
    if notice.state is State.OPEN and not obstacle(services, app):
        left = [each for each in report.ours if each.entry not in report.undone]
        widgets += [buttons(services, notice, undo="Undo")] if left else []
    return with_card(f"**What changed in {escape(services.app_names.of(app))}**", *widgets)


def _titles(services: Services, report: ChangeReport, app: str, found: Found) -> list[str]:
    where = f" in {services.app_names.of(found.app)}" if found.app != app else ""
    by = (
        [f"by {cards.clip(found.author, 100) or 'an unnamed author'}"]
        if found.whose is not Whose.OURS
        else []
    )
    return [found.headline + where + " (undone)" * (found.entry in report.undone), *by]


def _flags(services: Services, report: ChangeReport, app: str) -> Iterator[str]:
    """A card covers one call of its tool, in the conversation's app."""
    covered = report.approved
    for call in report.live_calls:
        theirs = app_among(services.settings.app, call.resource)
        what = cards.clip(f"{words(call.tool).capitalize()} {path_of(call.resource).strip('?')}", 120)
        if theirs is None:
            yield f"{what}, in an app that I am not set up for and can't check"
        elif theirs != app:
            yield f"{what}, in another app: {services.app_names.of(theirs)}"
        elif call.tool == covered.rpartition("/")[2]:
            covered = ""
        else:
            yield what


def _diff(services: Services, notice: Notice, found: Found, room: int) -> list[Json]:
    for _ in range(READ_ATTEMPTS):
        with suppress(GoogleError, SignInNeeded):
            entry = services.studio.entry(found.app, found.entry)
            return drawing.brief(services, found.app, notice.origin.space, entry, room)
    button = drawing.page_button(services, found.app, found.entry, 0, "Show the whole diff")
    return [cards.paragraph("I couldn't read its diff just now."), button]
