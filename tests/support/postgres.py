"""A throwaway PostgreSQL cluster on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def programs():
    """The folder of `initdb` and `pg_ctl`, or None. Debian keeps them off the PATH."""
    on_path = shutil.which("pg_ctl")
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return Path(on_path).parent if on_path else installed[-1].parent if installed else None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def server_user():
    """PostgreSQL will not run as root."""
    return "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


class Cluster:
    def __init__(self, folder, durable):
        self.folder, self.port, self.durable = folder, free_port(), durable
        self.user, self.log = server_user(), folder / "log"
        if self.user:
            shutil.chown(folder, self.user)
        if not (folder / "data").exists():
            self._call(
                "initdb", "-U", "tahsil", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"
            )

    def _call(self, program, *arguments):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        anywhere = self.folder.anchor  # a folder that its user may enter
        subprocess.run(command, user=self.user, cwd=anywhere, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        options += " -c max_connections=200" + ("" if self.durable else " -c fsync=off")
        self._call("pg_ctl", "start", "-w", "-l", self.log, "-o", options)

    def stop(self):
        self._call("pg_ctl", "stop", "-w", "-m", "immediate")

    def url(self, name):
        return f"postgresql://tahsil@127.0.0.1:{self.port}/{name}"

    def admin(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def create(self, name, template="template1"):
        self.admin(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop(self, name):
        self.admin(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def cluster(durable=False):
    with tempfile.TemporaryDirectory(prefix="tahsil-postgres-") as folder:
        started = Cluster(Path(folder), durable)
        started.start()
        try:
            yield started
        finally:
            started.stop()
