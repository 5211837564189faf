"""Small files through the pages and the API. The large ones are timed with the command."""

import base64
from datetime import timedelta

from tahsil.imports import history
from tests.support.importing import ubl, ubl_tax
from tests.support.sheets import delimited

_HEADER = ["Fatura No", "Fatura Tarihi", "Cari Kodu", "Ünvan", "Genel Toplam", "Durum"]


def _numbers(desk, count=20):
    return [f"KUC{desk.today.year}{desk.serial():09}" for _ in range(count)]


def _list(desk, numbers, state=""):
    facts = desk.today - timedelta(20), desk.largest.code, desk.largest.name, 12.34, state
    return delimited([_HEADER, *([number, *facts] for number in numbers)])


def _send(desk, content, name="faturalar.csv", **more):
    file = {"name": name, "content": base64.b64encode(content).decode()}
    id = desk.api("/imports", kind="invoices", files=[file], **more)["id"]
    desk.work("a small import's next step")
    return id


def _drop(desk, content):
    def part(name, more=""):
        return f'--sinir\r\nContent-Disposition: form-data; name="{name}"{more}\r\n\r\n'.encode()

    body = part("_csrf") + desk.csrf(desk.browser).encode() + b"\r\n"
    body += part("files", '; filename="faturalar.csv"') + content + b"\r\n--sinir--\r\n"
    headers = {"Content-Type": "multipart/form-data; boundary=sinir"}
    return desk.timed(desk.browser, "POST", "/imports", body, headers).location


def _cut_off(desk, id):
    """As though the process had died before its first row."""
    desk.drop_jobs()
    desk.books.do(history.save, int(id), state=history.UNFINISHED)


def on_the_page(desk):
    page = _drop(desk, _list(desk, _numbers(desk)))
    shown = desk.get(page).field("shown")
    desk.form(f"{page}/check", shown=shown, run=1, **_columns(desk, page))
    desk.form(f"{page}/undo")
    desk.form(f"{_drop(desk, _list(desk, _numbers(desk)))}/discard")
    page = _drop(desk, _list(desk, _numbers(desk)))
    _cut_off(desk, page.rpartition("/")[2])
    desk.form(f"{page}/resume")


def _columns(desk, page):
    [form] = desk.get(page).tree().xpath("//form[@action=$to]", to=f"{page}/check")
    return {name: value for name, value in form.form_values() if name.startswith("column_")}


def through_the_api(desk):
    id = _send(desk, _list(desk, _numbers(desk)), dry_run=True)
    desk.api(f"/imports/{id}/run", kind="invoices")
    desk.work("a small import's next step")
    desk.get(f"/api/v1/imports/{id}")
    desk.api(f"/imports/{id}/undo")
    desk.work("a small import's undoing")
    desk.api(f"/imports/{_send(desk, _list(desk, _numbers(desk)), dry_run=True)}", "DELETE")
    _cut_off(desk, id := _send(desk, _list(desk, _numbers(desk)), dry_run=True))
    desk.api(f"/imports/{id}/resume")


def cancellations(desk):
    numbers = _numbers(desk, 3)
    _send(desk, _list(desk, numbers))
    _send(desk, _list(desk, numbers, "İptal"))
    first, second, third = (desk.newest("listed_invoices", number=each).id for each in numbers)
    desk.form(f"/imports/cancellations/{first}/approve")
    desk.form(f"/imports/cancellations/{second}/keep")
    desk.api(f"/imports/cancellations/{third}", cancel=True)


def waiting_e_faturas(desk):
    def waiting():
        """An e-Fatura that only resembles a sale. Gives both ids."""
        lira, [number] = 20_000 + 500 * (desk.serial() % 1000), _numbers(desk, 1)
        invoice, buyer = desk.invoice(lira=lira), (desk.largest.name, desk.largest.tax_id)
        taxes = ubl_tax(0, base=lira, percent=0)
        _send(desk, ubl(number, buyer=buyer, on=desk.today, payable=lira, taxes=taxes), "f.xml")
        return desk.newest("legal_invoices").id, invoice["id"]

    id, invoice_id = waiting()
    desk.get("/invoices/waiting")
    desk.form(f"/invoices/waiting/{id}/link", invoice_id=invoice_id)
    desk.form(f"/invoices/waiting/{waiting()[0]}/separate")
    id, invoice_id = waiting()
    desk.api(f"/waiting-invoices/{id}/decide", invoice_id=invoice_id)
