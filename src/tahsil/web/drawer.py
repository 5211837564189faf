"""What the pages of cheques, adjustments, reminders and the month's end share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from tahsil.core.i18n import N_, _
from tahsil.core.spelling import CURRENCIES
from tahsil.core.tax_codes import VAT_RATES
from tahsil.customers import batches
from tahsil.customers import service as customers
from tahsil.db.paging import Pages
from tahsil.db.query import Row
from tahsil.lookup import customer_list
from tahsil.serving.calls import parse_id
from tahsil.web.listing import ROWS_TALLIED_AT_ONCE, Column, Listing, Totals
from tahsil.web.visit import Visit

CUSTOMERS_WORKED_OUT_AT_ONCE = 1000
CURRENCY_OPTIONS = [(code, code) for code in CURRENCIES]
CUSTOMER = Column(
    "customer_name",
    N_("Customer"),
    sortable=True,
    link=lambda row: f"/customers/{row.customer_id}",
)


def chosen_customer(visit: Visit) -> Row | None:
    """By the picker's id or, in a link from another page, by code."""
    if id := visit.query.get("customer_id"):
        return customers.get(visit.tx, parse_id(id))
    code = visit.query.get("customer")
    return customers.by_code(visit.tx, code) if code else None


def searched_customers(visit: Visit) -> list[int] | None:
    """Those whom the search box names, in order of name. None while it is empty."""
    words = visit.query.get("q", "").strip()
    return customer_list.matching(visit.tx, words) if words else None


def paged(
    visit: Visit,
    title: str,
    columns: Sequence[Column],
    pages: Pages,
    values: Mapping[str, Any] | None = None,
    *,
    totals: Callable[[], Totals] = dict,
    **options: Any,
) -> Listing:
    """`values` are the parameters of `pages`."""
    tx, values = visit.tx, values or {}
    count = pages.count(tx, ROWS_TALLIED_AT_ONCE + 1, **values)
    is_long = count > ROWS_TALLIED_AT_ONCE
    return Listing(
        title,
        columns,
        partial(pages.read, tx, **values),
        tally=lambda: (pages.count(tx, **values) if is_long else count, totals()),
        is_long=is_long,
        **options,
    )


def works_out_whole(visit: Visit) -> bool:
    return "whole" in visit.query or not batches.are_more_than(
        visit.tx, CUSTOMERS_WORKED_OUT_AT_ONCE
    )


def reads_every_row(visit: Visit) -> bool:
    """Then one pass over the book is quicker than asking for its customers in turn."""
    return "export" in visit.query or works_out_whole(visit)


def costly_listing(
    visit: Visit,
    title: str,
    columns: Sequence[Column],
    rows: Callable[[], Iterable[Any]],
    *,
    totals: Callable[[list[Any]], Totals] | None = None,
    sort: str,
) -> Listing:
    """A list that is worked out customer by customer.

    With many customers only the page shown is, in the order of `rows` and without totals, until
    the person takes up `ui.whole_list_offer`.
    """
    if works_out_whole(visit):
        found = list(rows())
        return Listing(title, columns, found, totals=totals and totals(found), sort=sort)

    def read(_order: str, _descending: bool, skip: int, most: int | None) -> Iterator[Any]:
        return islice(rows(), skip, most and skip + most)

    return Listing(title, [replace(each, sortable=False) for each in columns], read)


def by_currency(rows: Iterable[Any], name: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for row in rows:
        totals[row.currency] += getattr(row, name)
    return totals


def vat_options() -> list[tuple[int, str]]:
    return [(rate, _("{number}%", number=rate)) for rate in VAT_RATES]
