"""Bank lines and the review queue."""

import datetime
from decimal import Decimal
from functools import partial
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from tahsil.api.routing import Cursor, Limit, Page, after, page_of, route
from tahsil.banking import decisions, intake, queue, refreshing, wording
from tahsil.banking.lines import Action, proposals_of, version_of
from tahsil.banking.matching.values import Kind
from tahsil.banking.posting import Part
from tahsil.core.money import AMOUNT_MAX
from tahsil.core.text import tidy
from tahsil.customers import service as customers
from tahsil.db.ids import ID_MAX
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.statements.values import Entry
from tahsil.invoices import service as invoices
from tahsil.people.roles import Permission
from tahsil.serving import bank_queue
from tahsil.serving.calls import Call, parse_id

DECIDE = Permission.RECORD_PAYMENTS
LINES_MAX = 1000
Status = Literal["review", "applied", "parked", "other"]
Short = Annotated[str, Meta(max_length=200, pattern=r"^[^\x00]*$")]


class BankSuggestion(msgspec.Struct):
    """`action` is `pay`, `link` to recorded payments, `collect` cheques or `clear` card money."""

    action: Action
    customer: str | None
    invoices: list[str]
    targets: list[str]
    confidence: float
    reasons: list[str]


class BankLine(msgspec.Struct):
    """Once a line is decided, its one suggestion is what was done."""

    id: str
    account_id: str
    date: datetime.date
    amount: int
    currency: str
    description: str
    reference: str
    status: Status
    kind: Kind | None
    version: str
    suggestions: list[BankSuggestion]


def _shown(tx: Tx, rows: list[Row]) -> list[BankLine]:
    known = queue.customers_in(tx, rows)
    return [
        BankLine(
            str(row.id),
            str(row.account_id),
            row.booked_on,
            row.amount,
            row.currency,
            row.description,
            row.reference,
            row.status,
            row.kind,
            version_of(proposals),
            [
                BankSuggestion(
                    each.action,
                    known[each.customer_id].code if each.customer_id else None,
                    [share.number for share in each.shares],
                    [str(target.id) for target in each.targets],
                    each.confidence / 100,
                    [wording.in_words(reason, row.currency) for reason in each.reasons],
                )
                for each in proposals
            ],
        )
        for row in rows
        for proposals in [proposals_of(row)]
    ]


def _one(tx: Tx, id: str) -> BankLine:
    return _shown(tx, [queue.get(tx, parse_id(id))])[0]


@route("GET", "/bank/lines", Permission.READ_COMPANY)
async def every(
    call: Call, status: Status | None = None, cursor: Cursor = None, limit: Limit = 100
) -> Page[BankLine]:
    """List bank lines, in the order in which they came."""
    listed = partial(queue.following, after=after(cursor), most=limit + 1, status=status)
    await bank_queue.catch_up(call, listed)
    return page_of(await call.read(lambda tx: _shown(tx, listed(tx))), limit)


@route("GET", "/bank/lines/{id:str}", Permission.READ_COMPANY)
async def one(call: Call, id: str) -> BankLine:
    """Read a bank line with its suggestions."""
    await bank_queue.catch_up(call, lambda tx: [queue.get(tx, parse_id(id))])
    return await call.read(partial(_one, id=id))


class NewBankLine(msgspec.Struct, forbid_unknown_fields=True):
    """Money out is negative. `reference` is the bank's own, and tells equal transfers apart."""

    date: datetime.date
    amount: Annotated[int, Meta(ge=-AMOUNT_MAX, le=AMOUNT_MAX)]
    description: Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00]*$")]
    reference: Short = ""
    payer_name: Short = ""
    payer_iban: Short = ""
    payer_tax_id: Short = ""


class NewBankLines(msgspec.Struct, forbid_unknown_fields=True):
    """`account` is the IBAN, name or id of one of the company's bank accounts."""

    account: Short
    lines: Annotated[list[NewBankLine], Meta(min_length=1, max_length=LINES_MAX)]


class TakenBankLines(msgspec.Struct):
    duplicates: int
    lines: list[BankLine]


@route("POST", "/bank/lines", Permission.IMPORT)
def add(tx: Tx, data: NewBankLines) -> TakenBankLines:
    """Post bank lines.

    They are matched like a statement's. The answer lists the new ones; posting a line again
    adds nothing.
    """
    entries = [
        Entry(
            line.date,
            line.amount,
            tidy(line.description),
            reference=tidy(line.reference),
            payer_name=tidy(line.payer_name),
            payer_iban=line.payer_iban.replace(" ", "").upper(),
            payer_tax_id=line.payer_tax_id,
        )
        for line in data.lines
    ]
    fresh = intake.take_in(tx, data.account, entries).fresh
    rows = [queue.get(tx, line.id) for line in fresh]
    return TakenBankLines(len(entries) - len(rows), _shown(tx, rows))


class BankRate(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """`rate` is needed for foreign money on a day that has no rate."""

    rate: Decimal | None = None


class BankAcceptance(BankRate):
    suggestion: int = 0
    version: Short | None = None


@route("POST", "/bank/lines/{id:str}/accept", DECIDE)
def accept(tx: Tx, id: str, data: BankAcceptance) -> BankLine:
    """Accept one of a line's suggestions, counted from 0.

    409 if the line is decided already, or if its suggestions are no longer those of `version`.
    """
    decisions.accept(tx, parse_id(id), data.suggestion, version=data.version, rate=data.rate)
    return _one(tx, id)


class BankPart(msgspec.Struct, forbid_unknown_fields=True):
    customer: Short
    amount: Annotated[int, Meta(gt=0, le=AMOUNT_MAX)]
    invoice: Short | None = None


class BankParts(BankRate):
    parts: Annotated[list[BankPart], Meta(min_length=1, max_length=decisions.PARTS_MAX)]


@route("POST", "/bank/lines/{id:str}/assign", DECIDE)
def assign(tx: Tx, id: str, data: BankParts) -> BankLine:
    """Split a line between customers and invoices. A part without an invoice becomes credit."""
    parts = []
    for part in data.parts:
        customer_id = customers.by_code(tx, part.customer).id
        invoice_id = invoices.by_number(tx, part.invoice, customer_id).id if part.invoice else None
        parts.append(Part(customer_id, part.amount, invoice_id))
    decisions.assign(tx, parse_id(id), parts, data.rate)
    return _one(tx, id)


class BankLink(msgspec.Struct, forbid_unknown_fields=True):
    payments: Annotated[list[str], Meta(min_length=1, max_length=decisions.PARTS_MAX)]


@route("POST", "/bank/lines/{id:str}/link", DECIDE)
def link(tx: Tx, id: str, data: BankLink) -> BankLine:
    """Link a line to payments that are recorded already. Nothing is posted."""
    decisions.link(tx, parse_id(id), [parse_id(each, "payments") for each in data.payments])
    return _one(tx, id)


@route("POST", "/bank/lines/{id:str}/park", DECIDE)
def park(tx: Tx, id: str, data: BankRate) -> BankLine:
    """Park a line as money from an unknown sender."""
    decisions.park(tx, parse_id(id), data.rate)
    return _one(tx, id)


class BankAside(msgspec.Struct, forbid_unknown_fields=True):
    kind: Kind = Kind.OTHER


@route("POST", "/bank/lines/{id:str}/set-aside", DECIDE)
def set_aside(tx: Tx, id: str, data: BankAside) -> BankLine:
    """Set a line aside as not a customer's payment."""
    decisions.set_aside(tx, parse_id(id), data.kind)
    return _one(tx, id)


@route("POST", "/bank/lines/{id:str}/undo", DECIDE)
def undo(tx: Tx, id: str) -> BankLine:
    """Undo whatever was decided about a line, and put it back in the queue."""
    decisions.undo(tx, parse_id(id))
    refreshing.catch_up_on(tx, lambda tx: [queue.get(tx, parse_id(id))])
    return _one(tx, id)


class AcceptedBankLines(msgspec.Struct):
    accepted: list[str]


@route("POST", "/bank/accept-sure", DECIDE)
async def accept_sure(call: Call) -> AcceptedBankLines:
    """Accept every line whose best suggestion has a confidence of 0.9 or more."""
    return AcceptedBankLines([str(id) for id in await bank_queue.accept_sure(call, ID_MAX)])
