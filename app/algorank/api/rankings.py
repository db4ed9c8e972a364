"""Routes that answer for a new dataset at once."""

from typing import Annotated

from fastapi import Form, UploadFile

from algorank.access import READ, body_limit
from algorank.api.routing import ScenarioName, TheStore, make_router
from algorank.contract.common import Name, Request
from algorank.contract.rankings import DatasetDescription, Ranking, RankingRequest, Task
from algorank.formats.options import DataFileOptions
from algorank.services import data_files, rankings

router = make_router("rankings")


class DataFileForm(Request, DataFileOptions):
    file: UploadFile
    target: Name
    task: Task | None = None


@router.post("/v1/scenarios/{scenario}/rankings", dependencies=[READ])
def rank(store: TheStore, scenario: ScenarioName, body: RankingRequest | None = None) -> Ranking:
    """The algorithms for a new dataset, best first, with what to expect of each."""
    return rankings.rank(store, scenario, body or RankingRequest())


@router.post("/v1/metafeatures", dependencies=[READ])
@body_limit("max_data_file_bytes")
def describe_data_file(
    store: TheStore, form: Annotated[DataFileForm, Form(media_type="multipart/form-data")]
) -> DatasetDescription:
    """The metafeatures of a data file. The file is not kept."""
    table = data_files.read_table(store.settings, form.file.filename, form.file.file, form)
    return data_files.describe_table(table, form.target, form.task)
