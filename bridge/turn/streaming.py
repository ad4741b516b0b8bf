"""Chooses the next write (API call) to a stream, which is a Chat message that grows as the answer arrives.

A stream is opened empty, grows by appends, and becomes an ordinary message when it is committed. Text that
has changed is replaced by a patch. A stream whose state is in doubt is unusable: it is deleted, and its
content is written again.

A long answer is divided into parts, one stream each. `Wanted` is what the person should see, `Shown` is what
Chat has confirmed, and a `Page` is what the current part should hold now. `wanted.closing`, the notes and
buttons after the text, is None until the answer ends. Each `Write` carries the new `Shown` for success, and
the one to assume if the outcome is unknown.
"""

from collections.abc import Sequence
from dataclasses import replace

from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.quota import Priority
from bridge.turn.closing import Closing
from bridge.turn.manuscript import digest
from bridge.turn.pages import Page, Pressure, is_behind, lay_out
from bridge.turn.shown import Mark, Part, Shown, Stream, Written
from bridge.turn.steps import Step
from bridge.turn.wanted import Wanted
from bridge.turn.writes import Append, Commit, DeleteStream, OpenStream, PatchStream, Write

# Chat expires a stream after 300 seconds. After OLD_SECONDS we commit it at the end of the next Markdown
# block, and after OVERDUE_SECONDS at once. That leaves time for a patch, a commit and their waits.
OLD_SECONDS = 240
OVERDUE_SECONDS = 260
EXPIRED_SECONDS = 299


def open_stream(wanted: Wanted, shown: Shown, now: float) -> Write:
    """Return the write that opens a stream, which at first shows only the progress line."""
    stream = Stream(name="", token="", opened_at=now, progress=digest(wanted.progress))
    unclear = replace(shown, stream_faults=shown.stream_faults + 1)  # an unanswered open counts as failed
    # In a space that is near its rate limit, an answer's first, empty stream waits for other answers' text.
    priority = Priority.PROGRESS if wanted.frame.crowded and not shown.parts else Priority.URGENT
    return Write(OpenStream(wanted.progress), priority, replace(shown, stream=stream), unclear)


def stream_write(wanted: Wanted, shown: Shown, stream: Stream, now: float) -> Write | None:
    """Return the next write to an open stream, or None if Chat is up to date."""
    age = now - stream.opened_at
    overdue = age >= OVERDUE_SECONDS
    if age >= EXPIRED_SECONDS:
        stream = replace(stream, unusable=True)
    # Chat can show more text than we have, when this process has resumed another's answer. Wait for the rest
    # to arrive, if it still can.
    if stream.shows and is_behind(wanted, stream.shows):
        if wanted.closing is None and not overdue:
            return None if stream.unusable else _update_progress(wanted, shown, stream)
        if not stream.unusable:  # the assistant won't send that text again, so keep what Chat has
            closing_markdown = _text_chunks(stream.written.closer)
            return _commit(shown, stream, closing_markdown, replace(stream.shows, last=False))
        if wanted.closing and not stream.maybe_committed:
            shown = replace(shown, mark=Mark.LOST)  # the next message will say that some text was lost
    if stream.unusable:
        return _delete(shown, stream)

    page = lay_out(wanted, shown, showing=stream.shows, citable=wanted.resources, pressure=_pressure(age))
    if overdue and not page.ends:  # there is nowhere to end the part before the stream expires
        return _delete(shown, stream)
    written = stream.written
    if written.length and digest(page.text[: written.length]) != written.digest:
        # The page no longer begins with what the stream holds, so appending can't put it right.
        if not page.text:
            return _delete(shown, stream)
        chunks = _chunks(page, page.text, page.steps)
        call = PatchStream(stream.name, stream.token, chunks, wanted.progress)
        return _update(call, Priority.URGENT if page.ends else Priority.TEXT, wanted, shown, stream, page)

    full_text = page.whole_text if page.ends else page.text
    text = full_text[written.length :]  # only what the stream doesn't hold yet
    chunks = _chunks(page, text, page.steps[written.steps :])
    if page.ends:
        has_extras = bool(page.steps or page.citations)
        return _commit(
            shown, stream, chunks + _closing_chunks(page.closing), page.part, has_extras=has_extras
        )
    if not chunks:
        return _update_progress(wanted, shown, stream)
    if not text:
        priority = Priority.PROGRESS
    elif written.length:
        priority = Priority.TEXT
    else:
        priority = Priority.URGENT  # this is the part's first text
    # An empty progress line in an append leaves the stream's line as it is.
    progress = "" if digest(wanted.progress) == stream.progress else wanted.progress
    return _update(Append(stream.name, stream.token, chunks, progress), priority, wanted, shown, stream, page)


def _pressure(age: float) -> Pressure:
    """Return how soon a stream that is `age` seconds old must be committed."""
    if age >= OVERDUE_SECONDS:
        return Pressure.END_NOW
    return Pressure.END_AT_A_BLOCK if age >= OLD_SECONDS else Pressure.NONE


def _text_chunks(text: str) -> list[Json]:
    return [{"text": text}] if text else []


def _chunks(page: Page, text: str, steps: Sequence[Step]) -> list[Json]:
    """Return the chunks for new steps and text.

    Each citation goes in the same write as its tag, ahead of it.
    """
    # The text cites a resource with the tag <chat-citation data-id="ID">.
    tagged = [cited for cited in page.citations if f'"{cited.citation_id}">' in text]
    return [
        *map(_step_chunk, steps),
        *({"citation": cited.citation} for cited in tagged),
        *_text_chunks(text),
    ]


def _step_chunk(step: Step) -> Json:
    fields = {"title": step.title}
    if step.description:
        fields["description"] = step.description
    return {"step": fields}


def _closing_chunks(closing: Closing | None) -> list[Json]:
    if closing is None:
        return []
    chunks: list[Json] = []
    if closing.sections:
        chunks.append({"card": cards.card("results", closing.sections)})
    if closing.buttons:
        chunks.append({"accessoryWidget": cards.button_row(closing.buttons)})
    return chunks + [{"citedSource": source} for source in closing.sources]


def _with_unusable_stream(shown: Shown, stream: Stream) -> Shown:
    return replace(shown, stream=replace(stream, unusable=True), stream_faults=shown.stream_faults + 1)


def _update(
    call: Append | PatchStream, priority: Priority, wanted: Wanted, shown: Shown, stream: Stream, page: Page
) -> Write:
    """Return the write for an append or a patch, after which the stream holds the whole page."""
    steps = len(page.steps)
    if isinstance(call, Append):  # unlike a patch, an append can't remove steps that the stream already has
        steps = max(steps, stream.written.steps)
    updated = replace(
        stream,
        progress=digest(wanted.progress),
        shows=page.part if page.text else None,
        written=Written(len(page.text), digest(page.text), steps, page.closer),
        throttled=False,
    )
    return Write(
        call,
        priority,
        if_done=replace(shown, stream=updated),
        if_unclear=_with_unusable_stream(shown, updated),
    )


def _update_progress(wanted: Wanted, shown: Shown, stream: Stream) -> Write | None:
    """Return the write that changes only the progress line, or None if that line is up to date."""
    if digest(wanted.progress) == stream.progress:
        return None
    call = PatchStream(stream.name, stream.token, chunks=None, progress=wanted.progress)
    done = replace(shown, stream=replace(stream, progress=digest(wanted.progress), throttled=False))
    return Write(call, Priority.PROGRESS, done, _with_unusable_stream(shown, stream))


def _commit(
    shown: Shown, stream: Stream, chunks: list[Json], part: Part, *, has_extras: bool = False
) -> Write:
    """Return the write that adds the last chunks and commits the stream, which then counts as `part`."""
    done = replace(shown.with_part(part), stream=None, stream_faults=0)
    unclear = _with_unusable_stream(shown, replace(stream, shows=part, maybe_committed=True))
    call = Commit(stream.name, stream.token, chunks, has_extras)
    return Write(call, Priority.URGENT, done, unclear)


def _delete(shown: Shown, stream: Stream) -> Write:
    unclear = replace(shown, stream=replace(stream, unusable=True, maybe_deleted=True))
    return Write(DeleteStream(stream.name), Priority.URGENT, replace(shown, stream=None), unclear)
