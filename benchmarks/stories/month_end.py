"""Mutabakat letters, mailings, the lock and the accountant's file."""

from datetime import timedelta
from urllib.parse import urlsplit

from benchmarks.pages import week

_FIGURE = {"figures__0__currency": "TRY", "figures__0__amount": 5, "figures__0__side": "debit"}


def _letter(desk):
    customer = desk.customer()
    desk.invoice(customer)
    return desk.api("/letters", customer=customer["code"], as_of=desk.today)


def letters(desk):
    id, visitor = _letter(desk)["id"], desk.client()
    desk.get(f"/letters/{id}/pdf")
    desk.form(f"/letters/{id}/send")
    desk.api(f"/letters/{id}/send")
    desk.form(f"/letters/{id}/agree", name="Ayşe Kaya")
    desk.form(f"/letters/{_letter(desk)['id']}/dispute", name="Ayşe Kaya", **_FIGURE)
    desk.api(f"/letters/{_letter(desk)['id']}/answer", name="Ayşe Kaya")
    desk.api(f"/letters/{_letter(desk)['id']}/withdraw")
    for answer, fields in (("agree", {}), ("dispute", _FIGURE)):
        link = urlsplit(_letter(desk)["url"]).path
        desk.get(link, visitor)
        desk.form(f"{link}/{answer}", visitor, name="Ayşe Kaya", **fields)
    desk.get(f"{link}/pdf", visitor)
    made = desk.form("/letters", customer_id=desk.largest.id, as_of=desk.today)
    desk.form(f"{made.location}/withdraw")


def mailings(desk):
    """Only their start: the worker then spends the time of one letter on each customer."""
    days = (desk.today - timedelta(1 + desk.serial() % 60) for _ in range(2))
    desk.get(desk.form("/mailings", kind="statements", as_of=next(days)).location)
    mailing = desk.api("/mailings", kind="letters", as_of=next(days))
    desk.get(f"/api/v1/mailings/{mailing['id']}")


def locking(desk):
    day = desk.today - timedelta(300)
    desk.form("/month-end/lock", date=day)
    desk.form("/month-end/unlock", reason="Düzeltme")
    desk.api("/month-end/lock", through=day)
    desk.api("/month-end/unlock", through=None, reason="Düzeltme")


def luca(desk):
    first, _last = week(desk.today)
    day = {"first": first, "last": first, "about": "one day"}
    desk.form("/journal-exports", **day)
    id = desk.newest("journal_exports").id
    desk.get(f"/journal-exports/{id}/file", about="one day")
    desk.form(f"/journal-exports/{id}/take-back")
    id = desk.api("/journal-exports", **day)["id"]
    desk.get(f"/api/v1/journal-exports/{id}/file", about="one day")
    desk.api(f"/journal-exports/{id}", "DELETE")
