"""Issuing and cancelling invoices, credit notes and opening items."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import msgspec
from sqlalchemy import bindparam, select, union_all, update

from tahsil.companies import service as companies
from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.core.text import compact
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import amending
from tahsil.invoices.document import CREDIT_KINDS, Document, PrintedLine, VatShare, posting_of
from tahsil.invoices.tables import invoice_contents, invoices
from tahsil.ledger import journal, kinds, reversing, settling
from tahsil.ledger.posting import Posting

ISSUED, CANCELLED, UNDONE = "issued", "cancelled", "undone"
TAHSIL, TYPED, IMPORT = "tahsil", "typed", "import"

_standing = select(invoices).where(mine(invoices), invoices.c.status != UNDONE)
_BY_NUMBER = Query(
    union_all(
        _standing.where(invoices.c.number_key == bindparam("key")),
        _standing.where(invoices.c.legal_number_key == bindparam("key")),
    )
)
_chosen = mine(invoices), among(invoices.c.id, "ids")
_ISSUED_AMONG = Query(
    select(*invoices.c["id", "customer_id", "entry_id"]).where(
        *_chosen, invoices.c.status == ISSUED
    )
)
_MARK_UNDONE = Query(update(invoices).where(*_chosen).values(status=UNDONE))


def get(tx: Tx, id: int) -> Row:
    return tx.get(invoices, id)


def is_debt(invoice: Row) -> bool:
    """An invoice, debit note or opening item that stands, paid or not."""
    return bool(invoice.status == ISSUED and invoice.kind not in CREDIT_KINDS)


def awaits_e_fatura(invoice: Row) -> bool:
    """Only a sale that Tahsil numbered, and whose legal invoice is yet to be made."""
    is_own = invoice.origin == TAHSIL and invoice.ettn and not invoice.legal_number
    return bool(is_own and is_debt(invoice))


def vat_shares(invoice: Row) -> list[VatShare]:
    return msgspec.convert(invoice.vat_shares, list[VatShare])


def lines_of(tx: Tx, id: int) -> list[PrintedLine]:
    row = tx.find(invoice_contents, id=id)
    return msgspec.convert(row.lines, list[PrintedLine]) if row else []


def credit_notes(tx: Tx, id: int) -> list[Row]:
    """Those that stand against this invoice."""
    return tx.find_all(invoices, original_id=id, status=ISSUED)


def document_of(tx: Tx, invoice: Row) -> Document:
    copied = ("customer_id", "number", "issued_on", "due_on", "payable", "kind", "currency", "rate")
    return Document(
        **{name: getattr(invoice, name) for name in (*copied, "ettn", "id")},
        vat_shares=vat_shares(invoice),
        lines=lines_of(tx, invoice.id),
    )


def by_number(tx: Tx, number: str, customer_id: int | None = None) -> Row:
    """The debt with this number or legal number, in any case or spacing."""
    found = {
        row.id: row
        for row in tx.all(_BY_NUMBER, key=compact(number))
        if row.kind not in CREDIT_KINDS
    }
    own = [row for row in found.values() if row.customer_id == customer_id]
    candidates = own or list(found.values())
    if not candidates:
        raise NotFound(_("No invoice has the number {number}.", number=number), field="invoices")
    if len(candidates) > 1:
        message = _("Several invoices have the number {number}.", number=number)
        raise Refusal(message, field="invoices")
    return candidates[0]


def issue(tx: Tx, document: Document) -> int:
    """Raises `Duplicate` on a replay, and `Conflict` if the number stands with other facts."""
    with journal.once(tx, document.identity, document.facts):
        issue_many(tx, [document])
    return document.id


def issue_many(tx: Tx, documents: Sequence[Document]) -> None:
    """A set at a time. Leave out those whose identity `journal.standing` knows, or it all fails."""
    journal.lock_customers(tx, {document.customer_id for document in documents})
    plain = [document for document in documents if document.kind != kinds.CREDIT_NOTE]
    postings = [posting_of(document) for document in plain]
    journal.post(tx, *postings)
    tx.insert_many(invoices, [_row(tx, d, p) for d, p in zip(plain, postings, strict=True)])
    for document in documents:
        if document.kind == kinds.CREDIT_NOTE:
            _issue_credit_note(tx, document)
    tx.insert_many(invoice_contents, [{"id": d.id, "lines": d.lines} for d in documents if d.lines])
    if companies.current(tx).applies_credit:
        _apply_credit(tx, [document for document in plain if document.kind == kinds.INVOICE])


def _issue_credit_note(tx: Tx, note: Document) -> None:
    """It reduces its own invoice, and the rest is credit. Naming none, it pays the oldest due."""
    posting = posting_of(note)
    choice = None if note.original_id is None else [note.original_id]
    plan = settling.plan(tx, note.customer_id, note.currency, note.payable, choice)
    settling.post_with_plans(tx, (posting, plan))
    tx.insert(invoices, **_row(tx, note, posting))


def _apply_credit(tx: Tx, documents: list[Document]) -> None:
    for customer_id, day in sorted({(d.customer_id, d.issued_on) for d in documents}):
        settling.apply_credit(tx, customer_id, day=day, automatic=True)


def cancel(tx: Tx, id: int, *, day: date | None = None, reason: str = "") -> None:
    """An exact reversal, KDV included. Money that had paid it becomes credit."""
    invoice = locked(tx, id)
    if invoice.status != ISSUED:
        raise Conflict(_("{number} is already cancelled.", number=invoice.number))
    if notes := credit_notes(tx, id):
        # It would turn into credit for goods that were never sold.
        raise Refusal(_("Cancel its credit note {number} first.", number=notes[0].number))
    with tx.savepoint():
        amending.take_back(tx, invoice, day=day)
        reversing.reverse(tx, invoice.entry_id, day=day, kind=kinds.CANCELLATION, memo=reason)
    tx.update(invoices, id, status=CANCELLED)


def undo(tx: Tx, *ids: int) -> None:
    """Take back imported documents, in this order, so that corrected ones may take their numbers.

    One that was cancelled stays cancelled, so that importing it again never revives it.
    """
    journal.lock_customers(tx, {row.customer_id for row in tx.all(_ISSUED_AMONG, ids=ids)})
    entry_ids = {row.id: row.entry_id for row in tx.all(_ISSUED_AMONG, ids=ids)}
    reversing.undo_many(tx, [entry_ids[id] for id in ids if id in entry_ids])
    tx.run(_MARK_UNDONE, ids=entry_ids)


def locked(tx: Tx, id: int) -> Row:
    journal.lock_customers(tx, [get(tx, id).customer_id])
    return get(tx, id)


def amounts_of(document: Document) -> dict[str, Any]:
    return {
        "rate": None if document.currency == LIRA else document.rate,
        "payable": document.payable,
        "payable_lira": document.payable_lira,
        "vat": sum(share.vat for share in document.vat_shares),
        "withheld": sum(share.withheld for share in document.vat_shares),
        "vat_shares": document.vat_shares,
    }


def _row(tx: Tx, document: Document, posting: Posting) -> dict[str, Any]:
    return {
        "id": document.id,
        "customer_id": document.customer_id,
        "kind": document.kind,
        "status": ISSUED,
        "origin": TAHSIL if document.import_id is None else IMPORT,
        "number": document.number,
        "number_key": compact(document.number),
        "ettn": document.ettn,
        "issued_on": document.issued_on,
        "due_on": posting.opened[0].due_on,
        "currency": document.currency,
        **amounts_of(document),
        "original_id": document.original_id,
        "entry_id": posting.id,
        "import_id": document.import_id,
        "note": document.note,
        "created_at": tx.now,
    }
