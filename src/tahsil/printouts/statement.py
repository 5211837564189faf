"""A customer's statement on paper: a table for each currency."""

from datetime import date

from tahsil.core.days import FIRST_DAY, format_day
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import format_amount
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.files.paper import Column, Paper
from tahsil.printouts.parties import add_how_to_pay, company_party, customer_party
from tahsil.reports.periods import Period
from tahsil.reports.statement import Statement, format_balance, side, statements

ROWS_MAX = 10_000


def pdf(tx: Tx, customer_id: int, start: date | None = None, end: date | None = None) -> bytes:
    customer = customers.get(tx, customer_id)
    period = Period(start or FIRST_DAY, end or tx.today)
    if period.first > period.last:
        raise Refusal(_("The period ends before it starts."), field="start")
    found = statements(tx, customer_id, period)
    if sum(len(each.lines) for each in found) > ROWS_MAX:
        message = _("A PDF has at most {limit} rows. Choose a shorter period.", limit=ROWS_MAX)
        raise Refusal(message, field="start")
    paper = Paper(company_party(tx), _("Statement of account"), customer.code)
    last = format_day(period.last)
    facts = [(_("Period"), f"{format_day(start)} – {last}")] if start else [(_("Date"), last)]
    facts += [
        (_("Balance in {currency}", currency=s.currency), format_balance(s.closing, s.currency))
        for s in found
    ]
    paper.addressee(_("paper|To"), customer_party(customer), facts)
    for each in found:
        add_table(paper, each, period, titled=len(found) > 1)
        if each.closing > 0:
            add_how_to_pay(tx, paper, each.currency, customer.reference)
    return paper.finish(_("(Dr) you owe this balance; (Cr) it is in your favour."))


def add_table(paper: Paper, statement: Statement, period: Period, *, titled: bool = True) -> None:
    if titled:
        paper.heading(_("Account in {currency}", currency=statement.currency))
    columns = [
        Column(_("Date"), 21),
        Column(_("Document")),
        Column(_("Due date"), 21),
        Column(_("Debit"), 25, True),
        Column(_("Credit"), 25, True),
        Column(_("Balance"), 31, True),
    ]
    opening, lines = statement.opening, statement.lines
    debit, credit = max(opening, 0), max(-opening, 0)
    forward = [
        format_day(period.first),
        _("Brought forward"),
        "",
        *_figures(debit, credit, opening),
    ]
    rows = [
        [
            format_day(line.day),
            f"{line.description} {line.number}",
            format_day(line.due_on) if line.due_on else "",
            *_figures(line.debit, line.credit, line.balance),
        ]
        for line in lines
    ]
    debit += sum(line.debit for line in lines)
    credit += sum(line.credit for line in lines)
    total = ["", _("Total"), "", *_figures(debit, credit, statement.closing)]
    paper.table(columns, [forward, *rows] if opening else rows, total)


def _figures(debit: int, credit: int, balance: int) -> list[str]:
    marked = f"{format_amount(abs(balance))} ({side(balance)})" if balance else format_amount(0)
    return [format_amount(debit) if debit else "", format_amount(credit) if credit else "", marked]
