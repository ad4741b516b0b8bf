"""A changelog entry as widgets."""

from itertools import groupby

from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.features.changes import diff
from bridge.relay.services import Services
from bridge.studio.resources import Entry, EntryHead
from bridge.studio.secrets import Hider
from bridge.turn.resources import readable_id, words

CONTEXT_LINES = 2
BRIEF_ROWS = 14
PAGE_BYTES = 20_000
PAGE_WIDGETS = 60

_COLOURS = {diff.REMOVED: "#c5221f", diff.ADDED: "#188038", diff.KEPT: "#80868b", diff.GAP: "#80868b"}
_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted"}


def headline(entry: EntryHead) -> str:
    thing, title = words(entry.resource_type) or "resource", entry.display_name or readable_id(entry.path)
    title = Hider().within(title) if entry.path else ""  # the app is named already
    return cards.clip(f"{_DONE.get(entry.verb, 'Changed')} the {thing} {title}", 140)


def brief(services: Services, app: str, space: str, entry: Entry, room: int) -> list[Json]:
    """A few lines around each edit, in about that many bytes, and a button if there is more."""
    if words_instead := _withheld(services, space, entry):
        return [words_instead]
    widgets: list[Json] = []
    has_more = False
    for label, rows in diff.compare(entry, CONTEXT_LINES):
        kept = cards.fitting(rows[:BRIEF_ROWS], room - 200, _row_size) if len(widgets) < 6 else []
        has_more |= len(kept) < len(rows) or any(sign == diff.GAP for sign, _ in rows)
        if kept:
            widgets.append(_drawn(label, kept))
            room -= cards.size(widgets[-1])
        if len(kept) < len(rows):
            left = sum(sign in (diff.ADDED, diff.REMOVED) for sign, _ in rows[len(kept) :])
            cut = cards.paragraph(f"{cards.clip(label, 60)}: {cards.more(left, 'changed line')}")
            widgets += [cut] if left and len(widgets) < 8 else []
    if has_more:
        widgets.append(page_button(services, app, entry.id, 0, "Show the whole diff"))
    return widgets or [cards.paragraph("The changelog shows no difference in any field.")]


def pages(services: Services, space: str, entry: Entry) -> list[list[Json]]:
    if words_instead := _withheld(services, space, entry):
        return [[words_instead]]
    numbered, page, used, count = [], 0, 0, 0
    for label, rows in diff.compare(entry, None):
        used, count = used + cards.size(label) + 60, count + 1
        for row in rows:
            if (used := used + _row_size(row)) > PAGE_BYTES or count > PAGE_WIDGETS:
                page, used, count = page + 1, _row_size(row), 1
            numbered.append((page, label, row))
    return [
        [_drawn(label, [row for *_, row in rows]) for label, rows in groupby(each, key=lambda item: item[1])]
        for _, each in groupby(numbered, key=lambda item: item[0])
    ] or [[cards.paragraph("The changelog shows no difference in any field.")]]


def page_button(services: Services, app: str, entry: str, page: int, label: str) -> Json:
    target = f"{derived_id(app)}.{page}.{entry}"
    return cards.button_row([cards.action_button(label, services.settings.url, "show_diff", target)])


def _withheld(services: Services, space: str, entry: Entry) -> Json | None:
    if not entry.sides:
        return cards.paragraph("The changelog lacks one side of this change, so I can't show what differs.")
    if space in services.settings.external_spaces:
        why = "people outside your organization can join this space"
    elif entry.path.startswith("evaluation") or entry.resource_type.startswith("Evaluation"):
        why = "an evaluation can quote customers"
    else:
        return None
    fields = cards.clip(", ".join(map(words, entry.changed_fields)), 300) or "none"
    return cards.paragraph(f"Fields: {fields}. Their values aren't shown, since {why}.")


def _drawn(label: str, rows: list[diff.Row]) -> Json:
    return cards.coloured(cards.clip(label, 160), [(_COLOURS[sign], f"{sign} {line}") for sign, line in rows])


def _row_size(row: diff.Row) -> int:
    return cards.size(_drawn("", [row])) - 35
