"""Connections outlast a restart, and a peer that vanishes keeps no lock."""

import select
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
import yaml
from psycopg.conninfo import conninfo_to_dict

from algorank.db.store import Store, driver_of
from algorank.errors import InvalidInput
from algorank.settings import Settings


def test_a_connection_that_the_server_has_closed_is_never_handed_out(database_url):
    with closing(Store(Settings(database_url=database_url))) as store:
        with store.transaction() as connection:
            connection.execute(sa.text("SET idle_session_timeout = 1"))
            first = driver_of(connection)
            pid = first.info.backend_pid
        assert select.select([first], [], [], 60)[0]
        with store.transaction() as connection:
            assert connection.scalar(sa.text("SELECT pg_backend_pid()")) != pid


def test_both_ends_give_up_on_a_silent_peer_unless_the_url_says_otherwise(database_url):
    url = f"{database_url}&options=-c%20tcp_keepalives_count%3D9"
    with closing(Store(Settings(database_url=url))) as store, store.transaction() as connection:
        # Over a Unix socket, only `reset_val` shows them.
        given = "SELECT name, reset_val FROM pg_settings WHERE source = 'client'"
        settings = dict(connection.execute(sa.text(given)).all())
    assert [settings[f"tcp_keepalives_{n}"] for n in ("idle", "interval", "count")] == [
        "20",
        "5",
        "9",
    ]
    assert settings["idle_in_transaction_session_timeout"] == "300000"
    assert conninfo_to_dict(store.conninfo)["keepalives_idle"] == "20"


@pytest.mark.parametrize("password", ["s3/cret", "s3@cret", "s3%cret", "12/s3@cret", "s3%ffcret"])
def test_a_password_that_breaks_the_url_is_refused_and_not_shown(password):
    with pytest.raises(InvalidInput, match="PGPASSWORD") as refusal:
        Store(Settings(database_url=f"postgresql://me:{password}@127.0.0.1/db"))
    assert "cret" not in str(refusal.value)


def test_compose_keeps_the_password_out_of_the_url():
    compose = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())
    services = {name: service["environment"] for name, service in compose["services"].items()}
    for name in ("api", "worker"):
        assert "password" not in conninfo_to_dict(services[name]["ALGORANK_DATABASE_URL"])
        assert services[name]["PGPASSWORD"] == services["postgres"]["POSTGRES_PASSWORD"]
