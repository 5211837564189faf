"""Reading one page of a long table, in any order and however it is narrowed.

A planner cannot tell how many rows a search or a tab lets through, so this module looks. Few rows
are fetched by their ids and sorted. Many are met soon by walking the order's index. If they are not
met soon, they lie together far along it, and the walk starts again with a set of their ids, which
spares it reading the rows that it passes.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from sqlalchemy import BigInteger, Table, and_, bindparam, select

from tahsil.customers.batches import NAMES
from tahsil.customers.tables import customers
from tahsil.db.functions import among, row_by_row
from tahsil.db.ids import ID_MAX
from tahsil.db.paging import batched, directed, windowed
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

FEW_ROWS = 1000
# This many are sorted sooner than found along a walk of a large book.
SORTED_MAX = 5000
# The first walk gives up after this many rows for each one that is wanted.
PATIENCE = 40
_ROWS_PER_CUSTOMER = 16
CUSTOMER_ORDER, BY_CUSTOMER = "customer", (customers.c.sort_key, customers.c.id)
Plan = Literal["few", "walk", "short walk", "walk with a set"]


class Window(NamedTuple):
    """An order, and the part of it that is wanted. An export has no limit."""

    sort: str
    descending: bool = False
    offset: int = 0
    limit: int | None = None

    def ids(self, tx: Tx, query: Query, parameters: Mapping[str, Any]) -> Iterator[int]:
        """Of a `query` made with `windowed`."""
        read = tx.stream if self.limit is None else tx.all
        rows = read(query, **parameters, skip=self.offset, most=self.limit or ID_MAX)
        return (row[0] for row in rows)


@dataclass(frozen=True, eq=False)
class Narrowing:
    """One condition on the rows. Make each once: statements are kept by its identity."""

    test: Any
    ids: Any = None  # selects, by an index, at least the rows that pass
    in_order: tuple[str, ...] = ()  # the orders in which an index gives only those
    by_set: Any = None  # where there is no `ids`: the test, in a form that suits a long walk
    of_customer: Any = None  # what it asks of the row in `customers`, for the order by customer

    @property
    def is_selective(self) -> bool:
        return self.ids is not None or self.by_set is not None

    def is_served(self, sort: str) -> bool:
        return sort in self.in_order or (sort == CUSTOMER_ORDER and self.of_customer is not None)


@dataclass(frozen=True, eq=False)
class Documents:
    """A table whose rows belong to customers, and the columns of each of its orders."""

    table: Table
    orders: Mapping[str, tuple[Any, ...]]


@dataclass(frozen=True)
class Selection:
    tx: Tx
    documents: Documents
    narrowings: tuple[Narrowing, ...]
    parameters: Mapping[str, Any]
    own_order: (
        str | None
    )  # if the rows are all one customer's: the order in which an index has them

    def batches(self, window: Window) -> Iterator[list[Row]]:
        """The rows, each with `customer_name` and `customer_code`."""
        if self.own_order and window.sort == CUSTOMER_ORDER:
            window = window._replace(sort=self.own_order)
        for ids in batched(self._ids(window)):
            rows = {row.id: row for row in self.tx.all(_rows(self.documents.table), ids=ids)}
            yield [rows[id] for id in ids]

    def is_long(self) -> bool:
        """Whether totalling it may read more than `FEW_ROWS` rows."""
        return self._few is None and has_more_rows(self.tx, self.documents.table, FEW_ROWS)

    def sums(self, statement: Any) -> list[Row]:
        """Run a `statement` that is built once, over all the selected rows."""
        query = _over_all(statement, self.documents.table, self.narrowings, self._few is not None)
        return self.tx.all(query, **self.parameters, few=self._few or ())

    @cached_property
    def _few(self) -> list[int] | None:
        return self._at_most(FEW_ROWS)

    def _at_most(self, most: int) -> list[int] | None:
        """Ids that include every selected row, if one narrowing alone leaves so few."""
        for each in self.narrowings:
            if each.ids is not None:
                rows = whole_company(self.tx).all(_first(each), **self.parameters, most=most + 1)
                if len(rows) <= most:
                    return [row[0] for row in rows]
        return None

    def _ids(self, window: Window) -> Iterable[int]:
        tx, shape = whole_company(self.tx), (self.documents, self.narrowings, *window[:2])

        def read(plan: Plan, **more: Any) -> Iterator[int]:
            return window.ids(tx, _page(*shape, plan), {**self.parameters, **more})

        selective = [each for each in self.narrowings if each.is_selective]
        is_served = all(each.is_served(window.sort) for each in selective)
        if is_served and len(selective) <= 1:
            return read("walk")
        if self._few is not None:
            return read("few", few=self._few)
        # PostgreSQL has statistics to choose by.
        if is_served or window.sort == self.own_order or tx.engine != "sqlite":
            return read("walk")
        if window.limit is not None:
            rows = PATIENCE * (window.offset + window.limit)
            if (reach := tx.scalar(_reach(*shape), **self.parameters, rows=rows)) is None:
                return read("walk")
            if len(ids := list(read("short walk", reach=reach))) == window.limit:
                return ids
        if (ids_to_sort := self._at_most(SORTED_MAX)) is not None:
            return read("few", few=ids_to_sort)
        return read("walk with a set")


def whole_company(tx: Tx) -> Tx:
    """For choosing ids only. A bounded look is not bounded if it skips other reps' rows."""
    if tx.rep_id is None:
        return tx
    return tx.remember(whole_company, lambda: Tx(tx.connection, tx.now, tx.company_id, tx.actor))


def has_more_rows(tx: Tx, table: Table, than: int) -> bool:
    return whole_company(tx).scalar(_one_after(table), skip=than) is not None


@cache
def _page(
    documents: Documents, narrowings: tuple[Narrowing, ...], sort: str, descending: bool, plan: Plan
) -> Query:
    table, keys = documents.table, (*documents.orders[sort], documents.table.c.id)
    ids = select(table.c.id).where(mine(table))
    for each in narrowings:
        is_indexed = plan != "few" and sort in each.in_order
        ids = ids.where(each.test if is_indexed else row_by_row(each.test))
        if sort == CUSTOMER_ORDER and each.of_customer is not None:
            ids = ids.where(row_by_row(each.of_customer))
    if plan == "few":
        ids = ids.where(among(table.c.id, "few"))
    elif plan == "walk with a set":
        first = next(n for n in narrowings if n.is_selective and not n.is_served(sort))
        ids = ids.where(
            row_by_row(first.by_set if first.ids is None else table.c.id.in_(first.ids))
        )
    elif plan == "short walk":
        reach = bindparam("reach", type_=keys[0].type)
        ids = ids.where(keys[0] >= reach if descending else keys[0] <= reach)
    if sort == CUSTOMER_ORDER:
        # Adding zero keeps a walk from looking customers up: it reads them first, in their order.
        owner = customers.c.id if plan == "few" else customers.c.id + 0
        ids = ids.where(mine(customers), table.c.customer_id == owner)
    return windowed(ids, *directed(keys, descending))


@cache
def _reach(
    documents: Documents, narrowings: tuple[Narrowing, ...], sort: str, descending: bool
) -> Query:
    """The order's first key, `rows` rows along the walk."""
    key, rows = (
        (*documents.orders[sort], documents.table.c.id)[0],
        bindparam("rows", type_=BigInteger),
    )
    walk = select(key).where(mine(key.table)).order_by(*directed([key], descending)).limit(1)
    if sort == CUSTOMER_ORDER:
        return Query(walk.offset(rows // _ROWS_PER_CUSTOMER))
    return Query(walk.where(*(n.test for n in narrowings if sort in n.in_order)).offset(rows))


@cache
def _over_all(
    statement: Any, table: Table, narrowings: tuple[Narrowing, ...], are_few: bool
) -> Query:
    if are_few:
        tests = (row_by_row(each.test) for each in narrowings)
        return Query(statement.where(mine(table), among(table.c.id, "few"), *tests))
    sets = (table.c.id.in_(n.ids) for n in narrowings if n.ids is not None and not n.in_order)
    return Query(statement.where(mine(table), *sets, *(each.test for each in narrowings)))


@cache
def _first(narrowing: Narrowing) -> Query:
    return Query(narrowing.ids.limit(bindparam("most")))


@cache
def _one_after(table: Table) -> Query:
    return Query(select(table.c.id).where(mine(table)).limit(1).offset(bindparam("skip")))


@cache
def _rows(table: Table) -> Query:
    of_customer = and_(mine(customers), customers.c.id == table.c.customer_id)
    rows = select(table, *NAMES).join_from(table, customers, of_customer)
    return Query(rows.where(mine(table), among(table.c.id, "ids")))
