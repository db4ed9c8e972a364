"""A disk that is full, or refuses a write, is named as the cause."""

import errno
import os
from unittest.mock import Mock
from uuid import UUID

import pytest
import sqlalchemy as sa

from algorank.db import disk
from algorank.jobs import execution
from algorank.services import queue, status
from support.service import api_alone, create, ladder, new_database, ok, refused, upload

NO_SPACE = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
FAILING = """
    CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE '{message}' USING errcode = '{code}'; END $$;
    CREATE OR REPLACE TRIGGER fail BEFORE INSERT ON results EXECUTE FUNCTION fail();
"""


@pytest.fixture(scope="module")
def api(server):
    with api_alone(new_database(server)) as http:
        create(http, "s")
        yield http


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("disk_full", "could not extend file: No space left on device"),
        ("internal_error", "could not extend file: File too large"),
        ("read_only_sql_transaction", "cannot execute INSERT in a read-only transaction"),
    ],
)
def test_the_databases_disk_in_a_write_and_in_an_import(api, code, message):
    store = api.app.state.store
    with store.transaction() as connection:
        connection.exec_driver_sql(FAILING.format(code=code, message=message))
    said = f"The database's disk is full or refuses to write ({message})"
    assert said in refused(api.post("/v1/scenarios/s/results", json={"results": ladder()}), 507)

    job = ok(upload(api, "/v1/scenarios/s", "r.csv", "dataset,algorithm,score\nd,a,1\n"), 202)
    assert said in execution._work(store, queue.claim(store, UUID(job["id"])))


@pytest.mark.parametrize("url", ["/v1/scenarios/s/imports", "/imports", "/v1/metafeatures"])
def test_the_servers_disk_in_an_upload(api, monkeypatch, url):
    monkeypatch.setattr("tempfile.SpooledTemporaryFile.rollover", Mock(side_effect=NO_SPACE))
    answer = api.post(url, files={"file": ("r.csv", bytes(2**21))})
    assert "is full or refuses to write (No space left on device)" in refused(answer, 507)


def test_an_embedded_postgres_that_has_stopped_for_lack_of_room(
    database_url, monkeypatch, tmp_path
):
    with api_alone(database_url, data_dir=tmp_path) as http:
        monkeypatch.setattr(status, "health", Mock(side_effect=sa.exc.TimeoutError))
        refused(http.get("/health"), 503)
        monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: Mock(free=4096))
        assert "4,096 bytes are free" in refused(http.get("/health"), 507)
