"""`algorank serve` from a built wheel, through the life of one store."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from algorank.db.store import OUTAGES
from algorank.server.supervisor import supervised_parts
from algorank.services.status import health
from algorank.settings import Settings
from support.server import Server, is_gone, run_cli, wait_for
from support.service import bearer, create, current_default, ladder, new_database, ok, refused

CHECKOUT = Path(__file__).parents[2]
STARTERS = ["starter-classification", "starter-regression"]


def command_from_wheel(folder):
    """The wheel's package comes first on the path, and lends its dependencies from ours."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, folder / "site"], check=True)
    command = ["env", f"PYTHONPATH={folder / 'site'}", sys.executable]
    origin = subprocess.check_output([*command, "-c", "import algorank; print(algorank.__file__)"])
    assert os.fsdecode(origin).startswith(str(folder))
    return [*command, "-m", "algorank"]


def scenario_names(http):
    return [scenario["name"] for scenario in ok(http.get("/v1/scenarios"))["items"]]


@pytest.mark.slow
def test_a_store_survives_a_kill_and_a_stop_leaves_nothing_running(tmp_path):
    folder, command = tmp_path / "a folder", command_from_wheel(tmp_path)
    with Server(folder, command=command, load_starter=True) as first:
        assert f"{first.url}/docs" in first.output()
        assert scenario_names(first.http) == STARTERS
        assert ok(first.http.post(f"/v1/scenarios/{STARTERS[0]}/rankings", json={}))["ranking"]
        for name in STARTERS:
            ok(first.http.delete(f"/v1/scenarios/{name}"), 204)
        path = create(first.http, "mine", ladder())
        left_behind = first.process.children(recursive=True)
        first.kill()

    with Server(folder, load_starter=True) as second:
        wait_for(lambda: all(map(is_gone, left_behind)))
        assert scenario_names(second.http) == ["mine"]
        assert ok(second.http.get(path))["counts"]["results"] == 12

        current_default(second.http, path)

        started = second.process.children(recursive=True)
        assert "postgres" in {child.name() for child in second.process.children()}
        assert second.stop() == 0
        wait_for(lambda: all(map(is_gone, started)), seconds=10)


@pytest.mark.slow
def test_a_worker_and_a_postgres_that_die_are_started_again(tmp_path):
    with supervised_parts(Settings(data_dir=tmp_path), with_worker=True) as parts:
        killed = [parts.worker._process, parts.postgres._process]
        for process in killed:
            process.kill()

        def is_back():
            with contextlib.suppress(*OUTAGES):
                return parts.postgres._process not in killed and health(parts.store).worker

        wait_for(is_back)
        assert parts.worker._process not in killed


def test_a_second_server_is_told_what_is_taken(server, tmp_path):
    same_folder = run_cli("serve", "--port", 0, "--data-dir", server.data_dir)
    assert "Another algorank is using" in same_folder.stderr
    same_port = run_cli("serve", "--port", server.port, "--data-dir", tmp_path)
    assert "Choose another --host or --port" in same_port.stderr
    ok(server.http.get("/health"))


@pytest.mark.slow
def test_bad_settings_are_named_and_no_password_is_shown():
    assert "ALGORANK_MAX_NESTING" in run_cli("worker", max_nesting="deep").stderr
    finished = run_cli("worker", database_url="postgres:/me:s3cret@nowhere")
    assert "postgresql://user:password@" in finished.stderr
    assert "s3cret" not in finished.stderr


def test_keys_from_the_command_line(server, tmp_path):
    with Server(tmp_path, "--no-worker", database_url=new_database(server)) as open_server:
        url = open_server.url
        admin = run_cli("keys", "create", "me", "--role", "admin", url=url).stdout.strip()
        made = run_cli("keys", "create", "[bold]ci", "--role", "read", url=url, api_key=admin)
        reader = bearer(made.stdout.strip())
        ok(open_server.http.get("/v1/scenarios", headers=reader))

        row = run_cli("keys", "list", url=url, api_key=admin).stdout.splitlines()[-1].split()
        assert row[1:3] == ["[bold]ci", "read"]
        run_cli("keys", "revoke", row[0], url=url, api_key=admin)
        refused(open_server.http.get("/v1/scenarios", headers=reader), 401)
        assert admin not in open_server.output()
