"""Reading the lines for a screen or the API."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import date
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, or_, select

from tahsil.banking.lines import REVIEW, STATUSES, SURE_PERCENT, proposals_of
from tahsil.banking.tables import bank_lines
from tahsil.core.days import FIRST_DAY, LAST_DAY
from tahsil.core.errors import Refusal
from tahsil.core.spelling import parse_amount
from tahsil.core.text import fold
from tahsil.customers.tables import customers
from tahsil.db.functions import among, contains, total
from tahsil.db.ids import ID_MAX
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

PAGE_SIZE = 20
_line = bank_lines.c
# Takes the parameters that `searching` gives.
FOUND: ColumnElement[bool] = or_(
    contains(_line.search_text, bindparam("words", type_=_line.search_text.type)),
    func.abs(_line.amount) == bindparam("sum", type_=_line.amount.type),
)
_CUSTOMERS = Query(
    select(customers.c.id, customers.c.code, customers.c.name).where(
        mine(customers), among(customers.c.id, "ids")
    )
)
_FOLLOWING = Query(
    select(bank_lines)
    .where(mine(bank_lines), _line.id > bindparam("after"), among(_line.status, "statuses"))
    .order_by(_line.id)
    .limit(bindparam("most"))
)
_NEWEST = Query(select(func.max(_line.id)).where(mine(bank_lines)))


def searching(text: str) -> dict[str, Any]:
    try:
        amount = abs(parse_amount(text))
    except Refusal:
        amount = 0
    return {"words": fold(text), "sum": amount}


@cache
def _page(only_doubtful: bool, is_search: bool) -> Query:
    statement = select(bank_lines).where(mine(bank_lines), _line.status == bindparam("status"))
    statement = statement.where(_line.confidence < SURE_PERCENT) if only_doubtful else statement
    statement = statement.where(FOUND) if is_search else statement
    ordered = statement.order_by(_line.booked_on, _line.id)
    return Query(ordered.limit(bindparam("most")).offset(bindparam("skip")))


def first_lines(
    tx: Tx,
    status: str = REVIEW,
    *,
    skip: int = 0,
    most: int = PAGE_SIZE,
    only_doubtful: bool = False,
    search: str = "",
) -> list[Row]:
    """Oldest first."""
    query = _page(only_doubtful, bool(search))
    return tx.all(query, status=status, skip=skip, most=most, **searching(search))


def get(tx: Tx, id: int) -> Row:
    return tx.get(bank_lines, id)


def newest_id(tx: Tx) -> int:
    return tx.scalar(_NEWEST) or 0


def customers_in(tx: Tx, lines: Iterable[Row]) -> dict[int, Row]:
    """Everyone whom these lines' suggestions name."""
    proposals = [proposal for line in lines for proposal in proposals_of(line)]
    ids = {proposal.customer_id for proposal in proposals if proposal.customer_id}
    ids |= {share.customer_id for proposal in proposals for share in proposal.shares}
    return customers_among(tx, ids)


def customers_among(tx: Tx, ids: Iterable[int]) -> dict[int, Row]:
    return {row.id: row for row in tx.all(_CUSTOMERS, ids=ids)}


SORTS = {"booked_on": _line.booked_on, "amount": _line.amount, "description": _line.search_text}


def _filtered(statement: Any, has_kind: bool, is_search: bool) -> Any:
    statement = statement.where(
        mine(bank_lines),
        _line.status == bindparam("status"),
        _line.booked_on.between(bindparam("first"), bindparam("last")),
    )
    statement = statement.where(_line.kind == bindparam("kind")) if has_kind else statement
    return statement.where(FOUND) if is_search else statement


@cache
def _listed(sort: str, descending: bool, has_kind: bool, is_search: bool) -> Query:
    joined = bank_lines.outerjoin(
        customers, mine(customers) & (customers.c.id == _line.customer_id)
    )
    statement = select(bank_lines, customers.c.name.label("customer_name")).select_from(joined)
    order = [column.desc() if descending else column for column in (SORTS[sort], _line.id)]
    ordered = _filtered(statement, has_kind, is_search).order_by(*order)
    return Query(ordered.limit(bindparam("most")).offset(bindparam("skip")))


@cache
def _totals(has_kind: bool, is_search: bool) -> Query:
    statement = select(
        _line.currency, func.count().label("lines"), total(_line.amount).label("sum")
    )
    return Query(_filtered(statement, has_kind, is_search).group_by(_line.currency))


@dataclass(frozen=True, slots=True)
class Selection:
    """The lines of one status, narrowed as a person asked."""

    status: str
    kind: str | None = None
    search: str = ""
    first: date = FIRST_DAY
    last: date = LAST_DAY

    def rows(
        self, tx: Tx, sort: str, descending: bool, skip: int, most: int | None
    ) -> Iterator[Row]:
        query = _listed(sort, descending, bool(self.kind), bool(self.search))
        return tx.stream(query, skip=skip, most=most or ID_MAX, **self._parameters())

    def totals(self, tx: Tx) -> tuple[int, dict[str, int]]:
        """How many there are, and their sum in each currency."""
        rows = tx.all(_totals(bool(self.kind), bool(self.search)), **self._parameters())
        return sum(row.lines for row in rows), {row.currency: row.sum for row in rows}

    def _parameters(self) -> dict[str, Any]:
        return asdict(self) | searching(self.search)


def following(tx: Tx, after: int, most: int, status: str | None) -> list[Row]:
    """In the order of their ids."""
    return tx.all(_FOLLOWING, after=after, most=most, statuses=[status] if status else STATUSES)
