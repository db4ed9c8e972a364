"""The schema. A change here needs a new file in `migrations/versions`."""

from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa

# Stands for "no fold" and "no sample size" in the key of `results`, which cannot hold NULL.
WHOLE = -1
# `json`, not `jsonb`, returns numbers and the order of keys exactly as they came.
Json = sa.JSON(none_as_null=True)
Timestamp = sa.DateTime(timezone=True)

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _serial_id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, sa.Identity(), primary_key=True)


def _random_id() -> sa.Column[UUID]:
    return sa.Column("id", sa.Uuid, primary_key=True, server_default=sa.func.gen_random_uuid())


def _position() -> sa.Column[int]:
    """Orders the rows of a table whose id is random."""
    return sa.Column("position", sa.BigInteger, sa.Identity(), nullable=False)


def _created_at() -> sa.Column[datetime]:
    return _required("created_at", Timestamp, server_default=sa.func.now())


def _owner(name: str, key: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.ForeignKey(key, ondelete="CASCADE"), nullable=False, **options)


def _unique_name(table: str) -> sa.Index:
    """Indexes a digest, since a name may be longer than an index entry."""
    return sa.Index(f"{table}_name_key", "scenario_id", sa.text("md5(name)"), unique=True)


scenarios = sa.Table(
    "scenarios",
    metadata,
    _serial_id(),
    _required("name", sa.Text, unique=True),
    _required("metric", sa.Text),
    _required("direction", sa.Text),
    sa.Column("failure_score", sa.Double),
    sa.Column("task", sa.Text),
    _required("revision", sa.BigInteger, server_default="0"),
    # No model from before this revision answers by default: its history is gone.
    _required("reset_revision", sa.BigInteger, server_default="0"),
    _required("result_count", sa.BigInteger, server_default="0"),
)

datasets = sa.Table(
    "datasets",
    metadata,
    _serial_id(),
    _owner("scenario_id", "scenarios.id"),
    _required("name", sa.Text),
    _required("metafeatures", Json, server_default="{}"),
    sa.Column("columns", Json),
    sa.Column("group", sa.Text),
    sa.Column("evaluation_fold", sa.Integer),
    _unique_name("datasets"),
)

algorithms = sa.Table(
    "algorithms",
    metadata,
    _serial_id(),
    _owner("scenario_id", "scenarios.id"),
    _required("name", sa.Text),
    sa.Column("family", sa.Text),
    _required("parameters", Json, server_default="{}"),
    sa.Column("estimator", Json),
    _required("traits", Json, server_default="{}"),
    _unique_name("algorithms"),
)

results = sa.Table(
    "results",
    metadata,
    _owner("dataset_id", "datasets.id", primary_key=True),
    _owner("algorithm_id", "algorithms.id", primary_key=True, index=True),
    sa.Column("sample_size", sa.Integer, primary_key=True),
    sa.Column("repetition", sa.Integer, primary_key=True),
    sa.Column("fold", sa.Integer, primary_key=True),
    sa.Column("score", sa.Double),
    sa.Column("runtime", sa.Double),
    _required("status", sa.Text),
)

jobs = sa.Table(
    "jobs",
    metadata,
    _random_id(),
    _position(),
    _required("scenario", sa.Text),  # by name, since an import may create it
    _required("kind", sa.Text),
    _required("request", Json),
    _required("status", sa.Text, server_default="queued"),
    _required("progress", sa.Double, server_default="0"),
    _required("attempt", sa.Integer, server_default="0"),
    sa.Column("error", sa.Text),
    sa.Column("report", Json),
    _created_at(),
    sa.Column("finished_at", Timestamp),
    sa.Index(None, "scenario", "kind", "position"),
)

upload_chunks = sa.Table(
    "upload_chunks",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    _required("data", sa.LargeBinary),
)

snapshots = sa.Table(
    "snapshots",
    metadata,
    _serial_id(),
    _owner("scenario_id", "scenarios.id"),
    _required("revision", sa.BigInteger),
    _required("data", sa.LargeBinary),
    sa.UniqueConstraint("scenario_id", "revision"),
)

models = sa.Table(
    "models",
    metadata,
    _owner("id", "jobs.id", primary_key=True),
    sa.Column("snapshot_id", sa.ForeignKey("snapshots.id"), nullable=False, index=True),
    _required("state", sa.LargeBinary),
    _required("state_version", sa.Integer),
)

sessions = sa.Table(
    "sessions",
    metadata,
    _random_id(),
    _position(),
    _owner("scenario_id", "scenarios.id"),
    sa.Column("model_id", sa.ForeignKey("models.id"), nullable=False, index=True),
    _required("plan", Json),  # all that is fixed when it starts
    sa.Column("idempotency_key", sa.Text),
    sa.Column("request_digest", sa.Text),
    sa.Column("stop_reason", sa.Text),
    sa.Column("published_as", sa.Text),
    # Drawn anew with each change to its tests, so a replica can tell that its copy is stale.
    _required("stamp", sa.BigInteger, server_default="0"),
    _created_at(),
    sa.UniqueConstraint("scenario_id", "idempotency_key"),
    sa.Index(None, "scenario_id", "position"),
)

# One row for each time that a worker took a test, or posted one unasked.
session_tests = sa.Table(
    "session_tests",
    metadata,
    _owner("session_id", "sessions.id", primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    _required("algorithm", sa.Text),
    sa.Column("sample_size", sa.Integer),
    sa.Column("worker", sa.Text),
    _required("status", sa.Text),
    _required("asked_at", Timestamp),
    _required("ends_at", Timestamp),  # when the lease runs out, or when the result came
    sa.Column("score", sa.Double),
    sa.Column("runtime", sa.Double),
    sa.Column("expected_gain", sa.Double),
    sa.Column("expected_runtime", sa.Double),
    sa.Column("expected_loss", sa.Double),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    _random_id(),
    _position(),
    _required("name", sa.Text),
    _required("role", sa.Text),
    _required("digest", sa.Text, unique=True),
    _created_at(),
    sa.Column("revoked_at", Timestamp),
)

# A starter scenario is loaded once, so one that the user deleted stays deleted.
loaded_starters = sa.Table(
    "loaded_starters", metadata, sa.Column("name", sa.Text, primary_key=True)
)

# procrastinate owns this one; it is only read.
queue_workers = sa.table("procrastinate_workers", sa.column("last_heartbeat", Timestamp))
