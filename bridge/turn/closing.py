"""What the last part has after its text: notes, cards, buttons and sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bridge.assistant.files import browser_url, is_in_own_bucket
from bridge.base.transport import Json
from bridge.chat import cards
from bridge.chat.markdown import escape
from bridge.notice.model import Approval, Form
from bridge.turn.answer import Answer
from bridge.turn.documents import Writing, is_markdown, is_text
from bridge.turn.endings import MAYBE_CHANGED, SENTENCES, Ending
from bridge.turn.frame import Frame
from bridge.turn.resources import console_url

CARD_BYTES = 14_000
MOST_WIDGETS = 97  # a card has 100, and the fallback adds its steps and sources
SOURCE_BYTES = 3000
MOST_CHANGES = 15
PREVIEW_CHARACTERS = 400
PREVIEW_LINES = 8

UNCONFIRMED = "The assistant tried the following, and I can't tell whether it took effect."


@dataclass(frozen=True)
class Closing:
    notes: str
    sections: Sequence[Json] = ()
    buttons: Sequence[Json] = ()
    sources: Sequence[Json] = ()

    @cached_property
    def size(self) -> int:
        return cards.size([self.notes, self.sections, self.buttons, self.sources]) + 200


def closing_for(answer: Answer, ending: Ending, frame: Frame, app_source: Json) -> Closing:
    buttons = [cards.link_button("Open in CX Agent Studio", console_url(frame.app))]
    if ending is Ending.SIGNED_OUT:
        buttons.insert(0, frame.button("Sign in", "sign_in"))
    elif ending.retriable and frame.retriable and not _hopeless(answer, ending):
        buttons.insert(0, frame.button("Retry", "retry"))
    sources = {app_source["uri"]: app_source}
    for writing in answer.documents.values():
        if writing.uri:
            sources.setdefault(url := browser_url(writing.uri), cards.source(writing.name, url))
    for link in answer.manuscript.links:
        if link.url not in sources and len(link.url) <= 500:
            sources[link.url] = cards.source(
                cards.clip(link.title, 100) or cards.clip(link.url, 100), link.url
            )
    notes = _notes(answer, ending, frame)
    if frame.app_name:
        notes.append(f"*App: {escape(frame.app_name)}*")
    return Closing(
        "\n\n".join(notes), _sections(answer, frame), buttons, cards.fitting(sources.values(), SOURCE_BYTES)
    )


def _hopeless(answer: Answer, ending: Ending) -> bool:
    """It failed for want of a file, and every reason given will hold next time too."""
    lasting = bool(answer.asides) and not any(aside.passing for aside in answer.asides.values())
    return lasting and ending in (Ending.NO_FILES, Ending.NO_DOCUMENT)


def _notes(answer: Answer, ending: Ending, frame: Frame) -> list[str]:
    notes = [f"*{escape(aside)}*" for aside in answer.asides]
    if ending is Ending.SIGNED_OUT and not frame.retriable:  # an approval is never sent on a later occasion
        words = "⚠️ Your sign-in has ended. Sign in again, then ask how the change stands."
        notes.append(frame.with_reference(words))
    elif ending.failed:
        notes.append(frame.with_reference(f"⚠️ {SENTENCES[ending]}"))
    elif ending is not Ending.ANSWERED:
        notes.append(f"*{SENTENCES[ending]}*")
    elif not answer.manuscript.length:
        if any(isinstance(prompt, Approval) for prompt in answer.prompts.values()):
            notes.append("The assistant needs approval before it goes on.")
        elif any(isinstance(prompt, Form) for prompt in answer.prompts.values()):
            notes.append("The assistant needs to know more before it goes on.")
        elif answer.documents or answer.results or answer.prompts:
            notes.append("*Done.*")
        else:
            notes.append("*The assistant finished without writing any text.*")
    if frame.approval_sent and not ending.complete:
        notes.append(f"*{MAYBE_CHANGED}*")
    return notes


def _sections(answer: Answer, frame: Frame) -> list[Json]:
    """Most important first, since Chat would drop the excess without a word."""
    groups = [
        _changes(answer),
        *(_document(key, writing, frame) for key, writing in answer.documents.items() if writing.uri),
        *answer.results.values(),
    ]
    numbered = [(number, widget) for number, group in enumerate(groups) for widget in group]
    kept = cards.fitting(numbered[:MOST_WIDGETS], CARD_BYTES)
    sections: dict[int, list[Json]] = {}
    for number, widget in kept:
        sections.setdefault(number, []).append(widget)
    if left := len(numbered) - len(kept):
        sections[-1] = [cards.paragraph(f"{cards.more(left, 'item')}, for which there is no room")]
    return [cards.section(widgets) for widgets in sections.values()]


def _changes(answer: Answer) -> list[Json]:
    attempts = dict.fromkeys(change.attempt for change in answer.unconfirmed.values())
    widgets = [
        cards.heading(title, *remark, *_first(list(lines)))
        for title, remark, lines in (
            ("Changes made", (), answer.changes),
            ("Unconfirmed", (UNCONFIRMED,), attempts),
        )
        if lines
    ]
    return widgets + ([cards.labelled("Agent contract", answer.contract)] if answer.contract else [])


def _first(lines: list[str]) -> list[str]:
    left = len(lines) - MOST_CHANGES
    return [*lines[:MOST_CHANGES], f"…and {left} more"] if left > 0 else lines


def _document(key: str, writing: Writing, frame: Frame) -> list[Json]:
    buttons, preview = [cards.link_button("Open in browser", browser_url(writing.uri))], []
    if is_text(writing.document):
        if is_in_own_bucket(writing.uri, frame.app):  # we would read it with our rights, for everyone here
            buttons.insert(0, frame.button("Post it here", "post_document", frame.notice_id(key)))
        text = "".join(writing.chunks)[: 2 * PREVIEW_CHARACTERS]
        if is_markdown(writing.document):
            text = re.sub(r"^#+ |\*\*|`", "", text, flags=re.MULTILINE)
        preview = [line for line in cards.lines_of(text, PREVIEW_CHARACTERS) if line.strip()]
        if len(preview) > PREVIEW_LINES:
            preview[PREVIEW_LINES:] = ["…"]
    return [cards.heading(f"📄 {writing.name}", *preview), cards.button_row(buttons)]
