"""Draws the report: the message that says what a turn (one request to the assistant) changed in an app.

Each change is a `Found`, an entry of the app's changelog that checking.py has marked as the turn's own
("ours"), as contested, or as someone else's. Diffs aren't stored, so `draw_in_full` reads them from Google
each time that the message is written. A report can also have a copy in an approver's direct chat.

The report is stored in a *record*, a database row that is drawn as a Chat message. An entry's *credit* names
the people behind it, if the bridge made it for another turn or for an Undo.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bridge import api
from bridge.api import Background, Message, Record, Services, Widget, cards, policy
from bridge.api.messages import Markdown, lead_with
from bridge.assistant.names import app_of
from bridge.chat.cards import ButtonWidget
from bridge.features.changes import drawing, undo
from bridge.features.changes.checking import POLL_SECONDS
from bridge.features.changes.undoable import split_undoable
from bridge.features.changes.writes import UNNAMED, ChangeReport, Found, Search, Whose
from bridge.studio.resources import app_among, path_of
from bridge.turn.changes import is_write
from bridge.turn.resources import words

MAX_DRAWN = 6  # how many changes are shown with a diff
MAX_NAMED = 12  # how many lines a list without diffs has
MAX_REASONS = 3  # how many reasons are given for changes that can't be undone
DIFF_BYTES = 20_000  # for all of the diffs together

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


UNDO_GONE = "Undo is no longer available, because this conversation was deleted."


@dataclass(frozen=True)
class _Diff:
    """An entry's diff, and the button for all of it if the widgets show only a part."""

    widgets: list[Widget] = field(default_factory=list)
    button: ButtonWidget | None = None


def lost_if_forgotten(services: Services, record: Record[ChangeReport]) -> list[str]:
    """Return a warning for each change that could no longer be undone after /forget."""
    targets, _ = split_undoable(record.value.not_undone, undo.writable_apps(services))
    return [f"⚠️ Nobody will be able to undo this from Chat: {each.headline}." for each in targets]


def is_unfinished(record: Record[ChangeReport]) -> bool:
    """Return whether the report is still looking for a change that it expects."""
    return record.value.is_waiting


def draw_in_full(background: Background, record: Record[ChangeReport]) -> Message:
    """Draw the message with its diffs, which are read from the changelog."""
    services = background.services
    services.learn_app_names()
    report = record.value
    # If no entry is certainly this turn's, show every entry that isn't credited to someone else.
    uncredited = [each for each in report.found if not each.credit]
    drawable = report.matched if report.ours else uncredited
    drawn = drawable[:MAX_DRAWN]
    diffs = {each: _diff(services, record, each, DIFF_BYTES // len(drawn)) for each in drawn}
    return _message(services, record, diffs)


def draw(services: Services, record: Record[ChangeReport]) -> Message | None:
    """Draw the message without its diffs, or return None while there is nothing to say."""
    report = record.value
    is_overdue = report.expects_change and report.search is not Search.BEGUN  # the first polls are over
    # A posted message must still be redrawn if its entries turn out to be someone else's.
    if report.matched or is_overdue or record.details.is_posted:
        return _message(services, record, diffs={})
    return None


def _message(services: Services, record: Record[ChangeReport], diffs: Mapping[Found, _Diff]) -> Message:
    report, app = record.value, app_of(record.session)
    # Most reports have one change. That change is then the title, and its button sits beside Undo.
    sole_change = report.ours[0] if len(report.matched) == len(report.ours) == 1 else None
    widgets, buttons = [], []
    unapproved = list(uncovered_writes(report, app, services.settings.app, services.app_names.of))
    if unapproved:
        widgets.append(cards.heading("⚠️ Not covered by an approval", *cards.first(unapproved, MAX_NAMED)))
    if sole_change:
        diff = diffs.get(sole_change, _Diff())
        if sole_change.entry in report.undone and sole_change in diffs:
            widgets.append(cards.collapsible("Show what was undone", *_with_button(diff)))
        else:
            widgets += diff.widgets
            if diff.button:
                buttons.append(diff.button)
    for whose in Whose:
        group = [each for each in report.found if each.whose is whose and each != sole_change]
        if group and whose in _GROUP_TITLES:
            widgets.append(cards.paragraph(_GROUP_TITLES[whose]))
        widgets += _entries(services, record, group, diffs)
    widgets += _what_is_missing(report)
    notes, undo_buttons = _undo_offer(services, record)
    widgets += notes
    if row := [*undo_buttons, *buttons]:
        widgets.append(cards.button_row(row))
    return api.message(_headline(services, record, sole_change), *widgets)


def _headline(services: Services, record: Record[ChangeReport], sole_change: Found | None) -> Markdown:
    if sole_change is None:
        return api.bold(f"What changed in {services.app_names.of(app_of(record.session))}")
    if undone_by := record.value.undone_by:
        return lead_with(f"Undone by {undone_by}.", f"“{_name(services, record, sole_change)}”")
    return api.bold(_title(services, record, sole_change))


def _entries(
    services: Services, record: Record[ChangeReport], group: list[Found], diffs: Mapping[Found, _Diff]
) -> list[Widget]:
    """Draw a title and diff for each entry in `diffs`, and then a plain list of the other entries."""
    widgets, named = [], []
    for found in group:
        lines = [_title(services, record, found)]
        if found.whose is not Whose.OURS:
            lines.append(found.credit or f"by {cards.clip(found.author, 100) or 'an unnamed author'}")
        if found in diffs:
            widgets += [cards.heading(*lines), *_with_button(diffs[found])]
        else:
            named.append(", ".join(lines))
    if named:
        widgets.append(cards.paragraph(*cards.first(named, MAX_NAMED)))
    return widgets


def _with_button(diff: _Diff) -> list[Widget]:
    return [*diff.widgets, cards.button_row([diff.button])] if diff.button else diff.widgets


def _what_is_missing(report: ChangeReport) -> list[Widget]:
    """Count the entries that aren't listed, and say why any that were expected haven't been found."""
    widgets = []
    if report.unlisted:
        count = f"The changelog has {report.unlisted} further entries from that time."
        widgets.append(cards.paragraph(count))
    if report.lacks_entries and report.search in _WHY_NO_ENTRY:
        what = "the other changes that the assistant tried" if report.matched else "a change by the assistant"
        if report.claimed:  # the writes that the tools' own results confirmed
            widgets.append(cards.heading("The assistant's tools reported", *report.claimed))
        widgets.append(cards.paragraph(_WHY_NO_ENTRY[report.search].format(what)))
    return widgets


def uncovered_writes(
    report: ChangeReport, app: str, apps: Sequence[str], title_of: Callable[[str], str]
) -> Iterator[str]:
    """Yield a line for each write that the assistant made without an approval that covered it.

    `app` is the conversation's app, `apps` lists all configured apps, and `title_of` gives an app's name.
    """
    covered = report.covered_calls(app)
    path_by_call = {each.call: each.path for each in report.ours}
    for call in report.expected_calls:
        path = path_of(call.resource)
        if path == UNNAMED:  # the call named no resource, but its changelog entry does
            path = path_by_call.get(call.call, "")
        what = cards.clip(f"{words(call.tool).capitalize()} {path}", 120)
        its_app = app_among(apps, call.resource)
        if its_app is None:
            yield f"{what}, in an app that I am not set up for and can't check"
        elif its_app != app:
            yield f"{what}, in another app: {title_of(its_app)}"
        elif call.call not in covered:
            yield what
    # A call of any other tool, such as a script, is listed only if it turns out to have changed something.
    scripts = {call.call for call in report.calls if not is_write(call.tool)} - covered
    yield from (each.headline for each in report.ours if each.call in scripts)


def _undo_offer(services: Services, record: Record[ChangeReport]) -> tuple[list[Widget], list[ButtonWidget]]:
    """Return the notes and buttons for reverting: Undo if it can work, or else asking the assistant."""
    report = record.value
    if policy.why_nobody_approves(services, app_of(record.session)):
        return [], []
    targets, others = split_undoable(report.not_undone, undo.writable_apps(services))
    if not record.is_open:  # only /forget closes a report that has changes
        if targets:
            return [cards.quiet(UNDO_GONE)], []
        return [], []
    notes, buttons = [], []
    if targets:
        notes += undo.secret_warning(targets)
        buttons.append(services.button("Undo", "undo", record.id))
    elif others:
        reasons = list(dict.fromkeys(each.no_undo for each in others))
        notes.append(cards.quiet(f"I can't undo this myself: {'; '.join(reasons[:MAX_REASONS])}."))
    # Offer the assistant if an Undo has failed, or if none of the changes can be undone directly.
    needs_assistant = bool(report.undo_failure) if targets else bool(others)
    if needs_assistant and not (report.asked_assistant or record.details.is_copy):
        buttons.append(services.button(undo.ASK, "ask_to_undo", record.id))
    return notes, buttons


def _name(services: Services, record: Record[ChangeReport], found: Found) -> str:
    """Return an entry's headline, adding the app's name if the reader couldn't tell which app is meant."""
    if found.app != app_of(record.session) or record.details.is_copy:
        return f"{found.headline} in {services.app_names.of(found.app)}"
    return found.headline


def _title(services: Services, record: Record[ChangeReport], found: Found) -> str:
    name = _name(services, record, found)
    return f"{name} (undone)" if found.entry in record.value.undone else name


def _diff(services: Services, record: Record[ChangeReport], found: Found, room: int) -> _Diff:
    button = drawing.diff_button(services, found.app, found.entry, page=0, label=drawing.SHOW_WHOLE)
    entry = drawing.read_entry(services, found.app, found.entry)
    if entry is None:
        return _Diff([cards.paragraph(drawing.UNREAD)], button)
    widgets, has_more = drawing.summary(services, record.origin.space, entry, room)
    return _Diff(widgets, button if has_more else None)
