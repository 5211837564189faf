"""The legal e-Fatura of a sale that Tahsil already holds. It must not become a second debt.

With the same ETTN or number it is linked at once. With only a near date and amount it waits,
outside the books, for a person. Once linked, its amounts win and both numbers find the invoice.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from enum import Enum, auto
from typing import NamedTuple

import msgspec
from sqlalchemy import bindparam, select

from tahsil.companies import audit
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.text import compact
from tahsil.db.functions import among, count_up_to
from tahsil.db.ids import ID_MAX, new_id
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import amending, events, service
from tahsil.invoices.document import Document, check
from tahsil.invoices.tables import MADE_HERE, invoice_contents, invoices, legal_invoices
from tahsil.ledger import journal, kinds

NEAR_DAYS = timedelta(days=14)
NEAR_PERCENT = 5
WAITING, LINKED = "waiting", "linked"


class Outcome(Enum):
    NEW = auto()
    KNOWN = auto()
    LINK = auto()
    WAIT = auto()


NEW, KNOWN, LINK, WAIT = Outcome.NEW, Outcome.KNOWN, Outcome.LINK, Outcome.WAIT


class Match(NamedTuple):
    outcome: Outcome
    invoice_id: int = 0
    message: str = ""


_unlinked = select(invoices).where(
    mine(invoices),
    MADE_HERE,
    invoices.c.kind == kinds.INVOICE,
    invoices.c.status == service.ISSUED,
    invoices.c.legal_number_key.is_(None),
)
_ANY_MADE_HERE = Query(select(invoices.c.id).where(mine(invoices), MADE_HERE).limit(1))
_BY_ETTN = Query(_unlinked.where(among(invoices.c.ettn, "of")))
_BY_NUMBER = Query(_unlinked.where(among(invoices.c.number_key, "of")))
_NEARBY = Query(
    _unlinked.where(
        invoices.c.origin == service.TAHSIL,
        among(invoices.c.customer_id, "of"),
        invoices.c.issued_on.between(bindparam("first"), bindparam("last")),
    )
)
_HELD = Query(
    select(legal_invoices.c.number_key).where(
        mine(legal_invoices), among(legal_invoices.c.number_key, "of")
    )
)
_waiting = select(legal_invoices).where(mine(legal_invoices), legal_invoices.c.state == WAITING)
_COUNT_WAITING = Query(count_up_to(_waiting.with_only_columns(legal_invoices.c.id)))
_WAITING = Query(
    _waiting.where(legal_invoices.c.id > bindparam("after_id"))
    .order_by(legal_invoices.c.id)
    .limit(bindparam("most"))
)


def sort_out(tx: Tx, documents: Sequence[Document]) -> list[Match]:
    """What each imported document is to the invoices made in Tahsil. It writes nothing."""
    sales = [document for document in documents if document.kind == kinds.INVOICE]
    if not sales or not tx.first(_ANY_MADE_HERE):
        return [Match(NEW)] * len(documents)
    keys = {compact(document.number) for document in sales}
    held = {row.number_key for row in tx.all(_HELD, of=keys)}
    by_number = {row.number_key: row for row in tx.all(_BY_NUMBER, of=keys)}
    ettns = {document.ettn for document in sales if document.ettn}
    by_ettn = {row.ettn: row for row in tx.all(_BY_ETTN, of=ettns)}
    posted = journal.standing(tx, [document.identity for document in sales])
    nearby = _nearby(tx, sales)

    def match(document: Document) -> Match:
        key = compact(document.number)
        if document.kind != kinds.INVOICE:
            return Match(NEW)
        if key in held:
            return Match(KNOWN)
        same = by_number.get(key)
        if same and not _same_parties(same, document):
            return Match(NEW)  # the journal refuses the clash of numbers, and says so
        if not same and document.identity in posted:
            return Match(NEW)
        if same := same or by_ettn.get(document.ettn):
            held.add(key)
            return _match(LINK if _same_parties(same, document) else WAIT, same, document)
        if near := _nearest(nearby[document.customer_id], document):
            held.add(key)
            return _match(WAIT, near[0], document)
        return Match(NEW)

    return [match(document) for document in documents]


def take(tx: Tx, document: Document, match: Match) -> None:
    """Store a document that is to be linked or to wait. One that cannot be linked waits too."""
    check(document)
    id = tx.insert(
        legal_invoices,
        customer_id=document.customer_id,
        invoice_id=match.invoice_id,
        number_key=compact(document.number),
        state=WAITING,
        document=document,
        import_id=document.import_id,
    )
    if match.outcome is LINK:
        try:
            link(tx, id, match.invoice_id)
        except Refusal as refusal:
            if refusal.status >= 500:
                raise


def count_waiting(tx: Tx) -> int:
    return int(tx.scalar(_COUNT_WAITING))


def waiting(tx: Tx, after_id: int = 0, most: int = ID_MAX) -> list[Row]:
    return tx.all(_WAITING, after_id=after_id, most=most)


def document_of(row: Row) -> Document:
    return msgspec.convert(row.document, Document)


def candidates(tx: Tx, row: Row) -> list[Row]:
    """The invoices that a waiting document may be, the likeliest first."""
    document = document_of(row)
    near = _nearest(_nearby(tx, [document])[document.customer_id], document)
    first = service.get(tx, row.invoice_id)
    still_free = first.status == service.ISSUED and first.legal_number is None
    return [first] * still_free + [invoice for invoice in near if invoice.id != first.id]


def link(tx: Tx, id: int, invoice_id: int) -> None:
    with tx.savepoint():
        document = document_of(_still_waiting(tx, id))
        invoice = service.locked(tx, invoice_id)
        if invoice.legal_number or invoice.origin == service.IMPORT or not service.is_debt(invoice):
            raise Conflict(_("{number} is not waiting for an e-Fatura.", number=invoice.number))
        if not _same_parties(invoice, document):
            message = _(
                "The customer or the currency differs. Cancel {number} and record the e-Fatura "
                "as an invoice of its own.",
                number=invoice.number,
            )
            raise Refusal(message)
        entry_id = amending.amend(tx, invoice, document)
        tx.update(
            legal_invoices,
            id,
            state=LINKED,
            invoice_id=invoice_id,
            entry_id=entry_id,
            replaced=service.document_of(tx, invoice),
        )
        if not entry_id and not document.lines:
            document.lines = service.lines_of(tx, invoice_id)
        _describe(tx, invoice_id, document, document.number)
        events.record(tx, [invoice_id], events.LINKED, document.number)


def keep_apart(tx: Tx, id: int) -> int:
    """It is another sale after all, so it becomes an invoice of its import."""
    document = replace(document_of(_still_waiting(tx, id)), id=new_id())
    service.issue(tx, document)
    tx.delete(legal_invoices, id=id)
    audit.record(tx, N_("e-Fatura recorded as a separate invoice"), document.id)
    return document.id


def undo_import(tx: Tx, import_id: int) -> None:
    """Forget the import's legal invoices, and give the linked ones their own amounts again."""
    for row in tx.find_all(legal_invoices, import_id=import_id):
        if row.state == LINKED:
            invoice = service.locked(tx, row.invoice_id)
            before = msgspec.convert(row.replaced, Document)
            if row.entry_id and invoice.status == service.ISSUED:
                amending.take_back(tx, invoice)
            _describe(tx, invoice.id, before, None)
            events.record(tx, [invoice.id], events.UNLINKED, invoice.legal_number)
        tx.delete(legal_invoices, id=row.id)


def _still_waiting(tx: Tx, id: int) -> Row:
    row = tx.get(legal_invoices, id, lock=True)
    if row.state != WAITING:
        raise Conflict(_("This e-Fatura is already linked."))
    return row


def _describe(tx: Tx, invoice_id: int, document: Document, legal_number: str | None) -> None:
    tx.update(
        invoices,
        invoice_id,
        legal_number=legal_number,
        legal_number_key=legal_number and compact(legal_number),
        ettn=document.ettn,
        **service.amounts_of(document),
    )
    tx.put(invoice_contents, id=invoice_id, lines=document.lines)


def _same_parties(invoice: Row, document: Document) -> bool:
    return (invoice.customer_id, invoice.currency) == (document.customer_id, document.currency)


def _nearby(tx: Tx, documents: Sequence[Document]) -> dict[int, list[Row]]:
    days = [document.issued_on for document in documents]
    of = {document.customer_id for document in documents}
    found = defaultdict(list)
    for row in tx.all(_NEARBY, of=of, first=min(days) - NEAR_DAYS, last=max(days) + NEAR_DAYS):
        found[row.customer_id].append(row)
    return found


def _nearest(rows: list[Row], document: Document) -> list[Row]:
    def distance(row: Row) -> tuple[int, timedelta]:
        return abs(row.payable - document.payable), abs(row.issued_on - document.issued_on)

    def is_near(row: Row) -> bool:
        amount, days = distance(row)
        close = days <= NEAR_DAYS and 100 * amount <= NEAR_PERCENT * document.payable
        return close and row.currency == document.currency

    return sorted(filter(is_near, rows), key=distance)


def _match(outcome: Outcome, invoice: Row, document: Document) -> Match:
    numbers = {"legal": document.number, "number": invoice.number}
    if outcome is LINK:
        message = _("{legal} is the e-Fatura of {number}. Its amounts replace Tahsil's.", **numbers)
    else:
        message = _("{legal} may be the same sale as {number}. It waits under Invoices.", **numbers)
    return Match(outcome, invoice.id, message)
