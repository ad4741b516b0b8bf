"""Checks the parts of a request to the assistant that don't depend on the state of its session."""

import re

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import Json, Refusal
from bridge.sandbox.cloud.storage import FakeStorage

MAX_ATTACHMENTS = 5
FILE_BYTES = 20 * 2**20
ZIP_BYTES = 500 * 2**20

_SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
_READABLE = re.compile(r".+\.(pdf|png|jpe?g|wav|ogg|txt|md|json|csv|html|js|xml|rtf|css|zip)", re.IGNORECASE)
_INPUT_FIELDS = ("message", "confirmationResponse", "operationCompletedEvent")


def check_session_id(session_id: str) -> None:
    """Refuse a session id with a length or characters that Google doesn't allow."""
    if not _SESSION_ID.fullmatch(session_id):
        raise Refusal(400, f"A session id matches {_SESSION_ID.pattern}, unlike {session_id!r}.")


def check_attachments(uris: list[str], storage: FakeStorage) -> None:
    """Refuse an attachment that is missing, too large, or of a type that the assistant can't read."""
    for uri in uris:
        if uri not in storage.objects:
            raise Refusal(400, f"No object {uri}.")
        if not _READABLE.fullmatch(uri):
            raise Refusal(400, f"The assistant reads no file with a name like {uri}.")
        limit = ZIP_BYTES if uri.lower().endswith(".zip") else FILE_BYTES
        if storage.objects[uri].size > limit:
            raise Refusal(400, f"{uri} is over the limit of {limit} bytes.")


def check_stream_request(body: Json) -> None:
    """Refuse a streamChatAiAssistant body that breaks the schema or combines fields wrongly."""
    schemas("ces.v1beta").check("StreamChatAiAssistantRequest", body)
    has_input = any(body.get(key) for key in _INPUT_FIELDS)
    uris = body.get("attachedGcsUris", [])
    # attachOnly reconnects to an earlier request's answer, after the event with this sequence number.
    cursor = int(body.get("resumeFromSequenceNumber", 0))
    if body.get("attachOnly") and (has_input or uris):
        raise Refusal(400, "attachOnly submits nothing, so it takes no message, answer, report or file.")
    if not body.get("attachOnly") and not has_input:
        raise Refusal(400, f"One of {', '.join(_INPUT_FIELDS)} or attachOnly is required.")
    if cursor < 0 or (cursor and has_input):
        raise Refusal(400, "resumeFromSequenceNumber is a cursor into an earlier request's turn.")
    if len(uris) > MAX_ATTACHMENTS or not all(uri.startswith("gs://") for uri in uris):
        raise Refusal(400, f"attachedGcsUris takes at most {MAX_ATTACHMENTS} gs:// objects.")
    answer = body.get("confirmationResponse")
    if answer:
        has_exactly_one_decision = ("confirmed" in answer) != ("answerText" in answer)
        if not answer.get("confirmationId") or not has_exactly_one_decision:
            raise Refusal(
                400, "A confirmationResponse has a confirmationId, and either confirmed or answerText."
            )
    report = body.get("operationCompletedEvent")
    if report and not report.get("operationName"):
        raise Refusal(400, "An operationCompletedEvent needs an operationName.")
