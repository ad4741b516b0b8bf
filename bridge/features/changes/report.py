"""The message that says what a turn changed. Its diffs are read again each time that it is written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from bridge import api
from bridge.api import (
    Background,
    Message,
    Record,
    Services,
    Widget,
    cards,
    policy,
)
from bridge.assistant.names import app_of
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.features.changes import drawing, undo
from bridge.features.changes.checking import POLL_SECONDS
from bridge.features.changes.undoable import split_undoable
from bridge.features.changes.writes import UNNAMED, ChangeReport, Found, Search, Whose
from bridge.studio.resources import app_among, path_of
from bridge.turn.changes import is_write
from bridge.turn.resources import words

READ_ATTEMPTS = 2
MAX_DRAWN = 6
MAX_NAMED = 12
DIFF_BYTES = 20_000

_WHY_NO_ENTRY = {
    Search.SLOW: "The app's changelog doesn't show {} yet. I'll keep looking.",
    Search.OVER: f"After {POLL_SECONDS[-1] // 60} minutes, the app's changelog has no record of {{}}.",
    Search.REFUSED: (
        "I can't verify {}: I may not read the app's changelog. "
        "Whoever runs this Chat app can see which role that takes with chat-bridge doctor."
    ),
    Search.SIGNED_OUT: "I can't verify {}, since the asker's sign-in has ended. Try /changes.",
    Search.FAILED: "I can't verify {}: the app's changelog couldn't be read. Try /changes later.",
}
_GROUP_TITLES = {
    Whose.CONTESTED: "Other changes were made at the same time, so I can't tell which change is whose:",
    Whose.OTHER: "Also changed meanwhile:",
}


def is_unfinished(record: Record[ChangeReport]) -> bool:
    """Return whether the report is still looking for a change that it expects."""
    return record.value.is_waiting


def draw_in_full(background: Background, record: Record[ChangeReport]) -> Message:
    """Draw the message with its diffs, which are read from the changelog."""
    services = background.services
    services.learn_app_names()
    report = record.value
    # With no change that is surely ours, any that nobody else is credited with may be.
    uncredited = [each for each in report.found if not each.credit]
    drawn = (report.matched if report.ours else uncredited)[:MAX_DRAWN]
    diffs = {each: _diff(services, record, each, DIFF_BYTES // len(drawn)) for each in drawn}
    return _message(services, record, diffs)


def draw(services: Services, record: Record[ChangeReport]) -> Message | None:
    """Draw the message without its diffs, or return None while there is nothing to say."""
    report = record.value
    is_overdue = report.expects_change and report.search is not Search.BEGUN
    # Once it is posted, it must be corrected if its entries prove to be someone else's.
    return (
        _message(services, record, {}) if report.matched or is_overdue or record.details.is_posted else None
    )


def _message(
    services: Services, record: Record[ChangeReport], diffs: Mapping[Found, list[Widget]]
) -> Message:
    report, app = record.value, app_of(record.session)
    widgets = []
    if flags := list(uncovered_writes(report, app, services.settings.app, services.app_names.of)):
        widgets.append(cards.heading("⚠️ Not covered by an approval", *cards.first(flags, MAX_NAMED)))
    for whose in Whose:
        group = [each for each in report.found if each.whose is whose]
        if group and whose in _GROUP_TITLES:
            widgets.append(cards.paragraph(_GROUP_TITLES[whose]))
        for each in group:
            if each in diffs:
                widgets += [cards.heading(*_titles(services, report, app, each)), *diffs[each]]
        if named := [", ".join(_titles(services, report, app, each)) for each in group if each not in diffs]:
            widgets.append(cards.paragraph(*cards.first(named, MAX_NAMED)))
    if report.unlisted:
        widgets.append(
            cards.paragraph(f"The changelog has {report.unlisted} further entries from that time.")
        )
    if report.lacks_entries and report.search in _WHY_NO_ENTRY:
        what = "the other changes that the assistant tried" if report.matched else "a change by the assistant"
        widgets.append(cards.paragraph(_WHY_NO_ENTRY[report.search].format(what)))
    if record.is_open and not policy.why_nobody_approves(services, app):
        widgets += _undo_offer(services, record, report)
    return api.message(api.bold(f"What changed in {services.app_names.of(app)}"), *widgets)


def uncovered_writes(
    report: ChangeReport, app: str, apps: Sequence[str], title_of: Callable[[str], str]
) -> Iterator[str]:
    """Yield a line for each write that no approval covered. `app` is the conversation's, among `apps`."""
    covered = report.covered_calls(app)
    paths = {each.call: each.path for each in report.ours}
    for call in report.expected_calls:
        path = path_of(call.resource)
        if path == UNNAMED:
            path = paths.get(call.call, "")
        what = cards.clip(f"{words(call.tool).capitalize()} {path}", 120)
        its_app = app_among(apps, call.resource)
        if its_app is None:
            yield f"{what}, in an app that I am not set up for and can't check"
        elif its_app != app:
            yield f"{what}, in another app: {title_of(its_app)}"
        elif call.call not in covered:
            yield what
    scripts = {call.call for call in report.calls if not is_write(call.tool)} - covered
    yield from (each.headline for each in report.ours if each.call in scripts)


def _undo_offer(services: Services, record: Record[ChangeReport], report: ChangeReport) -> list[Widget]:
    """Offer Undo if it can work. Otherwise say why not, and offer to ask the assistant."""
    targets, others = split_undoable(report.not_undone, undo.writable_apps(services))
    if targets:
        return [*undo.secret_warning(targets), services.buttons(record.id, undo="Undo")]
    if not others:
        return []
    reasons = "; ".join(list(dict.fromkeys(each.no_undo for each in others))[:3])
    widgets = [cards.paragraph(f"I can't undo this myself: {reasons}.")]
    if not record.details.is_copy:
        widgets.append(services.buttons(record.id, ask_to_undo=undo.ASK))
    return widgets


def _titles(services: Services, report: ChangeReport, app: str, found: Found) -> list[str]:
    """Return an entry's headline and, unless it is this turn's, who made it."""
    title = found.headline
    if found.app != app:
        title += f" in {services.app_names.of(found.app)}"
    if found.entry in report.undone:
        title += " (undone)"
    if found.whose is Whose.OURS:
        return [title]
    return [title, found.credit or f"by {cards.clip(found.author, 100) or 'an unnamed author'}"]


def _diff(services: Services, record: Record[ChangeReport], found: Found, room: int) -> list[Widget]:
    for _ in range(READ_ATTEMPTS):
        with suppress(GoogleError, SignInNeeded):
            entry = services.studio.entry(found.app, found.entry)
            return drawing.brief(services, found.app, record.origin.space, entry, room)
    button = drawing.page_button(services, found.app, found.entry, 0, "Show the whole diff")
    return [cards.paragraph("I couldn't read its diff just now."), button]
