"""Timing work on one engine at one size. A row that fails is recorded, and the run goes on."""

import json
import os
import signal
import subprocess
import sys
import time
import traceback
import venv
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from statistics import median

import typer

from benchmarks.figures import GROWTH, Figure, Figures
from tahsil.cli.main import COMMANDS

PEERS = Path(__file__).parent / "peers"
TAHSIL = [sys.executable, "-m", "tahsil"]
# From a small parent, because a child's peak memory starts at its parent's.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


class OutOfTime(BaseException):
    """Ends the run, where an `Exception` only fails a row."""


class Recorded(Exception):
    """A failure that has its row already."""


@cache
def commands():
    """Every command and subcommand, as it is typed."""
    found = []
    for name, (module, _summary) in COMMANDS.items():
        command = typer.main.get_command(import_module(f"tahsil.cli.{module}").app)
        found += [f"tahsil {name} {own}".strip() for own in getattr(command, "commands", [""])]
    return found


def run_command(arguments, limit):
    """The seconds and the peak megabytes of one `tahsil` command."""
    words = [sys.executable, "-S", "-c", _MEASURE, *TAHSIL, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, start_new_session=True, **pipes) as process:
        try:
            measured, errors = process.communicate(timeout=limit)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise RuntimeError(errors.strip()[-200:])
    return tuple(map(float, measured.split()))


@contextmanager
def _within(seconds):
    def give_up(_signal, _frame):
        raise TimeoutError

    handler = signal.signal(signal.SIGALRM, give_up)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peer(script, *arguments):
    """Run a driver from `peers/` in the peers' own environment, and give its last JSON line."""
    command = [peers_python(), PEERS / script, *map(str, arguments)]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(done.stdout.splitlines()[-1])


def peers_python():
    home = Path(os.environ.get("TAHSIL_BENCH_PEERS") or ".bench/peers")
    python = home / "bin" / "python"
    if not python.exists():
        venv.create(home, with_pip=True)
        install = [python, "-m", "pip", "install", "-q", "-r", PEERS / "requirements.txt"]
        subprocess.run(install, check=True)
    return python


@dataclass(frozen=True)
class Bench:
    figures: Figures
    limit: float  # seconds for any one row
    deadline: float = float("inf")  # of the run, by `time.monotonic`
    repeats_max: int = 9
    engine: str = ""
    size: int | None = None

    def record(self, name, seconds=None, **more):
        self.figures.add(Figure(name, self.engine, self.size, seconds, **more))
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def fail(self, name, error, **more):
        is_late = isinstance(error, TimeoutError | subprocess.TimeoutExpired)
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        problem = f"timed out after {self.limit:g} s" if is_late else f"failed, {reason}"
        self.record(name, problem=problem, **more)

    @contextmanager
    def attempt(self, name, **more):
        try:
            yield
        except Recorded:
            pass
        except Exception as error:
            traceback.print_exc(limit=-3)
            self.fail(name, error, **more)

    def steady(self, measure, budget=0.1):
        """The median of what `measure` gives: once if it is slow, else three times or more."""
        times = [measure()]
        while len(times) < self.repeats_max and sum(times) < budget * (5 if len(times) < 3 else 1):
            times.append(measure())
        return median(times)

    def time(self, name, work, goal=GROWTH, *, once=False, **more):
        """Work in this process. A quick first call only warms up."""
        if self.skips(name, goal=goal):
            return
        with self.attempt(name, goal=goal), _within(self.limit):
            if (seconds := seconds_of(work)) < 2 and not once:
                seconds = self.steady(lambda: seconds_of(work), budget=0.5)
            self.record(name, seconds, goal=goal, **more)

    def skips(self, name, **more):
        """Whether two smaller books foretell a time past the limit. That is then recorded."""
        own = self.figures.by_size(name, self.engine)
        smaller = [each for each in own if each.size < (self.size or 0)]
        if len(smaller) < 2 or smaller[0].problem:
            return False
        first, last = smaller[0], smaller[-1]
        if last.problem:
            is_slow, problem = last.problem.startswith("timed out"), "skipped, too slow before"
        else:
            expected = (last.seconds - first.seconds) * self.size / last.size
            is_slow, problem = expected > self.limit, f"skipped, about {expected:.0f} s expected"
        if is_slow:
            self.record(name, problem=problem, **more)
        return is_slow

    def command(self, name, *arguments, goal=GROWTH, **more):
        """One `tahsil` command, on the book that the environment names. True if it ran."""
        arguments = [str(word) for word in arguments]
        typed = " ".join(["tahsil", *arguments, ""])
        covers = next((each for each in commands() if typed.startswith(f"{each} ")), "")
        if self.skips(name, goal=goal):
            return False
        with self.attempt(name, goal=goal):
            seconds, peak = run_command(arguments, self.limit)
            memory = {"megabytes": peak, "megabytes_added": peak}
            self.record(name, seconds, goal=goal, covers=covers, **memory, **more)
            return True
        return False
