"""Finds the agents, tools and other resources of an app in the results of the assistant's tool calls.

When the answer mentions one of these, the mention becomes a Chat citation (see citations.py).
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bridge.assistant.names import console_url
from bridge.base.values import Json
from bridge.chat import cards

MAX_TITLE_LENGTH = 100
MAX_DESCRIPTION_LENGTH = 200

# An app's name, then any number of /collection/id pairs. The group `collection` is the last pair's.
RESOURCE_NAME = re.compile(
    r"(?P<app>projects/[\w.:-]{1,100}/locations/[\w-]{1,40}/apps/[\w-]{1,128})"
    r"(?:/(?P<collection>[A-Za-z]{1,40})/[\w.-]{1,128})*",
    re.ASCII,
)


@dataclass(frozen=True)
class Resource:
    """A part of an app, such as an agent or a tool, that appeared in a tool's result."""

    name: str
    app: str
    kind: str
    title: str
    description: str

    @cached_property
    def citation_id(self) -> str:
        """The id that links a citation tag in the text to this resource's citation."""
        # Derived from the name, so that a process that resumes the answer after a crash writes the same text.
        return "c" + hashlib.sha256(self.name.encode()).hexdigest()[:8]

    @cached_property
    def citation(self) -> Json:
        """The citation, in the form that Chat takes."""
        # No link to a single agent or tool is documented, so each leads to its app.
        footer = f"{self.kind.capitalize()} in CX Agent Studio"
        source = cards.source(self.title, console_url(self.app), snippet=self.description, footer=footer)
        return {"id": self.citation_id, "citedSources": [source]}

    @cached_property
    def citation_size(self) -> int:
        """How many bytes the citation adds to a message."""
        return cards.size({"citation": self.citation})


def readable_id(name: str) -> str:
    """Return the last segment of a resource's name, or "" if it is a generated UUID."""
    last = name.rpartition("/")[2]
    is_uuid = re.match(r"[0-9a-f]{8}-[0-9a-f]{4}", last)
    return "" if is_uuid else last


def words(identifier: str) -> str:
    """Split an identifier into words: `evaluationRuns` and `evaluation_runs` both give `evaluation runs`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]+", " ", identifier).strip().lower()


def resources_in(result: object, depth: int = 6) -> Iterator[Resource]:
    """Yield every resource that has a name and a display name in a tool's result, down to that depth."""
    if isinstance(result, dict):
        name = result.get("name")
        title = result.get("displayName") or result.get("display_name")
        match = RESOURCE_NAME.fullmatch(name) if isinstance(name, str) else None
        if match and isinstance(title, str) and title.strip():
            kind = words(match["collection"] or "app").removesuffix("s")
            yield Resource(
                name=match[0],
                app=match["app"],
                kind=kind,
                title=cards.clip(title, MAX_TITLE_LENGTH),
                description=_description(result),
            )
        result = list(result.values())  # so that the loop below searches the object's values
    if isinstance(result, list) and depth > 0:
        for item in result:
            yield from resources_in(item, depth - 1)


def _description(resource: Json) -> str:
    # A tool keeps its description one level down, under its type, such as `pythonFunction`.
    for holder in (resource, *resource.values()):
        if isinstance(holder, dict) and isinstance(holder.get("description"), str):
            return cards.clip(holder["description"], MAX_DESCRIPTION_LENGTH)
    return ""
