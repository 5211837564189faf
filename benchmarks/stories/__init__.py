"""Every form and every write of the API, in short stories that can be played again and again.

A story is a public function of a module here, and takes the `Desk`. It also reads the pages that
exist only once it has made their rows.
"""

from importlib import import_module
from inspect import getmembers, isfunction
from pkgutil import iter_modules

from benchmarks.harness import seconds_of

_ROUNDS_MAX = 5


def every():
    for module in (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__)):
        for name, story in getmembers(module, isfunction):
            if story.__module__ == module.__name__ and not name.startswith("_"):
                yield story


def play(desk):
    with desk.noting():
        for story in every():
            with desk.bench.attempt(f"Story {story.__name__}"):
                _repeat(desk, story)


def _repeat(desk, story):
    """Twice unless it is very slow, and more often while that costs little."""
    spent = 0
    for round in range(min(_ROUNDS_MAX, desk.bench.repeats_max)):
        desk.drop_jobs()
        spent += seconds_of(lambda: story(desk))
        if spent > (0.6 if round else 4):
            return
