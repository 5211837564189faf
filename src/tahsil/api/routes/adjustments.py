from datetime import date
from decimal import Decimal
from itertools import islice

import msgspec

from tahsil.adjustments import doubtful, late_charges, late_rates, lateness, merging, transfers
from tahsil.api.routing import Created, Cursor, Limit, Page, after, page_of, route
from tahsil.core.days import FIRST_DAY, require_plausible
from tahsil.core.money import LIRA
from tahsil.customers import batches
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.people.roles import Permission
from tahsil.serving.calls import parse_id


class Body(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    day: date | None = msgspec.field(default=None, name="date")


class LateRate(msgspec.Struct, forbid_unknown_fields=True):
    since: date
    percent: Decimal
    currency: str = LIRA
    customer: str | None = None


class StoredLateRate(LateRate, kw_only=True):
    id: str


class DecidedLateCharge(msgspec.Struct):
    id: str
    customer: str
    currency: str
    through: date
    interest: int
    invoice: str | None  # null: waived


class InterestSlice(msgspec.Struct):
    invoice: str
    principal: int
    start: date
    end: date
    days: int
    percent: Decimal
    interest: int


class LateChargeProposal(msgspec.Struct):
    customer: str
    currency: str
    through: date
    interest: int
    slices: list[InterestSlice]


class LateChargeDecision(Body):
    customer: str
    through: date
    interest: int
    currency: str = LIRA
    since: date = FIRST_DAY
    waive: bool = False
    number: str = ""
    vat_rate: Decimal | None = None
    rate: Decimal | None = None


class DoubtfulDebt(msgspec.Struct):
    id: str
    customer_code: str = msgspec.field(name="customer")
    number: str = msgspec.field(name="invoice")
    moved_on: date | None = None
    reason: str = ""
    evidence: str = ""
    currency: str = LIRA
    amount: int = 0
    provision: int = 0


class Provision(Body):
    is_provided_for: bool = True
    secured: int = 0


class DoubtfulMove(Provision, kw_only=True):
    invoices: list[str]
    reason: str
    evidence: str = ""


class FinalLoss(Body):
    evidence: str
    amount: int | None = None
    deductible: bool = True


class NewTransfer(Body):
    kind: transfers.Kind
    customer: str
    amount: int
    to_customer: str | None = None
    currency: str = LIRA
    invoices: list[str] = []
    note: str = ""


class Transfer(msgspec.Struct):
    id: str
    number: str
    kind: transfers.Kind
    customer: str
    to_customer: str | None
    currency: str
    amount: int
    booked_on: date
    reversed_on: date | None


class Merge(msgspec.Struct, forbid_unknown_fields=True):
    duplicate: str
    into: str
    despite_tax_ids: bool = False


def _id_of(tx: Tx, code: str | None) -> int | None:
    return None if code is None else customers.by_code(tx, code).id


def _debt(row: Row) -> DoubtfulDebt:
    facts = row.moved_on, row.reason, row.evidence, row.currency, row.amount, row.provision
    return DoubtfulDebt(str(row.id), row.customer_code, row.number, *facts)


@route("GET", "/late-rates", Permission.READ_COMPANY)
def rates(tx: Tx) -> list[StoredLateRate]:
    """List the yearly rates of vade farkı."""
    rows = late_rates.every(tx)
    named = batches.by_id(tx, [row.agreed_with_id for row in rows if row.agreed_with_id])
    return [
        StoredLateRate(
            row.since,
            row.percent,
            row.currency,
            row.agreed_with_id and named[row.agreed_with_id].code,
            id=str(row.id),
        )
        for row in rows
    ]


@route("PUT", "/late-rates", Permission.MANAGE)
def set_rate(tx: Tx, data: LateRate) -> list[StoredLateRate]:
    """Set the yearly rate from a day on, for everyone or for one customer."""
    late_rates.set_rate(tx, data.since, data.percent, data.currency, _id_of(tx, data.customer))
    return rates(tx)


@route("DELETE", "/late-rates/{id:str}", Permission.MANAGE, status=204)
def remove_rate(tx: Tx, id: str) -> None:
    """Remove a yearly rate. What was invoiced at it stays."""
    late_rates.remove(tx, parse_id(id))


@route("GET", "/late-charges", Permission.READ_COMPANY)
def proposals(
    tx: Tx,
    through: date | None = None,
    since: date = FIRST_DAY,
    customer: str | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[LateChargeProposal]:
    """Propose vade farkı, slice by slice, over the invoices unpaid on or after `since`.

    By name. `limit` counts customers, and each has one proposal for each currency.
    """
    require_plausible(through := through or tx.today, "through")
    chosen = (
        [[customers.by_code(tx, customer)]]
        if customer
        else batches.in_name_order(tx, after(cursor))
    )
    found = list(islice(lateness.proposals_to(tx, through, since, chosen), limit + 1))
    items = [
        LateChargeProposal(
            debtor.code, each.currency, through, each.interest, list(map(_slice, each.slices))
        )
        for debtor, own in found[:limit]
        for each in own
    ]
    return Page(items, str(found[limit - 1][0].id) if len(found) > limit else None)


def _slice(late: lateness.LateSlice) -> InterestSlice:
    own = late.slice
    return InterestSlice(
        late.number, own.principal, own.start, own.end, own.days, own.percent, own.interest
    )


@route("POST", "/late-charges", Permission.MANAGE, moves_money=True, status=201)
def decide(tx: Tx, data: LateChargeDecision) -> Created:
    """Invoice a proposal, or waive it.

    `interest` is the amount that was proposed; if it has changed since, the answer is 409.
    """
    customer_id = customers.by_code(tx, data.customer).id
    seen = late_charges.Seen(customer_id, data.through, data.interest, data.currency, data.since)
    if data.waive:
        return Created(str(late_charges.waive(tx, seen)))
    id = late_charges.invoice(
        tx, seen, day=data.day, vat_rate=data.vat_rate, rate=data.rate, number=data.number
    )
    return Created(str(id))


@route("GET", "/late-charges/decisions", Permission.READ_COMPANY)
def decisions(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[DecidedLateCharge]:
    """List the proposals that were invoiced or waived, oldest first."""
    found = [
        DecidedLateCharge(
            str(row.id), row.customer_code, row.currency, row.through, row.interest, row.number
        )
        for row in late_charges.DECISIONS.after(tx, after(cursor), limit + 1)
    ]
    return page_of(found, limit)


@route("DELETE", "/late-charges/decisions/{id:str}", Permission.MANAGE, status=204)
def withdraw_waiver(tx: Tx, id: str) -> None:
    """Withdraw a waiver, so that its days are proposed again."""
    late_charges.withdraw_waiver(tx, parse_id(id))


@route("GET", "/doubtful-debts", Permission.READ_COMPANY)
def debts(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[DoubtfulDebt]:
    """List doubtful debts. A recovery is a payment that names the invoice."""
    return page_of(list(map(_debt, doubtful.CASES.after(tx, after(cursor), limit + 1))), limit)


@route("POST", "/doubtful-debts", Permission.MANAGE, moves_money=True, status=201)
def move(tx: Tx, data: DoubtfulMove) -> list[DoubtfulDebt]:
    """Move what is open of some invoices to 128, with a provision."""
    ids = [invoices.by_number(tx, number).id for number in data.invoices]
    grounds = doubtful.Grounds(data.reason, data.evidence, data.is_provided_for, data.secured)
    doubtful.move(tx, ids, grounds, day=data.day)
    return [_debt(doubtful.case(tx, id)) for id in ids]


@route("POST", "/doubtful-debts/{id:str}/provision", Permission.MANAGE, moves_money=True)
def provide(tx: Tx, id: str, data: Provision) -> DoubtfulDebt:
    """Change the provision or the secured part."""
    doubtful.provide(tx, parse_id(id), data.is_provided_for, data.secured, day=data.day)
    return _debt(doubtful.case(tx, parse_id(id)))


@route("POST", "/doubtful-debts/{id:str}/loss", Permission.MANAGE, moves_money=True)
def lose(tx: Tx, id: str, data: FinalLoss) -> DoubtfulDebt:
    """Record the final loss of all or part of it."""
    doubtful.lose(
        tx,
        parse_id(id),
        data.amount,
        evidence=data.evidence,
        day=data.day,
        deductible=data.deductible,
    )
    return _debt(doubtful.case(tx, parse_id(id)))


@route("POST", "/doubtful-debts/{id:str}/restore", Permission.MANAGE, moves_money=True)
def restore(tx: Tx, id: str) -> DoubtfulDebt:
    """Move it back among the ordinary receivables."""
    doubtful.restore(tx, parse_id(id))
    return _debt(doubtful.case(tx, parse_id(id)))


@route("GET", "/transfers", Permission.READ_COMPANY)
def every_transfer(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[Transfer]:
    """List virmans and nettings, oldest first."""
    found = [
        Transfer(
            str(row.id), row.number, transfers.kind_of(row), row.customer_code, row.to_code,
            row.currency, row.amount, row.day, row.reversed_on,
        )
        for row in transfers.EVERY.after(tx, after(cursor), limit + 1)
    ]  # fmt: skip
    return page_of(found, limit)


@route("POST", "/transfers", Permission.MANAGE, moves_money=True, status=201)
def transfer(tx: Tx, data: NewTransfer) -> Created:
    """Move debt or credit to another customer, or net debt against their supplier account."""
    id = customers.by_code(tx, data.customer).id
    named = [invoices.by_number(tx, number, id).id for number in data.invoices] or None
    part = transfers.Part(id, data.amount, data.day or tx.today, data.currency, named, data.note)
    return Created(str(transfers.make(tx, data.kind, part, _id_of(tx, data.to_customer))))


@route("POST", "/transfers/{id:str}/reverse", Permission.MANAGE, moves_money=True)
def reverse(tx: Tx, id: str) -> Created:
    """Reverse a virman or a netting."""
    transfers.reverse(tx, parse_id(id))
    return Created(id)


@route("POST", "/merges", Permission.MANAGE, moves_money=True)
def merge(tx: Tx, data: Merge) -> Created:
    """Merge a duplicate customer into another, and give the kept one's id. It is final."""
    duplicate, kept = (customers.by_code(tx, code).id for code in (data.duplicate, data.into))
    merging.merge(tx, duplicate, kept, despite_tax_ids=data.despite_tax_ids)
    return Created(str(kept))
