"""One real turn, cancelled as soon as the assistant has accepted it."""

from bridge.base.errors import GoogleError
from bridge.base.transport import Transport
from bridge.base.values import Json
from bridge.cli.checkup.finding import TRY_AGAIN, Finding, bad, good
from bridge.cli.checkup.report import Report
from bridge.cli.deploying.trial import SIGN_IN_INSTEAD, TrialSession, failure_in

# Long enough to answer that the cancel finds it running.
QUESTION = "This is a connection test. Use no tools and change nothing. Count from 1 to 100, in words."
_CANCEL = ":cancelAssistantTurn"
_CANCELLED = 499


def try_turn(caller: Transport, app: str, report: Report, *, signs_in: bool) -> Finding:
    session = TrialSession(caller, app)
    subject = f"Assistant: a turn by a {'person' if signs_in else 'service account'}"
    fix = "ask for roles/ces.viewer on the app's project" if signs_in else SIGN_IN_INSTEAD
    events: list[Json] = []
    asked_to_cancel, cancel, broken = False, None, None
    try:
        for event in session.stream({"message": QUESTION}):
            events.append(event)
            if not asked_to_cancel and "turnCompleted" not in event and not failure_in(event):
                asked_to_cancel = True
                cancel = report.attempt("Assistant: cancel", lambda: session.call("POST", _CANCEL, {}))
    except GoogleError as error:
        broken = error
    failure = broken or next(filter(None, map(failure_in, events)), None)
    if not asked_to_cancel:
        reason = failure or "an empty turn, which is how it reports a missing or unreadable app"
        report.note(subject, reason)
        return bad(f"The assistant answered with {reason}", fix)

    ending = next((event["turnCompleted"] or {} for event in events if "turnCompleted" in event), {})
    report.note(subject, "accepted")
    report.note("Assistant: framing", session.content_type)
    report.note("Assistant: fields of events", _fields(events))
    report.note("Assistant: failure within the stream", failure or "none")
    report.note("Assistant: how the turn ended", ending.get("reason", "no reason, or no end event"))
    report.note("Assistant: turnId is 0", ending.get("turnId") == "0")
    _look_back(session, report)
    if failure and failure.code != _CANCELLED:
        return bad(f"The turn began and then failed: {failure}", TRY_AGAIN)
    if cancel is None:
        return bad("A turn ran, but its cancel was refused, so Stop can't end the work.", "report it")
    if not cancel.get("cancelled"):
        return good("A turn ran, and ended before its cancel.")
    return good("A turn ran, and was cancelled.")


def _look_back(session: TrialSession, report: Report) -> None:
    question = "Assistant: attach after the end"
    try:
        report.note(question, _fields(list(session.stream({"attachOnly": True}))))
    except GoogleError as error:
        report.note(question, error)
    if stored := report.attempt("Assistant: read the session", lambda: session.call("GET")):
        roles = [message.get("role", "?") for message in stored.get("messages", [])]
        report.note("Assistant: stored history", ", ".join(roles) or "none")
    report.attempt("Assistant: delete the session", lambda: session.call("DELETE"))


def _fields(events: list[Json]) -> str:
    return ", ".join(dict.fromkeys(name for event in events for name in event)) or "no events"
