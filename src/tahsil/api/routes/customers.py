"""Customers, with their contacts and notes."""

from datetime import date, datetime
from typing import Any, Literal

from litestar import Response
from msgspec import UNSET, Struct, structs

from tahsil.api.office import customers as shapes
from tahsil.api.office.customers import Contact, Customer, CustomerChanges, NewContact, NewCustomer
from tahsil.api.routing import Created, Cursor, Limit, Page, after, page_of, route
from tahsil.customers import contacts, notes
from tahsil.customers import service as customers
from tahsil.db.ids import ID_MAX
from tahsil.db.transaction import Tx
from tahsil.lookup import customer_list
from tahsil.lookup.paging import Window
from tahsil.payments import corrections
from tahsil.people import service as people
from tahsil.people.roles import Permission
from tahsil.serving.calls import parse_id
from tahsil.serving.downloads import download


class NewNote(Struct, forbid_unknown_fields=True):
    text: str


class Note(Struct):
    id: str
    text: str
    author: str
    at: datetime


class CreditToApply(Struct, forbid_unknown_fields=True):
    invoice_id: str | None = None
    source_id: str | None = None


class Entries(Struct):
    ids: list[str]


@route("GET", "/customers", Permission.READ)
def every(
    tx: Tx,
    q: str = "",
    code: str = "",
    having: Literal["all", "owing", "overdue", "credit"] = "all",
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Customer]:
    """List customers.

    `q` searches names, codes and tax numbers. `code` asks for exactly one.
    """
    if code:
        ids = [id for id in [customers.by_code(tx, code).id] if id > after(cursor)]
    else:
        ids = list(
            customer_list.find(tx, q, having, after(cursor)).ids(Window("id", limit=limit + 1))
        )
    found = customer_list.listed(tx, ids)
    return page_of([shapes.customer_of(tx, each) for each in found], limit)


@route("POST", "/customers", Permission.MANAGE, status=201)
def create(tx: Tx, data: NewCustomer) -> Customer:
    """Add a customer."""
    return _customer(tx, customers.create(tx, **_given(tx, data)))


@route("GET", "/customers/{id:int}", Permission.READ)
def one(tx: Tx, id: int) -> Customer:
    """Read a customer."""
    return _customer(tx, customers.get(tx, id).id)


@route("PATCH", "/customers/{id:int}", Permission.MANAGE)
def change(tx: Tx, id: int, data: CustomerChanges) -> Customer:
    """Change the fields that are given."""
    customers.update(tx, id, **_given(tx, data))
    return _customer(tx, id)


@route("GET", "/customers/{id:int}/statement.pdf", Permission.READ)
def statement(tx: Tx, id: int, start: date | None = None, end: date | None = None) -> Response[Any]:
    """Print a statement. Its rows are in the report `statement`."""
    from tahsil.printouts.statement import pdf

    return download("statement.pdf", "application/pdf", pdf(tx, id, start, end))


@route("POST", "/customers/{id:int}/apply-credit", Permission.RECORD_PAYMENTS, moves_money=True)
def apply_credit(tx: Tx, id: int, data: CreditToApply) -> Entries:
    """Put credit on open invoices, oldest due first.

    `invoice_id` narrows it to one invoice, and `source_id` to one payment or credit note.
    """
    named = (parse_id(text) if text else None for text in (data.invoice_id, data.source_id))
    return Entries([str(entry_id) for entry_id in corrections.apply_credit(tx, id, *named)])


@route("GET", "/customers/{id:int}/contacts", Permission.READ)
def every_contact(tx: Tx, id: int) -> list[Contact]:
    """List a customer's contacts."""
    return [shapes.contact_of(row) for row in contacts.of(tx, customers.get(tx, id).id)]


@route("POST", "/customers/{id:int}/contacts", Permission.MANAGE, status=201)
def add_contact(tx: Tx, id: int, data: NewContact) -> Created:
    """Add a contact."""
    return Created(str(contacts.save_typed(tx, id, None, **structs.asdict(data))))


@route("PUT", "/customers/{id:int}/contacts/{contact_id:int}", Permission.MANAGE)
def replace_contact(tx: Tx, id: int, contact_id: int, data: NewContact) -> Created:
    """Replace a contact's details."""
    return Created(str(contacts.save_typed(tx, id, contact_id, **structs.asdict(data))))


@route("DELETE", "/customers/{id:int}/contacts/{contact_id:int}", Permission.MANAGE)
def remove_contact(tx: Tx, id: int, contact_id: int) -> Created:
    """Remove a contact."""
    contacts.remove(tx, id, contact_id)
    return Created(str(contact_id))


@route("GET", "/customers/{id:int}/notes", Permission.READ)
def every_note(tx: Tx, id: int, cursor: Cursor = None, limit: Limit = 100) -> Page[Note]:
    """List a customer's notes, newest first."""
    rows = notes.latest(tx, customers.get(tx, id).id, limit + 1, after(cursor) or ID_MAX)
    return page_of([Note(str(row.id), row.text, row.author, row.at) for row in rows], limit)


@route("POST", "/customers/{id:int}/notes", Permission.NOTE, status=201)
def add_note(tx: Tx, id: int, data: NewNote) -> Created:
    """Add a note."""
    return Created(str(notes.add(tx, id, data.text)))


@route("DELETE", "/notes/{id:int}", Permission.NOTE)
def remove_note(tx: Tx, id: int) -> Created:
    """Delete a note that this key wrote."""
    notes.remove(tx, id)
    return Created(str(id))


def _given(tx: Tx, data: CustomerChanges) -> dict[str, Any]:
    given = {name: value for name, value in structs.asdict(data).items() if value is not UNSET}
    if "rep" in given:
        email = given.pop("rep")
        given["rep_id"] = people.member_by_email(tx, email, field="rep").id if email else None
    return given


def _customer(tx: Tx, id: int) -> Customer:
    return shapes.customer_of(tx, next(customer_list.listed(tx, [id])))
