"""Brings an older store up to the present format, with Alembic."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext, MigrationStep
from alembic.script import ScriptDirectory

from webant.errors import Trouble

REVISIONS = Path(__file__).with_name("migrations")


def migrate(path: Path, target: int) -> None:
    """In one transaction, so that a crash or a fault leaves the store as it was."""
    scripts = ScriptDirectory(REVISIONS, version_locations=[REVISIONS])

    def steps(current: Any, _: MigrationContext) -> list[MigrationStep]:
        ahead = list(scripts.iterate_revisions(str(target), current))
        return [MigrationStep.upgrade_from_script(scripts.revision_map, script) for script in reversed(ahead)]

    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)))
    try:
        with engine.begin() as connection:
            # Left to itself, Python's sqlite3 would commit each change of a table at once.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            context = MigrationContext.configure(connection, opts={"fn": steps, "transactional_ddl": True})
            with Operations.context(context):
                context.run_migrations()
            connection.exec_driver_sql(f"PRAGMA user_version = {target}")
    except sa.exc.DBAPIError as error:
        raise Trouble(f"{path} could not be brought to format {target}, and is unchanged: {error.orig}") from error
    finally:
        engine.dispose()
