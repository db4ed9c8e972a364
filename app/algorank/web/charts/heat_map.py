"""A scenario's heat map, with each row's coverage beside it."""

from math import isnan
from typing import Any

import numpy as np

from algorank.services.overview.heat_map import Block, HeatMap
from algorank.web.charts.common import (
    ACCENT,
    BAD,
    FAINT,
    ROW_HEIGHT,
    Figure,
    axis,
    label,
    named_rows,
)
from algorank.web.wording import number, percent

MOST_NAMED_ROWS = 32
ROW_LABEL = 46  # characters
COLUMN_LABEL, LETTER_WIDTH = 24, 6  # characters, and pixels
UNNAMED_HEIGHT = 440
# The stylesheet's legend has the same colours.
WORST_TO_BEST = [[0, "#eef3f7"], [0.5, "#8dbbdd"], [0.85, ACCENT], [1, "#0d3558"]]
NO_RESULT = "#f3dcb8"


def heat_map(grid: HeatMap) -> Figure:
    names, datasets = ([*map(_block_name, each)] for each in (grid.algorithms, grid.datasets))
    has_failed = np.isnan(grid.scores) & ~np.isnan(grid.beaten)
    shared = {
        "type": "heatmap",
        "showscale": False,
        "hoverongaps": False,
        "zmin": 0,
        "zmax": 100,
    }
    beaten = np.where(has_failed, np.nan, grid.beaten).tolist()
    cells = shared | {
        "z": [[None if isnan(share) else round(100 * share) for share in row] for row in beaten],
        "text": [["" if isnan(v) else number(v) for v in row] for row in grid.scores.tolist()],
        "colorscale": WORST_TO_BEST,
        "hovertemplate": "%{y}<br>on %{x}<br>%{text}, beats %{z}% of the others<extra></extra>",
    }
    is_named = len(names) <= MOST_NAMED_ROWS
    failures = shared | {
        "z": [[0 if failed else None for failed in row] for row in has_failed.tolist()],
        "colorscale": [[0, BAD], [1, BAD]],
        "hovertemplate": "%{y}<br>on %{x}<br>failed<extra></extra>",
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
    rows = named_rows(names, ROW_LABEL) if is_named else _unnamed("Algorithms, best first", names)
    columns = _unnamed("Datasets", datasets) | _names_if_they_fit(datasets)
    layout = {
        "height": 50 + (ROW_HEIGHT * max(len(names), 4) if is_named else UNNAMED_HEIGHT),
        "bargap": 0.15 if is_named else 0,
        "xaxis": columns | {"domain": [0, 0.925], "showgrid": False},
        "xaxis2": {"domain": [0.94, 1], "range": [0, 100], "visible": False},
        "yaxis": rows | {"range": [len(names) - 0.5, -0.5], "showgrid": False},
        "shapes": [_backdrop()],
    }
    return {"data": [cells, *([failures] if has_failed.any() else []), coverage], "layout": layout}


def _names_if_they_fit(names: list[str]) -> dict[str, Any]:
    """`charts.js` knows the width. It then shows these, and makes the chart so much taller."""
    longest = min(max(map(len, names)), COLUMN_LABEL)
    short = [label(name, COLUMN_LABEL) for name in names]
    return {"shortText": short, "roomForNames": LETTER_WIDTH * longest, "tickangle": -90}


def _block_name(block: Block) -> str:
    return block.first + (f" and {block.size - 1:,} more" if block.size > 1 else "")


def _unnamed(title: str, names: list[str]) -> dict[str, Any]:
    """An axis whose names show only under the pointer."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name) for name in names]}
    return axis(title, showticklabels=False, **ticks)


def _backdrop() -> dict[str, Any]:
    whole = {"xref": "x domain", "x0": 0, "x1": 1, "yref": "y domain", "y0": 0, "y1": 1}
    return {"type": "rect", "layer": "below", "fillcolor": NO_RESULT, "line": {"width": 0}} | whole
