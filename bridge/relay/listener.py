"""Gets one turn's answer from the assistant, by any means.

The means, in order: the stream that the request opened; attaching to the turn; the session's history. Neither
a cursor nor a turn id names a turn, so unless this process saw the turn begin, the history must first show
that the session's latest request is ours.
"""

from itertools import islice

from bridge.assistant import events
from bridge.assistant.client import EventStream
from bridge.assistant.history import Exchange, Session
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.memory import TooLarge
from bridge.relay.line import Dismissed, Line, pauses
from bridge.relay.sender import Sender
from bridge.relay.services import Services
from bridge.relay.tenure import Tenure
from bridge.relay.transfers import fetch_document
from bridge.store.jobs import LeaseLost
from bridge.store.turns import Kind, Request, Turn
from bridge.turn.answer import Aside
from bridge.turn.endings import Ending

TURN_SECONDS = 2 * 3600
UNREACHABLE_SECONDS = 120
STORED_LATE_SECONDS = 30  # waiting for a reply to show up in the history
UNSEEN_SECONDS = 8  # waiting for a request that may never have arrived to show up there
READ_ATTEMPTS = 3
PERMISSION_DENIED = 7

REFUSED_ACCOUNT = (
    "The assistant may have refused the service account. Check its access with chat-bridge doctor. "
    "If it takes no service accounts, set BRIDGE_IDENTITY=user so that each person signs in."
)


class Listener:
    def __init__(self, services: Services, tenure: Tenure, turn: Turn, line: Line) -> None:
        self._services, self._assistant, self._runtime = services, services.assistant, services.runtime
        self._tenure, self._turn, self._line = tenure, turn, line
        self._request = turn.request or Request()
        self._baseline = turn.baseline
        self._cursor = 0
        self._verdict: Ending | None = None  # how the turn ended, when its text is still to be fetched
        now = services.runtime.now()
        self._deadline = max((turn.started_at or now) + TURN_SECONDS, now + UNREACHABLE_SECONDS)

    def run(self) -> None:
        line = self._line
        try:
            if (ending := self._listen()) is Ending.NO_ACCESS:
                self._point_to_sign_in()
            line.deliver(ending)
        except Dismissed:
            pass
        except TooLarge:
            line.deliver(Ending.EVENT_TOO_LARGE)
        except SignInNeeded:
            line.deliver(Ending.SIGNED_OUT)
        except LeaseLost:
            self._tenure.lose()
        except Exception:
            line.log.bug("Listening to the assistant failed.")
            line.deliver(Ending.BUG)
        finally:
            line.dismiss()
            line.settled.set()

    def _listen(self) -> Ending:
        line = self._line
        if len(self._services.settings.app) > 1:  # the answer will name its own
            self._services.learn_app_names()
        for aside in self._request.asides:
            line.deliver(Aside(aside))
        if self._turn.kind is Kind.RECALL:
            return self._recall()
        if self._request.document:
            return fetch_document(self._services, self._request.document, line)
        if line.sent:
            return self._recover()
        sender = Sender(self._services, self._tenure, self._turn, line)
        result = sender.send()
        if isinstance(result, Ending):
            return result
        self._baseline, self._deadline = sender.baseline, self._runtime.now() + TURN_SECONDS
        return (result and self._follow(result, attached=False)) or self._recover()

    def _follow(self, stream: EventStream, *, attached: bool) -> Ending | None:
        line, heard = self._line, False
        line.close_stream = stream.close
        try:
            line.pause(0)
            for event in stream:
                fresh = not 0 < event.number <= self._cursor
                if attached and not heard and event.number > self._cursor + 1 and not _is_control(event):
                    return None  # no snapshot, so what lies between would be missing
                for content in event.contents:
                    match content:
                        case events.Completed():
                            return self._completed(content, event.number, heard=heard, attached=attached)
                        case events.Handoff():
                            return None
                        case events.StreamError():
                            self._line.log.warning(
                                "assistant_trouble", "Its stream ended in an error.", code=content.code
                            )
                            self._verdict = Ending.FAILED
                            return None
                        case events.Status() if content.code:
                            return self._failed(content)
                        case events.Snapshot():
                            line.deliver(content)
                            self._cursor, fresh, line.caught_up = content.cursor, False, True
                            if failure := next(filter(_is_failure, content.contents), None):
                                return self._failed(failure)
                        case _ if fresh:
                            line.deliver(content)
                    heard = True
                if fresh:
                    self._cursor = event.number or self._cursor
                line.accept()
                line.keep_pace()
                if self._runtime.now() > self._deadline:
                    return Ending.LOST
        except GoogleError as error:
            line.pause(0)
            line.trouble("stream", error)
        finally:
            stream.close()
        return None

    def _failed(self, status: events.Content) -> Ending:
        code = status.code if isinstance(status, events.Status) else 0
        self._line.log.warning("assistant_trouble", "The assistant reported a failure.", rpc_code=code)
        self._line.ended = True
        if code == PERMISSION_DENIED:
            self._point_to_sign_in()
        return Ending.FAILED

    def _point_to_sign_in(self) -> None:
        if self._services.people is None:
            self._line.log.warning("assistant_refused", REFUSED_ACCOUNT)

    def _completed(self, end: events.Completed, number: int, *, heard: bool, attached: bool) -> Ending | None:
        if end.reason == "RESUME_UNAVAILABLE":
            return None
        self._line.ended = True
        if not heard and not attached and max(number, end.final_sequence_number) <= 1:
            return Ending.NO_ACCESS
        ending = Ending.ABANDONED if end.reason == "ABANDONED" else self._verdict or Ending.ANSWERED
        # The end event's own number is the final one.
        if heard and end.final_sequence_number <= self._cursor + 1:
            return ending
        # What we missed may have been a failure, which the history doesn't show.
        self._verdict = ending if ending.failed else Ending.RECOVERED
        return None

    def _recover(self) -> Ending:
        line, message = self._line, self._request.message
        line.witnessed = False
        waits, furthest, known = pauses(), self._cursor, line.accepted
        doubt_since: float | None = None  # counted from a look at the session, as attaching can take minutes
        while self._runtime.now() <= self._deadline:
            if line.accepted and not line.ended and self._verdict is None:
                if ending := self._attach():
                    return ending
                if self._cursor > furthest:
                    waits, doubt_since, furthest = pauses(), None, self._cursor
                    continue
            doubt_since = doubt_since or self._runtime.now()
            # Without a baseline, an earlier exchange with the same words could pass for ours.
            patience = UNREACHABLE_SECONDS if line.accepted else 0
            try:
                if self._baseline:
                    session = self._read()
                    exchange = session.exchange(self._baseline, message)
                    latest = exchange is None or exchange.latest
                    known = known or exchange is not None or session.busy
                    patience = STORED_LATE_SECONDS if known else UNSEEN_SECONDS
                    if session.abandoned and latest:
                        self._verdict = Ending.ABANDONED
                    # A request without words may leave no trace but the turn that it started.
                    if not line.accepted and (exchange.latest if exchange else session.busy and not message):
                        line.accept()
                        continue  # attach even if it has ended: a snapshot has the steps, and how it ended
                    if session.busy and latest:
                        doubt_since = None
                        self._verdict = self._verdict if line.ended else None  # only its stream had failed
                    elif exchange and not session.abandoned and self._took_reply(exchange):
                        return self._verdict or Ending.RECOVERED
            except GoogleError as error:
                line.trouble("read", error)
                patience = UNREACHABLE_SECONDS if error.passing else patience
            if doubt_since and self._runtime.now() - doubt_since >= patience:
                break
            line.pause(next(waits))
        if self._verdict and self._verdict.failed:
            return self._verdict
        return Ending.LOST if known else Ending.UNSURE_SENT

    def _read(self) -> Session:
        for pause in islice(pauses(), READ_ATTEMPTS - 1):
            try:
                return self._assistant.read(self._turn.session, self._baseline)
            except GoogleError as error:
                if not error.passing:
                    raise
                self._line.pause(pause)
        return self._assistant.read(self._turn.session, self._baseline)

    def _attach(self) -> Ending | None:
        try:
            stream = self._assistant.attach(self._turn.session, self._cursor, self._line.log)
        except GoogleError as error:
            self._line.trouble("attach", error)
            return None
        return self._follow(stream, attached=True)

    def _recall(self) -> Ending:
        waits, alive_at = pauses(), self._runtime.now()
        while self._baseline and self._runtime.now() - alive_at < UNSEEN_SECONDS:
            try:
                session = self._assistant.read(self._turn.session, self._baseline)
                exchange = session.exchange(self._baseline)
                if session.busy and (
                    exchange is None or exchange.latest
                ):  # after a sign-in, it may still run
                    alive_at = min(self._runtime.now(), self._deadline)
                elif exchange and exchange.reply:
                    self._line.deliver(exchange.reply[0])  # only the text: its cards may have been answered
                    return Ending.ANSWERED
            except GoogleError as error:
                self._line.trouble("read", error)
            self._line.pause(next(waits))
        return Ending.NOT_IN_HISTORY

    def _took_reply(self, exchange: Exchange) -> bool:
        if exchange.reply:
            self._line.deliver(events.Snapshot(0, exchange.reply))
            self._line.ended = self._line.caught_up = True
        return bool(exchange.reply)


def _is_failure(content: events.Content) -> bool:
    return isinstance(content, events.Status) and content.code != 0


def _is_control(event: events.Event) -> bool:
    return any(isinstance(c, events.Snapshot | events.Handoff | events.Completed) for c in event.contents)
