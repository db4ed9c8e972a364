"""What `algorank search` shows: a live table, a summary, or JSON."""

import time
from typing import TYPE_CHECKING, Any

from rich import box
from rich.live import Live
from rich.table import Table

from algorank.cli.common import console

if TYPE_CHECKING:
    from algorank.interface.session import Session
    from algorank.runner.search import Result, Search

_ROWS = 12
_STOPS = {
    "interrupted": "you stopped it",
    "server_error": "the server failed",
    "wall_seconds": "the time pays for nothing more",
    "exhausted": "no algorithm is left to try",
}


class SearchReport:
    def __init__(
        self,
        search: "Search",
        session: "Session",
        started: float,
        budget: float,
        warnings: list[str],
    ) -> None:
        self._search, self._session = search, session
        self._started, self._budget = started, budget
        self._warnings = list(warnings)
        self._cut_by: str | None = None

    def cut_short(self, reason: str, *warnings: str) -> None:
        self._cut_by = reason
        self._warnings += warnings

    @property
    def stop_reason(self) -> str:
        ran_out = self._session.step.stop_reason == "wall_seconds" or not self._search.has_time
        statuses = {result.measurement.status for result in self._search.results}
        return self._cut_by or (
            "wall_seconds" if ran_out or "cancelled" in statuses else "exhausted"
        )

    @property
    def warnings(self) -> list[str]:
        refused = (
            f"Skipped {algorithm.name}: {measurement.refusal}"
            for algorithm, _, measurement in self._search.results
            if measurement.refusal
        )
        return [*self._warnings, *refused]

    def live(self) -> Live:
        return Live(get_renderable=self._live_table, console=console, transient=True)

    def table(self) -> Table:
        """The best tests, and the failures while there is room."""
        results = list(self._search.results)
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        table.add_column("Test", justify="right", no_wrap=True)
        table.add_column("Algorithm", overflow="fold")
        table.add_column(self._session.step.metric, justify="right", no_wrap=True)
        table.add_column("Seconds", justify="right", no_wrap=True)
        numbered = sorted(enumerate(results, start=1), key=lambda entry: _standing(entry[1]))
        for number, result in numbered[:_ROWS]:
            score, size = self._score(result), result.sample_size
            table.add_row(
                str(number),
                result.algorithm.name + (f" on {size:,} rows" if size else ""),
                result.measurement.status if score is None else f"{score:#.4g}",
                f"{result.measurement.runtime:,.2f}",
                style="bold" if result is self._search.best else None,
            )
        return table

    def summary(self) -> str:
        best = self._search.best
        assert best
        return (
            f"{len(self._search.results)} tests in {self._elapsed():.1f} s; "
            f"{_STOPS[self.stop_reason]}.\n"
            f"Best: {best.algorithm.name}, {self._session.step.metric} {self._score(best):#.4g}."
        )

    def why_nothing_was_found(self) -> str:
        for result in self._search.results:
            if result.measurement.status in ("crash", "memout", "not_applicable"):
                cause = f"{result.algorithm.name}: {result.measurement.error}"
                return f"No algorithm gave a model. The first failure was {cause}"
        if self._cut_by:
            return f"No model was ready when {_STOPS[self._cut_by]}, so nothing was saved."
        return f"No model was ready within {self._budget:g} s. Raise --seconds."

    def as_json(self) -> dict[str, Any]:
        step, best = self._session.step, self._search.best
        assert best
        return {
            "session": str(step.id),
            "scenario": step.scenario,
            "metric": step.metric,
            "direction": step.direction,
            "seconds": round(self._elapsed(), 3),
            "stop_reason": self.stop_reason,
            "best": self._result(best) | {"estimator": best.algorithm.estimator},
            "results": [self._result(result) for result in self._search.results],
            "warnings": self.warnings,
        }

    def _result(self, result: "Result") -> dict[str, Any]:
        return {
            "algorithm": result.algorithm.name,
            "parameters": result.algorithm.parameters,
            "sample_size": result.sample_size,
            "status": result.measurement.status,
            "score": self._score(result),
            "runtime": result.measurement.runtime,
            "error": result.measurement.error,
        }

    def _live_table(self) -> Table:
        table, running = self.table(), self._session.next
        table.caption = f"{self._elapsed():.0f} of {self._budget:g} s" + (
            f", testing {running.algorithm}" if running else ""
        )
        return table

    def _score(self, result: "Result") -> float | None:
        return result.measurement.score_in(self._session.step.direction)

    def _elapsed(self) -> float:
        return time.monotonic() - self._started


def _standing(result: "Result") -> tuple[bool, bool, float]:
    score = result.measurement.score
    return score is None, result.sample_size is not None, -(score or 0)
