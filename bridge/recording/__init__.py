"""Records conversations as fixtures, and runs a bridge on a recording's clock to replay them.

When BRIDGE_RECORD names a folder, `recorder` listens to Chat's events and Google's replies, `disguise` takes
the secrets and the names out, and `folder` writes them down. `chat-bridge replay` plays a recording against
`replay_server`, whose time is kept by `clock`.
"""

from bridge.recording.disguise import Disguise, folder_key
from bridge.recording.recorder import Recorder

__all__ = ["Disguise", "Recorder", "folder_key"]
