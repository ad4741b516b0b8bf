"""Measures a real server that reports a small change while a colleague keeps saving a huge instruction."""

import math
import threading
import time

from benchmarks.deployed import Deployed, Site
from benchmarks.report import Figure, table
from benchmarks.stage import wait
from bridge.sandbox.assistant import Script
from bridge.sandbox.base.wire import Json
from bridge.sandbox.events import ALEX, named_space
from tests.api.button_scenes import action_of
from tests.scenes import read

MAX_MEGABYTES = 220
MAX_WEBHOOK_SECONDS = 1
INSTRUCTION_BYTES = 1_000_000
_SAVING_SECONDS = 6  # the turn lasts this long, and the saves are spread over it
_PATIENCE = 30
_NEW_TIMEOUT = "17s"


def measure(site: Site) -> str:
    """Run this part, and return its table as Markdown."""
    return table([_play(site, saves) for saves in (30, 60)])


def _play(site: Site, saves: int) -> dict[str, object]:
    with Deployed(site) as bridge:
        harness, app = bridge.harness, bridge.harness.settings["BRIDGE_APP"]
        harness.settings["BRIDGE_APPROVERS"] = ALEX["email"]
        agent, tool = f"{app}/agents/large", f"{app}/tools/lookup"
        harness.studio.seed(
            {"name": agent, "displayName": "Large", "instruction": "x" * INSTRUCTION_BYTES},
            {"name": tool, "clientFunction": {"name": "lookup"}},
        )
        bridge.start()
        change = Script().wait(_SAVING_SECONDS).update(tool, {"timeout": _NEW_TIMEOUT}).say("Done.")
        harness.ask("Raise the timeout.", Script().confirm(tool="update_tool", approved=change))
        approval = _click_on_approve(bridge)

        memory: list[int] = []
        webhooks: list[float] = []
        over = threading.Event()
        probe = threading.Thread(target=_probe, args=(bridge, over, memory, webhooks))
        probe.start()
        try:
            harness.deliver(approval)
            for number in range(saves):
                with harness.sandbox.lock:
                    harness.studio.edit(agent, {"instruction": f"{number} " + "x" * INSTRUCTION_BYTES})
                time.sleep(_SAVING_SECONDS / saves)
            has_diff = wait(lambda: _shows_diff(bridge), _PATIENCE)
        finally:
            over.set()
            probe.join()
    return {
        "Saves": saves,
        "Our diff is shown": Figure(has_diff, "d", at_least=1),
        "Peak memory, MB": Figure(max(memory) / 1e6, at_most=MAX_MEGABYTES),
        "Slowest webhook, ms": Figure(1000 * max(webhooks), at_most=1000 * MAX_WEBHOOK_SECONDS),
    }


def _click_on_approve(bridge: Deployed) -> Json:
    harness = bridge.harness
    with harness.sandbox.lock:
        buttons = ((message, each) for message in harness.chat.app_messages() for each in message.buttons)
        message, button = next(pair for pair in buttons if action_of(pair[1]) == "approve")
        return harness.events.click(message, button["text"])


def _shows_diff(bridge: Deployed) -> bool:
    with bridge.harness.sandbox.lock:
        return _NEW_TIMEOUT in read(*bridge.harness.chat.app_messages())


def _probe(bridge: Deployed, over: threading.Event, memory: list[int], webhooks: list[float]) -> None:
    """Sample the server's memory, and time a /help in another space, until the run is over."""
    harness, token = bridge.harness, bridge.harness.signer.token("addon")
    while not over.wait(0.05):
        memory.append(bridge.resident_bytes())
        with harness.sandbox.lock:
            event = harness.events.message("/help", space=named_space("Elsewhere"))
        began = time.time()
        reply = harness.deliver(event, token=token)
        webhooks.append(time.time() - began if reply.ok else math.inf)
