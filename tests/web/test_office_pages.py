"""The finance manager's daily screens, through the real server and without scripts."""

from decimal import Decimal
from io import BytesIO

import openpyxl
import pytest

from tahsil.adjustments import doubtful
from tahsil.customers import contacts
from tahsil.invoices import drafts, legal
from tahsil.invoices import service as invoices
from tahsil.invoices.document import Document
from tahsil.lookup import filters, paging
from tahsil.payments import service as payments
from tests.support.bank import Bank
from tests.support.books import day
from tests.support.invoice_lines import draft, line, sell
from tests.support.office import error_beside, id_in, said, value_of

NAME = "<script>Işık</script> Giyim"
FABRIC = {
    "lines.0.description": "Poplin",
    "lines.0.quantity": "125,5",
    "lines.0.unit_price": "87,45",
    "lines.0.discount_rate": "5",
    "lines.0.vat_rate": "10",
}


@pytest.fixture
def manager(web):
    return web.signed_in("manager")


@pytest.fixture
def customer(books):
    return books.customer(NAME, code="=1+1")


def test_every_screen_draws_and_names_stay_text(books, web, manager, customer):
    invoice = sell(books, customer, line("1000"), on="2026-11-02", instalment_count=2)
    note = books.do(drafts.issue_now, draft(customer, kind="credit_note", original_id=invoice))
    books.invoice(customer, 5000, currency="USD", rate=Decimal(48))
    payment = books.pay(customer, 20_000, method="cash")
    unissued = books.do(drafts.create, draft(customer))
    pages = [
        *("/customers", "/customers?tab=overdue&sort=code", "/invoices?tab=drafts"),
        *("/invoices", "/invoices?tab=open&q=isik", "/payments?method=cash", "/search?q=ISIK"),
        *(f"/customers/{customer}?tab={tab}" for tab in ("open", "statement", "timeline")),
        *(f"/invoices/{invoice}", f"/invoices/{note}", f"/invoices/drafts/{unissued}"),
        *(f"/payments/{payment}", f"/payments/{payment}/reallocate"),
    ]
    viewer = web.signed_in("viewer")
    for address in pages:
        response = manager.get(address)
        assert response.status_code == 200, address
        assert "&lt;script&gt;Işık" in response.text, address
        assert "<script>Işık" not in response.text, address
        assert viewer.get(address).status_code == (403 if "reallocate" in address else 200)
    papers = (f"/invoices/{invoice}/pdf", f"/payments/{payment}/pdf")
    for address in (*papers, f"/customers/{customer}/statement.pdf?start=2026-12-01"):
        assert manager.get(address).content.startswith(b"%PDF")
    sheet = openpyxl.load_workbook(BytesIO(manager.get("/invoices?export=listing.xlsx").content))
    codes = [cell for row in sheet.active for cell in row if cell.value == "=1+1"]
    assert [cell.data_type for cell in codes] == ["s"] * 3
    assert "₺790,00" in manager.text("/customers")
    assert "$50,00" in manager.text("/customers")


def test_a_sales_rep_finds_only_their_own_customers(books, web, customer):
    rep = web.signed_in("sales")
    own = books.customer("Işıl Moda", rep_id=rep.user_id)
    books.invoice(own, 11_100)
    foreign = books.invoice(customer, 22_200)
    for address in ("/customers", "/invoices", "/search?q=isi"):
        assert "111,00" in rep.text(address)
        assert "222,00" not in rep.text(address)
    assert [each["label"] for each in rep.get("/customers/options?q=isi").json()] == ["Işıl Moda"]
    assert rep.get(f"/invoices/{foreign}/pdf").status_code == 404


def test_a_customer_is_added_with_a_contact_and_a_note(books, manager):
    saved = manager.submit("/customers/new", name="Ege Moda", tax_id="1234567891", term_days="45")
    assert "geçerli bir VKN" in said(saved)
    here = saved.url.path
    refused = manager.submit(here, f"{here}/contacts", name="Ayşe", email="ayse@firma")
    assert error_beside(refused, "email")
    manager.submit(here, f"{here}/contacts", name="Ayşe", phone="0532 123 45 67")
    assert [each.phone for each in books.ask(contacts.of, id_in(saved))] == ["+905321234567"]
    noted = manager.submit(f"{here}?tab=timeline", f"{here}/notes", text="Cuma ödeyecek")
    assert "Cuma ödeyecek" in said(noted)


def test_the_editor_totals_keeps_what_was_typed_and_issues_once(books, manager, customer):
    fields = manager.fields("/invoices/new") | FABRIC
    assert "₺11.468,85" in manager.post("/invoices/preview", data=fields).text
    fields |= {"customer_id": customer, "issue": "1", "lines.1.unit": "C62"}
    third = {"lines.2.description": "Nakliye", "lines.2.unit_price": "-5"}
    refused = manager.post("/invoices/new", data=fields | third)
    assert error_beside(refused, "lines.2.unit_price")
    assert value_of(refused, "lines.0.quantity") == "125,5"
    first, second = (manager.post("/invoices/new", data=fields) for _ in range(2))
    assert first.headers["location"] == second.headers["location"]
    assert books.accounts()["120"] == 1_146_885


def test_the_limit_warning_never_takes_a_missing_rate_as_one(books, manager):
    start = f"/invoices/new?customer_id={books.customer(credit_limit=100)}"
    dollars = manager.fields(start) | {"currency": "USD", "lines.0.unit_price": "100"}
    assert "Risk" not in manager.post("/invoices/preview", data=dollars).text
    assert "Risk ₺6.000,00" in manager.post("/invoices/preview", data=dollars | {"rate": "50"}).text


def test_lines_keep_their_order(books, manager, customer):
    lines = {
        f"lines.{n}.{name}": str(n) for n in range(1, 13) for name in ("description", "unit_price")
    }
    id = id_in(manager.submit(f"/invoices/new?customer_id={customer}", issue="1", **lines))
    assert [int(each.description) for each in books.ask(invoices.lines_of, id)] == [*range(1, 13)]


def test_two_editors_do_not_overwrite_each_other_unasked(books, web, manager, customer):
    id = books.do(drafts.create, draft(customer))
    here = f"/invoices/drafts/{id}"
    mine = manager.fields(here) | {"note": "benim"}
    web.signed_in("owner").submit(here, note="onun")
    refused = manager.post(here, data=mine)
    assert (refused.status_code, value_of(refused, "version")) == (409, "1")
    assert drafts.content(books.ask(drafts.get, id)).note == "onun"
    manager.post(here, data=mine | {"replaces": value_of(refused, "replaces")})
    assert drafts.content(books.ask(drafts.get, id)).note == "benim"


def test_a_payment_is_previewed_shared_reallocated_refunded_and_reversed(books, manager, customer):
    older, newer = books.invoice(customer, 100_000, "2026-11-01"), books.invoice(customer, 80_000)
    start = f"/payments/new?customer_id={customer}"
    shown = manager.post("/payments/preview", data=manager.fields(start) | {"amount": "1.200"})
    assert f'"{older}": "1.000,00", "{newer}": "200,00"' in shown.text
    too_much = manager.submit(start, amount="1.200", **{"shares.1.amount": "900"})
    assert "₺800,00" in said(too_much)
    assert value_of(too_much, "shares.1.amount") == "900"

    payment = id_in(manager.submit(start, amount="1.200", ticked=newer))
    assert [books.open(id) for id in (older, newer, payment)] == [100_000, 0, 40_000]
    here = f"/payments/{payment}"
    manager.submit(f"{here}/reallocate", ticked=older, **{"shares.1.amount": "100"})
    assert [books.open(id) for id in (older, newer, payment)] == [0, 70_000, 10_000]
    refund = id_in(manager.submit(here, f"{here}/refund"))
    assert books.accounts()["102"] == 110_000
    for id in (refund, payment):
        manager.submit(f"/payments/{id}", f"/payments/{id}/reverse")
    assert books.accounts() == {"120": 180_000, "600": -180_000}


def test_money_on_the_bank_statement_is_not_typed_in_again_unawares(books, manager, customer):
    waiting = Bank(books).receive(123_456, "GELEN EFT", "2027-01-04")
    start = f"/payments/new?customer_id={customer}"
    fields = manager.fields(start) | {"amount": "1.234,56"}
    assert f"/bank/{waiting.id}" in manager.post("/payments/preview", data=fields).text
    assert manager.post("/payments/new", data=fields).status_code == 422
    assert books.accounts() == {}
    manager.post("/payments/new", data=fields | {"is_other_money": "1"})
    assert books.accounts()["340"] == -123_456


def test_a_dollar_invoice_paid_in_lira_asks_for_the_rate(books, manager, customer):
    invoice = books.invoice(customer, 110_000, currency="USD", rate=Decimal(48))
    start = f"/payments/new?invoice_id={invoice}"
    in_lira = {"amount": "55.000", "currency": "TRY", "settles": "USD", "method": "cash"}
    assert error_beside(manager.submit(start, **in_lira), "rate")
    assert "banka yoluyla" in said(manager.submit(start, **in_lira, rate="50"))
    assert books.accounts() == {"100": 5_500_000, "600": -5_280_000, "646": -220_000}


def test_an_invoice_is_postponed_written_off_recovered_and_rounded(books, manager, customer):
    invoice = books.invoice(customer, 100_037)
    here = f"/invoices/{invoice}"
    assert "01.03.2027" in said(manager.submit(here, f"{here}/due-date", due_on="1.3.2027"))
    assert error_beside(manager.submit(here, f"{here}/write-off"), "reason")
    manager.submit(here, f"{here}/write-off", amount="400", reason="Aciz belgesi")
    [recover] = manager.page(here).xpath("//form/@action[contains(., 'recover')]")
    manager.submit(here, recover, amount="150")
    books.pay(customer, 60_000, "2027-01-04", [])
    manager.submit(here, f"/customers/{customer}/apply-credit")
    manager.submit(here, f"/payments/{invoice}/round-off")
    assert books.accounts() == {"102": 75_000, "600": -100_037, "649": -15_000, "659": 40_037}


def test_rounding_off_is_not_offered_for_a_doubtful_debt(books, manager, customer):
    invoice, form = books.invoice(customer, 37), "//form[contains(@action, 'round-off')]"
    assert manager.page(f"/invoices/{invoice}").xpath(form)
    books.do(doubtful.move, [invoice], doubtful.Grounds("Dava"))
    assert not manager.page(f"/invoices/{invoice}").xpath(form)


def test_a_return_starts_from_its_invoice_and_a_copy_from_its_lines(books, manager, customer):
    invoice = sell(books, customer, line("1234.5", "10", unit="MTR", withholding_code="609"))
    note = manager.submit(f"/invoices/new?credit={invoice}", issue="1", **{"lines.0.quantity": "4"})
    assert len(manager.page(note.url.path).xpath("//ol[@class='timeline']/li")) == 2
    assert books.open(invoice) == 762_921
    copy = id_in(manager.submit(f"/invoices/new?copy={invoice}", issue="1"))
    assert books.open(copy) == 1_271_535
    manager.submit(f"/invoices/{copy}", f"/invoices/{copy}/cancel")
    assert books.ask(invoices.get, copy).status == invoices.CANCELLED


def test_a_waiting_e_fatura_is_linked_with_one_click(books, manager, customer):
    invoice = sell(books, customer)
    document = Document(customer, "EGE1", day("2027-01-04"), day("2027-02-04"), 11_001, import_id=1)
    books.do(legal.take, document, *books.ask(legal.sort_out, [document]))
    assert "1 e-Fatura" in manager.text("/invoices")
    [waiting] = books.ask(legal.waiting)
    manager.submit("/invoices/waiting", f"/invoices/waiting/{waiting.id}/link")
    assert books.open(invoice) == 11_001


def test_the_series_and_the_cash_limit_are_settings(books, manager, customer):
    manager.submit("/settings/invoices", series="ege", daily_limit="100")
    assert books.ask(invoices.get, sell(books, customer)).number == "EGE2027000000001"
    cash = books.do(payments.record, customer, payments.Money(10_001, day("2027-01-04"), "cash"))
    assert "banka yoluyla" in manager.text(f"/payments/{cash}")


def test_only_its_writer_is_offered_to_delete_a_note(web, manager, customer):
    address = f"/customers/{customer}?tab=timeline"
    manager.act(f"/customers/{customer}/notes", text="Yanlış cariye yazıldı")
    deleting = "//form[contains(@action, '/notes/')]/@action"
    assert web.signed_in().page(address).xpath(deleting) == []
    *_undo, action = manager.page(address).xpath(deleting)
    assert "Yanlış cariye" not in manager.submit(address, action).text


def test_a_long_list_is_drawn_first_and_totalled_when_asked(books, manager, customer, monkeypatch):
    monkeypatch.setattr(paging, "FEW_ROWS", 2)
    for amount in (100_00, 200_00, 400_00):
        books.invoice(customer, amount)
    drawn = manager.page("/invoices?page=9")
    assert (len(drawn.xpath("//tbody/tr")), drawn.xpath("//tfoot")) == (3, [])
    [address] = drawn.xpath("//a[@data-tally]/@href")
    assert "₺700,00" in manager.page(address).xpath("string(//tfoot)")


def test_a_search_of_a_large_book_says_what_it_skips(books, manager, customer, monkeypatch):
    monkeypatch.setattr(filters, "SMALL_BOOK", 0)
    books.invoice(customer, 100_00, number="EGE2026000045678")
    for path in ("/search", "/invoices"):
        quick = manager.page(f"{path}?q=567")
        assert "EGE2026000045678" not in quick.text_content()
        [address] = quick.xpath("//main//a[contains(@href, 'anywhere=1')]/@href")
        assert "EGE2026000045678" in manager.text(address)


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_long_lists_totals_follow_by_themselves(books, manager, customer, browse, monkeypatch):
    monkeypatch.setattr(paging, "FEW_ROWS", 1)
    for amount in (100_00, 200_00):
        books.invoice(customer, amount)
    page = browse(manager)
    page.goto("/invoices")
    assert "₺300,00" in page.inner_text("tfoot")
    assert page.inner_text("[data-summary]") == "1–2 / 2"
