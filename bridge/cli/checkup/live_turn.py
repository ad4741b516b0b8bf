"""For doctor --live: runs two real turns (requests to the assistant), and reports how Google behaved.

The first turn is cancelled at once, and the second reads the CX Agent Studio app. `people_sign_in` means that
people use their own Google accounts, so `caller` is a person and not the bridge's service account.
"""

from bridge.base.errors import GoogleError
from bridge.base.transport import Transport
from bridge.base.values import Json
from bridge.cli.checkup.finding import TRY_AGAIN, Finding, bad, good, unchecked
from bridge.cli.checkup.report import Report
from bridge.cli.deploying.rights import OTHER_CHOICES
from bridge.cli.deploying.trial import SIGN_IN_INSTEAD, TrialSession, failure_in, read_app_with_tools

# The answer is long enough for the cancel to find the turn still running.
QUESTION = "This is a connection test. Use no tools and change nothing. Count from 1 to 100, in words."
_CANCEL = ":cancelAssistantTurn"
_CANCELLED = 499  # the HTTP status of a cancelled call
_ASK_FOR_VIEWER = "ask for roles/ces.viewer on the app's project"


def try_turn(caller: Transport, app: str, report: Report, *, people_sign_in: bool) -> Finding:
    """Start a turn, cancel it as soon as the assistant has accepted it, and note what happened."""
    session = TrialSession(caller, app)
    subject = f"Assistant: a turn by a {'person' if people_sign_in else 'service account'}"
    events: list[Json] = []
    asked_to_cancel = False
    cancel_reply = None
    failure = None
    try:
        for event in session.stream({"message": QUESTION}):
            events.append(event)
            if not asked_to_cancel and "turnCompleted" not in event and not failure_in(event):
                asked_to_cancel = True
                cancel_reply = report.attempt("Assistant: cancel", lambda: session.call("POST", _CANCEL, {}))
    except GoogleError as error:
        failure = error
    failure = failure or _first_failure(events)
    if not asked_to_cancel:  # no event showed that the turn was running
        reason = failure or "an empty turn, which is how it reports a missing or unreadable app"
        report.note(subject, reason)
        return bad(
            f"The assistant answered with {reason}", _ASK_FOR_VIEWER if people_sign_in else SIGN_IN_INSTEAD
        )

    endings = [event["turnCompleted"] or {} for event in events if "turnCompleted" in event]
    ending = endings[0] if endings else {}
    report.note(subject, "accepted")
    report.note("Assistant: framing", session.content_type)
    report.note("Assistant: fields of events", _field_names(events))
    report.note("Assistant: failure within the stream", failure or "none")
    report.note("Assistant: how the turn ended", ending.get("reason", "no reason, or no end event"))
    report.note("Assistant: turnId is 0", ending.get("turnId") == "0")
    _inspect_and_delete(session, report)
    if failure and failure.code != _CANCELLED:
        return bad(f"The turn began and then failed: {failure}", TRY_AGAIN)
    if cancel_reply is None:
        return bad("A turn ran, but its cancel was refused, so Stop can't end the work.", "report it")
    if not cancel_reply.get("cancelled"):
        return good("A turn ran, and ended before its cancel.")
    return good("A turn ran, and was cancelled.")


def try_tools(caller: Transport, app: str, report: Report, *, people_sign_in: bool) -> Finding:
    """Run deploy's test turn, which shows whether the assistant's tools may read the app."""
    subject = "Assistant: its tools read the app"
    try:
        has_read = read_app_with_tools(caller, app)
    except GoogleError as error:
        report.note(subject, f"{error.code} {error.status}")  # a tool's error may quote the app
        text = f"The assistant could not read the app: {error}"
        if error.transient:
            return bad(text, TRY_AGAIN)
        return bad(text, _ASK_FOR_VIEWER if people_sign_in else f"check the bridge's roles. {OTHER_CHOICES}")
    report.note(subject, "yes" if has_read else "it used none")
    if not has_read:
        return unchecked("The assistant answered twice without using a tool to read the app.")
    return good("The assistant read the app with a tool.")


def _inspect_and_delete(session: TrialSession, report: Report) -> None:
    """Reconnect to the finished turn, read its history and delete the session, reporting each result."""
    question = "Assistant: attach after the end"
    try:
        report.note(question, _field_names(list(session.stream({"attachOnly": True}))))
    except GoogleError as error:
        report.note(question, error)
    if stored := report.attempt("Assistant: read the session", lambda: session.call("GET")):
        roles = [message.get("role", "?") for message in stored.get("messages", [])]
        report.note("Assistant: stored history", ", ".join(roles) or "none")
    report.attempt("Assistant: delete the session", lambda: session.call("DELETE"))


def _first_failure(events: list[Json]) -> GoogleError | None:
    for event in events:
        if failure := failure_in(event):
            return failure
    return None


def _field_names(events: list[Json]) -> str:
    """List each field name that occurs in the events once, in order of appearance."""
    return ", ".join(dict.fromkeys(name for event in events for name in event)) or "no events"
