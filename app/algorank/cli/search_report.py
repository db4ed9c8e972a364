"""What `algorank search` shows: its progress, and then the leaderboard and the model."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.live import Live
from rich.table import Table

from algorank.cli.common import console, messages
from algorank.records import Direction

if TYPE_CHECKING:
    from algorank.runner.automl.outcome import Outcome
    from algorank.runner.automl.search import ModelSearch
    from algorank.runner.trials import Result

_ROWS, _COLUMNS = 12, 5
_LOG_LINES, _SHORTEST_PAUSE, _LONGEST_PAUSE = 10, 5.0, 60.0
_STOPS = {
    "interrupted": "you stopped it",
    "server_error": "the server failed",
    "wall_seconds": "the time pays for nothing more",
    "exhausted": "no algorithm is left to try",
}


@contextlib.contextmanager
def showing_progress(search: "ModelSearch") -> Iterator[None]:
    """A live leaderboard on a terminal, and a line now and then in a log."""
    if messages.is_terminal:
        with Live(get_renderable=lambda: _live_table(search), console=messages, transient=True):
            yield
        return
    ended = threading.Event()
    pause = min(max(search.settings.seconds / _LOG_LINES, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def log() -> None:
        while not ended.wait(pause):
            messages.print(_status(search), soft_wrap=True)

    threading.Thread(target=log, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def print_outcome(outcome: "Outcome", seconds: float) -> None:
    weights = {id(member.result): member.weight for member in outcome.members}
    console.print(_leaderboard(outcome.results, weights, outcome.metric, outcome.direction))
    lines = [f"{len(outcome.results)} tests in {seconds:.1f} s; {_STOPS[outcome.stop_reason]}."]
    if best := outcome.best:
        score = best.measurement.score_in(outcome.direction)
        lines.append(f"Best: {best.algorithm.name}, {outcome.metric} {score:#.4g}.")
    lines.append(
        f"Expect {outcome.metric} {outcome.score:#.4g} ± {_roughly(outcome.standard_error)} of "
        f"the saved model on new rows. A constant guess gets {outcome.baseline:#.4g}."
    )
    columns = [(name, rise) for name, rise in outcome.importances.items() if rise > 0][:_COLUMNS]
    if columns:
        listed = ", ".join(f"{name} ({_roughly(rise)})" for name, rise in columns)
        lines.append(f"Most important columns, by the {outcome.metric} lost if shuffled: {listed}.")
    console.print("\n".join(lines), soft_wrap=True)


def describe_model(outcome: "Outcome", rows: int) -> str:
    if not outcome.members:
        return "a constant guess"
    count, fitted = len(outcome.members), max(member.rows for member in outcome.members)
    what = f"an ensemble of {count} algorithms" if count > 1 else "one algorithm"
    return (
        f"{what}, fitted on {'all' if fitted == rows else f'up to {fitted:,} of the'} {rows:,} rows"
    )


def _live_table(search: "ModelSearch") -> Table:
    weights = {id(member.result): weight for member, weight in search.board.members.items()}
    table = _leaderboard(list(search.board.results), weights, search.metric, search.direction)
    table.caption = _status(search)
    return table


def _status(search: "ModelSearch") -> str:
    elapsed, best = time.monotonic() - search.started, search.board.best
    running = ", ".join(trial.algorithm.name.partition("(")[0] for trial in search.schedule.running)
    status = f"{elapsed:.0f} of {search.settings.seconds:g} s: {search.schedule.stage} {running}"
    score = best.measurement.score_in(search.direction) if best else None
    return status.rstrip() + ("" if score is None else f"; best {search.metric} {score:#.4g}")


def _leaderboard(
    results: Sequence["Result"], weights: Mapping[int, float], metric: str, direction: Direction
) -> Table:
    """The members, the best other tests, and the failures while there is room."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Test", justify="right", no_wrap=True)
    table.add_column("Algorithm", overflow="fold")
    for heading in (metric, "Weight", "Seconds"):
        table.add_column(heading, justify="right", no_wrap=True)
    numbered = sorted(enumerate(results, start=1), key=lambda entry: _standing(entry[1]))
    others = [number for number, result in numbered if id(result) not in weights]
    hidden = set(others[max(_ROWS - len(weights), 0) :])
    for number, result in numbered:
        score, size = result.measurement.score_in(direction), result.sample_size
        if number not in hidden:
            table.add_row(
                str(number),
                result.algorithm.name + (f" on {size:,} rows" if size else ""),
                result.measurement.status if score is None else f"{score:#.4g}",
                f"{weights[id(result)]:.0%}" if id(result) in weights else "",
                f"{result.measurement.runtime:,.2f}",
                style="bold" if id(result) in weights else None,
            )
    return table


def _roughly(figure: float) -> str:
    """Two digits, and 280 rather than 2.8e+02."""
    return f"{float(f'{figure:.2g}'):,g}"


def _standing(result: "Result") -> tuple[bool, float]:
    score = result.measurement.score
    return score is None, -(score or 0)
