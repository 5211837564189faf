"""How much of what fell due was collected."""

from functools import cache
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Date, and_, bindparam, case, select, union_all

from tahsil.core.days import FIRST_DAY
from tahsil.core.i18n import _
from tahsil.db.functions import total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Cell, Column, Kind, Table
from tahsil.ledger import kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import entries, items, lines
from tahsil.reports import memo, uncleared
from tahsil.reports.chart import Bar, Chart, Series
from tahsil.reports.dso import GIVING_UP
from tahsil.reports.journal_sql import (
    CAUSE,
    FIRST,
    ITEM_LINES,
    ITS_CUSTOMER,
    LAST,
    days_of,
    unsettled,
)
from tahsil.reports.measures import added_up, percentage
from tahsil.reports.names import customer_rows, in_order, sorts_of
from tahsil.reports.periods import Period
from tahsil.reports.report import (
    Answer,
    Figure,
    Overview,
    Question,
    customer_columns,
    to_customer,
    to_statement,
)

_CUSTOMERS_CHARTED = 8
_source = items.alias("source")
_IS_DUE = and_(items.c.role == Role.RECEIVABLE.value, items.c.due_on <= LAST)


class Collection(NamedTuple):
    due: int
    collected: int
    uncleared: int  # the part of `collected` that came as cheques which have not cleared

    def cells(self) -> tuple[Cell, ...]:
        return *self, percentage(self.collected, self.due)


@cache
def _query(by_customer: bool, by_entries: bool) -> Query:
    """What was due, and what was paid of it. A line that gives a debt up is in neither."""
    since, until = (bindparam(name, type_=Date) for name in ("since", "until"))
    source_kind = select(_source.c.kind).where(mine(_source), _source.c.id == lines.c.source_id)
    cause = select(CAUSE).where(mine(entries), entries.c.id == lines.c.entry_id)
    is_given_up = cause.correlate(lines).scalar_subquery().in_([*GIVING_UP, kinds.ROUNDING])
    effect = case(
        (lines.c.booked_on < FIRST, "due"),
        (
            lines.c.source_id.is_not(None),
            case(
                (source_kind.correlate(lines).scalar_subquery() == kinds.CREDIT_NOTE, "due"),
                else_="paid",
            ),
        ),
        (lines.c.entry_id == items.c.entry_id, "due"),
        (is_given_up, "lost"),
        else_="due",
    )
    sums = (
        select(ITS_CUSTOMER, effect.label("effect"), total(lines.c.lira))
        .select_from(ITEM_LINES)
        .where(_IS_DUE, lines.c.booked_on <= until)
        .group_by(ITS_CUSTOMER, "effect")
    )
    if by_entries:
        booked = select(entries.c.id).where(
            mine(entries), entries.c.booked_on.between(since, until)
        )
        return Query(sums.where(mine(items), lines.c.entry_id.in_(booked.correlate(None))))
    return Query(union_all(*unsettled(sums, bindparam("eve", type_=Date), by_customer)))


_PAID_BY_UNCLEARED = Query(
    select(ITS_CUSTOMER, total(-lines.c.lira))
    .select_from(ITEM_LINES)
    .where(mine(items), _IS_DUE, lines.c.booked_on.between(FIRST, LAST))
    .where(
        lines.c.source_id.in_(
            select(_source.c.id).where(mine(_source), _source.c.document_id.in_(uncleared.IDS))
        )
    )
    .group_by(ITS_CUSTOMER)
)


def collection(tx: Tx, period: Period, customer_id: int | None = None) -> dict[int, Collection]:
    """By customer, over the items due by the period's end."""
    sums = memo.sums_by_customer(tx, Period(FIRST_DAY, period.last), _sums, customer_id, period)
    held = dict(tx.all(_PAID_BY_UNCLEARED, as_of=period.last, **days_of(period)))
    return {
        id: Collection(due, paid, held.get(id, 0))
        for id, (due, paid) in sums.items()
        if due or paid
    }


def _sums(tx: Tx, customer_id: int | None, part: Period, period: Period) -> memo.Sums:
    query = _query(customer_id is not None, by_entries=part.first > FIRST_DAY)
    # An item is left out only if its lines sum to zero within the part, which is kept by itself.
    days = {"since": part.first, "until": part.last, "eve": min(period.eve, part.last)}
    rows = tx.all(query, customer=customer_id, **days, **days_of(period))
    sums = added_up(
        (id, lira if effect == "due" else 0, -lira if effect == "paid" else 0)
        for id, effect, lira in rows
    )
    return ((id, *own) for id, own in sums.items())


def answer(tx: Tx, question: Question) -> Answer:
    period = question.period
    found = collection(tx, period, question.customer_id)

    def overview() -> Overview:
        due, collected, held = (sum(own[n] for own in found.values()) for n in range(3))
        cleared = percentage(collected - held, due)
        figures = [
            Figure("rate", _("Collection rate"), percentage(collected, due), Kind.PERCENT),
            Figure("cleared_rate", _("Without uncleared cheques"), cleared, Kind.PERCENT),
            Figure("due", _("report|Fell due"), due),
            Figure("collected", _("report|Collected"), collected),
        ]
        behind = in_order(tx, found, lambda own: own.collected - own.due)
        bars = [
            Bar(
                who.name,
                [own.collected, own.due - own.collected],
                link=to_statement(who.code, period),
            )
            for who, own in islice(behind, _CUSTOMERS_CHARTED)
        ]
        series = [Series(_("report|Collected")), Series(_("report|Not collected"), "muted")]
        chart = Chart(_("Who is furthest behind"), series, bars, ranked=True)
        return Overview(figures, chart, {"due": due, "collected": collected, "uncleared": held})

    columns = [
        *customer_columns(),
        Column(_("report|Fell due"), Kind.MONEY, total=True, key="due"),
        Column(_("report|Collected"), Kind.MONEY, total=True, key="collected"),
        Column(
            _("Of which uncleared cheques"), Kind.MONEY, total=True, key="uncleared", optional=True
        ),
        Column(_("Collection rate"), Kind.PERCENT, key="rate"),
    ]
    return Answer(
        Table("", columns, customer_rows(tx, found, Collection.cells, columns, question.sort)),
        overview,
        lambda row: {"name": to_customer(row[-1]), "collected": to_statement(row[0], period)},
        sorts=sorts_of(columns),
    )
