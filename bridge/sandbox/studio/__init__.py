"""A fake of CX Agent Studio beyond its assistant: an app's resources, and what happens to them."""

from bridge.sandbox.studio.changelog import Entry
from bridge.sandbox.studio.fake import FakeStudio, Patch
from bridge.sandbox.studio.switches import StudioSwitches

__all__ = ["Entry", "FakeStudio", "Patch", "StudioSwitches"]
