"""The report of what was paid within a week of each step."""

from decimal import Decimal
from functools import cache

from sqlalchemy import and_, bindparam, case, func, literal_column, select

from tahsil.core.i18n import _
from tahsil.core.money import share
from tahsil.db.functions import add_days, total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Table
from tahsil.ledger import kinds
from tahsil.ledger.tables import items, lines
from tahsil.messaging import messages
from tahsil.messaging.tables import messages as message_table
from tahsil.reminders.sequences import step_label
from tahsil.reminders.tables import reminded_items, reminders
from tahsil.reports.chart import Bar, Chart, Series
from tahsil.reports.report import Answer, Figure, Overview, Question


@cache
def _query(by_customer: bool) -> Query:
    paid, asked = -total(lines.c.lira), reminded_items.c.lira
    # Limited here: outside, each mention of the subquery would run it again.
    counted = (
        select(case((paid > asked, asked), (paid > 0, paid)))
        .join_from(lines, items, and_(mine(items), items.c.id == lines.c.source_id))
        .where(
            mine(lines),
            lines.c.item_id == reminded_items.c.item_id,
            lines.c.entry_id > reminders.c.id,
            lines.c.booked_on >= reminders.c.day,
            # The eighth day is left to the step that is sent on it.
            lines.c.booked_on < add_days(reminders.c.day, literal_column("7")),
            items.c.kind.in_([kinds.PAYMENT, kinds.ADVANCE]),
        )
        .correlate(reminders, reminded_items)
    )
    of_reminder = and_(mine(reminded_items), reminded_items.c.reminder_id == reminders.c.id)
    of_message = and_(mine(message_table), message_table.c.id == reminders.c.message_id)
    sent = (
        select(reminded_items.c.step, func.count(), total(asked), total(counted.scalar_subquery()))
        .select_from(reminders.join(reminded_items, of_reminder).join(message_table, of_message))
        .where(
            mine(reminders),
            reminders.c.day.between(bindparam("first"), bindparam("last")),
            message_table.c.state != messages.FAILED,
        )
    )
    if by_customer:
        sent = sent.where(reminders.c.customer_id == bindparam("customer"))
    return Query(sent.group_by(reminded_items.c.step).order_by(reminded_items.c.step))


def _percent(part: int, whole: int) -> Decimal | None:
    return Decimal(share(1000, part, whole)) / 10 if whole else None


def answer(tx: Tx, question: Question) -> Answer:
    period, customer = question.period, question.customer_id
    found = tx.all(_query(bool(customer)), first=period.first, last=period.last, customer=customer)
    rows = [
        (step_label(step), count, asked, paid, _percent(paid, asked), step)
        for step, count, asked, paid in found
    ]
    columns = [
        Column(_("reminder|Step"), key="step"),
        Column(_("Invoices"), Kind.NUMBER, total=True, places=0, key="invoices"),
        Column(_("reminder|Asked for"), Kind.MONEY, total=True, key="asked"),
        Column(_("reminder|Paid within a week"), Kind.MONEY, total=True, key="paid"),
        Column(_("reminder|Share paid"), Kind.PERCENT, key="rate"),
    ]

    def overview() -> Overview:
        asked, paid = (sum(row[place] for row in found) for place in (2, 3))
        figures = [
            Figure("asked", columns[2].title, asked),
            Figure("paid", columns[3].title, paid),
            Figure("rate", columns[4].title, _percent(paid, asked), Kind.PERCENT),
        ]
        bars = [Bar(row[0], [row[4]]) for row in rows]
        return Overview(
            figures,
            Chart(columns[3].title, [Series(columns[4].title)], bars, Kind.PERCENT, ranked=True),
        )

    return Answer(Table("", columns, rows), overview)
