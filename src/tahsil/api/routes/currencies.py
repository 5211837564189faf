from datetime import date
from decimal import Decimal

import msgspec

from tahsil.adjustments import exchange, revaluation
from tahsil.api.routing import Created, Cursor, Limit, Page, after, page_of, route
from tahsil.customers import batches
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.people.roles import Permission
from tahsil.rates import fetching
from tahsil.rates import service as rates
from tahsil.serving.calls import Call, parse_id


class RateDay(msgspec.Struct, forbid_unknown_fields=True):
    day: date = msgspec.field(name="date")


class NewRate(RateDay):
    currency: str
    rate: Decimal


class ExchangeRate(NewRate):
    bulletin_on: date | None


class Difference(msgspec.Struct):
    customer: str
    invoice: str
    is_gain: bool
    amount: int


class ExchangeInvoice(RateDay):
    customer: str
    is_gain: bool
    number: str
    amount: int
    vat_rate: Decimal | None = None


class RecordedExchangeInvoice(RateDay):
    id: str
    customer: str
    is_gain: bool
    number: str
    amount: int
    vat: int
    is_cancelled: bool


class DismissedDifference(msgspec.Struct, forbid_unknown_fields=True):
    customer: str
    is_gain: bool
    amount: int


class Revaluing(RateDay):
    rates: dict[str, Decimal] = {}


class Revaluation(msgspec.Struct):
    entry: str | None


def _of_day(tx: Tx, day: date) -> list[ExchangeRate]:
    return [
        ExchangeRate(day, r.currency, r.rate, r.bulletin_on) for r in rates.between(tx, day, day)
    ]


@route("GET", "/rates", Permission.READ)
def every(tx: Tx, on: date | None = None) -> list[ExchangeRate]:
    """List the stored rates of a day, today by default."""
    return _of_day(tx, on or tx.today)


@route("PUT", "/rates", Permission.RECORD_PAYMENTS)
def set_rate(tx: Tx, data: NewRate) -> list[ExchangeRate]:
    """Set a day's rate, in lira for one unit."""
    rates.set_rate(tx, data.currency, data.day, data.rate)
    return _of_day(tx, data.day)


@route("POST", "/rates/fetch", Permission.RECORD_PAYMENTS)
async def fetch(call: Call, data: RateDay) -> list[ExchangeRate]:
    """Fetch a day's rates from TCMB. Typed ones stay as they are."""
    await fetching.fetch(call.read, call.write, data.day)
    return await call.read(lambda tx: _of_day(tx, data.day))


@route("GET", "/exchange-differences", Permission.READ_COMPANY)
def differences(tx: Tx, customer: str | None = None) -> list[Difference]:
    """List the kur farkı still to invoice, in kuruş."""
    found = exchange.pending(tx, customers.by_code(tx, customer).id if customer else None)
    owners = batches.by_id(tx, [each.customer_id for each in found])
    return [
        Difference(owners[each.customer_id].code, sale.number, each.is_gain, amount)
        for each in found
        for sale, amount in each.sales
    ]


@route("POST", "/exchange-differences/dismiss", Permission.MANAGE, status=201)
def dismiss(tx: Tx, data: DismissedDifference) -> Created:
    """Say that a customer's waiting gains, or losses, need no invoice.

    `amount` is their sum. It is listed, and cancelled, like a kur farkı invoice with no number.
    """
    customer_id = customers.by_code(tx, data.customer).id
    return Created(str(exchange.dismiss(tx, customer_id, data.is_gain, data.amount)))


@route("GET", "/exchange-invoices", Permission.READ_COMPANY)
def every_invoice(
    tx: Tx, cursor: Cursor = None, limit: Limit = 100
) -> Page[RecordedExchangeInvoice]:
    """List the kur farkı invoices, typed and imported, oldest first."""
    found = [
        RecordedExchangeInvoice(
            row.issued_on, str(row.id), row.customer_code, row.is_gain,
            row.number, row.payable, row.vat, row.is_cancelled,
        )
        for row in exchange.RECORDED.after(tx, after(cursor), limit + 1)
    ]  # fmt: skip
    return page_of(found, limit)


@route("POST", "/exchange-invoices", Permission.RECORD_PAYMENTS, moves_money=True, status=201)
def record_invoice(tx: Tx, data: ExchangeInvoice) -> Created:
    """Record a kur farkı invoice, KDV included. It posts only the KDV."""
    facts = (
        customers.by_code(tx, data.customer).id,
        data.is_gain,
        data.number,
        data.day,
        data.amount,
    )
    return Created(str(exchange.record(tx, exchange.Bill(*facts, vat_rate=data.vat_rate))))


@route("POST", "/exchange-invoices/{id:str}/cancel", Permission.RECORD_PAYMENTS, moves_money=True)
def cancel_invoice(tx: Tx, id: str) -> Created:
    """Cancel a kur farkı invoice."""
    exchange.cancel(tx, parse_id(id))
    return Created(id)


@route("POST", "/revaluations", Permission.LOCK, moves_money=True)
def revalue(tx: Tx, data: Revaluing) -> Revaluation:
    """Revalue foreign balances on a day, and reverse that on the next."""
    entry_id = revaluation.revalue(tx, data.day, data.rates)
    return Revaluation(str(entry_id) if entry_id else None)
