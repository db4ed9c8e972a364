"""What a worker's report does to a session. The first result for a test stands."""

from dataclasses import replace
from typing import Literal

from algorank.core.sessions.events import Tell
from algorank.core.sessions.state import SessionState, Trial
from algorank.errors import Conflict
from algorank.records import STATUSES, Algorithm

# A "repeat" retries a report that was stored. A "duplicate" came after another worker's result.
Receipt = Literal["stored", "repeat", "duplicate"]


def record(
    state: SessionState, told: Tell, algorithm: Algorithm, now: float
) -> tuple[SessionState, Receipt]:
    standing = state.results.get((told.algorithm, told.sample_size))
    if standing and told.status != "skipped":
        return _meet_standing_result(state, standing, told)

    leases = [trial for _, trial in sorted(state.leases.items()) if _concerns(told, trial)]
    held = next((trial for trial in reversed(leases) if trial.worker == told.worker), None)
    if _repeats_a_release(state, told, held):
        return state, "repeat"
    if held is None:
        # A coordinator may report for a worker, whose clock it is then.
        asked_at = leases[-1].asked_at if leases else now
        number = len(state.trials)
        held = Trial(number, algorithm, told.sample_size, told.worker, "leased", asked_at, now)
    ended = replace(held, status=told.status, score=told.score, runtime=told.runtime, ends_at=now)
    others = [each for each in leases if each is not held] if told.status in STATUSES else []
    return state.adding(ended, *(replace(each, status="overtaken") for each in others)), "stored"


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
    if held.number < max(trial.number for trial in own):  # a lease that ran out before the last
        return True
    # The test may have gone to the same worker again, and a retry must not cancel that too.
    earlier = [trial.runtime for trial in own if trial.status == "cancelled"]
    return told.runtime is not None and told.runtime in earlier


def _meet_standing_result(
    state: SessionState, standing: Trial, told: Tell
) -> tuple[SessionState, Receipt]:
    is_result = told.status in STATUSES
    if told.replace and is_result:
        runtime = standing.runtime if told.runtime is None else told.runtime
        corrected = replace(standing, status=told.status, score=told.score, runtime=runtime)
        return state.correcting(corrected), "stored"
    if standing.worker != told.worker:
        return state, "duplicate"
    if not is_result or (standing.status, standing.score) == (told.status, told.score):
        return state, "repeat"
    value = standing.score if standing.status == "ok" else standing.status
    raise Conflict(
        f"This worker already posted {value} for {told.algorithm!r}. "
        "To correct that result, set replace to true."
    )
