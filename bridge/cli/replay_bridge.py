"""The bridge that `chat-bridge replay` starts in a process of its own. Don't run it by hand."""

import os
import sys

from bridge.recording.replay_server import serve
from bridge.web.application import create_app

if __name__ == "__main__":
    if not os.environ.get("BRIDGE_GOOGLE_ENDPOINT"):
        sys.exit("This bridge runs only against the sandbox. Use chat-bridge replay.")
    serve(
        create_app,
        port=int(os.environ["PORT"]),
        start_time=float(os.environ["REPLAY_TIME"]),
        key=os.environ["REPLAY_KEY"],
    )
