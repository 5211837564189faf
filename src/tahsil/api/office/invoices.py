"""Invoices and drafts in JSON."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta, Struct

from tahsil.core.invoice_lines import Line
from tahsil.core.money import LIRA
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices import drafts, events, service, standing
from tahsil.invoices.document import PrintedLine, VatShare
from tahsil.ledger import balances
from tahsil.ledger.accounts import Role


class NewLine(Struct, forbid_unknown_fields=True):
    description: str
    unit_price: Annotated[Decimal, Meta(description="In whole currency units, such as 87.45.")]
    vat_rate: Decimal
    quantity: Decimal = Decimal(1)
    unit: str = "C62"
    discount_rate: Decimal = Decimal(0)
    withholding_code: str = ""
    exemption_code: str = ""


class NewInvoice(Struct, forbid_unknown_fields=True, kw_only=True):
    customer: Annotated[str, Meta(description="The customer's code.")]
    lines: list[NewLine]
    kind: Literal["invoice", "credit_note"] = "invoice"
    issued_on: date | None = None
    due_on: date | None = None
    instalment_count: int = 1
    currency: str = LIRA
    rate: Decimal | None = None
    number: Annotated[str, Meta(description="Only of a document issued elsewhere.")] = ""
    original: Annotated[str, Meta(description="The number that a credit note reduces.")] = ""
    is_discount: bool = False
    note: str = ""


class ChangedDraft(NewInvoice, kw_only=True):
    version: int


class Draft(Struct):
    id: str
    version: int
    payable: int
    content: NewInvoice


class Invoice(Struct):
    id: str
    customer: str
    state: str
    open: int
    due_on: date
    kind: str
    number: str
    legal_number: str | None
    ettn: str | None
    issued_on: date
    currency: str
    rate: Decimal | None
    payable: int
    vat: int
    withheld: int
    note: str


class Instalment(Struct):
    id: str
    due_on: date
    open: int


class Entry(Struct):
    """A journal entry that touched the invoice. A negative amount lowered it."""

    id: str
    kind: str
    booked_on: date
    amount: int
    is_reversed: bool


class Event(Struct):
    kind: str
    at: datetime
    detail: str


class InvoiceInFull(Invoice):
    lines: list[PrintedLine]
    vat_shares: list[VatShare]
    instalments: list[Instalment]
    entries: list[Entry]
    events: list[Event]


def draft_from(tx: Tx, body: NewInvoice) -> drafts.Draft:
    customer = customers.by_code(tx, body.customer)
    return drafts.Draft(
        customer_id=customer.id,
        issued_on=body.issued_on or tx.today,
        lines=[
            Line(**{f: getattr(line, f) for f in line.__struct_fields__}) for line in body.lines
        ],
        original_id=service.by_number(tx, body.original, customer.id).id if body.original else None,
        account=drafts.account_for(body.kind, body.is_discount),
        **{name: getattr(body, name) for name in _AS_THEY_ARE},
    )


_AS_THEY_ARE = ("kind", "due_on", "instalment_count", "currency", "rate", "number", "note")


def draft_of(tx: Tx, row: Row) -> Draft:
    draft = drafts.content(row)
    content = NewInvoice(
        customer=customers.get(tx, row.customer_id).code,
        issued_on=draft.issued_on,
        lines=[
            NewLine(**{f: getattr(x, f) for f in NewLine.__struct_fields__}) for x in draft.lines
        ],
        original=service.get(tx, draft.original_id).number if draft.original_id else "",
        is_discount=draft.account == Role.DISCOUNTS,
        **{name: getattr(draft, name) for name in _AS_THEY_ARE},
    )
    return Draft(str(row.id), row.version, row.payable, content)


def invoice_of(row: Row, customer_code: str, stands: standing.Standing) -> Invoice:
    stored = {name: getattr(row, name) for name in Invoice.__struct_fields__[5:]}
    return Invoice(str(row.id), customer_code, stands.state, stands.open, stands.due_on, **stored)


def in_full(tx: Tx, id: int) -> InvoiceInFull:
    row = service.get(tx, id)
    short = invoice_of(row, customers.get(tx, row.customer_id).code, standing.of(tx, [row])[id])
    parts = [item for item in balances.of_documents(tx, [id]) if item.amount]
    return InvoiceInFull(
        **{name: getattr(short, name) for name in short.__struct_fields__},
        lines=service.lines_of(tx, id),
        vat_shares=service.vat_shares(row),
        instalments=[Instalment(str(item.id), item.due_on, item.amount) for item in parts],
        entries=[
            Entry(str(move.id), move.kind, move.booked_on, move.amount, bool(move.is_reversed))
            for move in standing.moves(tx, id)
        ],
        events=[Event(event.kind, event.at, event.detail) for event in events.of(tx, id)],
    )
