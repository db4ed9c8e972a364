"""`recommend` and `search` from a wheel outside the checkout, with no server and with a warm one.

python benchmarks/without_server.py FILE --target y
"""

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from algorank.client.transport import DEFAULT_URL
from serving import environment, fresh_server

CHECKOUT = Path(__file__).parents[1]
REPEATS = 5
SCORE = "import joblib, pandas, sys; t = pandas.read_csv(sys.argv[1]); "
SCORE += "print(joblib.load('model.joblib').score(t, t[sys.argv[2]]))"


def install(folder: Path) -> Path:
    """Returns the new environment's folder of programs."""
    uv, python = Path(sys.executable).with_name("uv"), folder / "venv" / "bin" / "python"
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", folder, CHECKOUT], check=True)
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder / "venv"], check=True)
    options = ["--quiet", "--compile-bytecode", "-c", CHECKOUT / "constraints.txt"]
    wheel = next(folder.glob("*.whl"))
    subprocess.run([uv, "pip", "install", "--python", python, *options, wheel], check=True)
    return python.parent


def run(folder: Path, *command: object) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=environment() | {"PYTHONPATH": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        check=True,
    )
    return time.perf_counter() - began, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=lambda text: Path(text).resolve())
    parser.add_argument("--target", required=True)
    arguments = parser.parse_args()
    data = [arguments.file, "--target", arguments.target]

    with tempfile.TemporaryDirectory() as scratch, socket.socket() as silent:
        default = urlsplit(DEFAULT_URL)
        silent.bind((default.hostname, default.port))  # so that nothing else can answer there
        folder = Path(scratch)
        programs = install(folder)
        recommend = [folder, programs / "algorank", "recommend", *data, "--json"]
        first, alone = run(*recommend)
        with fresh_server(load_starter=True) as (server, _):
            _, served = run(*recommend, "--url", server.url)
            pairs = [
                (run(*recommend)[0], run(*recommend, "--url", server.url)[0])
                for _ in range(REPEATS)
            ]
        assert json.loads(alone)["ranking"] == json.loads(served)["ranking"]
        without, warm = map(statistics.median, zip(*pairs, strict=True))
        print(f"recommend with a warm server: {warm:.2f} s")
        print(
            f"with none, the first run after the install: {first:.2f} s, {first / warm:.2f} times"
        )
        print(f"with none, later runs: {without:.2f} s, {without / warm:.2f} times")

        search = ["search", *data, "--seconds", 20, "--out", "model.joblib", "--json"]
        seconds, report = run(folder, programs / "algorank", *search)
        _, score = run(folder, programs / "python", "-c", SCORE, arguments.file, arguments.target)
        print(
            f"search with none: {seconds:.1f} s, reports {json.loads(report)['best']['score']:.3f}"
        )
        print(f"its saved model, on pandas' reading of the same file: {float(score):.3f}")


if __name__ == "__main__":
    main()
