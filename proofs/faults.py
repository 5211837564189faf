"""Things go wrong around a running Tahsil. Each scenario asserts, and gives what it tried."""

import io
import resource
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from random import Random
from unittest.mock import patch

import psycopg

from proofs import mishaps, small_disk
from proofs.harness import ENGINES, wait_for
from proofs.mishaps import Office
from proofs.stage import own_database, providers
from tahsil.cli.main import run as tahsil
from tests.support.books import Books, add_company
from tests.support.web import Web, server_process

ROUNDS = {"disk": 50, "restart": 10, "kill": 5, "clock": 30}
PAYERS = 8


@contextmanager
def served(books):
    with server_process("--no-worker") as server, ExitStack() as stack:
        yield server, Office(Web(server.url, books, stack))


def full_disk(books, trial):
    """A limit on the size of the server's files stands in for the disk."""
    random, rounds = Random(trial.seed), trial.scaled(ROUNDS["disk"])
    log = books.database.location.with_name("tahsil.sqlite-wal")
    with served(books) as (server, office):
        _soft, hard = limits = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        for _round in range(rounds):
            room = log.stat().st_size + random.randrange(400_000)
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (room, hard))
            assert any(not office.pay() for _ in range(2_000)), "the disk never filled"
            office.check(exactly=True)
            assert office.api.get("/payments").status_code == 200
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, limits)
            office.retry()
    return f"{rounds} times in {len(office.sent):,} payments"


def full_postgres_disk(books, trial):
    random, rounds = Random(trial.seed), trial.scaled(ROUNDS["disk"])
    in_the_log = trial.scaled(ROUNDS["restart"])
    fills = [small_disk.fill_the_tables] * rounds + [small_disk.fill_the_log] * in_the_log
    random.shuffle(fills)
    with served(books) as (_server, office):
        for fill in fills:
            fill(office, trial.cluster, random)
            office.retry()
    return f"{len(fills)} times in {len(office.sent):,} payments, {in_the_log} of them in the log"


def locked_database(books, _trial):
    with served(books) as (_server, office):
        return mishaps.locked_database(office)


def restart_in_mid_commit(books, trial):
    """Commits are slowed, and PostgreSQL is stopped without a checkpoint while one is under way."""
    location, rounds = books.database.location, trial.scaled(ROUNDS["restart"])
    name = location.rpartition("/")[2]
    for setting in ("commit_delay = 100000", "commit_siblings = 0"):
        trial.cluster.admin(f"ALTER DATABASE {name} SET {setting}")
    committing = "SELECT 1 FROM pg_stat_activity WHERE query = 'COMMIT' AND backend_xid IS NOT NULL"

    def pay_until_refused():
        return any(not office.pay() for _ in range(500))

    with served(books) as (_server, office), ThreadPoolExecutor(PAYERS) as pool:
        for _round in range(rounds):
            enough = len(office.acknowledged) + 5
            payers = [pool.submit(pay_until_refused) for _ in range(PAYERS)]
            wait_for(lambda enough=enough: len(office.acknowledged) >= enough)
            with closing(psycopg.connect(location, autocommit=True)) as watcher:
                wait_for(lambda: watcher.execute(committing).fetchone())
            trial.cluster.stop()
            try:
                assert all([payer.result() for payer in payers])  # noqa: C419 (waits for them all)
            finally:
                trial.cluster.start()
            books.database.close()  # the proof's own connections died too
            office.check(exactly=False)
            office.retry()
    return f"{rounds} restarts in {len(office.sent):,} payments"


def hanging_provider(books, _trial):
    with providers(books) as stand_ins, served(books) as (_server, office):
        return mishaps.hanging_provider(office, stand_ins)


def killed_worker(books, trial):
    rounds = trial.scaled(ROUNDS["kill"])
    mishaps.kill_after_mailing(books, rounds)
    mishaps.kill_after_refunding(books, trial.scaled(3))
    return f"{rounds} e-mails, {trial.scaled(3)} card refunds"


def clock_steps_back(books, trial):
    return mishaps.clock_steps_back(books, trial.scaled(ROUNDS["clock"]), trial.seed)


SCENARIOS = (
    ("A full disk", full_disk, ["sqlite"]),
    ("A locked database", locked_database, ENGINES),
    ("A restart in mid-commit", restart_in_mid_commit, ["postgresql"]),
    ("A provider that hangs", hanging_provider, ENGINES),
    ("A worker killed after sending", killed_worker, ENGINES),
    ("A clock that steps back", clock_steps_back, ENGINES),
)


def verify_passes():
    try:
        with redirect_stdout(io.StringIO()):
            tahsil(["verify"])
    except SystemExit as exit:
        return not exit.code
    return True


def prove(trial, claim, scenario, engine):
    tried, faults = "stopped by a fault", []
    with own_database(trial.new_location(engine), trial.scratch()) as database:
        try:
            tried = scenario(Books(database, add_company(database, sandbox=True)), trial)
        except Exception:
            faults.append(traceback.format_exc(limit=-3))
        if not verify_passes():
            faults.append("`tahsil verify` failed")
    trial.report(f"{claim} loses and repeats nothing", engine, tried, faults)


def run(trial):
    for claim, scenario, engines in SCENARIOS:
        for engine in engines:
            prove(trial, claim, scenario, engine)
    with small_disk.cramped_cluster(trial) as cluster, patch.object(trial, "cluster", cluster):
        prove(trial, "A full disk", full_postgres_disk, "postgresql")
