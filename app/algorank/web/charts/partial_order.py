"""The graph of significant wins, as a Hasse diagram."""

from itertools import groupby

from algorank.services.overview.precedence import Precedence
from algorank.web.charts.common import (
    ACCENT,
    FAINT,
    MUTED,
    ROW_HEIGHT,
    Figure,
    dots,
    label,
    named_rows,
    segments,
)

BAND_COLOUR = "rgba(135,147,160,0.09)"
BAND_GAP = 0.9  # in rows
STAGGER = 0.06  # of the width, so that a long edge misses the nodes of the bands between


def partial_order(graph: Precedence) -> Figure:
    """Each level is a band. In it every algorithm has a row, so that names never collide."""
    nodes = range(len(graph.levels))
    bands = [list(band) for _, band in groupby(nodes, key=graph.levels.__getitem__)]
    x, y = _across(graph, bands), [node + BAND_GAP * graph.levels[node] for node in nodes]

    paths = (((x[a], y[a]), (x[b], y[b])) for a, b in graph.edges)
    hints = [label(name) for name in graph.algorithms]
    colours = [MUTED if level else ACCENT for level in graph.levels]
    band = {"type": "rect", "layer": "below", "fillcolor": BAND_COLOUR, "line": {"width": 0}}
    layout = {
        "height": 20 + round(ROW_HEIGHT * (y[-1] + 1)),
        "xaxis": {"visible": False, "range": [0, 1]},
        "yaxis": named_rows(graph.algorithms) | {"tickvals": y, "range": [y[-1] + 0.5, -0.5]},
        "shapes": [
            band | {"x0": 0, "x1": 1, "y0": y[each[0]] - 0.5, "y1": y[each[-1]] + 0.5}
            for each in bands
        ],
    }
    data = [segments(paths, color=FAINT, width=1), dots(x, y, hints, color=colours, size=10)]
    return {"data": data, "layout": layout}


def _across(graph: Precedence, bands: list[list[int]]) -> list[float]:
    """Nodes spread over their band in the order of those above them, so that few edges cross."""
    x = [0.0] * len(graph.levels)

    def pull(node: int) -> float:
        above = [x[better] for better, worse in graph.edges if worse == node]
        return sum(above) / max(len(above), 1)

    for level, band in enumerate(bands):
        shift = STAGGER * (level % 3 - 1) / len(band)
        for slot, node in enumerate(sorted(band, key=pull)):
            x[node] = (slot + 0.5) / len(band) + shift
    return x
