"""Implements the fake Chat's only method of spaces.threads, which sets a thread's title."""

from bridge.sandbox.base.wire import Json, Refusal, Request
from bridge.sandbox.chat import rules
from bridge.sandbox.chat.state import Space
from bridge.sandbox.chat.switches import ChatSwitches

TITLE_LENGTH = 1024


def set_title(space: Space, name: str, request: Request, switches: ChatSwitches) -> Json:
    """Set a thread's title. Only a direct chat whose threads are separate conversations allows this."""
    rules.schemas().check("Thread", request.body)
    if request.query.get("updateMask") not in ("thread_metadata.title", "threadMetadata.title"):
        raise Refusal(400, "updateMask must be thread_metadata.title.")
    if not space.resource.get("singleUserBotDm") or space.resource.get("sessionState") != "THREAD":
        raise Refusal(400, "Only a 1:1 DM with sessionState THREAD has titles.", "FAILED_PRECONDITION")
    if name not in space.threads:
        raise Refusal(404, f"No thread {name}.", cause="circumstance")
    title = request.body.get("threadMetadata", {}).get("title", "")
    rules.check_length("threadMetadata.title", title, TITLE_LENGTH, switches)
    space.titles[name] = title
    return {"name": name, "threadMetadata": {"title": title}}
