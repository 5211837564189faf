"""The query parameters that the lists of invoices and payments share."""

from datetime import date

from tahsil.api.routing import after
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.lookup.filters import Filter


def filter_of(
    tx: Tx,
    tab: str,
    text: str,
    code: str,
    start: date | None,
    end: date | None,
    cursor: str | None,
    anywhere: bool,
) -> Filter:
    customer_id = customers.by_code(tx, code).id if code else None
    return Filter(tab, text, customer_id, start, end, after(cursor), anywhere)
