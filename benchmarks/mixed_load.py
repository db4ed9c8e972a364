"""A team's mixed load on two replicas, while a replica, a worker and Postgres are killed in turn.

python benchmarks/mixed_load.py --minutes 30

It fails if an acknowledged result is lost, a request or a job meets a fault, or memory rises.
"""

import argparse
import contextlib
import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from algorank.db.embedded import EmbeddedPostgres
from serving import ALGORANK, Process, Server, is_gone, wait_for
from team import Team

SETTINGS = {
    "refit_delay_seconds": 10,
    "keep_replaced_models_seconds": 30,
    "model_cache_bytes": 2**25,  # small, so that it is full early and later growth is a leak
}
SAMPLE_SECONDS, OUTAGE_SECONDS = 2, 3
MOST_GROWTH = 1.1


class Service:
    """The first replica and worker live throughout, so that their memory can be watched."""

    def __init__(self, folder: Path, stack: contextlib.ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self._postgres = stack.enter_context(EmbeddedPostgres(folder / "store"))
        self._settings = SETTINGS | {"database_url": self._postgres.url}
        self.replicas = [self._replica(port=0) for _ in range(2)]
        self.workers = [self._worker() for _ in range(2)]

    def kill_replica(self) -> None:
        self.replicas[1].kill()
        self.replicas[1] = self._replica(self.replicas[1].port)

    def kill_worker(self) -> None:
        self.workers[1].kill()
        self.workers[1] = self._worker()

    def kill_postgres(self) -> None:
        postmaster = self._postgres._process
        backends = psutil.Process(postmaster.pid).children()
        postmaster.kill()
        wait_for(lambda: all(map(is_gone, backends)))
        time.sleep(OUTAGE_SECONDS)
        self._postgres.restart_if_dead()

    def memory(self) -> list[float]:
        return [each[0].process.memory_info().rss / 1e6 for each in (self.replicas, self.workers)]

    def _replica(self, port: int) -> Server:
        replica = Server(self._folder, "--no-worker", port=port, **self._settings)
        return self._stack.enter_context(replica)

    def _worker(self) -> Process:
        worker = Process(self._folder, "worker", command=ALGORANK, **self._settings)
        return self._stack.enter_context(worker)


def soak(service: Service, team: Team, seconds: float) -> list[list[float]]:
    """Returns the memory that was sampled."""
    samples, kills = [], (service.kill_replica, service.kill_worker, service.kill_postgres)

    def kill_in_turn() -> None:
        for kill in itertools.cycle(kills):
            if team.stop.wait(min(90, seconds / 4)):
                return
            kill()
            team.done[kill.__name__] += 1

    with ThreadPoolExecutor(len(team.members) + 1) as pool:
        running = [pool.submit(team.keep_doing, work) for work in team.members]
        running.append(pool.submit(kill_in_turn))
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline and not any(each.done() for each in running):
                samples.append(service.memory())
                time.sleep(SAMPLE_SECONDS)
        finally:
            team.stop.set()
    for each in running:
        each.result()
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--logs", type=Path, help="a folder for the store and the logs to stay in")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = options.logs or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        service = Service(folder, stack)
        team = Team([replica.url for replica in service.replicas])
        samples = soak(service, team, 60 * options.minutes)
        lost, failed_jobs = team.lost(), team.failed_jobs()

    _, early, _, late = (np.median(part, axis=0) for part in np.array_split(np.array(samples), 4))
    print(f"In {options.minutes:g} minutes: {dict(team.done)}\nAnswers: {dict(team.statuses)}")
    print(f"Of {team.acknowledged:,} acknowledged results, {len(lost)} are lost. {lost[:5] or ''}")
    print(f"{len(failed_jobs)} jobs failed. {failed_jobs[:5] or ''}")
    for name, before, after in zip(("A replica", "A worker"), early, late, strict=True):
        print(
            f"{name}: {before:.0f} MB in the second quarter, {after / before:.2f}× that in the last"
        )
    if lost or failed_jobs or team.statuses[500] or (late > MOST_GROWTH * early).any():
        raise SystemExit("The service did not hold.")


if __name__ == "__main__":
    main()
