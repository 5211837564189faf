"""What was measured, kept in a JSON-lines file. Of two figures for one row, the later one holds."""

import json
import sys
from dataclasses import asdict, dataclass

# Which goal judges a row. A row without one is a peer's or a baseline.
PAGE, TOTALS, AGING, EXPORT, GROWTH = "page", "totals", "aging", "export", "growth"


@dataclass
class Figure:
    name: str
    engine: str
    size: int | None  # invoices in the book
    seconds: float | None = None
    goal: str = ""
    count: int | None = None  # things done in that time, for a rate
    megabytes: float | None = None  # the process's peak
    megabytes_added: float | None = None  # of that, what this work took
    covers: str = ""  # the route or command
    problem: str = ""  # begins with "failed", "timed out" or "skipped"
    note: str = ""

    @property
    def rate(self):
        return self.count / self.seconds


class Figures:
    def __init__(self, path):
        self.path, self._by_row = path, {}
        for line in path.read_text("utf-8").splitlines() if path.exists() else ():
            self._keep(Figure(**json.loads(line)))

    def __iter__(self):
        return iter(self._by_row.values())

    def _keep(self, figure):
        self._by_row[figure.name, figure.engine, figure.size] = figure

    def add(self, figure):
        self._keep(figure)
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(asdict(figure), ensure_ascii=False), file=file)
        outcome = figure.problem or f"{figure.seconds * 1000:,.1f} ms"
        print(f"[{figure.engine} {figure.size or '-'}] {figure.name}: {outcome}", file=sys.stderr)

    def find(self, name, engine, size=None):
        """None unless it was measured."""
        figure = self._by_row.get((name, engine, size))
        return figure if figure and not figure.problem else None

    def by_size(self, name, engine):
        own = (each for each in self if (each.name, each.engine) == (name, engine) and each.size)
        return sorted(own, key=lambda each: each.size)
