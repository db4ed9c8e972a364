"""Imports, corrections, renames, undos and exports at random, beside a dict that does the same."""

import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from support.curation import Curated, zipped
from support.service import ok

KINDS, NAMES = ("datasets", "algorithms"), (["d", "e", "f"], ["a", "b", "c"])
KEYS = list(product(*NAMES, (1, 2)))  # a dataset, an algorithm and a repetition


class Cell(NamedTuple):
    score: float
    runtime: float | None
    writer: object


@dataclass
class Done:
    job: dict
    export: dict | None  # from before it, until anything but an import or its undo happens
    before: dict = field(default_factory=dict)  # None for a result that it added
    removed: set = field(default_factory=set)
    is_lost: bool = False  # a name that it needs has been merged away


class Machine:
    def __init__(self, api, seed):
        self.scenario, self.random = Curated(api), random.Random(seed)
        self.cells, self.imports, self.seen = {}, [], Counter()

    def import_(self):
        has_runtime, replace = self.random.random() < 0.5, self.random.random() < 0.3
        rows = {key: (self.score(), self.score()) for key in self.random.sample(KEYS, 3)}
        header = ["dataset", "algorithm", "repetition", "accuracy", "runtime"]
        lines = [header, *((*key, *values) for key, values in rows.items())]
        table = "\n".join(",".join(map(str, line[: 4 + has_runtime])) for line in lines)
        export = self.scenario.export()
        done = Done(self.scenario.imported(table, replace=str(replace)), export)

        tests = {key[:2] for key in rows}
        for key in [k for k in self.cells if replace and k[:2] in tests and k not in rows]:
            done.before[key] = self.cells.pop(key)
            done.removed.add(key)
        for key, (score, runtime) in rows.items():
            old = self.cells.get(key)
            new = Cell(score, runtime if has_runtime else old and old.runtime, done)
            if old is None or old[:2] != new[:2]:
                done.before[key], self.cells[key] = old, new
        report, added = done.job["report"], list(done.before.values()).count(None)
        counts = (
            report["results"]["added"],
            report["results"]["replaced"],
            report["removed_results"],
        )
        assert counts == (added, len(done.before) - added - len(done.removed), len(done.removed))
        self.imports.append(done)

    def correct(self):
        key, score = self.random.choice(list(self.cells) or KEYS), self.score()
        edit = dict(zip(("dataset", "algorithm", "repetition"), key, strict=True), score=score)
        ok(self.scenario.send("PATCH", "results", edit), 200 if key in self.cells else 404)
        if key in self.cells and self.cells[key].score != score:
            self.cells[key] = self.cells[key]._replace(score=score, writer=None)
            self.forget_exports()

    def rename(self):
        axis = self.random.randrange(2)
        (old, new), stored = self.random.sample(NAMES[axis], 2), self.scenario.names(KINDS[axis])
        answer = self.scenario.send("PATCH", KINDS[axis], {"name": old, "new_name": new})

        def moved(key):
            return (*key[:axis], new, *key[axis + 1 :]) if key[axis] == old else key

        its_own = {moved(key): cell for key, cell in self.cells.items() if key[axis] == old}
        conflicts = any(self.cells.get(key, cell)[:2] != cell[:2] for key, cell in its_own.items())
        ok(answer, 404 if old not in stored else 409 if conflicts else 200)
        self.seen["rename", answer.status_code, new in stored] += 1
        if not answer.is_success:
            return
        self.forget_exports()
        if new in stored:
            its_own = {key: cell._replace(writer=None) for key, cell in its_own.items()}
        self.cells = {key: cell for key, cell in self.cells.items() if key[axis] != old} | its_own
        for done in self.imports:
            done.is_lost |= new in stored and any(key[axis] == old for key in done.before)
            done.before = {moved(key): cell for key, cell in done.before.items()}
            done.removed = set(map(moved, done.removed))

    def undo(self):
        if not self.imports:
            return
        done = self.random.choice(self.imports[-3:])
        is_untouched = not done.is_lost and all(
            key not in self.cells
            if key in done.removed
            else key in self.cells and self.cells[key].writer is done
            for key in done.before
        )
        ok(self.scenario.undo(done.job), 200 if is_untouched else 409)
        self.seen["undo", is_untouched] += 1
        if not is_untouched:
            return
        self.cells = {key: cell for key, cell in (self.cells | done.before).items() if cell}
        if done is not self.imports[-1]:
            self.forget_exports()
        elif done.export:
            assert self.scenario.export() == done.export
            self.seen["identical export"] += 1
        self.imports = [each for each in self.imports if each is not done]

    def check(self, scenario):
        stored = scenario.values("dataset", "algorithm", "repetition", "score", "runtime")
        assert {row[:3]: row[3:] for row in stored} == {k: c[:2] for k, c in self.cells.items()}
        assert scenario.settings()["counts"]["results"] == len(self.cells)

    def forget_exports(self):
        for done in self.imports:
            done.export = None

    def score(self):
        return self.random.choice([0.25, 0.5])  # few, so that writes often repeat a value


def test_the_history_agrees_with_a_plain_model(api):
    seen = Counter()
    for seed in range(4):
        machine = Machine(api, seed)
        steps = [machine.import_, machine.correct, machine.rename, machine.undo]
        for step in machine.random.choices(steps, [3, 1, 3, 3], k=20):
            step()
            machine.check(machine.scenario)
        (copy := Curated(api)).report(zipped(machine.scenario.export()), "export.zip")
        machine.check(copy)
        seen += machine.seen
    renames = [("rename", 200, False), ("rename", 200, True), ("rename", 409, True)]
    assert {("undo", True), ("undo", False), "identical export", *renames} <= set(seen)
