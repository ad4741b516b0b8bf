"""What a job's worker must hand on, audit lines on their way to the log, and whose each grant is."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("attempts", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("failing_since", sa.Double(), nullable=False, server_default="0"))
    op.add_column("grants", sa.Column("email", sa.Text(), nullable=True))
    op.add_column("grants", sa.Column("used_at", sa.Double(), nullable=True))
    op.add_column("grants", sa.Column("barred_at", sa.Double(), nullable=True))
    # A grant counts as used now. Its person's email is known only if they have asked something lately.
    latest = "SELECT asker_email FROM turns WHERE asker = grants.person ORDER BY position DESC LIMIT 1"
    op.execute(sa.text(f"UPDATE grants SET used_at = :now, email = ({latest})").bindparams(now=time.time()))
    op.create_table(
        "audit_lines",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
