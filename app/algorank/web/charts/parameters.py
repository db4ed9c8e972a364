"""A session's scores against each of its parameters."""

from collections.abc import Mapping
from typing import Any

from algorank.contract.sessions import SessionDetail
from algorank.services.overview.parameters import Parameter, full_scores, parameters_of
from algorank.web.charts.common import (
    ACCENT,
    FAINT,
    SHORT_LABEL,
    Figure,
    axis,
    dots,
    drawable,
    label,
    log_axis,
)
from algorank.web.wording import number

MOST_CHARTS = 12
MOST_DOTS = 500  # of the latest tests
MOST_NAMED_CHOICES = 12


def by_parameter(session: SessionDetail, importance: Mapping[str, float]) -> dict[str, Figure]:
    """For those that matter most. The best test is always among the dots."""
    scores, best_name = full_scores(session.results), session.best and session.best.algorithm
    best = [place for place in scores if session.results[place].algorithm == best_name]
    others = [place for place in list(scores)[-MOST_DOTS:] if place not in best]
    parameters = parameters_of(session.results, others + best)
    parameters.sort(key=lambda each: -importance.get(each.name, 0))

    def figure(parameter: Parameter) -> Figure:
        x, across = _axis(parameter, (session.space or {}).get(parameter.name, {}))
        places, texts = list(parameter.values), parameter.texts
        hints = [f"test {at + 1}: {label(texts[at])}<br>{number(scores[at])}" for at in places]
        colours = [ACCENT if place in best else FAINT for place in places]
        trace = dots(x, drawable(scores[place] for place in places), hints, color=colours)
        layout = {"height": 200, "xaxis": across, "yaxis": axis(session.metric)}
        return {"data": [trace], "layout": layout}

    return {parameter.name: figure(parameter) for parameter in parameters[:MOST_CHARTS]}


def _axis(
    parameter: Parameter, distribution: Mapping[str, Any]
) -> tuple[list[float], dict[str, Any]]:
    if parameter.is_numeric:
        values = [float(value) for value in parameter.values.values()]
        is_log = distribution.get("log", max(values) > 100 * min(values)) and min(values) > 0
        return values, log_axis(parameter.name, values) if is_log else axis(parameter.name)
    texts = parameter.texts.values()
    position = {text: at for at, text in enumerate(sorted(set(texts)))}
    ticks = {
        "tickvals": list(position.values()),
        "ticktext": [label(text, SHORT_LABEL) for text in position],
        "showticklabels": len(position) <= MOST_NAMED_CHOICES,
        "range": [-0.5, len(position) - 0.5],
    }
    return [position[text] for text in texts], axis(parameter.name, **ticks)
