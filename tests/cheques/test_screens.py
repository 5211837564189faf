import io

import openpyxl
import pytest
from pypdf import PdfReader

from tahsil.cheques import portfolio
from tahsil.customers import service as customers


def typed(customer, serial="7001", **more):
    cheque = {"serial": serial, "maturity": "15.02.2027", "amount": "1.000,00"} | more
    return {"customer_id": customer} | {f"cheques.0.{name}": text for name, text in cheque.items()}


def test_a_cheque_is_taken_printed_sent_to_the_bank_and_exported(web, books):
    ege, manager = books.customer("<b>Ege</b> Moda"), web.signed_in("manager")
    invoice = books.invoice(ege, 100_000, due="2027-01-15")
    form = manager.fields("/cheques/new") | typed(ege)
    assert "Faturalardan 31 gün sonra" in manager.post("/cheques/new/preview", data=form).text

    bordro = manager.submit("/cheques/new", **typed(ege, drawer="=1+1"))
    assert "BRD2027-000001" in bordro.text and books.open(invoice) == 0
    paper = PdfReader(io.BytesIO(manager.get(f"{bordro.url.path}/pdf").content)).pages[0]
    assert "15.02.2027" in paper.extract_text() and "₺1.000,00" in paper.extract_text()

    [cheque] = books.ask(portfolio.uncleared_of, ege)
    manager.submit(f"/cheques/steps?step=deposit&ids={cheque.id}", holder="Ziraat")
    assert "Ziraat" in manager.text("/cheques?state=at_bank&q=EGE&from=01.02.2027&sort=-amount")
    assert "7001" not in manager.text("/cheques?state=portfolio")
    assert "“Tahsilde” durumunda" in manager.text(f"/cheques/steps?step=endorse&ids={cheque.id}")
    assert "₺1.000,00 1 adet" in manager.text("/cheques/calendar?month=2027-02-01")
    assert "<b>Ege</b> Moda" in manager.text("/bordros")

    sheet = openpyxl.load_workbook(io.BytesIO(manager.get("/cheques?export=listing.xlsx").content))
    cells = [cell for row in sheet.active.iter_rows() for cell in row]
    assert [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s"]

    page = f"/cheques/{cheque.id}"
    stale = manager.fields(page, f"{page}/undo")
    manager.submit(page, f"{page}/undo")
    assert manager.post(f"{page}/undo", data=stale).status_code == 409
    assert books.ask(portfolio.get, cheque.id).state == "portfolio"


def test_the_form_points_at_the_bad_row_and_at_a_repeated_number(web, books, drawer):
    ege, manager = books.customer(), web.signed_in("manager")
    drawer.take(ege, 5, serial="7001")
    blank = manager.submit("/cheques/new", **typed(ege, ""))
    assert blank.status_code == 422 and "cheques-0-serial-error" in blank.text
    repeated = manager.submit("/cheques/new", **typed(ege))
    assert repeated.status_code == 409 and 'name="allow_repeats"' in repeated.text
    manager.submit("/cheques/new", **typed(ege), allow_repeats="1")
    assert len(books.ask(portfolio.uncleared_of, ege)) == 2


def test_a_sales_rep_sees_only_their_own_customers_cheques_and_risk(web, books, drawer):
    rep = web.signed_in("sales")
    own = books.customer("Ege Moda", credit_limit=100)
    books.do(customers.update, own, rep_id=rep.user_id)
    books.invoice(own, 70_000)
    drawer.take(own, 70_000)
    other = drawer.take(books.customer("Buca Giyim"), 99_900)
    for address in ("/cheques", "/cheques?as_of=2026-12-31", "/bordros", "/risk?show=over"):
        text = rep.text(address)
        assert "₺700,00" in text and "Buca" not in text and "999,00" not in text
    assert rep.get(f"/cheques/{other}").status_code == 404


@pytest.mark.parametrize("kind", ["cheque", "note"])
def test_through_the_api_a_replay_takes_once_and_a_bounce_reopens(web, books, kind):
    ege, api = books.customer(code="E1", credit_limit=50_000), web.api("accountant")
    invoice = books.invoice(ege, 100_000)
    paper = {"kind": kind, "serial": "7", "amount": 100_000, "maturity": "2027-01-04"}

    def post(path, key, **body):
        return api.post(path, json={"date": "2027-01-04", **body}, headers={"Idempotency-Key": key})

    first, again = (post("/bordros", "a", customer="E1", cheques=[paper]) for _time in range(2))
    assert (first.status_code, first.json()) == (201, again.json())
    assert post("/bordros", "b", customer="E1", cheques=[paper]).json()["code"] == "repeated_number"
    [cheque] = api.get("/cheques", params={"customer": "E1"}).json()["items"]
    assert api.get("/risk", params={"over_limit": True}).json()["items"][0]["room"] == -50_000

    assert post("/cheque-steps", "c", cheques=[cheque["id"]], step="take_back").status_code == 409
    bounced = post("/cheque-steps", "d", cheques=[cheque["id"]], step="bounce", paid=10_000)
    assert (bounced.json()["cheques"][0]["state"], books.open(invoice)) == ("bounced", 90_000)
    assert [e["step"] for e in api.get(f"/cheques/{cheque['id']}/events").json()] == [
        "receive",
        "bounce",
    ]
