"""Colours, axes and labels. All text from users must pass through `label`."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

from algorank.core.history import MAX_SCORE

Figure = dict[str, Any]

# Mid-tones, which read on a light page and on a dark one.
ACCENT, MUTED, FAINT = "#2f7fc1", "#8793a0", "rgba(135,147,160,0.45)"
BAD = "#d1543f"
SERIES = (ACCENT, "#e08a1e", "#1f9e78", "#cf5f98", "#8a6fd1", BAD, "#47b3d1", "#9c9a2e")
SHORT_LABEL, AXIS_LABEL, HOVER_LABEL = 18, 34, 80  # characters
ROW_HEIGHT = 20  # pixels


def label(text: str, longest: int = HOVER_LABEL) -> str:
    """Plotly reads tags in any text. A long name loses its middle, since both ends tell."""
    if len(text) > longest:
        head = (longest - 1) // 2
        text = f"{text[:head]}…{text[head + 1 - longest :]}"
    return html.escape(text, quote=False)


def drawable(scores: Iterable[float]) -> list[float]:
    """An axis cannot span the largest floats."""
    return [max(-MAX_SCORE, min(score, MAX_SCORE)) for score in scores]


def axis(title: str, **settings: Any) -> dict[str, Any]:
    return {"title": {"text": label(title)}, **settings}


def log_axis(title: str, values: Sequence[float]) -> dict[str, Any]:
    # Over a few decades plotly would mark every digit. "D2" is 1, 2 and 5.
    ticks = {"dtick": "D2"} if 4 * min(values) < max(values) < 2000 * min(values) else {}
    return axis(title, type="log", minorloglabels="complete", tickformat="~g", **ticks)


def named_rows(names: Sequence[str], longest: int = AXIS_LABEL) -> dict[str, Any]:
    """A y axis with the first name at 0, at the top."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [label(name, longest) for name in names],
        "shortText": [label(name, SHORT_LABEL) for name in names],  # ours, for a narrow screen
        "range": [len(names) - 0.5, -0.5],
    }


def segments(paths: Iterable[Sequence[tuple[float, float]]], **line: Any) -> dict[str, Any]:
    """One trace of separate lines, each through its own points."""
    points = [point for path in paths for point in (*path, (None, None))]
    x, y = [x for x, _ in points], [y for _, y in points]
    return {"x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip"}


def dots(x: Sequence[float], y: Sequence[float], hints: list[str], **marker: Any) -> dict[str, Any]:
    style = {"color": ACCENT, "size": 8} | marker
    return {"x": x, "y": y, "mode": "markers", "marker": style, "text": hints, "hoverinfo": "text"}
