"""Deciding on a vade farkı proposal: invoice it or waive it. Either way its days are done."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from sqlalchemy import and_, select

from tahsil.adjustments.lateness import Proposal, proposals
from tahsil.adjustments.tables import late_charge_parts, late_charges
from tahsil.adjustments.vat_rates import Arising, by_vat_rate
from tahsil.companies import audit
from tahsil.core.days import FIRST_DAY, format_day
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.invoice_lines import Line
from tahsil.core.money import LIRA, format_money, to_major
from tahsil.core.tax_codes import NOT_EXEMPT
from tahsil.customers.batches import NAMES
from tahsil.customers.tables import customers
from tahsil.db.functions import among
from tahsil.db.paging import Pages
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import drafts
from tahsil.invoices.tables import invoices
from tahsil.ledger import journal
from tahsil.ledger.accounts import Role
from tahsil.rates import service as rates

_NUMBERS_IN_NOTE_MAX = 20
DECISIONS = Pages(
    select(
        *(column for column in late_charges.c if column.name != "slices"),
        *NAMES,
        *invoices.c["number", "status"],
    )
    .join_from(
        late_charges, customers, and_(mine(customers), customers.c.id == late_charges.c.customer_id)
    )
    .outerjoin(invoices, and_(mine(invoices), invoices.c.id == late_charges.c.invoice_id))
    .where(mine(late_charges)),
    late_charges.c.id,
    customer_name=customers.c.sort_key,
    through=late_charges.c.through,
)
_SALES = Query(
    select(*invoices.c["id", "number", "vat_shares"]).where(
        mine(invoices), among(invoices.c.id, "ids")
    )
)


@dataclass(frozen=True, slots=True)
class Seen:
    """The proposal that a person looked at. If the books have changed it since, they look again."""

    customer_id: int
    through: date
    interest: int
    currency: str = LIRA
    since: date = FIRST_DAY


def proposal(tx: Tx, customer_id: int, currency: str, through: date, since: date) -> Proposal:
    found = (p for p in proposals(tx, through, since, [customer_id]) if p.currency == currency)
    return next(found, Proposal(customer_id, currency, through))


def arising(tx: Tx, proposed: Proposal) -> list[Arising]:
    """The interest of each invoice."""
    interest: dict[int, int] = {}
    for each in proposed.slices:
        interest[each.invoice_id] = interest.get(each.invoice_id, 0) + each.slice.interest
    sales = {sale.id: sale for sale in tx.all(_SALES, ids=interest)}
    return [(sales[id].number, sales[id].vat_shares, amount) for id, amount in interest.items()]


def invoice(
    tx: Tx,
    seen: Seen,
    *,
    day: date | None = None,
    vat_rate: Decimal | None = None,
    rate: Decimal | None = None,
    number: str = "",
) -> int:
    """Issue the invoice, with KDV on top at each sale's rate, and give its id."""
    proposed, day = _current(tx, seen), day or tx.today
    if day < seen.through:
        raise Refusal(_("The invoice cannot be older than the days it charges for."), field="date")
    amounts = arising(tx, proposed)
    description = _("Late charge through {day}", day=format_day(seen.through))
    lines = [
        Line(description, Decimal(1), to_major(net), vat, exemption_code="" if vat else NOT_EXEMPT)
        for vat, net in sorted(by_vat_rate(amounts, vat_rate, gross=False).items())
        if net
    ]
    numbers = [sale for sale, _shares, _interest in amounts]
    more = "…" if len(numbers) > _NUMBERS_IN_NOTE_MAX else ""
    draft = drafts.Draft(
        customer_id=seen.customer_id,
        issued_on=day,
        lines=lines,
        currency=seen.currency,
        rate=rates.resolve(tx, seen.currency, day, rate),
        number=number,
        account=Role.INTEREST,
        note=_("For: {numbers}", numbers=", ".join(numbers[:_NUMBERS_IN_NOTE_MAX]) + more),
    )
    invoice_id = drafts.issue_now(tx, draft)
    _store(tx, proposed, invoice_id)
    return invoice_id


def waive(tx: Tx, seen: Seen) -> int:
    id = _store(tx, _current(tx, seen), None)
    amount = format_money(seen.interest, seen.currency)
    audit.record(
        tx, N_("Late charge waived"), seen.customer_id, amount=amount, through=seen.through
    )
    return id


def withdraw_waiver(tx: Tx, id: int) -> None:
    """Its days are proposed again. An invoiced charge is withdrawn by cancelling its invoice."""
    charge = tx.get(late_charges, id)
    if charge.invoice_id:
        raise Refusal(_("This was invoiced. Cancel the invoice instead."))
    tx.delete(late_charge_parts, charge_id=id)
    tx.delete(late_charges, id=id)
    audit.record(tx, N_("Late charge waiver withdrawn"), charge.customer_id, through=charge.through)


def _current(tx: Tx, seen: Seen) -> Proposal:
    if seen.through > tx.today:
        raise Refusal(_("Days that have not come yet cannot be charged."), field="through")
    journal.lock_customers(tx, [seen.customer_id])
    proposed = proposal(tx, seen.customer_id, seen.currency, seen.through, seen.since)
    if not proposed.slices or proposed.interest != seen.interest:
        now = format_money(proposed.interest, seen.currency)
        raise Conflict(_("The proposal now comes to {amount}. Look at it again.", amount=now))
    return proposed


def _store(tx: Tx, proposed: Proposal, invoice_id: int | None) -> int:
    id = tx.insert(
        late_charges,
        customer_id=proposed.customer_id,
        through=proposed.through,
        currency=proposed.currency,
        interest=proposed.interest,
        invoice_id=invoice_id,
        slices=proposed.slices,
        author=tx.actor,
        decided_at=tx.now,
    )
    sales = {each.invoice_id for each in proposed.slices}
    tx.insert_many(late_charge_parts, [{"charge_id": id, "invoice_id": sale} for sale in sales])
    return id
