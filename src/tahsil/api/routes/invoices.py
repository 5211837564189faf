"""Invoices, credit notes and their drafts."""

import datetime
from typing import Any, Literal

from litestar import Response
from msgspec import Struct

from tahsil.api.office import invoices as shapes
from tahsil.api.office.invoices import ChangedDraft, Draft, Invoice, InvoiceInFull, NewInvoice
from tahsil.api.office.lists import filter_of
from tahsil.api.routing import Created, Cursor, Limit, Page, after, page_of, route
from tahsil.db.transaction import Tx
from tahsil.files.ubl_writer import Profile
from tahsil.invoices import drafts, events, legal, service
from tahsil.lookup import draft_list, invoice_list
from tahsil.lookup.filters import Filter
from tahsil.lookup.paging import Window
from tahsil.payments import corrections
from tahsil.people.roles import Permission
from tahsil.serving.calls import parse_id
from tahsil.serving.downloads import download

READ, MANAGE = Permission.READ, Permission.MANAGE


class Cancellation(Struct, forbid_unknown_fields=True):
    reason: str = ""


class NewDueDate(Struct, forbid_unknown_fields=True):
    due_on: datetime.date
    instalment_id: str | None = None
    reason: str = ""


class WriteOff(Struct, forbid_unknown_fields=True):
    reason: str
    amount: int | None = None
    date: datetime.date | None = None
    deductible: bool = True


class Version(Struct, forbid_unknown_fields=True):
    version: int | None = None


class WaitingInvoice(Struct):
    id: str
    number: str
    issued_on: datetime.date
    currency: str
    payable: int
    candidate_ids: list[str]


class Decision(Struct, forbid_unknown_fields=True):
    invoice_id: str | None


@route("GET", "/invoices", READ)
def every(
    tx: Tx,
    status: Literal["all", "open", "overdue", "closed", "credit_notes", "cancelled"] = "all",
    customer: str = "",
    q: str = "",
    anywhere: bool = False,
    start: datetime.date | None = None,
    end: datetime.date | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Invoice]:
    """List invoices and credit notes.

    `q` searches numbers, customers and amounts. In a book of over 20,000 invoices it finds a
    number by its beginning or its serial; with `anywhere`, by any part, which takes longer.
    """
    chosen = filter_of(tx, status, q, customer, start, end, cursor, anywhere)
    found = invoice_list.listed(invoice_list.find(tx, chosen), Window("id", limit=limit + 1))
    return page_of([shapes.invoice_of(row, row.customer_code, s) for row, s in found], limit)


@route("POST", "/invoices", MANAGE, moves_money=True, status=201)
def issue(tx: Tx, data: NewInvoice) -> InvoiceInFull:
    """Issue an invoice or credit note in one step."""
    return shapes.in_full(tx, drafts.issue_now(tx, shapes.draft_from(tx, data)))


@route("GET", "/invoices/{id:int}", READ)
def one(tx: Tx, id: int) -> InvoiceInFull:
    """Read an invoice with its lines and its history."""
    return shapes.in_full(tx, id)


@route("GET", "/invoices/{id:int}/pdf", READ)
def pdf(tx: Tx, id: int) -> Response[Any]:
    """Print an invoice."""
    from tahsil.printouts import invoice

    return download(f"{service.get(tx, id).number}.pdf", "application/pdf", invoice.pdf(tx, id))


@route("GET", "/invoices/{id:int}/xml", READ)
def xml(tx: Tx, id: int, profile: Profile = Profile.BASIC) -> Response[Any]:
    """Write unsigned UBL-TR for an integrator."""
    from tahsil.printouts import invoice

    content = invoice.ubl(tx, id, profile)
    return download(f"{service.get(tx, id).number}.xml", "application/xml", content)


@route("POST", "/invoices/{id:int}/copy", MANAGE, status=201)
def copy(tx: Tx, id: int) -> Draft:
    """Copy an invoice to a new draft."""
    return shapes.draft_of(tx, drafts.get(tx, drafts.create(tx, drafts.copy_of(tx, id))))


@route("POST", "/invoices/{id:int}/sent", MANAGE)
def mark_as_sent(tx: Tx, id: int) -> InvoiceInFull:
    """Note that the customer has been sent it."""
    events.record(tx, [service.get(tx, id).id], events.SENT)
    return shapes.in_full(tx, id)


@route("POST", "/invoices/{id:int}/cancel", MANAGE, moves_money=True)
def cancel(tx: Tx, id: int, data: Cancellation) -> InvoiceInFull:
    """Cancel it. Money that had paid it becomes credit."""
    service.cancel(tx, id, reason=corrections.checked_reason(data.reason))
    return shapes.in_full(tx, id)


@route("POST", "/invoices/{id:int}/due-date", MANAGE, moves_money=True, status=201)
def change_due_date(tx: Tx, id: int, data: NewDueDate) -> Created:
    """Move what is open to a new due date. Gives the correction's id."""
    item_id = parse_id(data.instalment_id, "instalment_id") if data.instalment_id else None
    return Created(str(corrections.change_due_date(tx, id, data.due_on, item_id, data.reason)))


@route("POST", "/invoices/{id:int}/write-off", MANAGE, moves_money=True, status=201)
def write_off(tx: Tx, id: int, data: WriteOff) -> Created:
    """Write off `amount`, or all that is open. Gives the correction's id."""
    entry_id = corrections.write_off(tx, id, data.amount, data.date, data.reason, data.deductible)
    return Created(str(entry_id))


@route("GET", "/drafts", READ)
def every_draft(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[Draft]:
    """List drafts."""
    found = draft_list.find(tx, Filter(after_id=after(cursor)))
    rows = draft_list.listed(found, Window("id", limit=limit + 1))
    return page_of([shapes.draft_of(tx, row) for row in rows], limit)


@route("POST", "/drafts", MANAGE, status=201)
def create_draft(tx: Tx, data: NewInvoice) -> Draft:
    """Save a draft."""
    return shapes.draft_of(tx, drafts.get(tx, drafts.create(tx, shapes.draft_from(tx, data))))


@route("GET", "/drafts/{id:int}", READ)
def one_draft(tx: Tx, id: int) -> Draft:
    """Read a draft."""
    return shapes.draft_of(tx, drafts.get(tx, id))


@route("PUT", "/drafts/{id:int}", MANAGE)
def replace_draft(tx: Tx, id: int, data: ChangedDraft) -> Draft:
    """Replace a draft. A `version` that is no longer the latest answers 409."""
    drafts.update(tx, id, data.version, shapes.draft_from(tx, data))
    return shapes.draft_of(tx, drafts.get(tx, id))


@route("DELETE", "/drafts/{id:int}", MANAGE)
def delete_draft(tx: Tx, id: int) -> Created:
    """Delete a draft."""
    drafts.delete(tx, id)
    return Created(str(id))


@route("POST", "/drafts/{id:int}/issue", MANAGE, moves_money=True)
def issue_draft(tx: Tx, id: int, data: Version) -> InvoiceInFull:
    """Issue a draft. The invoice keeps its id."""
    return shapes.in_full(tx, drafts.issue(tx, id, data.version))


@route("GET", "/waiting-invoices", READ)
def every_waiting(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[WaitingInvoice]:
    """List imported e-Faturas that may repeat an invoice made in Tahsil."""
    found = []
    for row in legal.waiting(tx, after(cursor), limit + 1):
        held = legal.document_of(row)
        ids = [str(invoice.id) for invoice in legal.candidates(tx, row)]
        facts = held.number, held.issued_on, held.currency, held.payable
        found.append(WaitingInvoice(str(row.id), *facts, ids))
    return page_of(found, limit)


@route("POST", "/waiting-invoices/{id:int}/decide", Permission.IMPORT, moves_money=True)
def decide(tx: Tx, id: int, data: Decision) -> InvoiceInFull:
    """Link it to `invoice_id` or, with null, record it as an invoice of its own."""
    if data.invoice_id is None:
        return shapes.in_full(tx, legal.keep_apart(tx, id))
    legal.link(tx, id, invoice_id := parse_id(data.invoice_id, "invoice_id"))
    return shapes.in_full(tx, invoice_id)
