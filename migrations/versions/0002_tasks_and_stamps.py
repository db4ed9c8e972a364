"""Scenarios state their task, and sessions stamp their state"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("scenarios", sa.Column("task", sa.Text()))
    op.execute("""
        UPDATE scenarios SET task = replace(name, 'starter-', '')
        WHERE (name, metric)
            IN (('starter-classification', 'accuracy'), ('starter-regression', 'r2'))
    """)
    op.add_column(
        "sessions", sa.Column("stamp", sa.BigInteger(), server_default="0", nullable=False)
    )
