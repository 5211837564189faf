"""What the lists of invoices and payments have in common."""

from datetime import date
from typing import Any

from msgspec import Struct

from tahsil.customers import service as customers
from tahsil.lookup.filters import Filter, skips_insides
from tahsil.web.visit import Visit


class Asked(Struct):
    tab: str = "all"
    q: str = ""
    customer_id: int | None = None
    start: date | None = None
    end: date | None = None
    anywhere: bool = False


def read_filter(visit: Visit, tabs: tuple[str, ...]) -> tuple[Filter, dict[str, Any]]:
    """The filter in the address, and what the page's row of filters needs."""
    asked = visit.filters(Asked)
    tab = asked.tab if asked.tab in tabs else "all"
    chosen = Filter(
        tab, asked.q, asked.customer_id, asked.start, asked.end, anywhere=asked.anywhere
    )
    customer = None if asked.customer_id is None else customers.get(visit.tx, asked.customer_id)
    return chosen, {
        "customer": customer,
        "is_whole": chosen == Filter(anywhere=chosen.anywhere),
        "skips_insides": chosen.tab != "drafts" and skips_insides(visit.tx, chosen),
    }
