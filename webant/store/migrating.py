"""Brings an older store up to the present format, with Alembic."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext, MigrationStep
from alembic.script import ScriptDirectory

from webant.errors import Trouble

REVISIONS = files("webant.store.migrations")


def _scripts() -> ScriptDirectory:
    """Alembic reads revisions from a folder only, and on scrapyd they lie in a zipped egg."""
    with TemporaryDirectory(prefix="webant-") as folder:
        for file in REVISIONS.iterdir():
            if file.name.endswith(".py"):
                Path(folder, file.name).write_bytes(file.read_bytes())
        scripts = ScriptDirectory(folder, version_locations=[folder])
        # This loads them.
        scripts.get_heads()
    return scripts


def migrate(path: Path, target: int) -> None:
    """In one transaction, so that a crash or a fault leaves the store as it was."""
    scripts = _scripts()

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
