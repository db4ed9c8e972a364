"""An example of each body, by the name of its schema. Sent in order, the requests all succeed."""

from typing import Any

from algorank import __version__
from algorank.api.routing import EXAMPLE_ID

WHEN = "2026-03-02T09:30:00Z"
METAFEATURES = {"NumberOfInstances": 1000, "NumberOfFeatures": 21}
FOREST = {"family": "random_forest", "parameters": {"n_estimators": 200}, "estimator": None}
RESULT = {"dataset": "credit", "algorithm": "forest", "score": 0.78, "runtime": 2.1}
DATASET = {"name": "credit", "metafeatures": METAFEATURES}
METRIC = {"metric": "accuracy", "direction": "maximize"}
UNCHANGED = {"added": 0, "replaced": 0, "unchanged": 0}
KEY = {
    "id": EXAMPLE_ID,
    "name": "nightly",
    "role": "admin",
    "created_at": WHEN,
    "revoked_at": None,
    "scenarios": None,
    "expires_at": None,
    "last_used_at": WHEN,
}
JOB = {
    "id": EXAMPLE_ID,
    "scenario": "tabular",
    "status": "running",
    "progress": 0.4,
    "error": None,
    "created_at": WHEN,
    "finished_at": None,
}
SESSION = {
    "id": EXAMPLE_ID,
    "scenario": "tabular",
    "model": EXAMPLE_ID,
    **METRIC,
    "cost": "seconds",
    "dataset": None,
    "group": None,
    "time": None,
    "published": False,
    "created_at": WHEN,
    "state": "running",
    "stop_reason": None,
    "tests": 1,
    "compute_seconds": 0.3,
    "best": {"algorithm": "linear", "score": 0.74},
}
NEXT = {
    "algorithm": "forest",
    "parameters": FOREST["parameters"],
    "estimator": None,
    "sample_size": None,
    "expected_gain": 0.02,
    "expected_runtime": 2.4,
    "chance_allowed": None,
    "expires_at": WHEN,
}
STEP: dict[str, Any] = {
    **SESSION,
    "next": NEXT,
    "lease_seconds": 3600,
    "expected_loss": 0.03,
    "retry_after": None,
    "duplicate": False,
    "leans_on": {},
    "warnings": [],
}
TOLD = {"algorithm": "linear", "score": 0.74, "runtime": 0.3}
FINISHED = {
    **TOLD,
    "parameters": {},
    "sample_size": None,
    "status": "ok",
    "metrics": {},
    "fold_scores": [],
    "note": None,
    "meets_constraints": True,
    "worker": None,
    "finished_at": WHEN,
}

REQUESTS: dict[str, dict[str, Any]] = {
    "ScenarioSettings": METRIC,
    "NewResults": {
        "results": [
            RESULT,
            {"dataset": "credit", "algorithm": "linear", "score": 0.75, "runtime": 0.2},
            {"dataset": "digits", "algorithm": "forest", "score": 0.97, "runtime": 4.0},
            {"dataset": "digits", "algorithm": "linear", "status": "timeout", "runtime": 60},
        ]
    },
    "NewDatasets": {"datasets": [DATASET]},
    "NewAlgorithms": {"algorithms": [{"name": "forest", **FOREST}]},
    "ResultEdits": {"results": [{"dataset": "credit", "algorithm": "forest", "runtime": 2.3}]},
    "DatasetEdits": {"datasets": [{"name": "digits", "new_name": "optdigits"}]},
    "AlgorithmEdits": {"algorithms": [{"name": "forest", "retired": False}]},
    "NewModel": {"method": "knn", "options": {"k": 5}},
    "NewEvaluation": {"methods": [{"method": "auto"}, {"method": "knn"}], "folds": 2},
    "ImportForm": {"file": "results.csv", **METRIC, "dry_run": True},
    "DataFileForm": {"file": "churn.csv", "target": "churned"},
    "RankingRequest": {"metafeatures": METAFEATURES, "top": 10},
    "NewSession": {"metafeatures": METAFEATURES, "budget": {"compute_seconds": 600}},
    "Tell": TOLD,
    "Ask": {"worker": "node-2"},
    "Worker": {"worker": "node-2"},
    "Publish": {"dataset": "churn"},
    "NewKey": {"name": "nightly", "role": "admin"},
}

ANSWERS: dict[str, dict[str, Any]] = {
    "Scenario": {
        "name": "tabular",
        **METRIC,
        "failure_score": None,
        "task": "classification",
        "metrics": {"log_loss": "minimize"},
        "space": None,
        "revision": 3,
        "counts": {"datasets": 2, "algorithms": 2, "results": 4},
        "default_model": EXAMPLE_ID,
        "default_model_revision": 3,
    },
    "Result": {
        **RESULT,
        "status": "ok",
        "repetition": 1,
        "fold": None,
        "sample_size": None,
        "metrics": {},
        "note": None,
    },
    "Dataset": {**DATASET, "columns": None, "group": None, "time": None, "evaluation_fold": None},
    "Algorithm": {"name": "forest", **FOREST, "traits": {}, "retired": False},
    "Written": {**UNCHANGED, "added": 4, "revision": 1, "warnings": []},
    "Curated": {"renamed": 1, "merged": 0, "retired": 0, "reinstated": 0, "revision": 2},
    "Deleted": {"deleted": 1, "revision": 4},
    "Model": {
        **JOB,
        **REQUESTS["NewModel"],
        "metric": None,
        "automatic": False,
        "revision": None,
        "warnings": [],
    },
    "ModelDescription": {"id": EXAMPLE_ID, "method": "portfolio", "text": "1. forest\n2. linear"},
    "Import": {
        **JOB,
        "filename": "results.csv",
        "created_by": "nightly",
        "undone_at": None,
        "undone_by": None,
        "report": None,
        "warnings": [],
    },
    "Evaluation": {
        **JOB,
        "methods": [{"method": "auto", "options": None}],
        "metric": None,
        "report": None,
    },
    "Ranking": {
        "model": EXAMPLE_ID,
        "method": "auto",
        **METRIC,
        "revision": 3,
        "space": None,
        "ranking": [
            {
                "algorithm": "forest",
                "rank": 1,
                **FOREST,
                "expected_score": 0.8,
                "interval": {"low": 0.76, "high": 0.95},
                "expected_runtime": 2.4,
                "chance_best": 0.8,
                "chance_failure": 0.01,
                "chance_allowed": None,
                "coverage": 1.0,
            }
        ],
        "similar_datasets": [{"dataset": "credit", "distance": 0.0, "best_algorithm": "forest"}],
        "reasons": [],
        "partial_order": None,
        "warnings": [],
    },
    "DatasetDescription": {
        "task": "classification",
        "metafeatures": METAFEATURES,
        "columns": [{"name": "age", "kind": "numeric", "missing": 0.02}],
        "warnings": [],
    },
    "SessionSummary": SESSION,
    "SessionStep": STEP,
    "SessionDetail": {
        **STEP,
        "method": "auto",
        "budget": {"compute_seconds": 600},
        "first": [],
        "results": [FINISHED],
        "pending": [{**NEXT, "worker": None}],
        "skipped": [],
        "dropped": [],
        "space": None,
        "constraints": {},
        "objectives": [],
        "front": [FINISHED],
    },
    "Published": {
        "scenario": "tabular",
        "dataset": "churn",
        "results": 1,
        "replaced": 0,
        "revision": 4,
    },
    "Health": {"status": "ok", "version": __version__, "database": True, "worker": True},
    "MethodInfo": {"name": "auto", "description": "The default.", "options": {"type": "object"}},
    "Key": KEY,
    "IssuedKey": {**KEY, "key": "ark_..."},
    "Problem": {
        "type": "about:blank",
        "title": "Unprocessable Entity",
        "status": 422,
        "detail": "results[0].score: Input should be a valid number.",
        "errors": [{"field": "results[0].score", "message": "Input should be a valid number"}],
    },
}
# For answers that are not JSON, by media type.
OTHER_ANSWERS = {
    "application/zip": "(a zip archive)",
    "text/plain": 'algorank_jobs{status="queued"} 0.0',
}
