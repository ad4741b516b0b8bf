"""Cancels a turn (one request to the assistant) that has been stopped or has failed.

The assistant's cancel call names only the session, which is the whole conversation. So a cancel that arrives
late would end the session's next turn. While a cancel may still arrive, the session's `hold_until` time
therefore delays the next request.

The cancel runs on its own thread. It learns how far the request has got from the `Channel` that the turn's
threads share.
"""

import threading
from functools import partial

from bridge.base.deadline import CALL_SECONDS, LANDING_SECONDS
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.model.turns import Turn
from bridge.relay.leased_job import LeasedJob
from bridge.relay.services import RelayServices
from bridge.relay.turns.channel import Channel, Phase
from bridge.store import sessions
from bridge.store.jobs import LeaseLost

ATTEMPTS = 4
FIRST_RETRY_SECONDS = 0.25  # the wait doubles after each failed attempt


class Canceller:
    """Asks the assistant to stop working on one turn."""

    def __init__(self, services: RelayServices, leased: LeasedJob, turn: Turn, channel: Channel) -> None:
        self._assistant, self._runtime = services.assistant, services.runtime
        self._leased, self._turn, self._channel, self._log = leased, turn, channel, channel.log
        self._started = threading.Lock()  # never released, so only the first call of `start` acquires it
        self._finished = False
        # Whether the assistant has certainly stopped working on this turn, or has been told to stop.
        self.sure = False

    def start(self) -> None:
        """Start cancelling on a new thread. Any thread may call this, and only the first call counts."""
        if self._started.acquire(blocking=False):
            self._channel.hold_back()  # if the request hasn't been sent yet, it never will be
            self._channel.spawn(f"cancel-{self._turn.id}", self._run)

    @property
    def pending(self) -> bool:
        """Whether cancelling has started and isn't over."""
        return self._started.locked() and not self._finished

    def _run(self) -> None:
        try:
            self.sure = self._cancel()
        except SignInNeeded:
            self._log.warning("cancel_failed", "Its person has signed out, so the assistant works on.")
        except LeaseLost:
            self._leased.lose()
        except Exception:
            self._log.bug("Cancelling the assistant's turn failed.")
        finally:
            self._finished = True
            self._leased.wake.set()  # the turn's main loop may be waiting for the outcome

    def _cancel(self) -> bool:
        """Send the cancel if one is needed, and return whether the assistant has surely stopped."""
        channel = self._channel
        if channel.sent:  # wait until sending is over: a cancel that arrived first would stop nothing
            channel.settled.wait(CALL_SECONDS)
        phase = channel.phase
        if phase in (Phase.UNSENT, Phase.ENDED):
            return True
        in_flight = phase is Phase.IN_FLIGHT  # whether the request, or a cancel, may still be on its way
        sure = False
        session = self._leased.transact(partial(sessions.find, session=self._turn.session))
        earlier_hold = session.hold_until if session else 0
        for attempt in range(ATTEMPTS):
            # LANDING_SECONDS is the longest that a call can take to reach Google.
            self._hold_next_request(self._runtime.now() + LANDING_SECONDS)
            try:
                self._assistant.cancel(self._turn.session)
            except GoogleError as error:
                self._log.warning("cancel_failed", "The assistant may still be working.", **error.for_log())
                in_flight = in_flight or error.in_flight
                if not error.transient:
                    break
                self._runtime.sleep(FIRST_RETRY_SECONDS * 2**attempt)
            else:
                self._log.info("turn_cancelled", "Cancelled the assistant's turn.")
                # If the request itself may still be on its way, it could begin after this cancel.
                sure = channel.arrived
                break
        if not in_flight:  # no call of ours can still arrive, so the next request needn't wait
            self._hold_next_request(earlier_hold)
        return sure

    def _hold_next_request(self, until: float) -> None:
        """Store that the session's next request must not be sent before that time."""
        self._leased.transact(partial(sessions.change, session=self._turn.session, hold_until=until))
