"""Loss curves and the critical-difference diagram of a report."""

from collections.abc import Callable, Sequence
from typing import Any

from algorank.core.evaluation.report import LossCurve, Measure, MethodReport, Report
from algorank.web.charts.common import (
    ACCENT,
    FAINT,
    MUTED,
    ROW_HEIGHT,
    SERIES,
    Figure,
    axis,
    dots,
    label,
    log_axis,
    named_rows,
    segments,
)

DASHES = ("solid", "dashdot", "longdash")
LEGEND_LABEL = 40
BAR_SPACING = 0.4  # in rows
BAR_OVERHANG = 0.04  # in ranks, so that the bar of a tie has a length


def loss_by_tests(report: Report) -> Figure | None:
    return _loss_curves(report, lambda row: row.loss_by_tests, "Tests")


def loss_by_time(report: Report) -> Figure | None:
    return _loss_curves(report, lambda row: row.loss_by_time, "% of the time of all tests")


def regret_by_trials(report: Report) -> Figure | None:
    return _loss_curves(report, lambda row: row.regret_by_trials, "Trials", "Mean regret")


def critical_differences(report: Report, measure: Measure) -> Figure:
    """Demšar's diagram, with all names on one side so that it fits a narrow screen."""
    assert measure.critical_difference is not None
    estimates = ((row.label, row.estimates.get(measure.name)) for row in report.rows)
    ranked = sorted((e.mean_rank, name) for name, e in estimates if e and e.mean_rank is not None)
    ranks, names = [rank for rank, _ in ranked], [name for _, name in ranked]
    groups = cliques(ranks, measure.critical_difference)
    top, left = -1 - BAR_SPACING * len(groups), 0.8

    stems = ([(rank, top), (rank, row), (left, row)] for row, rank in enumerate(ranks))
    heights = (top + BAR_SPACING * place for place in range(1, len(groups) + 1))
    bars = (
        [(ranks[first] - BAR_OVERHANG, height), (ranks[last] + BAR_OVERHANG, height)]
        for (first, last), height in zip(groups, heights, strict=True)
    )
    hints = [f"{label(name)}<br>mean rank {rank:.2f}" for rank, name in ranked]
    scale = {"side": "top", "showline": True, "showgrid": False, "ticks": "outside", "dtick": 1}
    layout = {
        "height": 70 + round((ROW_HEIGHT + 6) * (len(names) - top)),
        "xaxis": axis("Mean rank", range=[left, len(names) + 0.2], **scale),
        "yaxis": named_rows(names) | {"range": [len(names) - 0.5, top], "showgrid": False},
    }
    data = [
        segments(stems, color=FAINT, width=1.2),
        segments(bars, color=ACCENT, width=4),
        dots(ranks, list(range(len(ranks))), hints, color=MUTED),
    ]
    return {"data": data, "layout": layout}


def cliques(ranks: Sequence[float], critical_difference: float) -> list[tuple[int, int]]:
    """The first and last place of each longest run of ascending `ranks` that do not differ."""
    found: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = sum(other - rank <= critical_difference for other in ranks) - 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def _loss_curves(
    report: Report,
    curve_of: Callable[[MethodReport], LossCurve | None],
    title: str,
    loss: str = "Mean loss",
) -> Figure | None:
    data: list[dict[str, Any]] = [
        {
            "x": curve.x,
            "y": curve.loss,
            "name": label(row.label, LEGEND_LABEL),
            "mode": "lines" if len(curve.x) > 1 else "markers",
            "line": _line(place, row),
            "hovertemplate": "%{fullData.name}<br>%{y:.4g} at %{x:.3g}<extra></extra>",
        }
        for place, row in enumerate(report.rows)
        if row.role != "baseline" and (curve := curve_of(row))
    ]
    if not data:
        return None
    layout = {
        "height": 320 + ROW_HEIGHT * (len(data) // 2),
        "showlegend": True,
        "xaxis": log_axis(title, data[0]["x"]),
        "yaxis": axis(loss, rangemode="tozero"),
    }
    return {"data": data, "layout": layout}


def _line(place: int, row: MethodReport) -> dict[str, Any]:
    if row.role == "reference":
        return {"color": MUTED, "dash": "dot", "width": 2}
    lap, colour = divmod(place, len(SERIES))
    return {"color": SERIES[colour], "dash": DASHES[lap % len(DASHES)], "width": 2}
