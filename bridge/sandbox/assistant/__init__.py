"""A fake of CX Agent Studio's assistant, which plays scripted or recorded answers with their timing."""

from bridge.sandbox.assistant.cards import Answer, Card
from bridge.sandbox.assistant.fake import Cancel, FakeAssistant
from bridge.sandbox.assistant.operations import Operation, Report
from bridge.sandbox.assistant.script import Plan, Script, question
from bridge.sandbox.assistant.session import Session
from bridge.sandbox.assistant.stream import EventStream
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.assistant.turn import Turn

__all__ = [
    "Answer",
    "AssistantSwitches",
    "Cancel",
    "Card",
    "EventStream",
    "FakeAssistant",
    "Operation",
    "Plan",
    "Report",
    "Script",
    "Session",
    "Turn",
    "question",
]
