"""A session's best score against time."""

from itertools import accumulate
from math import inf

from algorank.contract.sessions import SessionDetail
from algorank.services.overview.parameters import full_scores
from algorank.web.charts.common import (
    ACCENT,
    FAINT,
    Figure,
    axis,
    dots,
    drawable,
    label,
    log_axis,
)
from algorank.web.wording import number

MOST_DOTS = 1000  # of the latest tests; every improvement is drawn
LOG_AXIS_RATIO = 100


def improvements(session: SessionDetail) -> list[int]:
    """The places in `results` of the allowed full tests that beat all before them."""
    sign, best, places = 1 if session.direction == "maximize" else -1, -inf, []
    for place, score in full_scores(session.results).items():
        if sign * score > best and session.results[place].meets_constraints:
            best = sign * score
            places.append(place)
    return places


def progress(session: SessionDetail) -> Figure | None:
    if not (improved := improvements(session)):
        return None
    scores = full_scores(session.results)
    title, times = _clock(session)

    def marks(places: list[int], colour: str) -> Figure:
        names = (label(session.results[place].algorithm) for place in places)
        values = [scores[place] for place in places]
        hints = [f"{name}<br>{number(value)}" for name, value in zip(names, values, strict=True)]
        return dots([times[place] for place in places], drawable(values), hints, color=colour)

    best = marks(improved, ACCENT)
    steps = {
        "x": [*best["x"], times[-1]],
        "y": [*best["y"], best["y"][-1]],
        "mode": "lines",
        "line": {"color": ACCENT, "shape": "hv", "width": 2},
        "hoverinfo": "skip",
    }
    is_spread = 0 < LOG_AXIS_RATIO * times[0] < times[-1]
    layout = {
        "height": 320,
        "xaxis": log_axis(title, times) if is_spread else axis(title, rangemode="tozero"),
        "yaxis": axis(session.metric),
    }
    return {"data": [marks(list(scores)[-MOST_DOTS:], FAINT), steps, best], "layout": layout}


def _clock(session: SessionDetail) -> tuple[str, list[float]]:
    """The posted runtimes if each success has one: they also hold for a replay and in parallel."""
    results = session.results
    if all(test.runtime is not None for test in results if test.status == "ok"):
        return "Compute seconds", list(accumulate(test.runtime or 0.0 for test in results))
    elapsed = [(test.finished_at - session.created_at).total_seconds() for test in results]
    return "Seconds since the start", elapsed
