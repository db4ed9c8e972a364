"""Rankings, sessions and back-tests from a history in this process."""

import os
import threading
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID, uuid4

from algorank import formats
from algorank.advisor.requests import read_request
from algorank.advisor.sessions import LocalSessions, SavedSession
from algorank.contract.answering import ServedModel, SessionHeader
from algorank.contract.history import Algorithm, Counts, Scenario
from algorank.contract.jobs import Evaluation, MethodChoice, NewEvaluation
from algorank.contract.rankings import Question, Ranking, RankingRequest
from algorank.contract.sessions import NewSession, SessionStep
from algorank.core.history import Results
from algorank.core.model import Model
from algorank.core.registry import resolve
from algorank.core.storage import pack_results, unpack_results
from algorank.errors import InvalidInput, NotFound, quote_names
from algorank.formats.options import ImportOptions
from algorank.interface.bodies import Body, given, method_choice
from algorank.interface.recommender import OnProgress, Recommender
from algorank.records import Direction
from algorank.starter import STARTERS

if TYPE_CHECKING:
    import pandas as pd

REVISION = 1  # its history never changes


class Advisor(Recommender):
    """Answers as a server with the same history would. It needs no server and writes no history.

    The model is fitted when it is first needed. An advisor is safe to share between threads, and
    a pickled one keeps its sessions.

    Parameters
    ----------
    source : a starter's name, the path of anything that `algorank import` reads, or a DataFrame
    metric, direction : what the scores are, where the source does not say
    space : must be None, since an advisor chooses among the history's algorithms
    method : a method's name, or `{"method", "options"}`
    **import_options : the options of `algorank import`, such as `score_column`
    """

    _sessions: LocalSessions

    def __init__(
        self,
        source: "str | os.PathLike[str] | pd.DataFrame",
        *,
        metric: str | None = None,
        direction: Direction | None = None,
        space: Mapping[str, Any] | None = None,
        method: str | Mapping[str, Any] = "auto",
        **import_options: Any,
    ) -> None:
        if space is not None:
            raise InvalidInput("space: only the algorithms of the history can be searched.")
        wanted = read_request(MethodChoice, method_choice(method))
        if method != "auto":  # checking loads a method's libraries, which can wait for the default
            resolve(wanted.method, wanted.options)
        stated = given(metric=metric, direction=direction, **import_options)
        options = read_request(ImportOptions, stated)

        starter = STARTERS.get(source) if isinstance(source, str) else None
        if isinstance(source, str) and not (starter or Path(source).exists()):
            raise InvalidInput(
                f"{source!r} is no file, folder or starter: {quote_names(STARTERS)}."
            )
        results, notes = formats.read_results(starter.folder if starter else source, options)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        fitted = starter.fitted() if starter and wanted.method == "auto" and not stated else None
        name = Path(source).stem if isinstance(source, str | os.PathLike) else "history"
        self._open(name, results, wanted.model_dump(), uuid4(), fitted)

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
            "fitted": self._model.save() if self._model else self._fitted,
            "sessions": [session.model_dump_json() for session in self._sessions.save()],
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        results, model_id = unpack_results(saved["results"]), UUID(saved["model"])
        self._open(saved["name"], results, saved["choice"], model_id, saved["fitted"])
        sessions = map(SavedSession.model_validate_json, saved["sessions"])
        self._sessions = LocalSessions(self._ready_model, sessions)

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
        self._model: Model | None = None
        self._fitting = threading.Lock()
        self._sessions = LocalSessions(self._ready_model)

    def _ready_model(self) -> Model:
        with self._fitting:
            if self._model is None:
                history, choice = self._results.matrix(), self._choice
                saved = Model.load(history, self._fitted) if self._fitted else None
                self._model = saved or Model.fit(history, choice["method"], choice["options"])
            return self._model

    def _served(self, question: Question) -> ServedModel:
        if question.model not in (None, self._model_id):
            raise NotFound(f"There is no model {question.model} here. Choose one with `method`.")
        return ServedModel(self._model_id, self._ready_model(), REVISION)

    def _rank(self, body: Body) -> Ranking:
        request = read_request(RankingRequest, body)
        return self._served(request).rank(request)

    def _start(self, body: Body) -> SessionStep:
        request = read_request(NewSession, body)
        study = self._served(request).plan(request, chosen_by_caller=True)
        header = SessionHeader(uuid4(), self._name, self._model_id, datetime.now(UTC), study)
        return self._sessions.start(header, request.worker, request.ask)

    def _evaluate(self, body: Body, on_progress: OnProgress) -> Evaluation:
        from algorank.core.evaluation.backtest import evaluate  # slow to import

        request = read_request(NewEvaluation, body)
        job = Evaluation(
            id=uuid4(),
            scenario=self._name,
            status="running",
            progress=0,
            error=None,
            created_at=datetime.now(UTC),
            finished_at=None,
            methods=[choice.model_dump() for choice in request.methods],
            report=None,
        )

        def progress(share: float) -> None:
            if on_progress:
                on_progress(job.model_copy(update={"progress": share}))

        methods = [(choice.method, choice.options) for choice in request.methods]
        report = evaluate(
            self._results.matrix(), methods, request.folds, progress, request.settings
        )
        ended = {"status": "ready", "progress": 1.0, "finished_at": datetime.now(UTC)}
        return job.model_copy(update={**ended, "report": report})
