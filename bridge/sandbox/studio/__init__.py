"""A fake of the CX Agent Studio API apart from its assistant: resources, changelogs, agent and runs."""

from bridge.sandbox.studio.agent import AgentReply, Said
from bridge.sandbox.studio.changelog import Entry
from bridge.sandbox.studio.fake import FakeStudio, Patch
from bridge.sandbox.studio.runs import Run
from bridge.sandbox.studio.switches import StudioSwitches

__all__ = ["AgentReply", "Entry", "FakeStudio", "Patch", "Run", "Said", "StudioSwitches"]
