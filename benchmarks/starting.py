"""What has no book yet: start-up, setting up, the demo and an idle worker."""

import os
import subprocess
import sys
import time
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from benchmarks.client import Client
from benchmarks.desk import PASSWORD, key_of, name_of, route_of
from benchmarks.harness import TAHSIL, seconds_of
from tahsil.jobs import outbox
from tahsil.reminders import policy
from tests.support.books import COMPANY_TAX_ID, add_company
from tests.support.web import server_process

_COMPANIES, _IDLE_SECONDS = 1000, 5


def help_text(bench, _shelf):
    empty_program = [sys.executable, "-c", "import typer; typer.run(lambda: None)"]
    programs = {"Peer: an empty Typer program's --help": empty_program, "tahsil --help": TAHSIL}
    for name, command in programs.items():
        call = partial(subprocess.run, [*command, "--help"], check=True, capture_output=True)
        bench.record(name, median(seconds_of(call) for _ in range(7)))


def _submit(bench, server, page, action, **fields):
    client = Client(server.url, bench.limit)
    shown = client.send("GET", page)
    body = urlencode(fields | {"_csrf": shown.field("_csrf")})
    sent = client.send("POST", action, body, {"Content-Type": "application/x-www-form-urlencoded"})
    for route, reply in ((route_of("GET", page), shown), (route_of("POST", action), sent)):
        bench.record(f"{name_of(route)}, first after a start", reply.seconds, covers=key_of(route))
    client.close()


def setting_up(bench, shelf):
    with shelf.place(bench.engine), server_process("--no-worker") as server:
        printed = next(line for line in server.stdout if "/setup/" in line)
        page = printed[printed.index("/setup/") :].strip()
        owner = {"name": "Ayşe Kaya", "email": "ayse@example.com", "password": PASSWORD}
        _submit(bench, server, page, page, company="Deneme A.Ş.", tax_id=COMPANY_TAX_ID, **owner)


def demo(bench, shelf):
    started = time.perf_counter()
    with shelf.place("sqlite"), server_process(command="demo") as server:
        seconds = time.perf_counter() - started
        bench.record("tahsil demo, until it answers", seconds, covers="tahsil demo")
        _submit(bench, server, "/sign-in", "/sign-in/demo", role="owner")


def _processor_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle_worker(bench, shelf):
    with shelf.book(bench.engine) as books:
        for number in range(_COMPANIES - 1):
            with books.database.write(add_company(books.database, f"Firma {number}")) as tx:
                policy.change(tx, is_on=True)
                outbox.schedule(tx, policy.WAKE_JOB, tx.now + timedelta(1))
        with subprocess.Popen([*TAHSIL, "worker"], stderr=subprocess.DEVNULL) as worker:
            try:
                # Past the housekeeping that a worker does when it starts.
                used, deadline = -1, time.monotonic() + bench.limit
                while (now := _processor_seconds(worker)) - used > 0.05:
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    used = now
                    time.sleep(1)
                time.sleep(_IDLE_SECONDS)
                used = _processor_seconds(worker) - now
                if worker.poll() is not None:
                    raise RuntimeError("the worker stopped")
            finally:
                worker.kill()
    name = f"tahsil worker, idle with {_COMPANIES:,} companies: processor time in {_IDLE_SECONDS} s"
    bench.record(name, used, covers="tahsil worker")
