"""Every customer's risk against their limit."""

from collections.abc import Collection, Iterator

from tahsil.cheques import risk
from tahsil.core.i18n import N_, _
from tahsil.files.table import Kind
from tahsil.lookup import customer_list
from tahsil.people.roles import Permission
from tahsil.web.drawer import CUSTOMER, searched_customers
from tahsil.web.listing import Column, Listing
from tahsil.web.routing import page
from tahsil.web.visit import View, Visit

_COLUMNS = [
    CUSTOMER,
    Column("balance", N_("Open, less credit"), Kind.MONEY, sortable=True, css="wide-only"),
    Column("own_cheques", N_("Own cheques"), Kind.MONEY, sortable=True, css="wide-only"),
    Column(
        "third_party_cheques",
        N_("Third parties' cheques"),
        Kind.MONEY,
        sortable=True,
        css="wide-only",
    ),
    Column("total", N_("Risk"), Kind.MONEY, sortable=True),
    Column("limit", N_("risk|Limit"), Kind.MONEY, sortable=True, css="wide-only"),
    Column("room", N_("Room left"), Kind.MONEY, sortable=True, css="wide-only"),
    Column(
        "is_over",
        N_("Status"),
        value=lambda line: _("Over the limit") if (line.room or 0) < 0 else "",
        tone=lambda _line: "bad",
    ),
]


@page("/risk", Permission.READ)
def every(visit: Visit) -> View:
    overview, show = risk.Overview(visit.tx), visit.query.get("show")
    shown: Collection[int] = overview.everyone
    if show in ("over", "unlimited"):
        shown = overview.over if show == "over" else overview.without_limit()
    if (named := searched_customers(visit)) is not None:
        shown = set(named).intersection(shown)

    def read(order: str, descending: bool, skip: int, most: int | None) -> Iterator[risk.Line]:
        if order == CUSTOMER.key:
            ids = [id for id in named or customer_list.matching(visit.tx, "") if id in shown]
            ids = ids[::-1] if descending else ids
        else:
            ids = overview.sorted_by(order, shown, descending)
        return overview.lines(ids[skip : most and skip + most])

    totals = overview.totals(shown)
    return View(
        "cheques/risk.html",
        listing=Listing(_("Risk"), _COLUMNS, read, count=len(shown), totals=totals, sort="-total"),
        total=overview.totals(overview.everyone)["total"],
        over=len(overview.over),
        excess=sum(overview.over.values()),
    )
