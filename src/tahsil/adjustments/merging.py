"""Making one customer of two records.

The journal cannot change, so the old record keeps its past and its open items move over by an
entry. Every other table that names a customer is found through the schema, and its rows follow.
"""

from collections.abc import Iterator, Sequence
from datetime import date

from sqlalchemy import Table

from tahsil.adjustments import kinds
from tahsil.companies import audit
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.tax_ids import identifies_someone
from tahsil.customers import edition
from tahsil.customers import service as customer_service
from tahsil.customers.tables import customers
from tahsil.db.errors import Violation
from tahsil.db.ids import new_id
from tahsil.db.query import Row
from tahsil.db.schema import all_tables
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, journal
from tahsil.ledger.corrections import successor
from tahsil.ledger.posting import Posting
from tahsil.ledger.tables import items, lines

_FILLED_IN = (
    "tax_id", "tax_office", "address", "district", "city", "country",
    "term_days", "credit_limit", "rep_id",
)  # fmt: skip


def merge(tx: Tx, duplicate_id: int, kept_id: int, *, despite_tax_ids: bool = False) -> None:
    """It cannot be undone. Details that the kept record lacks are taken from the duplicate."""
    if duplicate_id == kept_id:
        raise Refusal(_("Choose two different customers."), field="into")
    with tx.savepoint():
        journal.lock_customers(tx, [duplicate_id, kept_id])
        duplicate, kept = (customer_service.get_active(tx, id) for id in (duplicate_id, kept_id))
        if tax_ids_differ(duplicate, kept) and not despite_tax_ids:
            message = _(
                "Their tax numbers differ, so these may be two firms. An account transfer may suit."
            )
            raise Refusal(message, field="despite_tax_ids")
        for table, column in _columns_naming_a_customer():
            _follow(tx, table, column, duplicate_id, kept_id)
        missing = {
            name: getattr(duplicate, name)
            for name in _FILLED_IN
            if getattr(kept, name) in (None, "")
        }
        customer_service.update(tx, kept_id, **missing)
        edition.renew(tx)
        # The same rep must see both, since a refund or a bounce reaches back into the old items.
        tx.update(
            customers, duplicate_id, merged_into_id=kept_id, rep_id=kept.rep_id or duplicate.rep_id
        )
        _carry_over(tx, customer_service.get(tx, duplicate_id), tx.today)
        audit.record(tx, N_("Customers merged"), kept_id, name=kept.name, merged=duplicate.name)


def tax_ids_differ(one: Row, other: Row) -> bool:
    known = identifies_someone(one.tax_id) and identifies_someone(other.tax_id)
    return known and one.tax_id != other.tax_id


def carry_over_reopened(tx: Tx, postings: Sequence[Posting]) -> None:
    """A bounce or refund after a merge reopens the old record's items. They move over at once."""
    for posting in postings:
        raised = [item for item, line in posting.settled if line.amount > 0]
        raised += [item for item, (amount, _lira) in posting.changes.items() if amount > 0]
        for id in sorted({item.customer_id for item in raised if item not in posting.opened}):
            if (customer := customer_service.get(tx, id)).merged_into_id:
                _carry_over(tx, customer, posting.booked_on)


def _carry_over(tx: Tx, duplicate: Row, day: date) -> None:
    journal.lock_customers(tx, [duplicate.merged_into_id])
    kept = customer_service.get(tx, duplicate.merged_into_id)
    memo = f"{duplicate.code} {duplicate.name} → {kept.code} {kept.name}"
    posting = Posting(kinds.MERGE, f"{kinds.MERGE}:{new_id()}", day, external=True, memo=memo)
    for item in balances.open_items(tx, duplicate.id):
        posting.move(item, item.amount, successor(item, customer_id=kept.id))
    if posting.opened:
        journal.post(tx, posting)


def _columns_naming_a_customer() -> Iterator[tuple[Table, str]]:
    for table in all_tables():
        if table not in (items, lines):
            for column in table.columns:
                refers = any(key.column is customers.c.id for key in column.foreign_keys)
                if refers or column.name == "customer_id":
                    yield table, column.name


def _follow(tx: Tx, table: Table, column: str, duplicate_id: int, kept_id: int) -> None:
    """Where a customer may have only one such row and both do, the kept record's stands."""
    if _repoint(tx, table, {column: duplicate_id}, column, kept_id):
        return
    key = [name for name in table.primary_key.columns.keys() if name != "company_id"]  # noqa: SIM118
    for row in tx.find_all(table, **{column: duplicate_id}):
        _repoint(tx, table, {name: getattr(row, name) for name in key}, column, kept_id)


def _repoint(tx: Tx, table: Table, match: dict[str, object], column: str, kept_id: int) -> bool:
    try:
        with tx.savepoint():
            tx.update(table, match, **{column: kept_id})
    except Violation as violation:
        if not violation.is_unique:
            raise
        return False
    return True
