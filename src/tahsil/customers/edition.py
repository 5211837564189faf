"""A mark that changes with who the customers are, so that no one reads them all to find out."""

from tahsil.companies.tables import counters
from tahsil.db.ids import new_id
from tahsil.db.transaction import Tx

# Whoever adds or deletes a customer, or changes one of these, calls `renew`.
COLUMNS = ("id", "name", "code", "tax_id", "reference", "merged_into_id")
_NAME = "edition of the customers"


def renew(tx: Tx) -> None:
    """An id and not a count, which a rollback would let stand for two editions."""
    tx.put(counters, name=_NAME, value=new_id())


def current(tx: Tx) -> int:
    row = tx.find(counters, name=_NAME)
    return row.value if row else 0
