"""Tasks, spaces, further metrics, recurring datasets, and what it takes to undo an import"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_columns()
    _add_undo_tables()
    _mark_published_tests()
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
    op.execute("""
        UPDATE sessions SET (tests, compute_seconds) = (
            SELECT count(*) FILTER (WHERE status <> 'cancelled'),
                coalesce(sum(coalesce(runtime, extract(epoch FROM ends_at - asked_at))), 0)
            FROM session_tests
            WHERE session_id = sessions.id AND status NOT IN ('leased', 'overtaken', 'skipped')
        ), best = (
            SELECT json_build_object('algorithm', algorithm, 'score', score) FROM session_tests
            WHERE session_id = sessions.id AND status = 'ok' AND sample_size IS NULL
            ORDER BY CASE plan->>'direction' WHEN 'maximize' THEN -score ELSE score END,
                ends_at, number
            LIMIT 1
        )
    """)


def _revision() -> sa.Column:
    return sa.Column("revision", sa.BigInteger(), server_default="0", nullable=False)


def _add_columns() -> None:
    """Each default is a constant, so Postgres rewrites no table."""
    columns = {
        "scenarios": [
            sa.Column("task", sa.Text()),
            sa.Column("metrics", sa.JSON(), server_default="{}", nullable=False),
            sa.Column("space", sa.JSON()),
        ],
        "datasets": [
            sa.Column("time", sa.DateTime(timezone=True)),
            _revision(),
            sa.Column("former_names", sa.JSON()),
        ],
        "algorithms": [
            sa.Column("retired", sa.Boolean(), server_default="false", nullable=False),
            _revision(),
            sa.Column("former_names", sa.JSON()),
        ],
        "results": [sa.Column("metrics", JSONB()), sa.Column("note", sa.Text()), _revision()],
        "snapshots": [sa.Column("base_id", sa.Integer(), sa.ForeignKey("snapshots.id"))],
        "jobs": [
            sa.Column("created_by", sa.Text()),
            sa.Column("idempotency_key", sa.Text()),
            sa.Column("request_digest", sa.Text()),
            sa.Column("undone_at", sa.DateTime(timezone=True)),
            sa.Column("undone_by", sa.Text()),
        ],
        "sessions": [
            sa.Column("stamp", sa.BigInteger(), server_default="0", nullable=False),
            sa.Column("tests", sa.Integer(), server_default="0", nullable=False),
            sa.Column("compute_seconds", sa.Double(), server_default="0", nullable=False),
            sa.Column("best", sa.JSON()),
        ],
        "session_tests": [
            sa.Column("parameters", sa.JSON()),
            sa.Column("metrics", sa.JSON()),
            sa.Column("leans_on", sa.JSON()),
            sa.Column("chance_allowed", sa.Double()),
            sa.Column("repeats", sa.Integer(), server_default="0", nullable=False),
            sa.Column("fold_scores", sa.JSON()),
            sa.Column("note", sa.Text()),
            sa.Column("is_published", sa.Boolean(), server_default="false", nullable=False),
            sa.Column("published_repetition", sa.Integer()),
            sa.Column("published_in", sa.BigInteger()),
        ],
        "api_keys": [
            sa.Column("scenarios", ARRAY(sa.Text())),
            sa.Column("expires_at", sa.DateTime(timezone=True)),
            sa.Column("last_used_at", sa.DateTime(timezone=True)),
        ],
    }
    for table, added in columns.items():
        for column in added:
            op.add_column(table, column)
    op.create_index(None, "snapshots", ["base_id"])
    op.create_unique_constraint(None, "jobs", ["scenario", "idempotency_key"])


def _mark_published_tests() -> None:
    """Sessions kept no record of their repetition. It is the one with most of their scores."""
    op.execute("""
        WITH met AS (
            SELECT session_id, number, repetition,
                (test.status, test.score) IS NOT DISTINCT FROM (results.status, results.score)
                    AS is_same
            FROM session_tests AS test
            JOIN sessions ON sessions.id = session_id
            JOIN datasets
                ON datasets.scenario_id = sessions.scenario_id AND datasets.name = published_as
            JOIN algorithms
                ON algorithms.scenario_id = sessions.scenario_id AND algorithms.name = algorithm
            JOIN results ON dataset_id = datasets.id AND algorithm_id = algorithms.id
                AND results.sample_size = coalesce(test.sample_size, -1) AND fold = -1
            WHERE test.status NOT IN ('leased', 'overtaken', 'cancelled', 'skipped')
        ), own AS (
            SELECT DISTINCT ON (session_id) session_id, repetition FROM met
            GROUP BY session_id, repetition
            ORDER BY session_id, count(*) FILTER (WHERE is_same) DESC, repetition
        )
        UPDATE session_tests AS test
        SET is_published = is_same, published_repetition = repetition, published_in = 0
        FROM met JOIN own USING (session_id, repetition)
        WHERE (test.session_id, test.number) = (met.session_id, met.number)
    """)


def _add_undo_tables() -> None:
    key = ("dataset_id", "algorithm_id", "sample_size", "repetition", "fold")
    op.create_table(
        "former_results",
        sa.Column("scenario_id", sa.Integer(), nullable=False),
        sa.Column("until_revision", sa.BigInteger(), nullable=False),
        sa.Column("was_removed", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in key),
        sa.Column("score", sa.Double()),
        sa.Column("runtime", sa.Double()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("metrics", JSONB()),
        sa.Column("note", sa.Text()),
        _revision(),
    )
    op.create_index(None, "former_results", ["scenario_id", "until_revision"])
    op.create_table(
        "undo_records",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("record", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["jobs.id"], ondelete="CASCADE"),
    )
