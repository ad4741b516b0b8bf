"""A stateful, strict fake of the Google Chat API."""

from bridge.sandbox.chat.dialogs import Dialog
from bridge.sandbox.chat.fake import FakeChat
from bridge.sandbox.chat.prompts import Prompt
from bridge.sandbox.chat.state import Content, Message, Space, Stream
from bridge.sandbox.chat.switches import ChatSwitches

__all__ = ["ChatSwitches", "Content", "Dialog", "FakeChat", "Message", "Prompt", "Space", "Stream"]
