"""A scenario's heat map, with each row's coverage beside it."""

from math import isnan
from typing import Any

from algorank.services.overview.heat_map import Block, HeatMap
from algorank.web.charts.common import (
    ACCENT,
    FAINT,
    ROW_HEIGHT,
    Figure,
    axis,
    label,
    named_rows,
)
from algorank.web.wording import percent

MOST_NAMED_ROWS = 32
ROW_LABEL = 46  # characters
UNNAMED_HEIGHT = 440
# The stylesheet's legend has the same colours.
WORST_TO_BEST = [[0, "#eef3f7"], [0.5, "#8dbbdd"], [0.85, ACCENT], [1, "#0d3558"]]
NO_RESULT = "#f3dcb8"


def heat_map(grid: HeatMap) -> Figure:
    names = [_block_name(block) for block in grid.algorithms]
    cells = {
        "type": "heatmap",
        "z": [[None if isnan(v) else round(100 * v) for v in row] for row in grid.beaten.tolist()],
        "text": [
            list(map(_score, scores, beaten))
            for scores, beaten in zip(grid.scores.tolist(), grid.beaten.tolist(), strict=True)
        ],
        "zmin": 0,
        "zmax": 100,
        "colorscale": WORST_TO_BEST,
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": "%{y}<br>on %{x}<br>%{text}, beats %{z}% of the others<extra></extra>",
    }
    coverage = {
        "type": "bar",
        "orientation": "h",
        "x": (100 * grid.coverage).round(1).tolist(),
        "hovertext": [
            f"{label(name)}<br>covers {percent(share)}"
            for name, share in zip(names, grid.coverage, strict=True)
        ],
        "hoverinfo": "text",
        "marker": {"color": FAINT},
        "xaxis": "x2",
    }
    is_named = len(names) <= MOST_NAMED_ROWS
    rows = named_rows(names, ROW_LABEL) if is_named else _unnamed("Algorithms, best first", names)
    datasets = _unnamed("Datasets", [_block_name(block) for block in grid.datasets])
    layout = {
        "height": 50 + (ROW_HEIGHT * max(len(names), 4) if is_named else UNNAMED_HEIGHT),
        "bargap": 0.15 if is_named else 0,
        "xaxis": datasets | {"domain": [0, 0.925], "showgrid": False},
        "xaxis2": {"domain": [0.94, 1], "range": [0, 100], "visible": False},
        "yaxis": rows | {"range": [len(names) - 0.5, -0.5], "showgrid": False},
        "shapes": [_backdrop()],
    }
    return {"data": [cells, coverage], "layout": layout}


def _score(score: float, beaten: float) -> str:
    if isnan(beaten):
        return ""
    return "failed" if isnan(score) else f"{score:.4g}"


def _block_name(block: Block) -> str:
    return block.first + (f" and {block.size - 1:,} more" if block.size > 1 else "")


def _unnamed(title: str, names: list[str]) -> dict[str, Any]:
    """An axis whose names show only under the pointer."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name) for name in names]}
    return axis(title, showticklabels=False, **ticks)


def _backdrop() -> dict[str, Any]:
    whole = {"xref": "x domain", "x0": 0, "x1": 1, "yref": "y domain", "y0": 0, "y1": 1}
    return {"type": "rect", "layer": "below", "fillcolor": NO_RESULT, "line": {"width": 0}} | whole
