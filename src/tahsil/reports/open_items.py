"""Each debt and credit that was open on a date: the rows behind the aging."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import islice
from typing import Any

from sqlalchemy import Date, and_, bindparam, select, union_all

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.customers.tables import customers
from tahsil.db.functions import among, total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Cell, Column, Kind, Row, Table
from tahsil.ledger import kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items, lines
from tahsil.reports import aging
from tahsil.reports import bands as aging_bands
from tahsil.reports.aging import Aging, Way
from tahsil.reports.bands import Band
from tahsil.reports.journal_sql import LAST, LEFT_LIRA, LEFT_OPEN, unsettled
from tahsil.reports.report import (
    Answer,
    Overview,
    Question,
    customer_columns,
    to_customer,
    to_document,
)

SORTS = ("due_on", "issued_on", "name", "number", "lira")
_DAYS_LATE = re.compile(r"([0-9]{1,4})?\.\.([0-9]{1,4})?")
_FIRST_BATCH, _BATCH_MAX = 64, 4096
_ITS_OWNER = and_(mine(customers), customers.c.id == items.c.customer_id)
_IS_DUE_BETWEEN = and_(
    items.c.role == Role.RECEIVABLE.value,
    items.c.due_on.between(bindparam("due_first", type_=Date), bindparam("due_last", type_=Date)),
)


def _open(column: Any) -> Any:
    own = select(total(column)).where(mine(lines), lines.c.item_id == items.c.id)
    return own.where(lines.c.booked_on <= LAST).correlate(items).scalar_subquery()


def _parts(value: Any, way: Way, by_band: bool) -> Any:
    found = select(items.c.id, items.c.due_on, value.label("value"))
    found = found.where(_IS_DUE_BETWEEN) if by_band else found
    if way is Way.EVERY_LINE:
        return found.select_from(LEFT_OPEN).subquery()
    return union_all(*unsettled(found, LAST, way is Way.OF_CUSTOMER)).subquery()


@cache
def _ids_in_order(way: Way, by_band: bool, sort: str) -> Query:
    key = sort.removeprefix("-")
    name = select(customers.c.sort_key).where(_ITS_OWNER).correlate(items).scalar_subquery()
    lira = LEFT_LIRA if way is Way.EVERY_LINE else _open(lines.c.lira)
    value = {"name": name, "lira": lira}.get(key, items.c.get(key))
    found = _parts(value, way, by_band).c
    first = found.value if key == sort else found.value.desc()
    return Query(select(found.id).order_by(first, found.due_on, found.id))


_DETAILS = Query(
    select(items, *customers.c["code", "name"])
    .add_columns(_open(lines.c.amount).label("amount"), _open(lines.c.lira).label("lira"))
    .join_from(items, customers, _ITS_OWNER)
    .where(mine(items), among(items.c.id, "ids"))
)


def _open_ones(tx: Tx, found: Iterator[Any], as_of: date) -> Iterator[Row]:
    """Balances are summed a batch at a time, so the first page does not wait for the last."""
    batch = _FIRST_BATCH
    while ids := [row.id for row in islice(found, batch)]:
        details = {item.id: item for item in tx.all(_DETAILS, ids=ids, last=as_of)}
        yield from (_row(item, as_of) for id in ids if (item := details[id]).amount or item.lira)
        batch = min(batch * 4, _BATCH_MAX)


def _band_asked(question: Question) -> Band | None:
    if not (text := question.options.get("late")):
        return None
    if not (match := _DAYS_LATE.fullmatch(text)):
        raise Refusal(_("Write the days past due as a range, such as 31..60."), field="late")
    first, last = (None if days is None else int(days) for days in match.groups())
    return Band(first, last, "")


def _columns() -> list[Column]:
    return [
        *customer_columns(),
        Column(_("Document"), key="document"),
        Column(_("report|Number"), key="number"),
        Column(_("Date"), Kind.DAY, key="issued_on"),
        Column(_("report|Due date"), Kind.DAY, key="due_on"),
        Column(_("report|Days late"), Kind.NUMBER, places=0, key="days_late"),
        Column(_("Currency"), Kind.CURRENCY, key="currency"),
        Column(_("report|Open"), Kind.AMOUNT, total=True, key="amount"),
        Column(_("report|Open, in lira"), Kind.MONEY, total=True, key="lira"),
    ]


def _row(item: Any, as_of: date) -> Row:
    is_debt, label = item.role != Role.CREDIT, kinds.label(item.kind)
    if item.role == Role.DOUBTFUL:
        label = _("report|Doubtful")
    late: Cell = max((as_of - item.due_on).days, 0) if is_debt else None
    return (
        *(item.code, item.name, label, item.number, item.issued_on),
        *(item.due_on if is_debt else None, late, item.currency, item.amount, item.lira),
        *(item.customer_id, item.kind, item.document_id),
    )


def answer(tx: Tx, question: Question) -> Answer:
    as_of, band, customer_id = question.period.last, _band_asked(question), question.customer_id
    sort = question.sort if question.sort.removeprefix("-") in SORTS else SORTS[0]

    def overview() -> Overview:
        bands = aging_bands.of_company(tx)
        sums = aging.in_all(tx, as_of, customer_id, [*bands, band] if band else bands)
        whole = sums._replace(buckets=sums.buckets[: len(bands)])
        lira = sums.buckets[-1] if band else whole.total + whole.doubtful - whole.credit
        chart = aging.chart(Aging(as_of, bands, {}, whole), question.customer_code)
        return Overview(aging.figures(whole), chart, {"lira": lira})

    first, last = band.due_days(as_of) if band else (None, None)
    query = _ids_in_order(aging.way_to(tx, as_of, customer_id), bool(band), sort)
    found = tx.stream(query, last=as_of, customer=customer_id, due_first=first, due_last=last)
    table = Table("", _columns(), _open_ones(tx, found, as_of))
    return Answer(
        table,
        overview,
        lambda row: {"name": to_customer(row[-3]), **to_document(*row[-2:])},
        sorts=SORTS,
        narrowed_to=band.label if band else "",
    )
