"""Chooses the one write that best brings what Chat shows closer to what the person should see.

The assistant's events are never forwarded one by one. `Wanted` is what the person should see, and `Shown` is
what Chat has confirmed. Batching under the quota, a snapshot that rewrites the text, a lost reply, a stream's
expiry, the size limit, the fallback and a takeover are all just differences between the two.

An answer is a series of parts, each of which is one Chat message. Those in `Shown.parts` are finished and are
never touched again. The current one is a stream (streaming.py) or an ordinary message (drafting.py), and
pages.py says what it should hold. A part whose content is in doubt is never repaired: it is removed and
written again whole. outcomes.py updates `Shown` from Chat's replies.
"""

from dataclasses import replace

from bridge.chat.quota import Priority
from bridge.turn.drafting import fallback_write, offer_show_again, phone_note, tidy_up
from bridge.turn.pages import is_behind
from bridge.turn.shown import Mark, Shown
from bridge.turn.streaming import open_stream, stream_write
from bridge.turn.wanted import Wanted
from bridge.turn.writes import Write

MAX_STREAM_FAULTS = 3


def reconcile(wanted: Wanted, shown: Shown) -> Shown:
    """Update `shown` with the decisions that need no write. Call it before `next_write`.

    It takes back finished parts whose text the assistant has revised, gives up on streams that keep failing,
    and retires a draft that can no longer be used.
    """
    unsure_of_commit = shown.stream is not None and shown.stream.maybe_committed
    may_correct = not shown.latest_part.last and not unsure_of_commit
    if may_correct and (wrong := _first_wrong_part(wanted, shown)) is not None:
        shown = replace(shown.with_draft_retired(), parts=shown.parts[:wrong], mark=Mark.CORRECTION)
        if shown.stream and shown.stream.shows:
            shown = replace(shown, stream=replace(shown.stream, unusable=True))
    if shown.streams and (shown.stream_faults >= MAX_STREAM_FAULTS or skips_stream(wanted, shown)):
        shown = replace(shown, streams=False)
    if draft := shown.draft:
        is_for_another_part = not shown.streams and draft.part != len(shown.parts)
        if (
            shown.latest_part.last
            or is_for_another_part
            or (draft.late_edit_possible and not is_behind(wanted, draft.shows))
        ):
            shown = shown.with_draft_retired()
    return shown


def skips_stream(wanted: Wanted, shown: Shown) -> bool:
    """Return whether to post an ordinary message instead of opening a stream.

    That is so when the space is crowded and the answer began before the turn got a stream. A stream opens
    empty, so showing the text would take two of the space's scarce writes. An ordinary message takes one.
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
        # These writes are rare. They go first, because behind a steady flow of text they would never get a
        # slot.
        return (tidy_up(shown) if shown.leftovers else phone_note(wanted, shown, now)) or write
    # What replaces a leftover must be in Chat before the leftover goes.
    if shown.leftovers and (shown.draft is None or shown.draft.confirmed):
        return tidy_up(shown)
    if shown.latest_part.last:
        return offer_show_again(wanted, shown)
    return open_stream(wanted, shown, now) if shown.streams else fallback_write(wanted, shown, now)


def _first_wrong_part(wanted: Wanted, shown: Shown) -> int | None:
    """Return the index of the first finished part that no longer matches the answer's text, if any."""
    start = 0
    for number, part in enumerate(shown.parts):
        if part.end > wanted.manuscript.settled:
            return number if wanted.complete else None
        if wanted.manuscript.digest(start, part.end) != part.digest:
            return number
        start = part.end
    return None
