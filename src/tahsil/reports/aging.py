"""Who owed what on a date, and for how long."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import pairwise
from operator import add, itemgetter
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Date, and_, bindparam, cast, func, select, union_all

from tahsil.core.i18n import _
from tahsil.db.query import Query
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Row, Table
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items, lines
from tahsil.reports import bands as aging_bands
from tahsil.reports import uncleared
from tahsil.reports.bands import Band
from tahsil.reports.chart import Bar, Chart, Link, Series, to_report
from tahsil.reports.journal_sql import ITEM_LINES, ITS_CUSTOMER, LAST, unsettled
from tahsil.reports.measures import percentage
from tahsil.reports.names import by_name
from tahsil.reports.report import Answer, Figure, Overview, Question, customer_columns, to_customer


class Balance(NamedTuple):
    """In kuruş. `buckets` holds the open items on 120, one amount for each band."""

    buckets: Sequence[int]
    credit: int
    doubtful: int
    cheques: int

    @property
    def total(self) -> int:
        return sum(self.buckets)

    @property
    def overdue(self) -> int:
        return sum(self.buckets[1:])


@dataclass(frozen=True)
class Aging:
    as_of: date
    bands: Sequence[Band]
    customers: dict[int, Balance]
    whole: Balance


def _sum(lira: Any, role: Role, *conditions: Any) -> Any:
    own = func.sum(lira).filter(and_(*conditions, items.c.role == role.value))
    return cast(func.coalesce(own, 0), BigInteger)


@cache
def _query(band_count: int, by_customer: bool) -> Query:
    """Rows of a customer's id, credit, doubtful debts and buckets. A customer may have two."""
    edges = [bindparam(f"due_{n}", type_=Date) for n in range(band_count + 1)]
    lira, due_on = lines.c.lira, items.c.due_on
    sums = [_sum(-lira, Role.CREDIT), _sum(lira, Role.DOUBTFUL)]
    sums += [_sum(lira, Role.RECEIVABLE, due_on >= a, due_on < b) for b, a in pairwise(edges)]
    found = select().select_from(ITEM_LINES).where(lines.c.booked_on <= LAST)
    parts = zip(
        unsettled(found, LAST, by_customer), (items.c.customer_id, ITS_CUSTOMER), strict=False
    )
    return Query(union_all(*(part.add_columns(id, *sums).group_by(id) for part, id in parts)))


def aging(
    tx: Tx, as_of: date, customer_id: int | None = None, bands: Sequence[Band] | None = None
) -> Aging:
    """From the entries booked up to `as_of`, so a past date always gives the same answer."""
    bands = bands or aging_bands.of_company(tx)
    earliest = [as_of - timedelta(band.last or 0) for band in bands[:-1]]
    edges = {f"due_{n}": day for n, day in enumerate([date.max, *earliest, date.min])}
    query = _query(len(bands), customer_id is not None)
    rows = tx.all(query, last=as_of, customer=customer_id, **edges)
    cheques = uncleared.by_customer(tx, as_of, customer_id)
    width = len(bands) + 2
    sums = dict.fromkeys(cheques, (0,) * width)
    for row in rows:
        id, own = row[0], row[1:]
        sums[id] = tuple(map(add, own, sums[id])) if id in sums else own
    listed = {
        id: Balance(own[2:], own[0], own[1], cheques.get(id, 0))
        for id, own in sums.items()
        if any(own) or id in cheques
    }
    credit, doubtful, *buckets = (sum(map(itemgetter(1 + at), rows)) for at in range(width))
    return Aging(as_of, bands, listed, Balance(buckets, credit, doubtful, sum(cheques.values())))


def _bands_asked(tx: Tx, question: Question) -> list[Band]:
    if edges := question.options.get("bands"):
        return aging_bands.between(aging_bands.parse_edges(edges))
    return aging_bands.of_company(tx)


def to_open_items(as_of: date, band: Band | None = None, customer: object = None) -> Link:
    days = (
        band
        and f"{'' if band.first is None else band.first}..{'' if band.last is None else band.last}"
    )
    return to_report("open-items", as_of=as_of, customer=customer, late=days)


def chart(aged: Aging, customer: str | None = None) -> Chart:
    bars = [
        Bar(band.label, [lira], link=to_open_items(aged.as_of, band, customer), tone=band.tone)
        for band, lira in zip(aged.bands, aged.whole.buckets, strict=True)
    ]
    return Chart(_("Open items by days past due"), [Series(_("report|Open"))], bars, ranked=True)


def figures(whole: Balance) -> list[Figure]:
    share = Figure("", "", percentage(whole.overdue, whole.total), Kind.PERCENT)
    note = _("{share} of what is open", share=share) if whole.total else ""
    return [
        Figure("total", _("report|Open receivables"), whole.total),
        Figure("overdue", _("Overdue"), whole.overdue, note=note),
        Figure("credit", _("report|Customer credit"), whole.credit),
        Figure("cheques", _("report|Uncleared cheques and notes"), whole.cheques),
    ]


def _columns(bands: Sequence[Band]) -> list[Column]:
    money = [(band.key, band.label) for band in bands] + [
        ("total", _("Total")),
        ("credit", _("Credit balance")),
        ("cheques", _("report|Cheques")),
        ("doubtful", _("report|Doubtful")),
    ]
    return [
        *customer_columns(),
        *(
            Column(title, Kind.MONEY, total=True, key=key, optional=key in Balance._fields)
            for key, title in money
        ),
    ]


def _amounts(own: Balance) -> tuple[int, ...]:
    return *own.buckets, own.total, own.credit, own.cheques, own.doubtful


def _document(tx: Tx, aged: Aging) -> dict[str, Any]:
    keys = [band.key for band in aged.bands]

    def as_json(own: Balance, **about: str) -> dict[str, Any]:
        return {
            **about,
            "total": own.total,
            "buckets": dict(zip(keys, own.buckets, strict=True)),
            "credit": own.credit,
            "doubtful": own.doubtful,
            "cheques": own.cheques,
        }

    owing = by_name(tx, aged.customers)
    listed = (as_json(own, code=who.code, name=who.name) for who, own in owing)
    return as_json(aged.whole) | {"customers": listed}


def answer(tx: Tx, question: Question) -> Answer:
    aged = aging(tx, question.period.last, question.customer_id, _bands_asked(tx, question))
    columns = _columns(aged.bands)

    def rows() -> Iterator[Row]:
        for who, own in by_name(tx, aged.customers, lazily=True):
            yield who.code, who.name, *_amounts(own), who.id

    def overview() -> Overview:
        totals = dict(zip((each.key for each in columns[2:]), _amounts(aged.whole), strict=True))
        return Overview(figures(aged.whole), chart(aged, question.customer_code), totals)

    def links(row: Row) -> dict[str, Link]:
        behind = {band.key: to_open_items(aged.as_of, band, row[0]) for band in aged.bands}
        whole = to_open_items(aged.as_of, customer=row[0])
        return behind | {"name": to_customer(row[-1]), "total": whole}

    return Answer(Table("", columns, rows()), overview, links, lambda: _document(tx, aged))
