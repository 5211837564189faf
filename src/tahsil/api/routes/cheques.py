from datetime import date
from decimal import Decimal
from itertools import islice

import msgspec

from tahsil.api.routing import Cursor, Limit, Page, after, page_of, route
from tahsil.cheques import history, portfolio, receiving, risk, searching, steps
from tahsil.cheques.details import Details
from tahsil.cheques.states import Kind, State, Step
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.people.roles import Permission
from tahsil.serving.calls import parse_id


class NewBordro(msgspec.Struct, forbid_unknown_fields=True):
    customer: str
    day: date = msgspec.field(name="date")
    cheques: list[Details] = []
    invoices: list[str] = []
    settles: str | None = None
    rate: Decimal | None = None
    note: str = ""
    allow_repeats: bool = False


class ChequeStep(msgspec.Struct, forbid_unknown_fields=True):
    cheques: list[str]
    step: Step
    day: date = msgspec.field(name="date")
    holder: str = ""
    bank_account: str | None = None
    in_cash: bool = False
    paid: int = 0
    rate: Decimal | None = None
    note: str = ""


class Cheque(msgspec.Struct):
    id: str
    customer: str
    kind: Kind
    serial: str
    bank: str
    branch: str
    account: str
    drawer: str
    drawer_tax_id: str
    is_own: bool
    currency: str
    amount: int
    lira: int
    maturity: date
    present_by: date
    received_on: date
    state: State
    holder: str


class ChequeEvent(msgspec.Struct):
    step: str
    state: State
    day: date = msgspec.field(name="date")
    holder: str = ""
    paid: int = 0
    is_undone: bool = False


class Bordro(msgspec.Struct):
    id: str
    number: str
    step: str
    average_maturity: date | None
    invoices_due_on: date | None
    cheques: list[Cheque]


class Moved(msgspec.Struct):
    bordro: str | None
    cheques: list[Cheque]


class CustomerRisk(msgspec.Struct):
    id: str  # the customer's
    customer: str
    name: str
    open: int
    credit: int
    own_cheques: int
    third_party_cheques: int
    total: int
    limit: int | None
    room: int | None


def _cheque(tx: Tx, row: Row) -> Cheque:
    code = getattr(row, "customer_code", None) or customers.get(tx, row.customer_id).code
    state = getattr(row, "shown_state", row.state)
    return msgspec.convert(
        row._asdict() | {"id": str(row.id), "customer": code, "state": state}, Cheque
    )


def _bordro(tx: Tx, id: int) -> Bordro:
    found, listed = portfolio.bordro(tx, id)
    standing, average = portfolio.standing(listed)
    cheques = [_cheque(tx, row) for row in standing]
    return Bordro(str(id), found.number, found.step, average, found.invoices_due_on, cheques)


@route("GET", "/cheques", Permission.READ)
def every(
    tx: Tx,
    status: State | None = None,
    customer: str | None = None,
    maturing_from: date | None = None,
    maturing_until: date | None = None,
    as_of: date | None = None,
    any_status: bool = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Cheque]:
    """List cheques and notes.

    By default, the uncleared ones. With `as_of`, as they stood at the end of that day.
    """
    customer_id = customers.by_code(tx, customer).id if customer else None
    state = str(status) if status else searching.ANY_STATE if any_status else None
    wanted = searching.Filter(state, None, customer_id, maturing_from, maturing_until, as_of)
    rows = searching.pages(wanted).after(tx, after(cursor), limit + 1, **wanted.values())
    return page_of([_cheque(tx, row) for row in rows], limit)


@route("GET", "/cheques/{id:str}", Permission.READ)
def one(tx: Tx, id: str) -> Cheque:
    """Read a cheque or note."""
    return _cheque(tx, portfolio.get(tx, parse_id(id)))


@route("GET", "/cheques/{id:str}/events", Permission.READ)
def events(tx: Tx, id: str) -> list[ChequeEvent]:
    """List a cheque's steps, oldest first."""
    return [
        ChequeEvent(e.step, State(e.state), e.day, e.holder, e.paid, e.is_undone)
        for e in history.events_of(tx, portfolio.get(tx, parse_id(id)).id)
    ]


@route("POST", "/bordros", Permission.RECORD_PAYMENTS, moves_money=True, status=201)
def receive(tx: Tx, data: NewBordro) -> Bordro:
    """Take one or more cheques or notes from a customer.

    They pay `invoices`, or the oldest due. A repeated number answers 409 unless `allow_repeats`.
    """
    customer_id = customers.by_code(tx, data.customer).id
    named = [invoices.by_number(tx, number, customer_id).id for number in data.invoices] or None
    handover = receiving.Handover(customer_id, data.day, named, data.settles, data.rate, data.note)
    id = receiving.receive(tx, handover, data.cheques, allow_repeats=data.allow_repeats)
    return _bordro(tx, id)


@route("GET", "/bordros/{id:str}", Permission.READ)
def bordro(tx: Tx, id: str) -> Bordro:
    """Read a bordro, with its average maturity."""
    return _bordro(tx, parse_id(id))


@route("POST", "/cheque-steps", Permission.RECORD_PAYMENTS, moves_money=True)
def take_step(tx: Tx, data: ChequeStep) -> Moved:
    """Move cheques on. All take the step, or none does."""
    ids = [parse_id(id, "cheques") for id in data.cheques]
    account = parse_id(data.bank_account, "bank_account") if data.bank_account else None
    move = steps.Move(
        data.step, data.day, data.holder, account, data.in_cash, data.paid, data.rate, data.note
    )
    bordro_id = steps.take(tx, ids, move)
    cheques = [_cheque(tx, portfolio.get(tx, id)) for id in ids]
    return Moved(str(bordro_id) if bordro_id else None, cheques)


@route("POST", "/cheques/{id:str}/undo", Permission.RECORD_PAYMENTS, moves_money=True)
def undo(tx: Tx, id: str) -> Cheque:
    """Undo a cheque's latest step."""
    steps.undo_last(tx, parse_id(id))
    return one(tx, id)


@route("GET", "/risk", Permission.READ)
def risks(
    tx: Tx, over_limit: bool = False, cursor: Cursor = None, limit: Limit = 100
) -> Page[CustomerRisk]:
    """List each customer's risk against their limit, in kuruş, by name."""
    found = (
        CustomerRisk(str(c.id), c.code, c.name, **own._asdict(), total=own.total, room=own.room)
        for c, own in risk.by_name(tx, after(cursor))
        if own.is_over or not over_limit
    )
    return page_of(list(islice(found, limit + 1)), limit)
