"""Records real conversations as test fixtures, and replays them against a bridge with a simulated clock.

When BRIDGE_RECORD names a folder, `recorder` listens to Chat's events and Google's replies, `disguise`
removes secrets and personal names, and `folder` writes the files. `chat-bridge replay` plays a recording
against `replay_server`, whose time is kept by `clock`.
"""

from bridge.recording.disguise import Disguise, folder_key
from bridge.recording.recorder import Recorder

__all__ = ["Disguise", "Recorder", "folder_key"]
