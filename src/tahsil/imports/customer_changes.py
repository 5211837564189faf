"""Writing the customers that a file added or changed, and taking that back."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import bindparam, select

from tahsil.core.errors import Conflict
from tahsil.customers import edition
from tahsil.customers import service as customers
from tahsil.customers.tables import contacts
from tahsil.customers.tables import customers as customer_table
from tahsil.db.errors import Violation
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.imports import history
from tahsil.imports.recognition import Known
from tahsil.imports.tables import customer_aliases
from tahsil.ledger.tables import items

_SUBJECT = "customer"
_ANY_ITEM = Query(
    select(items.c.id).where(mine(items), items.c.customer_id == bindparam("id")).limit(1)
)


def write(tx: Tx, pending: Sequence[Known], import_id: int) -> None:
    for known in pending:
        if known.is_new:
            details = {"code": known.code, "name": known.name, "tax_id": known.tax_id}
            customers.create(tx, id=known.id, import_id=import_id, **details | known.changes)
            history.note_change(tx, import_id, _SUBJECT, known.id, None, None)
        elif known.changes:
            row = customers.get(tx, known.id)._asdict()
            before = {name: row[name] for name in (*known.changes, "code_is_generated")}
            customers.update(tx, known.id, **known.changes)
            history.note_change(tx, import_id, _SUBJECT, known.id, before, known.changes)
        for key in known.aliases:
            tx.insert_if_new(
                customer_aliases, party_key=key, customer_id=known.id, import_id=import_id
            )


def undo(tx: Tx, import_id: int, most: int) -> int:
    changes = history.take_changes(tx, import_id, _SUBJECT, most)
    for change in changes:
        customer = tx.find(customer_table, id=change.subject_id)
        if customer and change.before is None:
            _remove_if_unused(tx, customer.id)
        elif customer:
            # What a person has changed since stays as they left it.
            now = customer._asdict()
            old = {
                name: change.before[name] for name, new in change.after.items() if now[name] == new
            }
            with suppress(Conflict):
                customers.update(tx, customer.id, **old)
                if "code" in old:
                    was_generated = change.before["code_is_generated"]
                    tx.update(customer_table, customer.id, code_is_generated=was_generated)
    return len(changes) or tx.delete(customer_aliases, import_id=import_id)


def _remove_if_unused(tx: Tx, id: int) -> None:
    """The foreign keys know whether anything else, such as a note or a cheque, needs it."""
    if tx.first(_ANY_ITEM, id=id) or tx.find(contacts, customer_id=id):
        return
    with suppress(Violation), tx.savepoint():
        tx.delete(customer_aliases, customer_id=id)
        tx.delete(customer_table, id=id)
        edition.renew(tx)
