"""No request holds a connection or a thread while it waits for long work."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler
from unittest.mock import Mock

import pytest

from algorank.client.transport import Transport
from algorank.contract.common import NO_EFFECT
from algorank.core.cache import Cache
from algorank.db import memory
from algorank.db import store as store_module
from algorank.errors import Busy
from algorank.services import scenarios
from support.pages import data_file
from support.server import serving, wait_for
from support.service import api_alone, create, ladder, new_database, ok, refused, upload

WRITE = {"results": ladder("z")}


@pytest.fixture(scope="module")
def api(server):
    with api_alone(new_database(server), database_connections=3) as http:
        create(http, "importing", ladder())
        create(http, "other", ladder())
        yield http


def test_writers_that_wait_for_an_import_hold_nothing_and_then_go_through(api, monkeypatch):
    monkeypatch.setattr(store_module, "LOCK_PATIENCE_SECONDS", 600)
    monkeypatch.setattr(scenarios, "lock", counting := Mock(wraps=scenarios.lock))
    with ThreadPoolExecutor(8) as pool:
        with api.app.state.store.transaction() as importing:
            scenarios.lock(importing, "importing")
            url = "/v1/scenarios/importing/results"
            writers = [pool.submit(api.post, url, json=WRITE) for _ in range(8)]
            wait_for(lambda: counting.call_count > 10)
            assert ok(api.post("/v1/scenarios/other/sessions", json={}), 201)["next"]
            assert not any(writer.done() for writer in writers)
        assert sorted(ok(writer.result())["added"] for writer in writers) == [0] * 7 + [3]


def test_a_line_that_stands_still_is_told_to_come_back(api, monkeypatch):
    monkeypatch.setattr(store_module, "LOCK_PATIENCE_SECONDS", 0.1)
    with api.app.state.store.transaction() as importing:
        scenarios.lock(importing, "importing")
        answer = api.delete("/v1/scenarios/importing")
    assert "long write" in refused(answer, 503)
    assert (answer.headers["retry-after"], answer.headers[NO_EFFECT]) == ("1", "true")


def test_the_client_repeats_any_request_that_had_no_effect_after_the_stated_time(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_DELETE(self):
            self.send_response(204 if pauses else 503)
            self.send_header("Retry-After", "7")
            self.send_header(NO_EFFECT, "true")
            self.end_headers()

    pauses = []
    monkeypatch.setattr("tenacity.nap.time", Mock(sleep=pauses.append))
    with serving(Handler) as url, closing(Transport(url, None, 60, 60)) as transport:
        assert transport.send("DELETE", "/", repeatable=False).status_code == 204
    assert [int(pause) for pause in pauses] == [7]


def test_a_thread_does_not_wait_for_the_load_of_another():
    cache, loading, may_end = Cache(100, wait_seconds=0.01), threading.Event(), threading.Event()

    def load():
        loading.set()
        may_end.wait(30)
        return "model", 1

    with ThreadPoolExecutor(1) as pool:
        pool.submit(cache.get, "key", load)
        loading.wait()
        with pytest.raises(Busy):
            cache.get("key", pytest.fail)
        may_end.set()
    assert cache.get("key", pytest.fail) == "model"


def describe(http):
    files = {"file": ("d.csv", data_file())}
    return http.post("/v1/metafeatures", files=files, data={"target": "label"})


@pytest.mark.parametrize(
    "send",
    [
        describe,
        lambda http: http.get("/v1/scenarios/other/export"),
        lambda http: upload(http, "/v1/scenarios/other", "r.csv", "dataset,algorithm,score\n"),
        lambda http: http.post("/v1/scenarios/other/results", json={"results": ladder("z", 2000)}),
    ],
    ids=["data file", "export", "upload", "large body"],
)
def test_large_requests_share_one_memory_budget(api, monkeypatch, send):
    monkeypatch.setattr(memory, "PATIENCE_SECONDS", 0.05)
    budget = api.app.state.store.memory
    with budget.reserve(budget.total_bytes):
        assert "ALGORANK_REQUEST_MEMORY_BYTES" in refused(send(api), 503)
        ok(api.post("/v1/scenarios/other/results", json=WRITE))
    assert send(api).is_success


def test_a_data_file_that_needs_more_than_its_share_is_refused(api, monkeypatch):
    monkeypatch.setattr(api.app.state.store.memory, "small_data_file_bytes", 2**19)
    monkeypatch.setattr(api.app.state.store.memory, "data_file_bytes", 2**20)
    assert "takes over 1 MiB of memory" in refused(describe(api), 413)


def test_a_small_data_file_is_read_beside_others_or_alone_if_it_proves_large(api, monkeypatch):
    monkeypatch.setattr(memory, "PATIENCE_SECONDS", 0.05)
    budget = api.app.state.store.memory
    with budget.reserve(4 * budget.small_data_file_bytes):
        beside_four = ok(describe(api))
    monkeypatch.setattr(budget, "small_data_file_bytes", 2**20)
    assert ok(describe(api))["metafeatures"].keys() == beside_four["metafeatures"].keys()


def test_the_client_uploads_the_whole_file_again_after_a_refusal(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(202 if len(bodies) == 3 else 503)
            self.send_header(NO_EFFECT, "true")
            self.end_headers()

    bodies, files = [], {"file": ("r.parquet", io.BytesIO(b"all of it"))}
    monkeypatch.setattr("tenacity.nap.time", Mock())
    with serving(Handler) as url, closing(Transport(url, None, 60, 60)) as transport:
        assert transport.send("POST", "/", files=files).status_code == 202
    assert [b"all of it" in body for body in bodies] == [True] * 3
