"""What a write's outcome says about what Chat shows."""

from dataclasses import replace

from bridge.base.errors import GoogleError
from bridge.turn.next_write import MAX_STREAM_FAULTS
from bridge.turn.shown import Mark, Richness, Shown, Stream
from bridge.turn.writes import Commit, DeleteMessage, DeleteStream, Edit, MessageCall, OpenStream, Post, Write

# Younger than this, a stream can't have expired by itself.
YOUNG_SECONDS = 290
MAX_HALVINGS = 5
THREAD_GONE = "gone"  # the next message then starts a thread


def succeeded(write: Write, *, name: str = "", token: str = "", thread: str = "", message: str = "") -> Shown:
    shown = write.if_done
    if shown.sealed.last and not write.if_unclear.sealed.last and shown.form < Richness.TEXT_ONLY:
        patch_could_harm = isinstance(write.call, Commit) and write.call.has_extras
        shown = replace(shown, last_message="" if patch_could_harm else message)
    if shown.stream and token:
        return replace(shown, stream=replace(shown.stream, name=name or shown.stream.name, token=token))
    # If the thread is gone, Chat starts another, and the rest of the answer belongs there.
    return replace(shown, thread=thread) if thread and shown.thread else shown


def failed(shown: Shown, write: Write, error: GoogleError, now: float) -> Shown:
    call, stream = write.call, shown.stream
    if not error.certain:
        return _unclear(shown, write, error)
    if isinstance(call, MessageCall):
        return shown if error.transient else _message_refused(shown, write, call, error)
    if isinstance(call, OpenStream) or stream is None:
        return shown if error.transient else _stream_refused(shown, error)
    if error.transient:
        return replace(shown, stream=replace(stream, throttled=True))
    if isinstance(call, DeleteStream):
        return _stream_gone(shown, stream, error, now)
    # Whatever Chat found wrong with a commit, it would find again in the next stream.
    hopeless = isinstance(call, Commit) and error.status == "INVALID_ARGUMENT"
    faults = 0 if stream.throttled else MAX_STREAM_FAULTS if hopeless else 1
    return replace(shown, stream=replace(stream, spoilt=True), stream_faults=shown.stream_faults + faults)


def given_up(shown: Shown) -> Shown:
    return replace(shown, unreachable=True)


def _unclear(shown: Shown, write: Write, error: GoogleError) -> Shown:
    unclear = write.if_unclear
    if isinstance(write.call, Edit) and not error.in_flight and unclear.draft and shown.draft:
        # Chat answered, so the edit can't land later, and another one puts the message right.
        return replace(unclear, draft=replace(unclear.draft, tainted=shown.draft.tainted))
    return unclear


def _stream_refused(shown: Shown, error: GoogleError) -> Shown:
    if error.status == "NOT_FOUND" and not shown.stream_faults:  # the anchor may not be readable yet
        return replace(shown, stream_faults=1)
    return replace(shown, streams=False)


def _stream_gone(shown: Shown, stream: Stream, error: GoogleError, now: float) -> Shown:
    shown = replace(shown, stream=None)
    if stream.shows is None:
        return shown
    gone = error.code == 404 or error.status == "FAILED_PRECONDITION"
    only_a_commit_explains_it = gone and not stream.maybe_deleted and now - stream.opened_at < YOUNG_SECONDS
    # Show again can bring back the assistant's text, but not a part that holds only our own words.
    if stream.maybe_committed and only_a_commit_explains_it and stream.shows.end > shown.sealed.end:
        return replace(shown.with_part(stream.shows), presumed_commit=True, stream_faults=0)
    # It may have been committed, and an expired stream may stay as a message.
    return replace(shown, mark=shown.mark or Mark.REPEAT)


def _message_refused(shown: Shown, write: Write, call: MessageCall, error: GoogleError) -> Shown:
    if shown.leftovers and shown.leftovers[0].id == call.id:
        leftover, rest = shown.leftovers[0], shown.leftovers[1:]
        if error.code == 404 or isinstance(call, DeleteMessage):
            return replace(shown, leftovers=rest)
        return replace(shown, leftovers=(replace(leftover, confirmed=True, tainted=True), *rest))
    draft = write.if_unclear.draft
    if isinstance(call, Post) and error.code == 409 and draft and draft.id == call.id:
        return replace(write.if_unclear, draft=replace(draft, confirmed=True))
    if shown.sealed.last:  # only the offer of Show again comes after the last part
        return replace(shown, presumed_commit=False)
    if shown.streams or shown.stream:  # the answer is whole without the note for phones
        return replace(shown.with_draft_retired(), phone_note=False)
    if isinstance(call, Edit) and error.code == 404:  # someone deleted it
        return replace(shown, draft=None)
    if isinstance(call, Post) and error.code == 404 and shown.thread not in ("", THREAD_GONE):
        return replace(shown, thread=THREAD_GONE)
    if isinstance(call, Post) and (shown.form is Richness.APOLOGY or error.code in (403, 404)):
        return given_up(shown)
    if shown.form is Richness.APOLOGY:  # the draft can't even be edited, so the apology gets its own message
        return replace(shown, draft=None)
    showing = shown.draft and shown.draft.shows
    if shown.form is Richness.TEXT_ONLY and shown.halvings < MAX_HALVINGS and not showing:
        return replace(shown, halvings=shown.halvings + 1)
    return replace(shown, form=Richness(shown.form + 1))
