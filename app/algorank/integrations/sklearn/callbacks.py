"""Tells scikit-learn's callbacks, which came with its version 1.9, what a search is doing."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Step:
    """One task of a search, under the name that `GridSearchCV` gives it."""

    search: Any = None
    context: Any = None  # None where no callback listens

    @classmethod
    @contextmanager
    def root(cls, search: Any, **data: Any) -> Iterator[Self]:
        if not getattr(search, "_skl_callbacks", None):
            yield cls()
            return
        context = search._init_callback_context(max_subtasks=1 + (search.refit is not False))
        with cls(search, context)._running(**data) as step:
            yield step

    @contextmanager
    def part(self, name: str, most_parts: int | None = 0, **data: Any) -> Iterator["Step"]:
        if self.context is None:
            yield self
            return
        context = self.context.subcontext(task_name=name, max_subtasks=most_parts)
        with Step(self.search, context)._running(**data) as step:
            yield step

    def fold(self) -> dict[str, Any]:
        """The arguments with which `_fit_and_score` reports the next fold."""
        if self.context is None:
            return {}
        context = self.context.subcontext(task_name="candidate-split-evaluation")
        return {"caller": self.search, "callback_ctx": context}

    def passed_to(self, estimator: Any) -> Any:
        context = self.context
        return nullcontext() if context is None else context.propagate_callback_context(estimator)

    @contextmanager
    def _running(self, **data: Any) -> Iterator[Self]:
        self.context.call_on_fit_task_begin(estimator=self.search, **data)
        yield self
        self.context.call_on_fit_task_end(estimator=self.search, **data)
