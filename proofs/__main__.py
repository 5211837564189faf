"""python -m proofs [NAME ...] [--scale 0.01] [--seed N]"""

import argparse
import signal
import sys
import time
from contextlib import ExitStack
from multiprocessing.connection import wait

from proofs.apart import Proof

NAMES = ("simulation", "tenancy", "webhooks", "faults", "mutations", "fuzz", "cluster", "flood")
# It only computes, at a low priority, and so fills the time in which the others wait.
BESIDE = "simulation"


def rows_of(names, scale, seed):
    """(name, row) as each is finished."""
    lanes = [[name for name in names if (name == BESIDE) == is_beside] for is_beside in (1, 0)]
    running = {}
    with ExitStack() as stack:

        def start_next(lane):
            if lane:
                proof = stack.enter_context(Proof(lane.pop(0), scale, seed))
                running[proof.pipe] = proof, lane

        for lane in lanes:
            start_next(lane)
        while running:
            for pipe in wait(running):
                proof, lane = running[pipe]
                if row := proof.next_row():
                    yield proof.name, row
                if pipe.closed:
                    del running[pipe]
                    start_next(lane)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(NAMES))
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"{min(unknown)} is not one of {', '.join(NAMES)}")
    rows = {name: [] for name in NAMES if name in (options.names or NAMES)}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    started, ending = time.monotonic(), "In all"
    try:
        for name, row in rows_of(rows, options.scale, options.seed):
            rows[name].append(row)
            print(row, *row.faults[:20], sep="\n  ", file=sys.stderr, flush=True)
    except KeyboardInterrupt:
        ending = "Stopped before the end"
    table = [row for own in rows.values() for row in own]
    faults, seconds = sum(len(row.faults) for row in table), time.monotonic() - started
    print("| Claim | Engine | Tried | Faults | Time |", "|---|---|---|--:|--:|", *table, sep="\n")
    print(f"| **{ending}** | | | {faults} | {seconds:,.0f} s |")
    return bool(faults) or ending != "In all"


if __name__ == "__main__":
    sys.exit(main())
