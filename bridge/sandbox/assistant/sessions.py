"""Implements the fake assistant's API methods that create, read, list and delete sessions.

A session is one conversation with the assistant, and a turn is one request in it. `call.space` is the
resource name in the request's path: a session, or the app for `create` and `list`. A `Refusal` with
`cause="circumstance"` is an error that even a correct client can get.
"""

from bridge.sandbox.assistant import rules
from bridge.sandbox.assistant.session import Session
from bridge.sandbox.assistant.switches import AssistantSwitches
from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import Call
from bridge.sandbox.base.wire import Json, Refusal

PAGE_SIZE = 50


class SessionMethods:
    """Holds every session, and implements the methods of `assistantSessions`."""

    def __init__(self) -> None:
        self.live: dict[str, Session] = {}
        self.gone: list[Session] = []  # deleted or expired

    def find(self, name: str, now: float, switches: AssistantSwitches) -> Session | None:
        """Return the session with this name, or None if it doesn't exist or has expired."""
        session = self.live.get(name)
        if session and session.updated(now) + switches.session_seconds <= now:
            self.remove(session, now)
        return self.live.get(name)

    def require(self, call: Call, switches: AssistantSwitches) -> Session:
        """Return the session that a call names, or raise a 404 `Refusal`."""
        session = self.find(call.space, call.time, switches)
        if session is None:
            raise Refusal(404, f"No session {call.space}.", cause="circumstance")
        return session

    def remove(self, session: Session, now: float) -> None:
        """Delete a session, stopping its running turns and expiring its confirmation cards."""
        for turn in session.turns:
            turn.stop(now, ending="abandoned", reason="ABANDONED")
        for card in session.cards:
            card.expire()
        self.gone.append(self.live.pop(session.name))

    def get(self, call: Call, switches: AssistantSwitches) -> Json:
        """Return a session with its history."""
        return self.require(call, switches).resource(call.time, switches)

    def create(self, call: Call, switches: AssistantSwitches) -> Json:
        """Create a session, optionally with earlier messages."""
        body = call.request.body
        schemas("ces.v1beta").check("CreateAssistantSessionRequest", body)
        if call.request.query.get("assistantSessionId") not in (None, body.get("assistantSessionId")):
            raise Refusal(400, "assistantSessionId belongs in the body. The query may only repeat it.")
        _refuse_if_switched(switches.session_create, "create")
        session_id = body.get("assistantSessionId") or f"created-{len(self.live) + len(self.gone) + 1}"
        rules.check_session_id(session_id)
        seed = body.get("assistantSessionMessages", [])
        if any(message.get("role") not in ("user", "model") for message in seed):
            raise Refusal(400, "A message's role is user or model.")
        name = f"{call.space}/assistantSessions/{session_id}"
        if self.find(name, call.time, switches):  # as when a create is repeated after a lost reply
            raise Refusal(409, f"{name} already exists.", "ALREADY_EXISTS", cause="circumstance")
        self.live[name] = Session(name, call.caller, call.time, seed=seed)
        return self.live[name].resource(call.time, switches)

    def delete(self, call: Call, switches: AssistantSwitches) -> Json:
        """Delete the session that the call names."""
        if call.request.body is not None:
            raise Refusal(400, "The body of a delete must be empty.")
        _refuse_if_switched(switches.session_delete, "delete")
        self.remove(self.require(call, switches), call.time)
        return {}

    def list(self, call: Call, switches: AssistantSwitches) -> Json:
        """Return a page of an app's sessions, most recently active first and without their messages."""
        query = call.request.query
        size = query.get("pageSize", "0")
        token = query.get("pageToken") or "page-0"
        start = token.partition("page-")[2]  # a token is "page-" and the index of the page's first session
        if not size.isdecimal() or not start.isdecimal():
            raise Refusal(400, "pageSize is a number, and pageToken an earlier reply's nextPageToken.")
        if query.get("filter"):
            raise Refusal(501, "The sandbox does not imitate filters, whose fields are undocumented.")
        names = [name for name in self.live if name.startswith(f"{call.space}/")]
        found = []
        for name in names:
            session = self.find(name, call.time, switches)
            if session is None:  # it has expired
                continue
            if switches.caller != "own_sessions_only" or session.requestor == call.caller:
                found.append(session)
        found.sort(key=lambda session: session.updated(call.time), reverse=True)
        page_size = min(int(size) or PAGE_SIZE, PAGE_SIZE)  # both the default and the maximum
        end = int(start) + page_size
        page = [session.resource(call.time, switches) for session in found[int(start) : end]]
        for resource in page:
            resource.pop("messages", None)
        next_token = f"page-{end}" if end < len(found) else None
        reply = {"assistantSessions": page, "nextPageToken": next_token}
        return {key: value for key, value in reply.items() if value}


def _refuse_if_switched(choice: str, verb: str) -> None:
    """Refuse a method if a test has disabled it. `choice` is "allowed" or the HTTP status to refuse with."""
    if choice != "allowed":
        raise Refusal(int(choice), f"ces.assistantSessions.{verb} is not available.", cause="circumstance")
