"""A ranking's expected scores: against each other, and against what they cost."""

from dataclasses import dataclass

from algorank.contract.rankings import Ranking
from algorank.core.scales import MIN_RUNTIME
from algorank.web.charts.common import ACCENT, FAINT, Figure, axis, dots, drawable, label, log_axis
from algorank.web.wording import number, seconds

PLACES_NUMBERED = 3


@dataclass(frozen=True)
class Bar:
    """Per cent of the range that all intervals of the ranking span."""

    low: float
    expected: float
    high: float


def interval_bars(answer: Ranking) -> dict[int, Bar]:
    """By rank."""
    spans = {
        entry.rank: drawable([entry.interval.low, entry.expected_score, entry.interval.high])
        for entry in answer.ranking
        if entry.interval and entry.expected_score is not None
    }
    values = [value for span in spans.values() for value in span]
    start = min(values, default=0)
    width = max(values, default=0) - start
    return {
        rank: Bar(*(round(100 * ((value - start) / width), 1) if width else 50 for value in span))
        for rank, span in spans.items()
    }


def trade_off(answer: Ranking) -> Figure | None:
    ranks, runtimes, scores, hints = [], [], [], []
    for entry in answer.ranking:
        score, runtime = entry.expected_score, entry.expected_runtime
        if score is not None and runtime is not None:
            ranks.append(entry.rank)
            runtimes.append(max(runtime, MIN_RUNTIME))
            scores.append(score)
            name = f"{entry.rank}. {label(entry.algorithm)}"
            hints.append(f"{name}<br>{number(score)} in {seconds(runtime)}")
    if len(ranks) < 2:
        return None
    colours = [ACCENT if rank <= PLACES_NUMBERED else FAINT for rank in ranks]
    trace = dots(runtimes, drawable(scores), hints, color=colours, size=9) | {
        "mode": "markers+text",
        "hovertext": hints,
        "text": [str(rank) if rank <= PLACES_NUMBERED else "" for rank in ranks],
        "textposition": "top center",
        "cliponaxis": False,
    }
    layout = {
        "height": 250,
        "xaxis": log_axis("Expected seconds", runtimes),
        "yaxis": axis(f"Expected {answer.metric}"),
    }
    return {"data": [trace], "layout": layout}
