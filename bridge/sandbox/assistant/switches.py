"""The switches of the fake assistant."""

from dataclasses import dataclass
from typing import Literal

# "error_text" is the error object as bare text after the last SSE event.
FailureForm = Literal[
    "status_then_completed", "status_then_close", "error_object", "error_text", "cut", "silence"
]
Framing = Literal["sse", "sse_crlf", "json_array"]


@dataclass
class AssistantSwitches:
    """Chooses a behaviour wherever Google's documents about the assistant are silent.

    The first value of each `Literal` is its default. A value such as "400" means a refusal with that status.
    """

    # These two matter only over HTTP. A request without alt=sse always gets an array.
    framing: Framing = "sse"
    split_every_byte: Literal[False, True] = False

    # How a script's failure reaches the client, unless the script names a form.
    failure: FailureForm = "status_then_completed"
    # Attaching to a running turn: where the snapshot ends ("ahead": at the newest event), or how it fails.
    attach_running: Literal["at_cursor", "behind", "ahead", "unavailable", "400", "501"] = "at_cursor"
    attach_ended: Literal["snapshot", "completed_alone", "400", "404"] = "snapshot"
    snapshot_contents: Literal["everything", "text_only"] = "everything"
    snapshot_numbers: Literal[True, False] = True
    unattended_turn: Literal["runs_on", "abandoned"] = "runs_on"
    orphan_seconds: float = 60.0
    message_during_turn: Literal["400", "409", "replaces", "waits"] = "400"
    cancel: Literal["completed", "abandoned", "status", "501"] = "completed"
    cancel_seconds: float = 0.1  # from the call until the turn stops
    turn_id: Literal["zero", "unique"] = "zero"
    # Anything but "readable" is a way to report a missing or unreadable app.
    app: Literal["readable", "empty_turn", "empty_turn_unnumbered", "403", "404"] = "readable"
    caller: Literal["accepted", "no_service_accounts", "own_sessions_only", "needs_user_project"] = "accepted"
    history: Literal["one_message", "several_messages", "late"] = "one_message"
    history_lag_seconds: float = 3.0  # for "late"
    open_cards_in_history: Literal[True, False] = True
    turns_per_minute: int | None = None  # 429 beyond it
    unreadable_attachment: Literal["400", "status"] = "400"
    # What an answer to a card that is not open gets.
    stale_answer: Literal["400", "empty_turn", "text"] = "400"
    # The user message that history keeps of a card's answer or an operation's report.
    textless_request: Literal["no_text", "payload", "absent"] = "no_text"
    # Which fields mark an operation's report as a repeat of an earlier one.
    repeated_report: Literal["token_or_name", "token"] = "token_or_name"
    # Where an operation first names its evaluation run. "response" comes only at the end.
    run_named_in: Literal["metadata", "response", "nowhere"] = "metadata"
    poll: Literal["allowed", "403", "run_403"] = "allowed"
    # How a detached job's status messages are worded, and where they name the job.
    job_success: Literal["COMPLETED", "SUCCEEDED"] = "COMPLETED"
    job_failure: Literal["FAILED", "ERROR"] = "FAILED"
    job_running: Literal["RUNNING", "IN_PROGRESS", "", None] = "RUNNING"  # None leaves the status out
    job_named_in: Literal["value", "display_name"] = "value"
    session_create: Literal["allowed", "403", "501"] = "allowed"
    session_delete: Literal["allowed", "403", "501"] = "allowed"
    session_seconds: float = 60 * 86400.0  # from the last activity until a session is deleted
    starters: Literal["offered", "501"] = "offered"
    # A contextToken that was never issued, is another app's, or comes after the first turn.
    odd_context_token: Literal["400", "ignored"] = "400"
