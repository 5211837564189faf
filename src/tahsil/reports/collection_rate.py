"""How much of what fell due was collected."""

from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from sqlalchemy import Date, and_, bindparam, case, select, union_all

from tahsil.core.days import FIRST_DAY
from tahsil.core.i18n import _
from tahsil.db.functions import total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Table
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
from tahsil.reports.measures import percentage
from tahsil.reports.names import by_name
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


@cache
def _query(by_customer: bool) -> Query:
    """What was due, and what was paid of it. A line that gives a debt up is in neither."""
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
        .where(_IS_DUE, lines.c.booked_on <= LAST)
        .group_by(ITS_CUSTOMER, "effect")
    )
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
    sums = memo.unless_of_one(tx, Period(FIRST_DAY, period.last), _sums, customer_id, period)
    held = dict(tx.all(_PAID_BY_UNCLEARED, as_of=period.last, **days_of(period)))
    return {id: Collection(due, paid, held.get(id, 0)) for id, due, paid in sums}


def _sums(tx: Tx, customer_id: int | None, period: Period) -> list[tuple[int, int, int]]:
    sums: dict[int, Counter[str]] = defaultdict(Counter)
    facts = {"customer": customer_id, "eve": period.eve, **days_of(period)}
    for id, effect, lira in tx.all(_query(customer_id is not None), **facts):
        sums[id][effect] += lira
    return [(id, own["due"], -own["paid"]) for id, own in sums.items() if own["due"] or own["paid"]]


def answer(tx: Tx, question: Question) -> Answer:
    period = question.period
    found = collection(tx, period, question.customer_id)
    listed = list(by_name(tx, found))

    def overview() -> Overview:
        due, collected, held = (sum(own[n] for own in found.values()) for n in range(3))
        cleared = percentage(collected - held, due)
        figures = [
            Figure("rate", _("Collection rate"), percentage(collected, due), Kind.PERCENT),
            Figure("cleared_rate", _("Without uncleared cheques"), cleared, Kind.PERCENT),
            Figure("due", _("report|Fell due"), due),
            Figure("collected", _("report|Collected"), collected),
        ]
        behind = sorted(listed, key=lambda pair: pair[1].collected - pair[1].due)
        bars = [
            Bar(
                who.name,
                [own.collected, own.due - own.collected],
                link=to_statement(who.code, period),
            )
            for who, own in behind[:_CUSTOMERS_CHARTED]
        ]
        series = [Series(_("report|Collected")), Series(_("report|Not collected"), "muted")]
        return Overview(figures, Chart(_("Who is furthest behind"), series, bars, ranked=True))

    columns = [
        *customer_columns(),
        Column(_("report|Fell due"), Kind.MONEY, total=True, key="due"),
        Column(_("report|Collected"), Kind.MONEY, total=True, key="collected"),
        Column(
            _("Of which uncleared cheques"), Kind.MONEY, total=True, key="uncleared", optional=True
        ),
        Column(_("Collection rate"), Kind.PERCENT, key="rate"),
    ]
    rows = [
        (who.code, who.name, *own, percentage(own.collected, own.due), who.id)
        for who, own in listed
    ]
    return Answer(
        Table("", columns, rows),
        overview,
        lambda row: {"name": to_customer(row[-1]), "collected": to_statement(row[0], period)},
    )
