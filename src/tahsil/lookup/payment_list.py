"""Money in and out, by any method, with the invoices that each payment paid."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import and_, bindparam, case, func, select

from tahsil.core.money import LIRA
from tahsil.core.text import fold
from tahsil.db.functions import among, contains, spelled, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.balances import OPEN_AMOUNT
from tahsil.ledger.tables import items, lines
from tahsil.lookup import filters
from tahsil.lookup.filters import HIGH, LOW, TYPED, Filter, Searchable
from tahsil.lookup.paging import BY_CUSTOMER, Narrowing, Selection, Window
from tahsil.payments.service import MONEY_IN
from tahsil.payments.tables import payments

_TURKISH_LETTERS = "İIıŞşĞğÜüÖöÇç"


def _folded(text: Any) -> Any:
    """An engine's `lower` may know only ASCII."""
    for letter in _TURKISH_LETTERS:
        text = func.replace(text, *spelled(letter, fold(letter)))
    return func.lower(text)


_row = payments.c
_is_foreign = _row.currency != spelled(LIRA)[0]
_PAYMENTS = Searchable(
    payments,
    orders={
        "id": (),
        "paid_on": (_row.paid_on,),
        "customer": (*BY_CUSTOMER, _row.paid_on),
        "amount": (_row.lira,),
    },
    day=_row.paid_on,
    amounts=(
        and_(_row.lira.between(LOW, HIGH), _row.paid_in == LIRA),
        and_(_is_foreign, _row.amount.between(LOW, HIGH)),
    ),
    numbers=(_row.receipt_number,),
    number_key=str.upper,
    inside=(
        and_(_row.reference != "", contains(_folded(_row.reference), _folded(TYPED))),
        and_(_row.receipt_number.is_not(None), contains(_row.receipt_number, func.upper(TYPED))),
    ),
)
_stands = _row.reversed_on.is_(None)
_unapplied = select(items.c.document_id).where(
    mine(items), items.c.settled_on.is_(None), items.c.role == Role.CREDIT.value
)
_BY_TAB = {
    "all": (),
    "unapplied": (
        Narrowing(_unapplied.where(items.c.document_id == _row.id).exists(), _unapplied),
    ),
    "refunds": (
        _PAYMENTS.rare(_row.kind.in_(spelled(kinds.REFUND, kinds.CHARGEBACK))),
        Narrowing(_stands),
    ),
    "reversed": (_PAYMENTS.rare(_row.reversed_on.is_not(None)),),
}
TABS = tuple(_BY_TAB)
_BY_METHOD = _PAYMENTS.indexed(_row.method == bindparam("method"), "paid_on")

_moved = case((_row.paid_in == _row.currency, _row.amount), else_=_row.lira)
_signed = case((~_stands, 0), (_row.kind.in_(MONEY_IN), _moved), else_=-_moved)
_SUMS = select(_row.paid_in, func.count().label("rows"), total(_signed).label("amount")).group_by(
    _row.paid_in
)
_CREDIT_LEFT = Query(
    select(items.c.document_id, -OPEN_AMOUNT).where(
        mine(items), among(items.c.document_id, "ids"), items.c.settled_on.is_(None)
    )
)
_sources = items.alias("sources")
_PAID = Query(
    select(
        _sources.c.document_id.label("payment_id"),
        items.c.document_id.label("invoice_id"),
        items.c.number,
        total(-lines.c.amount).label("amount"),
    )
    .where(
        mine(_sources, lines, items),
        among(_sources.c.document_id, "ids"),
        lines.c.source_id == _sources.c.id,
        items.c.id == lines.c.item_id,
    )
    .group_by(_sources.c.document_id, items.c.document_id, items.c.number)
    .having(func.sum(lines.c.amount) != 0)
    .order_by(items.c.document_id)
)


class Listed(NamedTuple):
    payment: Row  # with `customer_name` and `customer_code`
    paid: list[Row]  # `invoice_id`, `number` and `amount`
    credit: int

    @property
    def signed(self) -> int:
        """In the currency in which the money moved, and negative where it went out."""
        payment = self.payment
        amount: int = payment.amount if payment.paid_in == payment.currency else payment.lira
        return amount if payment.kind in MONEY_IN else -amount


class Totals(NamedTuple):
    """Money in less money out, by the currency in which it moved. Reversed rows do not count."""

    rows: int
    amount: dict[str, int]


def find(tx: Tx, chosen: Filter, method: str | None = None) -> Selection:
    own = *_BY_TAB[chosen.tab], *([_BY_METHOD] if method else [])
    return filters.selection(tx, _PAYMENTS, chosen, *own, method=method)


def listed(found: Selection, window: Window) -> Iterator[Listed]:
    for batch in found.batches(window):
        yield from with_allocations(found.tx, batch)


def latest(tx: Tx, chosen: Filter, most: int) -> Iterator[Listed]:
    return listed(find(tx, chosen), Window("paid_on", True, limit=most))


def with_allocations(tx: Tx, rows: list[Row]) -> list[Listed]:
    ids = [row.id for row in rows]
    paid, credit = defaultdict(list), defaultdict[int, int](int)
    for part in tx.all(_PAID, ids=ids):
        paid[part.payment_id].append(part)
    for id, amount in tx.all(_CREDIT_LEFT, ids=ids):
        credit[id] += amount
    return [Listed(row, paid[row.id], credit[row.id]) for row in rows]


def totals(found: Selection) -> Totals:
    sums = found.sums(_SUMS)
    return Totals(sum(row.rows for row in sums), {row.paid_in: row.amount for row in sums})
