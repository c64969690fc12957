"""The first format. A new store is made from schema.sql, in the latest one."""

revision = "1"
down_revision = None


def upgrade() -> None:
    pass
