"""Provides the pytest fixtures that run a real bridge against the fakes of Google's services.

pytest loads this plugin in every run, so the sandbox is imported only when a fixture is used.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from bridge.sandbox.plugin.conversation import Conversation
    from bridge.sandbox.testbed.harness import Harness

WRITES_PER_SECOND = 20.0  # for both the fake and the bridge, to keep tests short


@pytest.fixture
def harness() -> Iterator["Harness"]:
    """Provide the fakes and a real bridge, which starts with the first event."""
    yield from _running_harness()


@pytest.fixture
def chat_bridge() -> Iterator["Conversation"]:
    """Provide a conversation with a real bridge, and fail the test if the bridge breaks a rule."""
    from bridge.sandbox.plugin.conversation import Conversation

    # This doesn't request the `harness` fixture, because a project may have its own fixture of that name.
    # The loop runs once, and the harness is shut down when it ends.
    for running in _running_harness():
        yield Conversation(running)
        refusals = [f"The sandbox refused {call}" for call in running.refusals]
    if refusals:
        pytest.fail("\n".join(refusals), pytrace=False)


def _running_harness() -> Iterator["Harness"]:
    from bridge.sandbox.chat import ChatSwitches
    from bridge.sandbox.testbed.harness import Harness

    with Harness(ChatSwitches(writes_per_second=WRITES_PER_SECOND)) as running:
        yield running
        # pytest shows this only for a test that failed.
        print(running.output, *running.refusals, sep="\n")
