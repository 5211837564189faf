"""Vade farkı: the rates, the proposals, and what was decided."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec

from tahsil.adjustments import late_charges, late_rates, lateness
from tahsil.adjustments.vat_rates import lacks_rate
from tahsil.core.days import format_day
from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA
from tahsil.customers import batches
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.table import Kind
from tahsil.invoices.service import ISSUED
from tahsil.people.roles import Permission
from tahsil.reports.periods import month_start
from tahsil.web.drawer import (
    CURRENCY_OPTIONS,
    CUSTOMER,
    by_currency,
    chosen_customer,
    costly_listing,
    paged,
    reads_every_row,
    searched_customers,
    vat_options,
)
from tahsil.web.listing import Column, Listing
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit


class Filters(msgspec.Struct):
    since: date | None = None
    through: date | None = None
    currency: str = LIRA

    def days(self, today: date) -> tuple[date, date]:
        through = self.through or today
        return self.since or month_start(through, -1), through


class NewRate(msgspec.Struct):
    since: date
    percent: Decimal
    currency: str = LIRA
    customer_id: int | None = None


class Decision(msgspec.Struct):
    customer_id: int
    through: date
    interest: int
    currency: str
    since: date
    day: date | None = msgspec.field(default=None, name="date")
    number: str = ""
    vat_rate: Decimal | None = None
    rate: Decimal | None = None

    def seen(self) -> late_charges.Seen:
        return late_charges.Seen(
            self.customer_id, self.through, self.interest, self.currency, self.since
        )


def _outcome(row: Row) -> str:
    if not row.invoice_id:
        return _("Waived")
    return str(row.number) + ("" if row.status == ISSUED else f" ({_('cheque|Cancelled')})")


def _rates(tx: Tx) -> Listing:
    rates = late_rates.every(tx)
    named = batches.by_id(tx, [row.agreed_with_id for row in rates if row.agreed_with_id])

    def whose(row: Row) -> str:
        return named[row.agreed_with_id].name if row.agreed_with_id else _("Every customer")

    columns = [
        Column("whose", N_("Customer"), value=whose),
        Column("since", N_("In force from"), Kind.DAY),
        Column("currency", N_("Currency")),
        Column("percent", N_("Yearly rate"), Kind.NUMBER),
        Column("actions", "", custom=True, css="num"),
    ]
    return Listing(_("Yearly rates"), columns, rates, name="rates", exports=False)


def _decisions(visit: Visit) -> Listing:
    columns = [
        CUSTOMER,
        Column("through", N_("Charge through"), Kind.DAY, sortable=True),
        Column(
            "outcome",
            N_("Status"),
            value=_outcome,
            link=lambda row: row.invoice_id and f"/invoices/{row.invoice_id}",
        ),
        Column("interest", N_("Late charges"), Kind.AMOUNT),
        Column("actions", "", custom=True),
    ]
    return paged(
        visit, _("Decisions"), columns, late_charges.DECISIONS, sort="-id", name="decisions"
    )


def _proposed(visit: Visit, since: date, through: date) -> Iterator[lateness.Summary]:
    tx, named = visit.tx, searched_customers(visit)
    if named is not None:
        return lateness.summaries_to(tx, through, since, batches.in_order_of(tx, named))
    if reads_every_row(visit):
        return lateness.summaries_to_all(tx, through, since)
    return lateness.summaries_to(tx, through, since, batches.in_name_order(tx))


@page("/late-charges", Permission.READ_COMPANY)
def every(visit: Visit) -> View:
    since, through = visit.filters(Filters).days(visit.tx.today)
    address = f"/late-charges/proposal?since={format_day(since)}&through={format_day(through)}"
    columns = [
        Column(
            "customer_name",
            CUSTOMER.title,
            sortable=True,
            link=lambda row: f"{address}&customer_id={row.customer_id}&currency={row.currency}",
        ),
        Column("invoices", N_("Late invoices"), Kind.NUMBER, sortable=True, css="wide-only"),
        Column("interest", N_("Proposed, before KDV"), Kind.AMOUNT, sortable=True),
    ]
    proposals = costly_listing(
        visit,
        _("Late charges"),
        columns,
        partial(_proposed, visit, since, through),
        totals=lambda rows: {"interest": by_currency(rows, "interest")},
        sort="-interest",
    )
    rates = _rates(visit.tx)
    return View(
        "adjustments/late_charges.html",
        proposals=proposals,
        rates=rates,
        decisions=_decisions(visit),
        has_rates=bool(rates.rows),
        since=since,
        through=through,
        currencies=CURRENCY_OPTIONS,
    )


@page("/late-charges/proposal", Permission.READ_COMPANY)
def proposal(visit: Visit) -> View | Done:
    tx, wanted = visit.tx, visit.filters(Filters)
    if (customer := chosen_customer(visit)) is None:
        return Done(url="/late-charges")
    since, through = wanted.days(tx.today)
    found = late_charges.proposal(tx, customer.id, wanted.currency, through, since)

    def of_slice(name: str, title: str, kind: Kind, **more: Any) -> Column:
        return Column(
            name,
            title,
            kind,
            value=lambda late: getattr(late.slice, name),
            currency=lambda _late: found.currency,
            **more,
        )

    columns = [
        Column("number", N_("Invoice number"), link=lambda late: f"/invoices/{late.invoice_id}"),
        Column("due_on", N_("Due date"), Kind.DAY, css="wide-only"),
        of_slice("principal", N_("Amount"), Kind.AMOUNT, css="wide-only"),
        of_slice("start", N_("Late after"), Kind.DAY, css="wide-only"),
        of_slice("end", N_("Late until"), Kind.DAY, css="wide-only"),
        of_slice("days", N_("late|Days"), Kind.NUMBER),
        of_slice("percent", N_("Yearly rate"), Kind.NUMBER, css="wide-only"),
        of_slice("interest", N_("Late charges"), Kind.AMOUNT),
    ]
    totals = {"interest": {found.currency: found.interest}}
    seen = late_charges.Seen(customer.id, through, found.interest, found.currency, since)
    return View(
        "adjustments/proposal.html",
        customer=customer,
        proposal=found,
        since=since,
        seen={name: str(value) for name, value in asdict(seen).items()},
        listing=Listing(_("Late charges"), columns, found.slices, totals=totals),
        has_rates=bool(late_rates.every(tx)),
        lacks_vat_rate=any(lacks_rate(each[1]) for each in late_charges.arising(tx, found)),
        vat_rates=vat_options(),
    )


@action("/late-charges/rates", Permission.MANAGE)
def set_rate(visit: Visit, form: NewRate) -> Done:
    late_rates.set_rate(visit.tx, form.since, form.percent, form.currency, form.customer_id)
    return Done(_("The rate is saved."))


@action("/late-charges/rates/{id:int}/remove", Permission.MANAGE)
def remove_rate(visit: Visit, id: int) -> Done:
    late_rates.remove(visit.tx, id)
    return Done(_("Late charge rate removed"))


@action("/late-charges/invoice", Permission.MANAGE)
def invoice(visit: Visit, form: Decision) -> Done:
    id = late_charges.invoice(
        visit.tx,
        form.seen(),
        day=form.day,
        vat_rate=form.vat_rate,
        rate=form.rate,
        number=form.number,
    )
    return Done(_("The late charge invoice is issued."), f"/invoices/{id}")


@action("/late-charges/waive", Permission.MANAGE)
def waive(visit: Visit, form: Decision) -> Done:
    id = late_charges.waive(visit.tx, form.seen())
    return Done(_("Late charge waived"), "/late-charges", f"/late-charges/{id}/withdraw")


@action("/late-charges/{id:int}/withdraw", Permission.MANAGE)
def withdraw(visit: Visit, id: int) -> Done:
    late_charges.withdraw_waiver(visit.tx, id)
    return Done(_("Late charge waiver withdrawn"))
