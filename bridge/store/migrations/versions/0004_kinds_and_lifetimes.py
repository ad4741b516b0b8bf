"""Each record's kind and lifetime. The digest of a session's last suggestions becomes a record."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

KIND = "offered suggestions"
LIFETIME = 90 * 24 * 3600


def upgrade() -> None:
    op.add_column("notices", sa.Column("kind", sa.Text(), nullable=True))
    op.add_column("notices", sa.Column("expires_at", sa.Double(), nullable=True))
    op.create_index("ix_notices_kind", "notices", ["kind"])
    op.create_index("ix_notices_space", "notices", ["space"])

    connection = op.get_bind()
    offered = "SELECT name, space, starter, suggested, active_at FROM sessions WHERE suggested <> ''"
    rows = [_record(*session) for session in connection.execute(sa.text(offered)).all()]
    if rows:
        insert = (
            "INSERT INTO notices (id, session, space, live, kind, created_at, expires_at, body) "
            "VALUES (:id, :session, :space, :live, :kind, :created_at, :expires_at, :body)"
        )
        connection.execute(sa.text(insert), rows)


def _record(session: str, space: str, starter: str, digest: str, active_at: float) -> dict[str, object]:
    record_id = hashlib.sha256(repr((session, KIND)).encode()).hexdigest()[:12]
    unknown = dict.fromkeys(("thread", "place", "anchor", "asker_name", "asker_email"), "")
    keys = {"id": record_id, "session": session, "created_at": active_at}
    body = keys | {
        "turn": "",
        "origin": {"space": space, "asker": starter, **unknown},
        "content": {"kind": KIND, "digest": digest},
        "lifetime": LIFETIME,
    }
    columns = {"space": space, "live": True, "kind": KIND, "expires_at": active_at + LIFETIME}
    return keys | columns | {"body": json.dumps(body)}
