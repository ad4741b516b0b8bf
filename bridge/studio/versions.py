"""Models the versions of a CX Agent Studio app.

The draft is the app's editable state. A version is a saved snapshot of the draft's resources, and a
deployment serves one version to customers.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from bridge.base.memory import Claim
from bridge.base.values import Json
from bridge.base.wire import Wire, read_as
from bridge.studio.resources import Entry, Named, path_of

DRAFT = "-"  # a deployment that serves the draft has this in place of a version's id
SNAPSHOT_COLLECTIONS = ("agents", "tools", "toolsets", "guardrails", "examples")


def version_id(name: str) -> str:
    """Return the id at the end of a version's name. Unlike the whole name, it has only one spelling."""
    return name.rpartition("/")[2]


def versions_in(entry: Entry) -> tuple[str | None, str | None]:
    """Return the ids of the versions that a deployment served before and after a changelog entry.

    None means that the entry doesn't say. A deployment that was only just created served "" before.
    """
    old = _version_served(entry.original_resource)
    new = _version_served(entry.new_resource)
    if entry.verb == "create":
        old = ""
    return old, new


def _version_served(deployment: Json | None) -> str | None:
    if not deployment or not deployment.get("appVersion"):
        return None
    return version_id(deployment["appVersion"])


class AppVersion(Wire):
    """A version without its snapshot."""

    name: str
    display_name: str = ""
    create_time: datetime = datetime.fromtimestamp(0, UTC)

    @property
    def id(self) -> str:
        return version_id(self.name)

    @property
    def title(self) -> str:
        return self.display_name or self.id


@dataclass(frozen=True)
class AppSnapshot:
    """The app and each of its resources, as Google sent them. Evaluations and data stores aren't included."""

    resources: tuple[Json, ...]

    def named(self, collection: str) -> Iterator[Named]:
        """Return the resources in one collection, such as `tools`."""
        found = (each for each in self.resources if path_of(each["name"]).startswith(f"{collection}/"))
        return (read_as(Named, each) for each in found)


def read_claimed(claim: Claim, chunks: Iterable[bytes]) -> Json:
    """Parse a large reply, and count it against the process's memory as it arrives. Raises TooLarge."""
    content = bytearray()
    for chunk in chunks:
        claim.add(2 * len(chunk))  # the bytes, and what they are parsed into
        content += chunk
    return dict(json.loads(content))


def real_calls(tools: Iterable[Named], toolsets: Iterable[Named], agents: Iterable[Named]) -> list[str]:
    """Return a warning for each tool, toolset or agent through which a test could reach a real system.

    Tests run with fakes (stubs) turned on, but that only covers the tools that have one. Client and system
    tools reach nothing outside, so they are safe.
    """
    found = [
        f"The tool {tool.title} has no fake."
        for tool in tools
        if not (tool.client_function or tool.system_tool or tool.tool_fake_config.enable_fake_mode)
    ]
    found += [f"The toolset {toolset.title} may be called." for toolset in toolsets]
    remote = (agent for agent in agents if agent.remote_dialogflow_agent or agent.remote_a2a_agent)
    return found + [f"The agent {agent.title} runs elsewhere." for agent in remote]
