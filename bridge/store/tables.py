"""Defines the current schema. A change here needs a migration, which may only add.

Times are Unix seconds. Some tables and columns have older names than the code uses, and their comments say
so.
"""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text, text

REVISION = "0004"  # the latest migration

metadata = MetaData()

sessions = Table(
    "sessions",
    metadata,
    Column("name", Text, primary_key=True),  # the assistant's resource name
    Column("space", Text, nullable=False, index=True),
    Column("starter", Text, nullable=False),
    # The person whose rights it uses, or empty for the service account.
    Column("owner", Text, nullable=False, index=True),
    Column("title", Text, nullable=False, default=""),
    Column("names_thread", Boolean, nullable=False),  # its title is also its DM thread's
    Column("baseline", Text),  # where its history stood before the last request that may have reached it
    Column("quiet_at", Double),  # when that request's turn ended
    Column("suggested", Text, nullable=False, default=""),  # only version 0.2 uses it
    Column("used", Boolean, nullable=False, default=False),  # some request may have reached it
    # The assistant has certainly stored a turn in it.
    Column("answered", Boolean, nullable=False, default=False),
    Column("removed", Boolean, nullable=False, default=False),  # by /forget, or when the app left the space
    # An earlier request or cancel may still arrive until then.
    Column("hold_until", Double, nullable=False, default=0),
    Column("active_at", Double, nullable=False),
    # The contributors: everyone whose words it has had since the last approval, each as <email> or <id>.
    Column("voices", Text, nullable=False, server_default=text("''")),
)

# Work to be done, under a lease.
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
    Column("anchor", Text, nullable=False),  # the message that its stream replies to
    Column("asker", Text, nullable=False),
    Column("asker_name", Text, nullable=False),
    Column("asker_email", Text, nullable=False),
    Column("request", Text),  # kept only until the turn ends or its Retry expires
    Column("asked_at", Double, nullable=False),  # by Chat's clock
    Column("received_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double, index=True),
    Column("sent", Boolean, nullable=False, default=False),  # the request may have reached the assistant
    Column("baseline", Text),  # where the session's history stood by then
    Column("stop", Boolean, nullable=False, default=False),
    Column("repeated", Boolean, nullable=False, default=False),  # its Retry has been used
    Column("shown", Text),  # a `Shown`, as JSON
    Column("ending", Text),
    Index("ix_turns_asker", "asker", "received_at"),
)

# The features' records; see records.py. One can briefly outlive its session, to say that it was withdrawn.
notices = Table(
    "notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("session", Text, nullable=False, index=True),  # its group, which needn't be a session
    Column("space", Text, nullable=False, index=True),  # the name of its lock
    Column("live", Boolean, nullable=False),  # its value hasn't been erased
    Column("created_at", Double, nullable=False),
    Column("body", Text, nullable=False),
    # The name of its state. This column and the next are null if version 0.2 wrote the row.
    Column("kind", Text, index=True),
    Column("expires_at", Double),
)

# Messages and clicks that were acted on, so that a redelivery does nothing.
receipts = Table(
    "receipts",
    metadata,
    Column("digest", Text, primary_key=True),  # it names nothing, so it can outlive a removal
    Column("created_at", Double, nullable=False),
)

# Chat's Stop names only a stream, and can come before we have learned that name.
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
    Column("outsiders", Boolean),
    Column("app", Text),  # the app that new conversations are about
    Column("created_at", Double, nullable=False),
)

grants = Table(
    "grants",
    metadata,
    Column("person", Text, primary_key=True),
    Column("sealed", Text, nullable=False),  # an encrypted refresh token
    Column("files", Boolean, nullable=False),  # it has the scope that files need
    Column("created_at", Double, nullable=False),
    Column("email", Text),
    Column("used_at", Double),
    Column("barred_at", Double),  # since when BRIDGE_ALLOW has left its person out
)

# Those who have used the app. Chat finds a direct chat by a person's id, and lists senders without emails.
people = Table(
    "people",
    metadata,
    Column("person", Text, primary_key=True),
    Column("email", Text, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("direct", Text),  # their direct chat with the app
    Column("seen_at", Double, nullable=False),
)

audit_lines = Table(
    "audit_lines",
    metadata,
    Column("id", Text, primary_key=True),
    Column("line", Text, nullable=False),
    Column("due_at", Double, nullable=False),  # from then on anybody may log it
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),  # a digest of the OAuth `state`
    Column("sealed", Text, nullable=False),
    Column("until", Double, nullable=False),
)

# In the next two tables, a scope is usually a space's name or PROJECT.
slots = Table(
    "slots",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("free_at", Double, nullable=False),
    Column("holder", Text, nullable=False),
    Column("queue", Text, nullable=False),
)

stream_refusals = Table(
    "stream_refusals",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("reason", Text, nullable=False),
    Column("until", Double, nullable=False),
)

PROJECT = "project"
