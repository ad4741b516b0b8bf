"""Collects the assistant's streamed events into one `Answer`, which holds everything known of its reply.

A turn is one request to the assistant, with its answer. Besides text, an answer has a progress line (such as
"Thinking"), steps (a line for each tool call), the resources that tools returned, and cards. Features, the
bridge's plug-ins, see each event through hooks, and can leave records: values that are stored in the
database. Nothing here writes to Chat.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from bridge.assistant import events
from bridge.assistant.pending import Pending, pending_in
from bridge.base.values import Json
from bridge.chat.cards import Widget, clip
from bridge.turn.changes import Change, change_by, succeeded
from bridge.turn.endings import Ending
from bridge.turn.frame import Frame
from bridge.turn.manuscript import Manuscript
from bridge.turn.resources import Resource, resources_in
from bridge.turn.result_cards import console_card, surface
from bridge.turn.steps import Step, step_for, unwrap

MAX_CHARACTERS = 1_000_000
MAX_RESOURCES = 500
MAX_TITLE_LENGTH = 100
MAX_RECORDS = 50
# Until there is text, a thought's title gets a write of its own only this long after the last write.
TITLE_SECONDS = 5

# The bold first line of one of the model's thoughts, such as **Checking the tools**.
_THOUGHT_TITLE = re.compile(r"\s*\*\*([^\n]{1,200}?)\*\*[ \t]*(?:\n|$)")
# A contract is a document about an agent, which the assistant can draft, revise and publish.
_CONTRACT_PHASES = {"DRAFTING": "Drafting the agent's contract", "REVISING": "Revising the agent's contract"}


@dataclass(frozen=True)
class Remark:
    """A note of the bridge's own, which is shown under the answer."""

    text: str
    transient: bool = False  # the note is about a temporary failure, so a retry may work


Arrival = events.Content | Remark


class AnswerHooks(Protocol):
    """The two callbacks through which a feature can add to an answer."""

    @property
    def fold(self) -> Callable[["Answer", Arrival], None] | None:
        """The function to call with each event, before the event is applied to the answer."""

    @property
    def finish(self) -> Callable[["Answer", Ending], None] | None:
        """The function to call once, when the answer ends."""


class Answer:
    """The text, steps, resources and cards that the assistant has sent so far in one turn.

    After a reconnection the assistant sends a snapshot, which repeats the turn from its start and may be
    behind what we already have. Everything but the text is stored under a key, so a snapshot that repeats an
    item adds nothing, and one that omits an item takes nothing away.
    """

    def __init__(self, frame: Frame, hooks: Sequence[AnswerHooks]) -> None:
        self.frame, self._hooks = frame, hooks
        self.scratch: dict[str, Any] = {}  # working data of the features, each under a key of its own
        self.progress = "Thinking"
        self.steps: list[Step] = []
        self.resources: dict[str, Resource] = {}
        self.results: dict[str, list[Widget]] = {}  # the assistant's cards, by their tool call or payload
        self.changes: dict[str, None] = {}  # an ordered set of descriptions of the changes that succeeded
        self.unconfirmed: dict[str, Change] = {}  # changes that have no result yet, by their call's id
        # Groups of widgets that features add to the card below the text.
        self.previews: list[list[Widget]] = []
        self.sources: list[Json] = []  # links to list below the answer
        self.silence = ""  # what to show if the assistant sends no text
        self.remarks: dict[str, Remark] = {}
        self.records: dict[str, Json] = {}  # the records that features have left, by key
        self.unstored: dict[str, Json] = {}  # the records that have not been written to the database yet
        self.contract = ""  # the status of the agent's contract, if the assistant is working on one
        self.title = ""  # the assistant's summary of the request, as a title for the conversation
        self.ending: Ending | None = None
        self.length = 0  # characters of text received, counted again from 0 after each snapshot
        self.last_text_at = 0.0
        self._written_progress = ""  # the progress line that the last write to Chat carried
        self._written_at = 0.0
        self._has_shown_thought = False
        self._calls: dict[str, tuple[events.ToolCall | None, Step | None]] = {}  # by the call's id
        self._cards: dict[str, Json] = {}  # the arguments that each card in `results` was drawn from
        self._chunks: list[str] = []
        self._earlier = ""  # the text that we had before the latest snapshot
        self._unrendered: list[str] = []  # text that has not been passed to the manuscript yet
        self._manuscript = Manuscript()

    @property
    def manuscript(self) -> Manuscript:
        """The text as rendered Markdown.

        It is rendered on demand, so that the chunks that arrive between two writes are parsed together.
        """
        if self._unrendered:
            self._manuscript.extend("".join(self._unrendered))
            self._unrendered.clear()
        return self._manuscript

    @property
    def _missing_characters(self) -> int:
        """How many characters of the text that we had before the latest snapshot have not come again yet."""
        return max(0, len(self._earlier) - self.length)

    def fold(self, content: Arrival, now: float) -> None:
        """Apply one event from the assistant, or one remark, to the answer. After its end, do nothing."""
        if self.ending:
            return
        for hooks in self._hooks:
            if hooks.fold:
                hooks.fold(self, content)
        match content:
            case events.Text(text=text) if text:
                if len(text) > self._missing_characters:
                    self.progress = "Writing the answer"
                    self.last_text_at = now
                self._add_text(text)
            case events.Thought(text=text):
                title = _THOUGHT_TITLE.match(text)
                if title and self._has_time_for_thought(now):
                    self.progress = title[1]
                    self._has_shown_thought = True
            case events.Status(code=0, message=note) if note.strip():  # code 0 means that it is no error
                self.progress = note
            case events.TurnMetadata():
                self._add_metadata(content)
            case events.ToolCall():
                self._add_call(content)
            case events.ToolResponse():
                self._add_response(content)
            case events.UiEvent():
                if widgets := surface(content):
                    self.results[content.json_payload] = widgets
            case events.Checkpoint(user_intent=intent):
                self.title = clip(intent, MAX_TITLE_LENGTH) or self.title
            case Remark(text=text):
                self.remarks[text] = content
            case events.Snapshot():
                self._replace_with(content, now)

    def note_write(self, now: float) -> None:
        """Note that a write to Chat has just carried the current progress line."""
        self._written_progress, self._written_at = self.progress, now

    def _has_time_for_thought(self, now: float) -> bool:
        """Return whether to show the title of one of the model's thoughts as the progress line.

        Chat allows about one write a second, and the first text can follow a thought at any moment. So a
        write just for the title could delay that text. A title is shown only if text has already begun, a
        write is due anyway, it is the turn's first title, or nothing has been written for a while. Otherwise
        it is dropped, since showing it later would be even more likely to delay the text.
        """
        shares_a_write = self.progress != self._written_progress  # a write is due anyway
        if self.length or shares_a_write or not self._has_shown_thought:
            return True
        return now - self._written_at >= TITLE_SECONDS

    def end(self, ending: Ending) -> None:
        """Mark the answer as ended, and finish its text and cards. Only the first ending counts."""
        if self.ending:
            return
        # The final text is shorter than the text from before the latest snapshot, so drop the excess.
        if self._missing_characters and ending is Ending.ANSWERED:
            self._render_afresh()
        self.ending = ending
        if ending.complete:
            text = "".join(self._chunks)  # redraw the cards without table rows that the text repeats
            self.results |= {key: console_card(card, text) for key, card in self._cards.items()}
        for hooks in self._hooks:
            if hooks.finish:
                hooks.finish(self, ending)
        self.manuscript.finish(cut_short=not ending.complete)

    def leave_record(self, key: str, value: Json) -> None:
        """Queue a feature's value to be stored as a record. A later value with the same key replaces it."""
        has_room = key in self.records or len(self.records) < MAX_RECORDS
        if has_room and self.records.get(key) != value:
            self.records[key] = self.unstored[key] = value

    def explain_silence(self, kind: str, words: str) -> None:
        """Set the words to show if the answer has no text, provided that it has a record of that kind."""
        if not self.silence and any(value["kind"] == kind for value in self.records.values()):
            self.silence = words

    def append(self, markdown: str, ending: Ending) -> None:
        """Add Markdown of our own after the assistant's text, closing any block that the text left open."""
        self.manuscript.close_blocks(cut_short=not ending.complete)
        self._unrendered.append(markdown)

    def pending_in(self, response: events.ToolResponse) -> list[Pending]:
        """Return the background operations that a tool's response says are still running."""
        call, _ = self._calls.get(response.id, (None, None))
        tool = response.tool
        if call:
            tool, _ = unwrap(call)  # the tool that really ran, if the call went through a wrapper
        return pending_in(response.response or {}, tool)

    def _replace_with(self, snapshot: events.Snapshot, now: float) -> None:
        """Apply a snapshot, which repeats the turn from its start."""
        # The previous snapshot may not have caught up yet, so keep the older text that it has not repeated.
        not_repeated = self._earlier[self.length :]
        self._earlier = "".join(self._chunks) + not_repeated
        self._chunks = []
        self.length = 0
        progress = self.progress
        characters_before, calls_before = len(self._earlier), len(self._calls)
        for inner in snapshot.contents:
            self.fold(inner, now)
        characters_now = self.length + self._missing_characters
        added_nothing = characters_now == characters_before and len(self._calls) == calls_before
        if added_nothing and (characters_before or calls_before):
            self.progress = progress  # the snapshot's thoughts are older than the progress line

    def _add_metadata(self, metadata: events.TurnMetadata) -> None:
        self.progress = _CONTRACT_PHASES.get(metadata.contract_streaming_phase, self.progress)
        if metadata.contract_finalized:
            self.progress = "Publishing the agent's contract"
            self.contract = "Published"
        elif metadata.contract_draft_complete:
            self.contract = self.contract or "Draft ready for review"

    def _add_text(self, text: str) -> None:
        """Add a chunk of text. If it contradicts what we had before a snapshot, render everything again."""
        fits = text[: MAX_CHARACTERS - self.length]
        # The text that stood at this position before the latest snapshot. It is already rendered.
        known = self._earlier[self.length : self.length + len(fits)]
        self._chunks.append(fits)
        self.length += len(fits)
        if not fits.startswith(known):
            self._render_afresh()
        elif new := fits[len(known) :]:
            self._unrendered.append(new)
        if len(fits) < len(text):
            self.end(Ending.TOO_LONG)

    def _render_afresh(self) -> None:
        """Discard the rendered text, so that the current chunks are rendered again from the start."""
        self._earlier = ""
        self._manuscript = Manuscript()
        self._unrendered = list(self._chunks)

    def _add_call(self, call: events.ToolCall) -> None:
        """Record a tool call's step, and any card that it draws or change that it attempts."""
        key = call.id or repr(call)
        if key in self._calls:
            return
        step = step_for(call, self.resources)
        self._calls[key] = (call, step)
        if step:
            self.progress = step.title
            if not self.steps or self.steps[-1] != step:
                self.steps.append(step)
        tool, arguments = unwrap(call)
        if tool == "render_console_card":
            self.results[key] = console_card(arguments)
            self._cards[key] = arguments
        if change := change_by(call, self.resources):
            self.unconfirmed[key] = change

    def _add_response(self, response: events.ToolResponse) -> None:
        """Record a tool's result: whether its call failed or made its change, and the resources in it."""
        result = response.response or {}
        pending = self.pending_in(response)
        _, step = self._calls.get(response.id, (None, None))
        # Drop the call's arguments, which can be large, but keep its id to recognise a repeat.
        if response.id:
            self._calls[response.id] = (None, None)
        change = self.unconfirmed.get(response.id)
        outcome = succeeded(result) if change else None  # None also if the result doesn't say
        if outcome is False or result.get("error") or result.get("status") == "error":
            for by_call in (self.results, self._cards, self.unconfirmed):
                by_call.pop(response.id, None)
            if step:
                self.steps.append(step.failed())
            return
        if change and outcome and not pending:
            description = change.made(result)
            self.changes[description] = None
            del self.unconfirmed[response.id]
        for resource in resources_in(result):
            if len(self.resources) < MAX_RESOURCES:
                self.resources.setdefault(resource.name, resource)
