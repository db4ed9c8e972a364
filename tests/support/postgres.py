"""The system's own Postgres, which unlike the embedded one has TLS, and is older."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from support.server import wait_for

BIN = min(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=Path("absent/initdb")).parent
PASSWORD = "p/a@s%s"
CERTIFICATE = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"


@contextlib.contextmanager
def tls_only_postgres():
    """A URL without its `PASSWORD`, for a user who owns two databases and is no superuser."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        cluster, options = Path(folder, "data"), {"cwd": folder, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            shutil.chown(folder, options.setdefault("user", "nobody"))
        subprocess.check_output([BIN / "initdb", "-U", "boss", "--no-sync", cluster], **options)
        files = ["-keyout", cluster / "server.key", "-out", cluster / "server.crt"]
        subprocess.check_output([*CERTIFICATE.split(), "-subj", "/CN=127.0.0.1", *files], **options)
        rules = "local all boss trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
        (cluster / "pg_hba.conf").write_text(rules)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        flags = ["-D", cluster, "-k", folder, "-h", "127.0.0.1", "-p", str(port), "-l", "-F"]

        def connect():
            assert postgres.poll() is None
            with contextlib.suppress(psycopg.OperationalError):
                return psycopg.connect(
                    host=folder, port=port, user="boss", dbname="postgres", autocommit=True
                )

        with subprocess.Popen([BIN / "postgres", *flags], **options) as postgres:
            try:
                with wait_for(connect) as boss:
                    boss.execute(f"CREATE USER me PASSWORD '{PASSWORD}'")
                    for name in ("first", "second"):
                        boss.execute(f"CREATE DATABASE {name} OWNER me")
                trust = f"sslmode=verify-full&sslrootcert={cluster / 'server.crt'}"
                yield [
                    f"postgresql://me@127.0.0.1:{port}/{db}?{trust}" for db in ("first", "second")
                ]
            finally:
                postgres.send_signal(signal.SIGQUIT)
