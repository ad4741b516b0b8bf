"""Injects the failures that a person can switch on in the demo's page, to see how the bridge recovers.

"throttle" refuses some writes to Chat with a 429. "expire" ends a streaming message early. "lose" drops the
reply to a write. "handoff" closes the assistant's connection, as when its server restarts.
"""

from collections.abc import Callable

from bridge.sandbox.assistant.script import Break
from bridge.sandbox.base.service import LOST_REPLY, Fault
from bridge.sandbox.base.wire import Request
from bridge.sandbox.serving.server import Sandbox

THROTTLE_EVERY = 3  # every third write gets a 429


class Faults:
    """Injects the faults that are switched on (`armed`) when the bridge writes to Chat.

    The 429s go on until they are switched off. Each other fault happens once, in the middle of an answer.
    """

    def __init__(self, sandbox: Sandbox, note: Callable[[str], None]) -> None:
        self.armed = dict.fromkeys(("throttle", "expire", "lose", "handoff"), False)
        self._sandbox = sandbox
        self._note = note  # adds a line to the page's timeline
        self._writes = 0
        sandbox.chat.fault = self._before_call

    def _before_call(self, method: str, request: Request) -> Fault | None:
        """Return the failure for a call to Chat, or None to let the call through."""
        if request.method == "GET":
            return None
        self._writes += 1
        if self.armed["throttle"] and self._writes % THROTTLE_EVERY == 0:
            return Fault(429)
        chat = self._sandbox.chat
        # The other faults wait for a write that extends an answer: to a stream with text, or a message patch.
        streams_with_text = (each for each in chat.open_streams if each.text)
        stream = next((each for each in streams_with_text if f"{each.name}:" in request.path), None)
        if not stream and method != "messages.patch":
            return None
        # The assistant's answer (turn) that is in progress, if the bridge is connected to it.
        turns = self._sandbox.assistant.turns
        running = next((turn for turn in turns if turn.ending is None and turn.clients), None)
        if running and self._fires("handoff", "The assistant handed the turn to another server"):
            running.interrupt(Break("handoff"))
        if stream and self._fires("expire", "Chat let the stream expire early"):
            chat.end_stream(stream.name)
            return None
        if self._fires("lose", "Chat applied that write, and its reply was lost"):
            return LOST_REPLY
        return None

    def _fires(self, fault: str, note: str) -> bool:
        """Return whether a fault is armed. If so, disarm it and add the note to the timeline."""
        if not self.armed[fault]:
            return False
        self.armed[fault] = False
        self._note(note)
        return True
