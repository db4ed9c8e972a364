"""A backup restores, on any supported Postgres and over the service's own TLS."""

import resource
from contextlib import closing

import pytest
import sqlalchemy as sa

from algorank.cli import server as cli
from algorank.db import backup
from algorank.db.store import Store
from algorank.errors import AlgorankError
from algorank.processes import Child
from algorank.settings import Settings
from support import postgres
from support.server import run_cli
from support.service import api_alone, create, ladder, ok, run_queued_jobs


def everything(url):
    """Each row of each table, and where each sequence stands."""
    with closing(Store(Settings(database_url=url))) as store, store.transaction() as connection:
        queries = {
            name: f"SELECT t::text FROM {name} t"
            for name in sa.inspect(connection).get_table_names()
        }
        queries["sequences"] = "SELECT (sequencename, last_value)::text FROM pg_sequences"
        return {name: sorted(connection.scalars(sa.text(q))) for name, q in queries.items()}


@pytest.mark.skipif(not postgres.BIN.exists(), reason="needs Debian's package postgresql")
def test_a_backup_over_tls_restores_on_an_older_postgres_and_the_embedded_one(
    database_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("PGPASSWORD", postgres.PASSWORD)
    file = tmp_path / "my backup"
    with postgres.tls_only_postgres() as (source, target):
        with api_alone(source) as http:
            path = create(http, "s", ladder())
            run_queued_jobs(http, path)
            ok(http.post(f"{path}/sessions", json={}), 201)
            assert run_cli("backup", file, database_url=source).stderr == ""
        stored = everything(source)
        assert all(stored[table] for table in ("results", "models", "procrastinate_events"))
        assert "overwrites nothing" in run_cli("restore", file, database_url=source).stderr
        for url in (target, database_url):
            assert run_cli("restore", file, database_url=url).stderr == ""
            assert everything(url) == stored


def test_a_backup_that_cannot_be_written_says_why_and_spares_the_last(server, tmp_path):
    (file := tmp_path / "backup").write_text("the last one")
    with closing(Store(Settings(database_url=server.database_url))) as store:
        with pytest.raises(AlgorankError, match=r"Cannot save .*: No such file or directory"):
            backup.dump(store, tmp_path / "absent" / "backup")
        with closing(Child(1e9)) as child:
            child.submit(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, 4096)).result()
            said = child.submit(cli.backup, file, server.data_dir).exception().message
    assert "is full or refuses to write (File too large)" in said
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the last one"]
