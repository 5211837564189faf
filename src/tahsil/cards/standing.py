"""How checkouts stand, for the people who follow them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Select, Table, and_, bindparam, case, func, literal_column, or_, select, true

from tahsil.cards import refunds, returns
from tahsil.cards.tables import checkouts, conflicts, events, receipts
from tahsil.core.errors import NotFound
from tahsil.core.i18n import N_, _
from tahsil.core.text import fold, tidy
from tahsil.customers.tables import customers
from tahsil.db.functions import contains, row_by_row, total
from tahsil.db.paging import Pages
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.payments import service as payments

PAID = "paid"
STATES = {
    PAID: N_("Paid"),
    "open": N_("card|Waiting for the payer"),
    "held": N_("card|In fraud review"),
    "failed": N_("card|Failed"),
    "expired": N_("card|Abandoned"),
    "refused": N_("card|Could not start"),
}
RETURN_KINDS = {"refund": N_("entry|Refund"), "chargeback": N_("entry|Chargeback")}
SOURCES = {
    "webhook": N_("The provider's notification"),
    "return": N_("The payer's return"),
    "poll": N_("Asking the provider"),
}

_STATE = case((receipts.c.id.is_not(None), literal_column("'paid'")), else_=checkouts.c.state)
_shown = ("id", "description", "provider", "amount", "currency", "created_at")
_text = bindparam("text", type_=customers.c.name.type)
_typed = bindparam("typed", type_=checkouts.c.description.type)
_has_text = or_(
    contains(customers.c.search_text, _text),
    contains(func.lower(checkouts.c.description), func.lower(_typed)),
)
_TABS = {"paid": receipts.c.id.is_not(None), "unpaid": receipts.c.id.is_(None), "all": true()}
_EVENTS = Query(
    select(events)
    .where(
        mine(events),
        or_(events.c.checkout_id == bindparam("id"), events.c.charge_key == bindparam("charge")),
    )
    .order_by(events.c.received_at.desc())
)


def _attempts(tab: str, *columns: Any) -> Select[Any]:
    return (
        select(*columns)
        .outerjoin_from(checkouts, receipts, and_(mine(receipts), receipts.c.id == checkouts.c.id))
        .where(mine(checkouts), row_by_row(_TABS[tab]))
    )


def _with_customers(attempts: Select[Any], first: Table) -> Select[Any]:
    """`first` is read in the order of its index, so that a page stops at its last row."""
    if first is customers:
        owner = customers.c.id + literal_column("0") == checkouts.c.customer_id
        return attempts.join(customers, and_(mine(customers), owner))
    # As an outer join it comes last, so only the rows of the tab have their customer looked up.
    owner = customers.c.id == checkouts.c.customer_id
    return attempts.outerjoin(customers, and_(mine(customers), owner))


@cache
def _pages(tab: str, by_text: bool, first: Table) -> Pages:
    columns = *checkouts.c[_shown], *receipts.c["instalments", "fee", "card"]
    named = customers.c.name.label("customer"), _STATE.label("state")
    rows = _with_customers(_attempts(tab, *columns, *named), first)
    orders = {"customer": customers.c.sort_key, "amount": checkouts.c.amount}
    return Pages(rows.where(_has_text) if by_text else rows, checkouts.c.id, **orders)


@cache
def _totals(tab: str, by_text: bool) -> Query:
    sums = total(checkouts.c.amount).label("amount"), total(receipts.c.fee).label("fee")
    rows = _attempts(tab, checkouts.c.currency, func.count().label("rows"), *sums)
    if by_text:
        rows = _with_customers(rows, checkouts).where(_has_text)
    # The bound on the id makes SQLite read the table, and not another index and the table.
    return Query(rows.where(checkouts.c.id > 0).group_by(checkouts.c.currency))


@dataclass(frozen=True, slots=True)
class Search:
    """The attempts on one tab (paid, unpaid or all) whose customer or invoice holds `text`."""

    tx: Tx
    tab: str
    text: str

    def rows(self, order: str, descending: bool, skip: int, most: int | None) -> Iterable[Row]:
        pages = _pages(self.tab, bool(self.text), customers if order == "customer" else checkouts)
        return pages.read(self.tx, order, descending, skip, most, **self._texts())

    def has_more_than(self, count: int) -> bool:
        pages = _pages(self.tab, bool(self.text), checkouts)
        return pages.count(self.tx, count + 1, **self._texts()) > count

    def _texts(self) -> dict[str, str]:
        return {"text": fold(self.text), "typed": tidy(self.text)}

    def totals(self) -> tuple[int, dict[str, dict[str, int]]]:
        """Their number, and their amounts and fees by currency."""
        rows = self.tx.all(_totals(self.tab, bool(self.text)), **self._texts())
        sums = {name: {r.currency: getattr(r, name) for r in rows} for name in ("amount", "fee")}
        return sum(row.rows for row in rows), sums


@dataclass(frozen=True, slots=True)
class Standing:
    checkout: Row
    receipt: Row | None
    returns: list[Row]
    refundable: int
    events: list[Row]
    conflicts: list[Row]

    @property
    def state(self) -> str:
        return PAID if self.receipt else str(self.checkout.state)


def of(tx: Tx, checkout_id: int) -> Standing:
    checkout, receipt = tx.get(checkouts, checkout_id), tx.find(receipts, id=checkout_id)
    return Standing(
        checkout,
        receipt,
        returns.of_receipt(tx, receipt) if receipt else [],
        refunds.refundable(tx, receipt) if receipt else 0,
        tx.all(_EVENTS, id=checkout_id, charge=receipt and returns.charge_key(receipt)),
        tx.find_all(conflicts, checkout_id=checkout_id),
    )


def checkout_of_payment(tx: Tx, payment_id: int) -> int:
    """Of a card payment, or of a refund of one."""
    payment = payments.get(tx, payment_id)
    if receipt := tx.find(receipts, payment_key=payment.reference, provider=payment.detail):
        return int(receipt.id)
    raise NotFound(_("The record was not found."))


def return_label(row: Row) -> str:
    if row.kind == "chargeback":
        return _("card|Won back") if row.state == "failed" else _("card|Taken back")
    if row.state == "unknown":
        return _("Outcome unknown") if row.sent_at else _("card|Being sent")
    labels = {"pending": N_("card|At the provider"), "done": N_("card|Refunded")}
    return _(labels.get(row.state, STATES["failed"]))
