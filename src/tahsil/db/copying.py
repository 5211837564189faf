"""Copying a whole database, from either engine to either, as one consistent view."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Table, func, select
from sqlalchemy.schema import AddConstraint, CreateIndex, DropConstraint, DropIndex

from tahsil.db import guards
from tahsil.db.connection import LOCK_WAIT_SECONDS, Connection
from tahsil.db.database import Database
from tahsil.db.errors import DatabaseUnavailable
from tahsil.db.query import Query, dialect_of
from tahsil.db.schema import all_tables
from tahsil.db.transaction import Door


def copy_sqlite_file(source: Path, target: Path) -> None:
    """Page by page, under SQLite's own locks, so either file may be in use."""
    if not target.exists():
        target.touch(mode=0o600)
    try:
        with (
            closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as reading,
            closing(sqlite3.connect(target, timeout=LOCK_WAIT_SECONDS)) as writing,
        ):
            writing.execute("PRAGMA synchronous=FULL")
            reading.backup(writing)
    except sqlite3.Error as error:
        raise DatabaseUnavailable(error) from error


def count_rows(door: Door) -> dict[str, int]:
    return {
        table.name: door.scalar(Query.across_companies(select(func.count()).select_from(table)))
        for table in all_tables()
    }


def copy(source: Database, target: Database) -> None:
    """Replace all that `target` holds, at one stroke. From PostgreSQL, SQLite must be empty."""
    if isinstance(source.location, Path) and isinstance(target.location, Path):
        copy_sqlite_file(source.location, target.location)
        return
    with source.across_companies() as reading, target.across_companies(write=True) as writing:
        # The guards judge entries one at a time as they are posted; `verify` judges the copy.
        guards.remove(writing.connection)
        load = _into_postgres if writing.engine == "postgresql" else _into_sqlite
        load(reading.connection, writing.connection)
        guards.install(writing.connection)
        if count_rows(writing) != count_rows(reading):
            raise RuntimeError("the copy does not have the rows of its source")


def _quoted(parts: Iterable[Any]) -> str:
    return ", ".join(f'"{part.name}"' for part in parts)


def _records(source: Connection, table: Table) -> Iterator[Any]:
    """As the driver gives them. Each engine takes the other's days, instants and flags."""
    columns, key = _quoted(table.c), _quoted(table.primary_key)
    return source.stream(f'SELECT {columns} FROM "{table.name}" ORDER BY {key}', ())


def _into_sqlite(source: Connection, target: Connection) -> None:
    target.execute("PRAGMA defer_foreign_keys=ON")
    for table in all_tables():
        places = ", ".join("?" * len(table.c))
        insert = f'INSERT INTO "{table.name}" ({_quoted(table.c)}) VALUES ({places})'
        target.execute(insert, _records(source, table), many=True)


def _into_postgres(source: Connection, target: Connection) -> None:
    """Indexes and foreign keys are made afterwards, which is much quicker than row by row."""
    tables = all_tables()
    keys = [key for table in tables for key in table.foreign_key_constraints]
    indexes = [index for table in tables for index in table.indexes]

    def change(*statements: Any) -> None:
        dialect = dialect_of(target.engine)
        target.execute(";".join(str(each.compile(dialect=dialect)) for each in statements))

    target.execute(f"TRUNCATE {_quoted(tables)}; SET LOCAL enable_seqscan=on")
    change(*map(DropConstraint, keys), *map(DropIndex, indexes))
    for table in tables:
        load = f'COPY "{table.name}" ({_quoted(table.c)}) FROM STDIN'
        target.copy_in(load, _records(source, table))
    target.execute("ANALYZE")
    change(
        *map(CreateIndex, indexes), *(AddConstraint(key, isolate_from_table=False) for key in keys)
    )
