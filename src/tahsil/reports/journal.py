"""The journal, line by line, in booking order."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import Select, and_, bindparam, select

from tahsil.core.days import FIRST_DAY
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.core.text import tidy
from tahsil.customers.tables import customers
from tahsil.db.columns import Words
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files import table
from tahsil.files.table import Column, Kind, Table
from tahsil.ledger import kinds
from tahsil.ledger.tables import entries, lines
from tahsil.reports.chart import Bar, Chart, Link, Series, to_report
from tahsil.reports.journal_sql import (
    CAUSE,
    DOCUMENT,
    ENTRY_LINES,
    IN_PERIOD,
    days_of,
    with_document,
)
from tahsil.reports.periods import Period
from tahsil.reports.report import Answer, Figure, Overview, Question, customer_columns, to_document
from tahsil.reports.trial_balance import account_finder
from tahsil.reports.turnover import turnover

_KINDS_CHARTED = 8


def select_lines(*, of_few: bool = False) -> Select[*tuple[Any, ...]]:
    """`of_few` lines, the document is looked up for each that is kept, and not for every entry."""
    is_its_line = lines.c.entry_id == entries.c.id
    if of_few:  # naming the lines in its join keeps PostgreSQL from making that join first
        joined = with_document(ENTRY_LINES, is_its_line)
    else:
        joined = with_document(entries).join(lines, and_(mine(lines), is_its_line))
    return (
        select(
            *entries.c["id", "kind", "booked_on", "value_on", "memo", "document_id"],
            *lines.c["role", "detail", "lira", "currency", "amount"],
            DOCUMENT.c.number,
            customers.c.code.label("customer_code"),
            customers.c.name.label("customer_name"),
        )
        .select_from(joined)
        .outerjoin(customers, and_(mine(customers), customers.c.id == lines.c.customer_id))
        .where(IN_PERIOD)
        .order_by(entries.c.booked_on, entries.c.id, lines.c.position)
    )


@cache
def _query(by_role: bool = False, by_cause: bool = False) -> Query:
    found = select_lines(of_few=by_role).add_columns(DOCUMENT.c.kind.label("document_kind"))
    found = found.where(bindparam("cause", type_=Words) == CAUSE) if by_cause else found
    return Query(found.where(among(lines.c.role, "roles")) if by_role else found)


def by_entry(found: Iterable[Row]) -> Iterator[list[Row]]:
    """Each entry's lines, debits first."""
    for _id, own in groupby(found, attrgetter("id")):
        yield sorted(own, key=lambda line: line.lira < 0)


def entries_in(tx: Tx, period: Period) -> Iterator[list[Row]]:
    return by_entry(tx.stream(_query(), **days_of(period)))


def description(line: Row) -> str:
    memo = "" if line.memo == line.number else tidy(line.memo)
    return " · ".join(filter(None, [kinds.label(line.kind), memo]))


def _columns() -> list[Column]:
    return [
        Column(_("report|Entry"), Kind.NUMBER, key="entry"),
        Column(_("Date"), Kind.DAY, key="date"),
        Column(_("Description"), key="description"),
        Column(_("report|Number"), key="number"),
        Column(_("Account code"), key="account"),
        Column(_("report|Account"), key="account_name"),
        *customer_columns(),
        Column(_("Debit"), Kind.MONEY, total=True, key="debit"),
        Column(_("Credit"), Kind.MONEY, total=True, key="credit"),
        Column(_("Currency"), Kind.CURRENCY, key="currency"),
        Column(_("report|Foreign amount"), Kind.AMOUNT, key="foreign_amount", optional=True),
    ]


def _rows(tx: Tx, found: Iterable[list[Row]], only: str | None = None) -> Iterator[table.Row]:
    """Entries have no stored number: they are numbered as they are listed."""
    find = account_finder(tx)
    for number, own in enumerate(found, 1):
        first = own[0]
        about = number, first.booked_on, description(first), first.number
        for line in own:
            account = find(line.role, line.detail)
            if only in (None, account[0]):
                foreign = (
                    (line.currency, abs(line.amount)) if line.currency != LIRA else (None, None)
                )
                sides = max(line.lira, 0), max(-line.lira, 0)
                who = line.customer_code, line.customer_name
                yield *about, *account, *who, *sides, *foreign, line.document_kind, line.document_id


def answer(tx: Tx, question: Question) -> Answer:
    period, only, find = question.period, question.options.get("account"), account_finder(tx)
    kind = question.options.get("kind")
    if kind and kind not in kinds.LABELS:
        message = _("A kind of entry is one of these: {names}.", names=", ".join(kinds.LABELS))
        raise Refusal(message, field="kind")

    def sums() -> list[Row]:
        found = (row for row in turnover(tx, period) if kind in (None, row.cause))
        return [row for row in found if only in (None, find(row.role, row.detail)[0])]

    def to_kind(cause: str) -> Link:
        start = period.first if period.first > FIRST_DAY else None
        return to_report("journal", start=start, end=period.last, account=only, kind=cause)

    def overview() -> Overview:
        found, by_cause = sums(), Counter[str]()
        for row in sorted(found, key=attrgetter("cause")):  # equal bars keep one order
            by_cause[row.cause] += row.debit + row.credit if only else row.debit
        bars = [
            Bar(kinds.label(cause), [lira], link=to_kind(cause))
            for cause, lira in by_cause.most_common(_KINDS_CHARTED)
        ]
        chart = Chart(_("Turnover by kind of entry"), [Series(_("Total"))], bars, ranked=True)
        debit, credit = sum(row.debit for row in found), sum(row.credit for row in found)
        figures = [
            Figure("debit", _("Debit"), debit),
            Figure("credit", _("Credit"), credit),
        ]
        return Overview(figures, chart, {"debit": debit, "credit": credit})

    roles = {row.role for row in sums()} if only else ()
    query = _query(bool(only), bool(kind))
    found = by_entry(tx.stream(query, roles=roles, cause=kind, **days_of(period)))
    narrowed_to = [only and _("Account {code}", code=only), kind and kinds.label(kind)]
    return Answer(
        Table("", _columns(), _rows(tx, found, only)),
        overview,
        lambda row: to_document(*row[-2:]),
        sorts=(),
        narrowed_to=" · ".join(filter(None, narrowed_to)),
    )
