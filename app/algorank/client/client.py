"""The routes of the service as methods."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote
from uuid import UUID, uuid4

import httpx
from pydantic import BaseModel

from algorank.client.session import Session
from algorank.client.transport import Transport, given
from algorank.contract.common import Page
from algorank.contract.history import Algorithm, Dataset, Result, Scenario, Written
from algorank.contract.jobs import Evaluation, Import, Job, Model, ModelDescription
from algorank.contract.rankings import Ranking
from algorank.contract.service import Health, IssuedKey, Key, MethodInfo
from algorank.contract.sessions import SessionStep
from algorank.errors import InvalidInput, JobFailed, quote_names
from algorank.formats.packing import pack_folder

AnswerT = TypeVar("AnswerT", bound=BaseModel)
JobT = TypeVar("JobT", bound=Job)
Rows = Iterable[Mapping[str, Any]]
OnProgress = Callable[[Job], None] | None


class Client:
    """A connection to a server, safe to share between threads.

    `url` and `api_key` default to ALGORANK_URL and ALGORANK_API_KEY. A call that can be repeated
    safely is retried for up to `retry_seconds` while the server or its database is away.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 120,
        retry_seconds: float = 120,
    ) -> None:
        self._transport = Transport(url, api_key, timeout, retry_seconds)

    @property
    def url(self) -> str:
        return self._transport.url

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def health(self) -> Health:
        return self._call(Health, "GET", "/health")

    def methods(self) -> list[MethodInfo]:
        return list(self._pages(Page[MethodInfo], "/v1/methods"))

    # History

    def create_scenario(
        self, name: str, *, metric: str, direction: str, failure_score: float | None = None
    ) -> Scenario:
        settings = given(metric=metric, direction=direction, failure_score=failure_score)
        return self._call(Scenario, "PUT", _at(name), settings)

    def scenario(self, name: str) -> Scenario:
        return self._call(Scenario, "GET", _at(name))

    def scenarios(self) -> list[Scenario]:
        return list(self._pages(Page[Scenario], "/v1/scenarios"))

    def delete_scenario(self, name: str) -> None:
        self._transport.send("DELETE", _at(name), repeatable=False)

    def add_results(self, scenario: str, results: Rows) -> Written:
        return self._call(Written, "POST", _at(scenario, "results"), {"results": list(results)})

    def add_datasets(self, scenario: str, datasets: Rows) -> Written:
        return self._call(Written, "POST", _at(scenario, "datasets"), {"datasets": list(datasets)})

    def add_algorithms(self, scenario: str, algorithms: Rows) -> Written:
        body = {"algorithms": list(algorithms)}
        return self._call(Written, "POST", _at(scenario, "algorithms"), body)

    def results(
        self, scenario: str, *, dataset: str | None = None, algorithm: str | None = None
    ) -> Iterator[Result]:
        filters = given(dataset=dataset, algorithm=algorithm)
        return self._pages(Page[Result], _at(scenario, "results"), **filters)

    def datasets(self, scenario: str) -> Iterator[Dataset]:
        return self._pages(Page[Dataset], _at(scenario, "datasets"))

    def algorithms(self, scenario: str) -> Iterator[Algorithm]:
        return self._pages(Page[Algorithm], _at(scenario, "algorithms"))

    def import_file(
        self,
        scenario: str,
        path: str | PathLike[str],
        *,
        on_progress: OnProgress = None,
        **options: Any,
    ) -> Import:
        """Import a file or a folder, and wait for the report. `options` are the route's."""
        source = Path(path).resolve()
        if not source.exists():
            raise InvalidInput(f"There is no file or folder {str(path)!r}.")
        left_out = []
        with tempfile.TemporaryDirectory() as scratch:
            if source.is_dir():
                folder, source = source, Path(scratch, f"{source.name}.zip")
                left_out = pack_folder(folder, source)
            with source.open("rb") as file:
                started = self._transport.send(
                    "POST",
                    _at(scenario, "imports"),
                    data=given(**options),
                    files={"file": (source.name, file)},
                )
        job = self._wait(Import, started, on_progress)
        if left_out and job.report:
            job.report.warnings.append(f"Left alone, and not sent: {quote_names(left_out, 20)}.")
            job.warnings = job.report.warnings
        return job

    def export(self, scenario: str, path: str | PathLike[str], *, format: str = "csv") -> None:
        """Save the scenario as a zip archive that `import_file` reads back."""
        self._transport.download(_at(scenario, "export"), Path(path), {"format": format})

    # Models

    def fit(
        self,
        scenario: str,
        method: str,
        options: Mapping[str, Any] | None = None,
        *,
        on_progress: OnProgress = None,
    ) -> Model:
        """Fit a model, and wait until it is ready."""
        body = given(method=method, options=options)
        started = self._transport.send("POST", _at(scenario, "models"), body, repeatable=False)
        return self._wait(Model, started, on_progress)

    def describe(self, model: UUID | str) -> str | None:
        """A model's tree, rules or portfolio as text."""
        return self._call(ModelDescription, "GET", f"/v1/models/{model}/description").text

    def evaluate(
        self,
        scenario: str,
        methods: Sequence[str | Mapping[str, Any]],
        *,
        folds: int | Mapping[str, int] | None = None,
        settings: Mapping[str, Any] | None = None,
        on_progress: OnProgress = None,
    ) -> Evaluation:
        """Back-test methods, each a name or `{"method", "options"}`, and wait for the report."""
        choices = [{"method": m} if isinstance(m, str) else m for m in methods]
        body = given(methods=choices, folds=folds, settings=settings)
        started = self._transport.send("POST", _at(scenario, "evaluations"), body, repeatable=False)
        return self._wait(Evaluation, started, on_progress)

    def rank(self, scenario: str, **request: Any) -> Ranking:
        """`request` holds the route's fields, such as `metafeatures`, `model` and `top`."""
        return self._call(Ranking, "POST", _at(scenario, "rankings"), given(**request))

    # Sessions

    def start_session(self, scenario: str, *, worker: str | None = None, **request: Any) -> Session:
        """`request` holds the route's fields, such as `metafeatures`, `cost` and `budget`."""
        worker = worker or _new_worker_name()
        step = self._call(
            SessionStep,
            "POST",
            _at(scenario, "sessions"),
            given(worker=worker, **request),
            headers={"Idempotency-Key": uuid4().hex},
        )
        return Session(self._transport, step, worker)

    def join_session(self, session: UUID | str, *, worker: str | None = None) -> Session:
        """Become another worker of a session, or, under its old name, resume as the same one."""
        worker = worker or _new_worker_name()
        step = self._call(SessionStep, "GET", f"/v1/sessions/{session}", params={"worker": worker})
        return Session(self._transport, step, worker)

    # Keys

    def create_key(self, name: str, role: str) -> IssuedKey:
        body = {"name": name, "role": role}
        return self._call(IssuedKey, "POST", "/v1/keys", body, repeatable=False)

    def api_keys(self) -> list[Key]:
        return list(self._pages(Page[Key], "/v1/keys"))

    def revoke_key(self, key_id: UUID | str) -> Key:
        return self._call(Key, "DELETE", f"/v1/keys/{key_id}")

    def _call(self, answer: type[AnswerT], *request: Any, **options: Any) -> AnswerT:
        return answer.model_validate_json(self._transport.send(*request, **options).content)

    def _pages(
        self, page_type: type[Page[AnswerT]], path: str, **filters: str
    ) -> Iterator[AnswerT]:
        cursor = None
        while True:
            params = given(limit=1000, cursor=cursor, **filters)
            page = self._call(page_type, "GET", path, params=params)
            yield from page.items
            if (cursor := page.next_cursor) is None:
                return

    def _wait(self, kind: type[JobT], started: httpx.Response, on_progress: OnProgress) -> JobT:
        location = started.headers["Location"]
        job, pause = kind.model_validate_json(started.content), 0.05
        try:
            while job.status in ("queued", "running"):
                if on_progress:
                    on_progress(job)
                time.sleep(pause)
                job, pause = self._call(kind, "GET", location), min(pause * 1.3, 0.5)
        except KeyboardInterrupt:
            self._transport.send("POST", f"{location}/cancel")
            raise
        if job.status != "ready":
            raise JobFailed(job.error or f"The {kind.__name__.lower()} was cancelled.")
        return job


def _at(scenario: str, *route: str) -> str:
    return "/".join(("/v1/scenarios", quote(scenario, safe=""), *route))


def _new_worker_name() -> str:
    return f"python-{uuid4().hex[:12]}"
