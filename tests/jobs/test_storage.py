"""What a history's models and snapshots take grows with what was added."""

import numpy as np
import sqlalchemy as sa

from algorank.db.tables import models, snapshots
from algorank.services import cleanup, scenarios
from algorank.services.history_reader import HistoryReader
from algorank.services.snapshots import stored_snapshot
from support.histories import assert_same_history
from support.service import api_alone, create, ok, run_queued_jobs


def random_results(datasets):
    rng = np.random.default_rng(0)
    return [
        {"dataset": f"d{row}", "algorithm": f"a{column}", "score": rng.random()}
        for row in range(datasets)
        for column in range(50)
    ]


def sizes(store, column):
    with store.transaction() as connection:
        return connection.scalars(sa.select(sa.func.octet_length(column))).all()


def test_published_sessions_add_patches_and_give_up_their_models(database_url, monkeypatch):
    monkeypatch.setattr(cleanup, "SMALL_STATE_BYTES", 0)
    with api_alone(database_url, keep_replaced_models_seconds=0) as http:
        path, store, sessions = create(http, "s", random_results(50)), http.app.state.store, {}
        for ending in ("left open", "finished", "published"):
            run_queued_jobs(http, path)
            step = ok(http.post(f"{path}/sessions", json={}), 201)
            url, told = f"/v1/sessions/{step['id']}", {"score": 0.5, "ask": False}
            ok(http.post(f"{url}/results", json=told | {"algorithm": step["next"]["algorithm"]}))
            if ending == "left open":
                ok(http.post(f"{path}/results", json={"results": random_results(51)[-1:]}))
            else:
                ok(http.post(f"{url}/publish", json={"dataset": ending}))
            if ending == "finished":
                ok(http.post(f"{url}/finish"))
            sessions[url] = ok(http.get(url))
        run_queued_jobs(http, path)
        cleanup.clean_up(store)

        *patches, whole = sorted(sizes(store, snapshots.c.data))
        assert len(patches) == 3
        assert sum(patches) < whole / 5
        assert [size > 0 for size in sorted(sizes(store, models.c.state))] == [0, 0, 1, 1]
        with store.transaction() as connection:
            latest = stored_snapshot(connection, connection.scalar(sa.func.max(snapshots.c.id)))
            assert_same_history(latest.history, read_afresh(connection, "s").matrix())

    with api_alone(database_url) as restarted:
        for url, before in sessions.items():
            after = ok(restarted.get(url))
            for field in ("model", "state", "expected_loss", "results"):
                assert after[field] == before[field]


def read_afresh(connection, scenario):
    return HistoryReader(connection, scenarios.find(connection, scenario)).history()
