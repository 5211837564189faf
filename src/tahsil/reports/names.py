"""Putting customers' names to figures that were summed by their ids."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import select

from tahsil.core.text import sort_key
from tahsil.customers.tables import customers
from tahsil.db.functions import among
from tahsil.db.paging import batched
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files import table
from tahsil.files.table import Cell, Column

T = TypeVar("T")
FEW = 2000
_BATCH = 500

_ALPHABET = customers.c["sort_key", "id"]
_named = select(*customers.c["id", "code", "name"]).where(mine(customers))
_SOME = Query(_named.where(among(customers.c.id, "ids")).order_by(*_ALPHABET))
_EVERY_ID = Query(select(customers.c.id).where(mine(customers)).order_by(*_ALPHABET))


def by_name(tx: Tx, figures: Mapping[int, T]) -> Iterator[tuple[Row, T]]:
    """Each customer's id, code and name with their figure, in Turkish alphabetical order."""
    return ((who, figures[who.id]) for who in tx.all(_SOME, ids=figures))


def in_order(
    tx: Tx,
    figures: Mapping[int, T],
    value: Callable[[T], Any] | None = None,
    *,
    descending: bool = False,
) -> Iterator[tuple[Row, T]]:
    """By the figures' `value`, with None last, and then by name. Names are read as needed."""
    if len(figures) <= FEW:
        names = {who.id: who for who, _own in by_name(tx, figures)}
        ids = list(names)
    else:
        names, ids = {}, [id for (id,) in tx.all(_EVERY_ID) if id in figures]
    if value:
        values = {id: value(figures[id]) for id in ids}
        filled = (id for id in ids if values[id] is not None)
        empty = [id for id in ids if values[id] is None]
        ids = sorted(filled, key=values.__getitem__, reverse=descending) + empty
    elif descending:
        ids.reverse()
    for batch in batched(ids, _BATCH):
        found = names or {who.id: who for who in tx.all(_SOME, ids=batch)}
        yield from ((found[id], figures[id]) for id in batch)


def sorts_of(columns: Sequence[Column]) -> list[str]:
    return [column.key for column in columns]


def customer_rows(
    tx: Tx,
    figures: Mapping[int, T],
    cells: Callable[[T], Sequence[Cell]],
    columns: Sequence[Column],
    sort: str,
) -> Iterator[table.Row]:
    """A row of code, name, `cells` and id for each customer, sorted by any column, or by name."""
    _code, _name, *cell_keys = sorts_of(columns)
    key, descending = sort.removeprefix("-"), sort.startswith("-")
    found: Iterable[tuple[Row, T]]
    if key == "code":
        found = sorted(by_name(tx, figures), key=lambda p: sort_key(p[0].code), reverse=descending)
    elif key in cell_keys:
        at = cell_keys.index(key)
        found = in_order(tx, figures, lambda own: cells(own)[at], descending=descending)
    else:
        found = in_order(tx, figures, descending=sort == "-name")
    for who, own in found:
        yield who.code, who.name, *cells(own), who.id
