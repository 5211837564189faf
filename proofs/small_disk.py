"""PostgreSQL on a file system of its own, which can really be filled."""

import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.support.postgres import Cluster, server_user

MEGABYTES, LOG_FILE_BYTES = 200, 16 * 2**20
PAYMENTS_MAX = 2_000


@contextmanager
def _mounted(point):
    """A tmpfs in a namespace of its own: it takes no privilege, and goes with its process."""
    script = f'mount -t tmpfs -o size={MEGABYTES}m tmpfs "$0" && echo mounted && exec cat'
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, point]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, user=server_user(), **pipes) as holder:
        assert holder.stdout.readline(), "this proof needs user namespaces"
        yield Path(f"/proc/{holder.pid}/root{point}")


@contextmanager
def cramped_cluster(trial):
    outside = trial.scratch()
    outside.chmod(0o777)
    with _mounted(trial.scratch()) as disk:
        cluster = Cluster(disk, durable=True)
        cluster.log = outside / "log"
        with (disk / "data/postgresql.conf").open("a") as settings:
            settings.write("wal_recycle = off\n")  # or old log files would fill the disk
            # So that the server is found, and stopped, if the proof is killed.
            settings.write(f"external_pid_file = '{outside / 'postmaster.pid'}'\n")
        cluster.start()
        try:
            yield cluster
        finally:
            with suppress(subprocess.CalledProcessError):
                cluster.stop()


@contextmanager
def _filled(disk, room):
    ballast, size = disk / "ballast", shutil.disk_usage(disk).free - room
    subprocess.run(["fallocate", "-l", str(size), ballast], user=server_user(), check=True)
    try:
        yield
    finally:
        subprocess.run(["rm", ballast], user=server_user(), check=True)


def fill_the_tables(office, cluster, random):
    """A table cannot grow. The statement fails, and the server goes on."""
    with _filled(cluster.folder, random.randrange(40_000)):
        assert any(not office.pay() for _ in range(PAYMENTS_MAX)), "the disk never filled"
        assert "could not extend file" in office.refusal, office.refusal
        office.check(exactly=True)
        assert office.api.get("/payments").status_code == 200


def fill_the_log(office, cluster, random):
    """The write-ahead log cannot begin its next file. The server panics, and is started again."""
    padding = (
        "SELECT pg_logical_emit_message(true, '', repeat('x', greatest(0, %(file)s * 0.99"
        " - %(room)s - (pg_current_wal_insert_lsn() - '0/0') %% %(file)s)::int))"
    )

    def pay_near_the_end_of_a_file():
        with psycopg.connect(cluster.url("postgres"), autocommit=True) as other:
            other.execute(padding, {"file": LOG_FILE_BYTES, "room": random.randrange(50_000)})
        return all(office.pay() for _ in range(100))

    panics = _panics(cluster)
    with _filled(cluster.folder, LOG_FILE_BYTES // 2):
        assert not all(pay_near_the_end_of_a_file() for _ in range(20)), "the disk never filled"
    assert _panics(cluster) > panics, office.refusal
    with suppress(subprocess.CalledProcessError):  # it may have given up by itself
        cluster.stop()
    cluster.start()
    office.books.database.close()  # the proof's own connections died too
    office.check(exactly=False)


def _panics(cluster):
    return cluster.log.read_text().count("PANIC:")
