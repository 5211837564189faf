"""The benchmarks reach every route and command, and judge their figures rightly."""

import pytest

from benchmarks import goals, harness, run, table
from benchmarks.figures import EXPORT, GROWTH, PAGE, TOTALS, Figure, Figures
from benchmarks.pages import BARE_AGING
from benchmarks.shelf import Shelf
from tahsil import wiring
from tahsil.cli import main
from tahsil.core.days import day_of
from tahsil.db.database import system_clock
from tahsil.server.app import load_routes

SIZE, SIZES = 500, (1_000, 100_000, 1_000_000)
# These need PostgreSQL, or a slow start of their own.
TIMED_APART = {
    *("tahsil copy-to", "tahsil demo", "tahsil worker", "POST /sign-in/demo"),
    *("GET /setup/{token:str}", "POST /setup/{token:str}"),
}


def in_process(arguments, _limit):
    try:
        main.run(arguments)
    except SystemExit as exit:
        if exit.code:
            raise RuntimeError(f"status {exit.code}") from exit
    return 1, 1


def test_a_run_on_a_tiny_book_times_every_route_and_command(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "run_command", in_process)
    wiring.load()
    load_routes()
    figures = Figures(tmp_path / "figures.jsonl")
    with run.sealed_off(day_of(system_clock())), Shelf(tmp_path / "books") as shelf:
        shelf.seed("sqlite", SIZE)
        bench = harness.Bench(figures, 120, repeats_max=1, engine="sqlite", size=SIZE)
        run.on_a_book(bench, shelf, run.BOOK_PARTS)
    kept = Figures(figures.path)
    assert [(each.name, each.problem) for each in kept if each.problem] == []
    assert set(table.untimed(kept)) == TIMED_APART


@pytest.mark.parametrize(
    ("goal", "seconds", "megabytes", "verdict"),
    [
        (PAGE, (0.01, 0.02, 0.029), (0, 0, 0), "met"),
        (PAGE, (0.01, 0.02, 0.031), (0, 0, 0), "missed"),
        (TOTALS, (0.01, 0.05, 0.4), (0, 0, 0), "met"),
        (TOTALS, (0.01, 0.05, 0.6), (0, 0, 0), "missed"),
        (GROWTH, (0.01, 1.4, 16), (0, 0, 900), "met"),
        (GROWTH, (0.01, 1.5, 16), (0, 0, 0), "missed"),
        (GROWTH, (0.01, 0.1, 1.3), (0, 0, 0), "missed"),
        (GROWTH, (0.01, 0.1, "timed out"), (0, 0, 0), "missed"),
        (GROWTH, (0.01, 0.1, "skipped"), (0, 0, 0), "not judged"),
        (EXPORT, (0.01, 0.1, 1), (5, 30, 40), "met"),
        (EXPORT, (0.01, 0.1, 1), (5, 30, 300), "missed"),
    ],
)
def test_a_row_is_judged_by_its_goal(tmp_path, goal, seconds, megabytes, verdict):
    figures = Figures(tmp_path / "figures.jsonl")
    figures.add(Figure(BARE_AGING, "sqlite", SIZES[-1], 0.5))
    for size, took, added in zip(SIZES, seconds, megabytes, strict=True):
        outcome = {"problem" if isinstance(took, str) else "seconds": took}
        figures.add(Figure("Work", "sqlite", size, goal=goal, megabytes_added=added, **outcome))
    assert [row.verdict for row in goals.rows(figures) if row.last.name == "Work"] == [verdict]
