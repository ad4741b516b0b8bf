"""Shares one reading of an app among all the spaces that watch it with the same rights.

The first watch that finds the stored activity out of date claims it and reads, and the others wait. A reading
that runs out of time or meets a failure is stored as far as it got, and whichever watch comes next goes on.
"""

from dataclasses import dataclass, replace

from bridge.api import Background, Scope, Services, State, Transaction
from bridge.base.errors import GoogleError, SignInNeeded, StoreUnavailable
from bridge.base.logs import Log
from bridge.features.watching.activity import AppActivity, AppReading, ReadingStage, with_reading_added
from bridge.features.watching.news import Watch, is_current
from bridge.features.watching.reading import AppReader, without_this_detail

READING_SECONDS = 15  # after which no further step is begun, since a timer has only 40
CLAIM_SECONDS = 45
WAITING_SECONDS = 5  # between two checks of whether another watch has finished reading
RETRY_SECONDS = (10, 20, 40, 120)  # after one failure in a row, two, three, and more
MAX_DETAIL_ATTEMPTS = 3

ACTIVITY = State("sighting", AppActivity, Scope.SHARED)  # a stored name never changes


@dataclass(frozen=True)
class NotReadYet:
    """The app is being read, or Google has just failed."""

    ask_again_at: float


def current_activity(background: Background, watch: Watch) -> AppActivity | NotReadYet:
    """Return the app's activity, complete and recent enough for the watch. Read the app if need be.

    Raises SignInNeeded, or a GoogleError for a refusal that trying again won't cure.
    """
    services, key = background.services, f"{watch.app} {watch.owner}"
    now = services.runtime.now()
    try:
        with background.sharing() as tx:
            known = _load(tx, key)
            if is_current(watch, known, now):
                return known
            if waiting := _must_wait(known, tx.now):
                return waiting
            claimed = replace(known, busy_until=tx.now + CLAIM_SECONDS)
            tx.put(ACTIVITY, claimed, key=key)
        after, refusal = _continue_reading(services, watch.app, known, watch.since)
        with background.sharing() as tx:
            if _load(tx, key).busy_until == claimed.busy_until:  # otherwise another watch has taken over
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
    """Read for a while. Return what is then known, and the refusal that ended the reading, if one did."""
    now = services.runtime.now
    reader, stop_at = AppReader(services.studio, services.runtime, app, known), now() + READING_SECONDS
    reading, failures = known.reading or AppReading(now(), since), known.failures
    while reading.stage is not ReadingStage.DONE:
        if now() > stop_at:
            return replace(known, reading=reading, failures=failures), None
        try:
            reading, failures = reader.advance(reading), 0
        except SignInNeeded as refusal:
            return replace(known, reading=None), refusal
        except GoogleError as error:
            Log(app=app).warning("watch_failed", "Couldn't read a watched app.", **error.for_log())
            failures += 1
            gives_up = not error.transient or failures >= MAX_DETAIL_ATTEMPTS
            if gives_up and (further := without_this_detail(reading)):
                reading, failures = further, 0
            elif error.transient or (error.code == 400 and reading.page_token):
                return _interrupted(known, reading, error, failures, now()), None
            else:
                return replace(known, reading=None), error
    return with_reading_added(known, reading, now()), None


def _interrupted(
    known: AppActivity, reading: AppReading, error: GoogleError, failures: int, now: float
) -> AppActivity:
    """Return the state from which to try again. A new reading is begun only if this one is of no use."""
    token_expired = error.code == 400
    barely_begun = reading.stage in (ReadingStage.RUNS, ReadingStage.CHANGES) and not reading.page_token
    pause = RETRY_SECONDS[min(failures, len(RETRY_SECONDS)) - 1]
    kept = None if token_expired or barely_begun else reading
    return replace(known, reading=kept, failures=failures, retry_at=now + pause)


def _load(tx: Transaction, key: str) -> AppActivity:
    stored = tx.get(ACTIVITY, key)
    return stored.value if stored else AppActivity()
