"""What the query planners are told about the data."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Boolean, Column, Index

from tahsil.db.connection import Connection
from tahsil.db.schema import all_tables

_ROWS = 1_000_000
# By how much naming a value of the column narrows a search.
_NARROWS = {
    "company_id": 1, "currency": 1, "kind": 2, "role": 2, "method": 2, "origin": 2,
    "state": 4, "status": 4, "settled_on": 20, "rep_id": 10, "import_id": 20, "customer_id": 2000,
}  # fmt: skip
_GROWN_TABLES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
        AND pg_relation_size(oid) / current_setting('block_size')::integer > relpages * 1.5"""
_FOR_WHOLE_TABLES = {
    "enable_seqscan": "on",
    "plan_cache_mode": "force_custom_plan",
    "cursor_tuple_fraction": "1",  # a stream is read to its end
}
_PLANNING = "SELECT " + ", ".join(f"current_setting('{name}')" for name in _FOR_WHOLE_TABLES)
_SET_PLANNING = "SELECT " + ", ".join(
    f"set_config('{name}', %s, true)" for name in _FOR_WHOLE_TABLES
)


def _narrows(column: Column[object]) -> int:
    if isinstance(column.type, Boolean):
        return 2
    return _NARROWS.get(column.name, 400 if column.name.endswith("_on") else _ROWS // 2)


def _size(index: Index) -> int:
    """One that keeps only a special kind of row is small, and worth scanning for them."""
    where = index.dialect_options["sqlite"]["where"]
    only_skips_nulls = str(where) in {f"{column.name} IS NOT NULL" for column in index.columns}
    return _ROWS if where is None or only_skips_nulls else _ROWS // 100


def _estimates(columns: list[Column[object]], unique: bool, most: int = _ROWS) -> str:
    rows = [_ROWS]
    for column in columns:
        rows.append(max(rows[-1] // _narrows(column), 2))
    return " ".join(str(min(count, most)) for count in ([*rows[:-1], 1] if unique else rows))


def fix_sqlite_statistics(connection: Connection) -> None:
    """Give SQLite the shape of a large book, so that a plan is the same at every size.

    Without statistics it takes `company_id` to be selective, and scans a company's whole table.
    """
    connection.execute("ANALYZE sqlite_master")
    connection.execute("DELETE FROM sqlite_stat1")
    rows = []
    for table in all_tables():
        # A small row size makes a whole-company scan read the table, not an index and the table.
        rows.append((table.name, table.name, f"{_estimates(list(table.primary_key), True)} sz=10"))
        for index in table.indexes:
            estimates = _estimates(list(index.columns), bool(index.unique), _size(index))
            rows.append((table.name, str(index.name), estimates))
    connection.execute("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", rows, many=True)
    connection.execute("ANALYZE sqlite_master")


def refresh(connection: Connection) -> None:
    """Call after a bulk load: PostgreSQL would plan for the old sizes until autovacuum comes by."""
    if connection.engine == "postgresql" and (grown := connection.fetch(_GROWN_TABLES)):
        connection.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(name for (name,) in grown)}")


@contextmanager
def planning_for_whole_tables(connection: Connection) -> Iterator[None]:
    """For sums over much of the journal, which PostgreSQL would read through any index at all.

    A plan that scans a table is never kept, as it might outlive the table's being small.
    """
    if connection.engine != "postgresql":
        yield
        return
    [usual] = connection.fetch(_PLANNING)
    connection.fetch(_SET_PLANNING, tuple(_FOR_WHOLE_TABLES.values()))
    yield  # after an error, the end of the transaction puts them back
    connection.fetch(_SET_PLANNING, usual)


def plan_again_if_due(connection: Connection, writes_so_far: int) -> None:
    """PostgreSQL keeps a plan until autovacuum comes by, even for its own foreign key checks.

    On an empty table every index that begins with the company looks as good as the right one, so
    plans are dropped after 8, 16, 32... of a connection's transactions.
    """
    is_due = writes_so_far % 256 == 0 or (writes_so_far >= 8 and writes_so_far.bit_count() == 1)
    if is_due and connection.engine == "postgresql":
        connection.execute("DISCARD PLANS")
