"""KDV by rate, as the journal has it: what the accountant checks the month's return against."""

from collections import Counter, defaultdict
from decimal import Decimal

from sqlalchemy import and_, select

from tahsil.core.i18n import _
from tahsil.core.money import format_number, to_lira
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Row, Table
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.invoices.tables import invoices
from tahsil.ledger import kinds
from tahsil.ledger.accounts import Role, rate_detail
from tahsil.ledger.tables import entries
from tahsil.reports.chart import Bar, Chart, Link, Series, to_report
from tahsil.reports.journal_sql import CAUSE, IN_PERIOD, IS_REVERSAL, days_of
from tahsil.reports.periods import Period
from tahsil.reports.report import Answer, Figure, Overview, Question
from tahsil.reports.trial_balance import account_finder
from tahsil.reports.turnover import SALE_KINDS, turnover

_OTHER_TAXES = (Role.TAX_PAYABLE, Role.TAX_PREPAID)
# Tevkifat is the buyer's to pay, so it is on the invoice but in no journal line.
_WITHHELD = Query(
    select(*invoices.c["vat_shares", "currency", "rate"], IS_REVERSAL.label("is_reversal"))
    .join_from(entries, invoices, and_(mine(invoices), invoices.c.id == entries.c.document_id))
    .where(IN_PERIOD, CAUSE.in_(SALE_KINDS), invoices.c.withheld > 0)
    .where(invoices.c.kind.not_in(CREDIT_KINDS))
)


def _withheld(tx: Tx, period: Period) -> Counter[str | None]:
    by_rate = Counter[str | None]()
    for invoice in tx.stream(_WITHHELD, **days_of(period)):
        for share in invoice.vat_shares:
            lira = to_lira(share.get("withheld", 0), invoice.currency, invoice.rate)
            rate = rate_detail(None if share["rate"] is None else Decimal(share["rate"]))
            by_rate[rate] += -lira if invoice.is_reversal else lira
    return by_rate


def by_rate(tx: Tx, period: Period) -> dict[str | None, Counter[str]]:
    """`base`, `vat`, `withheld`, `returned_base` and `deductible`. None is a rate not stated."""
    sums: dict[str | None, Counter[str]] = defaultdict(Counter)
    for row in turnover(tx, period):
        credited = row.credit - row.debit
        if row.role == Role.VAT:
            sums[row.detail]["vat"] += credited
        elif row.role == Role.VAT_DEDUCTIBLE:
            sums[row.detail]["deductible"] -= credited
        elif not row.is_sale or row.role in _OTHER_TAXES:
            continue
        elif row.cause == kinds.CREDIT_NOTE:
            sums[row.detail]["returned_base"] -= credited
        else:
            sums[row.detail]["base"] += credited
    for rate, lira in _withheld(tx, period).items():
        sums[rate]["withheld"] += lira
    in_order = sorted(sums, key=lambda rate: Decimal(rate or "Infinity"))
    return {rate: sums[rate] for rate in in_order if any(sums[rate].values())}


def _rate_label(rate: str | None) -> str:
    if rate is None:
        return _("Rate not stated")
    return _("{number}%", number=format_number(Decimal(rate)))


def answer(tx: Tx, question: Question) -> Answer:
    period, find = question.period, account_finder(tx)
    found = by_rate(tx, period)
    titles = {
        "base": _("Tax base"),
        "vat": _("Output KDV"),
        "withheld": _("report|Withheld by the buyer"),
        "returned_base": _("report|Base of returns"),
        "deductible": _("Deductible KDV"),
    }

    def to_journal(role: Role, rate: str | None) -> Link:
        return to_report(
            "journal", account=find(role, rate)[0], start=period.first, end=period.last
        )

    def links(row: Row) -> dict[str, Link]:
        rate = None if row[-1] is None else str(row[-1])
        roles = {"vat": Role.VAT, "deductible": Role.VAT_DEDUCTIBLE}
        return {key: to_journal(role, rate) for key, role in roles.items()}

    def overview() -> Overview:
        figures = [
            Figure(key, titles[key], sum(own[key] for own in found.values()))
            for key in ("base", "vat", "withheld", "deductible")
        ]
        bars = [
            Bar(_rate_label(rate), [own["vat"]], link=to_journal(Role.VAT, rate))
            for rate, own in found.items()
        ]
        return Overview(figures, Chart(titles["vat"], [Series(titles["vat"])], bars, ranked=True))

    columns = [Column(_("KDV rate"), key="rate")]
    columns += [Column(title, Kind.MONEY, total=True, key=key) for key, title in titles.items()]
    rows = [(_rate_label(rate), *(own[key] for key in titles), rate) for rate, own in found.items()]
    return Answer(Table("", columns, rows), overview, links)
