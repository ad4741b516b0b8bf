"""Describes each of the assistant's tool calls as a step: a line such as "Reading the agent".

Steps are shown with the answer in Chat. Raw arguments and results never appear in them.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bridge.assistant.events import ToolCall
from bridge.chat.cards import clip
from bridge.turn.resources import RESOURCE_NAME, Resource, readable_id, words

MAX_TOOL_NAME_LENGTH = 80
MAX_DESCRIPTION_LENGTH = 160
MAIN_AGENT = "ces_coding_agent"  # the assistant itself, as opposed to its sub-agents
# Tools that the assistant uses for its own purposes. They get no step.
HOUSEKEEPING = re.compile(r"get_tool_schema|render_console_card|\w+_journal")

# `call_kestrel_tool` is the assistant's wrapper for calling another tool by name.
_TITLES = {
    "get_app": "Reading the app",
    "update_app": "Updating the app",
    "list_apps": "Reading the project's apps",
    "list_evaluation_metadata": "Reading the app's evaluations",
    "get_condensed_evaluation_run": "Reading the evaluation results",
    "run_evaluation": "Starting an evaluation",
    "run_kestrel_python": "Running a script",
    "call_kestrel_tool": "Using a tool",
}
_VERBS = {
    "list": "Reading the app's",
    "get": "Reading the",
    "read": "Reading the",
    "search": "Searching the",
    "create": "Creating the",
    "update": "Updating the",
    "delete": "Deleting the",
    "run": "Running the",
    "export": "Exporting the",
    "import": "Importing the",
    "deploy": "Deploying the",
    "publish": "Publishing the",
}


@dataclass(frozen=True)
class Step:
    """One thing that the assistant did, such as "Reading the agent"."""

    title: str
    description: str = ""

    def failed(self) -> "Step":
        """Return a step that reports this step's failure."""
        return Step(f"Failed: {self.title[0].lower()}{self.title[1:]}", self.description)


def unwrap(call: ToolCall) -> tuple[str, dict[str, Any]]:
    """Return the tool that really runs and its arguments, looking inside a `call_kestrel_tool` call."""
    args = call.args or {}
    if call.tool == "call_kestrel_tool" and isinstance(args.get("tool_name"), str):
        inner = args.get("arguments")
        return args["tool_name"], (inner if isinstance(inner, dict) else {})
    return call.tool.rpartition("/")[2], args


def describe(tool: str) -> str:
    """Return a step's title for a tool's name."""
    verb, _, thing = words(clip(tool, MAX_TOOL_NAME_LENGTH)).partition(" ")
    if tool in _TITLES:
        return _TITLES[tool]
    if verb in _VERBS and thing:
        return f"{_VERBS[verb]} {thing}"
    return f"Using {verb or 'a tool'} {thing}".strip()


def step_for(call: ToolCall, known: Mapping[str, Resource]) -> Step | None:
    """Return the step that describes a call, or None for the assistant's own housekeeping."""
    tool, args = unwrap(call)
    if HOUSEKEEPING.fullmatch(tool):
        return None
    details = [subject_of(args, known)]
    if call.agent_name not in ("", MAIN_AGENT):
        details.append(f"by the {words(call.agent_name).removeprefix('ces ')}")
    return Step(describe(tool), clip(", ".join(filter(None, details)), MAX_DESCRIPTION_LENGTH))


def subject_of(args: dict[str, Any], known: Mapping[str, Resource]) -> str:
    """Return the name by which people know the resource that a call is about, or "" if there is none.

    `known` holds the resources that tools have returned so far, by their resource names.
    """
    # Look in the arguments, and in any object among them. The longest resource name is the most specific.
    holders = [*(value for value in args.values() if isinstance(value, dict)), args]
    values = [value for holder in holders for value in holder.values()]
    names = [value for value in values if isinstance(value, str) and RESOURCE_NAME.fullmatch(value)]
    name = max(names, key=len, default="")
    # An app is usually only the parent of the resource that is being created, so it is tried later.
    if name in known and known[name].kind != "app":
        return known[name].title
    for holder in holders:
        title = holder.get("displayName") or holder.get("display_name")
        if isinstance(title, str):
            return title
    if name in known:
        return known[name].title
    return readable_id(name)
