"""Connection pools, set up so that a commit is durable on either engine."""

import sqlite3
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from types import NoneType

from sqlalchemy import Engine, QueuePool, create_engine

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.db.columns import instant_text
from tahsil.db.connection import LOCK_WAIT_SECONDS, USUAL_CHECKPOINTS

# Rows written together repeat their days and share one instant.
sqlite3.register_adapter(date, lru_cache(maxsize=4096)(date.isoformat))
sqlite3.register_adapter(datetime, lru_cache(maxsize=64)(instant_text))
# Without an adapter, the driver searches every null for a way to adapt it.
sqlite3.register_adapter(NoneType, {None: None}.get)


def sqlite_engine(path: Path, *, writable: bool) -> Engine:
    def connect() -> sqlite3.Connection:
        # Opening and closing an existing file would drop this process's locks on it.
        if not path.exists():
            path.touch(mode=0o600)
        connection = sqlite3.connect(
            path,
            timeout=LOCK_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=1024,
        )
        connection.executescript(
            "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA foreign_keys=ON;"
            "PRAGMA trusted_schema=ON; PRAGMA cache_size=-4000;"
        )
        if writable:
            # `Connection` does the waiting for the write lock.
            connection.executescript(
                f"PRAGMA journal_mode=WAL; {';'.join(USUAL_CHECKPOINTS)};"
                "PRAGMA temp_store=MEMORY; PRAGMA busy_timeout=0; PRAGMA cache_size=-32000;"
            )
        return connection

    return create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, pool_use_lifo=True
    )


def postgres_engine(url: str) -> Engine:
    scheme, _separator, rest = url.partition("://")
    if scheme not in ("postgresql", "postgres"):
        raise Refusal(_("A database URL must begin with postgresql://"))
    try:
        import psycopg
        from psycopg.types.numeric import Int8BinaryDumper
    except ImportError as error:
        raise Refusal(_("PostgreSQL needs Tahsil's postgres extra to be installed.")) from error

    def connect() -> "psycopg.Connection":
        connection = psycopg.connect(
            f"postgresql://{rest}",
            autocommit=True,
            prepare_threshold=1,
            connect_timeout=10,
            application_name="tahsil",
        )
        connection.prepared_max = 1024
        # Otherwise an integer's type depends on its size, and each mix of types is prepared anew.
        connection.adapters.register_dumper(int, Int8BinaryDumper)
        # A plan made while a table was small is kept as it grows, so it must use an index.
        connection.execute(
            f"SET synchronous_commit=on; SET lock_timeout='{LOCK_WAIT_SECONDS}s';"
            "SET TIME ZONE 'UTC'; SET DateStyle=ISO;"
            "SET jit=off; SET random_page_cost=1.1; SET enable_seqscan=off"
        )
        return connection

    return create_engine(
        "postgresql+psycopg://",
        creator=connect,
        pool_size=12,
        max_overflow=12,
        pool_use_lifo=True,
        use_native_hstore=False,
    )
