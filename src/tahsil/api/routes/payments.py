"""Money in and out, and corrections to what it pays."""

from datetime import date
from typing import Any, Literal

from litestar import Response
from msgspec import Struct

from tahsil.api.office import payments as shapes
from tahsil.api.office.lists import filter_of
from tahsil.api.office.payments import Allocation, Movement, NewPayment, Numbers, Payment, Preview
from tahsil.api.routing import Created, Cursor, Limit, Page, page_of, route
from tahsil.banking import overview as bank
from tahsil.companies import bank_accounts
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.lookup import payment_list
from tahsil.lookup.paging import Window
from tahsil.payments import by_hand, corrections, service, sharing
from tahsil.people.roles import Permission
from tahsil.serving.downloads import download

RECORD, MANAGE = Permission.RECORD_PAYMENTS, Permission.MANAGE


class Reallocation(Struct, forbid_unknown_fields=True):
    invoices: Numbers


class Reallocated(Struct):
    correction_id: str | None


class Reversal(Struct, forbid_unknown_fields=True):
    reason: str = ""


class BankAccount(Struct):
    id: str
    name: str
    number: str
    currency: str


@route("GET", "/bank-accounts", Permission.READ_COMPANY)
def every_bank_account(tx: Tx) -> list[BankAccount]:
    """List the company's bank accounts, which a transfer or a cheque may name."""
    accounts = bank_accounts.every(tx)
    return [BankAccount(str(row.id), row.name, row.number, row.currency) for row in accounts]


@route("POST", "/payments", RECORD, moves_money=True, status=201)
def record(tx: Tx, data: NewPayment) -> Created:
    """Record a payment.

    It pays the invoices that it names, and the excess becomes credit. Naming none, it pays the
    oldest due first. A foreign amount takes `rate`, or else the rate stored for its day.
    Cash or a transfer like one that a bank line has posted gives 409, unless `is_other_money`.
    """
    customer_id = customers.by_code(tx, data.customer).id
    choice = shapes.choice_from(tx, customer_id, data.invoices)
    typed = shapes.typed_from(data)
    if not data.is_other_money:
        bank.require_not_posted(tx, customer_id, typed)
    id = by_hand.record(tx, customer_id, typed, choice, advance=data.advance)
    return Created(str(id))


@route("POST", "/payments/preview", RECORD)
def preview(tx: Tx, data: NewPayment) -> Preview:
    """See what a payment would pay, without recording it."""
    customer_id = customers.by_code(tx, data.customer).id
    choice = shapes.choice_from(tx, customer_id, data.invoices)
    money, plan, credit, warnings = by_hand.preview(
        tx, customer_id, shapes.typed_from(data), choice, advance=data.advance
    )
    paid = [Allocation(item.number, part) for item, part in plan]
    return Preview(money.currency, paid, credit, warnings)


@route("GET", "/payments", Permission.READ)
def every(
    tx: Tx,
    status: Literal["all", "unapplied", "refunds", "reversed"] = "all",
    customer: str = "",
    method: Literal["cash", "transfer", "pos", "card", "cheque", "note"] | None = None,
    q: str = "",
    anywhere: bool = False,
    start: date | None = None,
    end: date | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Payment]:
    """List payments and refunds by every method.

    `q` searches customers, amounts, receipt numbers and references. In a book of over 20,000
    invoices it looks at references only with `anywhere`, which takes longer.
    """
    chosen = filter_of(tx, status, q, customer, start, end, cursor, anywhere)
    found = payment_list.listed(
        payment_list.find(tx, chosen, method), Window("id", limit=limit + 1)
    )
    return page_of([shapes.payment_of(each, each.payment.customer_code) for each in found], limit)


@route("GET", "/payments/{id:int}", Permission.READ)
def one(tx: Tx, id: int) -> Payment:
    """Read a payment with what it pays."""
    [listed] = payment_list.with_allocations(tx, [service.get(tx, id)])
    return shapes.payment_of(listed, customers.get(tx, listed.payment.customer_id).code)


@route("GET", "/payments/{id:int}/pdf", Permission.READ)
def pdf(tx: Tx, id: int) -> Response[Any]:
    """Print a receipt."""
    from tahsil.printouts import receipt

    return download("receipt.pdf", "application/pdf", receipt.pdf(tx, id))


@route("POST", "/payments/{id:int}/reverse", RECORD, moves_money=True)
def reverse(tx: Tx, id: int, data: Reversal) -> Payment:
    """Reverse a payment, refund or recovery that was recorded by mistake."""
    by_hand.reverse(tx, id, corrections.checked_reason(data.reason))
    return one(tx, id)


@route("POST", "/payments/{id:int}/reallocate", RECORD, moves_money=True)
def reallocate(tx: Tx, id: int, data: Reallocation) -> Reallocated:
    """Make a payment or credit note pay other invoices. With none, it all becomes credit."""
    customer_id = sharing.document(tx, id).customer_id
    entry_id = by_hand.reallocate(tx, id, shapes.choice_from(tx, customer_id, data.invoices) or ())
    return Reallocated(str(entry_id) if entry_id else None)


@route("POST", "/payments/{id:int}/refund", MANAGE, moves_money=True, status=201)
def refund(tx: Tx, id: int, data: Movement) -> Created:
    """Give back part of a payment, or what is unused of a credit note."""
    return Created(str(by_hand.refund(tx, id, shapes.typed_from(data))))


@route("POST", "/payments/{id:int}/round-off", RECORD, moves_money=True, status=201)
def round_off(tx: Tx, id: int) -> Created:
    """Clear the last few kuruş of a payment or of an invoice. Gives the correction's id."""
    return Created(str(corrections.round_off(tx, id)))


@route("POST", "/corrections/{id:int}/recover", RECORD, moves_money=True, status=201)
def recover(tx: Tx, id: int, data: shapes.MoneyIn) -> Created:
    """Record money that came after a write-off."""
    typed = shapes.typed_from(data)
    recovery = service.get(tx, by_hand.recover(tx, id, typed))
    if not data.is_other_money:  # a refusal takes the recovery back with it
        bank.require_not_posted(tx, recovery.customer_id, typed)
    return Created(str(recovery.id))


@route("POST", "/corrections/{id:int}/reverse", MANAGE, moves_money=True, status=201)
def reverse_correction(tx: Tx, id: int) -> Created:
    """Reverse a write-off, rounding, due date, reallocation or application of credit."""
    return Created(str(corrections.reverse(tx, id)))
