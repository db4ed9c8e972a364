"""The schema. A change here needs a new file in `migrations/versions`."""

from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from algorank.core.times import to_time

# Stands for "no fold" and "no sample size" in the key of `results`, which cannot hold NULL.
WHOLE = -1
# `json`, not `jsonb`, returns numbers and the order of keys exactly as they came.
Json = sa.JSON(none_as_null=True)
Timestamp = sa.DateTime(timezone=True)


class DataTime(sa.TypeDecorator[datetime]):
    """Takes ISO text too, as undo records hold it, and gives UTC whatever the server's zone."""

    impl, cache_ok = Timestamp, True

    def process_bind_param(self, value: object, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else to_time(value)

    def process_result_value(self, value: object, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else to_time(value)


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


def _revision() -> sa.Column[int]:
    """The scenario's revision that last wrote the row, by which an undo finds an import's rows."""
    return _required("revision", sa.BigInteger, server_default="0")


def _former_names() -> sa.Column[Any]:
    """Pairs of a name and the revision that changed it."""
    return sa.Column("former_names", Json)


def _measured() -> list[sa.Column[Any]]:
    return [
        sa.Column("score", sa.Double),
        sa.Column("runtime", sa.Double),
        _required("status", sa.Text),
        sa.Column("metrics", JSONB(none_as_null=True)),  # the further ones; never empty
        sa.Column("note", sa.Text),
    ]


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
    _required("metrics", Json, server_default="{}"),  # the further ones, and their directions
    sa.Column("space", Json),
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
    sa.Column("time", DataTime),
    sa.Column("evaluation_fold", sa.Integer),
    _revision(),
    _former_names(),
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
    _required("retired", sa.Boolean, server_default="false"),
    _revision(),
    _former_names(),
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
    *_measured(),
    _revision(),
)

# Results as they were before an import replaced or removed them. They outlive their dataset and
# algorithm, so that an undo can tell that it is too late.
former_results = sa.Table(
    "former_results",
    metadata,
    _required("scenario_id", sa.Integer),  # no foreign key, which would be checked row by row
    _required("until_revision", sa.BigInteger),
    _required("was_removed", sa.Boolean),
    *(_required(column.name, sa.Integer) for column in results.primary_key),
    *_measured(),
    _revision(),
    sa.Index(None, "scenario_id", "until_revision"),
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
    sa.Column("created_by", sa.Text),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("request_digest", sa.Text),
    sa.Column("undone_at", Timestamp),
    sa.Column("undone_by", sa.Text),
    sa.UniqueConstraint("scenario", "idempotency_key"),
    sa.Index(None, "scenario", "kind", "position"),
)

# What it takes, beside `former_results`, to undo an import that changed something.
undo_records = sa.Table(
    "undo_records",
    metadata,
    _owner("id", "jobs.id", primary_key=True),
    _required("revision", sa.BigInteger),
    _required("record", Json),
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
    sa.Column("base_id", sa.ForeignKey("snapshots.id"), index=True),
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
    # How far it has come, so that a list need not read its tests.
    _required("tests", sa.Integer, server_default="0"),
    _required("compute_seconds", sa.Double, server_default="0"),
    sa.Column("best", Json),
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
    sa.Column("parameters", Json),  # of a point in a space; a listed algorithm's are in the model
    sa.Column("metrics", Json),
    sa.Column("leans_on", Json),
    sa.Column("chance_allowed", sa.Double),
    _required("repeats", sa.Integer, server_default="0"),
    sa.Column("fold_scores", Json),
    sa.Column("note", sa.Text),
    _required("is_published", sa.Boolean, server_default="false"),  # until it is corrected
    sa.Column("published_repetition", sa.Integer),
    sa.Column("published_in", sa.BigInteger),  # a revision of the scenario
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
    sa.Column("scenarios", ARRAY(sa.Text)),  # by name; null for all
    sa.Column("expires_at", Timestamp),
    sa.Column("last_used_at", Timestamp),
)

# A starter scenario is loaded once, so one that the user deleted stays deleted.
loaded_starters = sa.Table(
    "loaded_starters", metadata, sa.Column("name", sa.Text, primary_key=True)
)

# procrastinate owns this one; it is only read.
queue_workers = sa.table("procrastinate_workers", sa.column("last_heartbeat", Timestamp))
