import io

import openpyxl
import pytest

from tahsil.reports import dashboard, names, registry
from tests.support.reports import report

only_sqlite = pytest.mark.parametrize("engine", ["sqlite"])


def cells(page, part="tbody"):
    rows = page.xpath(f"//table/{part}/tr")
    return [[" ".join(cell.itertext()).strip() for cell in row] for row in rows]


def test_the_first_page_says_what_is_open_late_and_collected(web, quarter):
    page = web.signed_in("viewer").page("/")

    cards = [" ".join(card.text_content().split()) for card in page.find_class("stat")]
    assert cards[0].startswith("Açık alacak ₺72.800,00 Son bir ayda %22,6 azaldı")
    assert cards[1].startswith("Vadesi geçmiş ₺72.800,00 Son bir ayda %34,8 arttı")
    assert cards[2] == "Bu ay tahsil edilen ₺4.000,00"
    assert cards[3].startswith("Ortalama tahsil süresi 72,8 gün")
    assert "Aralık 2026: Faturalanan ₺37.800,00, Tahsil edilen ₺16.000,00" in page.xpath(
        "//svg//a/@aria-label"
    )


@only_sqlite
def test_a_long_journals_first_page_comes_at_once_and_then_fills_in(
    web, browse, quarter, monkeypatch
):
    viewer = web.signed_in("viewer")
    whole = browse(viewer)
    whole.goto("/")
    monkeypatch.setattr(dashboard, "QUICK_ENTRIES_MAX", 5)

    at_once = viewer.text("/")
    assert "Açık alacak ₺72.800,00" in at_once and "Bu ay tahsil edilen …" in at_once
    filled = browse(viewer)
    filled.goto("/")
    filled.wait_for_selector("[data-waits]", state="detached")
    assert filled.inner_text("main") == whole.inner_text("main")


def test_the_aging_page_of_many_customers_is_the_same_as_of_few(web, books, quarter, monkeypatch):
    for name in ("Zeybek", "Çam", "Ada"):
        books.invoice(books.customer(name), 10_000, "2026-10-01")
    books.customer("Borcu Yok")
    viewer = web.signed_in("viewer")
    of_few = cells(viewer.page("/reports/aging"))
    monkeypatch.setattr(names, "FEW", 1)

    assert cells(viewer.page("/reports/aging")) == of_few and len(of_few) == 4


@only_sqlite
def test_a_new_company_sees_no_empty_charts(web):
    page = web.signed_in().page("/")

    assert page.find_class("items") or page.find_class("empty")
    assert page.find_class("stat") == page.find_class("chart") == []


@only_sqlite
def test_a_reps_first_page_counts_only_their_customers(web, books, quarter):
    rep = web.signed_in("sales")
    books.invoice(books.customer("Kendi Carisi", rep_id=rep.user_id), 12_345, "2026-10-01")

    text = rep.text("/")
    assert "Açık alacak ₺123,45" in text
    assert "Ege Moda" not in text
    assert "Mizan" not in rep.text("/reports")
    assert rep.get("/reports/journal").status_code == 403
    assert rep.get(f"/reports/statement?customer_id={quarter.customer}").status_code == 404


@only_sqlite
def test_every_report_opens_and_every_link_to_another_report_leads_somewhere(web, quarter):
    viewer, links = web.signed_in("viewer"), set()
    for each in registry.every():
        page = viewer.page(f"/reports/{each.name}" + "?customer=120.01.007" * each.needs_customer)
        assert page.find_class("formula")
        links |= set(page.xpath("//main//a[starts-with(@href, '/reports/')]/@href")[:40:4])

    for link in links:
        answer = viewer.get(link, follow_redirects=True)
        assert answer.status_code == 200, link
        assert b'role="alert"' not in answer.content, link


@only_sqlite
def test_an_amount_in_the_aging_leads_to_its_invoices(web, quarter):
    viewer = web.signed_in("viewer")
    [link] = viewer.page("/reports/aging?as_of=31.12.2026").xpath("//td/a[.='₺15.000,00']/@href")

    page = viewer.page(link)
    assert [row[1].split()[0] for row in cells(page)] == ["B"]
    assert cells(page, "tfoot")[0][-1] == "₺15.000,00"


@only_sqlite
def test_a_long_report_is_sorted_and_paged_but_totalled_and_exported_whole(web, books):
    for number in range(1, 53):
        books.invoice(books.customer(f"<b>Cari</b> {number}"), number * 100)
    viewer = web.signed_in("viewer")

    for address in ("/reports/aging?sort=-total", "/reports/open-items?sort=-lira"):
        page = viewer.page(f"{address}&page=2")
        assert [row[0].split()[:2] for row in cells(page)] == [["<b>Cari</b>", n] for n in "21"]
        assert cells(page, "tfoot")[0][-1] == "₺1.378,00"
        workbook = viewer.get(page.xpath("//a[normalize-space()='Excel']/@href")[0]).content
        assert openpyxl.load_workbook(io.BytesIO(workbook)).active.max_row == 4 + 52 + 1


@only_sqlite
def test_a_bad_period_is_explained_on_the_page(web):
    viewer = web.signed_in("viewer")

    assert "önce olamaz" in viewer.text("/reports/dso?from=01.02.2026&to=01.01.2026")
    assert viewer.page("/reports/aging?as_of=31.02.2026").find_class("field-error")


@only_sqlite
def test_a_manager_changes_the_bands(web, quarter):
    manager, form = web.signed_in("manager"), ("/reports/aging", "/reports/aging/bands")

    assert manager.submit(*form, bands="90, 45").status_code == 422
    assert "46–90 gün" in manager.submit(*form, bands="45 90").text
    assert "46–90 gün" in manager.text("/")


def test_the_accountant_makes_a_luca_file_and_can_take_it_back(web, quarter):
    accountant = web.signed_in("accountant")

    assert accountant.submit("/journal-exports").status_code == 200
    [address] = accountant.page("/journal-exports").xpath("//a[contains(@href, '/file')]/@href")
    sheet = openpyxl.load_workbook(io.BytesIO(accountant.get(address).content)).active
    assert {row[1][3:] for row in list(sheet.values)[1:]} == {"12/2026"}
    assert "daha önce aktarılmış" in accountant.submit("/journal-exports").text

    accountant.submit("/journal-exports", address.replace("/file", "/take-back"))
    assert accountant.submit("/journal-exports").status_code == 200
    assert "Assets:120" in accountant.get("/journal-exports/beancount").text


def test_the_api_gives_what_the_command_line_does(web, books, quarter):
    api, december = web.api("viewer"), {"from": "2026-12-01", "to": "2026-12-31"}

    aged = api.get("/reports/aging", params={"as_of": "2026-12-31"})
    assert aged.headers["content-type"] == "application/json"
    assert aged.json() == report(books, "aging", as_of="2026-12-31")
    assert api.get("/reports/cei", params=december).json()["cei"] == 27.8
    assert api.get("/reports/vat", params={"format": "csv"}).text.startswith("\ufeffKDV")
    assert {each["name"] for each in api.get("/reports").json()} >= {"aging", "trial-balance"}
    assert api.get("/reports/ageing").status_code == 404
    assert api.get("/reports/statement", params={"customer": "YOK"}).status_code == 404
    assert api.get("/reports/aging", params={"as_of": "0001-01-01"}).status_code == 422


@only_sqlite
def test_the_next_luca_file_reaches_back_to_the_months_already_exported(web, quarter):
    accountant = web.signed_in("accountant")

    accountant.submit("/journal-exports", first="01.10.2026", last="31.10.2026")

    assert accountant.fields("/journal-exports")["first"] == ["01.10.2026"]


@only_sqlite
def test_a_day_of_the_collections_leads_to_that_days_payments(web, quarter):
    viewer = web.signed_in("viewer")
    [link] = viewer.page("/reports/collections").xpath("//td/a[.='10.12.2026']/@href")

    [payment] = cells(viewer.page(link))
    assert "₺5.000,00" in payment


@only_sqlite
def test_a_links_days_are_shown_as_people_write_them(web, quarter):
    page = web.signed_in().page("/reports/collections?from=2026-12-01&to=2026-12-31")
    assert page.xpath("//input[@name='from' or @name='to']/@value") == ["01.12.2026", "31.12.2026"]
