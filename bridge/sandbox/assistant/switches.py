"""Defines the switches of the fake assistant: options with which a test chooses how the fake behaves.

A turn is one request to the assistant together with its streamed reply. A client that loses the connection
can attach to the turn again, and then gets a snapshot of the earlier events. A card is the assistant's
request for approval, and a report is a client's notice that a long-running operation has finished.
"""

from dataclasses import dataclass
from typing import Literal

# The ways in which a failed turn can look to a client. "error_text" sends the error object as plain text
# after the last server-sent event. "cut" drops the connection, and "silence" leaves it open and idle.
FailureForm = Literal[
    "status_then_completed", "status_then_close", "error_object", "error_text", "cut", "silence"
]
Framing = Literal["sse", "sse_crlf", "json_array"]


@dataclass
class AssistantSwitches:
    """Chooses a behaviour wherever Google's documents about the assistant are silent.

    The first value of each `Literal` is its default. A value such as "400" means a refusal with that status.
    """

    # How events are encoded over HTTP, and whether each byte is sent as a separate HTTP chunk. A request
    # without alt=sse always gets a JSON array.
    framing: Framing = "sse"
    split_every_byte: Literal[False, True] = False

    # How a script's failure reaches the client, unless the script names a form.
    failure: FailureForm = "status_then_completed"
    # The result of attaching to a running turn. The snapshot ends at the client's last event ("at_cursor"),
    # before it ("behind") or at the newest event ("ahead"). The other values are failures.
    attach_running: Literal["at_cursor", "behind", "ahead", "unavailable", "400", "501"] = "at_cursor"
    # The result of attaching to a turn that has ended. "completed_alone" sends only the final event.
    attach_ended: Literal["snapshot", "completed_alone", "400", "404"] = "snapshot"
    snapshot_contents: Literal["everything", "text_only"] = "everything"
    snapshot_numbers: Literal[True, False] = True  # whether a snapshot's events have sequence numbers
    # What happens to a turn once no client has been connected to it for `orphan_seconds`.
    unattended_turn: Literal["runs_on", "abandoned"] = "runs_on"
    orphan_seconds: float = 60.0
    # What happens to a request that arrives while the session's previous turn is still running.
    message_during_turn: Literal["400", "409", "replaces", "waits"] = "400"
    # How the end of a cancelled turn is reported, or "501" if cancelling isn't implemented.
    cancel: Literal["completed", "abandoned", "status", "501"] = "completed"
    cancel_seconds: float = 0.1  # from the call until the turn stops
    turn_id: Literal["zero", "unique"] = "zero"
    # Anything but "readable" is a way to report a missing or unreadable app.
    app: Literal["readable", "empty_turn", "empty_turn_unnumbered", "403", "404"] = "readable"
    # Which callers the assistant accepts.
    caller: Literal["accepted", "no_service_accounts", "own_sessions_only", "needs_user_project"] = "accepted"
    # How an answer appears in the session's history. "late" delays it by `history_lag_seconds`.
    history: Literal["one_message", "several_messages", "late"] = "one_message"
    history_lag_seconds: float = 3.0
    open_cards_in_history: Literal[True, False] = True
    turns_per_minute: int | None = None  # turns over this quota get a 429
    unreadable_attachment: Literal["400", "status"] = "400"
    # The response when a client answers a card that is no longer open.
    stale_answer: Literal["400", "empty_turn", "text"] = "400"
    # How the history shows a request without text, that is, an answer to a card or a report.
    textless_request: Literal["no_text", "payload", "absent"] = "no_text"
    # Which fields mark an operation's report as a repeat of an earlier one.
    repeated_report: Literal["token_or_name", "token"] = "token_or_name"
    # Where an operation first names its evaluation run. "response" comes only at the end.
    run_named_in: Literal["metadata", "response", "nowhere"] = "metadata"
    # Whether the caller may poll operations and evaluation runs. "run_403" refuses only the runs.
    poll: Literal["allowed", "403", "run_403"] = "allowed"
    # The wording of a detached (background) job's status messages, and the field that names the job.
    job_success: Literal["COMPLETED", "SUCCEEDED"] = "COMPLETED"
    job_failure: Literal["FAILED", "ERROR"] = "FAILED"
    job_running: Literal["RUNNING", "IN_PROGRESS", "", None] = "RUNNING"  # None leaves the status out
    job_named_in: Literal["value", "display_name"] = "value"
    session_create: Literal["allowed", "403", "501"] = "allowed"
    session_delete: Literal["allowed", "403", "501"] = "allowed"
    session_seconds: float = 60 * 86400.0  # from the last activity until a session is deleted
    starters: Literal["offered", "501"] = "offered"
    # The response to a contextToken that was never issued, is another app's, or comes after the first turn.
    odd_context_token: Literal["400", "ignored"] = "400"
