"""Routes that answer for a new dataset at once."""

from typing import Annotated

from fastapi import Form, UploadFile

from algorank.access import READ, body_limit, for_limited_keys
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

    def reading(self) -> DataFileOptions:
        return DataFileOptions(**self.model_dump(include=set(DataFileOptions.model_fields)))


@router.post("/v1/scenarios/{scenario}/rankings", dependencies=[READ])
def rank(store: TheStore, scenario: ScenarioName, body: RankingRequest | None = None) -> Ranking:
    """The algorithms for a new dataset, best first, with what to expect of each."""
    return rankings.rank(store, scenario, body or RankingRequest())


@router.post("/v1/metafeatures", dependencies=[READ])
@body_limit("max_data_file_bytes")
@for_limited_keys
def describe_data_file(
    store: TheStore, form: Annotated[DataFileForm, Form(media_type="multipart/form-data")]
) -> DatasetDescription:
    """The metafeatures of a data file. The file is not kept."""
    file = data_files.DataFile(form.file.filename, form.file.file, form.reading())
    return data_files.describe(store, file, form.target, form.task)
