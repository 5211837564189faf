"""Customers, invoices and payments. Stories use the largest customer where they can."""

from datetime import timedelta
from uuid import uuid4

_LINE = {"description": "Kumaş", "unit_price": "100", "vat_rate": "10"}
_TYPED_LINE = {f"lines__0__{name}": value for name, value in _LINE.items()}


def customers(desk):
    id = desk.form("/customers/new", name=f"Ege {uuid4().hex}").location.split("/")[2]
    desk.form(f"/customers/{id}/edit", name=f"Ege {uuid4().hex}", code=uuid4().hex[:12])
    desk.api(f"/customers/{id}", "PATCH", city="Denizli")
    desk.form(f"/customers/{id}/notes", text="Cuma günü ödeyecekler.")
    desk.form(f"/customers/notes/{desk.newest('customer_notes').id}/delete")
    note = desk.api(f"/customers/{id}/notes", text="Cuma günü ödeyecekler.")
    desk.api(f"/notes/{note['id']}", "DELETE")
    contacts = f"/customers/{id}/contacts"
    desk.form(contacts, name="Elif Koç", phone="0532 123 45 67")
    contact_id = desk.newest("contacts").id
    desk.form(f"{contacts}/{contact_id}", name="Elif Koç", email="elif@example.com")
    desk.api(f"{contacts}/{contact_id}", "PUT", name="Elif Demir")
    desk.form(f"{contacts}/{contact_id}/remove")
    desk.api(f"{contacts}/{desk.api(contacts, name='Emre')['id']}", "DELETE")
    desk.form("/settings/anonymise", contact_id=desk.api(contacts, name="Emre")["id"])


def merging(desk):
    first, second, kept = desk.customer(), desk.customer(), desk.customer()
    desk.invoice(first), desk.invoice(second)
    desk.form("/merge", customer_id=first["id"], into=kept["id"])
    desk.api("/merges", duplicate=second["code"], into=kept["code"])


def drafts(desk):
    typed = {"customer_id": desk.largest.id, "issued_on": desk.today, **_TYPED_LINE}
    desk.form("/invoices/preview", **typed)
    desk.form("/invoices/new", **typed, issue=1, about="issued at once")
    desk.form("/invoices/new", **typed)
    draft = desk.newest("drafts")
    desk.get(f"/invoices/drafts/{draft.id}")
    desk.form(f"/invoices/drafts/{draft.id}", **typed, version=draft.version)
    desk.form(f"/invoices/drafts/{draft.id}/delete")
    content = {"customer": desk.largest.code, "lines": [_LINE]}
    draft = desk.api("/drafts", **content)
    desk.get(f"/api/v1/drafts/{draft['id']}")
    desk.api(f"/drafts/{draft['id']}", "PUT", **content, version=draft["version"])
    invoice = desk.api(f"/drafts/{draft['id']}/issue")
    desk.api(f"/drafts/{desk.api('/invoices/' + invoice['id'] + '/copy')['id']}", "DELETE")


def invoice_papers(desk):
    id = desk.invoice()["id"]
    for prefix in ("", "/api/v1"):
        for ending in ("", "/pdf", "/xml"):
            desk.get(f"{prefix}/invoices/{id}{ending}")
    desk.form(f"/invoices/{id}/sent")
    desk.api(f"/invoices/{id}/sent")
    desk.form(f"/invoices/{id}/send")
    desk.api(f"/invoices/{id}/send")
    message_id = desk.newest("messages").id
    desk.get(f"/reminders/messages/{message_id}")


def invoice_corrections(desk):
    id, later = desk.invoice()["id"], desk.today + timedelta(100)
    desk.form(f"/invoices/{id}/due-date", due_on=later)
    entry = desk.api(f"/invoices/{id}/due-date", due_on=later + timedelta(1))
    desk.api(f"/corrections/{entry['id']}/reverse")
    desk.form(f"/invoices/{id}/write-off", amount=10, date=desk.today, reason="Fire")
    desk.form(f"/payments/corrections/{desk.newest('entries').id}/reverse")
    entry = desk.api(f"/invoices/{id}/write-off", amount=100_00, reason="Fire")
    money = {"date": desk.today, "method": "pos", "is_other_money": True}
    desk.form(f"/payments/recover/{entry['id']}", amount=1, **money)
    desk.api(f"/corrections/{entry['id']}/recover", amount=2_00, **money)
    desk.form(f"/invoices/{desk.invoice()['id']}/cancel", reason="Hatalı")
    desk.api(f"/invoices/{desk.invoice()['id']}/cancel", reason="Hatalı")


def payments(desk):
    invoice, money = desk.invoice(), {"date": desk.today, "method": "pos"}
    shares = {"ticked": invoice["id"], "shares__0__invoice_id": invoice["id"]}
    typed = {"customer_id": desk.largest.id, "amount": 100 + desk.serial() % 400, **money, **shares}
    desk.get(f"/payments/new?customer_id={desk.largest.id}", about="for the largest customer")
    desk.form("/payments/preview/invoices", customer_id=desk.largest.id)
    desk.form("/payments/preview", **typed)
    desk.form("/payments/new", **typed, is_other_money=1)
    desk.form(f"/payments/{desk.newest('payments').id}/reverse", reason="Hatalı")
    desk.api("/payments/preview", customer=desk.largest.code, amount=100_00, **money)
    id = desk.pay()["id"]
    desk.get(f"/payments/{id}/reallocate")
    desk.form(f"/payments/{id}/reallocate/preview", **shares)
    desk.form(f"/payments/{id}/reallocate", **shares)
    desk.api(f"/payments/{desk.pay()['id']}/reallocate", invoices=[invoice["number"]])
    desk.form(f"/payments/{id}/refund", amount=1, **money)
    desk.api(f"/payments/{id}/refund", amount=2_00, **money)
    desk.api(f"/payments/{desk.pay()['id']}/reverse", reason="Hatalı")


def receipts(desk):
    id = desk.pay(method="cash")["id"]
    desk.get(f"/payments/{id}/pdf")
    desk.form(f"/payments/{id}/send")


def credit(desk):
    for send in (desk.form, desk.api):
        customer = desk.customer()
        desk.invoice(customer)
        send(f"/payments/{desk.pay(customer, 1000_01)['id']}/round-off")
        desk.invoice(customer)
        advance = desk.pay(customer, advance=True)
        send(f"/customers/{customer['id']}/apply-credit", source_id=advance["id"])
