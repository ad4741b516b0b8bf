"""What the last part has after its text: notes, cards, buttons and sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bridge.assistant.names import console_url
from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.cards import ButtonWidget, Widget
from bridge.chat.markdown import escape
from bridge.turn.answer import Answer
from bridge.turn.endings import MAYBE_CHANGED, SENTENCES, Ending
from bridge.turn.resources import readable_id

CARD_BYTES = 14_000
MAX_WIDGETS = 97  # a card has 100, and the fallback adds its steps and sources
SOURCE_BYTES = 3000
MAX_CHANGES = 15

UNCONFIRMED = "The assistant tried the following, and I can't tell whether it took effect."


@dataclass(frozen=True)
class Closing:
    notes: str
    sections: Sequence[Json] = ()
    buttons: Sequence[ButtonWidget] = ()
    sources: Sequence[Json] = ()

    @cached_property
    def size(self) -> int:
        return cards.size([self.notes, self.sections, self.buttons, self.sources]) + 200


def closing_for(answer: Answer, ending: Ending) -> Closing:
    frame = answer.frame
    buttons = [cards.link_button("Open in CX Agent Studio", console_url(frame.app))]
    if ending is Ending.SIGNED_OUT:
        buttons.insert(0, frame.button("Sign in", "sign_in"))
    elif ending.retriable and frame.retriable and not _hopeless(answer, ending):
        buttons.insert(0, frame.button("Retry", "retry"))
    return Closing(_notes(answer, ending), _sections(answer), buttons, _sources(answer))


def _sources(answer: Answer) -> list[Json]:
    app = answer.frame.app
    known = answer.resources[app].title if app in answer.resources else answer.frame.app_title
    name = "The app" if answer.frame.app_name else known or readable_id(app) or "The app"  # named once
    app_source = cards.source(name, console_url(app), footer="CX Agent Studio")
    sources = {source["uri"]: source for source in (app_source, *answer.sources)}
    for link in answer.manuscript.links:
        if link.url not in sources and len(link.url) <= 500:
            title = cards.clip(link.title, 100) or cards.clip(link.url, 100)
            sources[link.url] = cards.source(title, link.url)
    return cards.fitting(sources.values(), SOURCE_BYTES)


def _hopeless(answer: Answer, ending: Ending) -> bool:
    """It failed for want of a file, and every reason given will hold next time too."""
    lasting = bool(answer.remarks) and not any(remark.transient for remark in answer.remarks.values())
    return lasting and ending in (Ending.NO_FILES, Ending.NO_DOCUMENT)


def _notes(answer: Answer, ending: Ending) -> str:
    frame = answer.frame
    notes = [f"*{escape(remark)}*" for remark in answer.remarks]
    if ending is Ending.SIGNED_OUT and not frame.retriable:  # an approval is never sent on a later occasion
        words = "⚠️ Your sign-in has ended. Sign in again, then ask how the change stands."
        notes.append(frame.with_reference(words))
    elif ending.failed:
        notes.append(frame.with_reference(f"⚠️ {SENTENCES[ending]}"))
    elif ending is not Ending.ANSWERED:
        notes.append(f"*{SENTENCES[ending]}*")
    elif not answer.manuscript.length:
        if answer.silence:
            notes.append(answer.silence)
        elif answer.results or answer.records:
            notes.append("*Done.*")
        else:
            notes.append("*The assistant finished without writing any text.*")
    if frame.approval_sent and not ending.complete:
        notes.append(f"*{MAYBE_CHANGED}*")
    if frame.app_name:
        notes.append(f"*App: {escape(frame.app_name)}*")
    return "\n\n".join(notes)


def _sections(answer: Answer) -> list[Json]:
    """Most important first, since Chat would drop the excess without a word."""
    groups = [_changes(answer), *answer.previews, *answer.results.values()]
    numbered = [(number, widget) for number, group in enumerate(groups) for widget in group]
    kept = cards.fitting(numbered[:MAX_WIDGETS], CARD_BYTES)
    sections: dict[int, list[Widget]] = {}
    for number, widget in kept:
        sections.setdefault(number, []).append(widget)
    if left := len(numbered) - len(kept):
        sections[-1] = [cards.paragraph(f"{cards.more(left, 'item')}, for which there is no room")]
    return [cards.section(widgets) for widgets in sections.values()]


def _changes(answer: Answer) -> list[Widget]:
    widgets = []
    if made := list(answer.changes):
        widgets.append(cards.heading("Changes made", *cards.first(made, MAX_CHANGES)))
    if attempts := list(dict.fromkeys(change.attempt for change in answer.unconfirmed.values())):
        widgets.append(cards.heading("Unconfirmed", UNCONFIRMED, *cards.first(attempts, MAX_CHANGES)))
    if answer.contract:
        widgets.append(cards.labelled("Agent contract", answer.contract))
    return widgets
