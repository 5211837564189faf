"""The database: where transactions begin and commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from tahsil import config
from tahsil.core.days import Clock
from tahsil.db import statistics
from tahsil.db.connection import Connection
from tahsil.db.engines import postgres_engine, sqlite_engine
from tahsil.db.errors import DatabaseUnavailable
from tahsil.db.transaction import SYSTEM, Door, Tx


def system_clock() -> datetime:
    return datetime.now(UTC)


class Database:
    def __init__(self, location: str | Path, clock: Clock = system_clock) -> None:
        self.location = location
        self.clock = clock
        if isinstance(location, Path):
            self.engine = "sqlite"
            self.reading = sqlite_engine(location, writable=False)
            self.writing = sqlite_engine(location, writable=True)
        else:
            self.engine = "postgresql"
            self.reading = self.writing = postgres_engine(location)

    @classmethod
    def open(cls, location: str | Path | None = None, clock: Clock = system_clock) -> Self:
        """The configured database, created or upgraded if need be."""
        from tahsil.db.migrate import upgrade

        database = cls(location or config.database_location(), clock)
        upgrade(database)
        return database

    def close(self) -> None:
        self.reading.dispose()
        self.writing.dispose()

    @contextmanager
    def transaction(self, *, writable: bool) -> Iterator[Connection]:
        engine = self.writing if writable else self.reading
        driver = engine.dialect.loaded_dbapi
        try:
            pooled = engine.raw_connection()
        except (driver.Error, DBAPIError, PoolTimeout, OSError) as error:
            raise DatabaseUnavailable(getattr(error, "orig", error)) from error
        connection = Connection(pooled.driver_connection, driver, writable=writable)
        try:
            if writable:
                pooled.info["writes"] = pooled.info.get("writes", 0) + 1
                statistics.plan_again_if_due(connection, pooled.info["writes"])
            connection.begin()
            yield connection
            connection.commit()
        finally:
            if connection.outage:
                pooled.invalidate()
                if getattr(connection.raw, "broken", False):
                    engine.dispose()  # the server went away, so the idle connections are dead too
            pooled.close()  # rolls back what was not committed

    @contextmanager
    def read(self, company_id: int, *, rep_id: int | None = None) -> Iterator[Tx]:
        """One consistent view of a company."""
        with self.transaction(writable=False) as connection:
            yield Tx(connection, self.clock(), company_id, rep_id=rep_id)

    @contextmanager
    def write(
        self, company_id: int, *, actor: str = SYSTEM, rep_id: int | None = None
    ) -> Iterator[Tx]:
        """Durably committed when the block ends, and rolled back if it raises."""
        with self.transaction(writable=True) as connection:
            yield Tx(connection, self.clock(), company_id, actor, rep_id)

    @contextmanager
    def across_companies(self, *, write: bool = False, actor: str = SYSTEM) -> Iterator[Door]:
        """The one door to statements that are not scoped to a company."""
        with self.transaction(writable=write) as connection:
            yield Door(connection, self.clock(), actor)
