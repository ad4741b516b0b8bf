"""Gets the answer to one turn from the assistant, and passes its events to the thread that writes to Chat.

A turn is one request with its answer, and a session is the conversation that it belongs to. The listener runs
on its own thread, and delivers events and finally an `Ending` to the turn's `Channel`. There are three
sources for the answer, tried in this order:

- The event stream that the request opened.
- A new stream that is *attached* to the running turn. It can begin with a *snapshot* of the answer so far.
- The session's history. The *baseline* is where the history ended before our request, and an *exchange* is
  the request and reply that follow the baseline.

Attaching always gives the session's latest turn, whoever started it. So unless this process saw our turn
begin, it first checks in the history that the session's latest request is ours.
"""

import math
from itertools import islice

from bridge.assistant import events
from bridge.assistant.client import EventStream
from bridge.assistant.history import History
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.memory import TooLarge
from bridge.model.turns import Request, Turn, TurnKind
from bridge.relay.leased_job import LeasedJob
from bridge.relay.services import RelayServices
from bridge.relay.turns.channel import Channel, Dismissed, Heard, Phase, pauses
from bridge.relay.turns.sender import Sender
from bridge.store.jobs import LeaseLost
from bridge.turn.answer import Remark
from bridge.turn.endings import Ending

TURN_SECONDS = 2 * 3600  # the longest that we wait for one answer
UNREACHABLE_SECONDS = 120  # how long to keep trying an assistant that fails
STORED_LATE_SECONDS = 30  # how long to wait for a reply to show up in the history
UNSEEN_SECONDS = 8  # how long to wait for a request that may never have arrived to show up there
READ_ATTEMPTS = 3
PERMISSION_DENIED = 7  # a google.rpc.Code

REFUSED_ACCOUNT = (
    "The assistant may have refused the service account. Check its access with chat-bridge doctor. "
    "If it takes no service accounts, set BRIDGE_IDENTITY=user so that each person signs in."
)


class Listener:
    """Reads the assistant's answer to one turn."""

    def __init__(self, services: RelayServices, leased: LeasedJob, turn: Turn, channel: Channel) -> None:
        self._services, self._assistant, self._runtime = services, services.assistant, services.runtime
        self._leased, self._turn, self._channel = leased, turn, channel
        self._request = turn.request or Request()
        self._baseline = turn.baseline
        self._cursor = 0  # the number of the last event that was delivered
        self._known_ending: Ending | None = None  # how the turn ended, when its text is still to be fetched
        now = services.runtime.now()
        self._deadline = max((turn.started_at or now) + TURN_SECONDS, now + UNREACHABLE_SECONDS)

    def run(self) -> None:
        """Deliver the turn's events and then its ending, unless dismissed first."""
        channel = self._channel
        try:
            if (ending := self._listen()) is Ending.NO_ACCESS:
                self._log_sign_in_advice()
            # The card under a complete answer names the CX Agent Studio app, so fetch that name first.
            if ending.complete:
                self._services.learn_app_names()
            channel.deliver(ending)
        except Dismissed:
            pass
        except TooLarge:
            channel.deliver(Ending.EVENT_TOO_LARGE)
        except SignInNeeded:
            channel.deliver(Ending.SIGNED_OUT)
        except LeaseLost:
            self._leased.lose()
        except Exception:
            channel.log.bug("Listening to the assistant failed.")
            channel.deliver(Ending.BUG)
        finally:
            channel.dismiss()
            channel.settled.set()

    def _listen(self) -> Ending:
        """Deliver the answer from whichever source fits this turn, and return the turn's ending."""
        channel = self._channel
        for remark in self._request.remarks:
            channel.deliver(Remark(remark))
        if not self._services.has_rights:
            return Ending.OTHER_IDENTITY
        if self._turn.kind == TurnKind.RECALL:
            return self._recall()
        # A feature can answer its own kinds of turn, without the assistant.
        if answer_by_feature := self._services.catalog.own_turns.get(self._turn.kind):
            return answer_by_feature(self._services, self._request, channel)
        if channel.sent:  # by an earlier worker
            return self._recover()
        sender = Sender(self._services, self._leased, self._turn, channel)
        result = sender.send()
        if isinstance(result, Ending):
            return result
        self._baseline = sender.baseline
        self._deadline = self._runtime.now() + TURN_SECONDS
        stream = result  # None if we can't tell whether the request arrived
        ending = self._follow(stream, attached=False) if stream else None
        return ending or self._recover()

    def _follow(self, stream: EventStream, *, attached: bool) -> Ending | None:
        """Deliver a stream's events. Returns the turn's ending, or None if the rest must be recovered.

        `attached` is False for the stream that the request itself opened.
        """
        channel = self._channel
        received_any = False
        channel.close_stream = stream.close
        try:
            channel.raise_if_dismissed()
            for event in stream:
                is_unnumbered = event.number <= 0
                is_new = is_unnumbered or event.number > self._cursor
                skips_events = event.number > self._cursor + 1 and not _is_control(event)
                if attached and not received_any and skips_events:
                    return None  # the stream began past our cursor with no snapshot, so text is missing
                for content in event.contents:
                    match content:
                        case events.Completed():
                            return self._completed(
                                content, event.number, received_any=received_any, attached=attached
                            )
                        case events.Handoff():  # the server wants us to attach anew
                            return None
                        case events.StreamError():
                            channel.log.warning("assistant_trouble", "Its stream failed.", code=content.code)
                            self._known_ending = Ending.FAILED
                            return None
                        case events.Status() if content.code:
                            return self._failed(content)
                        case events.Snapshot():
                            self._catch_up(content)
                            self._cursor = content.cursor
                            is_new = False  # the snapshot covers the rest of this event
                            failures = [each for each in content.contents if _is_failure(each)]
                            if failures:
                                return self._failed(failures[0])
                        case _ if is_new:
                            channel.deliver(content)
                    received_any = True
                if is_new and event.number:
                    self._cursor = event.number
                channel.move_to(Phase.RUNNING)
                channel.wait_for_room()
                if self._runtime.now() > self._deadline:
                    return Ending.LOST
        except GoogleError as error:
            channel.raise_if_dismissed()
            channel.trouble("stream", error)
        finally:
            stream.close()
        return None

    def _failed(self, status: events.Content) -> Ending:
        """Log a failure that the assistant reported, and return the ending for it."""
        code = status.code if isinstance(status, events.Status) else 0
        self._channel.log.warning("assistant_trouble", "The assistant reported a failure.", rpc_code=code)
        self._channel.move_to(Phase.ENDED)
        if code == PERMISSION_DENIED:
            self._log_sign_in_advice()
        return Ending.FAILED

    def _log_sign_in_advice(self) -> None:
        if self._services.people is None:
            self._channel.log.warning("assistant_refused", REFUSED_ACCOUNT)

    def _completed(
        self, end: events.Completed, number: int, *, received_any: bool, attached: bool
    ) -> Ending | None:
        """Interpret a turn's last event. Returns None if earlier events were missed and must be fetched.

        `number` is that event's number, and `received_any` says whether this stream had any content before
        it.
        """
        if end.reason == "RESUME_UNAVAILABLE":
            return None
        self._channel.move_to(Phase.ENDED)
        is_first_event = max(number, end.final_sequence_number) <= 1
        if is_first_event and not received_any and not attached:
            return Ending.NO_ACCESS  # a turn that ends before it has said anything was refused
        ending = self._known_ending or Ending.ANSWERED
        if end.reason == "ABANDONED":
            ending = Ending.ABANDONED
        # Nothing was missed if only the end event itself lies past the cursor.
        if received_any and end.final_sequence_number <= self._cursor + 1:
            return ending
        # What we missed may have been a failure, which the history doesn't show.
        self._known_ending = ending if ending.failed else Ending.RECOVERED
        return None

    def _recover(self) -> Ending:
        """Get the rest of the answer without the request's own stream, by attaching or from the history.

        The loop goes on for as long as the turn is seen to be running. `doubt_since` is the time when that
        stopped being so. From then on, the history has `patience` seconds to show the reply, or at least the
        request, before the turn counts as lost.
        """
        channel, message = self._channel, self._request.message
        if channel.heard is Heard.EVERY_EVENT:
            channel.heard = Heard.ALL_TEXT  # recovery restores the text, but not every other event
        waits = pauses()
        furthest_cursor = self._cursor
        request_seen = channel.arrived  # whether there is any sign that the assistant got the request
        # This is set only after an attempt to attach, since that attempt can take minutes.
        doubt_since: float | None = None
        while self._runtime.now() <= self._deadline:
            if channel.phase is Phase.RUNNING and self._known_ending is None:
                if ending := self._attach():
                    return ending
                if self._cursor > furthest_cursor:  # new events arrived, so attach again with no backoff
                    furthest_cursor = self._cursor
                    waits = pauses()
                    doubt_since = None
                    continue
            doubt_since = doubt_since or self._runtime.now()
            patience = UNREACHABLE_SECONDS if channel.arrived else 0
            try:
                # Without a baseline, an earlier identical request in the history could pass for ours.
                if self._baseline:
                    session = self._read()
                    exchange = session.exchange(self._baseline, message)
                    no_later_request = exchange is None or exchange.latest
                    request_seen = request_seen or exchange is not None or session.busy
                    patience = STORED_LATE_SECONDS if request_seen else UNSEEN_SECONDS
                    if session.abandoned and no_later_request:
                        self._known_ending = Ending.ABANDONED
                    # A request without text, such as an approval, may not show in the history. Then a
                    # busy session is the only sign that it arrived.
                    may_be_running_unlisted = session.busy and not message
                    is_ours = exchange.latest if exchange else may_be_running_unlisted
                    if not channel.arrived and is_ours:
                        channel.move_to(Phase.RUNNING)
                        # Attach even if the turn has ended, since a snapshot has its steps and its ending.
                        continue
                    if session.busy and no_later_request:  # our turn is still running
                        doubt_since = None
                        if channel.phase is not Phase.ENDED:  # only its stream had failed
                            self._known_ending = None
                    elif exchange and exchange.reply and not session.abandoned:
                        self._catch_up(events.Snapshot(cursor=0, contents=exchange.reply))
                        channel.move_to(Phase.ENDED)
                        return self._known_ending or Ending.RECOVERED
            except GoogleError as error:
                channel.trouble("read", error)
                patience = UNREACHABLE_SECONDS if error.transient else patience
            patience_left = math.inf
            if doubt_since:
                patience_left = doubt_since + patience - self._runtime.now()
            if patience_left <= 0:
                break
            channel.pause(min(next(waits), patience_left))
        if self._known_ending and self._known_ending.failed:
            return self._known_ending
        return Ending.LOST if request_seen else Ending.UNSURE_SENT

    def _read(self) -> History:
        """Read the session's history since the baseline, and retry after transient errors."""
        for pause in islice(pauses(), READ_ATTEMPTS - 1):
            try:
                return self._assistant.read(self._turn.session, self._baseline)
            except GoogleError as error:
                if not error.transient:
                    raise
                self._channel.pause(pause)
        return self._assistant.read(self._turn.session, self._baseline)

    def _attach(self) -> Ending | None:
        try:
            stream = self._assistant.attach(self._turn.session, self._cursor, self._channel.log)
        except GoogleError as error:
            self._channel.trouble("attach", error)
            return None
        return self._follow(stream, attached=True)

    def _recall(self) -> Ending:
        """Deliver an earlier turn's text from the history, without asking the assistant anything."""
        waits = pauses()
        alive_at = self._runtime.now()  # when the earlier turn was last seen running
        while self._baseline and self._runtime.now() - alive_at < UNSEEN_SECONDS:
            try:
                session = self._assistant.read(self._turn.session, self._baseline)
                exchange = session.exchange(self._baseline)
                if session.busy and (not exchange or exchange.latest):  # after a sign-in, it may still run
                    alive_at = min(self._runtime.now(), self._deadline)
                elif exchange and exchange.reply:
                    # The reply's other contents are cards, which people may have answered already.
                    text = exchange.reply[0]
                    self._channel.deliver(text)
                    return Ending.ANSWERED
            except GoogleError as error:
                self._channel.trouble("read", error)
            self._channel.pause(next(waits))
        return Ending.NOT_IN_HISTORY

    def _catch_up(self, snapshot: events.Snapshot) -> None:
        """Deliver a snapshot, after which this process has the answer's whole text so far."""
        self._channel.deliver(snapshot)
        if self._channel.heard is Heard.NOT_ALL:
            self._channel.heard = Heard.ALL_TEXT


def _is_failure(content: events.Content) -> bool:
    return isinstance(content, events.Status) and content.code != 0


def _is_control(event: events.StreamEvent) -> bool:
    """Return whether the event is a snapshot, a handoff or the end, whose number may skip ahead."""
    return any(isinstance(c, events.Snapshot | events.Handoff | events.Completed) for c in event.contents)
