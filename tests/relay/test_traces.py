"""Every log line of a turn carries the trace of the request that brought its question."""

import pytest

from bridge.base.logs import TRACE_KEY, current_trace, trace_in
from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import thread_of
from tests.story import flowing, wait_for_text

pytestmark = pytest.mark.both_wakers

FIRST, SECOND = "4bf92f3577b34da6a3ce929d0e0e4736", "105445aa7843bc8bf206b12000100000"


@pytest.mark.parametrize(
    ("headers", "trace"),
    [
        ({"traceparent": f"00-{FIRST}-00f067aa0ba902b7-01"}, FIRST),
        ({"X-Cloud-Trace-Context": f"{SECOND}/1;o=1"}, SECOND),
        ({"X-Cloud-Trace-Context": SECOND.upper()}, SECOND),
        ({"traceparent": f"00-{FIRST}-00f067aa0ba902b7-01", "X-Cloud-Trace-Context": SECOND}, FIRST),
        ({"traceparent": "nonsense", "X-Cloud-Trace-Context": f"{SECOND}/1"}, SECOND),
        ({"traceparent": f"00-{'0' * 32}-00f067aa0ba902b7-01"}, ""),
        ({"traceparent": f"ff-{FIRST}-00f067aa0ba902b7-01"}, ""),
        ({"traceparent": f"00-{FIRST[:-1]}-00f067aa0ba902b7-01"}, ""),
        ({"X-Cloud-Trace-Context": f'{SECOND}", "severity": "ERROR'}, ""),
        ({}, ""),
    ],
)
def test_only_a_well_formed_header_gives_a_trace(headers, trace):
    assert trace_in(headers.get) == trace


def ask_with_trace(world, trace, script, **where):
    """The simulation has no HTTP layer, so this sets the trace as the route does."""
    handler = world.process.handler
    handle = handler.handle
    handler.handle = lambda event: (current_trace.set(trace), handle(event))[1]
    event = world.ask(script, **where)
    handler.handle = handle
    return event


def test_the_trace_follows_a_turn_through_failures_a_takeover_and_a_stop(world, logs):
    ask_with_trace(world, FIRST, flowing(400, 60).cut(at=3))
    wait_for_text(world)
    world.chat.fault = lambda method, request: Fault(429)
    world.run(5)
    world.chat.fault = None
    world.process.kill()
    world.start()
    world.run(25)
    world.deliver(world.events.stop(world.chat.open_streams[0]))
    world.settle()
    lines = [line for line in logs() if "turn" in line and line["event"] != "stop_stored"]
    expected = {"turn_stored", "turn_started", "assistant_trouble", "write_failed", "turn_resumed"}
    assert {line["event"] for line in lines} >= expected | {"turn_cancelled", "turn_ended"}
    assert {line.get(TRACE_KEY) for line in lines} == {FIRST}


def test_turns_that_one_worker_runs_in_a_row_keep_their_own_traces(world, logs):
    first = ask_with_trace(world, FIRST, Script().wait(5).say("One."))
    thread = thread_of(first)
    ask_with_trace(world, "", Script().say("Two."), thread=thread)
    ask_with_trace(world, SECOND, Script().say("Three."), thread=thread)
    world.settle()
    assert [line.get(TRACE_KEY) for line in logs("turn_ended")] == [FIRST, None, SECOND]
