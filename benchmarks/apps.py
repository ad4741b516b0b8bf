"""Generates an app of a given size in the sandbox, with its change history and its saved versions.

The usual size follows the three agents in Google's fsi-gecx-bundle and cxas-scrapi repositories. They have 2
to 4 agents of 4 to 22 kB, up to 12 tools of 2 to 4 kB, a toolset of 11 to 54 kB, 2 guardrails and up to 3
evaluations. They don't say how many versions an app has, so that number is our guess.

The tools get the toolset's bytes, since a toolset would put a warning before every test and release.
"""

import random

from benchmarks.workloads import sentence
from bridge.sandbox.base.wire import Json
from bridge.sandbox.studio.fake import FakeStudio

USUAL, TENFOLD = 1, 10

_AGENTS, _TOOLS, _GUARDRAILS, _EVALUATIONS, _VERSIONS = 4, 12, 2, 3, 3
_INSTRUCTION_BYTES, _TOOL_BYTES, _GUARDRAIL_BYTES = 10_000, 4_500, 600


def fill(studio: FakeStudio, app: str, scale: int) -> None:
    """Give the app `scale` times the usual number of each kind of resource."""
    chance = random.Random(0)

    def create(collection: str, number: int, fields: Json) -> None:
        name = f"{collection}_{number}"
        studio.create({"name": f"{app}/{collection}/{name}", "displayName": name} | fields)

    for number in range(_AGENTS * scale):
        create("agents", number, {"instruction": _lines(chance, _INSTRUCTION_BYTES)})
    for number in range(_TOOLS * scale):
        function = {"name": f"tools_{number}", "description": _lines(chance, _TOOL_BYTES)}
        create("tools", number, {"clientFunction": function})
    for number in range(_GUARDRAILS * scale):
        create("guardrails", number, {"description": _lines(chance, _GUARDRAIL_BYTES)})
    for number in range(_EVALUATIONS * scale):
        create("evaluations", number, {})
    for number in range(_VERSIONS * scale):
        studio.edit(f"{app}/agents/agents_0", {"description": f"Revision {number}"})
        studio.save_version(app, f"Revision {number}")


def revise(studio: FakeStudio, app: str, scale: int) -> None:
    """Change one line in the instruction of every second agent, as a colleague might between releases."""
    for number in range(0, _AGENTS * scale, 2):
        name = f"{app}/agents/agents_{number}"
        lines = (studio.resource(name) or {})["instruction"].splitlines()
        lines[len(lines) // 2] = "Always confirm the order number first."
        studio.edit(name, {"instruction": "\n".join(lines)})


def _lines(chance: random.Random, size: int) -> str:
    text = ""
    while len(text) < size:
        text += sentence(chance) + "\n"
    return text
