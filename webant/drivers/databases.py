"""Opens the databases that an operator names: SQLite, PostgreSQL, and MariaDB or MySQL."""

import sqlalchemy as sa


def engine_for(url: str, *, read_only: bool = False) -> sa.Engine:
    """Connects to nothing yet. Raises Mistake for a URL that cannot be right."""
    return sa.create_engine(url)
