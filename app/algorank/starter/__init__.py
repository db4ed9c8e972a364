"""The histories that ship with the package, each with `auto` fitted to it."""

import lzma
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from algorank.records import Task


@dataclass(frozen=True)
class Starter:
    name: str

    @property
    def folder(self) -> Path:
        return Path(__file__).parent / self.name

    @property
    def model_file(self) -> Path:
        """A fit compiles its learners first, which would hold up a first answer for seconds."""
        return self.folder.with_suffix(".auto.xz")

    def fitted(self) -> bytes:
        """For `Model.load`."""
        return lzma.decompress(self.model_file.read_bytes())


def starter_for(task: Task) -> str:
    return f"starter-{task}"


STARTERS = {name: Starter(name) for name in map(starter_for, get_args(Task))}
