"""Invoices that a file listed and that posted nothing, and the cancellations that they propose."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from sqlalchemy import and_, bindparam, delete, select

from tahsil.core.errors import Conflict
from tahsil.core.i18n import N_, _
from tahsil.db.functions import among, count_up_to
from tahsil.db.ids import ID_MAX
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.imports.tables import listed_invoices
from tahsil.invoices import service as invoice_service
from tahsil.invoices.tables import invoices

EARLIER, CANCELLED, TO_CANCEL, KEPT = "earlier", "cancelled", "to_cancel", "kept"
REASON_LABELS = {
    EARLIER: N_("Dated before the opening"),
    CANCELLED: N_("Cancelled in the file"),
    TO_CANCEL: N_("Proposed for cancellation"),
    KEPT: N_("Cancelled in the file, kept in Tahsil"),
}

_BY_KEY = Query(
    select(listed_invoices).where(mine(listed_invoices), among(listed_invoices.c.key, "of"))
)
_OF_IMPORT = Query(
    select(listed_invoices)
    .where(mine(listed_invoices), listed_invoices.c.import_id == bindparam("import_id"))
    .order_by(listed_invoices.c.id)
    .limit(bindparam("most"))
    .offset(bindparam("skip"))
)
_FORGET = Query(
    delete(listed_invoices).where(mine(listed_invoices), among(listed_invoices.c.id, "ids"))
)
_proposed = (
    select(listed_invoices)
    .join(invoices, and_(mine(invoices), invoices.c.id == listed_invoices.c.invoice_id))
    .where(
        mine(listed_invoices),
        listed_invoices.c.reason == TO_CANCEL,
        invoices.c.status == invoice_service.ISSUED,
    )
)
_PROPOSED = Query(
    _proposed.where(listed_invoices.c.id > bindparam("after"))
    .order_by(listed_invoices.c.id)
    .limit(bindparam("most"))
)
_PROPOSED_COUNT = Query(count_up_to(_proposed))


class Listed(NamedTuple):
    id: int
    import_id: int
    reason: str
    key: str
    number: str
    customer_name: str
    issued_on: date
    currency: str
    payable: int
    invoice_id: int | None
    # Given to the opening item that it is attached to.
    ettn: str | None


def by_key(tx: Tx, keys: Iterable[str]) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in tx.all(_BY_KEY, of=keys):
        found.setdefault(row.key, []).append(row)
    return found


def of_import(tx: Tx, import_id: int, most: int | None, skip: int = 0) -> list[Row]:
    return tx.all(_OF_IMPORT, import_id=import_id, most=most or ID_MAX, skip=skip)


def add(tx: Tx, rows: list[Listed]) -> None:
    tx.insert_many(listed_invoices, [row._asdict() for row in rows])
    for row in rows:
        if row.ettn and row.invoice_id:
            tx.update(invoices, row.invoice_id, ettn=row.ettn)


def forget(tx: Tx, import_id: int, most: int) -> int:
    rows = of_import(tx, import_id, most)
    for row in rows:
        if row.ettn and row.invoice_id:
            tx.update(invoices, row.invoice_id, ettn=None)
    tx.run(_FORGET, ids=[row.id for row in rows])
    return len(rows)


def proposed_cancellations(tx: Tx, most: int = ID_MAX, after: int = 0) -> list[Row]:
    return tx.all(_PROPOSED, most=most, after=after)


def count_proposed_cancellations(tx: Tx) -> int:
    return int(tx.scalar(_PROPOSED_COUNT))


def decide(tx: Tx, id: int, *, cancel: bool) -> str:
    """Gives the invoice's number."""
    row = tx.get(listed_invoices, id, lock=True)
    if row.reason != TO_CANCEL:
        raise Conflict(_("This was decided already."))
    if cancel:
        invoice_service.cancel(tx, row.invoice_id, reason=_(REASON_LABELS[CANCELLED]))
    tx.update(listed_invoices, id, reason=CANCELLED if cancel else KEPT)
    return str(row.number)
