"""Alembic revisions of the store. Each is named for the format that it leads to."""
