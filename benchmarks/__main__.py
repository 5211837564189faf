"""Time every feature through every interface, and print one table, worst first."""

import argparse
import gc
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import Path

from benchmarks import headline, imports, run, table
from benchmarks.figures import Figures
from benchmarks.harness import Bench, OutOfTime
from benchmarks.shelf import Shelf
from tahsil import wiring
from tahsil.core.days import day_of
from tahsil.db.database import system_clock
from tahsil.server.app import load_routes

PARTS = (*run.FIXED_PARTS, *run.BOOK_PARTS)
ENGINES = ("sqlite", "postgresql")


def parse():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--sizes", type=int, nargs="+", default=[1_000, 100_000, 1_000_000], metavar="INVOICES")
    add("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    add("--books", type=Path, metavar="DIR", help="keep the seeded books here, and reuse them")
    add("--seed-only", action="store_true", help="fill --books, and time nothing")
    add("--figures", type=Path, metavar="FILE", help="add to this file, in place of a new one")
    add("--table-only", action="store_true", help="print the table of --figures, and time nothing")
    add("--limit", type=float, default=900, metavar="SECONDS", help="give up a row after this")
    add("--minutes", type=float, default=float("inf"), help="stop timing after this")
    options = parser.parse_args()
    if (options.seed_only and not options.books) or (options.table_only and not options.figures):
        parser.error("--seed-only needs --books, and --table-only needs --figures")
    has_books = set(options.parts) & set(run.BOOK_PARTS)
    options.books_wanted = list(product(sorted(options.sizes), options.engines)) * bool(has_books)
    return options


def seed(shelf, options):
    for size, engine in options.books_wanted:
        if shelf.is_stale(size) and not options.seed_only:
            sys.exit(f"The book of {size:,} invoices has an older schema. Run --seed-only again.")
        shelf.seed(engine, size)
        imports.tenth(shelf, size)
    if {"goals", "peers"} & set(options.parts):
        headline.prepare(shelf, with_peers="peers" in options.parts)


def measure(figures, shelf, options):
    started = time.monotonic()
    bench = Bench(figures, options.limit, started + options.minutes * 60)
    try:
        run.fixed(bench, shelf, options.engines, options.parts)
        for size, engine in options.books_wanted:
            print(f"=== {(time.monotonic() - started) / 60:.1f} minutes so far", file=sys.stderr)
            run.on_a_book(replace(bench, engine=engine, size=size), shelf, options.parts)
    except OutOfTime:
        print(f"The run was stopped after {options.minutes:g} minutes. Empty cells were not timed.")
    print(f"=== {(time.monotonic() - started) / 60:.1f} minutes in all", file=sys.stderr)


def main():
    options = parse()
    gc.set_threshold(50_000)  # as the command does
    wiring.load()
    load_routes()
    path = options.figures or Path(f".bench/figures-{system_clock():%Y%m%d-%H%M%S}.jsonl")
    figures = Figures(path)
    if not options.table_only:
        with ExitStack() as stack:
            stack.enter_context(run.sealed_off(day_of(system_clock())))
            folder = options.books or Path(stack.enter_context(tempfile.TemporaryDirectory()))
            shelf = stack.enter_context(Shelf(folder.resolve()))
            seed(shelf, options)
            if options.seed_only:
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            measure(figures, shelf, options)
        print(f"The figures are in {path}.", file=sys.stderr)
    table.print_all(figures)


if __name__ == "__main__":
    main()
