"""What a proof works with. A proof is a module in this folder with a `run(trial)`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tests.support.postgres import Cluster

ENGINES = ("sqlite", "postgresql")
PATIENCE_SECONDS = 120


def wait_for(condition, what="it never happened", pause=0.005):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(pause)
    return result


class Row(NamedTuple):
    claim: str
    engine: str
    tried: str
    faults: list
    seconds: float

    def __str__(self):
        cells = self.claim, self.engine, self.tried, len(self.faults), f"{self.seconds:,.0f} s"
        return f"| {' | '.join(map(str, cells))} |"


@dataclass
class Trial:
    folder: Path
    cluster: Cluster
    scale: float  # 1 is the full proof
    seed: int
    on_row: Callable[[Row], None]
    _serial: count = field(default_factory=count)
    _last: float = field(default_factory=time.monotonic)

    def scaled(self, number):
        return max(1, round(number * self.scale))

    def scratch(self):
        folder = self.folder / f"scratch{next(self._serial)}"
        folder.mkdir()
        return folder

    def new_location(self, engine):
        """An empty place for `Database.open`."""
        if engine == "sqlite":
            return self.scratch() / "tahsil.sqlite"
        return self.cluster.create(f"proof{next(self._serial)}")

    def report(self, claim, engine, tried, faults):
        """One row of the table. `faults` lists what went wrong, and is empty if nothing did."""
        seconds, self._last = time.monotonic() - self._last, time.monotonic()
        self.on_row(Row(claim, engine, tried, faults, seconds))
