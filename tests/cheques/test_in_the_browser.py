import pytest

from tahsil.reminders import tasks
from tests.support.browser import violations
from tests.support.reminders import debtor, live_until, sent, switch_on


@pytest.fixture
def books(sandbox):
    return sandbox


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_cheque_stops_the_reminders_and_its_bounce_starts_them_again(web, books, browse):
    ege = debtor(books)
    books.invoice(ege, 1_250_000, due="2027-01-04")
    switch_on(books)
    live_until(books, "2027-01-04 11:00")
    assert len(sent(books, purpose="reminder")) == 1
    page = browse(web.signed_in("manager"))

    def is_to_be_reminded():
        page.goto("/reminders/upcoming")
        return "Ege Moda" in page.locator("main").inner_text()

    assert is_to_be_reminded()
    page.goto("/cheques/new")
    page.get_by_role("combobox", name="Cari").fill("ege")
    page.get_by_role("option", name="Ege Moda").click()
    page.get_by_role("button", name="Çek ekle").click()
    for row, (serial, amount) in enumerate([("7001", "10.000"), ("7002", "2.500,00")]):
        page.fill(f"[name='cheques.{row}.serial']", serial)
        page.fill(f"[name='cheques.{row}.maturity']", "12.01.2027")
        page.fill(f"[name='cheques.{row}.amount']", amount)
    page.get_by_text("Faturalardan 8 gün sonra").wait_for()
    assert violations(page) == []
    page.get_by_role("button", name="Portföye al").click()
    page.wait_for_url("**/bordros/*")

    assert not is_to_be_reminded()
    live_until(books, "2027-01-12 09:00")
    assert len(sent(books, purpose="reminder")) == 1

    page = browse(web.signed_in("manager"))
    page.goto("/cheques")
    page.get_by_role("row", name="7001").get_by_role("checkbox").check()
    page.get_by_role("button", name="Ödenmedi olarak işle").click()
    page.wait_for_url("**/cheques/steps?*")
    page.get_by_role("button", name="Ödenmedi olarak işle").click()
    page.get_by_text("Yeni durum: Karşılıksız").wait_for()

    assert is_to_be_reminded()
    assert [task.reason for task in books.ask(tasks.open_of, ege)] == [tasks.BOUNCED]
    live_until(books, "2027-01-13 11:00")
    _first, resumed = sent(books, purpose="reminder")
    assert "10.000,00" in resumed.body and "12.500,00" not in resumed.body

    page.goto("/doubtful/new")
    page.get_by_role("combobox", name="Cari").fill("ege")
    page.get_by_role("option", name="Ege Moda").click()
    page.get_by_text("₺10.000,00").wait_for()


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_refused_form_says_what_is_wrong_once(web, books, drawer, browse):
    ege = books.customer()
    drawer.take(ege, 5, serial="7001")
    page = browse(web.signed_in("manager"))
    page.goto(f"/cheques/new?customer_id={ege}")
    for name, text in {"serial": "7001", "maturity": "12.01.2027", "amount": "5"}.items():
        page.fill(f"[name='cheques.0.{name}']", text)
    page.get_by_role("button", name="Portföye al").click()
    error = page.locator(".field-error").inner_text()
    page.locator("[data-preview] .stats").wait_for()
    assert page.get_by_text(error).count() == 1
