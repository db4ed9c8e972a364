"""Rankings, sessions and back-tests from a history in this process."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, Self
from uuid import UUID, uuid4

from algorank.advisor.history import history_name, read_history
from algorank.advisor.requests import read_request
from algorank.advisor.sessions import LocalSessions, SavedSession
from algorank.contract.answering import ServedModel, SessionHeader
from algorank.contract.evaluations import checked
from algorank.contract.history import Algorithm, Counts, Scenario
from algorank.contract.jobs import Evaluation, MethodChoice, NewEvaluation
from algorank.contract.rankings import Question, Ranking, RankingRequest
from algorank.contract.sessions import NewSession, SessionStep
from algorank.core.cache import Cache
from algorank.core.history import History, Results
from algorank.core.model import Model
from algorank.core.model_set import ModelSet, check_searches_spaces
from algorank.core.registry import resolve
from algorank.core.shipped import shipped_results
from algorank.core.storage import pack_results, unpack_results
from algorank.errors import NotFound
from algorank.formats.options import ImportOptions
from algorank.interface.bodies import Body, given, method_choice
from algorank.interface.recommender import OnProgress, Recommender
from algorank.records import Direction
from algorank.starter import STARTERS

if TYPE_CHECKING:
    import pandas as pd

REVISION = 1  # its history never changes
CACHE_BYTES = 2**30  # for the models of other spaces and metrics


class Advisor(Recommender):
    """Answers as a server with the same history would. It needs no server and writes no history.

    The source is read at once, and what an import would warn of becomes a Python warning. The
    model is fitted at the first question, but for the starters, which ship with theirs.

    An advisor is safe to share between threads. Its sessions live in its memory, so other processes
    cannot join them, but a pickled advisor keeps them. They cannot be published; `Session.trials`
    gives their results as a table.

    Parameters
    ----------
    source : a starter's name, anything that `algorank import` reads, such as a path or an Optuna
        storage's URL, or a DataFrame; None, with a `space`, for no history
    metric, direction : what the scores are, where the source does not say
    metrics : further metrics and their directions, beside those that the source has
    space : a search space, or "infer" for the one that the past points lie in; sessions and
        rankings then make new configurations
    method : a method's name, or `{"method", "options"}`
    **import_options : the options of `algorank import`, such as `score_column`
    """

    _sessions: LocalSessions

    def __init__(
        self,
        source: "str | os.PathLike[str] | pd.DataFrame | Results | None",
        *,
        metric: str | None = None,
        direction: Direction | None = None,
        metrics: Mapping[str, Direction] | None = None,
        space: Mapping[str, Any] | Literal["infer"] | None = None,
        method: str | Mapping[str, Any] = "auto",
        **import_options: Any,
    ) -> None:
        wanted = read_request(MethodChoice, method_choice(method))
        if method != "auto":  # checking loads a method's libraries, which can wait for the default
            resolve(wanted.method, wanted.options)
            if space is not None:
                check_searches_spaces(wanted.method)
        stated = given(
            metric=metric, direction=direction, metrics=metrics, space=space, **import_options
        )
        starter = STARTERS.get(source) if isinstance(source, str) else None
        options = read_request(ImportOptions, stated)
        ready = shipped_results(starter.folder) if starter and not stated else None
        results, notes = read_history(ready or (starter.folder if starter else source), options)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        self._open(history_name(source), results, wanted.model_dump(), uuid4(), None)

    @property
    def scenario(self) -> Scenario:
        results = self._results
        datasets, algorithms = len(results.datasets), len(results.algorithms)
        return Scenario(
            name=self._name,
            metric=results.metric,
            direction=results.direction,
            failure_score=results.failure_score,
            task=results.task,
            metrics={k: v for k, v in results.directions.items() if k != results.metric},
            space=results.space,
            revision=REVISION,
            counts=Counts(datasets=datasets, algorithms=algorithms, results=len(results)),
            default_model=self._model_id,
            default_model_revision=REVISION,
        )

    def algorithms(self) -> list[Algorithm]:
        return [Algorithm(**asdict(algorithm)) for algorithm in self._results.algorithms]

    def close(self) -> None:
        """There is nothing to release, so it stays usable."""

    def __repr__(self) -> str:
        return f"Advisor({self._name!r}, method={self._choice['method']!r})"

    def __deepcopy__(self, memo: object) -> Self:
        """Clones of a search share their advisor, as they would a server."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Only bytes and plain values, which later releases can read wherever their code lives."""
        return {
            "name": self._name,
            "results": pack_results(self._results),
            "choice": self._choice,
            "model": str(self._model_id),
            "fitted": self._models.fitted.save() if self._models.fitted else self._fitted,
            "sessions": [session.model_dump_json() for session in self._sessions.save()],
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        results, model_id = unpack_results(saved["results"]), UUID(saved["model"])
        self._open(saved["name"], results, saved["choice"], model_id, saved["fitted"])
        sessions = map(SavedSession.model_validate_json, saved["sessions"])
        self._sessions = LocalSessions(self._models, sessions)

    def _open(
        self,
        name: str,
        results: Results,
        choice: dict[str, Any],
        model_id: UUID,
        fitted: bytes | None,
    ) -> None:
        self._name, self._results, self._choice = name, results, choice
        self._model_id, self._fitted = model_id, fitted

        def restore(history: History) -> Model | None:
            return Model.load(history, fitted) if fitted else None

        self._models = ModelSet(model_id, results, choice, Cache(CACHE_BYTES), restore)
        self._sessions = LocalSessions(self._models)

    def _served(self, question: Question) -> ServedModel:
        if question.model not in (None, self._model_id):
            raise NotFound(f"There is no model {question.model} here. Choose one with `method`.")
        return ServedModel(self._models, REVISION, self._models.retired)

    def _rank(self, body: Body) -> Ranking:
        request = read_request(RankingRequest, body)
        return self._served(request).rank(request)

    def _start(self, body: Body) -> SessionStep:
        request = read_request(NewSession, body)
        study = self._served(request).plan(request, chosen_by_caller=True)
        header = SessionHeader(uuid4(), self._name, self._model_id, datetime.now(UTC), study)
        return self._sessions.start(header, request.worker, request.ask)

    def _evaluate(self, body: Body, on_progress: OnProgress) -> Evaluation:
        from algorank.core.evaluation.backtest import evaluate_results  # slow to import

        results, wanted = self._results, read_request(NewEvaluation, body)
        request = checked(wanted, results.directions, results.space is not None)
        job = Evaluation(
            id=uuid4(),
            scenario=self._name,
            status="running",
            progress=0,
            error=None,
            created_at=datetime.now(UTC),
            finished_at=None,
            methods=[choice.model_dump() for choice in request.methods or ()],
            metric=request.metric,
            report=None,
        )

        def progress(share: float) -> None:
            if on_progress:
                on_progress(job.model_copy(update={"progress": share}))

        report = evaluate_results(
            results, request.metric, request.entries, request.folds, progress, request.settings
        )
        ended = {"status": "ready", "progress": 1.0, "finished_at": datetime.now(UTC)}
        return job.model_copy(update={**ended, "report": report})
