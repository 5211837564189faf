"""Customers with what they owe. A balance is kept for each currency, and is never added across."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from sqlalchemy import Date, and_, bindparam, case, func, or_, select, tuple_

from tahsil.customers.tables import customers
from tahsil.db.functions import among, count_up_to, row_by_row, total
from tahsil.db.ids import ID_MAX
from tahsil.db.paging import batched, directed, windowed
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items, lines
from tahsil.lookup import customer_search, paging
from tahsil.lookup.paging import BY_CUSTOMER, Window
from tahsil.payments.service import MONEY_IN
from tahsil.payments.tables import payments

_is_credit = items.c.role == Role.CREDIT.value
_is_overdue = and_(~_is_credit, items.c.due_on < bindparam("today", type_=Date))
_open = select(items.c.customer_id).where(mine(items), items.c.settled_on.is_(None))
_open_lines = _open.where(mine(lines), lines.c.item_id == items.c.id)
_is_theirs = items.c.customer_id == customers.c.id
_overdue = total(case((_is_overdue, lines.c.amount))).label("overdue")
_BALANCES = Query(
    _open_lines.add_columns(
        items.c.currency,
        total(lines.c.amount).label("amount"),
        total(lines.c.lira).label("lira"),
        _overdue,
        total(case((_is_credit, -lines.c.amount))).label("credit"),
        func.min(case((_is_overdue, items.c.due_on))).label("oldest_due_on"),
    )
    .where(among(items.c.customer_id, "ids"))
    .group_by(items.c.customer_id, items.c.currency)
)
_by_customer = _open_lines.add_columns(total(lines.c.lira)).group_by(items.c.customer_id)
# Each begins with a customer's id and the book value to sort by. The totals have both.
_SUMS = {
    "balance": _by_customer,
    "overdue": _by_customer.where(_is_overdue),
    "totals": _by_customer.add_columns(
        total(case((_is_overdue, lines.c.lira))), items.c.currency, total(lines.c.amount), _overdue
    ).group_by(items.c.currency),
}


def _has_open(*conditions: Any) -> Any:
    return _open.where(_is_theirs, *conditions).correlate(customers).exists()


_owes_in_a_currency = (
    _open_lines.with_only_columns(items.c.currency)
    .where(_is_theirs)
    .group_by(items.c.currency)
    .having(func.sum(lines.c.amount) > 0)
    .correlate(customers)
    .exists()
)
_BY_TAB = {
    "all": (),
    # Only where there is credit too need anything be summed.
    "owing": (_has_open(~_is_credit), or_(~_has_open(_is_credit), _owes_in_a_currency)),
    "overdue": (_has_open(_is_overdue),),
    "credit": (customers.c.id.in_(_open.where(_is_credit).correlate(None)),),
}


def _money_in(table: Any, customer_id: Any) -> Any:
    counts = table.c.kind.in_(MONEY_IN), table.c.reversed_on.is_(None)
    return select(table.c.paid_on).where(mine(table), table.c.customer_id == customer_id, *counts)


_their_payments = _money_in(payments, customers.c.id)
_last_paid_on = _their_payments.order_by(payments.c.paid_on.desc()).limit(1).scalar_subquery()
_DETAILS = Query(
    select(customers, _last_paid_on.label("last_paid_on")).where(
        mine(customers), among(customers.c.id, "ids")
    )
)
_ORDERS = {"id": (customers.c.id,), "name": BY_CUSTOMER, "code": (customers.c.code_key,)}


@dataclass(slots=True)
class Account:
    """By currency, but for `lira`, which is the book value of it all."""

    balance: dict[str, int] = field(default_factory=dict)
    overdue: dict[str, int] = field(default_factory=dict)
    credit: dict[str, int] = field(default_factory=dict)
    lira: int = 0
    oldest_due_on: date | None = None


class Listed(NamedTuple):
    customer: Row  # with `last_paid_on`
    account: Account


class Totals(NamedTuple):
    rows: int
    balance: dict[str, int]
    overdue: dict[str, int]


class _Shape(NamedTuple):
    """What decides a statement's text. Everything else is a parameter."""

    tab: str
    are_listed: bool
    word_count: int
    for_rep: bool
    has_cursor: bool


@dataclass(frozen=True)
class Found:
    tx: Tx
    shape: _Shape
    parameters: dict[str, Any]
    # Book values by sort and customer, so that a page with totals reads the open items once.
    _figures: dict[str, dict[int, int]] = field(default_factory=dict)

    @cached_property
    def is_long(self) -> bool:
        query = _count(self.shape, paging.FEW_ROWS + 1)
        return bool(self.tx.scalar(query, **self.parameters) > paging.FEW_ROWS)

    @cached_property
    def _by_name(self) -> list[int]:
        query = _page(self.shape, "name", False)
        return [id for (id,) in self.tx.all(query, most=ID_MAX, skip=0, **self.parameters)]

    def _summed(self, what: str) -> list[Row]:
        shape, today = self.shape, self.tx.today
        if shape.are_listed or shape.word_count or shape.for_rep or shape.tab == "credit":
            return self.tx.all(_sums(what, of_some=True), ids=self._by_name, today=today)
        wanted, rows = set(self._by_name), self.tx.all(_sums(what, of_some=False), today=today)
        return [row for row in rows if row[0] in wanted]

    def _ranked(self, sort: str, descending: bool) -> list[int]:
        figures = defaultdict(int, self._figures.get(sort) or self._summed(sort))
        return sorted(self._by_name, key=figures.__getitem__, reverse=descending)

    def ids(self, window: Window) -> Iterator[int]:
        if window.sort in ("balance", "overdue"):
            end = window.limit and window.offset + window.limit
            return islice(self._ranked(window.sort, window.descending), window.offset, end)
        if window[:2] == ("last_payment", True) and window.limit and self.is_long:
            end = window.offset + window.limit
            start = window._replace(offset=0, limit=end)
            parts = _latest_payers_first(self.shape)
            ids = chain.from_iterable(start.ids(self.tx, part, self.parameters) for part in parts)
            return islice(ids, window.offset, end)
        return window.ids(self.tx, _page(self.shape, *window[:2]), self.parameters)

    def totals(self) -> Totals:
        balance, overdue = defaultdict[str, int](int), defaultdict[str, int](int)
        by_balance, by_overdue = defaultdict[int, int](int), defaultdict[int, int](int)
        for id, lira, overdue_lira, currency, amount, overdue_amount in self._summed("totals"):
            balance[currency] += amount
            overdue[currency] += overdue_amount
            by_balance[id] += lira
            by_overdue[id] += overdue_lira
        self._figures.update(balance=by_balance, overdue=by_overdue)
        return Totals(len(self._by_name), _without_zeros(balance), _without_zeros(overdue))


def _without_zeros(amounts: dict[str, int]) -> dict[str, int]:
    return {currency: amount for currency, amount in amounts.items() if amount}


def find(tx: Tx, text: str = "", tab: str = "all", after_id: int = 0) -> Found:
    """Those with every word of `text` in their name, code or tax number, but no merged record."""
    ids, patterns = customer_search.find(tx, text) if text.strip() else (None, {})
    word_count = len(patterns) if ids is None else 0
    shape = _Shape(tab, ids is not None, word_count, tx.rep_id is not None, bool(after_id))
    facts = {"customer_ids": ids, "rep_id": tx.rep_id, "after_id": after_id, "today": tx.today}
    return Found(tx, shape, facts | patterns)


def matching(tx: Tx, text: str, most: int | None = None) -> list[int]:
    """In Turkish alphabetical order."""
    return list(find(tx, text).ids(Window("name", limit=most)))


def listed(tx: Tx, ids: Iterable[int]) -> Iterator[Listed]:
    for batch in batched(ids):
        accounts = _accounts(tx.all(_BALANCES, ids=batch, today=tx.today))
        yield from (Listed(row, accounts[row.id]) for row in named(tx, batch))


def named(tx: Tx, ids: list[int]) -> list[Row]:
    details = {row.id: row for row in tx.all(_DETAILS, ids=ids)}
    return [details[id] for id in ids]


def _matching(shape: _Shape) -> Any:
    conditions = [*customer_search.has_words(shape.word_count), *_BY_TAB[shape.tab]]
    if shape.are_listed:
        conditions.append(among(customers.c.id, "customer_ids"))
    elif shape.for_rep:
        conditions.append(customers.c.rep_id == bindparam("rep_id"))
    if shape.has_cursor:
        conditions.append(customers.c.id > bindparam("after_id"))
    is_kept = row_by_row(customers.c.merged_into_id.is_(None))
    return select(customers.c.id).where(mine(customers), is_kept, *conditions)


@cache
def _page(shape: _Shape, sort: str, descending: bool) -> Query:
    if sort in _ORDERS:
        return windowed(_matching(shape), *directed(_ORDERS[sort], descending))
    last_paid_on = func.coalesce(_last_paid_on, date.min)
    return windowed(_matching(shape), *directed([last_paid_on], descending), *BY_CUSTOMER)


@cache
def _latest_payers_first(shape: _Shape) -> tuple[Query, Query]:
    """A walk back along the payments that finds each one's last; then those who never paid."""
    last, later = payments.alias("last_payments"), payments.alias("later_payments")
    is_later = tuple_(later.c.paid_on, later.c.id) > tuple_(last.c.paid_on, last.c.id)
    paid = select(last.c.customer_id).where(
        mine(last),
        last.c.kind.in_(MONEY_IN),
        last.c.reversed_on.is_(None),
        _matching(shape).where(customers.c.id == last.c.customer_id).exists(),
        ~_money_in(later, last.c.customer_id).where(is_later).exists(),
    )
    never = _matching(shape).where(~_their_payments.exists())
    return windowed(paid, last.c.paid_on.desc(), last.c.id.desc()), windowed(never, *BY_CUSTOMER)


@cache
def _count(shape: _Shape, most: int) -> Query:
    return Query(count_up_to(_matching(shape), most))


@cache
def _sums(what: str, *, of_some: bool) -> Query:
    return Query(_SUMS[what].where(among(items.c.customer_id, "ids")) if of_some else _SUMS[what])


def _accounts(rows: list[Row]) -> dict[int, Account]:
    accounts: dict[int, Account] = defaultdict(Account)
    for customer_id, currency, amount, lira, overdue, credit, due_on in rows:
        account = accounts[customer_id]
        account.lira += lira
        if amount:
            account.balance[currency] = amount
        if credit:
            account.credit[currency] = credit
        if overdue:
            account.overdue[currency] = overdue
            account.oldest_due_on = min(account.oldest_due_on or due_on, due_on)
    return accounts
