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
    # A test that failed in part is now scored otherwise, so snapshots that hold one are outdated.
    op.execute("""
        UPDATE scenarios SET revision = revision + 1 WHERE id IN (
            SELECT scenario_id FROM results JOIN datasets ON datasets.id = dataset_id
            GROUP BY scenario_id, dataset_id, algorithm_id, sample_size
            HAVING bool_or(status = 'ok') AND bool_or(status <> 'ok')
        )
    """)
    op.add_column(
        "sessions", sa.Column("stamp", sa.BigInteger(), server_default="0", nullable=False)
    )
