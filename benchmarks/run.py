"""The order of a run: the goals that have peers, and then one book after another."""

import os
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from benchmarks import commands, headline, imports, pages, planning, starting, stories
from benchmarks.desk import Desk
from benchmarks.shelf import SECRET_KEY
from tests.support.tcmb import central_bank

FIXED_PARTS = ("peers", "goals", "starting")
BOOK_PARTS = ("pages", "planning", "stories", "exports", "commands", "imports", "upkeep")
_SERVICES = ("TCMB", "PAYTR", "IYZICO", "STRIPE", "NETGSM", "WHATSAPP")


@contextmanager
def sealed_off(today):
    """An environment in which every outside service is a stand-in for the central bank."""
    before = dict(os.environ)
    with central_bank() as site:
        for back in range(130):
            site.publish(today - timedelta(back))
        os.environ |= {f"TAHSIL_{service}_URL": site.url for service in _SERVICES}
        os.environ |= {
            "TAHSIL_SECRET_KEY": SECRET_KEY,
            "TAHSIL_METRICS_TOKEN": "benchmark",
            "TAHSIL_ALLOW_INTERNAL_HOSTS": "1",
            "TAHSIL_BACKUP_DIR": "",
        }
        try:
            yield
        finally:
            os.environ.clear()
            os.environ |= before


def fixed(bench, shelf, engines, parts):
    """Each peer runs next to the work that it is compared with."""
    steps = [
        ("peers", headline.sqlite_loop, ["sqlite"]),
        ("peers", headline.hordak, ["postgresql"]),
        ("goals", headline.notifications, engines),
        ("goals", headline.on_trytons_book, engines),
        ("peers", headline.trytons, ["sqlite"]),
        ("goals", headline.importing, engines),
        ("starting", starting.help_text, [""]),
        ("starting", starting.demo, ["sqlite"]),
        ("starting", starting.setting_up, engines),
        ("starting", starting.idle_worker, engines[:1]),
    ]
    for part, step, own_engines in steps:
        for engine in own_engines if part in parts else ():
            own = replace(bench, engine=engine)
            with own.attempt(f"Part {step.__name__}"):
                step(own, shelf)


def on_a_book(bench, shelf, parts):
    """One working copy: reads first, then writes, and the slowest last."""

    def part(name, work, *arguments):
        if name in parts:
            with bench.attempt(f"Part {name}"):
                work(*arguments)

    with bench.attempt("Part of every book"), shelf.book(bench.engine, bench.size) as books:
        with Desk(bench, books, "--no-worker") as desk:
            desk.start()
            reader = pages.Reader(desk)
            # The pages link to the exports, so those need them.
            part("exports" if "exports" in parts else "pages", reader.read)
            part("planning", planning.run, bench, books)
            part("stories", stories.play, desk)
            part("exports", reader.export)
        part("commands", commands.run, bench, books)
        part("imports", imports.run, bench, books, shelf)
        part("upkeep", commands.upkeep, bench, books, shelf)
