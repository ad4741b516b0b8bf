"""Who uses the app, and whose words each session has had."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("voices", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "people",
        sa.Column("person", sa.Text(), primary_key=True),
        sa.Column("email", sa.Text(), nullable=False, index=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("direct", sa.Text(), nullable=True),
        sa.Column("seen_at", sa.Double(), nullable=False),
    )
    op.execute(
        "INSERT INTO people (person, email, name, seen_at) "
        "SELECT asker, lower(max(asker_email)), max(asker_name), max(received_at) FROM turns GROUP BY asker"
    )
    askers = op.get_bind().execute(sa.text("SELECT DISTINCT session, lower(asker_email) FROM turns"))
    add = sa.text("UPDATE sessions SET voices = voices || :voice WHERE name = :session")
    for session, email in askers.all():
        op.execute(add.bindparams(session=session, voice=f"<{email}>"))
