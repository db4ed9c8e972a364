"""What ten published sessions add to the store of a 200 × 200 history.

python benchmarks/storage_growth.py
"""

import time

import numpy as np
import psycopg

from serving import create, current_default, fresh_server

SIZE, METAFEATURES, SESSIONS, TESTS = 200, 40, 10, 10
SWEEP_SECONDS = 5
TABLES = """
    SELECT relname, pg_total_relation_size(oid) FROM pg_class
    WHERE relnamespace = 'algorank'::regnamespace AND relkind = 'r'
"""


def sizes(database: psycopg.Connection) -> dict[str, int]:
    """Once replaced models have gone, and without the space that Postgres would use again."""
    time.sleep(3 * SWEEP_SECONDS)
    for name, _ in database.execute(TABLES).fetchall():
        database.execute(f"VACUUM FULL algorank.{name}")
    return dict(database.execute(TABLES).fetchall())


def main() -> None:
    rng = np.random.default_rng(0)
    features = rng.normal(size=(SIZE + SESSIONS, METAFEATURES))
    merit = features[:, :4] @ rng.normal(size=(4, SIZE)) + rng.normal(size=(SIZE + SESSIONS, SIZE))
    scores, runtimes = 1 / (1 + np.exp(-merit / 3)), rng.lognormal(size=merit.shape)
    described = [{f"m{n}": value for n, value in enumerate(row)} for row in features]
    settings = {"keep_replaced_models_seconds": 0, "worker_timeout_seconds": 4 * SWEEP_SECONDS}

    with (
        fresh_server(**settings) as (server, client),
        psycopg.connect(server.database_url, autocommit=True) as database,
    ):
        path = create(server.http, "s")
        client.add_datasets(
            "s", ({"name": f"d{i}", "metafeatures": described[i]} for i in range(SIZE))
        )
        client.add_results(
            "s",
            (
                {
                    "dataset": f"d{i}",
                    "algorithm": str(j),
                    "score": scores[i, j],
                    "runtime": runtimes[i, j],
                }
                for i, j in np.ndindex(SIZE, SIZE)
            ),
        )
        current_default(server.http, path)
        before = sizes(database)
        for row in range(SIZE, SIZE + SESSIONS):
            session = client.start_session("s", metafeatures=described[row])
            for left in reversed(
                range(TESTS)
            ):  # it is left unfinished, so it can still take a step
                assert session.next
                cell = row, int(session.next.algorithm)
                session.tell(str(cell[1]), scores[cell], runtime=runtimes[cell], ask=left > 0)
            session.publish(f"d{row}")
            current_default(server.http, path)
        after = sizes(database)

    added = {name: (after[name] - before[name]) / 1e6 for name in after}
    largest = ", ".join(
        f"{name} {added[name]:.2f}" for name in sorted(added, key=added.__getitem__)[:-4:-1]
    )
    print(
        f"The store took {sum(before.values()) / 1e6:.1f} MB, of which its model "
        f"{before['models'] / 1e6:.1f} and its snapshot {before['snapshots'] / 1e6:.1f}. "
        f"{SESSIONS} published sessions added {sum(added.values()):.2f} MB ({largest})."
    )


if __name__ == "__main__":
    main()
