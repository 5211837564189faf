"""One open transaction on a driver's connection."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tahsil.db.errors import DatabaseUnavailable, translate
from tahsil.db.ids import new_id

LOCK_WAIT_SECONDS = 30
_ROWS_PER_FETCH = 2000
# SQLite's log is copied into the database at 32 MB or, during a bulk load, at 128 MB.
USUAL_CHECKPOINTS = "PRAGMA wal_autocheckpoint=8000", "PRAGMA journal_size_limit=40000000"
_RARE_CHECKPOINTS = "PRAGMA wal_autocheckpoint=32000", "PRAGMA journal_size_limit=-1"
_POSTGRES_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A plan for given values takes a company that is newer than the statistics to have one row, and
# scans all of its rows.
_POSTGRES_WRITING = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL plan_cache_mode=force_generic_plan"
)


class Connection:
    def __init__(self, raw: Any, driver: Any, *, writable: bool) -> None:
        self.raw = raw
        self.driver = driver
        self.writable = writable
        self.engine = "sqlite" if driver is sqlite3.dbapi2 else "postgresql"
        # After an outage SQLite may have rolled back unasked; later statements must not autocommit.
        self.outage: DatabaseUnavailable | None = None
        self.rollbacks = 0
        self._is_bulk = False

    def execute(self, sql: str, parameters: Any = None, *, many: bool = False) -> Any:
        if self.outage:
            raise self.outage
        try:
            cursor = self.raw.cursor()
            if many:
                cursor.executemany(sql, parameters)
            elif parameters is None:
                cursor.execute(sql)
            else:
                cursor.execute(sql, parameters)
        except Exception as error:
            raise self._failed(error) from error
        return cursor

    def execute_each(self, statements: Iterable[tuple[str, Any]]) -> None:
        try:
            for sql, parameters in statements:
                self.execute(sql, parameters)
        except UnicodeEncodeError as error:
            raise self._failed(error) from error

    def fetch(self, sql: str, parameters: Any = None) -> list[Any]:
        cursor = self.execute(sql, parameters)
        try:
            return cursor.fetchall()  # type: ignore[no-any-return]
        except Exception as error:
            raise self._failed(error) from error

    def stream(self, sql: str, parameters: Any) -> Iterator[Any]:
        # PostgreSQL sends a whole result at once unless the cursor has a name.
        cursor = self.raw.cursor() if self.engine == "sqlite" else self.raw.cursor(f"c{new_id()}")
        try:
            cursor.execute(sql, parameters)
            while records := cursor.fetchmany(_ROWS_PER_FETCH):
                yield from records
        except Exception as error:
            raise self._failed(error) from error
        finally:
            cursor.close()

    def copy_in(self, sql: str, records: Iterable[Sequence[Any]]) -> None:
        """PostgreSQL's bulk load."""
        try:
            with self.raw.cursor().copy(sql) as copy:
                for record in records:
                    copy.write_row(record)
        except self.driver.Error as error:
            raise self._failed(error) from error

    def _failed(self, error: Exception) -> Exception:
        failure = translate(error, self.driver)
        if isinstance(failure, DatabaseUnavailable):
            self.outage = failure
        return failure

    def begin(self) -> None:
        if self.engine == "postgresql":
            self.execute(_POSTGRES_WRITING if self.writable else _POSTGRES_READING)
        elif self.writable:
            self._take_write_lock()
        else:
            self.execute("BEGIN")

    def _take_write_lock(self) -> None:
        # SQLite's own waiting backs off to 100 ms, and so misses the short gaps an import leaves.
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                self.raw.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.Error as error:
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise self._failed(error) from error
                time.sleep(0.001)

    def expect_more(self) -> None:
        """This is a chunk of a bulk load, whose next chunks will rewrite the same index pages.

        The commit is as durable as any: only the copying from the log is put off.
        """
        if self.engine == "sqlite":
            self._is_bulk = True
            for pragma in _RARE_CHECKPOINTS:
                self.execute(pragma)

    def commit(self) -> None:
        cursor = self.execute("COMMIT")
        for pragma in USUAL_CHECKPOINTS if self._is_bulk else ():
            self.execute(pragma)
        # PostgreSQL answers the COMMIT of a failed transaction with a quiet ROLLBACK.
        if getattr(cursor, "statusmessage", "COMMIT") != "COMMIT":
            raise RuntimeError("a failed statement was caught outside a savepoint")

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        self.execute("SAVEPOINT unit")
        try:
            yield
        except BaseException:
            self.rollbacks += 1
            if not self.outage:
                self._roll_back_unit()
                self.execute("RELEASE unit")
            raise
        self.execute("RELEASE unit")

    def _roll_back_unit(self) -> None:
        # psycopg forgets its prepared statements when it sees a rollback, in case a table was
        # dropped by it. Should this one fail, so does the RELEASE that follows it.
        if self.engine == "postgresql" and not self.raw.closed:
            self.raw.pgconn.exec_(b"ROLLBACK TO unit")
        else:
            self.execute("ROLLBACK TO unit")
