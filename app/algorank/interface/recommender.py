"""One history's rankings, sessions and back-tests."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, Literal, Self
from uuid import UUID

from algorank.contract.history import Algorithm, Scenario
from algorank.contract.jobs import Evaluation, Job
from algorank.contract.rankings import Ranking
from algorank.contract.sessions import SessionStep
from algorank.interface.bodies import Body, Budget, Methods, Rows, given, keywords, method_choice
from algorank.interface.session import Session, SessionHost, new_worker_name
from algorank.records import Cost, Direction, Scalar, Task

OnProgress = Callable[[Job], None] | None


class Recommender(ABC):
    """An `Advisor`, or a scenario on a server. Both make the same choices from the same history."""

    _sessions: SessionHost

    @property
    @abstractmethod
    def scenario(self) -> Scenario:
        """The history's name, metrics, directions, space, task and size."""

    @abstractmethod
    def algorithms(self) -> list[Algorithm]:
        """The history's algorithms, with their parameters."""

    def rank(
        self,
        *,
        group: str | None = None,
        time: date | str | None = None,
        metafeatures: Mapping[str, float | None] | None = None,
        columns: Rows | None = None,
        curves: Rows | None = None,
        rows: int | None = None,
        traits: Mapping[str, Scalar] | None = None,
        candidates: Sequence[str] | None = None,
        task: Task | None = None,
        space: Mapping[str, Any] | None = None,
        seed: int | None = None,
        metric: str | None = None,
        constraints: Mapping[str, Mapping[str, float]] | None = None,
        objectives: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        model: UUID | str | None = None,
        top: int | None = None,
    ) -> Ranking:
        """The algorithms for a new dataset, best first, with what to expect of each.

        Parameters
        ----------
        group, time : whose data it is, and of when, for data that comes again and again
        metafeatures, columns : describe the dataset, as `algorank.metafeatures.extract` does
        curves, rows : scores on samples of it, and its full size
        traits : wanted of the algorithm, for the method `case_based`
        candidates : the algorithms to choose from; by default all
        task : the dataset's; a history for the other task refuses
        space : a search space to make configurations in; by default the history's, if it has one
            and there are no `candidates`
        seed : in a space, the same one gives the same configurations
        metric : the one that scores mean; by default the history's main one
        constraints : bounds on metrics or on the runtime, such as `{"runtime": {"max": 5}}`
        objectives : further metrics, or "runtime", to trade off against `metric`
        exclude : the names of algorithms to leave out
        model : the id of a fitted model; by default the history's own
        top : how many to return; by default all, or 10 in a space
        """
        return self._rank(keywords(locals()))

    def start_session(
        self,
        *,
        group: str | None = None,
        time: date | str | None = None,
        metafeatures: Mapping[str, float | None] | None = None,
        columns: Rows | None = None,
        curves: Rows | None = None,
        rows: int | None = None,
        traits: Mapping[str, Scalar] | None = None,
        candidates: Sequence[str] | None = None,
        task: Task | None = None,
        space: Mapping[str, Any] | None = None,
        seed: int | None = None,
        metric: str | None = None,
        constraints: Mapping[str, Mapping[str, float]] | None = None,
        objectives: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        model: UUID | str | None = None,
        cost: Cost | None = None,
        budget: Budget | None = None,
        lease_seconds: float | None = None,
        allow_samples: bool | None = None,
        metrics: Mapping[str, Direction] | None = None,
        define_by_run: bool | None = None,
        first: Sequence[str | Mapping[str, Any]] | None = None,
        dataset: str | None = None,
        worker: str | None = None,
        ask: bool = True,
    ) -> Session:
        """Begin a search on a new dataset, which is described as for `rank`.

        Parameters
        ----------
        cost : what to economise; by default what the budget limits, "seconds" or else "tests"
        budget : limits such as `{"tests": 10}`; by default it runs until no algorithm is left
        lease_seconds : how long a test stays with a worker that has died; by default an hour
        allow_samples : lets `auto` ask for tests on samples of the rows
        metrics : metrics that only this session measures, and their directions
        define_by_run : lets results lie outside the space, and each `ask` give another
        first : tests to hand out before any other, by name or, in a space, by parameters too
        dataset : the name to publish under; by default the group and the time
        worker : a name to resume under; by default a new one
        ask : False takes no test, for a coordinator
        """
        worker = worker or new_worker_name()
        return Session(self._sessions, self._start(keywords(locals())), worker)

    def join_session(self, session: UUID | str, *, worker: str | None = None) -> Session:
        """Become another worker of a session, or, under its old name, resume as the same one."""
        return Session.join(self._sessions, session, worker)

    def evaluate(
        self,
        methods: Methods | None = None,
        *,
        metric: str | None = None,
        folds: int | Mapping[str, int] | Literal["forward"] | None = None,
        settings: Body | None = None,
        on_progress: OnProgress = None,
    ) -> Evaluation:
        """Back-test methods, each a name or `{"method", "options"}`, and wait for the report."""
        choices = None if methods is None else [method_choice(method) for method in methods]
        body = given(methods=choices, metric=metric, folds=folds, settings=settings)
        return self._evaluate(body, on_progress)

    @abstractmethod
    def close(self) -> None:
        """Release the connection, if there is one."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _rank(self, body: Body) -> Ranking: ...

    @abstractmethod
    def _start(self, body: Body) -> SessionStep: ...

    @abstractmethod
    def _evaluate(self, body: Body, on_progress: OnProgress) -> Evaluation: ...
