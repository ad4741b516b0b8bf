"""Defines the current schema. A change here needs a migration, which may only add.

Times are Unix seconds. Some tables and columns have older names than the code uses, and their comments say
so. A space is a room or a direct chat in Google Chat, and an app is an app in CX Agent Studio.
"""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text, text

REVISION = "0004"  # the latest migration

metadata = MetaData()

# A session is one conversation with the assistant, which keeps the session's history.
sessions = Table(
    "sessions",
    metadata,
    Column("name", Text, primary_key=True),  # the assistant's resource name
    Column("space", Text, nullable=False, index=True),
    Column("starter", Text, nullable=False),  # the person who began the session
    # The person whose Google credentials the session uses, or empty for the service account.
    Column("owner", Text, nullable=False, index=True),
    Column("title", Text, nullable=False, default=""),
    # Whether the title is also set on its thread in a direct chat.
    Column("names_thread", Boolean, nullable=False),
    Column("baseline", Text),  # marks the end of the session's history before the latest request
    Column("quiet_at", Double),  # when that request's turn ended
    Column("suggested", Text, nullable=False, default=""),  # only version 0.2 uses it
    Column("used", Boolean, nullable=False, default=False),  # a request may have reached the assistant
    # Whether the assistant has certainly stored a turn in the session's history.
    Column("answered", Boolean, nullable=False, default=False),
    Column("removed", Boolean, nullable=False, default=False),  # by /forget, or when the app left the space
    # No request is sent before this time, because an earlier request or cancel may still reach the assistant.
    Column("hold_until", Double, nullable=False, default=0),
    Column("active_at", Double, nullable=False),
    # The contributors: everyone whose words were sent to the session since the last approval. Each is written
    # as <email> or <id>.
    Column("voices", Text, nullable=False, server_default=text("''")),
)

# Background jobs. A worker must hold a job's lease, a lock that expires, to run it. See jobs.py.
jobs = Table(
    "jobs",
    metadata,
    Column("key", Text, primary_key=True),
    Column("due_at", Double, index=True),
    Column("lease_number", Integer, nullable=False, default=0),
    Column("lease_until", Double, nullable=False, default=0),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("failing_since", Double, nullable=False, server_default="0"),
)

# Which session each thread, direct chat or unthreaded space is using.
conversations = Table(
    "conversations",
    metadata,
    Column("place", Text, primary_key=True),  # the conversation's key
    Column("session", Text, ForeignKey("sessions.name", ondelete="CASCADE"), nullable=False, index=True),
)

# A turn is one request to the assistant, with its answer. A session's turns run in order of `position`.
turns = Table(
    "turns",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("session", Text, ForeignKey("sessions.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("space", Text, nullable=False),
    Column("thread", Text, nullable=False),
    Column("place", Text, nullable=False),  # the conversation's key
    Column("anchor", Text, nullable=False),  # the Chat message that the answer replies to
    Column("asker", Text, nullable=False),
    Column("asker_name", Text, nullable=False),
    Column("asker_email", Text, nullable=False),
    Column("request", Text),  # JSON; kept only until the turn ends or its Retry button expires
    Column("asked_at", Double, nullable=False),  # by Chat's clock
    Column("received_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double, index=True),
    Column("sent", Boolean, nullable=False, default=False),  # the request may have reached the assistant
    Column("baseline", Text),  # marks the end of the session's history before this request
    Column("stop", Boolean, nullable=False, default=False),
    Column("repeated", Boolean, nullable=False, default=False),  # whether its Retry button has been used
    Column("shown", Text),  # how much of the answer Chat shows: a `bridge.turn.shown.Shown`, as JSON
    Column("ending", Text),  # how the turn ended: a `bridge.turn.endings.Ending`
    Index("ix_turns_asker", "asker", "received_at"),
)

# Records, which are the values that features store. See records.py. A record can briefly outlive its session,
# so that its card in Chat can be changed to say that it was withdrawn.
notices = Table(
    "notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("session", Text, nullable=False, index=True),  # the record's group, which is usually a session
    Column("space", Text, nullable=False, index=True),  # the name of the lock that guards the record
    Column("live", Boolean, nullable=False),  # its value hasn't been erased
    Column("created_at", Double, nullable=False),
    Column("body", Text, nullable=False),
    # The record's type. This column and the next are null if version 0.2 wrote the row.
    Column("kind", Text, index=True),
    Column("expires_at", Double),
)

# Messages and clicks that were acted on, so that a redelivery does nothing.
receipts = Table(
    "receipts",
    metadata,
    Column("digest", Text, primary_key=True),  # only a hash, so it can stay when a space's data is deleted
    Column("created_at", Double, nullable=False),
)

# Maps each streamed message to its turn, because a click on Chat's Stop button names only the stream.
streams = Table(
    "streams",
    metadata,
    Column("name", Text, primary_key=True),
    Column("space", Text, nullable=False),
    Column("turn", Text),
    Column("stop", Boolean, nullable=False, default=False),
    Column("created_at", Double, nullable=False),
)

spaces = Table(
    "spaces",
    metadata,
    Column("space", Text, primary_key=True),
    Column("outsiders", Boolean),  # whether people outside the organisation may join; null if unknown
    Column("app", Text),  # the app that new conversations are about
    Column("created_at", Double, nullable=False),
)

# The OAuth grants of people who have signed in.
grants = Table(
    "grants",
    metadata,
    Column("person", Text, primary_key=True),
    Column("sealed", Text, nullable=False),  # an encrypted refresh token
    Column("files", Boolean, nullable=False),  # whether it has the OAuth scope for files in Cloud Storage
    Column("created_at", Double, nullable=False),
    Column("email", Text),
    Column("used_at", Double),
    Column("barred_at", Double),  # since when the BRIDGE_ALLOW setting has excluded the person
)

# The people who have used the app. We need to map emails to ids and back, because Chat finds a direct chat
# only by a person's id, and lists the senders of messages without their emails.
people = Table(
    "people",
    metadata,
    Column("person", Text, primary_key=True),
    Column("email", Text, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("direct", Text),  # their direct chat with the app
    Column("seen_at", Double, nullable=False),
)

# Audit log lines that are stored but not yet logged. See audit.py.
audit_lines = Table(
    "audit_lines",
    metadata,
    Column("id", Text, primary_key=True),
    Column("line", Text, nullable=False),
    Column("due_at", Double, nullable=False),  # after this time, any process may log the line
)

# OAuth sign-ins that have begun but not finished. `sealed` holds their encrypted details.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),  # a digest of the OAuth `state`
    Column("sealed", Text, nullable=False),
    Column("until", Double, nullable=False),
)

# The rate limiter for writes to Chat. See slots.py. Here and below, a scope is usually a space or PROJECT.
slots = Table(
    "slots",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("free_at", Double, nullable=False),
    Column("holder", Text, nullable=False),
    Column("queue", Text, nullable=False),
)

# Where Chat has recently refused streamed messages, so that ordinary messages are used for a while.
stream_refusals = Table(
    "stream_refusals",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("reason", Text, nullable=False),
    Column("until", Double, nullable=False),
)

PROJECT = "project"  # the scope of a row that applies to the whole Cloud project
