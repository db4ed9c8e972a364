"""Real `algorank` processes for tests and benchmarks."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil

from algorank.db.embedded import running_url
from support import warm

ALGORANK = [str(Path(sys.executable).with_name("algorank"))]
QUICK = {"load_starter": False, "refit_delay_seconds": 0.2}


def environment(**settings):
    """Ours without the developer's own ALGORANK_ variables, and with these settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ALGORANK_")}
    return kept | {f"ALGORANK_{name.upper()}": str(value) for name, value in settings.items()}


def run_cli(*arguments, **settings):
    words = list(map(str, arguments))
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = warm.start_command(words, environment(**settings), Path.cwd(), *outputs)
        process.join()
        return subprocess.CompletedProcess(words, process.exitcode, *map(Path.read_text, outputs))


@contextlib.contextmanager
def serving(handler):
    """The address of a small HTTP server in this process."""
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextlib.contextmanager
def answering(status, headers=None, body=b""):
    """The address of a server with one answer to every GET, and the paths that it was asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(status)
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with serving(Handler) as url:
        yield url, asked


def wait_for(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline, pause = time.monotonic() + seconds, 0.03
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} seconds"
        time.sleep(pause := min(pause * 1.2, 0.2))
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class _Forked(psutil.Process):
    """A warm process with the methods of `psutil.Popen`."""

    def __init__(self, process):
        super().__init__(process.pid)
        self._forked = process

    def poll(self):
        return self._forked.exitcode

    def wait(self, timeout=None):
        self._forked.join(timeout)
        assert self.poll() is not None, f"still running after {timeout} seconds"
        return self.poll()


class Process:
    """A command that runs until it is stopped, with its output in a file.

    It is forked warm, unless a `command` or options for `popen` call for a new interpreter.
    """

    def __init__(self, folder, *arguments, command=None, popen=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.log = folder / f"{arguments[0]}-{time.monotonic_ns()}.log"
        words, env = list(map(str, arguments)), environment(**QUICK | settings)
        with self.log.open("wb") as log:
            if command or popen:
                options = {"env": env, "cwd": folder, "stdout": log, "stderr": log}
                self.process = psutil.Popen(
                    [*(command or ALGORANK), *words], **options, **popen or {}
                )
            else:
                self.process = _Forked(warm.start_command(words, env, folder, self.log, self.log))

    def output(self):
        return self.log.read_text()

    def wait_for_output(self, pattern):
        def found():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.output())
            assert match or not has_ended, self.output()
            return match

        return wait_for(found, seconds=300)

    def stop(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Server(Process):
    """`algorank serve` on a free port. `http` is a plain client for it."""

    def __init__(self, folder, *flags, port=0, **options):
        self.data_dir = folder / "store"
        super().__init__(
            folder, "serve", "--port", port, "--data-dir", self.data_dir, *flags, **options
        )
        with contextlib.ExitStack() as unless_it_starts:
            unless_it_starts.callback(super().stop)
            self.port = int(self.wait_for_output(r"is serving http://.*:(\d+)\n")[1])
            unless_it_starts.pop_all()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120)

    @property
    def database_url(self):
        return running_url(self.data_dir)

    def stop(self):
        self.http.close()
        return super().stop()
