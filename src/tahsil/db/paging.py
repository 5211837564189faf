"""A list that the database sorts, and that is read a page at a time."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func, select

from tahsil.db.ids import ID_MAX
from tahsil.db.query import Query, Row
from tahsil.db.transaction import Tx


def windowed(rows: Any, *order: Any) -> Query:
    return Query(rows.order_by(*order).limit(bindparam("most")).offset(bindparam("skip")))


def directed(keys: Iterable[Any], descending: bool) -> list[Any]:
    return [key.desc() if descending else key for key in keys]


def batched(ids: Iterable[int], size: int = 500) -> Iterator[list[int]]:
    ids = iter(ids)
    while batch := list(islice(ids, size)):
        yield batch


class Pages:
    """Build it once, like a `Query`. `orders` names the columns by which it can be sorted."""

    def __init__(self, rows: Select[Any], id: ColumnElement[int], /, **orders: Any) -> None:
        self._rows, self._id, self._orders = rows, id, orders
        self._sorted = cache(self._sorted_by)

    def _sorted_by(self, order: str, descending: bool) -> Query:
        keys = [self._orders[order], self._id] if order in self._orders else [self._id]
        return windowed(self._rows, *directed(keys, descending))

    @cached_property
    def _after(self) -> Query:
        later = self._rows.where(self._id > bindparam("after_id"))
        return Query(later.order_by(self._id).limit(bindparam("most")))

    @cached_property
    def _count(self) -> Query:
        ids = self._rows.with_only_columns(self._id).limit(bindparam("most"))
        return Query(select(func.count()).select_from(ids.subquery()))

    def read(
        self, tx: Tx, order: str, descending: bool, skip: int, most: int | None, /, **values: Any
    ) -> Iterable[Row]:
        """Without `most` the rows are streamed. An order that has no name here is by id."""
        read = tx.stream if most is None else tx.all
        return read(self._sorted(order, descending), skip=skip, most=most or ID_MAX, **values)

    def after(self, tx: Tx, id: int, most: int, /, **values: Any) -> list[Row]:
        return tx.all(self._after, after_id=id, most=most, **values)

    def count(self, tx: Tx, most: int = ID_MAX, /, **values: Any) -> int:
        """It stops counting at `most`."""
        return int(tx.scalar(self._count, most=most, **values))
