"""Declaring tables. Each business package keeps its own in a `tables.py`."""

from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import Column, ForeignKeyConstraint, Index, MetaData, PrimaryKeyConstraint, Table
from sqlalchemy import text as sql

from tahsil.db.columns import integer

NAMING = {
    "pk": "%(table_name)s_pk",
    "fk": "%(table_name)s_%(column_0_N_name)s_fk",
    "uq": "%(table_name)s_%(column_0_N_name)s_key",
}
metadata = MetaData(naming_convention=NAMING)


def shared_table(name: str, *parts: Any, **options: Any) -> Table:
    """A table that belongs to no company, such as the people who can sign in."""
    return Table(name, metadata, *parts, sqlite_strict=True, sqlite_with_rowid=False, **options)


def tenant_table(name: str, *parts: Any, key: tuple[str, ...] = ("id",)) -> Table:
    """A table of one company's rows. It gets `company_id`, and `id` where that is its key.

    If it has a `customer_id`, a sales rep sees only the rows of their own customers.
    """
    names = {part.name for part in parts if isinstance(part, Column)}
    required = {"id"} | {p.name for p in parts if isinstance(p, Column) and not p.nullable}
    # A row that must refer to another of its company's needs no check that the company exists.
    is_vouched_for = any(
        isinstance(part, ForeignKeyConstraint) and part.column_keys[-1] in required
        for part in parts
    )
    return shared_table(
        name,
        integer("company_id"),
        *([integer("id")] if "id" in key else []),
        *parts,
        PrimaryKeyConstraint("company_id", *key),
        *([] if is_vouched_for else [ForeignKeyConstraint(["company_id"], ["companies.id"])]),
        info={
            "tenant": "company_id",
            "customer": "customer_id" if "customer_id" in names else None,
        },
    )


def refers(column: str, table: str, *, deferred: bool = False) -> ForeignKeyConstraint:
    """A foreign key that includes the company, so that it cannot point at another's row."""
    return ForeignKeyConstraint(
        ["company_id", column],
        [f"{table}.company_id", f"{table}.id"],
        deferrable=deferred or None,
        initially="DEFERRED" if deferred else None,
    )


def index(
    name: str,
    *columns: str,
    unique: bool = False,
    where: str | None = None,
    across_companies: bool = False,
) -> Index:
    """An index that begins with the company, unless it serves work across companies."""
    condition = sql(where) if where else None
    key = columns if across_companies else ("company_id", *columns)
    return Index(name, *key, unique=unique, sqlite_where=condition, postgresql_where=condition)


def all_tables() -> list[Table]:
    """Every package's tables, each after those that it refers to."""
    for path in sorted(Path(__file__).parent.parent.glob("*/tables.py")):
        import_module(f"tahsil.{path.parent.name}.tables")
    return metadata.sorted_tables
