"""The histories that ship with the package."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from algorank.records import Task

EDITION = 2  # raise it when a release measures the starters anew


@dataclass(frozen=True)
class Starter:
    name: str

    @property
    def folder(self) -> Path:
        return Path(__file__).parent / self.name

    @property
    def edition_name(self) -> str:
        """What it is called in a store where an earlier edition has its name."""
        return f"{self.name}-v{EDITION}"


def starter_for(task: Task) -> Starter:
    return Starter(f"starter-{task}")


STARTERS = {starter.name: starter for starter in map(starter_for, get_args(Task))}
