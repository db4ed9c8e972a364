"""Routes of scenarios and what they hold."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, BinaryIO

from fastapi import Depends, Query, Request
from fastapi.responses import StreamingResponse

from algorank.access import ADMIN, READ, WRITE, for_limited_keys
from algorank.api.routing import ScenarioName, TheStore, TheWindow, make_router
from algorank.contract.common import DatasetFilter, Page
from algorank.contract.history import (
    Algorithm,
    AlgorithmEdits,
    Curated,
    Dataset,
    DatasetEdits,
    Deleted,
    ListedResults,
    NewAlgorithms,
    NewDatasets,
    NewResults,
    Result,
    ResultEdits,
    ResultFilter,
    Scenario,
    ScenarioSettings,
    Written,
)
from algorank.formats.options import ExportFormat
from algorank.services import curation, exports, history, scenarios

router = make_router("history")
ZIP = "application/zip"


@router.get("/v1/scenarios", dependencies=[READ])
@for_limited_keys
def list_scenarios(request: Request, store: TheStore, window: TheWindow) -> Page[Scenario]:
    """Those that the key is for, oldest first."""
    return scenarios.list_scenarios(store, window, request.state.scenarios)


@router.put("/v1/scenarios/{scenario}", dependencies=[WRITE])
def put_scenario(store: TheStore, scenario: ScenarioName, body: ScenarioSettings) -> Scenario:
    """Create a scenario or change it. Once it has results, its main metric is fixed."""
    return scenarios.put_scenario(store, scenario, body)


@router.get("/v1/scenarios/{scenario}", dependencies=[READ])
def get_scenario(store: TheStore, scenario: ScenarioName) -> Scenario:
    """Its settings, its size and its default model."""
    return scenarios.get_scenario(store, scenario)


@router.delete("/v1/scenarios/{scenario}", dependencies=[ADMIN], status_code=204)
def delete_scenario(store: TheStore, scenario: ScenarioName) -> None:
    """With all its results, models, sessions and evaluations. Needs an admin key."""
    scenarios.delete_scenario(store, scenario)


@router.post("/v1/scenarios/{scenario}/results", dependencies=[WRITE])
def add_results(store: TheStore, scenario: ScenarioName, body: NewResults) -> Written:
    """All or nothing. Unknown names are created, and the same key again replaces the value."""
    return history.add_results(store, scenario, body.results)


@router.patch("/v1/scenarios/{scenario}/results", dependencies=[WRITE])
def edit_results(store: TheStore, scenario: ScenarioName, body: ResultEdits) -> Written:
    """Change the fields given, of results that exist. Null clears a field. All or nothing."""
    return history.edit_results(store, scenario, body.results)


@router.get("/v1/scenarios/{scenario}/results", dependencies=[READ])
def list_results(
    store: TheStore,
    scenario: ScenarioName,
    wanted: Annotated[ListedResults, Depends()],
    window: TheWindow,
) -> Page[Result]:
    """Those that match every filter given. `group`, `since` and `until` pick their datasets."""
    return history.list_results(store, scenario, wanted, window)


@router.delete("/v1/scenarios/{scenario}/results", dependencies=[WRITE])
def delete_results(
    store: TheStore, scenario: ScenarioName, wanted: Annotated[ResultFilter, Query()]
) -> Deleted:
    """Those that match every filter given. Name a dataset, an algorithm or both."""
    return history.delete_results(store, scenario, wanted)


@router.post("/v1/scenarios/{scenario}/datasets", dependencies=[WRITE])
def add_datasets(store: TheStore, scenario: ScenarioName, body: NewDatasets) -> Written:
    """Describe datasets, new or known."""
    return history.add_datasets(store, scenario, body.datasets)


@router.patch("/v1/scenarios/{scenario}/datasets", dependencies=[WRITE])
def edit_datasets(store: TheStore, scenario: ScenarioName, body: DatasetEdits) -> Curated:
    """Rename or merge datasets. All or nothing."""
    return curation.edit_datasets(store, scenario, body.datasets)


@router.get("/v1/scenarios/{scenario}/datasets", dependencies=[READ])
def list_datasets(
    store: TheStore,
    scenario: ScenarioName,
    wanted: Annotated[DatasetFilter, Depends()],
    window: TheWindow,
) -> Page[Dataset]:
    """Those that match every filter given, oldest first. `since` and `until` bound `time`."""
    return history.list_datasets(store, scenario, wanted, window)


@router.delete("/v1/scenarios/{scenario}/datasets", dependencies=[WRITE])
def delete_dataset(store: TheStore, scenario: ScenarioName, name: str) -> Deleted:
    """With its results."""
    return history.delete_dataset(store, scenario, name)


@router.post("/v1/scenarios/{scenario}/algorithms", dependencies=[WRITE])
def add_algorithms(store: TheStore, scenario: ScenarioName, body: NewAlgorithms) -> Written:
    """Describe algorithms, new or known. One without results still gets its turn in sessions."""
    return history.add_algorithms(store, scenario, body.algorithms)


@router.patch("/v1/scenarios/{scenario}/algorithms", dependencies=[WRITE])
def edit_algorithms(store: TheStore, scenario: ScenarioName, body: AlgorithmEdits) -> Curated:
    """Rename, merge, retire or reinstate algorithms. All or nothing."""
    return curation.edit_algorithms(store, scenario, body.algorithms)


@router.get("/v1/scenarios/{scenario}/algorithms", dependencies=[READ])
def list_algorithms(store: TheStore, scenario: ScenarioName, window: TheWindow) -> Page[Algorithm]:
    """Oldest first."""
    return history.list_algorithms(store, scenario, window)


@router.delete("/v1/scenarios/{scenario}/algorithms", dependencies=[WRITE])
def delete_algorithm(store: TheStore, scenario: ScenarioName, name: str) -> Deleted:
    """With its results."""
    return history.delete_algorithm(store, scenario, name)


@router.get(
    "/v1/scenarios/{scenario}/export",
    dependencies=[READ],
    response_class=StreamingResponse,
    responses={200: {"content": {ZIP: {"schema": {"type": "string", "format": "binary"}}}}},
)
def export_scenario(
    store: TheStore, scenario: ScenarioName, format: ExportFormat = "csv"
) -> StreamingResponse:
    """A zip archive that an import reads back."""
    archive = exports.export_scenario(store, scenario, format)
    headers = {"Content-Disposition": f'attachment; filename="{scenario}.zip"'}
    return StreamingResponse(_blocks(archive), media_type=ZIP, headers=headers)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, 2**20), b"")
