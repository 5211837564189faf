"""Reminders, calls, holds and messages."""

from datetime import date, datetime
from typing import Annotated, Literal

import msgspec
from litestar.params import QueryParameter

from tahsil.api.routing import Created, Cursor, Limit, Page, after, page_of, route
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.messaging import documents, log
from tahsil.people.roles import Permission
from tahsil.reminders import calls, disputes, holds, pauses, plans, promises, sequences
from tahsil.reminders.planner import Step
from tahsil.serving.calls import parse_id

Words = Annotated[str, msgspec.Meta(max_length=1000, pattern="^[^\\x00]*$")]


class Planned(msgspec.Struct):
    at: datetime
    customer: str
    invoices: list[str]
    channel: Literal["email", "sms", "whatsapp", "call"]


class Plan(msgspec.Struct):
    reminders: list[Planned]


class NewSequence(msgspec.Struct):
    name: Words
    steps: list[Step]


class Sequence(NewSequence):
    id: str


class Following(msgspec.Struct):
    customer: Words
    sequence: str | None


class CallTask(msgspec.Struct):
    customer: str
    reason: str
    due: int
    balance: int
    phone: str | None


class NewCall(msgspec.Struct):
    customer: Words
    outcome: Literal["spoke", "promised", "no_answer", "call_back"]
    note: Words = ""
    day: date | None = None
    amount: int | None = None


class NewPromise(msgspec.Struct):
    customer: Words
    amount: int
    day: date
    contact: Words = ""
    note: Words = ""


class NewPause(msgspec.Struct):
    customer: Words
    invoice: Words | None = None
    through: date | None = None
    reason: Words = ""


class NewDispute(msgspec.Struct):
    invoice: Words
    reason: Words
    amount: int | None = None
    owner: Words = ""


class Ending(msgspec.Struct):
    outcome: Literal["returned", "discounted", "rejected", "withdrawn"]


class Hold(msgspec.Struct):
    id: str
    kind: Literal["pause", "promise", "dispute"]
    customer: str
    invoice: str | None
    amount: int | None
    through: date | None


class Message(msgspec.Struct):
    id: str
    customer: str | None
    purpose: str
    channel: str
    recipients: list[str]
    subject: str
    body: str
    state: str
    problem: str
    sent_at: datetime | None


@route("GET", "/reminders/plan", Permission.READ)
def plan(
    tx: Tx,
    start: Annotated[date, QueryParameter(name="from")],
    end: Annotated[date, QueryParameter(name="to")],
) -> Plan:
    """What would go out if reminders were on, statements were fresh and nobody paid."""
    planned = plans.between(tx, start, end)
    return Plan([msgspec.convert(each.as_json(), Planned) for each in planned])


@route("GET", "/reminders/sequences", Permission.READ)
def every_sequence(tx: Tx) -> list[Sequence]:
    """List the sequences. The default one comes first."""
    return [
        Sequence(each.name, list(each.steps), str(id)) for id, each in sequences.every(tx).items()
    ]


@route("POST", "/reminders/sequences", Permission.MANAGE, status=201)
def create_sequence(tx: Tx, data: NewSequence) -> Created:
    """Add a sequence."""
    return Created(str(sequences.create(tx, data.name, data.steps)))


@route("PUT", "/reminders/sequences/{id:int}", Permission.MANAGE)
def replace_sequence(tx: Tx, id: int, data: NewSequence) -> Created:
    """Replace a sequence's name and steps."""
    sequences.change(tx, id, name=data.name, steps=data.steps)
    return Created(str(id))


@route("POST", "/reminders/followers", Permission.MANAGE)
def follow(tx: Tx, data: Following) -> Following:
    """Choose a customer's sequence. With null, they are never reminded."""
    sequence_id = None if data.sequence is None else parse_id(data.sequence, "sequence")
    sequences.follow(tx, customers.by_code(tx, data.customer).id, sequence_id)
    return data


@route("GET", "/reminders/calls", Permission.READ)
def call_list(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[CallTask]:
    """Whom to phone today, the most overdue money first."""
    due, skip = calls.CallList(tx), after(cursor)
    found = [
        CallTask(c.customer.code, c.task.reason, c.due, c.balance, c.contact and c.contact.phone)
        for c in due.read(skip=skip, most=limit)
    ]
    return Page(found, str(skip + limit) if skip + limit < due.count else None)


@route("POST", "/reminders/calls", Permission.NOTE, status=201)
def log_call(tx: Tx, data: NewCall) -> Created:
    """Log a call. `day` is the promised one, or the one on which to call again."""
    id = customers.by_code(tx, data.customer).id
    return Created(str(calls.log(tx, id, data.outcome, data.note, data.day, data.amount)))


@route("GET", "/reminders/holds", Permission.READ)
def every_hold(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[Hold]:
    """The pauses, promises and disputes that are holding reminders back, oldest first."""
    found = [
        Hold(str(each.id), each.kind, each.customer_code, each.number, each.amount, each.through)
        for each in holds.after(tx, after(cursor), limit + 1)
    ]
    return page_of(found, limit)


@route("POST", "/reminders/promises", Permission.NOTE, status=201)
def promise(tx: Tx, data: NewPromise) -> Created:
    """Record a promise to pay, in kuruş. It replaces the customer's open one."""
    id = customers.by_code(tx, data.customer).id
    return Created(str(promises.make(tx, id, data.amount, data.day, data.contact, data.note)))


@route("POST", "/reminders/pauses", Permission.MANAGE, status=201)
def pause(tx: Tx, data: NewPause) -> Created:
    """Pause the reminders of a customer, or of one of their invoices."""
    id = customers.by_code(tx, data.customer).id
    invoice_id = None if data.invoice is None else invoices.by_number(tx, data.invoice, id).id
    made = pauses.pause(tx, id, invoice_id=invoice_id, through=data.through, reason=data.reason)
    return Created(str(made))


@route("POST", "/reminders/pauses/{id:int}/end", Permission.MANAGE)
def end_pause(tx: Tx, id: int) -> Created:
    """End a pause."""
    pauses.end(tx, id)
    return Created(str(id))


@route("POST", "/reminders/disputes", Permission.MANAGE, status=201)
def dispute(tx: Tx, data: NewDispute) -> Created:
    """Record a dispute. Without an amount, all that is open of the invoice is disputed."""
    id = invoices.by_number(tx, data.invoice).id
    return Created(str(disputes.open_dispute(tx, id, data.reason, data.amount, data.owner)))


@route("POST", "/reminders/disputes/{id:int}/end", Permission.MANAGE)
def end_dispute(tx: Tx, id: int, data: Ending) -> Created:
    """End a dispute. A return or a discount is a credit note of its own."""
    disputes.end(tx, id, data.outcome)
    return Created(str(id))


@route("GET", "/messages", Permission.READ)
def every_message(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[Message]:
    """List what was sent, oldest first. For a sandbox company this is the inbox."""
    rows = log.pages().after(tx, after(cursor), limit + 1)
    named = (row._asdict() | {"id": str(row.id), "customer": row.code} for row in rows)
    return page_of([msgspec.convert(row, Message) for row in named], limit)


@route("POST", "/invoices/{id:int}/send", Permission.MANAGE, status=202)
def send_invoice(tx: Tx, id: int) -> Created:
    """Mail an invoice's PDF with its pay link. Gives the message's id."""
    return Created(str(documents.send_invoice(tx, id)))
