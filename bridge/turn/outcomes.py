"""Works out what Chat shows after a write has succeeded or failed."""

from dataclasses import replace

from bridge.base.errors import GoogleError
from bridge.turn.next_write import MAX_STREAM_FAULTS
from bridge.turn.shown import Mark, MessageForm, Shown, Stream
from bridge.turn.writes import Commit, DeleteMessage, DeleteStream, Edit, MessageCall, OpenStream, Post, Write

# A stream that is younger than this can't have expired by itself.
EARLIEST_EXPIRY_SECONDS = 290
MAX_HALVINGS = 5
THREAD_GONE = "gone"  # stands in for a deleted thread's name, so that the next message starts a new one


def succeeded(write: Write, *, name: str = "", token: str = "", thread: str = "", message: str = "") -> Shown:
    """Return what Chat shows after a write that succeeded.

    The other arguments come from Chat's reply: a stream's name and next token, or a message's thread and
    name.
    """
    shown = write.if_done
    if (
        shown.latest_part.last
        and not write.if_unclear.latest_part.last
        and shown.form < MessageForm.TEXT_ONLY
    ):
        patch_could_harm = isinstance(write.call, Commit) and write.call.has_extras
        shown = replace(shown, last_message="" if patch_could_harm else message)
    if shown.stream and token:
        return replace(shown, stream=replace(shown.stream, name=name or shown.stream.name, token=token))
    # If the thread is gone, Chat starts another, and the rest of the answer belongs there.
    return replace(shown, thread=thread) if thread and shown.thread else shown


def failed(shown: Shown, write: Write, error: GoogleError, now: float) -> Shown:
    """Return what Chat shows after a write that failed. `shown` is the state from before the write."""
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
    if stream.throttled:
        faults = 0
    elif isinstance(call, Commit) and error.status == "INVALID_ARGUMENT":
        faults = MAX_STREAM_FAULTS  # Chat would find the same fault in the next stream's commit
    else:
        faults = 1
    return replace(shown, stream=replace(stream, unusable=True), stream_faults=shown.stream_faults + faults)


def given_up(shown: Shown) -> Shown:
    """Return the state in which no more writes are tried, because Chat can't be reached."""
    return replace(shown, unreachable=True)


def _unclear(shown: Shown, write: Write, error: GoogleError) -> Shown:
    """Return what to assume after a write that may or may not have taken effect."""
    unclear = write.if_unclear
    if isinstance(write.call, Edit) and not error.in_flight and unclear.draft and shown.draft:
        # Chat answered, so the edit can't land later, and another one puts the message right.
        return replace(
            unclear, draft=replace(unclear.draft, late_edit_possible=shown.draft.late_edit_possible)
        )
    return unclear


def _stream_refused(shown: Shown, error: GoogleError) -> Shown:
    """Handle Chat's refusal to open a stream, usually by switching to the fallback."""
    if error.status == "NOT_FOUND" and not shown.stream_faults:  # the anchor may not be readable yet
        return replace(shown, stream_faults=1)
    return replace(shown, streams=False)


def _stream_gone(shown: Shown, stream: Stream, error: GoogleError, now: float) -> Shown:
    """Handle Chat's refusal to delete a stream, which has been committed, deleted or has expired."""
    shown = replace(shown, stream=None)
    if stream.shows is None:
        return shown
    gone = error.code == 404 or error.status == "FAILED_PRECONDITION"
    only_a_commit_explains_it = (
        gone and not stream.maybe_deleted and now - stream.opened_at < EARLIEST_EXPIRY_SECONDS
    )
    # Show again can bring back the assistant's text, but not a part that holds only our own words.
    if stream.maybe_committed and only_a_commit_explains_it and stream.shows.end > shown.latest_part.end:
        return replace(shown.with_part(stream.shows), presumed_commit=True, stream_faults=0)
    # It may have been committed, and an expired stream may stay as a message.
    return replace(shown, mark=shown.mark or Mark.REPEAT)


def _message_refused(shown: Shown, write: Write, call: MessageCall, error: GoogleError) -> Shown:
    """Handle Chat's refusal of a write to an ordinary message. The last resort is a simpler form."""
    if shown.leftovers and shown.leftovers[0].id == call.id:
        leftover, rest = shown.leftovers[0], shown.leftovers[1:]
        if error.code == 404 or isinstance(call, DeleteMessage):
            return replace(shown, leftovers=rest)
        return replace(shown, leftovers=(replace(leftover, confirmed=True, late_edit_possible=True), *rest))
    draft = write.if_unclear.draft
    if isinstance(call, Post) and error.code == 409 and draft and draft.id == call.id:
        return replace(write.if_unclear, draft=replace(draft, confirmed=True))
    if shown.latest_part.last:  # only the offer of Show again comes after the last part
        return replace(shown, presumed_commit=False)
    if shown.streams or shown.stream:  # the answer is whole without the note for phones
        return replace(shown.with_draft_retired(), phone_note=False)
    if isinstance(call, Edit) and error.code == 404:  # someone deleted it
        return replace(shown, draft=None)
    if isinstance(call, Post) and error.code == 404 and shown.thread not in ("", THREAD_GONE):
        return replace(shown, thread=THREAD_GONE)
    if isinstance(call, Post) and (shown.form is MessageForm.APOLOGY or error.code in (403, 404)):
        return given_up(shown)
    # The draft can't even be edited, so the apology gets its own message.
    if shown.form is MessageForm.APOLOGY:
        return replace(shown, draft=None)
    showing = shown.draft and shown.draft.shows
    if shown.form is MessageForm.TEXT_ONLY and shown.halvings < MAX_HALVINGS and not showing:
        return replace(shown, halvings=shown.halvings + 1)
    return replace(shown, form=MessageForm(shown.form + 1))
