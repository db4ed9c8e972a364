"""A session's scores against its other metrics, with the front and the constraints."""

from collections.abc import Mapping
from typing import Any

from algorank.contract.sessions import FinishedTest, SessionDetail
from algorank.core.goal import RUNTIME
from algorank.services.overview.parameters import full_scores
from algorank.web.charts.common import (
    ACCENT,
    BAD,
    FAINT,
    Figure,
    axis,
    dots,
    drawable,
    label,
    log_axis,
)
from algorank.web.wording import number

MOST_CHARTS, MOST_UNASKED = 6, 2
MOST_DOTS = 1000  # of the latest tests; all of the front is drawn
LOG_AXIS_RATIO = 100


def measured(test: FinishedTest, metric: str) -> dict[str, float]:
    """All that it reported, with the score under the name `metric`."""
    values = {RUNTIME: test.runtime, **test.metrics, metric: test.score}
    return {name: value for name, value in values.items() if value is not None}


def other_metrics(session: SessionDetail) -> list[str]:
    """The objectives, the constrained ones, and then any other that was reported."""
    reported = (name for test in session.results for name in test.metrics)
    names = dict.fromkeys([*session.objectives, *session.constraints, *reported])
    return [name for name in names if name != session.metric]


def trade_offs(session: SessionDetail) -> dict[str, Figure]:
    asked = {*session.objectives, *session.constraints} - {session.metric}
    shown = other_metrics(session)[: min(len(asked), MOST_CHARTS) or MOST_UNASKED]
    return {name: figure for name in shown if (figure := _against(session, name))}


def _against(session: SessionDetail, other: str) -> Figure | None:
    def marks(tests: list[FinishedTest], name: str, **marker: Any) -> Figure:
        points = [(test, measured(test, session.metric)) for test in tests]
        points = [(test, values) for test, values in points if other in values]
        x, y = ([values[each] for _, values in points] for each in (other, session.metric))
        hints = [
            f"{label(test.algorithm)}<br>{number(score)} at {number(value)}"
            for (test, _), value, score in zip(points, x, y, strict=True)
        ]
        return dots(drawable(x), drawable(y), hints, **marker) | {"name": name}

    latest = [session.results[place] for place in full_scores(session.results)][-MOST_DOTS:]
    leading = {test.algorithm for test in session.front}
    beaten = [test for test in latest if test.meets_constraints and test.algorithm not in leading]
    barred = [test for test in latest if not test.meets_constraints]
    traces = [
        marks(beaten, "beaten", color=FAINT),
        marks(barred, "not allowed", color=BAD, symbol="x-thin-open", line={"width": 1.5}),
        marks(session.front, "on the front", size=10, color=ACCENT),
    ]
    if not (values := [x for trace in traces for x in trace["x"]]):
        return None
    bounds = session.constraints.get(other, {})
    spanned = [*values, *bounds.values()]
    is_spread = 0 < LOG_AXIS_RATIO * min(spanned) < max(spanned)
    layout = {
        "height": 320,
        "showlegend": True,
        "xaxis": log_axis(other, spanned) if is_spread else axis(other),
        "yaxis": axis(session.metric),
        "shapes": _limits(bounds, "x", "y")
        + _limits(session.constraints.get(session.metric, {}), "y", "x"),
    }
    return {"data": [trace for trace in traces if trace["x"]], "layout": layout}


def _limits(bounds: Mapping[str, float], on: str, along: str) -> list[dict[str, Any]]:
    line = {"type": "line", "line": {"color": BAD, "width": 1, "dash": "dash"}}
    whole = {f"{along}ref": f"{along} domain", f"{along}0": 0, f"{along}1": 1}
    return [line | whole | {f"{on}0": at, f"{on}1": at} for at in drawable(bounds.values())]
