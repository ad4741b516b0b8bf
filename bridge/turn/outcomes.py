"""Updates `Shown`, our record of what Chat shows of an answer, after a write has succeeded or failed.

An answer is divided into parts, one message each. A part is normally written as a stream: a message that
grows by appends, each of which needs the token from the previous reply, until a commit makes it an ordinary
message. If Chat refuses streams, the fallback is a draft: an ordinary message that is edited as the answer
grows. A leftover is a draft that is no longer needed, and is waiting to be tidied up.

Each `Write` carries two predictions: `if_done` is the state if it succeeds, and `if_unclear` is the state to
assume if we can't tell. The functions here choose one, and adjust it by what Chat replied.
"""

from dataclasses import replace

from bridge.base.errors import GoogleError
from bridge.turn.next_write import MAX_STREAM_FAULTS
from bridge.turn.shown import Mark, MessageForm, Shown, Stream
from bridge.turn.writes import Commit, DeleteMessage, DeleteStream, Edit, MessageCall, OpenStream, Post, Write

# A stream that is younger than this can't have expired by itself.
EARLIEST_EXPIRY_SECONDS = 290
MAX_HALVINGS = 5  # how often a text-only message that Chat refuses is tried again at half the size
THREAD_GONE = "gone"  # stands in for a deleted thread's name, so that the next message starts a new one


def succeeded(write: Write, *, name: str = "", token: str = "", thread: str = "", message: str = "") -> Shown:
    """Return what Chat shows after a write that succeeded.

    The other arguments come from Chat's reply: a stream's name and next token, or a message's thread and
    name.
    """
    shown = write.if_done
    # The answer is whole with this write, and would not be without it.
    ends_answer = shown.latest_part.last and not write.if_unclear.latest_part.last
    allows_cards = shown.form < MessageForm.TEXT_ONLY
    if ends_answer and allows_cards:
        # Remember the final message, so that features can attach cards to it. A streamed message with steps
        # or citations is left alone, because editing it might drop them.
        edit_could_harm = isinstance(write.call, Commit) and write.call.has_extras
        shown = replace(shown, last_message="" if edit_could_harm else message)
    if shown.stream and token:
        return replace(shown, stream=replace(shown.stream, name=name or shown.stream.name, token=token))
    # If the thread is gone, Chat starts another, and the rest of the answer belongs there.
    return replace(shown, thread=thread) if thread and shown.thread else shown


def failed(shown: Shown, write: Write, error: GoogleError, now: float) -> Shown:
    """Return what Chat shows after a write that failed. `shown` is the state from before the write."""
    call, stream = write.call, shown.stream
    if not error.certain:  # the write may have taken effect
        return _unclear(shown, write, error)
    if isinstance(call, MessageCall):
        return shown if error.transient else _message_refused(shown, write, call, error)
    if isinstance(call, OpenStream) or stream is None:
        return shown if error.transient else _stream_refused(shown, error)
    if error.transient:  # such as a 429: the write will be tried again
        return replace(shown, stream=replace(stream, throttled=True))
    if isinstance(call, DeleteStream):
        return _stream_gone(shown, stream, error, now)
    if stream.throttled:  # the earlier 429 may have used up the stream's token, which explains this refusal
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
        # Chat did reply, so this edit can't take effect later. The draft is as safe to edit as it was before.
        return replace(
            unclear, draft=replace(unclear.draft, late_edit_possible=shown.draft.late_edit_possible)
        )
    return unclear


def _stream_refused(shown: Shown, error: GoogleError) -> Shown:
    """Handle Chat's refusal to open a stream, usually by switching to the fallback."""
    # Chat may not yet find the person's message that the stream replies to, so try once more.
    if error.status == "NOT_FOUND" and not shown.stream_faults:
        return replace(shown, stream_faults=1)
    return replace(shown, streams=False)


def _stream_gone(shown: Shown, stream: Stream, error: GoogleError, now: float) -> Shown:
    """Handle Chat's refusal to delete a stream, which has been committed, deleted or has expired."""
    shown = replace(shown, stream=None)
    if stream.shows is None:  # the stream held none of the answer
        return shown
    gone = error.code == 404 or error.status == "FAILED_PRECONDITION"
    only_a_commit_explains_it = (
        gone and not stream.maybe_deleted and now - stream.opened_at < EARLIEST_EXPIRY_SECONDS
    )
    # Assume that an unconfirmed commit worked, and offer the "Show again" button in case it didn't. That
    # button can only repost the assistant's text, so this applies only if the stream held some.
    held_new_text = stream.shows.end > shown.latest_part.end
    if stream.maybe_committed and only_a_commit_explains_it and held_new_text:
        return replace(shown.with_part(stream.shows), presumed_commit=True, stream_faults=0)
    # The person may still see the stream's text, so the next message says that it may be a repeat.
    return replace(shown, mark=shown.mark or Mark.REPEAT)


def _message_refused(shown: Shown, write: Write, call: MessageCall, error: GoogleError) -> Shown:
    """Handle Chat's refusal of a write to an ordinary message. The last resort is a simpler form."""
    if shown.leftovers and shown.leftovers[0].id == call.id:
        leftover, rest = shown.leftovers[0], shown.leftovers[1:]
        if error.code == 404 or isinstance(call, DeleteMessage):
            return replace(shown, leftovers=rest)
        # The leftover couldn't be edited. These flags make `tidy_up` delete it instead.
        return replace(shown, leftovers=(replace(leftover, confirmed=True, late_edit_possible=True), *rest))
    draft = write.if_unclear.draft
    # The id is taken, so an earlier attempt did create the draft.
    if isinstance(call, Post) and error.code == 409 and draft and draft.id == call.id:
        return replace(write.if_unclear, draft=replace(draft, confirmed=True))
    # The answer is complete, so the refused message was the offer of "Show again". Do without it.
    if shown.latest_part.last:
        return replace(shown, presumed_commit=False)
    # While we stream, the only ordinary message is the progress note for people on phones. Do without it.
    if shown.streams or shown.stream:
        return replace(shown.with_draft_retired(), phone_note=False)
    if isinstance(call, Edit) and error.code == 404:  # someone deleted it
        return replace(shown, draft=None)
    # The thread has probably been deleted, so try a new one.
    if isinstance(call, Post) and error.code == 404 and shown.thread not in ("", THREAD_GONE):
        return replace(shown, thread=THREAD_GONE)
    # We can't post in this space, or Chat refused even the simplest form, which is a one-line apology.
    if isinstance(call, Post) and (shown.form is MessageForm.APOLOGY or error.code in (403, 404)):
        return given_up(shown)
    # The draft can't even be edited, so the apology gets its own message.
    if shown.form is MessageForm.APOLOGY:
        return replace(shown, draft=None)
    # Try a simpler message: a smaller one if it is already plain text, and otherwise the next form.
    # A draft that already shows text is not made smaller.
    shows_text = shown.draft is not None and shown.draft.shows is not None
    if shown.form is MessageForm.TEXT_ONLY and shown.halvings < MAX_HALVINGS and not shows_text:
        return replace(shown, halvings=shown.halvings + 1)
    return replace(shown, form=MessageForm(shown.form + 1))
