"""Who owed what on a date, and for how long."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Date,
    and_,
    bindparam,
    cast,
    func,
    literal_column,
    null,
    select,
    union_all,
)

from tahsil.core.i18n import _
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Row, Table
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items, lines
from tahsil.reports import bands as aging_bands
from tahsil.reports import memo, uncleared
from tahsil.reports.bands import Band
from tahsil.reports.chart import Bar, Chart, Link, Series, to_report
from tahsil.reports.journal_sql import (
    ITS_CUSTOMER,
    LAST,
    LEFT_LIRA,
    LEFT_OPEN,
    unsettled,
)
from tahsil.reports.measures import added_up, percentage
from tahsil.reports.names import by_name, customer_rows, sorts_of
from tahsil.reports.report import Answer, Figure, Overview, Question, customer_columns, to_customer

# An item that has been settled since costs about as much to look up as twelve do to walk past.
_LOOKUP_COST = 12
# Joined by the bare id, PostgreSQL reads every item ever, to have them in the order of their ids.
_ITEMS_THEN_LINES = items.join(
    lines, and_(mine(lines), lines.c.item_id == items.c.id + literal_column("0"))
)


class Way(Enum):
    """How the items that were open on a day are found."""

    OF_CUSTOMER = auto()
    UNSETTLED = auto()  # those that are open now, and those settled since
    EVERY_LINE = auto()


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


def way_to(tx: Tx, as_of: date, customer_id: int | None) -> Way:
    if customer_id is not None:
        return Way.OF_CUSTOMER
    # The index does not say whose a line is. PostgreSQL's planner makes this choice by itself.
    if as_of >= tx.today or tx.rep_id is not None or tx.engine == "postgresql":
        return Way.UNSETTLED
    booked = memo.booked_days(tx)
    is_long_ago = booked and (booked.last - as_of).days * _LOOKUP_COST > booked.days
    return Way.EVERY_LINE if is_long_ago else Way.UNSETTLED


@cache
def _query(band_count: int, way: Way, is_grouped: bool) -> Query:
    """Rows of a customer's id, credit, doubtful debts and buckets. A customer may have two."""
    ids: list[Any]
    if way is Way.EVERY_LINE:
        lira, parts, ids = LEFT_LIRA, [select().select_from(LEFT_OPEN)], [ITS_CUSTOMER]
    else:
        found = select().select_from(_ITEMS_THEN_LINES).where(lines.c.booked_on <= LAST)
        lira, parts = lines.c.lira, unsettled(found, LAST, way is Way.OF_CUSTOMER)
        ids = [items.c.customer_id, ITS_CUSTOMER]
    sums = [_sum(-lira, Role.CREDIT), _sum(lira, Role.DOUBTFUL)]
    for band in range(band_count):
        first, last = (bindparam(f"due_{band}_{end}", type_=Date) for end in range(2))
        sums.append(_sum(lira, Role.RECEIVABLE, items.c.due_on.between(first, last)))
    if not is_grouped:
        return Query(union_all(*(part.add_columns(null(), *sums) for part in parts)))
    grouped = (
        part.add_columns(id, *sums).group_by(id) for part, id in zip(parts, ids, strict=False)
    )
    return Query(union_all(*grouped))


def _rows(
    tx: Tx, as_of: date, customer_id: int | None, bands: Sequence[Band], is_grouped: bool
) -> list[Any]:
    edges = {
        f"due_{n}_{end}": day
        for n, band in enumerate(bands)
        for end, day in enumerate(band.due_days(as_of))
    }
    query = _query(len(bands), way_to(tx, as_of, customer_id), is_grouped)
    return tx.all(query, last=as_of, customer=customer_id, **edges)


def _together(rows: list[Any], band_count: int, cheques: dict[int, int]) -> Balance:
    credit, doubtful, *buckets = (sum(map(itemgetter(at), rows)) for at in range(1, band_count + 3))
    return Balance(buckets, credit, doubtful, sum(cheques.values()))


def aging(
    tx: Tx, as_of: date, customer_id: int | None = None, bands: Sequence[Band] | None = None
) -> Aging:
    """From the entries booked up to `as_of`, so a past date always gives the same answer."""
    bands = bands or aging_bands.of_company(tx)
    rows = _rows(tx, as_of, customer_id, bands, is_grouped=True)
    cheques = uncleared.by_customer(tx, as_of, customer_id)
    sums = dict.fromkeys(cheques, (0,) * (len(bands) + 2)) | added_up(rows)
    listed = {
        id: Balance(own[2:], own[0], own[1], cheques.get(id, 0))
        for id, own in sums.items()
        if any(own) or id in cheques
    }
    return Aging(as_of, bands, listed, _together(rows, len(bands), cheques))


def in_all(tx: Tx, as_of: date, customer_id: int | None, bands: Sequence[Band]) -> Balance:
    """The aging's last line, without the work of the others. The bands may overlap."""
    rows = _rows(tx, as_of, customer_id, bands, is_grouped=False)
    return _together(rows, len(bands), uncleared.by_customer(tx, as_of, customer_id))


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
    rows = customer_rows(tx, aged.customers, _amounts, columns, question.sort)

    def overview() -> Overview:
        totals = dict(zip((each.key for each in columns[2:]), _amounts(aged.whole), strict=True))
        return Overview(figures(aged.whole), chart(aged, question.customer_code), totals)

    def links(row: Row) -> dict[str, Link]:
        behind = {band.key: to_open_items(aged.as_of, band, row[0]) for band in aged.bands}
        whole = to_open_items(aged.as_of, customer=row[0])
        return behind | {"name": to_customer(row[-1]), "total": whole}

    table = Table("", columns, rows)
    return Answer(table, overview, links, lambda: _document(tx, aged), sorts=sorts_of(columns))
