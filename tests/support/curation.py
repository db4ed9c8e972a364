"""A scenario behind the API in this process, whose imports run here and now."""

import io
import zipfile
from uuid import UUID, uuid4

from algorank.errors import AlgorankError
from algorank.services import queue
from algorank.services.imports import run_import
from support.service import create, ok, upload


class Curated:
    def __init__(self, http, results=(), **settings):
        self.http, self.name = http, f"test-{uuid4().hex[:12]}"
        self.path = create(http, self.name, results, **settings)

    def send(self, method, kind, *rows):
        return self.http.request(method, f"{self.path}/{kind}", json={kind: rows})

    def listed(self, kind):
        return ok(self.http.get(f"{self.path}/{kind}", params={"limit": 10_000}))["items"]

    def names(self, kind):
        return sorted(row["name"] for row in self.listed(kind))

    def values(self, *fields):
        """Of each result, in the order of datasets and algorithms."""
        rows = sorted(self.listed("results"), key=lambda row: (row["dataset"], row["algorithm"]))
        return [tuple(row[field] for field in fields) for row in rows]

    def settings(self):
        return ok(self.http.get(self.path))

    def imported(self, content, name="results.csv", **options):
        """The job, once it has ended."""
        store = self.http.app.state.store
        job = ok(upload(self.http, self.path, name, content, **options), 202)["id"]
        claim = queue.claim(store, UUID(job))
        try:
            run_import(store, claim)
        except AlgorankError as error:
            with store.transaction() as connection:
                claim.fail(connection, str(error))
        return ok(self.http.get(f"/v1/imports/{job}"))

    def report(self, content, name="results.csv", **options):
        job = self.imported(content, name, **options)
        assert job["status"] == "ready", job["error"]
        return job["report"]

    def undo(self, job):
        return self.http.post(f"/v1/imports/{job['id']}/undo")

    def export(self):
        """The bytes of each file."""
        with zipfile.ZipFile(io.BytesIO(self.http.get(f"{self.path}/export").content)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
