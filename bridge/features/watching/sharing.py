"""Caches an app's recent activity for all the watches that follow it with the same credentials.

A *watch* is a Chat space's subscription to an app, and a *reading* is one pass over the app's changelog and
evaluation runs at Google. The first watch that finds the cache out of date locks it and reads, and the others
wait. A reading that runs out of time or fails is stored as far as it got, and the next watch resumes it.
"""

from dataclasses import dataclass, replace

from bridge.api import Background, Scope, Services, State, Transaction
from bridge.base.errors import GoogleError, SignInNeeded, StoreUnavailable
from bridge.base.logs import Log
from bridge.features.watching.activity import AppActivity, AppReading, ReadingStage, with_reading_added
from bridge.features.watching.news import Watch, is_current
from bridge.features.watching.reading import AppReader, without_this_detail

READING_SECONDS = 15  # no new step begins after this, since a timer's function has only 40 seconds
LOCK_SECONDS = 45  # how long the lock on the cache lasts
WAITING_SECONDS = 5  # between two checks of whether another watch has finished reading
RETRY_SECONDS = (10, 20, 40, 120)  # after one failure in a row, two, three, and more
MAX_DETAIL_ATTEMPTS = 3  # after this many failures, an optional stage of the reading is skipped

ACTIVITY = State("sighting", AppActivity, Scope.SHARED)  # "sighting" is its name in existing databases


@dataclass(frozen=True)
class NotReadYet:
    """The activity isn't available yet, because a reading is unfinished or a call to Google has failed."""

    ask_again_at: float


def current_activity(background: Background, watch: Watch) -> AppActivity | NotReadYet:
    """Return the app's activity, complete and recent enough for the watch. Read the app if need be.

    Raises SignInNeeded, or a GoogleError for a refusal that trying again won't cure.
    """
    services = background.services
    key = f"{watch.app} {watch.owner}"  # the owner is the user whose credentials the watch uses, if any
    now = services.runtime.now()
    try:
        with background.sharing() as tx:  # a transaction on the state that all spaces share
            known = _load(tx, key)
            if is_current(watch, known, now):
                return known
            if waiting := _must_wait(known, tx.now):
                return waiting
            locked = replace(known, busy_until=tx.now + LOCK_SECONDS)
            tx.put(ACTIVITY, locked, key=key)
        after, refusal = _continue_reading(services, watch.app, known, watch.since)
        with background.sharing() as tx:
            if _load(tx, key).busy_until == locked.busy_until:  # otherwise another watch has taken over
                tx.put(ACTIVITY, replace(after, busy_until=0), key=key)
    except StoreUnavailable:
        return NotReadYet(services.runtime.now() + WAITING_SECONDS)
    if refusal:
        raise refusal
    if is_current(watch, after, now):
        return after
    return NotReadYet(max(after.retry_at, services.runtime.now()))


def _must_wait(known: AppActivity, now: float) -> NotReadYet | None:
    if known.retry_at > now:
        return NotReadYet(known.retry_at)
    return NotReadYet(now + WAITING_SECONDS) if known.busy_until > now else None


def _continue_reading(
    services: Services, app: str, known: AppActivity, since: float
) -> tuple[AppActivity, Exception | None]:
    """Read for up to READING_SECONDS.

    Return the updated cache, and any permanent error that ended the reading.
    """
    now = services.runtime.now
    reader = AppReader(services.studio, services.runtime, app, known)
    stop_at = now() + READING_SECONDS
    reading = known.reading or AppReading(at=now(), since=since)
    failures = known.failures
    while reading.stage is not ReadingStage.DONE:
        if now() > stop_at:
            return replace(known, reading=reading, failures=failures), None
        try:
            reading = reader.advance(reading)
            failures = 0
        except SignInNeeded as refusal:
            return replace(known, reading=None), refusal
        except GoogleError as error:
            Log(app=app).warning("watch_failed", "Couldn't read a watched app.", **error.for_log())
            failures += 1
            gives_up = not error.transient or failures >= MAX_DETAIL_ATTEMPTS
            past_this_stage = without_this_detail(reading) if gives_up else None  # None if it is essential
            token_expired = error.code == 400 and bool(reading.page_token)
            if past_this_stage:
                reading = past_this_stage
                failures = 0
            elif error.transient or token_expired:
                return _interrupted(known, reading, error, failures, now()), None
            else:
                return replace(known, reading=None), error
    return with_reading_added(known, reading, now()), None


def _interrupted(
    known: AppActivity, reading: AppReading, error: GoogleError, failures: int, now: float
) -> AppActivity:
    """Return the cache with the time of the next retry.

    The reading is kept, unless its page token has expired or it has barely begun.
    """
    token_expired = error.code == 400
    barely_begun = reading.stage in (ReadingStage.RUNS, ReadingStage.CHANGES) and not reading.page_token
    pause = RETRY_SECONDS[min(failures, len(RETRY_SECONDS)) - 1]
    kept = None if token_expired or barely_begun else reading
    return replace(known, reading=kept, failures=failures, retry_at=now + pause)


def _load(tx: Transaction, key: str) -> AppActivity:
    stored = tx.get(ACTIVITY, key)
    return stored.value if stored else AppActivity()
