"""The routes of the service as methods."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, Self
from uuid import UUID, uuid4

from algorank.client.remote import RemoteScenario, RemoteSessions
from algorank.client.transport import RETRY_SECONDS, Transport, scenario_path
from algorank.contract.common import Page
from algorank.contract.history import (
    Algorithm,
    Curated,
    Dataset,
    Deleted,
    Result,
    Scenario,
    Written,
)
from algorank.contract.jobs import Evaluation, Import, Model, ModelDescription
from algorank.contract.rankings import Ranking
from algorank.contract.service import Health, IssuedKey, Key, MethodInfo
from algorank.contract.sessions import SessionStatus, SessionSummary
from algorank.errors import InvalidInput, quote_names
from algorank.formats.packing import pack_folder
from algorank.formats.storages import pack_storage
from algorank.interface.bodies import Budget, Methods, Rows, as_json, given, keywords
from algorank.interface.recommender import OnProgress
from algorank.interface.session import Session
from algorank.records import Cost, Direction, Scalar, Task

Records = Iterable[Mapping[str, Any]]


class Client:
    """A connection to a server. It is a context manager, and safe to share between threads.

    Arguments and answers have the fields of the HTTP API. You pass plain dicts and lists, which may
    hold NumPy values and dates. A method that takes `on_progress` waits for a background job, and
    passes it the job while that runs. Ctrl-C then cancels the job.

    Parameters
    ----------
    url : by default ALGORANK_URL, or else http://127.0.0.1:8000
    api_key : by default ALGORANK_API_KEY
    timeout : the seconds to wait for one answer
    retry_seconds : how long a call that is safe to repeat is retried, while the server or its
        database is away. If the server has never answered, the call fails at once.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 120,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        self._transport = Transport(url, api_key, timeout, retry_seconds)

    @property
    def url(self) -> str:
        """The server's address."""
        return self._transport.url

    def close(self) -> None:
        """Close the connections."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def health(self) -> Health:
        """Whether the server's database and a worker are alive."""
        return self._transport.call(Health, "GET", "/health")

    def methods(self) -> list[MethodInfo]:
        """Every method, with its options as JSON Schema."""
        return list(self._transport.pages(Page[MethodInfo], "/v1/methods"))

    # History

    def create_scenario(
        self,
        name: str,
        *,
        metric: str,
        direction: str,
        failure_score: float | None = None,
        task: Task | None = None,
        metrics: Mapping[str, str] | None = None,
        space: Mapping[str, Any] | None = None,
    ) -> Scenario:
        """Create a scenario or change it. `metrics` add to those that it has."""
        settings = given(metric=metric, direction=direction, failure_score=failure_score, task=task)
        settings |= given(metrics=metrics, space=space)
        return self._transport.call(Scenario, "PUT", scenario_path(name), settings)

    def scenario(self, name: str) -> Scenario:
        """A scenario's settings and size."""
        return self._transport.call(Scenario, "GET", scenario_path(name))

    def scenarios(self) -> list[Scenario]:
        """The scenarios that the key may see."""
        return list(self._transport.pages(Page[Scenario], "/v1/scenarios"))

    def delete_scenario(self, name: str) -> None:
        """Delete a scenario with all that it holds."""
        self._transport.send("DELETE", scenario_path(name), repeatable=False)

    def add_results(self, scenario: str, results: Records) -> Written:
        """Write results, all or none. One with the key of a stored result replaces it."""
        return self._transport.call(
            Written, "POST", scenario_path(scenario, "results"), {"results": list(results)}
        )

    def add_datasets(self, scenario: str, datasets: Records) -> Written:
        """Describe datasets. Fields that are left out stay, and metafeatures merge by name."""
        return self._transport.call(
            Written, "POST", scenario_path(scenario, "datasets"), {"datasets": list(datasets)}
        )

    def add_algorithms(self, scenario: str, algorithms: Records) -> Written:
        """Describe algorithms. Fields that are left out stay."""
        body = {"algorithms": list(algorithms)}
        return self._transport.call(Written, "POST", scenario_path(scenario, "algorithms"), body)

    def results(
        self,
        scenario: str,
        *,
        dataset: str | None = None,
        algorithm: str | None = None,
        group: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> Iterator[Result]:
        """Iterate over results. `group`, `since` and `until` pick their datasets."""
        filters = keywords(locals())
        return self._transport.pages(Page[Result], scenario_path(scenario, "results"), **filters)

    def datasets(
        self,
        scenario: str,
        *,
        dataset: str | None = None,
        group: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> Iterator[Dataset]:
        """Iterate over datasets. `since` and `until` bound their time, and are both included."""
        filters = keywords(locals())
        return self._transport.pages(Page[Dataset], scenario_path(scenario, "datasets"), **filters)

    def algorithms(self, scenario: str) -> Iterator[Algorithm]:
        """Iterate over the algorithms, with their parameters."""
        return self._transport.pages(Page[Algorithm], scenario_path(scenario, "algorithms"))

    def edit_results(self, scenario: str, results: Records) -> Written:
        """Change the fields given of stored results, and keep the others. None clears a field."""
        body = {"results": list(results)}
        return self._transport.call(Written, "PATCH", scenario_path(scenario, "results"), body)

    def delete_results(
        self,
        scenario: str,
        *,
        dataset: str | None = None,
        algorithm: str | None = None,
        repetition: int | None = None,
        fold: int | None = None,
        sample_size: int | None = None,
    ) -> Deleted:
        """Delete the results that match every filter. Name a dataset, an algorithm or both."""
        filters = keywords(locals())
        path = scenario_path(scenario, "results")
        return self._transport.call(Deleted, "DELETE", path, params=filters)

    def rename_datasets(self, scenario: str, new_names: Mapping[str, str]) -> Curated:
        """Rename, from old names to new ones. Where a new name is taken, the two are merged."""
        edits = [{"name": old, "new_name": new} for old, new in new_names.items()]
        return self._curate(scenario, "datasets", edits, repeatable=False)

    def rename_algorithms(self, scenario: str, new_names: Mapping[str, str]) -> Curated:
        """Rename, from old names to new ones. Where a new name is taken, the two are merged."""
        edits = [{"name": old, "new_name": new} for old, new in new_names.items()]
        return self._curate(scenario, "algorithms", edits, repeatable=False)

    def retire_algorithms(
        self, scenario: str, names: Iterable[str], *, retired: bool = True
    ) -> Curated:
        """Stop ranking and proposing these algorithms. They keep their results."""
        listed = [names] if isinstance(names, str) else names
        edits = [{"name": name, "retired": retired} for name in listed]
        return self._curate(scenario, "algorithms", edits, repeatable=True)

    def _curate(self, scenario: str, kind: str, edits: Records, *, repeatable: bool) -> Curated:
        path = scenario_path(scenario, kind)
        return self._transport.call(Curated, "PATCH", path, {kind: edits}, repeatable=repeatable)

    def import_file(
        self,
        scenario: str,
        path: str | PathLike[str],
        *,
        on_progress: OnProgress = None,
        **options: Any,
    ) -> Import:
        """Import a file, a folder or an Optuna storage, and wait for the report.

        `options` are the route's. A storage's URL is read here, and never sent to the server.
        """
        left_out = []
        with tempfile.TemporaryDirectory() as scratch:
            source = pack_storage(fspath(path), Path(scratch)) or Path(path).resolve()
            if not source.exists():
                raise InvalidInput(f"There is no file or folder {str(path)!r}.")
            if source.is_dir():
                folder, source = source, Path(scratch, f"{source.name}.zip")
                left_out = pack_folder(folder, source)
            with source.open("rb") as file:
                started = self._transport.send(
                    "POST",
                    scenario_path(scenario, "imports"),
                    data={name: _as_form(value) for name, value in given(**options).items()},
                    headers={"Idempotency-Key": uuid4().hex},
                    files={"file": (source.name, file)},
                )
        job = self._transport.wait(Import, started, on_progress)
        if left_out and job.report:
            job.report.warnings.append(f"Left alone, and not sent: {quote_names(left_out, 20)}.")
            job.warnings = job.report.warnings
        return job

    def imports(self, scenario: str) -> Iterator[Import]:
        """Iterate over the imports, newest first."""
        return self._transport.pages(Page[Import], scenario_path(scenario, "imports"))

    def undo_import(self, import_id: UUID | str) -> Import:
        """Restore what it replaced and remove what it added, unless later writes changed those."""
        return self._transport.call(Import, "POST", f"/v1/imports/{import_id}/undo")

    def export(self, scenario: str, path: str | PathLike[str], *, format: str = "csv") -> None:
        """Save the scenario as a zip archive that `import_file` reads back."""
        self._transport.download(scenario_path(scenario, "export"), Path(path), {"format": format})

    # Models

    def fit(
        self,
        scenario: str,
        method: str,
        options: Mapping[str, Any] | None = None,
        *,
        metric: str | None = None,
        on_progress: OnProgress = None,
    ) -> Model:
        """Fit a model, and wait until it is ready."""
        body = given(method=method, options=options, metric=metric)
        started = self._transport.send(
            "POST", scenario_path(scenario, "models"), body, repeatable=False
        )
        return self._transport.wait(Model, started, on_progress)

    def describe(self, model: UUID | str) -> str | None:
        """A model's tree, rules or portfolio as text."""
        return self._transport.call(ModelDescription, "GET", f"/v1/models/{model}/description").text

    def evaluate(
        self,
        scenario: str,
        methods: Methods | None = None,
        *,
        metric: str | None = None,
        folds: int | Mapping[str, int] | Literal["forward"] | None = None,
        settings: Mapping[str, Any] | None = None,
        on_progress: OnProgress = None,
    ) -> Evaluation:
        """Back-test methods, each a name or `{"method", "options"}`, and wait for the report."""
        return self.recommender(scenario).evaluate(
            methods, metric=metric, folds=folds, settings=settings, on_progress=on_progress
        )

    # New datasets

    def recommender(self, scenario: str) -> RemoteScenario:
        """The scenario with the interface of an `Advisor`, over this client's connection."""
        return RemoteScenario(self._transport, scenario)

    def rank(
        self,
        scenario: str,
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
        """The algorithms for a new dataset, best first. `Advisor.rank` explains the keywords."""
        return self.recommender(scenario).rank(**keywords(locals()))

    def start_session(
        self,
        scenario: str,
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
        """Begin a search on a new dataset. `Advisor.start_session` explains the keywords."""
        return self.recommender(scenario).start_session(**keywords(locals()))

    def join_session(self, session: UUID | str, *, worker: str | None = None) -> Session:
        """Become another worker of a session, or, under its old name, resume as the same one."""
        return Session.join(RemoteSessions(self._transport), session, worker)

    def sessions(
        self,
        scenario: str,
        *,
        dataset: str | None = None,
        group: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        status: SessionStatus | None = None,
    ) -> Iterator[SessionSummary]:
        """Iterate over sessions, newest first. `since` and `until` bound their time or start."""
        filters, path = keywords(locals()), scenario_path(scenario, "sessions")
        return self._transport.pages(Page[SessionSummary], path, **filters)

    # Keys

    def create_key(
        self,
        name: str,
        role: str,
        *,
        scenarios: Sequence[str] | None = None,
        expires_at: date | str | None = None,
    ) -> IssuedKey:
        """Make a key, which only this answer shows. `scenarios` limits it to those."""
        body = keywords(locals())
        return self._transport.call(IssuedKey, "POST", "/v1/keys", body, repeatable=False)

    def api_keys(self) -> list[Key]:
        """All keys, without their secrets."""
        return list(self._transport.pages(Page[Key], "/v1/keys"))

    def revoke_key(self, key_id: UUID | str) -> Key:
        """End a key at once, on every replica."""
        return self._transport.call(Key, "DELETE", f"/v1/keys/{key_id}")


def _as_form(option: Any) -> Any:
    """A form has only text, so an object goes as JSON."""
    return as_json(option) if isinstance(option, Mapping) else option
