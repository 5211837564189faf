"""Millions of random operations through the real services, beside the independent model.

To replay the seed of a fault: python -c "from proofs.simulation import replay; replay(SEED)"
"""

import gc
import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

from tahsil import wiring
from tahsil.db.database import Database
from tests.model.simulation import Simulation
from tests.support.books import FakeClock

OPERATIONS = {"sqlite": 5_000_000, "postgresql": 500_000}
PER_COMPANY = 1_000
COMPANIES_PER_DATABASE = 50


def simulate(location, seeds):
    """Gives the number of operations that were really tried, and the faults."""
    wiring.load()
    tried, faults = 0, []
    with closing(Database.open(location, FakeClock())) as database:
        gc.collect()
        gc.freeze()  # or every collection walks all the modules and statements
        for seed in seeds:
            simulation = Simulation(database, seed)
            try:
                simulation.run(PER_COMPANY)
            except Exception as fault:
                faults.append(f"seed {seed}: {fault!r:.300}")
                print(faults[-1], file=sys.stderr, flush=True)
            tried += simulation.outcomes.total()
    if isinstance(location, Path):
        location.unlink()
    return tried, faults


def _make_way():
    os.nice(10)
    gc.set_threshold(50_000)


def replay(seed):
    with tempfile.TemporaryDirectory() as folder:
        print(simulate(Path(folder) / "tahsil.sqlite", [seed]))


def run(trial):
    first = trial.seed * 10**6
    for engine, operations in OPERATIONS.items():
        seeds = range(first, first + trial.scaled(operations // PER_COMPANY))
        first = seeds.stop
        shares = [
            seeds[n : n + COMPANIES_PER_DATABASE]
            for n in range(0, len(seeds), COMPANIES_PER_DATABASE)
        ]
        locations = [trial.new_location(engine) for _ in shares]
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(mp_context=context, initializer=_make_way) as pool:
            results = list(pool.map(simulate, locations, shares))
        tried = (
            f"{sum(count for count, _faults in results):,} operations in {len(seeds):,} companies"
        )
        faults = [fault for _count, own in results for fault in own]
        trial.report("Balances and past aging match the model", engine, tried, faults)
