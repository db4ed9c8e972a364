"""What a worker's report does to a session. The first result for a test stands."""

from collections.abc import Collection
from dataclasses import replace
from statistics import mean
from typing import Literal

from algorank.core.goal import RUNTIME
from algorank.core.metric_names import known_metric
from algorank.core.sessions.events import Tell
from algorank.core.sessions.state import SessionState, Trial
from algorank.errors import Conflict, InvalidInput
from algorank.records import STATUSES, Algorithm

# A "repeat" retries a report that was stored. A "duplicate" came after another worker's result.
Receipt = Literal["stored", "repeat", "duplicate"]
MOST_REPEATS = 2  # of a cancellation, after which one like it is a new one


def with_metrics_in_place(told: Tell, metric: str, known: Collection[str]) -> Tell:
    """The session's own metric and the runtime may come among `metrics`, and have their fields."""
    names = [*known, RUNTIME]
    given = _metrics(told).items()
    metrics = {known_metric(name, names, "metrics"): value for name, value in given}
    fields = {"score": told.score, "runtime": told.runtime}
    for field, name in (("score", metric), ("runtime", RUNTIME)):
        value = metrics.pop(name) if name in metrics else fields[field]
        if fields[field] not in (None, value):
            raise InvalidInput(f"metrics: {name!r} differs from {field}. Give it once.")
        fields[field] = value
    if told.status == "ok" and fields["score"] is None:
        if not told.fold_scores:
            raise InvalidInput("score is required; for a run that failed, set status instead.")
        fields["score"] = mean(told.fold_scores)
    return replace(told, metrics=metrics, score=fields["score"], runtime=fields["runtime"])


def record(
    state: SessionState, told: Tell, algorithm: Algorithm, now: float
) -> tuple[SessionState, Receipt]:
    told = replace(told, algorithm=algorithm.name)
    standing = state.results.get((algorithm.name, told.sample_size))
    if standing and told.status != "skipped":
        return _meet_standing_result(state, standing, told)

    leases = [trial for _, trial in sorted(state.leases.items()) if _concerns(told, trial)]
    held = next((trial for trial in reversed(leases) if trial.worker == told.worker), None)
    if _repeats_a_release(state, told, held):
        return state, "repeat"
    if held and _may_repeat_a_cancellation(state, told, held, now):
        return state.adding(replace(held, repeats=held.repeats + 1)), "repeat"
    if held is None:
        # A coordinator may report for a worker, whose clock it is then.
        asked_at = leases[-1].asked_at if leases else now
        number = len(state.trials)
        held = Trial(number, algorithm, told.sample_size, told.worker, "leased", asked_at, now)
    ended = replace(held, status=told.status, score=told.score, runtime=told.runtime, ends_at=now)
    ended = replace(ended, metrics=_metrics(told), fold_scores=_folds(told), note=told.note or None)
    others = [each for each in leases if each is not held] if told.status in STATUSES else []
    return state.adding(ended, *(replace(each, status="overtaken") for each in others)), "stored"


def _metrics(told: Tell) -> dict[str, float]:
    return {name: value for name, value in (told.metrics or {}).items() if value is not None}


def _folds(told: Tell) -> tuple[float, ...]:
    return tuple(told.fold_scores or ())


def _concerns(told: Tell, lease: Trial) -> bool:
    """An algorithm is skipped as a whole, on samples too."""
    same_rows = told.status == "skipped" or lease.sample_size == told.sample_size
    return lease.algorithm.name == told.algorithm and same_rows


def _repeats_a_release(state: SessionState, told: Tell, held: Trial | None) -> bool:
    if told.status == "skipped":
        return held is None and told.algorithm in state.skipped
    if told.status != "cancelled":
        return False
    if held is None:
        return True
    own = [t for t in state.trials.values() if (t.test, t.worker) == (held.test, held.worker)]
    return held.number < max(trial.number for trial in own)  # a lease that ran out before the last


def _may_repeat_a_cancellation(state: SessionState, told: Tell, held: Trial, now: float) -> bool:
    """The test may have gone to the same worker again, and a retry must not cancel that too.

    A worker that cuts every test off at one time limit posts the same each time. So it is no retry
    if the lease is old enough for that runtime, or if it keeps coming.
    """
    if told.status != "cancelled" or told.runtime is None or held.repeats >= MOST_REPEATS:
        return False
    own = (trial for trial in state.tries.get(held.test, ()) if trial.worker == held.worker)
    return told.runtime in (trial.runtime for trial in own) and now - held.asked_at < told.runtime


def _meet_standing_result(
    state: SessionState, standing: Trial, told: Tell
) -> tuple[SessionState, Receipt]:
    is_result = told.status in STATUSES
    if told.replace and is_result:
        corrected = _corrected(standing, told)
        return state if corrected == standing else state.correcting(corrected), "stored"
    if standing.worker != told.worker:
        return state, "duplicate"
    is_same = (standing.status, standing.score) == (told.status, told.score)
    news = _other_details(standing, told)
    if not is_result or (is_same and not news):
        return state, "repeat"
    value = standing.score if standing.status == "ok" else standing.status
    raise Conflict(
        f"This worker already posted {news if is_same else value} for {told.algorithm!r}. "
        "To correct that result, set replace to true."
    )


def _corrected(standing: Trial, told: Tell) -> Trial:
    """What the report lacks stays, except the folds behind a score that it changes."""
    keeps_folds = told.fold_scores is None and told.score == standing.score
    return replace(
        standing,
        status=told.status,
        score=told.score,
        runtime=standing.runtime if told.runtime is None else told.runtime,
        metrics={**standing.metrics, **_metrics(told)},
        fold_scores=standing.fold_scores if keeps_folds else _folds(told),
        note=standing.note if told.note is None else told.note or None,
    )


def _other_details(standing: Trial, told: Tell) -> str | None:
    if not _metrics(told).items() <= standing.metrics.items():
        return "other metrics"
    if _folds(told) not in ((), standing.fold_scores):
        return "other fold scores"
    return "another note" if told.note and told.note != standing.note else None
