"""Input past a stated limit gets a quick refusal that names the limit."""

import gzip
import resource
import zipfile

import pytest

from support.server import Server
from support.service import (
    ACCURACY,
    api_alone,
    create,
    ended,
    ladder,
    new_database,
    ok,
    refused,
    upload,
)

JSON = {"content-type": "application/json"}
GIB = 2**30


@pytest.fixture(scope="module")
def strict(server):
    limits = {"max_upload_bytes": 1000, "max_matrix_cells": 12, "max_queued_jobs": 2}
    with api_alone(new_database(server), **limits) as http:
        create(http, "s", ladder())
        yield http


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ('{"k": 1e999}', "algorithms[0].parameters.k: a number must be finite"),
        ('{"k": NaN}', "algorithms[0].parameters.k: a number must be finite"),
        ('{"k": 1' + "0" * 400 + "}", "algorithms[0].parameters.k: a number must be finite"),
        ('{"k": 1' + "0" * 5000 + "}", "not valid JSON"),
        (r'{"k": "\u0000"}', "algorithms[0].parameters.k: text may hold neither"),
        (r'{"\ud800": 1}', "half of a surrogate pair"),
        ('{"k": "' + "x" * 2001 + '"}', "ALGORANK_MAX_NAME_LENGTH"),
        ('{"k": ' + "[" * 40 + "]" * 40 + "}", "ALGORANK_MAX_NESTING"),
        ("[" * 100_000, "ALGORANK_MAX_NESTING"),
        ("{oops}", "not valid JSON"),
    ],
    ids=lambda text: text[:20],
)
def test_json_that_cannot_be_stored_is_refused(strict, parameters, named):
    body = f'{{"algorithms": [{{"name": "a", "parameters": {parameters}}}]}}'
    answer = strict.post("/v1/scenarios/s/algorithms", content=body, headers=JSON)
    assert named in refused(answer, 422)


def test_addresses_and_content_types_are_checked(strict):
    assert "dataset" in refused(strict.get("/v1/scenarios/s/results?dataset=%00"), 422)
    assert "Content-Type" in refused(strict.put("/v1/scenarios/s", data=ACCURACY), 415)
    assert "/docs" in refused(strict.get("/v1/nothing"), 404)


def test_an_upload_has_its_own_limit(strict):
    answer = upload(strict, "/v1/scenarios/s", "r.csv", "x" * 1001)
    assert "ALGORANK_MAX_UPLOAD_BYTES" in refused(answer, 413)


@pytest.mark.parametrize(
    ("method", "url", "setting"),
    [
        ("POST", "/v1/scenarios/s/imports", "UPLOAD"),
        ("POST", "/imports", "UPLOAD"),
        ("POST", "/v1/metafeatures", "DATA_FILE"),
        ("POST", "/recommend", "DATA_FILE"),
        ("POST", "/recommend/columns", "DATA_FILE"),
        ("POST", "/sign-in", "BODY"),
        ("PUT", "/v1/scenarios/imports", "BODY"),  # only the name of a scenario
    ],
)
def test_each_route_names_the_limit_of_its_body(strict, method, url, setting):
    answer = strict.request(method, url, headers={"content-length": str(2**40)})
    assert f"ALGORANK_MAX_{setting}_BYTES" in refused(answer, 413)


@pytest.mark.parametrize("url", ["/v1/scenarios/s/imports", "/imports"])
def test_an_upload_of_unstated_length_is_cut_off(strict, url):
    form = {"content-type": "multipart/form-data; boundary=x"}
    answer = strict.post(url, content=iter([b"x" * 1001]), headers=form)
    assert "1,000 bytes (ALGORANK_MAX_UPLOAD_BYTES)" in refused(answer, 413)


def test_a_scenario_has_a_limit_on_its_cells(strict):
    for kind, rows in (("results", ladder("z")), ("datasets", [{"name": "one more"}])):
        answer = strict.post(f"/v1/scenarios/s/{kind}", json={kind: rows})
        assert "ALGORANK_MAX_MATRIX_CELLS" in refused(answer, 413)
    assert ok(strict.get("/v1/scenarios/s"))["revision"] == 1


def test_a_full_queue_says_when_to_come_back(strict):
    def queue_fit():
        return strict.post("/v1/scenarios/s/models", json={"method": "knn"})

    first, _, third = queue_fit(), queue_fit(), queue_fit()
    assert "ALGORANK_MAX_QUEUED_JOBS" in refused(third, 429)
    assert third.headers["retry-after"] == "5"
    ok(strict.post(f"{first.headers['location']}/cancel"))
    ok(queue_fit(), 202)


def test_huge_bodies_and_archives_are_refused_within_half_a_gigabyte(database_url, tmp_path):
    block = b"dataset,algorithm,score\n" + b"d,a,0.5\n" * 2**20
    bomb = gzip.compress(block) * 256  # 2 GiB, in members that a reader joins
    with zipfile.ZipFile(tmp_path / "escape.zip", "w") as archive:
        archive.writestr(f"../../../../../..{tmp_path}/escaped.csv", block[:40])
        archive.writestr(f"{tmp_path}/escaped.csv", block[:40])

    with Server(tmp_path, database_url=database_url, max_unpacked_bytes=2**26) as capped:
        most = capped.process.memory_info().data + GIB // 2
        for process in (capped.process, *capped.process.children(recursive=True)):
            process.rlimit(resource.RLIMIT_DATA, (most, most))
        http, path = capped.http, create(capped.http, "s")
        unannounced = (block for _ in range(150))
        answer = http.post(f"{path}/results", content=unannounced, headers=JSON)
        assert "ALGORANK_MAX_BODY_BYTES" in refused(answer, 413)

        assert "unpack" in ended(http, upload(http, path, "r.csv.gz", bomb))["error"]
        data_file = {"file": ("d.csv.gz", bomb)}
        answer = http.post("/v1/metafeatures", files=data_file, data={"target": "score"})
        assert "unpack" in refused(answer, 413)

        ended(http, upload(http, path, "escape.zip", (tmp_path / "escape.zip").read_bytes()))
        assert not (tmp_path / "escaped.csv").exists()
        ok(http.get("/health"))
