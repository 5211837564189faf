"""One box over customers, invoices and amounts."""

from typing import NamedTuple
from urllib.parse import urlencode

from tahsil.core.days import format_day
from tahsil.core.i18n import _
from tahsil.db.transaction import Tx
from tahsil.lookup import customer_list, invoice_list, payment_list
from tahsil.lookup.filters import Filter, skips_insides
from tahsil.people.roles import Permission
from tahsil.web.office import documents
from tahsil.web.routing import page
from tahsil.web.visit import View, Visit

_SHOWN = 6


class Hit(NamedTuple):
    title: str
    note: str
    url: str
    amounts: dict[str, int]
    state: tuple[str, str] | None = None


@page("/search", Permission.READ)
def search(visit: Visit) -> View:
    text = visit.query.get("q", "").strip()
    chosen = Filter(text=text, anywhere=bool(visit.query.get("anywhere")))
    kept = urlencode({"q": text} | ({"anywhere": "1"} if chosen.anywhere else {}))
    kinds = (
        (_("Customers"), "/customers", _customers),
        (_("Invoices"), "/invoices", _invoices),
        (_("section|Payments"), "/payments", _payments),
    )
    groups = [
        (title, f"{path}?{kept}", hits[:_SHOWN], len(hits) > _SHOWN)
        for title, path, find in kinds
        if text and (hits := find(visit.tx, chosen))
    ]
    return View(
        "search.html", text=text, groups=groups, skips_insides=skips_insides(visit.tx, chosen)
    )


def _customers(tx: Tx, chosen: Filter) -> list[Hit]:
    found = customer_list.listed(tx, customer_list.matching(tx, chosen.text, _SHOWN + 1))
    return [Hit(row.name, row.code, f"/customers/{row.id}", owes.balance) for row, owes in found]


def _invoices(tx: Tx, chosen: Filter) -> list[Hit]:
    return [
        Hit(
            documents.number_of(row),
            f"{row.customer_name} · {format_day(row.issued_on)}",
            f"/invoices/{row.id}",
            {row.currency: row.payable},
            documents.state_of(stands),
        )
        for row, stands in invoice_list.latest(tx, chosen, _SHOWN + 1)
    ]


def _payments(tx: Tx, chosen: Filter) -> list[Hit]:
    return [
        Hit(
            each.payment.customer_name,
            f"{documents.title_of(each.payment)} · {format_day(each.payment.paid_on)}",
            f"/payments/{each.payment.id}",
            {each.payment.paid_in: each.signed},
            (_("payment|Reversed"), "neutral") if each.payment.reversed_on else None,
        )
        for each in payment_list.latest(tx, chosen, _SHOWN + 1)
    ]
