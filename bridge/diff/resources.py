"""Compares the old and new JSON (the two "sides") of CX Agent Studio resources, such as agents and tools.

This adds what is specific to resources to the general comparison in fields.py. It ignores the fields that
Google sets, masks credentials, and shows a reference to another resource by its display name. A resource's
full name is projects/P/locations/L/apps/A/agents/ID, and its path, or name within the app, is agents/ID.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from bridge.base.values import Json
from bridge.chat import cards
from bridge.diff.fields import LABEL_SEPARATOR, FieldDiff, field_diffs, key_in_words
from bridge.diff.long_prose import compare_long_prose
from bridge.diff.values import Namer, canonical
from bridge.studio.masking import Masker
from bridge.studio.resources import app_among, path_of, set_by_google

HEADLINE_CHARACTERS = 140

_PAST_TENSE = {"create": "Created", "update": "Updated", "delete": "Deleted"}


@dataclass(frozen=True)
class ResourceDiff:
    """One resource that differs. `path` is its name within the app, and is empty for the app itself."""

    path: str
    verb: str  # "create", "update" or "delete"
    headline: str
    fields: tuple[FieldDiff, ...]


def headline(verb: str, kind: str, title: str) -> str:
    """Say in one line what happened, such as `Updated the agent Refunds`."""
    sentence = f"{_PAST_TENSE.get(verb, 'Changed')} the {kind or 'resource'} {Masker().text(title)}"
    return cards.clip(sentence, HEADLINE_CHARACTERS)


def compare(old: Json, new: Json, resource: str, names: Mapping[str, str] | None = None) -> list[FieldDiff]:
    """Return the fields in which two sides of a resource differ, with their credentials masked.

    `resource` is the resource's full name, and a side on which it doesn't exist is `{}`. `names` maps
    resource names, either full or within the app, to the display names to show in their place.
    """
    return _compare(old, new, resource, _namer(names or {}, resource))


def compare_resources(
    old: Iterable[Json], new: Iterable[Json], names: Mapping[str, str] | None = None
) -> list[ResourceDiff]:
    """Compare two sets of one app's resources, such as two versions, and return those that differ.

    Resources are matched by their `name`. References to them show their own display names, so `names` is
    needed only for resources that neither set holds.
    """
    before = {path_of(each["name"]): each for each in old}
    after = {path_of(each["name"]): each for each in new}
    latest = before | after
    if not latest:
        return []
    titles = {path: each["displayName"] for path, each in latest.items() if each.get("displayName")}
    any_full_name = next(iter(latest.values()))["name"]  # this only tells `_namer` which app it is
    namer = _namer({**(names or {}), **titles}, any_full_name)
    found = []
    for path, resource in latest.items():
        if path not in before:
            verb = "create"
        elif path not in after:
            verb = "delete"
        else:
            verb = "update"
        fields = _compare(before.get(path, {}), after.get(path, {}), resource["name"], namer)
        if fields or verb != "update":
            kind = "app"
            if "/" in path:
                collection = path.split("/")[-2]
                kind = key_in_words(collection).removesuffix("s")  # "tools" gives "tool"
            resource_id = path.rpartition("/")[2]
            title = titles.get(path, resource_id) if path else ""
            found.append(ResourceDiff(path, verb, headline(verb, kind, title), tuple(fields)))
    return found


def references(old: Json, new: Json, resource: str) -> set[str]:
    """Return the paths of the resources that the changed fields refer to."""
    found = set()

    def note(text: str) -> str:
        if path := _path_in_app(text, resource):
            found.add("/".join(path.split("/")[:2]))  # toolsets/ID/tools/NAME counts as toolsets/ID
        return text

    _map_texts(list(_changed_fields(old, new, resource)), note)  # only to visit each string
    return found


def _compare(old: Json, new: Json, resource: str, namer: Namer) -> list[FieldDiff]:
    """Mask and compare each changed top-level field. `namer` turns references into display names."""
    before, after = _changed_fields(old, new, resource)
    masker = Masker()
    fields = []
    for key in before | after:
        if field := compare_long_prose(key, before.get(key), after.get(key)):
            fields.append(field)
            continue
        masked_old = masker.resource({key: before[key]} if key in before else {})
        masked_new = masker.resource({key: after[key]} if key in after else {})
        differences = field_diffs(masked_old, masked_new, namer)
        if not differences:  # masking has made different values look equal
            differences = [FieldDiff((key,), key_in_words(key), note="A hidden value changed.")]
        fields += differences
    return fields


def _changed_fields(old: Json, new: Json, resource: str) -> tuple[Json, Json]:
    """Return both sides with only the top-level fields that people can set and that differ."""
    ignored = set_by_google(resource)
    respell = partial(_respelt, resource=resource)
    before, after = (
        {key: _map_texts(value, respell) for key, value in side.items() if key not in ignored}
        for side in (old, new)
    )
    for key in before | after:
        one, other = before.get(key), after.get(key)
        # `==` takes False for 0, so equal values other than strings are also compared as JSON text.
        if one == other and (isinstance(one, str) or canonical(one) == canonical(other)):
            before.pop(key, None)
            after.pop(key, None)
    return before, after


def _map_texts(value: object, change: Callable[[str], str]) -> object:
    """Return a copy of a JSON value with `change` applied to each string in it."""
    if isinstance(value, dict):
        return {key: _map_texts(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _app_of(resource: str) -> str:
    """Return the first six segments of a full name: projects/P/locations/L/apps/A."""
    return "/".join(resource.split("/")[:6])


def _path_in_app(text: str, resource: str) -> str:
    """Return the path that `text` refers to, or "" if it isn't a reference into `resource`'s app."""
    is_reference = text.startswith("projects/") and " " not in text and app_among([_app_of(resource)], text)
    return path_of(text) if is_reference else ""


def _respelt(text: str, resource: str) -> str:
    """Give a reference one spelling, since Google names a project sometimes by id and sometimes by number."""
    path = _path_in_app(text, resource)
    return f"{_app_of(resource)}/{path}" if path else text


def _namer(names: Mapping[str, str], resource: str) -> Namer:
    """Return a function that turns a reference into a display name, and leaves other text unchanged.

    A display name that several resources share is followed by the path, to tell them apart.
    """
    masker = Masker()
    titles = {path_of(name): masker.text(title) for name, title in names.items() if title}
    uses = Counter(titles.values())

    def name(text: str) -> str:
        path = _path_in_app(text, resource)
        if not path:
            return text
        parts = path.split("/")
        top_resource = "/".join(parts[:2])  # for toolsets/ID/tools/NAME, this is the toolset
        if top_resource not in titles:
            return path
        title = (
            titles[top_resource]
            if uses[titles[top_resource]] == 1
            else f"{titles[top_resource]} ({top_resource})"
        )
        if len(parts) == 3:  # a collection, such as toolsets/ID/tools, and not a resource
            return path
        return LABEL_SEPARATOR.join([title, *parts[3:]])

    return name
