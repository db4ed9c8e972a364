"""What a session says of its own course."""

from algorank.core.sessions.state import SessionState, Trial
from algorank.errors import quote_names

DROPS_EXPLAINED = 5


def notices(state: SessionState) -> list[str]:
    hopeless = state.hopeless
    said = [_why_dropped(tries) for tries in hopeless[-DROPS_EXPLAINED:]]
    if (others := len(hopeless) - DROPS_EXPLAINED) > 0:
        said.append(f"{others:,} other tests were dropped too.")
    return [*_nothing_is_allowed(state), *said]


def _why_dropped(tries: tuple[Trial, ...]) -> str:
    expired = sum(trial.status == "expired" for trial in tries)
    causes = {"it was cancelled": len(tries) - expired, "its lease expired": expired}
    why = " and ".join(f"{cause} in {count}" for cause, count in causes.items() if count)
    return (
        f"{tries[0].algorithm.name!r} was dropped after {len(tries)} tries without a result: "
        f"{why} of them. Their time counts against the budget."
    )


def _nothing_is_allowed(state: SessionState) -> list[str]:
    goal = state.goal
    if state.best or not (goal and goal.constraints and state.results):
        return []
    reported = {name for trial in state.results.values() for name in trial.values(goal.metric)}
    said = "No result meets the constraints, so there is no best."
    if lacking := [name for name in goal.constraints if name not in reported]:
        said += f" None has a value for {quote_names(lacking)}: post it with each result."
    return [said]
