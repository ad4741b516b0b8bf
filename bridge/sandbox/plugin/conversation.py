"""Defines `Conversation`, which the `chat_bridge` fixture gives a test so that it can act as a Chat user."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat import Message, Stream
from bridge.sandbox.chat.forms import Form
from bridge.sandbox.display.transcript import transcript
from bridge.sandbox.events import ALEX, SPACE, thread_of
from bridge.sandbox.replaying.player import Player
from bridge.sandbox.replaying.reading import read_cases
from bridge.sandbox.testbed.harness import Harness
from bridge.sandbox.testbed.process import HarnessError


class Conversation:
    """Sends messages to a real bridge, clicks its buttons, and reads what Chat shows.

    Each action waits until the bridge has no work left, and returns the app's new messages.
    """

    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.settings = harness.settings  # can be changed until the first action starts the bridge
        self.settings.setdefault("BRIDGE_APPROVERS", ALEX["email"])
        self.space = SPACE
        self.thread = ""  # set by the first message; set it to "" to begin another thread
        self._seen: set[str] = set()

    @property
    def messages(self) -> list[Message]:
        """All of the app's messages, as they are now."""
        with self.harness.sandbox.lock:
            return self.harness.chat.app_messages()

    @property
    def text(self) -> str:
        """Everything that the app shows, as text, including cards, steps and sources."""
        return "\n".join(line for message in transcript(self.messages) for line in message)

    def send(
        self,
        text: str,
        *,
        reply: Script | str | None = None,
        user: Json = ALEX,
        files: Mapping[str, bytes] | None = None,
        wait: bool = True,
    ) -> list[Message]:
        """Send a message to the app, and return the app's new messages.

        `reply` is the answer that the fake assistant will give. With `wait=False`, this method returns at
        once, so that the test can stop the answer.
        """
        with self.harness.sandbox.lock:
            uploads = [self.harness.chat.upload(name, content) for name, content in (files or {}).items()]
        event = self.harness.events.message(
            text, space=self.space, thread=self.thread, user=user, attachments=uploads
        )
        self.thread = thread_of(event)
        return self._act(event, reply, wait)

    def click(
        self,
        label: str,
        *,
        reply: Script | str | None = None,
        user: Json = ALEX,
        form: Form | None = None,
        wait: bool = True,
    ) -> list[Message]:
        """Click the newest button with this label. `form` has values for the inputs of its card."""
        message = self._message_with_button(label, user)
        if message is None:
            raise HarnessError(f"{user['displayName']} sees no button {label!r}. Chat shows:\n{self.text}")
        return self._act(self.harness.events.click(message, label, user=user, form=form), reply, wait)

    def stop(self) -> list[Message]:
        """Wait for an answer in progress, and press Stop.

        A streamed answer has Chat's own Stop button, which is pressed once text shows. Otherwise the app's
        Stop button is clicked.
        """
        chat = self.harness.chat

        def find_stoppable() -> Stream | Message | None:
            for stream in chat.open_streams:
                if stream.text:
                    return stream
            return self._message_with_button("Stop", ALEX)

        answer: Stream | Message = self.harness.wait_for(find_stoppable)
        if isinstance(answer, Message):
            return self.click("Stop")
        return self._act(self.harness.events.stop(answer), reply=None, wait=True)

    def wait_for(self, text: str, timeout: float = 60.0) -> None:
        """Wait until Chat shows this text. Use it for late messages, such as an evaluation's result."""
        self._wait(lambda: text in self.text, timeout)

    def replay(self, path: Path | str, speed: float = math.inf) -> None:
        """Play a recording, and fail unless the expected messages appear. Do nothing else in that test."""
        case, *others = read_cases([Path(path)])
        if others or self.harness.bridges:
            raise HarnessError("A recording needs a bridge of its own: replay one, in a test of its own.")
        if case.expected is None:
            raise HarnessError(
                f"{path} has no expected messages. Add them: chat-bridge replay --update {path}"
            )
        player = Player(case, self.harness, speed)
        player.play()
        if problems := player.problems + case.difference(player.shown):
            raise AssertionError("\n".join([*problems, *player.notes]))

    def _message_with_button(self, label: str, user: Json) -> Message | None:
        visible = (each for each in reversed(self.messages) if each.private_viewer in ("", user["name"]))
        return next((m for m in visible if any(button.get("text") == label for button in m.buttons)), None)

    def _act(self, event: Json, reply: Script | str | None, wait: bool) -> list[Message]:
        """Queue the assistant's reply and deliver the event. With `wait`, return the app's new messages."""
        if reply is not None:
            with self.harness.sandbox.lock:
                self.harness.assistant.queue(Script().say(reply) if isinstance(reply, str) else reply)
        response = self.harness.deliver(event)
        if response.status_code != 200:
            raise HarnessError(f"The bridge answered {response.status_code}: {response.text}")
        if not wait:
            return []
        self._wait(self.harness.at_rest)
        new_messages = [message for message in self.messages if message.name not in self._seen]
        self._seen |= {message.name for message in new_messages}
        return new_messages

    def _wait(self, condition: Callable[[], bool], timeout: float = 60.0) -> None:
        try:
            self.harness.wait_for(condition, timeout)
        except HarnessError as error:
            raise HarnessError(f"{error}\nChat shows:\n{self.text}") from None
