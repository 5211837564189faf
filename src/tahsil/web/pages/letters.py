"""Mutabakat letters: the staff's pages, and the one where a customer answers."""

from datetime import date
from typing import Any, Literal

import msgspec
from litestar import Response

from tahsil.core.days import format_day
from tahsil.core.i18n import N_, _
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.table import Kind
from tahsil.monthend import checklist, letter_paper, letters, mailings
from tahsil.people.roles import Permission
from tahsil.reports.statement import format_balance
from tahsil.serving.downloads import download
from tahsil.web import slots
from tahsil.web.drawer import paged, searched_customers
from tahsil.web.forms import Amount
from tahsil.web.listing import Column
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit


class Filters(msgspec.Struct):
    state: str = ""
    as_of: date | None = None


class NewLetter(msgspec.Struct):
    customer_id: int
    as_of: date
    first: date | None = None


class Figure(msgspec.Struct):
    currency: str
    amount: Amount
    side: Literal["debit", "credit"]


class Agreement(msgspec.Struct):
    name: str
    note: str = ""

    def answer(self) -> letters.Answer:
        return letters.Answer(self.name, None, self.note)


class Dispute(Agreement, kw_only=True):
    figures: list[Figure]

    def answer(self) -> letters.Answer:
        signed = {f.currency: f.amount if f.side == "debit" else -f.amount for f in self.figures}
        return letters.Answer(self.name, signed, self.note)


def _in_words(balances: dict[str, int] | None) -> str:
    return " · ".join(format_balance(amount, code) for code, amount in (balances or {}).items())


def _pdf(tx: Tx, letter: Row) -> Response[Any]:
    name = f"mutabakat-{letter.as_of}.pdf"
    return download(name, "application/pdf", letter_paper.pdf(tx, letter), inline=True)


_COLUMNS = [
    Column("customer_name", N_("Customer"), sortable=True, link=lambda row: f"/letters/{row.id}"),
    Column("as_of", N_("Balance date"), Kind.DAY, sortable=True, css="wide-only"),
    Column(
        "ours", N_("In our books"), value=lambda row: _in_words(row.balances), css="num wide-only"
    ),
    Column(
        "theirs",
        N_("In their books"),
        value=lambda row: _in_words(row.their_balances),
        css="num wide-only",
    ),
    Column(
        "state",
        N_("Status"),
        value=lambda row: _(letters.STATES[row.state][0]),
        sortable=True,
        tone=lambda row: letters.STATES[row.state][1],
    ),
    Column("answered_by", N_("Answered by"), css="wide-only"),
    Column("answer_note", N_("Note"), on_screen=False),
]


@page("/letters", Permission.READ_COMPANY)
def every(visit: Visit) -> View:
    wanted, named = visit.filters(Filters), searched_customers(visit)
    pages = letters.pages(
        by_day=bool(wanted.as_of), by_state=bool(wanted.state), by_customers=named is not None
    )
    values = {"day": wanted.as_of, "state": wanted.state, "customer_ids": named}
    return View(
        "month_end/letters.html",
        listing=paged(visit, _("Confirmations"), _COLUMNS, pages, values, sort="-as_of"),
        state_options=[(state, _(label)) for state, (label, _tone) in letters.STATES.items()],
        month_end=checklist.last_month_end(visit.tx.today),
    )


@action("/letters", Permission.LOCK)
def create(visit: Visit, form: NewLetter) -> Done:
    period = letters.period_through(visit.tx, form.as_of, form.first)
    return Done(url=f"/letters/{letters.create(visit.tx, form.customer_id, period)}")


@page("/letters/{id:int}", Permission.READ_COMPANY)
def one(visit: Visit, id: int) -> View:
    letter = letters.get(visit.tx, id)
    label, tone = letters.STATES[letter.state]
    return View(
        "month_end/letter.html",
        letter=letter,
        customer=customers.get(visit.tx, letter.customer_id),
        state=_(label),
        tone=tone,
        now=letters.balances_now(visit.tx, letter),
        link=letters.link(visit.tx, id),
        format_balance=format_balance,
    )


# It has the link through which the customer answers, so it is not for those who only read.
@page("/letters/{id:int}/pdf", Permission.LOCK)
def pdf(visit: Visit, id: int) -> Response[Any]:
    return _pdf(visit.tx, letters.get(visit.tx, id))


@action("/letters/{id:int}/send", Permission.LOCK)
async def send(visit: Visit, id: int) -> Done:
    await mailings.send_letter(visit.read, visit.write, id)
    return Done(_("The letter is on its way."))


@action("/letters/{id:int}/agree", Permission.LOCK)
def record_agreement(visit: Visit, id: int, form: Agreement) -> Done:
    letters.answer(visit.tx, id, form.answer(), by_staff=True)
    return Done(_("Balance confirmation answered"))


@action("/letters/{id:int}/dispute", Permission.LOCK)
def record_dispute(visit: Visit, id: int, form: Dispute) -> Done:
    return record_agreement(visit, id, form)


@action("/letters/{id:int}/withdraw", Permission.LOCK)
def withdraw(visit: Visit, id: int) -> Done:
    letters.withdraw(visit.tx, id)
    return Done(_("Balance confirmation withdrawn"))


@page("/confirm/{token:str}", Permission.PUBLIC, company=letters.company_of)
def confirm(visit: Visit, token: str) -> View:
    letter = letters.by_token(visit.tx, token)
    return View(
        "month_end/confirm.html",
        letter=letter,
        customer=customers.get(visit.tx, letter.customer_id),
        address=f"/confirm/{token}",
        request_in_words=letter_paper.request_in_words,
        side_in_words=letter_paper.side_in_words,
    )


@page("/confirm/{token:str}/pdf", Permission.PUBLIC, company=letters.company_of)
def public_pdf(visit: Visit, token: str) -> Response[Any]:
    return _pdf(visit.tx, letters.by_token(visit.tx, token))


@action("/confirm/{token:str}/agree", Permission.PUBLIC, company=letters.company_of)
def agree(visit: Visit, token: str, form: Agreement) -> Done:
    letters.answer(visit.tx, letters.by_token(visit.tx, token).id, form.answer())
    return Done(url=f"/confirm/{token}")


@action("/confirm/{token:str}/dispute", Permission.PUBLIC, company=letters.company_of)
def dispute(visit: Visit, token: str, form: Dispute) -> Done:
    return agree(visit, token, form)


@slots.fills("customer.timeline")
def answers(visit: Visit, customer: Row) -> list[slots.Moment]:
    return [
        slots.Moment(
            letter.answered_at or letter.created_at,
            f"{_('Balance confirmation')} {format_day(letter.as_of)}: "
            f"{_(letters.STATES[letter.state][0])}",
            letter.answer_note,
            "mail-check",
            letters.STATES[letter.state][1],
            f"/letters/{letter.id}",
            letter.answered_by,
        )
        for letter in letters.of_customer(visit.tx, customer.id)
    ]
