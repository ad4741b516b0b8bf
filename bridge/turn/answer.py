"""Folds the assistant's events into all that is known of one turn's answer."""

import re
from dataclasses import dataclass

from bridge.assistant import events
from bridge.assistant.pending import pending_in
from bridge.base.transport import Json
from bridge.chat.cards import clip
from bridge.notice.model import Approval, Content, Form, Operation
from bridge.turn.changes import Change, change_by, succeeded
from bridge.turn.documents import Writing, as_markdown
from bridge.turn.endings import Ending
from bridge.turn.manuscript import Manuscript
from bridge.turn.resources import Resource, resources_in
from bridge.turn.result_cards import console_card, surface
from bridge.turn.steps import Step, describe, step_for, unwrap

MOST_CHARACTERS = 1_000_000
MOST_RESOURCES = 500
MOST_PROMPTS = 50

_THOUGHT_TITLE = re.compile(r"\s*\*\*([^\n]{1,200}?)\*\*[ \t]*(?:\n|$)")
_CONTRACT_PHASES = {"DRAFTING": "Drafting the agent's contract", "REVISING": "Revising the agent's contract"}


@dataclass(frozen=True)
class Aside:
    """Our own remark, for under the answer."""

    text: str
    passing: bool = False  # it tells of a failure that another try may not meet


class Answer:
    """Everything but the text is keyed, so a snapshot that repeats it adds nothing, and one that omits it
    takes nothing away."""

    def __init__(self) -> None:
        self.progress = "Thinking"
        self.steps: list[Step] = []
        self.resources: dict[str, Resource] = {}
        self.results: dict[str, list[Json]] = {}
        self.changes: dict[str, None] = {}
        self.unconfirmed: dict[str, Change] = {}  # by call, until a result settles it
        self.documents: dict[str, Writing] = {}
        self.asides: dict[str, Aside] = {}
        self.prompts: dict[str, Content] = {}  # each becomes a notice
        self.unstored: dict[str, Content] = {}  # the prompts that the loop has yet to store
        self.contract = ""
        self.title = ""
        self.ending: Ending | None = None
        self.length = 0
        self.last_text_at = 0.0
        self._calls: dict[str, tuple[events.ToolCall | None, Step | None]] = {}
        self._cards: dict[str, Json] = {}  # the arguments of those in `results`
        self._questions: dict[events.Question, None] = {}
        self._chunks: list[str] = []
        self._earlier = ""  # the text that we had before a snapshot went back
        self._unrendered: list[str] = []
        self._manuscript = Manuscript()

    @property
    def manuscript(self) -> Manuscript:
        """Rendered on demand, so that chunks which arrive between two writes are parsed together."""
        if self._unrendered:
            self._manuscript.extend("".join(self._unrendered))
            self._unrendered.clear()
        return self._manuscript

    @property
    def _ahead(self) -> int:
        """How much of the earlier text has yet to come again."""
        return max(0, len(self._earlier) - self.length)

    def fold(self, content: events.Content | Aside, now: float) -> None:
        if self.ending:
            return
        match content:
            case events.Text(text=text) if text:
                if len(text) > self._ahead:
                    self.progress, self.last_text_at = "Writing the answer", now
                self._add_text(text)
            case events.Thought(text=text) if title := _THOUGHT_TITLE.match(text):
                self.progress = title[1]
            case events.Status(code=0, message=note) if note.strip():
                self.progress = note
            case events.TurnMetadata():
                self._add_metadata(content)
            case events.ToolCall():
                self._add_call(content)
            case events.ToolResponse():
                self._add_response(content)
            case events.Confirmation(tool=tool, questions=questions):
                asks = questions or not tool or "ask_user" in tool
                prompt = Form(questions, content) if asks else Approval(content, describe(tool))
                self._prompt(f"card {content.confirmation_id}", prompt)
            case events.Questions(questions=questions) if questions:
                self._questions |= dict.fromkeys(questions)
                self._prompt("questions", Form(tuple(self._questions)))
            case events.Artifact():
                self._add_artifact(content)
            case events.UiEvent() if widgets := surface(content):
                self.results[content.json_payload] = widgets
            case events.Checkpoint(user_intent=intent):
                self.title = clip(intent, 100) or self.title
            case Aside(text=text):
                self.asides[text] = content
            case events.Snapshot():
                self._replace_with(content, now)

    def end(self, ending: Ending) -> None:
        if self.ending:
            return
        if self._ahead and ending is Ending.ANSWERED:
            self._render_afresh()
        self.ending = ending
        if ending.complete:
            text = "".join(self._chunks)
            self.results |= {key: console_card(card, text) for key, card in self._cards.items()}
        for writing in self.documents.values():
            if not writing.uri:  # Chat is then the only place where it can be kept
                content = "".join(writing.chunks)
                remark = "was not saved, so here it is:" if content else "was not saved."
                self.manuscript.close_blocks(cut_short=not ending.complete)
                self._unrendered.append(as_markdown(writing.document, content, remark))
        self.manuscript.finish(cut_short=not ending.complete)

    def _replace_with(self, snapshot: events.Snapshot, now: float) -> None:
        self._earlier = "".join(self._chunks) + self._earlier[self.length :]
        self._chunks, self.length = [], 0
        for inner in snapshot.contents:
            if isinstance(inner, events.Artifact) and inner.content_delta:
                self.documents.get(f"document {inner.artifact_id}", Writing()).restart()
        progress, known = self.progress, (self._ahead, len(self._calls))
        for inner in snapshot.contents:
            self.fold(inner, now)
        if any(known) and known == (self.length + self._ahead, len(self._calls)):
            self.progress = progress  # it only repeated older thoughts

    def _prompt(self, key: str, prompt: Content) -> None:
        if self.prompts.get(key) != prompt and (key in self.prompts or len(self.prompts) < MOST_PROMPTS):
            self.prompts[key] = self.unstored[key] = prompt

    def _add_metadata(self, metadata: events.TurnMetadata) -> None:
        self.progress = _CONTRACT_PHASES.get(metadata.contract_streaming_phase, self.progress)
        if metadata.contract_finalized:
            self.progress, self.contract = "Publishing the agent's contract", "Published"
        elif metadata.contract_draft_complete:
            self.contract = self.contract or "Draft ready for review"

    def _add_artifact(self, chunk: events.Artifact) -> None:
        key = f"document {chunk.artifact_id}"
        if key in self.documents or len(self.documents) < MOST_PROMPTS:
            writing = self.documents.setdefault(key, Writing())
            writing.add(chunk)
            self.progress = f"Writing {writing.name}"
            if writing.uri:
                self._prompt(key, writing.document)

    def _add_text(self, text: str) -> None:
        fits = text[: MOST_CHARACTERS - self.length]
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
        self._earlier, self._manuscript, self._unrendered = "", Manuscript(), list(self._chunks)

    def _add_call(self, call: events.ToolCall) -> None:
        key = call.id or repr(call)
        if key in self._calls:
            return
        step = step_for(call, self.resources)
        self._calls[key] = (call, step)
        if step:
            self.progress = step.title
            if self.steps[-1:] != [step]:
                self.steps.append(step)
        tool, arguments = unwrap(call)
        if tool == "render_console_card":
            self.results[key], self._cards[key] = console_card(arguments), arguments
        if change := change_by(call, self.resources):
            self.unconfirmed[key] = change

    def _add_response(self, response: events.ToolResponse) -> None:
        # The call's arguments can be large, and are no longer needed. A repeat finds nothing.
        call, step = self._calls.get(response.id, (None, None))
        if response.id:
            self._calls[response.id] = (None, None)
        result = response.response or {}
        pending = pending_in(result, unwrap(call)[0] if call else response.tool)
        for operation in pending:  # also from a script that failed after starting it
            self._prompt(f"operation {operation.name}", Operation(operation))
        change = self.unconfirmed.get(response.id)
        outcome = succeeded(result) if change else None
        if outcome is False or result.get("error") or result.get("status") == "error":
            for by_call in (self.results, self._cards, self.unconfirmed):
                by_call.pop(response.id, None)
            if step:
                self.steps.append(step.failed())
            return
        if change and outcome and not pending:
            self.changes[change.made(result)] = None
            del self.unconfirmed[response.id]
        for resource in resources_in(result):
            if len(self.resources) < MOST_RESOURCES:
                self.resources.setdefault(resource.name, resource)
