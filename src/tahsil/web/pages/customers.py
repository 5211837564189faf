"""Cariler: the list, one customer, and what people keep about them."""

from collections.abc import Iterator
from typing import Any, Literal

from litestar import Response
from msgspec import Struct, structs

from tahsil.cheques import risk
from tahsil.companies import service as companies
from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA, format_money
from tahsil.customers import contacts, notes
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.files.table import Kind
from tahsil.ledger import balances
from tahsil.lookup import customer_list
from tahsil.lookup.customer_list import Listed
from tahsil.lookup.paging import Window
from tahsil.people import service as people
from tahsil.people.roles import Permission, Role
from tahsil.serving.downloads import download
from tahsil.web import forms, slots
from tahsil.web.forms import Amount
from tahsil.web.listing import Column, Listing, Totals
from tahsil.web.office import customer_tabs
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

slots.section(20, "/customers", N_("Customers"), "users")

_OPTIONS_SHOWN = 12
_TABS = {
    "all": N_("tab|All"),
    "owing": N_("tab|Owing"),
    "overdue": N_("Overdue"),
    "credit": N_("tab|With credit"),
}
_DETAIL_TABS = {
    "open": customer_tabs.open_items,
    "statement": customer_tabs.statements,
    "timeline": customer_tabs.timeline,
}


class CustomerForm(Struct):
    name: str
    code: str = ""
    tax_id: str = ""
    tax_office: str = ""
    address: str = ""
    district: str = ""
    city: str = ""
    country: str = ""
    term_days: int | None = None
    credit_limit: Amount | None = None
    rep_id: int | None = None
    language: Literal["tr", "en"] = "tr"


class ContactForm(Struct):
    name: str = ""
    title: str = ""
    email: str = ""
    phone: str = ""
    gets_email: bool = False
    gets_sms: bool = False
    gets_whatsapp: bool = False


class NoteForm(Struct):
    text: str


def _foreign_balances(row: Listed) -> str:
    others = sorted(pair for pair in row.account.balance.items() if pair[0] != LIRA)
    return "; ".join(format_money(amount, currency) for currency, amount in others)


_COLUMNS = (
    Column(
        "code",
        N_("Customer code"),
        value=lambda r: r.customer.code,
        sortable=True,
        css="wide-only muted",
    ),
    Column(
        "name",
        N_("Legal name"),
        value=lambda row: row.customer.name,
        link=lambda row: f"/customers/{row.customer.id}",
        sortable=True,
    ),
    Column("tax_id", N_("VKN or TCKN"), value=lambda row: row.customer.tax_id, on_screen=False),
    Column("city", N_("City"), value=lambda row: row.customer.city, css="wide-only"),
    Column(
        "last_payment",
        N_("Last payment"),
        Kind.DAY,
        value=lambda row: row.customer.last_paid_on,
        sortable=True,
        css="wide-only",
    ),
    Column(
        "overdue",
        N_("Overdue"),
        Kind.MONEY,
        value=lambda row: row.account.overdue.get(LIRA, 0),
        total=True,
        sortable=True,
        custom=True,
    ),
    Column(
        "balance",
        N_("Balance"),
        Kind.MONEY,
        value=lambda row: row.account.balance.get(LIRA, 0),
        total=True,
        sortable=True,
        custom=True,
    ),
    Column("foreign", N_("Balances in other currencies"), value=_foreign_balances, on_screen=False),
)


@page("/customers", Permission.READ)
def every(visit: Visit) -> View:
    tx, text, tab = visit.tx, visit.query.get("q", ""), visit.query.get("tab", "all")
    tab = tab if tab in _TABS else "all"
    found = customer_list.find(tx, text, tab)

    def rows(*window: Any) -> Iterator[Listed]:
        return customer_list.listed(tx, found.ids(Window(*window)))

    def tally() -> tuple[int, Totals]:
        sums = found.totals()
        return sums.rows, {"balance": sums.balance, "overdue": sums.overdue}

    return View(
        "customers/list.html",
        listing=Listing(
            _("Customers"), _COLUMNS, rows, tally=tally, is_long=found.is_long, sort="-balance"
        ),
        tabs=[(name, _(label)) for name, label in _TABS.items()],
        is_whole=tab == "all",
    )


@page("/customers/options", Permission.READ)
def options(visit: Visit) -> Response[Any]:
    ids = customer_list.matching(visit.tx, visit.query.get("q", ""), _OPTIONS_SHOWN)
    found = [
        {
            "value": str(row.id),
            "label": row.name,
            "hint": " · ".join(filter(None, (row.code, row.city))),
        }
        for row in customer_list.named(visit.tx, ids)
    ]
    return Response(found, media_type="application/json")


@page("/customers/{id:int}", Permission.READ)
def one(visit: Visit, id: int) -> View:
    tx = visit.tx
    kept = customers.kept(tx, id)
    [listed] = customer_list.listed(tx, [id])
    customer, account = listed
    tab = visit.query.get("tab", "open")
    tab = tab if tab in _DETAIL_TABS else "open"
    rep = next((each.name for each in people.members(tx) if each.id == customer.rep_id), None)
    return View(
        "customers/customer.html",
        customer=customer,
        kept=kept if kept.id != id else None,
        account=account,
        risk=risk.of(tx, id),
        can_apply_credit=any(next(balances.open_in(tx, id, each), None) for each in account.credit),
        contacts=contacts.of(tx, id),
        format_phone=contacts.format_phone,
        term_days=(customers.due_date(tx, customer, tx.today) - tx.today).days,
        rep=rep,
        tab=tab,
        **_DETAIL_TABS[tab](visit, listed),
    )


@page("/customers/{id:int}/statement.pdf", Permission.READ)
def statement_pdf(visit: Visit, id: int) -> Response[Any]:
    from tahsil.printouts import statement

    days = forms.read(customer_tabs.Days, visit.query_values)
    content = statement.pdf(visit.tx, id, days.start, days.end)
    name = f"{_('tab|Statement')} {customers.get(visit.tx, id).code}.pdf"
    return download(name, "application/pdf", content, inline=True)


@page("/customers/new", Permission.MANAGE)
def new(visit: Visit) -> View:
    return _form(visit, None)


@page("/customers/{id:int}/edit", Permission.MANAGE)
def edit(visit: Visit, id: int) -> View:
    return _form(visit, customers.get(visit.tx, id))


@action("/customers/new", Permission.MANAGE)
def create(visit: Visit, form: CustomerForm) -> Done:
    return _saved(visit, customers.create(visit.tx, **_details(visit, form)))


@action("/customers/{id:int}/edit", Permission.MANAGE)
def change(visit: Visit, id: int, form: CustomerForm) -> Done:
    customers.update(visit.tx, id, **_details(visit, form))
    return _saved(visit, id)


@action("/customers/{id:int}/notes", Permission.NOTE)
def add_note(visit: Visit, id: int, form: NoteForm) -> Done:
    note_id = notes.add(visit.tx, id, form.text)
    return Done(_("The note is added."), undo=f"/customers/notes/{note_id}/delete")


@action("/customers/notes/{id:int}/delete", Permission.NOTE)
def delete_note(visit: Visit, id: int) -> Done:
    notes.remove(visit.tx, id)
    return Done(_("Note deleted"))


@action("/customers/{id:int}/contacts", Permission.MANAGE)
def add_contact(visit: Visit, id: int, form: ContactForm) -> Done:
    contacts.save_typed(visit.tx, id, None, **structs.asdict(form))
    return Done(_("Contact saved"))


@action("/customers/{id:int}/contacts/{contact_id:int}", Permission.MANAGE)
def change_contact(visit: Visit, id: int, contact_id: int, form: ContactForm) -> Done:
    contacts.save_typed(visit.tx, id, contact_id, **structs.asdict(form))
    return Done(_("Contact saved"))


@action("/customers/{id:int}/contacts/{contact_id:int}/remove", Permission.MANAGE)
def remove_contact(visit: Visit, id: int, contact_id: int) -> Done:
    contacts.remove(visit.tx, id, contact_id)
    return Done(_("Contact removed"))


def _form(visit: Visit, customer: Row | None) -> View:
    assigned = customer and customer.rep_id
    members = people.members(visit.tx)
    return View(
        "customers/form.html",
        customer=customer,
        company_term=companies.current(visit.tx).term_days,
        reps=[(m.id, m.name) for m in members if m.role == Role.SALES or m.id == assigned],
    )


def _details(visit: Visit, form: CustomerForm) -> dict[str, Any]:
    if form.rep_id is not None:
        people.member(visit.tx, form.rep_id)
    return structs.asdict(form)


def _saved(visit: Visit, id: int) -> Done:
    customer, url = customers.get(visit.tx, id), f"/customers/{id}"
    if customers.has_doubtful_tax_id(customer):
        text = _("Saved. Check {number}: it is not a valid VKN or TCKN.", number=customer.tax_id)
        return Done(text, url, tone="warn")
    return Done(_("{name} is saved.", name=customer.name), url)
