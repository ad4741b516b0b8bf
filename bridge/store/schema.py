"""Brings a database up to the current schema. Migrations only add, so a newer schema is usable too."""

from sqlalchemy import Connection, Engine, inspect

from bridge.store.tables import REVISION, metadata

REVISION_QUERY = "SELECT version_num FROM alembic_version"


class UnknownSchema(Exception):
    """The database belongs to another program, or to a newer version whose tables we can't use."""


def migrate(engine: Engine, *lock_statements: str) -> None:
    """Apply the missing migrations, or raise UnknownSchema.

    `lock_statements` lock everyone else out. They run only if a migration is missing.
    """
    with engine.connect() as connection:
        if _is_usable(connection):
            return
    # Imported here, since that is slow, and before the lock is taken, for the same reason.
    from alembic import command
    from alembic.config import Config

    with engine.begin() as connection:
        for statement in lock_statements:
            connection.exec_driver_sql(statement)
        if not _is_usable(connection):  # another instance may have been first
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "bridge.store:migrations")
            command.upgrade(config, "head")


def stored_revision(connection: Connection) -> str | None:
    """Return the database's revision, or None for a database that was never migrated."""
    migrated = inspect(connection).has_table("alembic_version")
    return connection.exec_driver_sql(REVISION_QUERY).scalar() if migrated else None


def is_ours(revision: str) -> bool:
    """Return whether a revision is numbered as our migrations are."""
    return len(revision) == len(REVISION) and revision.isdecimal()


def _is_usable(connection: Connection) -> bool:
    revision = stored_revision(connection)
    if revision is None:
        return False
    if not is_ours(revision) or (revision > REVISION and not _only_adds(connection)):
        raise UnknownSchema
    return revision >= REVISION


def _only_adds(connection: Connection) -> bool:
    """Return whether a newer schema has all our columns, and none of its new columns is required."""
    found = {table: columns for (_, table), columns in inspect(connection).get_multi_columns().items()}
    for name, table in metadata.tables.items():
        columns = found.get(name, [])
        ours = set(table.columns.keys())
        present = {column["name"] for column in columns}
        required = {column["name"] for column in columns if not column["nullable"] and not column["default"]}
        if not ours.issubset(present) or not required.issubset(ours):
            return False
    return True
