"""A customer's statement: one for each currency, with a running balance."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import and_, func, select

from tahsil.core.days import FIRST_DAY
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money
from tahsil.customers.tables import customers
from tahsil.db.functions import among, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files import table
from tahsil.files.table import Column, Kind, Table
from tahsil.ledger import kinds
from tahsil.ledger.tables import entries, items, lines
from tahsil.payments import methods
from tahsil.payments.tables import payments
from tahsil.reports.chart import Bar, Chart, Series, month_bar, to_report
from tahsil.reports.journal_sql import DOCUMENT, FIRST, ITEM_LINES, LAST, days_of, with_document
from tahsil.reports.periods import Period, month_start
from tahsil.reports.report import Answer, Figure, Overview, Question, to_document

# An item that was settled before the period has no line in it, and adds nothing to its opening.
_theirs = and_(
    mine(items),
    among(items.c.customer_id, "records"),
    func.coalesce(items.c.settled_on, FIRST) >= FIRST,
)
_OPENING = Query(
    select(items.c.currency, total(lines.c.amount))
    .select_from(ITEM_LINES)
    .where(_theirs, lines.c.booked_on < FIRST)
    .group_by(items.c.currency)
)
# An entry that only moves money between the customer's own items sums to zero, and is left out.
_moves = (
    select(lines.c.entry_id, items.c.currency, total(lines.c.amount).label("amount"))
    .select_from(ITEM_LINES)
    .where(_theirs, lines.c.booked_on.between(FIRST, LAST))
    .group_by(lines.c.entry_id, items.c.currency)
    .having(func.sum(lines.c.amount) != 0)
    .subquery()
)
_MOVES = Query(
    select(
        *entries.c["id", "kind", "booked_on", "document_id", "reverses_id", "memo"],
        *_moves.c["currency", "amount"],
        payments.c.method,
        *DOCUMENT.c["number", "due_on"],
        DOCUMENT.c.kind.label("document_kind"),
    )
    .select_from(
        with_document(_moves.join(entries, and_(mine(entries), entries.c.id == _moves.c.entry_id)))
    )
    .outerjoin(payments, and_(mine(payments), payments.c.id == entries.c.id))
    .order_by(entries.c.booked_on, entries.c.id)
)


class Line(NamedTuple):
    """Amounts are in the statement's currency. A positive balance is owed by the customer."""

    day: date
    description: str
    number: str
    due_on: date | None
    debit: int
    credit: int
    balance: int
    memo: str  # the staff's own note, not for the customer's eyes
    document_kind: str | None
    document_id: int | None


@dataclass
class Statement:
    currency: str
    opening: int = 0
    lines: list[Line] = field(default_factory=list)

    @property
    def closing(self) -> int:
        return self.lines[-1].balance if self.lines else self.opening


def side(balance: int) -> str:
    """B where the customer owes and A where the company does, as a Turkish statement has it."""
    return "" if not balance else _("balance|Dr") if balance > 0 else _("balance|Cr")


def format_balance(balance: int, currency: str = LIRA) -> str:
    amount = format_money(abs(balance), currency)
    return f"{amount} ({side(balance)})" if balance else amount


def statements(tx: Tx, customer_id: int, period: Period) -> list[Statement]:
    """Lira first. There is always at least one, even if it is empty."""
    # A merged record keeps its past, which is the same firm's. The merge itself sums to zero.
    merged = [row.id for row in tx.find_all(customers, merged_into_id=customer_id)]
    facts = {"records": [customer_id, *merged], **days_of(period)}
    found = {c: Statement(c, amount) for c, amount in tx.all(_OPENING, **facts) if amount}
    for move in _without_undone(tx.all(_MOVES, **facts)):
        statement = found.setdefault(move.currency, Statement(move.currency))
        statement.lines.append(_line(move, statement.closing))
    in_order = sorted(found.values(), key=lambda each: (each.currency != LIRA, each.currency))
    return in_order or [Statement(LIRA)]


def _without_undone(moves: list[Row]) -> list[Row]:
    """A wrong import that was taken back on its own day is no business of the customer's."""
    undos = {(m.reverses_id, m.booked_on, -m.amount): m.id for m in moves if m.kind == kinds.UNDO}
    hidden = set()
    for move in moves:
        if undo_id := undos.get((move.id, move.booked_on, move.amount)):
            hidden |= {move.id, undo_id}
    return [move for move in moves if move.id not in hidden]


def _line(move: Row, balance_before: int) -> Line:
    description = kinds.label(move.kind)
    if move.method:
        description += f" · {_(methods.LABELS[move.method])}"
    is_bill = move.kind in (kinds.INVOICE, kinds.DEBIT_NOTE, kinds.OPENING)
    return Line(
        move.booked_on,
        description,
        move.number or "",
        move.due_on if is_bill else None,
        max(move.amount, 0),
        max(-move.amount, 0),
        balance_before + move.amount,
        move.memo,
        move.document_kind,
        move.document_id,
    )


def _columns() -> list[Column]:
    return [
        Column(_("Date"), Kind.DAY, key="date"),
        Column(_("Document"), key="description"),
        Column(_("report|Number"), key="number"),
        Column(_("report|Due date"), Kind.DAY, key="due_on"),
        Column(_("Currency"), Kind.CURRENCY, key="currency"),
        Column(_("Debit"), Kind.AMOUNT, total=True, key="debit"),
        Column(_("Credit"), Kind.AMOUNT, total=True, key="credit"),
        Column(_("Balance"), Kind.AMOUNT, key="balance"),
        Column(_("report|Dr/Cr"), key="side"),
    ]


def _rows(found: list[Statement], period: Period) -> Iterator[table.Row]:
    for each in found:
        if each.opening or (each.lines and period.first > FIRST_DAY):
            amounts = max(each.opening, 0), max(-each.opening, 0), abs(each.opening)
            about = period.first, _("Brought forward"), "", None, each.currency
            yield *about, *amounts, side(each.opening), None, None
        for line in each.lines:
            amounts = line.debit, line.credit, abs(line.balance)
            yield *line[:4], each.currency, *amounts, side(line.balance), *line[-2:]


def _as_json(statement: Statement) -> dict[str, Any]:
    keys = ("date", "description", "number", "due_on", "debit", "credit", "balance")
    return {
        "currency": statement.currency,
        "opening": statement.opening,
        "closing": statement.closing,
        "lines": [dict(zip(keys, line, strict=False)) for line in statement.lines],
    }


def _overview(found: list[Statement], period: Period, code: str) -> Overview:
    figures = [
        Figure(
            each.currency,
            _("Balance in {currency}", currency=each.currency),
            each.closing,
            text=format_balance(each.closing, each.currency),
        )
        for each in found
    ]
    if found[0].currency != LIRA or not found[0].lines:
        return Overview(figures)
    sums: dict[date, list[int]] = defaultdict(lambda: [0, 0])
    for line in found[0].lines:
        sums[month_start(line.day)][0] += line.debit
        sums[month_start(line.day)][1] += line.credit
    bars: list[Bar] = []
    for month in Period(max(period.first, min(sums)), period.last).months()[-24:]:
        link = to_report("statement", customer=code, start=month.first, end=month.last)
        bars.append(month_bar(month, sums[month_start(month.first)], link))
    series = [Series(_("Debit"), "muted"), Series(_("Credit"))]
    return Overview(figures, Chart(_("Debits and credits in lira, by month"), series, bars))


def answer(tx: Tx, question: Question) -> Answer:
    customer: Row = question.customer
    found = statements(tx, customer.id, question.period)
    return Answer(
        Table("", _columns(), list(_rows(found, question.period))),
        lambda: _overview(found, question.period, customer.code),
        lambda row: to_document(*row[-2:]),
        lambda: {
            "customer": customer.code,
            "name": customer.name,
            "statements": [_as_json(each) for each in found],
        },
        sorts=(),
    )
