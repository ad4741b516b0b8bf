"""The worker's memory, as the platform sees it."""

import re
import sys
from pathlib import Path

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import named_space


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_three_15_mb_events_at_once_are_answered_in_little_memory(harness):
    pid = harness.bridge._process.pid
    worker = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]

    def peak_megabytes():
        return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{worker}/status").read_text())[1]) / 1024

    before, bulk = peak_megabytes(), "😀" + "a" * 15_000_000
    for _ in range(3):
        harness.assistant.queue(Script().tool("get_app", response={"a": bulk}).say("Done."))
    harness.deliver_at_once(*(harness.events.message("Hello", space=named_space(name)) for name in "ABC"))
    harness.settle()
    assert [message.readable for message in harness.chat.app_messages()] == ["Done."] * 3
    assert peak_megabytes() - before < 40
