"""Seeded books, which may be kept between runs, and working copies of them."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from benchmarks.harness import run_command
from benchmarks.seeding import Year
from tahsil import db
from tahsil.db.database import Database
from tests.support import postgres
from tests.support.books import Books, add_company

# Kept books hold sealed credentials, so the key stays the same. It guards nothing.
SECRET_KEY = "0" * 64


def _schema():
    versions = sorted((Path(db.__file__).parent / "migrations" / "versions").glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in versions)).hexdigest()


def point_at(location, folder):
    """Commands and servers started from here on find this database."""
    os.environ["TAHSIL_DATA_DIR"] = str(folder)
    os.environ["TAHSIL_DATABASE_URL"] = "" if isinstance(location, Path) else location


class Shelf(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def cluster(self):
        self.folder.chmod(0o755)  # PostgreSQL may run as another user
        (home := self.folder / "postgresql").mkdir(exist_ok=True)
        cluster = postgres.Cluster(home, durable=True)
        cluster.start()
        self.callback(cluster.stop)
        self.callback(cluster.admin, "CHECKPOINT")
        return cluster

    def facts(self, size):
        """What is known of a seeded book. Empty if there is none."""
        path = self.folder / str(size) / "facts.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def day(self, size):
        return date.fromisoformat(self.facts(size)["day"])

    def is_stale(self, size):
        return self.facts(size).get("schema", _schema()) != _schema()

    def _note(self, size, **facts):
        (self.folder / str(size) / "facts.json").write_text(json.dumps(self.facts(size) | facts))

    def seed(self, engine, size):
        """SQLite's book is played, and PostgreSQL's is copied from it by `tahsil copy-to`."""
        path, started = self.folder / str(size) / "tahsil.sqlite", time.monotonic()
        if not self.facts(size) or self.is_stale(size):
            shutil.rmtree(path.parent, ignore_errors=True)
            path.parent.mkdir()
            with closing(Database.open(path)) as database:
                year = Year(database, add_company(database, sandbox=True), size)
                year.play()
            day = str(year.stage.last_day)
            self._note(size, schema=_schema(), company_id=year.company_id, day=day)
        if engine == "postgresql" and "copy" not in self.facts(size):
            self.cluster.admin(f"DROP DATABASE IF EXISTS book{size}")
            url = self.cluster.create(f"book{size}")
            point_at(path, path.parent)
            measured = run_command(["copy-to", url], None)
            with closing(Database(url)) as database, database.writing.connect() as connection:
                connection.exec_driver_sql("VACUUM ANALYZE")
            self._note(size, copy=measured)
        print(f"[{engine} {size}] ready in {time.monotonic() - started:.0f} s", file=sys.stderr)

    def file(self, name, save):
        """A large file, which `save(path)` makes only once."""
        path = self.folder / name
        if not path.exists():
            save(draft := path.with_stem("draft"))
            draft.rename(path)
        return path

    @contextmanager
    def place(self, engine, size=None):
        """(a database's location, a scratch folder): a copy of the seeded book, or else nothing.

        The environment points at it meanwhile.
        """
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
            if engine == "sqlite":
                location = folder / "tahsil.sqlite"
                if size:
                    shutil.copy(self.folder / str(size) / location.name, location)
                    with location.open("rb") as copy:
                        os.fsync(copy.fileno())  # or the first commit would wait for all of it
            else:
                name = f"copy{uuid4().hex}"
                template = f"book{size} STRATEGY FILE_COPY" if size else "template1"
                location = self.cluster.create(name, template)
                stack.callback(self.cluster.drop, name)
            before = dict(os.environ)
            stack.callback(os.environ.update, before)
            point_at(location, folder)
            yield location, folder

    @contextmanager
    def book(self, engine, size=None):
        """`Books` to change freely, with a scratch `.folder`. Without a size, they are empty."""
        with (
            self.place(engine, size) as (location, folder),
            closing(Database.open(location)) as database,
        ):
            id = self.facts(size)["company_id"] if size else add_company(database, sandbox=True)
            books = Books(database, id)
            books.folder = folder
            yield books
