"""Draws the diff of an entry in an app's changelog as card widgets.

`bridge.diff` does the comparing. This module decides whether the values may be shown in a Chat space, and
looks up display names for the resources that the diff mentions. An entry's two *sides* are the resource
before and after the change.
"""

from collections import defaultdict
from contextlib import suppress

from bridge import diff
from bridge.api import Services, Widget, cards
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import derived_id
from bridge.chat.cards import ButtonWidget
from bridge.studio.resources import Entry, EntryHead, app_among, path_of
from bridge.turn.resources import readable_id, words

SHOW_WHOLE = "Show the whole diff"
UNREAD = "I couldn't read its diff just now."

READ_ATTEMPTS = 2
MAX_SINGLE_READS = 2  # for more names than this in one collection, listing it is quicker
DELETION_SECONDS = 600  # how long before an edit a resource that it refers to may have been deleted


def headline(entry: EntryHead) -> str:
    """Return one line that says what happened to which resource. A change to the app itself has no title."""
    title = ""
    if entry.path:  # the app's own path is empty
        title = entry.display_name or readable_id(entry.path)
    return diff.headline(entry.verb, words(entry.resource_type), title)


def brief(services: Services, app: str, space: str, entry: Entry, room: int) -> list[Widget]:
    """Draw a shortened diff in about `room` bytes, with a button for the whole diff if it shows more."""
    widgets, has_more = summary(services, space, entry, room)
    if has_more:
        return [*widgets, page_button(services, app, entry.id, page=0, label=SHOW_WHOLE)]
    return widgets


def summary(services: Services, space: str, entry: Entry, room: int) -> tuple[list[Widget], bool]:
    """Return the widgets of a shortened diff, and whether they leave anything out.

    The widgets fit in about `room` bytes together with a button, which the caller adds.
    """
    if explanation := _explain_if_withheld(services, space, entry):
        return [explanation], False
    # This button is built only to measure it.
    button = page_button(services, entry.resource, entry.id, page=0, label=SHOW_WHOLE)
    drawn = diff.summarize(_changed_fields(services, entry), room - cards.size(button))
    return drawn.widgets, drawn.has_more


def read_entry(services: Services, app: str, entry: str) -> Entry | None:
    """Read the changelog entry with that id, or return None if the calls to Google fail."""
    for _ in range(READ_ATTEMPTS):
        with suppress(GoogleError, SignInNeeded):
            return services.studio.entry(app, entry)
    return None


def pages(services: Services, space: str, entry: Entry) -> list[list[Widget]]:
    """Return the widgets of each page of the whole diff. Show them only in a private reply."""
    if explanation := _explain_if_withheld(services, space, entry):
        return [[explanation]]
    return diff.paginate(_changed_fields(services, entry))


def page_button(services: Services, app: str, entry: str, page: int, label: str) -> Widget:
    """Return a row with the button that opens one page of an entry's whole diff."""
    return cards.button_row([diff_button(services, app, entry, page, label)])


def diff_button(services: Services, app: str, entry: str, page: int, label: str) -> ButtonWidget:
    """Return the button that opens one page of an entry's whole diff."""
    return services.button(label, "show_diff", f"{derived_id(app)}.{page}.{entry}")


def _explain_if_withheld(services: Services, space: str, entry: Entry) -> Widget | None:
    """Return the paragraph that takes the diff's place, if the diff can't or mustn't be shown."""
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


def _changed_fields(services: Services, entry: Entry) -> list[diff.FieldDiff]:
    old, new = entry.sides or ({}, {})
    app = app_among(services.settings.app, entry.resource)
    # Find the references whose ids mean nothing to a reader, such as UUIDs.
    unreadable = {path for path in diff.references(old, new, entry.resource) if not readable_id(path)}
    names = _display_names(services, app, unreadable, entry.time) if app else {}
    return diff.compare(old, new, entry.resource, names)


def _display_names(services: Services, app: str, paths: set[str], edited_at: float) -> dict[str, str]:
    """Return the display names of these resources by path, leaving out any that can't be found."""
    by_collection = defaultdict(list)
    for path in sorted(paths):
        by_collection[path.partition("/")[0]].append(path)
    names: dict[str, str] = {}
    with suppress(GoogleError, SignInNeeded):  # a diff with ids is better than none
        for collection, wanted in by_collection.items():
            names |= _names_in_collection(services, app, collection, wanted)
        if deleted := paths - names.keys():
            # Only the changelog still has the name of a deleted resource.
            entries, _ = services.studio.changelog_page(app, edited_at - DELETION_SECONDS)
            names |= {entry.path: entry.display_name for entry in entries if entry.path in deleted}
    return names


def _names_in_collection(services: Services, app: str, collection: str, paths: list[str]) -> dict[str, str]:
    if len(paths) > MAX_SINGLE_READS:
        return {path_of(each.name): each.display_name for each in services.studio.named(app, collection)}
    names = {}
    for path in paths:
        try:
            names[path] = str(services.studio.get(f"{app}/{path}").get("displayName", ""))
        except GoogleError as error:
            if error.code != 404:
                raise
    return names
