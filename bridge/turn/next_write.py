"""The heart of the relay: given what the person should see and what Chat has confirmed, the one write that
best closes the difference.

Events are never forwarded. Batching under the quota, a snapshot that rewrites the text, a lost reply, a
stream's expiry, the size limit, the fallback and a takeover are all just differences between the two.

An answer is a run of parts. Those in `Shown.parts` are sealed and never touched again. The current one is a
stream (streaming.py) or an ordinary message (drafting.py), and pages.py says what it should hold. A part that
is in doubt is never patched up: it is removed and written again whole. outcomes.py reads Chat's replies.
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
    """The conclusions that need no write. Call it before `next_write`."""
    unsure_of_commit = shown.stream is not None and shown.stream.maybe_committed
    may_correct = not shown.sealed.last and not unsure_of_commit
    if may_correct and (wrong := _first_wrong_part(wanted, shown)) is not None:
        shown = replace(shown.with_draft_retired(), parts=shown.parts[:wrong], mark=Mark.CORRECTION)
        if shown.stream and shown.stream.shows:
            shown = replace(shown, stream=replace(shown.stream, spoilt=True))
    if shown.streams and (shown.stream_faults >= MAX_STREAM_FAULTS or skips_stream(wanted, shown)):
        shown = replace(shown, streams=False)
    if draft := shown.draft:
        overtaken = not shown.streams and draft.part != len(shown.parts)
        if shown.sealed.last or overtaken or (draft.tainted and not is_behind(wanted, draft.shows)):
            shown = shown.with_draft_retired()
    return shown


def skips_stream(wanted: Wanted, shown: Shown) -> bool:
    """Return whether a crowded turn has something to say before it got a stream.

    A stream opens empty, so that would take two of the space's scarce writes. An ordinary message takes one.
    """
    has_content = wanted.manuscript.length > 0 or wanted.closing is not None
    return wanted.frame.crowded and has_content and shown.stream is None and not shown.parts


def next_write(wanted: Wanted, shown: Shown, now: float) -> Write | None:
    if shown.done:
        return None
    if shown.stream:
        write = stream_write(wanted, shown, shown.stream, now)
        if write and write.priority is Priority.URGENT:
            return write
        # The note comes seldom, and behind steady text it would never get a slot.
        return (tidy_up(shown) if shown.leftovers else phone_note(wanted, shown, now)) or write
    # What replaces a leftover must be in Chat before the leftover goes.
    if shown.leftovers and (shown.draft is None or shown.draft.confirmed):
        return tidy_up(shown)
    if shown.sealed.last:
        return offer_show_again(wanted, shown)
    return open_stream(wanted, shown, now) if shown.streams else fallback_write(wanted, shown, now)


def _first_wrong_part(wanted: Wanted, shown: Shown) -> int | None:
    start = 0
    for number, part in enumerate(shown.parts):
        if part.end > wanted.manuscript.settled:
            return number if wanted.complete else None
        if wanted.manuscript.digest(start, part.end) != part.digest:
            return number
        start = part.end
    return None
