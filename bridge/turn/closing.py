"""Builds the closing of an answer: the notes, card, buttons and source links that follow its text.

The notes say how the answer ended, such as with an error. The standing notes name the CX Agent Studio app and
link to it. They would be the same for every answer in a conversation, so only its first answer has them.
`answer.frame` holds the facts about the request, such as its app.
"""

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
MAX_WIDGETS = 97  # Chat allows 100 in a card, and drafting.py may add widgets for steps and sources
SOURCE_BYTES = 3000
MARGIN_BYTES = 200  # for the JSON that surrounds a closing in a message
MAX_URL_LENGTH = 500
MAX_TITLE_LENGTH = 100
MAX_CHANGES = 15

UNCONFIRMED = "The assistant tried the following, and I can't tell whether it took effect."


@dataclass(frozen=True)
class Closing:
    """The notes, card sections, buttons and source links that follow an answer's text."""

    notes: str
    sections: Sequence[Json] = ()
    buttons: Sequence[ButtonWidget] = ()
    sources: Sequence[Json] = ()

    @cached_property
    def size(self) -> int:
        """About how many bytes it adds to a message."""
        return cards.size([self.notes, self.sections, self.buttons, self.sources]) + MARGIN_BYTES


def closing_for(answer: Answer, ending: Ending) -> Closing:
    """Return what follows the text of an answer that has ended."""
    frame = answer.frame
    buttons = []
    if ending is Ending.SIGNED_OUT:
        buttons.append(frame.button("Sign in", "sign_in"))
    elif ending.retriable and frame.retriable and not _files_would_fail_again(answer, ending):
        buttons.append(frame.button("Retry", "retry"))
    if _has_standing_notes(answer):
        buttons.append(cards.link_button("Open in CX Agent Studio", console_url(frame.app)))
    return Closing(_notes(answer, ending), _sections(answer), buttons, _sources(answer))


def only_announces_card(answer: Answer) -> bool:
    """Return whether the answer has no content but `answer.silence`, a line that announces a feature's card.

    The card can then take the answer's place.
    """
    if answer.ending is not Ending.ANSWERED or not answer.silence:
        return False
    return not (answer.manuscript.length or answer.remarks or _sections(answer))


def _has_standing_notes(answer: Answer) -> bool:
    return answer.frame.is_first and not only_announces_card(answer)


def _sources(answer: Answer) -> list[Json]:
    """Return the links to list below the answer: the app's, the features' and those in the text."""
    app_sources = [_app_source(answer)] if _has_standing_notes(answer) else []
    sources = {source["uri"]: source for source in (*app_sources, *answer.sources)}
    for link in answer.manuscript.links:
        if link.url not in sources and len(link.url) <= MAX_URL_LENGTH:
            title = cards.clip(link.title, MAX_TITLE_LENGTH) or cards.clip(link.url, MAX_TITLE_LENGTH)
            sources[link.url] = cards.source(title, link.url)
    return cards.fitting(sources.values(), SOURCE_BYTES)


def _app_source(answer: Answer) -> Json:
    """Return the source that links to the app's console."""
    frame = answer.frame
    known_title = answer.resources[frame.app].title if frame.app in answer.resources else frame.app_title
    title = known_title or readable_id(frame.app)
    if frame.app_name or not title:  # with several apps, a note names this one
        title = "The app"
    return cards.source(title, console_url(frame.app), footer="CX Agent Studio")


def _files_would_fail_again(answer: Answer, ending: Ending) -> bool:
    """Return whether the request's files couldn't be passed on, for a reason that a retry wouldn't change."""
    lasting = bool(answer.remarks) and not any(remark.transient for remark in answer.remarks.values())
    return lasting and ending in (Ending.NO_FILES, Ending.NO_DOCUMENT)


def _notes(answer: Answer, ending: Ending) -> str:
    frame = answer.frame
    notes = [f"*{escape(remark)}*" for remark in answer.remarks]
    # An ordinary request is sent after the person signs in again, but an approval is not, so the words
    # differ.
    if ending is Ending.SIGNED_OUT and not frame.retriable:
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
    if frame.app_name and _has_standing_notes(answer):
        notes.append(f"*App: {escape(frame.app_name)}*")
    return "\n\n".join(notes)


def _sections(answer: Answer) -> list[Json]:
    """Return the card's sections, the most important first, since Chat silently drops any excess."""
    groups = [_changes(answer), *answer.previews, *answer.results.values()]
    # The limits apply to all widgets together. Each keeps its group's number, to be regrouped after the cut.
    numbered = [(number, widget) for number, group in enumerate(groups) for widget in group]
    kept = cards.fitting(numbered[:MAX_WIDGETS], CARD_BYTES)
    sections: dict[int, list[Widget]] = {}
    for number, widget in kept:
        sections.setdefault(number, []).append(widget)
    groups = list(sections.values())
    if left_out := len(numbered) - len(kept):
        groups.append([cards.paragraph(f"{cards.more(left_out, 'item')}, for which there is no room")])
    return [cards.section(widgets) for widgets in groups]


def _changes(answer: Answer) -> list[Widget]:
    """Return widgets for the changes whose outcome is unknown, and for the status of the agent's contract.

    Changes that succeeded are left out, because they get a report of their own.
    """
    widgets = []
    attempts = list(dict.fromkeys(change.attempt for change in answer.unconfirmed.values()))  # no repeats
    if attempts:
        widgets.append(cards.heading("Unconfirmed", UNCONFIRMED, *cards.first(attempts, MAX_CHANGES)))
    if answer.contract:
        widgets.append(cards.labelled("Agent contract", answer.contract))
    return widgets
