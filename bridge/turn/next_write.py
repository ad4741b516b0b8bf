"""Chooses the next write (API call) that brings what Chat shows closer to what the person should see.

The assistant's events are never forwarded one by one. Instead, two states are compared: `Wanted` is what the
person should see, and `Shown` is what Chat has confirmed. This one comparison handles rate limits, revised
text, lost replies, expired streams, the size limit and resuming after a crash.

An answer is a series of parts, each of which is one Chat message. Those in `Shown.parts` are finished and are
never edited again. pages.py says what the current part should hold. Normally that part is a stream
(streaming.py): a message that grows by appends until it is committed. The fallback is a draft (drafting.py):
an ordinary message that we keep editing. A draft that is no longer needed is retired, and becomes a leftover
to tidy up. A part whose content is in doubt is never repaired: it is removed and written again whole.
outcomes.py updates `Shown` from Chat's replies.
"""

from dataclasses import replace

from bridge.chat.quota import Priority
from bridge.turn.drafting import fallback_write, offer_show_again, phone_note, tidy_up
from bridge.turn.pages import is_behind
from bridge.turn.shown import Mark, Shown
from bridge.turn.streaming import open_stream, stream_write
from bridge.turn.wanted import Wanted
from bridge.turn.writes import Write

MAX_STREAM_FAULTS = 3  # after this many failed streams in a row, use the fallback


def reconcile(wanted: Wanted, shown: Shown) -> Shown:
    """Update `shown` with the decisions that need no write. Call it before `next_write`.

    If the assistant has revised the text of finished parts, it forgets those parts, so that they are posted
    again as a correction. It also gives up on streams that keep failing, and retires an unusable draft.
    """
    unsure_of_commit = shown.stream is not None and shown.stream.maybe_committed
    may_correct = not shown.latest_part.last and not unsure_of_commit
    wrong = _first_wrong_part(wanted, shown) if may_correct else None
    if wrong is not None:
        shown = replace(shown.with_draft_retired(), parts=shown.parts[:wrong], mark=Mark.CORRECTION)
        if shown.stream and shown.stream.shows:
            shown = replace(shown, stream=replace(shown.stream, unusable=True))
    if shown.streams and (shown.stream_faults >= MAX_STREAM_FAULTS or skips_stream(wanted, shown)):
        shown = replace(shown, streams=False)
    if draft := shown.draft:
        is_for_another_part = not shown.streams and draft.part != len(shown.parts)
        # An edit that got no reply could still overwrite the draft, so replace it once we have all its text.
        must_be_replaced = draft.late_edit_possible and not is_behind(wanted, draft.shows)
        if shown.latest_part.last or is_for_another_part or must_be_replaced:
            shown = shown.with_draft_retired()
    return shown


def skips_stream(wanted: Wanted, shown: Shown) -> bool:
    """Return whether to post an ordinary message instead of opening a stream.

    That is so when the space is crowded (near Chat's rate limit) and text arrived before a stream was opened.
    A stream opens empty, so showing the text would take two writes. An ordinary message takes one.
    """
    has_content = wanted.manuscript.length > 0 or wanted.closing is not None
    return wanted.frame.crowded and has_content and shown.stream is None and not shown.parts


def next_write(wanted: Wanted, shown: Shown, now: float) -> Write | None:
    """Return the write to make now, or None if there is nothing to write yet or any more."""
    if shown.done:
        return None
    if shown.stream:
        write = stream_write(wanted, shown, shown.stream, now)
        if write and write.priority is Priority.URGENT:
            return write
        # Tidying and the progress note for phones are rare. They go first, because a steady flow of text
        # would otherwise starve them.
        if shown.leftovers:
            return tidy_up(shown)
        return phone_note(wanted, shown, now) or write
    # Tidy a leftover only once Chat has confirmed the draft that replaces it.
    if shown.leftovers and (shown.draft is None or shown.draft.confirmed):
        return tidy_up(shown)
    if shown.latest_part.last:
        # The answer is whole, so only an unconfirmed commit remains to handle.
        return offer_show_again(wanted, shown)
    return open_stream(wanted, shown, now) if shown.streams else fallback_write(wanted, shown, now)


def _first_wrong_part(wanted: Wanted, shown: Shown) -> int | None:
    """Return the index of the first finished part that no longer matches the answer's text, if any."""
    start = 0
    for number, part in enumerate(shown.parts):
        if part.end > wanted.manuscript.settled:
            return number if wanted.complete else None  # otherwise the missing text may still arrive
        if wanted.manuscript.digest(start, part.end) != part.digest:
            return number
        start = part.end
    return None
